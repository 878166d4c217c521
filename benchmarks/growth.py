"""Every estimator beside a fast peer, as rows, features and classes each grow tenfold.

The data is Gaussian classes. Times are the best of up to seven runs, and memory is the fit's peak
allocation. Accuracy is on 2,000 new rows.
"""

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC

from aecoc_nb import (
    AECOCClassifier,
    AECOCClassifierCV,
    AnnealedLinearClassifier,
    AnnealedPrototypeClassifier,
    ECOCClassifier,
    KernelAECOCClassifier,
)
from aecoc_nb._study.cross_validation import Fold
from benchmarks.common import make_gaussian_classes, measure_peak_mb, time_best_run

SHAPES = {
    "base": (3000, 16, 4),
    "rows × 10": (30_000, 16, 4),
    "features × 10": (3000, 160, 4),
    "classes × 10": (3000, 16, 40),
}
ESTIMATORS = [
    AECOCClassifier(),
    LinearDiscriminantAnalysis(solver="lsqr"),
    AECOCClassifierCV(),
    ECOCClassifier(),
    OneVsOneClassifier(RidgeClassifier()),
    KernelAECOCClassifier(),
    SVC(),
    AnnealedLinearClassifier(),
    AnnealedPrototypeClassifier(),
    LogisticRegression(max_iter=1000),
]


def make_problem(n_rows: int, n_features: int, n_classes: int) -> Fold:
    """Generate training and test data of a given shape, with a fixed distance between classes."""
    spread = 2.5 / n_features**0.5  # keeps the classes equally far apart
    train = make_gaussian_classes(n_rows, n_features, n_classes, spread)
    return Fold(*train, *make_gaussian_classes(2000, n_features, n_classes, spread, seed=1))


def measure(model: BaseEstimator, fold: Fold) -> dict[str, float]:
    """Return a model's fit time, predict time, peak memory and accuracy on one fold."""
    X, y, X_test, y_test = fold
    return {
        "fit_seconds": time_best_run(lambda: model.fit(X, y), budget=0.5),
        "predict_seconds": time_best_run(lambda: model.predict(X_test), budget=0.2),
        "peak_mb": measure_peak_mb(lambda: model.fit(X, y)),
        "accuracy": model.score(X_test, y_test),
    }


def run() -> pd.DataFrame:
    """Measure every estimator on each shape of problem."""
    return pd.DataFrame(
        {"model": type(model).__name__, "shape": name, **measure(model, make_problem(*shape))}
        for model in ESTIMATORS
        for name, shape in SHAPES.items()
    )
