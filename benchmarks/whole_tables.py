"""AutoAECOCClassifier on 24 whole tables, as they come, beside CatBoost, LightGBM and the forest.

`common.iter_whole_table_folds` has the protocol, and `common.tabarena_error` the error. Figures are
means over a table's folds, and a time is that of the fit, on one thread. The table of one text column
has TF-IDF with logistic regression as its only peer. Each compact model without text is also run in ONNX.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._study.cross_validation import Fold
from aecoc_nb.export import to_onnx
from benchmarks.common import (
    fit_and_score,
    iter_whole_table_folds,
    list_whole_tables,
    load_whole_table,
    score_model,
    tabarena_error,
)
from benchmarks.peers import make_table_peers
from benchmarks.serving import make_onnx_inputs

TFIDF = make_column_transformer((TfidfVectorizer(), 0))
TEXT_PEERS = {"TF-IDF and logistic regression": make_pipeline(TFIDF, LogisticRegression(C=10))}


def measure_onnx_difference(model: AutoAECOCClassifier, X: pd.DataFrame) -> float:
    """Return the largest difference between a model's probabilities and its ONNX graph's."""
    graph = to_onnx(model)
    onnx.checker.check_model(graph)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    _, probabilities = session.run(None, make_onnx_inputs(session, model, X))
    return np.abs(probabilities - model.predict_proba(X)).max()


def measure(fold: Fold) -> Iterator[dict]:
    """Yield the error, scores and fit time of Auto, its compact form and each peer on one fold."""
    test = fold[2:]
    model, scores = fit_and_score(AutoAECOCClassifier(), fold)
    kept = {name: float(name in model.members_) for name in ("smooth kernel", "trees", "network")}
    yield {"model": "AutoAECOCClassifier", "error": tabarena_error(model, *test), **scores, **kept}

    compact, has_text = model.compact(), (model.columns_["kind"] == "text").any()
    scores = {"error": tabarena_error(compact, *test), **score_model(compact, *test)}
    difference = np.nan if has_text else measure_onnx_difference(compact, test[0])
    yield {"model": "AutoAECOCClassifier, compact", **scores, "onnx_difference": difference}

    for name, peer in (TEXT_PEERS if has_text else make_table_peers()).items():
        model, scores = fit_and_score(peer, fold)
        yield {"model": name, "error": tabarena_error(model, *test), **scores}


def run() -> pd.DataFrame:
    """Return each model's mean results on every unprocessed table."""
    with warnings.catch_warnings(action="ignore"):
        rows = [
            {"dataset": name, "rows": len(fold[1]), **row}
            for name in list_whole_tables()
            for fold in iter_whole_table_folds(*load_whole_table(name))
            for row in measure(fold)
        ]
    return pd.DataFrame(rows).groupby(["dataset", "model"], sort=False, as_index=False).mean()
