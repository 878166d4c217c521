"""Choosing among the members, and bringing classifiers of one's own."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_wine, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from aecoc_nb import AECOCClassifier, AutoAECOCClassifier
from aecoc_nb._study.texts import make_texts
from aecoc_nb.export import to_onnx
from aecoc_nb.tables import load_model, save_model

X, X_new, y, y_new = train_test_split(*load_wine(return_X_y=True), random_state=0)
NAMES = ["ridge", "smooth kernel", "stepped kernel", "linear", "trees", "network"]


@pytest.mark.parametrize("name", NAMES)
def test_each_of_ours_works_alone_and_is_saved_and_exported(name, tmp_path):
    model = AutoAECOCClassifier(members=[name]).fit(X, y)
    assert model.members_ == [name]
    assert model.score(X_new, y_new) > 0.9
    assert model.explain(X_new).shape == X_new.shape
    assert model.transform(X_new).shape[1] == len(model.get_feature_names_out())
    compact = model.compact()
    save_model(compact, tmp_path / "model.skops")
    expected = compact.predict_proba(X_new)
    assert_allclose(load_model(tmp_path / "model.skops").predict_proba(X_new), expected)

    session = pytest.importorskip("onnxruntime").InferenceSession(
        to_onnx(compact).SerializeToString()
    )
    columns = {f"x{k}": X_new[:, [k]] for k in range(X.shape[1])}
    assert_allclose(session.run(["probabilities"], columns)[0], expected, atol=1e-3)


def test_the_default_members_by_name_give_the_default_model():
    named = AutoAECOCClassifier(members=NAMES[:0:-1]).fit(X, y)
    assert_allclose(
        named.predict_proba(X_new), AutoAECOCClassifier().fit(X, y).predict_proba(X_new)
    )


def test_lightgbm_adds_what_a_linear_member_lacks():
    boosting = pytest.importorskip("lightgbm").LGBMClassifier(verbose=-1, n_jobs=1)
    rows = np.random.default_rng(0).uniform(size=(3000, 3))
    labels = np.array(["black", "white"])[(4 * rows[:, :2]).astype(int).sum(axis=1) % 2]
    model = AutoAECOCClassifier(members=["linear", boosting]).fit(rows[:2000], labels[:2000])
    assert model.members_ == ["linear", "LGBMClassifier"]
    assert model.score(rows[2000:], labels[2000:]) > 0.9
    assert not hasattr(boosting, "classes_")


def test_a_member_that_memorises_is_judged_out_of_fold():
    rows, labels = make_classification(900, 5, flip_y=0.5, random_state=0)
    model = AutoAECOCClassifier(members=[KNeighborsClassifier(1)]).fit(rows[:500], labels[:500])
    confidence = model.predict_proba(rows[500:]).max(axis=1).mean()
    assert abs(confidence - model.score(rows[500:], labels[500:])) < 0.08


def test_a_slow_member_without_weights_is_warned_of_only_if_weights_are_given():
    model = AutoAECOCClassifier(members=["trees", GaussianProcessClassifier()])
    with pytest.warns(UserWarning, match="GaussianProcessClassifier takes no sample_weight"):
        model.fit(X, y, np.arange(len(y)) % 3 + 1)
    assert model.score(X_new, y_new) > 0.9
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda text, *_, **__: pytest.fail(str(text)))
        model.fit(np.vstack([X, X[:9]]), np.append(y, y[:9]))


def test_weights_reach_a_member_that_takes_them():
    both, groups = np.append(y, (y + 1) % 3), np.tile(np.arange(len(y)), 2)
    model = AutoAECOCClassifier(members=[LogisticRegression()])
    model.fit(np.vstack([X, X]), both, np.repeat([9, 1], len(y)), groups)
    assert model.score(X_new, y_new) > 0.85


def test_it_is_repeatable_in_parallel_and_pickles():
    model = AutoAECOCClassifier(members=[RandomForestClassifier(10), "linear"]).fit(X, y)
    for copy in (clone(model).set_params(n_jobs=2).fit(X, y), pickle.loads(pickle.dumps(model))):
        assert_allclose(copy.predict_proba(X_new), model.predict_proba(X_new))
    assert model.held_out_proba_.shape == (len(y), 3)


def test_a_member_sees_texts_categories_and_classes_of_one_row():
    texts, labels = make_texts(900, 6)
    labels[0] = 9
    for table in (texts, pd.DataFrame({"text": texts, "plan": np.tile(["a", "b", None], 300)})):
        model = AutoAECOCClassifier(members=[LogisticRegression()]).fit(table[:600], labels[:600])
        assert model.members_ == ["LogisticRegression"]
        assert model.score(table[600:], labels[600:]) > 0.6


@pytest.mark.parametrize("member", [KNeighborsClassifier(), AECOCClassifier()])
def test_what_cannot_be_vouched_for_is_refused_by_name(member, tmp_path):
    model = AutoAECOCClassifier(members=["linear", member]).fit(X, y)
    pytest.importorskip("onnx")
    for attempt in (
        model.compact,
        lambda: to_onnx(model),
        lambda: save_model(model, tmp_path / "m"),
    ):
        with pytest.raises(ValueError, match=f"{type(member).__name__}.*joblib"):
            attempt()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ("trees", "must be a list"),
        ([], "must be a list"),
        (["forest"], "trees"),
        ([LogisticRegression], "scikit-learn classifier"),
        ([LinearSVC()], "no predict_proba"),
        ([FrozenEstimator(KNeighborsClassifier().fit(X, y))], "FrozenEstimator"),
        ([LogisticRegression(class_weight={1: 5})], "class_weight cannot name classes"),
    ],
)
def test_bad_members_are_refused(members, message):
    with pytest.raises(ValueError, match=message):
        AutoAECOCClassifier(members=members).fit(X, y)


def test_an_error_in_a_member_says_what_that_member_was_given():
    member = make_pipeline(TfidfVectorizer(), LogisticRegression())
    with pytest.raises(AttributeError, match=r"The member Pipeline .* scaled numbers"):
        AutoAECOCClassifier(members=[member]).fit(*make_texts(200, 4))
