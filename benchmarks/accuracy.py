"""The estimators at their defaults beside their peers, on 29 multiclass sets of the UCI suite.

`common.iter_uci_folds` has the protocol. Figures are means over a data set's folds, and a time is
that of the fit, on one thread. The slow peers take an hour, so their figures are kept from the stored
results, without times. Delete their rows to run them again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, AutoAECOCClassifier, KernelAECOCClassifier
from benchmarks.common import (
    fit_and_score,
    iter_uci_folds,
    list_uci_datasets,
    load_uci,
    score_model,
)
from benchmarks.peers import make_quick_peers, make_slow_peers

STORED = Path(__file__).with_name("results") / "accuracy.csv"
SLOW_PEERS = ["Tuned SVC", "Tuned logistic regression", "CatBoost", "xRFM"]
OUR_ESTIMATORS = [
    AutoAECOCClassifier(),
    KernelAECOCClassifier(),
    AECOCClassifierCV(),
    AECOCClassifier(),
]


def measure(label: str, estimator: BaseEstimator, X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """Return an estimator's mean scores over a data set's folds, and Auto's compact ones."""
    rows = []
    for fold in iter_uci_folds(X, y):
        model, scores = fit_and_score(estimator, fold)
        rows.append({"model": label, **scores})
        if isinstance(model, AutoAECOCClassifier):
            rows.append({"model": f"{label}, compact", **score_model(model.compact(), *fold[2:])})
    return pd.DataFrame(rows).groupby("model", sort=False, as_index=False).mean()


def run() -> pd.DataFrame:
    """Score our estimators and their peers on every data set of the UCI suite."""
    names = list_uci_datasets()
    quick = {type(model).__name__: model for model in OUR_ESTIMATORS} | make_quick_peers()
    quick["LDA"] = LinearDiscriminantAnalysis()
    stored = pd.read_csv(STORED)
    kept = stored[stored["model"].isin(SLOW_PEERS)]
    to_run = quick | {
        name: peer for name, peer in make_slow_peers().items() if name not in set(kept["model"])
    }
    tables = [
        measure(label, model, *load_uci(name)).assign(dataset=name)
        for name in names
        for label, model in to_run.items()
    ]
    table = pd.concat([*tables, kept])
    return table.assign(seconds=table["seconds"].mask(table["model"].isin(SLOW_PEERS)))
