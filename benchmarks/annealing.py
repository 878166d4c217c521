"""The two annealed classifiers against LogisticRegressionCV, on every data set.

Five stratified folds; median imputation and standardisation fitted on each training part. All models
are at their defaults, except that LogisticRegressionCV selects by log loss. Times are of one whole
fit, tuning included, averaged over the folds.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV

from aecoc_nb._study.cross_validation import Fold, score_fold
from aecoc_nb._study.models import make_estimator
from benchmarks.common import ALL_SETS, folds, load


def standardised_folds(X: np.ndarray, y: np.ndarray) -> Iterator[Fold]:
    """The folds of every annealing benchmark, with the labels numbered from 0."""
    return folds(X, np.unique(y, return_inverse=True)[1], "standard")


def run() -> pd.DataFrame:
    estimators = {
        "linear": make_estimator("annealed"),
        "prototypes": make_estimator("prototypes"),
        "logistic": LogisticRegressionCV(scoring="neg_log_loss"),
    }
    rows = []
    for name in ALL_SETS:
        for fold in standardised_folds(*load(name)):
            for label, estimator in estimators.items():
                # The peer warns of its iteration limit, of small classes and of future defaults.
                with warnings.catch_warnings(action="ignore" if label == "logistic" else None):
                    scores = score_fold(estimator, fold).scores
                rows.append({"data": name, "model": label, **scores})
    table = pd.DataFrame(rows).rename(columns={"fit_seconds": "seconds"})
    groups = table.groupby(["data", "model"], sort=False, as_index=False)
    return groups[["accuracy", "log_loss", "seconds"]].mean()
