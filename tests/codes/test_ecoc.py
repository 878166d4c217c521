"""ECOCClassifier with unusual learners."""

import numpy as np
import pandas as pd
import pytest
from examples import T_LABELS, T, blobs
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, StratifiedKFold, TimeSeriesSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from aecoc_nb import ECOCClassifier


class OnlyPredict(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.means_ = np.array([X[y == side].mean(axis=0) for side in (0, 1)])
        return self

    def predict(self, X):
        return np.linalg.norm(X[:, None] - self.means_, axis=2).argmin(axis=1)


@pytest.mark.parametrize("learner", [OnlyPredict(), GaussianNB(), SVC(), KNeighborsClassifier(1)])
@pytest.mark.parametrize("code", ["one_vs_one", "dense_random", "ecoc_one"])
def test_learners_of_every_kind(learner, code):
    model = ECOCClassifier(learner, code=code, random_state=0).fit(T, T_LABELS)
    assert_array_equal(model.predict_proba(T).argmax(axis=1), T_LABELS)


@pytest.mark.parametrize("code", ["one_vs_one", "decoc", "ecoc_one"])
def test_pipeline_picks_columns_and_imputes(code):
    table = pd.DataFrame({"note": "x", "kind": list("ab") * 6, "u": T[:, 0], "v": T[:, 1]})
    table.loc[0, "u"], table.index = np.nan, range(30, 18, -1)
    columns = make_column_transformer(
        (SimpleImputer(strategy="constant", fill_value=0), ["u", "v"]), (OneHotEncoder(), ["kind"])
    )
    model = ECOCClassifier(make_pipeline(columns, RidgeClassifier()), code=code)
    assert_array_equal(model.fit(table, T_LABELS).predict(table), T_LABELS)


def test_text_rows():
    texts, y = (
        ["red apple", "red pear", "blue sky", "blue sea", "tall oak", "tall elm"],
        [0, 0, 1, 1, 2, 2],
    )
    model = ECOCClassifier(make_pipeline(CountVectorizer(), LogisticRegression()), code="decoc")
    assert_array_equal(model.fit(texts * 2, y * 2).predict(texts), y)


def test_learner_that_takes_nan():
    X, y = blobs()
    X[::7, 0] = np.nan
    learner = HistGradientBoostingClassifier(max_iter=5, learning_rate=0.5, min_samples_leaf=3)
    assert ECOCClassifier(learner, code="decoc").fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize("code", ["one_vs_one", "forest"])
def test_precomputed_kernel_under_cross_validation(code):
    X, y = blobs()
    kernel, linear = (
        ECOCClassifier(SVC(kernel=k, tol=1e-8), code=code, cv=StratifiedKFold(3))
        for k in ("precomputed", "linear")
    )
    expected = cross_val_predict(linear, X, y, cv=3, method="predict_proba")
    assert_allclose(
        cross_val_predict(kernel, X @ X.T, y, cv=3, method="predict_proba"), expected, atol=1e-4
    )


def test_jobs_and_seed_give_the_same_model():
    X, y = blobs()
    one, two = (ECOCClassifier(ExtraTreeClassifier(), n_jobs=n, random_state=0) for n in (1, 2))
    assert_array_equal(one.fit(X, y).predict_proba(X), two.fit(X, y).predict_proba(X))


@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "loky"])
def test_every_backend_gives_the_same_model_and_sees_the_routing(backend):
    X, y = blobs()
    weights = 1 + np.arange(len(y)) % 3
    with config_context(enable_metadata_routing=True):
        steps = [StandardScaler(), RidgeClassifier()]
        learner = make_pipeline(*(step.set_fit_request(sample_weight=True) for step in steps))
        expected = ECOCClassifier(learner).fit(X, y, weights).predict_proba(X)
        with parallel_config(backend=backend):
            found = ECOCClassifier(learner, n_jobs=2).fit(X, y, weights).predict_proba(X)
    assert_allclose(found, expected)


def test_stacked_linear_scores_are_the_learners_own():
    X, y = blobs()
    model = ECOCClassifier(LogisticRegression(fit_intercept=False)).fit(X, y)
    assert_allclose(model.learner_scores(X).T, [e.decision_function(X) for e in model.estimators_])


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_every_step_of_a_pipeline(routing):
    X, y = blobs()
    repeats = np.arange(len(y)) % 3
    with config_context(enable_metadata_routing=routing):
        steps = [StandardScaler(), RidgeClassifier(30)]
        steps = [step.set_fit_request(sample_weight=True) if routing else step for step in steps]
        model = ECOCClassifier(make_pipeline(*steps))
        weighted = model.fit(X, y, sample_weight=repeats).learner_scores(X)
        assert_allclose(
            weighted, model.fit(X.repeat(repeats, axis=0), y.repeat(repeats)).learner_scores(X)
        )


def test_unusable_learners_are_named():
    with pytest.raises(ValueError, match="KNeighborsClassifier takes no sample_weight"):
        ECOCClassifier(KNeighborsClassifier(1), class_weight={2: 5}).fit(T, T_LABELS)
    with pytest.raises(ValueError, match="must be a scikit-learn classifier"):
        ECOCClassifier(Ridge()).fit(T, T_LABELS)


@pytest.mark.parametrize("cv", [KFold(2), TimeSeriesSplit(3)], ids=str)
def test_folds_that_miss_a_side_do_no_harm(cv):
    X, y = load_iris(return_X_y=True)
    assert ECOCClassifier(cv=cv).fit(X, y).score(X, y) > 0.9


def test_folds_too_small_for_the_learner():
    X, y = T[np.arange(12) % 4 > 0], T_LABELS[np.arange(12) % 4 > 0]
    assert ECOCClassifier(KNeighborsClassifier(5)).fit(X, y).score(X, y) == 1


def test_weights_pass_through_a_meta_estimator():
    X, y = blobs()
    inner = RidgeClassifier()
    voted, plain = (
        ECOCClassifier(learner, class_weight={0: 9}).fit(X, y).learner_scores(X)
        for learner in (VotingClassifier([("ridge", inner)]), inner)
    )
    assert_array_equal(voted, np.sign(plain))
