"""Parameters, labels and weights are validated, with errors that name the cause."""

from inspect import signature

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.model_selection import GroupKFold, StratifiedKFold
from sklearn.utils import check_array

from aecoc_nb._base import inputs
from aecoc_nb._base.rows import check_training_rows
from aecoc_nb._base.types import Sparse, Splitter

FRUITS = np.array(["apple", "pear"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: inputs.check_number("alpha", 0, strict=True), "alpha must be a finite number"),
        (lambda: inputs.check_number("max_iter", 2.5, 1, integer=True), "an integer"),
        (lambda: inputs.check_number("gamma", "wide", also=["scale"]), "or 'scale'; got"),
        (lambda: inputs.check_option("penalty", "l3", ["l1", "l2"]), "one of 'l1', 'l2'"),
        (lambda: inputs.encode_labels([0.5, 1.0]), "continuous"),
        (lambda: inputs.encode_labels(["a", None]), "missing label"),
        (lambda: inputs.encode_labels(["a", np.nan]), "missing label"),
        (lambda: inputs.encode_labels(np.array(["a", 1], dtype=object)), "mixes"),
        (lambda: inputs.resolve_class_weight({"peer": 5}, FRUITS, np.ones(2)), "names .'peer'."),
        (lambda: inputs.check_weights([1e300, 1], 2), "sample_weight is too large"),
        (lambda: check_training_rows(np.eye(2), [7, 7]), "only one class"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("y", "positions"),
    [
        (["pear", "apple", "pear"], [1, 0, 1]),
        ([-(2**53), -(2**53) - 1, 2**63], [1, 0, 2]),
        (pd.cut([3, 1, 2], 2), [1, 0, 0]),
        (pd.array([2**53 + 1, 2**53], "Int64"), [1, 0]),
    ],
)
def test_labels_are_encoded_exactly(y, positions):
    classes, labels = inputs.encode_labels(y)
    assert labels.tolist() == positions
    assert classes[labels].tolist() == list(y)


def test_class_weights():
    totals = np.array([1.0, 3.0])
    assert_allclose(inputs.resolve_class_weight("balanced", FRUITS, totals), [2, 2 / 3])
    assert_allclose(inputs.resolve_class_weight({"pear": 5}, FRUITS, totals), [1, 5])


def test_relative_weights_may_be_huge():
    assert_allclose(inputs.relative_weights([1e300, 4e300], 2), [0.25, 1])


def test_a_class_of_no_weight_is_dropped():
    rows, class_weights = check_training_rows(np.eye(4), list("abcc"), [1, 0, 2, 1], {"a": 10})
    assert list(rows.classes) == ["a", "c"]
    assert_allclose(rows.apply_class_weights(class_weights).weights, [10, 0, 2, 1])


@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, pd.DataFrame, sparse.coo_array, sparse.csc_matrix]
)
def test_validated_input_is_a_matrix(form):
    """mypy cannot see into scikit-learn, so this and the next test check what the types claim."""
    assert isinstance(check_array(form(np.eye(3)), accept_sparse="csr"), np.ndarray | Sparse)


@pytest.mark.parametrize("splitter", [GroupKFold, StratifiedKFold])
def test_cross_validators_are_splitters(splitter):
    assert list(signature(splitter.split).parameters) == list(signature(Splitter.split).parameters)
