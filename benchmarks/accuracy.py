"""Accuracy of the AECOC estimators and their peers on the 18 sets.

Shuffled stratified 5-fold; median imputation and min-max scaling within each fold; one setting of
each model for all the sets.
"""

import numpy as np
import pandas as pd

from aecoc_nb._study.models import make_estimator
from benchmarks.common import ALL_SETS, load, mean_scores


def measure(name: str, X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    d = min(X.shape[1], len(set(y))) - 1
    estimators = {
        "AECOC, paper's setting": make_estimator(
            "aecoc", n_components=d, trace_weight=1, decoder="loss_weighted"
        ),
        "AECOC": make_estimator("aecoc"),
        "AECOC, CV": make_estimator("aecoc-cv"),
        "kernel AECOC": make_estimator("kernel"),
        "LDA": make_estimator("lda"),
        "logistic, C=30": make_estimator("logistic", C=30, max_iter=5000),
        "SVC, C=10": make_estimator("svc", C=10),
    }
    table = pd.DataFrame(
        {"dataset": name, "model": label, **mean_scores(estimator, X, y)}
        for label, estimator in estimators.items()
    )
    return table[["dataset", "model", "accuracy", "log_loss"]]


def run() -> pd.DataFrame:
    return pd.concat(measure(name, *load(name)) for name in ALL_SETS)
