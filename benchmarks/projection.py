"""Accuracy of 15 nearest neighbours in a 2-D projection, on the twelve sets of 4 to 26 classes.

The folds and scaling are `common.iter_scaled_folds`. NCA's cost grows with the square of the rows, so it
learns from at most 2,000 of them, and annealed AECOC is fitted to those same rows as well as to all.
The neighbours always come from all the training rows. Times are the mean CPU seconds of a fit, on
one thread.
"""

from time import process_time

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis

from aecoc_nb import AECOCClassifier, AnnealedAECOCClassifier
from aecoc_nb.datasets import list_datasets
from benchmarks.common import iter_scaled_folds, load_study_dataset

DATASETS = list(list_datasets().query("4 <= classes <= 26").index)
MAX_NCA_ROWS = 2000
METHODS = {  # each projection, and the most rows that it learns from
    "AECOC": (AECOCClassifier(2, random_state=0), None),
    "LDA": (LinearDiscriminantAnalysis(n_components=2), None),
    "annealed AECOC": (AnnealedAECOCClassifier(2, random_state=0), None),
    "annealed AECOC, NCA's rows": (AnnealedAECOCClassifier(2, random_state=0), MAX_NCA_ROWS),
    "NCA": (NeighborhoodComponentsAnalysis(2, random_state=0), MAX_NCA_ROWS),
}


def measure(name: str) -> pd.DataFrame:
    """Return each 2-D projection's mean 15-NN accuracy and fit time on one data set."""
    rows = []
    for X, y, X_test, y_test in iter_scaled_folds(*load_study_dataset(name)):
        shuffled = np.random.default_rng(0).permutation(len(y))
        for method, (estimator, max_rows) in METHODS.items():
            used = np.sort(shuffled[:max_rows])
            projection = clone(estimator)
            started = process_time()
            projection.fit(X[used], y[used])
            seconds = process_time() - started
            knn = KNeighborsClassifier(15).fit(projection.transform(X), y)
            rows.append((name, method, knn.score(projection.transform(X_test), y_test), seconds))
    table = pd.DataFrame(rows, columns=["dataset", "model", "accuracy", "seconds"])
    return table.groupby(["dataset", "model"], sort=False, as_index=False).mean()


def run() -> pd.DataFrame:
    """Compare the 2-D projections on every data set of 4 to 26 classes."""
    return pd.concat(map(measure, DATASETS))
