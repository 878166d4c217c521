"""AutoAECOCClassifier on real sets of many classes, beside LinearSVC, napkinXC and fastText.

Each set has one split, which its file gives. A test row of a class that training lacks is wrong. A
time is that of fitting and then predicting the test rows, on one thread. `lead` is Auto's accuracy
less a model's, and its standard error is that of the paired rows. On the two sets that are not
texts, the peer is a forest of 100 trees.
"""

import pickle
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._study.cross_validation import Fold
from aecoc_nb.tables import save_model
from benchmarks.common import MANY_CLASS_TEXTS, compare_paired, load_many_classes, time_best_run
from benchmarks.peers import make_table_peers
from benchmarks.text_peers import make_text_peers


def measure_saved_mb(model: AutoAECOCClassifier) -> float:
    """Return the megabytes of a compact model's file."""
    with TemporaryDirectory() as folder:
        save_model(model, Path(folder, "model.skops"))
        return Path(folder, "model.skops").stat().st_size / 1e6


def fit_and_predict(model: BaseEstimator, fold: Fold) -> tuple[np.ndarray, dict[str, float]]:
    """Fit a model. Return which test rows it gets right, and its times for all and for one."""
    X, y, X_test, y_test = fold
    started = perf_counter()
    is_right = model.fit(X, y).predict(X_test) == y_test
    seconds = perf_counter() - started
    one_row_ms = 1000 * time_best_run(lambda: model.predict(X_test[:1]))
    return is_right, {"seconds": seconds, "one_row_ms": one_row_ms}


def measure(fold: Fold, peers: dict[str, BaseEstimator]) -> Iterator[dict]:
    """Yield the accuracy, times and size of Auto, of its compact copy and of each peer."""
    X_test, y_test = fold[2:]
    auto = AutoAECOCClassifier()
    ours, times = fit_and_predict(auto, fold)
    confidence = auto.predict_proba(X_test).max(axis=1).mean()
    yield {"model": "Auto", **compare_paired(ours, ours), **times, "confidence": confidence}

    compact = auto.compact()
    scores = compare_paired(ours, compact.predict(X_test) == y_test)
    yield {"model": "Auto, compact", **scores, "saved_mb": measure_saved_mb(compact)}

    for name, peer in peers.items():
        is_right, times = fit_and_predict(model := clone(peer), fold)
        saved_mb = len(pickle.dumps(model)) / 1e6 if name == "LinearSVC" else np.nan
        yield {"model": name, **compare_paired(ours, is_right), **times, "saved_mb": saved_mb}


def run() -> pd.DataFrame:
    """Compare AutoAECOCClassifier with its peers on each set of many classes."""
    forest = clone(make_table_peers()["Random forest"])
    forest.set_params(randomforestclassifier__n_estimators=100)
    rows = []
    for name in [*MANY_CLASS_TEXTS, "employees", "leaves"]:
        fold = load_many_classes(name)
        peers = make_text_peers() if name in MANY_CLASS_TEXTS else {"Random forest": forest}
        shape = {"dataset": name, "rows": len(fold[1]), "classes": len(set(fold[1]))}
        with warnings.catch_warnings(action="ignore"):  # of small classes, and of convergence
            rows += [shape | row for row in measure(fold, peers)]
    return pd.DataFrame(rows)
