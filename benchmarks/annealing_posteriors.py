"""The annealing paper's claim: its posteriors beat those fitted to an SVM's scores afterwards.

Five small sets, each split three times, with half of its rows to test on and at most 300 to train on.
The measure is the Brier score.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from aecoc_nb import AnnealedLinearClassifier
from aecoc_nb._base.calibration import fit_temperature


def five_posteriors(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    annealed = AnnealedLinearClassifier(alpha=1).fit(X, y)
    yield "annealed", annealed.predict_proba(X_test)
    search = GridSearchCV(
        LinearSVC(dual=False, tol=1e-3, max_iter=10**4), {"C": [0.01, 0.1, 1, 10]}, cv=3
    )
    svm = search.fit(X, y).best_estimator_
    for method in ["sigmoid", "isotonic"]:
        calibrated = CalibratedClassifierCV(svm, method=method, cv=3, ensemble=False)
        yield method, calibrated.fit(X, y).predict_proba(X_test)
    held_out = cross_val_predict(svm, X, y, cv=3, method="decision_function")
    T = fit_temperature(held_out, y, np.ones(len(y)), len(y))
    yield "softmax", softmax(svm.decision_function(X_test) / T, axis=1)
    machine = AnnealedLinearClassifier(alpha=annealed.temperature_, temperature=0.01, margin=1)
    yield "multiclass SVM", machine.fit(X, y).predict_proba(X_test)


def run() -> pd.DataFrame:
    sets = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "8 round classes": datasets.make_blobs(2000, 5, centers=8, cluster_std=4, random_state=0),
        "4 classes of 2 clumps": datasets.make_classification(
            2000, 10, n_informative=5, n_classes=4, random_state=0
        ),
    }
    runs = []
    for name, (X, y) in sets.items():
        halves = StratifiedShuffleSplit(
            3, train_size=min(300, len(y) // 2), test_size=0.5, random_state=0
        )
        for train, test in halves.split(X, y):
            scaled = StandardScaler().fit(X[train]).transform(X)
            truth = np.eye(y.max() + 1)[y[test]]
            for method, p in five_posteriors(scaled[train], y[train], scaled[test]):
                runs.append((name, method, ((p - truth) ** 2).sum(axis=1).mean()))
    table = pd.DataFrame(runs, columns=["data", "method", "brier"])
    return table.groupby(["data", "method"], sort=False, as_index=False).mean()
