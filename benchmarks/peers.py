"""The peers, each on one thread. `pip install '.[bench]'` brings those that scikit-learn lacks."""

from importlib.util import find_spec
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

FOREST = RandomForestClassifier(300, random_state=0)


class TunedSVC(ClassifierMixin, BaseEstimator):
    """The most accurate of 16 settings over three folds, with Platt's probabilities."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        grid = {"C": [1, 10, 100, 1000], "gamma": 4.0 ** np.arange(-2, 2) / (X.shape[1] * X.var())}
        best = GridSearchCV(SVC(), grid, cv=3, refit=False).fit(X, y).best_params_
        self.svc_ = SVC(**best, probability=True, random_state=0).fit(X, y)
        self.classes_ = self.svc_.classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.svc_.predict(X)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.svc_.predict_proba(X)


class XRFM(ClassifierMixin, BaseEstimator):
    """xRFM at its defaults, validating on a fifth of the rows."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        from xrfm import xRFM

        self.classes_, labels = np.unique(y, return_inverse=True)
        order = np.random.default_rng(0).permutation(len(y))
        order = order[np.argsort(labels[order], kind="stable")]
        held, kept = order[2::5], np.delete(order, slice(2, None, 5))
        X = X.astype(np.float32)
        self.model_ = xRFM(device="cpu", n_threads=1, random_state=0, verbose=False)
        self.model_.fit(X[kept], labels[kept], X[held], labels[held])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.model_.predict_proba(X.astype(np.float32)), dtype=float)


def quick_peers() -> dict[str, BaseEstimator]:
    peers = {"Random forest": FOREST}
    if find_spec("lightgbm"):
        from lightgbm import LGBMClassifier

        peers["LightGBM"] = LGBMClassifier(n_jobs=1, random_state=0, verbose=-1)
    return peers


def slow_peers() -> dict[str, BaseEstimator]:
    peers = {
        "Tuned SVC": TunedSVC(),
        "Tuned logistic regression": LogisticRegressionCV(scoring="neg_log_loss"),
    }
    if find_spec("catboost"):
        from catboost import CatBoostClassifier

        quiet = {"verbose": False, "allow_writing_files": False}
        peers["CatBoost"] = CatBoostClassifier(thread_count=1, random_seed=0, **quiet)
    if find_spec("xrfm"):
        peers["xRFM"] = XRFM()
    return peers
