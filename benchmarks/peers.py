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
    """An SVC with Platt's probabilities, tuned for accuracy over 16 settings and three folds."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Choose C and gamma by grid search, and refit the SVC with probabilities."""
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
    """A scikit-learn wrapper of xRFM at its defaults, which validates on a fifth of the rows."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit xRFM, holding out a stratified fifth of the rows for validation."""
        from xrfm import xRFM

        self.classes_, labels = np.unique(y, return_inverse=True)
        order = np.random.default_rng(0).permutation(len(y))
        order = order[np.argsort(labels[order], kind="stable")]
        validation, train = order[2::5], np.delete(order, slice(2, None, 5))
        X = X.astype(np.float32)
        self.model_ = xRFM(device="cpu", n_threads=1, random_state=0, verbose=False)
        self.model_.fit(X[train], labels[train], X[validation], labels[validation])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.model_.predict_proba(X.astype(np.float32)), dtype=float)


def list_text_columns(table: pd.DataFrame) -> list[str]:
    """List the names of a DataFrame's columns that are neither numeric nor boolean."""
    return list(table.select_dtypes(exclude=["number", "bool"]))


class BaggedCatBoost(ClassifierMixin, BaseEstimator):
    """An average of four CatBoost models, each with early stopping on its own fold.

    Text columns are passed to CatBoost as categorical features.
    """

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Fit one CatBoost model for each of four stratified folds."""
        from catboost import CatBoostClassifier

        self.classes_, labels = np.unique(y, return_inverse=True)
        settings = {"learning_rate": 0.08, "early_stopping_rounds": 40, "random_seed": 0}
        settings |= {"thread_count": 1, "verbose": False, "allow_writing_files": False}
        if len(self.classes_) > 2:  # or a fit can take over ten minutes
            settings |= {"one_hot_max_size": 16, "max_ctr_complexity": 1, "border_count": 64}
        self.categories_, self.models_ = list_text_columns(X), []
        X = self.fill_categories(X)
        for train, test in StratifiedKFold(4, shuffle=True, random_state=0).split(X, labels):
            model = CatBoostClassifier(cat_features=self.categories_, **settings)
            model.fit(X.iloc[train], labels[train], eval_set=(X.iloc[test], labels[test]))
            self.models_.append(model)
        return self

    def fill_categories(self, X: pd.DataFrame) -> pd.DataFrame:
        """Convert the categorical columns to strings, with "" for a missing value."""
        return X.assign(**{name: X[name].fillna("").astype(str) for name in self.categories_})

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Average the four models' class probabilities."""
        return np.mean(
            [model.predict_proba(self.fill_categories(X)) for model in self.models_], axis=0
        )

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def encode_for_lightgbm(table: pd.DataFrame) -> pd.DataFrame:
    """Make a table's text columns categorical, and give all columns names that LightGBM accepts."""
    table = table.astype(dict.fromkeys(list_text_columns(table), "category"))
    return table.set_axis([f"x{k}" for k in range(table.shape[1])], axis=1)


def make_table_peers() -> dict[str, BaseEstimator]:
    """Create the installed peer classifiers that take an unprocessed DataFrame, by name."""
    ordinal = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    encoder = make_column_transformer((ordinal, list_text_columns), remainder="passthrough")
    peers = {"Random forest": make_pipeline(encoder, FOREST)}
    if lightgbm := make_quick_peers().get("LightGBM"):
        peers["LightGBM"] = make_pipeline(FunctionTransformer(encode_for_lightgbm), lightgbm)
    if find_spec("catboost"):
        peers["CatBoost"] = BaggedCatBoost()
    return peers


def make_quick_peers() -> dict[str, BaseEstimator]:
    """Create the peers that fit quickly: a random forest, and LightGBM if it is installed."""
    peers = {"Random forest": FOREST}
    if find_spec("lightgbm"):
        from lightgbm import LGBMClassifier

        peers["LightGBM"] = LGBMClassifier(n_jobs=1, random_state=0, verbose=-1)
    return peers


def make_slow_peers() -> dict[str, BaseEstimator]:
    """Create the slow peers: tuned SVC and logistic regression, and any of CatBoost and xRFM."""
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
