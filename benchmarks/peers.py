"""The peers, each on one thread. `pip install '.[bench]'` brings those that scikit-learn lacks."""

from importlib.util import find_spec
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder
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


def text_columns(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes(exclude=["number", "bool"]))


class BaggedCatBoost(ClassifierMixin, BaseEstimator):
    """The mean of four models, each stopped on its own fold. It is told which are the categories."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        from catboost import CatBoostClassifier

        self.classes_, labels = np.unique(y, return_inverse=True)
        settings = {"learning_rate": 0.08, "early_stopping_rounds": 40, "random_seed": 0}
        settings |= {"thread_count": 1, "verbose": False, "allow_writing_files": False}
        if len(self.classes_) > 2:  # or a fit can take over ten minutes
            settings |= {"one_hot_max_size": 16, "max_ctr_complexity": 1, "border_count": 64}
        self.categories_, self.models_ = text_columns(X), []
        X = self.prepared(X)
        for train, test in StratifiedKFold(4, shuffle=True, random_state=0).split(X, labels):
            model = CatBoostClassifier(cat_features=self.categories_, **settings)
            model.fit(X.iloc[train], labels[train], eval_set=(X.iloc[test], labels[test]))
            self.models_.append(model)
        return self

    def prepared(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: X[name].fillna("").astype(str) for name in self.categories_})

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return np.mean([model.predict_proba(self.prepared(X)) for model in self.models_], axis=0)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def as_categories(table: pd.DataFrame) -> pd.DataFrame:
    """For LightGBM, which also refuses some characters in a name."""
    table = table.astype(dict.fromkeys(text_columns(table), "category"))
    return table.set_axis([f"x{k}" for k in range(table.shape[1])], axis=1)


def table_peers() -> dict[str, BaseEstimator]:
    """Each takes a DataFrame as it comes."""
    numbering = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    numbered = make_column_transformer((numbering, text_columns), remainder="passthrough")
    peers = {"Random forest": make_pipeline(numbered, FOREST)}
    if lightgbm := quick_peers().get("LightGBM"):
        peers["LightGBM"] = make_pipeline(FunctionTransformer(as_categories), lightgbm)
    if find_spec("catboost"):
        peers["CatBoost"] = BaggedCatBoost()
    return peers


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
