"""What is particular to the annealed prototype classifier."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine, make_circles, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

from aecoc_nb.prototypes import AnnealedPrototypeClassifier

X, y = load_wine(return_X_y=True)


def chequers(n_noise):
    """Two classes with the same mean, in the first two of the features."""
    rng = np.random.default_rng(0)
    corners = rng.choice([-1, 1], size=(600, 2))
    rows = np.c_[corners + 0.25 * rng.normal(size=(600, 2)), rng.normal(size=(600, n_noise))]
    return rows, corners.prod(axis=1)


@pytest.mark.parametrize("loss", ["identity", "squared", "bounded"])
def test_several_prototypes_separate_what_one_cannot(loss):
    rows, labels = chequers(0)
    one, two = (
        AnnealedPrototypeClassifier(m, loss=loss).fit(rows[::2], labels[::2]) for m in (1, 2)
    )
    assert one.score(rows[1::2], labels[1::2]) < 0.8
    assert two.score(rows[1::2], labels[1::2]) > 0.98


def test_a_ring_is_enclosed():
    rows, labels = make_circles(400, noise=0.08, factor=0.4, random_state=0)
    model = AnnealedPrototypeClassifier(5).fit(rows[:200], labels[:200])
    assert model.score(rows[200:], labels[200:]) > 0.97


def test_the_subspace_may_exceed_fishers_and_ignores_noise():
    rows, labels = chequers(4)
    model = AnnealedPrototypeClassifier(2, n_components=2).fit(rows[::2], labels[::2])
    assert model.score(rows[1::2], labels[1::2]) > 0.97
    assert np.linalg.norm(model.components_[:, 2:]) < 0.3 * np.linalg.norm(model.components_)


@pytest.mark.parametrize("n_components", [None, 1, 4])
def test_transform_whitens_the_classes(n_components):
    model = AnnealedPrototypeClassifier(n_components=n_components, shrinkage=0, temperature=1)
    Z = model.fit_transform(X, y)
    assert model.prototypes_.shape == (3, 3, n_components or 13)
    residuals = Z - np.array([Z[y == c].mean(axis=0) for c in range(3)])[y]
    assert_allclose(residuals.T @ residuals / len(y), np.eye(Z.shape[1]), atol=1e-8)


def test_axes_beyond_the_rank_are_zero():
    doubled = np.c_[X[:, :2], X[:, :2]]
    Z = AnnealedPrototypeClassifier(n_components=3, temperature=1).fit_transform(doubled, y)
    assert list(Z.any(axis=0)) == [True, True, False]


def test_units_row_order_and_label_names_do_not_matter():
    rng = np.random.default_rng(0)
    order, units = rng.permutation(len(y)), 10.0 ** rng.integers(-6, 7, size=13)
    plain = AnnealedPrototypeClassifier(temperature=1).fit(X, y)
    other = AnnealedPrototypeClassifier(temperature=1).fit((X * units)[order], 2 - y[order])
    assert_allclose(other.predict_proba(X * units)[:, ::-1], plain.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"n_components": 2}, {"temperature": 64}], ids=str)
def test_a_long_descent_does_not_amplify_rounding(options):
    rows, labels = make_classification(200, 8, n_informative=5, n_classes=6, random_state=0)
    rounded = rows * (1 + 1e-15 * np.random.default_rng(0).normal(size=rows.shape))
    first, second = (AnnealedPrototypeClassifier(**options).fit(r, labels) for r in (rows, rounded))
    assert first.n_iter_ > 50 and first.temperature_ == second.temperature_
    assert_allclose(first.predict_proba(rows), second.predict_proba(rows), atol=1e-8)


def test_the_path_shows_the_split():
    path = AnnealedPrototypeClassifier(2, temperature=0.5).fit(*chequers(0)).path_
    assert np.all(np.diff(path["temperature"]) < 0) and np.all(np.diff(path["free_energy"]) < 1e-9)
    assert_allclose(path["entropy"][0], np.log(2))
    assert path["entropy"][-1] < 0.01


def test_auto_is_colder_in_few_dimensions_than_in_many():
    few, many = (AnnealedPrototypeClassifier().fit(*chequers(n)).temperature_ for n in (0, 60))
    assert few < many


@pytest.mark.parametrize("temperature", [1e-6, 1e-100])
def test_cold_fits_stay_finite(temperature):
    model = AnnealedPrototypeClassifier(temperature=temperature).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all() and model.score(X, y) == 1


def test_wide_data_needs_memory_in_proportion():
    rows = np.random.default_rng(0).normal(size=(60, 20_000))
    labels = np.arange(60) % 3
    rows[:, :1000] += labels[:, None]
    tracemalloc.start()
    model = AnnealedPrototypeClassifier().fit(rows[:45], labels[:45])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # D × D would be 3,200 MB
    assert model.score(rows[45:], labels[45:]) == 1


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_running_out_of_steps_warns_at_the_callers_line(in_pipeline):
    model = AnnealedPrototypeClassifier(temperature=1, max_iter=1)
    with pytest.warns(ConvergenceWarning, match="Raise max_iter") as caught:
        (make_pipeline(model) if in_pipeline else model).fit(X, y)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    "options",
    [
        {"n_prototypes": 0},
        {"n_components": 14},
        {"alpha": 0},
        {"temperature": "cold"},
        {"shrinkage": 2},
        {"max_memory_gb": 1e-6},
    ],
    ids=str,
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        AnnealedPrototypeClassifier(**options).fit(X, y)
