"""The density decoder, and the calibration of AECOCClassifierCV."""

import tracemalloc

import dask.array as da
import numpy as np
import pytest
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits, make_classification
from sklearn.metrics import log_loss, recall_score

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, KernelAECOCClassifier
from aecoc_nb._aecoc.moments import blur_moments, class_moments
from aecoc_nb._aecoc.scatters import Scatters
from aecoc_nb._base.rows import check_labelled_rows
from aecoc_nb.distributed import fit_dask

X, y = blobs(n_rows=120, n_features=6, n_classes=5)


def density(*args, **options):
    return AECOCClassifier(*args, decoder="density", **options)


@pytest.mark.parametrize("code", ["one_vs_one", "one_vs_all", "sparse_random", "adaptive"])
def test_every_route_to_the_moments_gives_one_model(code):
    weights = np.random.default_rng(0).integers(3, size=len(y))
    model = density(3, code=code, class_weight="balanced", random_state=0)
    expected = clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_proba(X)
    stream = clone(model)
    for rows in np.array_split(np.arange(len(y)), 17):
        stream.partial_fit(X[rows], y[rows], range(5), weights[rows])
    switched = clone(model).set_params(decoder="coupling").fit(X, y, weights)
    for other in (
        stream,
        switched.set_params(decoder="density"),
        fit_dask(clone(model), da.from_array(X, (25, 6)), y, weights),
    ):
        assert_allclose(other.predict_proba(X), expected, atol=1e-8)


def test_class_weights_move_only_the_priors():
    plain = density(6, temperature=1).fit(X, y).decision_function(X)
    weighted = density(6, temperature=1, class_weight={2: 10}).fit(X, y).decision_function(X)
    gain = weighted - plain
    assert_allclose(gain - gain[:, :1], np.tile(np.log([1, 1, 10, 1, 1]), (len(X), 1)), atol=1e-8)


@pytest.mark.parametrize("weight", [1, 1e-3])
def test_classes_of_one_row(weight):
    rows = 10 * np.eye(4)
    model = density().fit(rows, list("abcd"), np.full(4, weight))
    assert_array_equal(model.predict(rows + 0.1), list("abcd"))
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)


def test_rows_far_from_every_class_get_finite_probabilities():
    with np.errstate(over="ignore"):
        assert np.isfinite(density().fit(X, y).predict_log_proba(X * 1e200)).all()


@pytest.mark.parametrize("d", [1, 2, 9, 30, 64])
def test_the_default_temperature_is_near_the_best(d):
    X, y = load_digits(return_X_y=True)
    model = density(d, tol=1e-4).fit(X[::2] / 16, y[::2])
    log_p = model.predict_log_proba(X[1::2] / 16)
    rescaled = (np.exp(log_p / t) for t in np.geomspace(0.3, 3, 21))
    best = min(log_loss(y[1::2], p / p.sum(axis=1, keepdims=True)) for p in rescaled)
    assert log_loss(y[1::2], np.exp(log_p)) < best + 0.03


def test_classes_that_share_a_covariance_are_shrunk_together():
    X, y = blobs(n_rows=3600, n_features=20, n_classes=30)
    X += np.random.default_rng(1).normal(size=X.shape)
    scores = [
        density(shrinkage=shrinkage).fit(X[:900], y[:900]).score(X[900:], y[900:])
        for shrinkage in ("auto", 2 * 20 + 5)
    ]
    assert scores[0] > scores[1] + 0.02


def test_unused_dimensions_do_not_follow_rounding_error():
    model = density(5, pooling=1)  # five classes of one size use only four
    expected = clone(model).fit(X, y).predict_proba(X)
    assert_allclose(model.fit(X[::-1], y[::-1]).predict_proba(X), expected, atol=1e-5)


def test_prediction_memory_does_not_grow_as_rows_times_classes_times_dimensions():
    model = density().fit(*blobs(n_rows=900, n_features=29, n_classes=30))
    rows = blobs(n_rows=30_000, n_features=29)[0]
    tracemalloc.start()
    model.predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 30_000 * 30 * 29 / 5


def test_the_kernel_estimator_refuses_the_density_decoder():
    with pytest.raises(ValueError, match="decoder must be one of"):
        KernelAECOCClassifier(decoder="density").fit(X, y)
    with pytest.raises(ValueError, match="decoder must be one of"):
        KernelAECOCClassifier().fit(X, y).set_params(decoder="density").predict(X)


@pytest.mark.parametrize("decoder", ["coupling", "density"])
def test_the_fitted_temperature_changes_no_label_and_carries_over(decoder):
    X, y = load_digits(return_X_y=True)
    X, y, X_test, y_test = X[:400] / 16, y[:400], X[400:] / 16, y[400:]
    search = AECOCClassifierCV(9, alphas=0.01, poolings=0, decoder=decoder).fit(X, y)
    carried = AECOCClassifier(decoder=decoder, **search.best_params_).partial_fit(X, y)
    assert_allclose(carried.predict_proba(X_test), search.predict_proba(X_test), atol=1e-8)
    raw = clone(carried).set_params(temperature=1).fit(X, y)
    assert_array_equal(raw.predict(X_test), search.predict(X_test))
    losses = [log_loss(y_test, model.predict_proba(X_test)) for model in (search, raw)]
    assert losses[0] < 0.9 * losses[1]


def neg_brier_score(model, X, y):
    """scikit-learn's own takes more than two classes only from version 1.7."""
    return -np.mean((model.predict_proba(X) - (y[:, None] == model.classes_)) ** 2)


@pytest.mark.parametrize("scoring", ["neg_log_loss", neg_brier_score])
@pytest.mark.parametrize("decoder", ["coupling", "density"])
def test_tuning_for_probabilities_keeps_the_rare_classes(decoder, scoring):
    X, y = make_classification(
        3000, 12, n_informative=8, n_classes=4, n_clusters_per_class=1, class_sep=2,
        weights=[0.9, 0.06, 0.025, 0.015], flip_y=0.03, random_state=0,
    )  # fmt: skip
    search = AECOCClassifierCV(3, decoder=decoder, scoring=scoring, cv=3).fit(X[:1500], y[:1500])
    untuned = AECOCClassifier(decoder=decoder).fit(X[:1500], y[:1500])
    recalls = [recall_score(y[1500:], m.predict(X[1500:]), average=None) for m in (search, untuned)]
    assert recalls[0].min() > 0 and recalls[0].mean() > 0.75 * recalls[1].mean()


def test_log_probabilities_go_past_underflow(estimator):
    estimator.fit(X, y)
    assert_allclose(np.exp(estimator.predict_log_proba(X)), estimator.predict_proba(X), atol=1e-12)
    assert np.isfinite(estimator.predict_log_proba(1e4 * X)).all()
    if "decoder" in estimator.get_params():
        assert not hasattr(estimator.set_params(decoder="hamming"), "predict_log_proba")


def test_blurring_keeps_scatters_positive_where_only_rounding_varies():
    scatters = np.array([np.diag([30.0, 20.0, rounding]) for rounding in (3e-16, -2.9e-16)])
    moments = class_moments(check_labelled_rows(np.eye(3)[np.arange(40) % 3], np.arange(40) % 2))
    blurred = blur_moments(moments.replace(scatters=Scatters.from_matrices(scatters)))
    assert np.linalg.eigvalsh(blurred.scatters.to_matrices()).min() > -1e-9
