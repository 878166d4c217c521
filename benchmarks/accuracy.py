"""Accuracy of the AECOC estimators and their peers on the 18 sets.

Shuffled stratified 5-fold; median imputation and min-max scaling within each fold; one setting of
each model for all the sets. The tuned peers choose by cross-validation within each fold: QDA and
LogisticRegressionCV by log loss, and SVC by accuracy on at most 2,000 of the training rows.
"""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, KernelAECOCClassifier
from aecoc_nb._study.qda import QDA_GRID, RegularisedQDA
from benchmarks.common import ALL_SETS, load, mean_scores


def log_likelihood(model: BaseEstimator, X: np.ndarray, y: np.ndarray) -> float:
    """Minus the log loss, even on a fold that lacks a class."""
    p = model.predict_proba(X) @ (model.classes_[:, None] == np.unique(y))
    return np.log(
        np.maximum(p[np.arange(len(y)), np.unique(y, return_inverse=True)[1]], 1e-16)
    ).mean()


class TunedSVC(ClassifierMixin, BaseEstimator):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        sample = np.random.default_rng(0).permutation(len(y))[:2000]
        grid = {"C": [1, 10, 100], "gamma": np.array([0.25, 1, 4]) / (X.shape[1] * X.var())}
        search = GridSearchCV(SVC(), grid, cv=3, refit=False).fit(X[sample], y[sample])
        self.svc_ = SVC(**search.best_params_).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.svc_.predict(X)


def measure(name: str, X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    d = min(X.shape[1], len(set(y))) - 1
    estimators = {
        "AECOC, paper's setting": AECOCClassifier(
            n_components=d, trace_weight=1, decoder="loss_weighted"
        ),
        "AECOC": AECOCClassifier(),
        "AECOC, CV": AECOCClassifierCV(),
        "AECOC, density": AECOCClassifier(decoder="density"),
        "AECOC, CV, density": AECOCClassifierCV(decoder="density"),
        "kernel AECOC": KernelAECOCClassifier(),
        "LDA": LinearDiscriminantAnalysis(),
        "logistic, C=30": LogisticRegression(C=30, max_iter=5000),
        "LogisticRegressionCV": LogisticRegressionCV(scoring="neg_log_loss"),
        "QDA, tuned": GridSearchCV(RegularisedQDA(), QDA_GRID, scoring=log_likelihood, cv=3),
        "SVC, C=10": SVC(C=10),
        "SVC, tuned": TunedSVC(),
    }
    # The peers warn of small classes and of their next defaults.
    with warnings.catch_warnings(action="ignore"):
        table = pd.DataFrame(
            {"dataset": name, "model": label, **mean_scores(estimator, X, y)}
            for label, estimator in estimators.items()
        )
    return table[["dataset", "model", "accuracy", "log_loss"]]


def run() -> pd.DataFrame:
    return pd.concat(measure(name, *load(name)) for name in ALL_SETS)
