"""The annealed subspace: its gradient, its tuning, and the inputs that the shared tests lack."""

import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pytest
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import log_loss

from aecoc_nb import AECOCClassifier, AnnealedAECOCClassifier
from aecoc_nb._aecoc.moments import class_moments
from aecoc_nb._base.rows import LabelledRows
from aecoc_nb._together.expected_error import ErrorProblem, expected_error
from aecoc_nb.plots import CoolingPathDisplay, LoadingsDisplay, ProjectionDisplay

# The oldest matplotlib calls names that pyparsing has deprecated.
pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")


def fit(X, y, weights=None, **parameters):
    return AnnealedAECOCClassifier(**parameters).fit(X, y, weights)


def assert_orthonormal(model):
    A = model.components_
    assert_allclose(A @ A.T, np.eye(len(A)), atol=1e-12)


def nested_classes(n_rows, seed):
    """Three classes that differ a little in mean, and much in the spread of two features."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    X = rng.normal(size=(n_rows, 5))
    X[:, :2] *= np.array([0.2, 1, 4])[y, None]
    X += 0.6 * np.hstack([np.eye(3, 2), np.eye(3)])[y]
    return X, y


def weak_signal(n_rows, n_features, seed, strength=3.0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 4
    return strength * np.eye(4, n_features)[y] + rng.normal(size=(n_rows, n_features)), y


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_error_and_gradient_over_many_blocks(form):
    rng = np.random.default_rng(0)
    X, y = blobs(n_rows=3000, n_classes=12)
    y[:3] = [12, 13, 13]  # classes of one and two rows
    weights, priors = rng.dirichlet(np.ones(3000)), rng.dirichlet(np.ones(14))
    moments = class_moments(LabelledRows(X, np.arange(14), y, 3000 * weights)).apply_class_weights(
        np.ones(14)
    )
    problem = ErrorProblem(moments, priors, 30.0, form(X), y, weights)

    def from_decoder(flat):
        A = np.linalg.qr(flat.reshape(5, 2))[0]
        scores = problem.make_decoder(A).replace(shrinkage=20.0).scores(X @ A)
        return 1 - weights @ softmax(scores / 0.5, axis=1)[np.arange(3000), y]

    basis = rng.normal(size=(5, 2))
    error, gradient = expected_error(problem, basis, 0.5, 20.0)
    assert_allclose(error, from_decoder(basis))
    assert_allclose(gradient.ravel(), approx_fprime(basis.ravel(), from_decoder), atol=2e-7)
    assert np.abs(gradient).max() > 0.005


@pytest.mark.parametrize("max_samples", [300, 10_000])
def test_cooling_finds_what_the_means_do_not_show(max_samples):
    train, test = nested_classes(900, 0), nested_classes(3000, 1)
    model = fit(*train, max_samples=max_samples)
    start = AECOCClassifier(2, decoder="density").fit(*train)
    assert model.score(*test) > start.score(*test) + 0.05
    assert_orthonormal(model)


def test_path_says_where_cooling_stopped():
    X, y = load_digits(return_X_y=True)
    model = fit(X[:600], y[:600])
    path, best = model.path_, model.path_["validation_error"].argmin()
    assert_array_equal(path["temperature"][:4], [np.inf, 2, 1, 0.5])
    assert len(path["temperature"]) < 7
    assert path["validation_error"][-1] >= path["validation_error"][-2]
    assert model.cooled_to_ == path["temperature"][best]
    assert model.temperature_ == path["output_temperature"][best]
    assert_allclose([path["expected_error"][0], path["entropy"][0]], [0.9, np.log(10)])


@pytest.mark.parametrize("shape", [(40, 10), (100, 40), (100, 100), (80, 400)], ids=str)
def test_small_and_wide_sets_are_not_overfitted(shape):
    gains, loss_gains, overconfidence = [], [], []
    for seed in range(4):
        train, (X, y) = weak_signal(*shape, seed), weak_signal(2000, shape[1], seed + 10)
        model, start = fit(*train), AECOCClassifier(2, decoder="density").fit(*train)
        gains.append(model.score(X, y) - start.score(X, y))
        loss_gains.append(log_loss(y, start.predict_proba(X)) - log_loss(y, model.predict_proba(X)))
        overconfidence.append(model.predict_proba(X).max(axis=1).mean() - model.score(X, y))
    # So few held-out rows sometimes choose a worse step than the start, so a small loss is allowed.
    assert np.mean(gains) > -0.015
    assert np.mean(loss_gains) > -0.05
    assert abs(np.mean(overconfidence)) < 0.15  # the folds learn from only 30 to 75 rows


def test_probabilities_on_noise_are_not_confident():
    model = fit(*weak_signal(120, 60, 0, strength=0))
    X, y = weak_signal(1000, 60, 1, strength=0)
    assert log_loss(y, model.predict_proba(X)) < np.log(4) + 0.05


@pytest.mark.parametrize("scale", [1.001, 2, 10, 1e-3, 1e3, 1e-300, 1e300])
def test_only_the_ratios_of_the_weights_matter(scale):
    X, y = weak_signal(80, 20, 0)
    weights = np.random.default_rng(0).choice([0, 0.5, 1, 3], 80)
    expected = fit(X, y, weights).predict_proba(X)
    assert_allclose(fit(X, y, scale * weights).predict_proba(X), expected, atol=1e-8)


def test_duplicate_rows_are_held_out_together():
    X, y = weak_signal(60, 40, 0)
    tripled = fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert_allclose(tripled.path_["validation_loss"], fit(X, y).path_["validation_loss"])


def test_the_sample_follows_the_seed_and_not_the_order():
    X, y = nested_classes(600, 0)
    first = fit(X, y, max_samples=200).components_
    assert_allclose(fit(X[::-1], y[::-1], max_samples=200).components_, first, atol=1e-8)
    assert np.abs(fit(X, y, max_samples=200, random_state=1).components_ - first).max() > 1e-3


def test_the_densities_use_rows_outside_the_sample():
    X, y = nested_classes(600, 0)
    model = fit(X, y, alpha=0.1, max_samples=50)
    plain = AECOCClassifier(2, alpha=0.1, temperature=model.temperature_)
    Z = model.transform(X)
    assert_allclose(model.predict_proba(X), plain.fit(Z, y).predict_proba(Z), atol=1e-8)


@pytest.mark.parametrize("n_features", [12, 400])
def test_sparse_rows_give_the_dense_model(n_features):
    X, y = weak_signal(80, n_features, 0)
    X[X < 0.5] = 0
    weights = np.arange(80) % 7
    model = fit(sparse.csc_matrix(X), y, weights)
    expected = fit(X, y, weights).predict_proba(X)
    assert_allclose(model.predict_proba(sparse.csr_array(X)), expected, atol=1e-6)
    assert_orthonormal(model)


@pytest.mark.parametrize("n_components", [5, 9])
def test_with_every_feature_kept_there_is_nothing_to_cool(n_components):
    X, y = blobs()
    model = fit(X, y, n_components=n_components, alpha=0.1)
    plain = AECOCClassifier(5, alpha=0.1, temperature=model.temperature_).fit(X, y)
    assert_array_equal(model.path_["temperature"], [np.inf])
    assert_allclose(model.predict_proba(X), plain.predict_proba(X), atol=1e-8)
    assert_orthonormal(model)


def test_one_row_of_each_class_keeps_the_start():
    X, y = np.eye(4), list("abcd")
    model = fit(X, y, n_components=3)
    assert model.predict(X).tolist() == y
    assert model.cooled_to_ == np.inf
    assert np.isnan(model.path_["validation_error"]).all()


@pytest.mark.parametrize("n_components", [1, 2, 3])
@pytest.mark.parametrize("scale", [1, 1e9, 1e12])
def test_unscaled_and_collinear_features(scale, n_components):
    X, y = load_wine(return_X_y=True)
    X = scale * X[:, [6, 12, 6, 12]]
    model = fit(X, y, n_components=n_components)
    assert model.score(X, y) > 0.8
    assert_orthonormal(model)


def test_values_too_large_to_square_are_refused():
    X, y = blobs()
    with pytest.raises(ValueError, match="Rescale"):
        fit(1e200 * X, y, alpha=0.1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: blobs(n_rows=20_000, n_features=20),
        lambda: blobs(n_rows=1600, n_features=8, n_classes=60),
        lambda: blobs(n_rows=400, n_features=200),
        lambda: (sparse.random(120, 50_000, 0.002, random_state=0), np.arange(120) % 3),
    ],
    ids=["tall", "many classes", "square", "wide"],
)
def test_the_memory_limit_is_near_the_real_peak(make):
    X, y = make()
    tracemalloc.start()
    fit(X, y, max_samples=2000)
    peak = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    assert peak < 0.05
    with pytest.raises(ValueError, match="max_memory_gb"):
        fit(X, y, max_samples=2000, max_memory_gb=peak / 3)
    fit(X, y, max_samples=2000, max_memory_gb=3 * peak + 0.01)


@pytest.mark.parametrize("n_components", [2, 5])
def test_the_displays_draw_it(n_components):
    X, y = nested_classes(150, 0)
    model = fit(X, y, n_components=n_components)
    cooling = CoolingPathDisplay.from_estimator(model)
    for key in ("entropy", "validation_loss", "expected_error", "validation_error"):
        assert_array_equal(cooling.lines_[key].get_ydata(), model.path_[key])
    projection = ProjectionDisplay.from_estimator(model, X, y, grid_resolution=20)
    assert_allclose(projection.projection, model.transform(X)[:, :2])
    loadings = LoadingsDisplay.from_estimator(model)
    assert_array_equal(loadings.components, model.components_)
    for display in (cooling, projection, loadings):
        display.figure_.canvas.draw()
    plt.close("all")
