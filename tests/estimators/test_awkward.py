"""Awkward and bad input, for every estimator."""

import numpy as np
import pandas as pd
import pytest
from examples import T_LABELS, T, blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.utils import get_tags

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "X",
    [
        T,
        T + 1e9,
        T.tolist(),
        T.astype(np.float32),
        T.astype(np.uint8),
        np.asfortranarray(T),
        pd.DataFrame(T, columns=["a", "b"]),
        np.column_stack([T, np.full(12, 7.0), np.zeros(12)]),
        np.column_stack([T, T, T.sum(axis=1)]),
        1e6 * np.column_stack([T, T, T.sum(axis=1)]),
    ],
    ids=[
        "plain",
        "offset",
        "list",
        "float32",
        "uint8",
        "fortran",
        "frame",
        "constant",
        "collinear",
        "huge-collinear",
    ],
)
def test_three_squares(estimator, X):
    assert_array_equal(estimator.fit(X, T_LABELS).predict(X), T_LABELS)


def test_middle_class_is_predicted(estimator):
    X, y = [[0], [1], [4], [5], [8], [9]], [0, 0, 1, 1, 2, 2]
    assert_array_equal(estimator.fit(X, y).predict(X), y)


@pytest.mark.parametrize(
    "y",
    [
        np.array(["=1+1", "$x$", "naïve"])[T_LABELS],
        pd.Series(np.array(["b", "a", "c"])[T_LABELS], dtype="category"),
        pd.Series(np.array(["b", "a", "c"])[T_LABELS], dtype="string"),
        pd.Series(T_LABELS, dtype="Int64", index=range(50, 62)),
        T_LABELS.astype(object),
        T_LABELS * -2.0,
        T_LABELS == 1,
        np.datetime64("2020-01-01") + T_LABELS.astype("timedelta64[D]"),
    ],
    ids=["text", "category", "string", "nullable", "object", "float", "bool", "date"],
)
def test_label_types(estimator, y):
    assert estimator.fit(T, y).predict(T).tolist() == np.asarray(y).tolist()


def test_classes_of_one_and_two_rows(estimator):
    X, y = np.vstack([T, [[9, 9], [-9, 0], [-9, 1]]]), np.append(T_LABELS, [3, 4, 4])
    probabilities = estimator.fit(X, y).predict_proba(X)
    assert probabilities.shape == (15, 5)
    assert_array_equal(probabilities.argmax(axis=1)[:12], T_LABELS)


@pytest.mark.parametrize("X", [np.ones((12, 2)), np.zeros((12, 2))], ids=["ones", "zeros"])
def test_rows_that_say_nothing(estimator, X):
    assert_allclose(estimator.fit(X, T_LABELS).predict_proba(X), 1 / 3, atol=0.05)


def test_outputs_agree_on_ties_and_far_rows(estimator):
    grid = np.mgrid[-4:9:0.5, -4:9:0.5].reshape(2, -1).T  # the diagonal ties classes 1 and 2
    rows = np.vstack([grid, 1e6 * grid])
    probabilities = estimator.fit(T, T_LABELS).predict_proba(rows)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), estimator.predict(rows))
    assert_array_equal(estimator.decision_function(rows).argmax(axis=1), estimator.predict(rows))


def test_probability_scorers(estimator):
    scores = cross_validate(estimator, *blobs(), cv=2, scoring=["neg_log_loss", "roc_auc_ovr"])
    assert scores["test_roc_auc_ovr"].min() > 0.7
    assert np.isfinite(scores["test_neg_log_loss"]).all()


def test_unit_weights_change_nothing(estimator):
    weighted = clone(estimator).fit(T, T_LABELS, sample_weight=np.ones(12))
    assert_allclose(weighted.predict_proba(T), estimator.fit(T, T_LABELS).predict_proba(T))


def test_class_weight_gains_ground(estimator):
    (X, y), names = blobs(n_features=2, n_classes=3), np.array(["a", "b", "c"])
    plain = clone(estimator).fit(X, names[y]).predict(X)
    heavy = (
        estimator.set_params(class_weight={"a": 1, "b": 1, "c": 100}).fit(X, names[y]).predict(X)
    )
    assert np.sum(heavy == "c") > np.sum(plain == "c")


def spoiled(value):
    X = T.copy()
    X[3, 1] = value
    return X


BAD_FITS = {
    "NaN": (spoiled(np.nan), T_LABELS, None),
    "infinity": (spoiled(np.inf), T_LABELS, None),
    "0 sample": (T[:0], T_LABELS[:0], None),
    "0 feature": (T[:, :0], T_LABELS, None),
    "2D array": (T[:, 0], T_LABELS, None),
    "[Ii]nconsistent numbers": (T, T_LABELS[1:], None),
    "only one class": (T, np.zeros(12), None),
    "continuous": (T, T[:, 0] + 0.5, None),
    "missing label": (T, [None, *"aaabbbbcccc"], None),
    "negative": (T, T_LABELS, -np.ones(12)),
    "weights are zero": (T, T_LABELS, np.zeros(12)),
    "sample_weight": (T, T_LABELS, np.ones(5)),
}


def test_bad_fit_names_the_cause_and_loses_nothing(estimator):
    X, y = blobs(n_rows=24)
    before = estimator.fit(X, y).predict_proba(X)
    for cause, arguments in BAD_FITS.items():
        if cause == "NaN" and get_tags(estimator).input_tags.allow_nan:
            continue
        with pytest.raises(ValueError, match=cause):
            estimator.fit(*arguments)
        assert_array_equal(estimator.predict_proba(X), before, cause)


def test_bad_rows_to_predict(estimator):
    estimator.fit(T, T_LABELS)
    for X, cause in [(spoiled(np.inf), "infinity"), (T[:0], "0 sample"), (T[:, :1], "expecting 2")]:
        with pytest.raises(ValueError, match=cause):
            estimator.predict(X)


def test_bad_parameters_are_named(estimator):
    unchecked = {"verbose", "calibrate", "random_state", "n_jobs"}
    for name in estimator.get_params(deep=False).keys() - unchecked:
        for value in ("nonsense", -1.5 if name != "coef0" else np.nan):
            if (name, value) == ("text_model", "nonsense"):  # any text may be a model's name
                continue
            with pytest.raises(ValueError, match=name):
                clone(estimator).set_params(**{name: value}).fit(T, T_LABELS)


def test_silent_unless_verbose(estimator, capsys):
    estimator.fit(*blobs())
    assert capsys.readouterr() == ("", "")
    estimator.set_params(verbose=True).fit(*blobs())
    shown = capsys.readouterr().out
    assert "/s" in shown
    assert "%|" in shown  # only a bar with a total has a percentage


def test_problem_past_the_memory_limit_is_refused(estimator):
    with pytest.raises(ValueError, match=r"GB.*max_memory_gb"):
        estimator.set_params(max_memory_gb=1e-9).fit(*blobs())
