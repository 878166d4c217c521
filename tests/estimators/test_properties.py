"""What must not change a model, tried on seeded random problems."""

from functools import reduce

import numpy as np
import pytest
from examples import blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone

from aecoc_nb import AnnealedLinearClassifier, AnnealedPrototypeClassifier, AutoAECOCClassifier
from aecoc_nb._aecoc.moments import class_moments, merge
from aecoc_nb._base.rows import LabelledRows


@pytest.fixture(params=range(3))
def problem(request):
    """Rows, labels, a fold for each row, and a random generator."""
    rng = np.random.default_rng(request.param)
    X, y = blobs(request.param, rng.integers(50, 90), rng.integers(2, 7), rng.integers(2, 6))
    return X, y, rng.integers(3, size=len(y)), rng


def probabilities(estimator, X, y, folds, rows, weights=None):
    """Folds follow their rows, so that the split is not what differs."""
    model = clone(estimator)
    if "cv" in model.get_params():
        model.set_params(
            cv=[(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(3)]
        )
    return model.fit(X, y, sample_weight=weights).predict_proba(rows)


BASELINES = {}


def unchanged(estimator, X, y, folds):
    """The probabilities that several tests compare with, fitted once."""
    key = repr(estimator), X.tobytes()
    if key not in BASELINES:
        BASELINES[key] = probabilities(estimator, X, y, folds, X)
    return BASELINES[key]


def assert_same(estimator, first, second, rounding=1e-10):
    """The prototypes' descent stops on a slope, so it can carry an error a little further."""
    if isinstance(estimator, AnnealedPrototypeClassifier):
        rounding *= 10
    if isinstance(estimator, AutoAECOCClassifier):  # it trains in float32
        rounding = 1e-3
    assert_allclose(first, second, rtol=0, atol=rounding)


def test_row_order(estimator, problem):
    X, y, folds, rng = problem
    order = rng.permutation(len(y))
    shuffled = probabilities(estimator, X[order], y[order], folds[order], X)
    assert_same(estimator, shuffled, unchanged(estimator, X, y, folds))


def test_column_order(estimator, problem):
    if isinstance(estimator, AnnealedPrototypeClassifier):
        estimator.set_params(n_prototypes=1)  # several split along nudges that follow the columns
    X, y, folds, rng = problem
    moved = X[:, rng.permutation(X.shape[1])]
    assert_same(
        estimator,
        probabilities(estimator, moved, y, folds, moved),
        unchanged(estimator, X, y, folds),
    )


def test_relabelling(estimator, problem):
    X, y, folds, rng = problem
    names = np.roll(np.arange(y.max() + 1), rng.integers(1, y.max() + 1))
    renamed = probabilities(estimator, X, names[y], folds, X)
    assert_same(estimator, renamed[:, names], unchanged(estimator, X, y, folds))


def test_shift(estimator, problem):
    X, y, folds, rng = problem
    far = X + 1e6 * rng.normal(size=X.shape[1])  # which costs the rows six digits
    shifted = probabilities(estimator, far, y, folds, far)
    assert_same(estimator, shifted, unchanged(estimator, X, y, folds), rounding=1e-6)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_weights_are_repeats(estimator, problem, class_weight):
    X, y, folds, rng = problem
    times = rng.integers(4, size=len(y))
    estimator.set_params(class_weight=class_weight)
    repeated = probabilities(estimator, *(a.repeat(times, axis=0) for a in (X, y, folds)), X)
    assert_same(estimator, probabilities(estimator, X, y, folds, X, times), repeated)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", [AnnealedLinearClassifier, AnnealedPrototypeClassifier])
def test_annealed_models_with_their_own_folds(kind, seed):
    """Every parameter is at its default, and all the changes are made at once."""
    rng = np.random.default_rng(seed)
    X, y = blobs(seed, rng.integers(50, 90), rng.integers(2, 7), rng.integers(2, 6))
    times = rng.integers(4, size=len(y))
    source = rng.permutation(np.repeat(np.arange(len(y)), times))
    far = X + 1e3 * rng.normal(size=X.shape[1])
    weighted = kind().fit(X, y, sample_weight=times / 7)
    changed = kind().fit(far[source], -y[source])
    assert changed.temperature_ == weighted.temperature_
    assert_same(changed, changed.predict_proba(far)[:, ::-1], weighted.predict_proba(X))


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.integers(0, 1000), st.integers(1, 12), st.floats(-1e6, 1e6))
def test_merged_moments(seed, n_parts, offset):
    (X, y), rng = blobs(seed, n_rows=40), np.random.default_rng(seed)
    weights, part = rng.random(40) + 0.1, rng.integers(n_parts, size=40)
    parts = [
        class_moments(
            LabelledRows(X[rows] + offset, *np.unique(y[rows], return_inverse=True), weights[rows])
        )
        for rows in (part == k for k in np.unique(part))
    ]
    merged = reduce(merge, parts)
    fields = merged.classes, merged.counts, merged.means, merged.scatters.to_matrices()
    for label, count, mean, scatter in zip(*fields, strict=True):
        rows, own = X[y == label], weights[y == label]
        assert_allclose(count, own.sum())
        assert_allclose(mean - offset, np.average(rows, axis=0, weights=own), atol=1e-7)
        assert_allclose(scatter / count, np.cov(rows.T, aweights=own, ddof=0), atol=1e-7)
