"""The two annealed classifiers against LogisticRegressionCV, on every data set.

Five stratified folds; median imputation and standardisation fitted on each training part. All models
are at their defaults, except that LogisticRegressionCV selects by log loss. Times are of one whole
fit, tuning included, averaged over the folds.
"""

import warnings
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV

from aecoc_nb import AnnealedLinearClassifier, AnnealedPrototypeClassifier
from aecoc_nb._study.cross_validation import Fold, score_fold
from benchmarks.common import ALL_SETS, folds, load


def standardised_folds(X: np.ndarray, y: np.ndarray) -> Iterator[Fold]:
    """The folds of every annealing benchmark, with the labels numbered from 0."""
    return folds(X, np.unique(y, return_inverse=True)[1], "standard")


def compare(models: list[str], sets: Iterable[tuple[str, Iterable[Fold]]]) -> pd.DataFrame:
    """Each model's means over the folds of each set, and its speed as a multiple of the peer's."""
    estimators = {
        "linear": AnnealedLinearClassifier(),
        "prototypes": AnnealedPrototypeClassifier(),
        "logistic": LogisticRegressionCV(scoring="neg_log_loss"),
    }
    rows = []
    for name, parts in sets:
        for fold, label in product(parts, models):
            # The peer warns of its iteration limit, of small classes and of future defaults.
            with warnings.catch_warnings(action="ignore" if label == "logistic" else None):
                scores = score_fold(estimators[label], fold)
            rows.append({"data": name, "model": label, **scores})
    table = pd.DataFrame(rows).rename(columns={"fit_seconds": "seconds"})
    groups = table.groupby(["data", "model"], sort=False, as_index=False)
    means = groups[["accuracy", "log_loss", "seconds"]].mean()
    peer = means[means.model == "logistic"].set_index("data").seconds
    return means.assign(times_faster=means.data.map(peer) / means.seconds)


def run() -> pd.DataFrame:
    sets = ((name, standardised_folds(*load(name))) for name in ALL_SETS)
    return compare(["linear", "prototypes", "logistic"], sets)
