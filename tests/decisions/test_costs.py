"""MinimumCostClassifier: its rule, its labels, its inputs, and scikit-learn's conventions."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import estimator_checks

from aecoc_nb import AECOCClassifier, MinimumCostClassifier

X, CODES = blobs(n_classes=3)
NAMES = ["ash", "elm", "oak"]
Y = np.array(NAMES)[CODES]
COSTS = np.array([[0, 1, 2], [4, 0, 1], [9, 3, -1]])
TABLE = pd.DataFrame(COSTS, NAMES, NAMES)
WEIGHTS = 1.0 + np.arange(len(Y)) % 4


def wrap(*args, **options):
    return MinimumCostClassifier(LogisticRegression(), *args, **options)


@estimator_checks.parametrize_with_checks(
    [MinimumCostClassifier(AECOCClassifier()), wrap(abstain_cost=0.9, abstain_label=-9)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_column_names():
    estimator_checks.check_dataframe_column_names_consistency("MinimumCostClassifier", wrap())


def test_outputs_follow_their_definitions():
    abstain_costs = [0.5, 0.7, 1.1]
    model = wrap(COSTS, abstain_cost=abstain_costs).fit(X, Y)
    p = LogisticRegression().fit(X, Y).predict_proba(X)
    table = np.column_stack([COSTS, abstain_costs])
    expected = np.array([[sum(row * table[:, k]) for k in range(4)] for row in p])
    best = expected.argmin(axis=1)
    assert set(best) == {0, 1, 2, 3}
    assert_allclose(model.expected_costs(X), expected)
    assert_array_equal(model.predict(X), np.array([*NAMES, "abstain"])[best])
    assert_array_equal(model.abstains(X), best == 3)
    assert_allclose(model.decision_function(X), -expected[:, :3])
    assert_allclose(model.predict_proba(X), p)
    assert_allclose(model.predict_log_proba(X), np.log(p))
    assert_allclose(model.score(X, Y, WEIGHTS), 1 - np.average(table[CODES, best], 0, WEIGHTS))


def test_defaults_change_nothing():
    model, plain = wrap().fit(X, Y), LogisticRegression().fit(X, Y)
    assert_array_equal(model.predict(X), plain.predict(X))
    assert not model.abstains(X).any()
    with_a_new_label = np.where(np.arange(len(Y)) < 9, "yew", Y)
    assert_allclose(model.score(X, with_a_new_label), plain.score(X, with_a_new_label))


def test_labelled_costs_in_any_order():
    shuffled = TABLE.iloc[[2, 0, 1], [1, 2, 0]]
    for abstain_costs in (
        {"oak": 3, "ash": 1, "elm": 2},
        pd.Series([2, 3, 1], ["elm", "oak", "ash"]),
    ):
        model = wrap(shuffled, abstain_cost=abstain_costs).fit(X, Y)
        assert_array_equal(model.costs_, np.column_stack([COSTS, [1, 2, 3]]))


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_ties_go_to_the_first_class_in_any_unit(unit):
    tied = MinimumCostClassifier(
        DummyClassifier(), unit * (1 - np.eye(3)), abstain_cost=unit * 2 / 3
    )
    assert set(tied.fit(X, Y).predict(X)) == {"ash"}
    assert_array_equal(wrap(unit * COSTS).fit(X, Y).predict(X), wrap(COSTS).fit(X, Y).predict(X))


def test_one_huge_cost_does_not_blur_the_others():
    costs = np.array([[1e18, 1, 1], [1e18, 0, 1], [1e18, 1, 0]])
    model = wrap(costs).fit(X, CODES)
    assert_array_equal(model.predict(X), 1 + model.predict_proba(X)[:, 1:].argmax(axis=1))


@pytest.mark.parametrize(
    ("classes", "label", "marker", "kind"),
    [
        (np.array(["a", "b"]), "auto", "abstain", "U"),
        (np.array(["a", "b"]), -1, -1, "O"),
        (np.array(["a", "b"], dtype=object), None, None, "O"),
        (np.array([3, 2**60 + 1]), "auto", -1, "i"),
        (np.array([3, 2**60 + 1]), np.nan, np.nan, "O"),
        (np.array([3, 4]), "review", "review", "O"),
        (np.array([3, 4]), pd.NA, pd.NA, "O"),
        (np.array([0, 255], dtype=np.uint8), "auto", -1, "i"),
        (np.array([0, 2**63 + 1], dtype=np.uint64), "auto", -1, "O"),
        (np.array([1.0, 2.0]), "auto", -1.0, "f"),
        (np.array([False, True]), "auto", "abstain", "O"),
        (np.array(["2020", "2021"], dtype="datetime64[ns]"), "auto", "abstain", "O"),
    ],
    ids=str,
)
def test_abstentions_leave_the_labels_as_they_are(classes, label, marker, kind):
    costs = pd.DataFrame(1 - np.eye(2), classes[::-1], classes[::-1])
    model = MinimumCostClassifier(AECOCClassifier(), costs, abstain_cost=0.2, abstain_label=label)
    model.fit([[0], [1], [2], [3]], classes.repeat(2))
    predicted = model.predict([[-5], [8], [1.5]])
    assert predicted.dtype.kind == kind
    assert repr(predicted.tolist()) == repr([*pd.Index(classes), marker])
    assert_allclose(model.score([[-5], [8], [1.5]], classes[[0, 0, 1]]), 1 - 1.2 / 3)


def test_abstentions_pass_through_scikit_learn():
    predicted = cross_val_predict(wrap(abstain_cost=0.3), X, CODES)
    assert set(predicted) == {-1, 0, 1, 2}
    assert accuracy_score(CODES, predicted) == np.mean(predicted == CODES)


BAD_SETTINGS = {
    r"index of costs.*missing: \['oak'\]": {"costs": TABLE.iloc[:2]},
    r"columns of costs.*unknown: \['yew'\]": {"costs": TABLE.assign(yew=1)},
    r"repeated: \['ash'\]": {"costs": TABLE.iloc[[0, 0, 1, 2]]},
    r"unknown: \[0, 1, 2\]": {"costs": pd.DataFrame(COSTS)},
    r"shape \(2, 2\), but 3 classes": {"costs": np.eye(2)},
    "costs contains NaN": {"costs": TABLE.where(TABLE > 0)},
    "infinity": {"costs": np.full((3, 3), np.inf)},
    "costs must hold only numbers": {"costs": [[0, 1, 1], [1, 0]]},
    "abstain_cost must hold only numbers": {"abstain_cost": "low"},
    "abstain_cost contains NaN": {"abstain_cost": np.nan},
    r"abstain_cost has shape \(2,\)": {"abstain_cost": [1, 2]},
    "abstain_cost must name": {"abstain_cost": {"ash": 1}},
    "'elm' is a class": {"abstain_cost": 1, "abstain_label": "elm"},
    "single value": {"abstain_cost": 1, "abstain_label": ["a"]},
    "no predict_proba": {"estimator": RidgeClassifier()},
    "must be a scikit-learn classifier": {"estimator": Ridge()},
}


@pytest.mark.parametrize("cause", BAD_SETTINGS)
def test_bad_settings_name_the_cause_and_lose_nothing(cause):
    model = wrap(COSTS).fit(X, Y)
    before = model.expected_costs(X)
    with pytest.raises(ValueError, match=cause):
        model.set_params(**BAD_SETTINGS[cause]).fit(-X, Y)
    assert_array_equal(model.expected_costs(X), before)


def test_scoring_a_label_that_has_no_costs():
    with pytest.raises(ValueError, match=r"\['yew'\], which have no costs"):
        wrap(COSTS).fit(X, Y).score(X[:2], ["ash", "yew"])


def test_a_class_that_the_model_leaves_out():
    model = MinimumCostClassifier(AECOCClassifier(), COSTS, abstain_cost=[5, 6, 7])
    model.fit(X, Y, sample_weight=Y != "elm")
    assert model.decisions_.tolist() == ["ash", "oak", "abstain"]
    assert model.costs_.tolist() == [[0, 2, 5], [9, -1, 7]]


def test_text_and_tables_are_left_to_the_model():
    texts, y = ["red apple", "red pear", "blue sky", "blue sea"], [0, 0, 1, 1]
    text_model = MinimumCostClassifier(make_pipeline(CountVectorizer(), LogisticRegression()))
    assert_array_equal(text_model.fit(texts, y).predict(texts), y)
    assert not hasattr(text_model, "n_features_in_")

    table = pd.DataFrame({"colour": list("rrbb"), "note": [None, "x", "y", None]})
    encoder = make_column_transformer((OneHotEncoder(), ["colour"]))
    table_model = MinimumCostClassifier(make_pipeline(encoder, LogisticRegression())).fit(table, y)
    assert_array_equal(table_model.predict(table), y)
    assert table_model.feature_names_in_.tolist() == ["colour", "note"]


def test_a_frozen_model_keeps_its_fit_and_its_classes():
    fitted = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y)
    model = MinimumCostClassifier(FrozenEstimator(fitted), TABLE).fit(X[:2], Y[:2], [1, 2])
    assert_allclose(model.expected_costs(X), fitted.predict_proba(X) @ COSTS)


def test_a_model_that_has_probabilities_only_once_fitted():
    stack = StackingClassifier([("bayes", GaussianNB())], cv=2)
    predicted = MinimumCostClassifier(stack).fit(X, Y).predict(X)
    assert_array_equal(predicted, stack.fit(X, Y).predict(X))


def test_log_of_a_zero_probability():
    model = MinimumCostClassifier(KNeighborsClassifier(1)).fit(X, CODES)
    assert_array_equal(model.predict_log_proba(X), np.where(np.eye(3)[CODES], 0, -np.inf))


def test_weights_and_parameters_pass_on_without_routing():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    by_step = {f"{name}__sample_weight": WEIGHTS for name in pipeline.named_steps}
    expected = clone(pipeline).fit(X, Y, **by_step).predict_proba(X)
    for params in (by_step, {"sample_weight": WEIGHTS}):
        model = MinimumCostClassifier(pipeline).fit(X, Y, **params)
        assert_allclose(model.predict_proba(X), expected)


@pytest.mark.parametrize("request_", [True, False, "importance"])
def test_weights_go_where_they_are_requested(request_):
    expected = LogisticRegression().fit(X, Y, WEIGHTS if request_ else None).predict_proba(X)
    with config_context(enable_metadata_routing=True):
        unrequested = LogisticRegression().set_fit_request(sample_weight=None)
        with pytest.raises(UnsetMetadataPassedError):
            MinimumCostClassifier(unrequested).fit(X, Y, WEIGHTS)
        inner = LogisticRegression().set_fit_request(sample_weight=request_)
        unchanging = StandardScaler(with_mean=False, with_std=False)
        outer = make_pipeline(
            unchanging.set_fit_request(sample_weight=request_ or True), MinimumCostClassifier(inner)
        )
        outer.fit(X, Y, **{"importance" if request_ == "importance" else "sample_weight": WEIGHTS})
        assert_allclose(outer.predict_proba(X), expected)


def test_groups_and_scoring_weights_are_routed():
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))
    groups = np.arange(len(Y)) // 10
    with config_context(enable_metadata_routing=True):
        model = MinimumCostClassifier(search, COSTS).set_score_request(sample_weight=True)
        outer = make_pipeline(model).fit(X, Y, groups=groups)
        assert outer.score(X, Y, sample_weight=WEIGHTS) == model.score(X, Y, WEIGHTS)
    assert model.estimator_.best_score_ == search.fit(X, Y, groups=groups).best_score_


@pytest.mark.parametrize("costs", [COSTS, TABLE.iloc[::-1]], ids=["matrix", "labelled"])
def test_round_trips(costs, tmp_path):
    abstain_costs = pd.Series([0.5, 0.7, 0.6], NAMES[::-1])
    model = wrap(costs, abstain_cost=abstain_costs, abstain_label=None).fit(X, Y)
    joblib.dump(model, tmp_path / "model")
    for loaded in (
        pickle.loads(pickle.dumps(model)),
        joblib.load(tmp_path / "model"),
        skops.io.loads(skops.io.dumps(model), ["aecoc_nb.costs.MinimumCostClassifier"]),
    ):
        assert_array_equal(loaded.predict(X), model.predict(X))
        assert_array_equal(clone(loaded).fit(X, Y).costs_, model.costs_)


def test_a_parameter_that_a_file_lacks_takes_its_default():
    state = wrap().fit(X, Y).__getstate__()
    del state["abstain_label"]
    loaded = MinimumCostClassifier.__new__(MinimumCostClassifier)
    loaded.__setstate__(state)
    assert loaded.get_params()["abstain_label"] == "auto"
