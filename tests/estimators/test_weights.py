"""The scale of the weights does not mislead a model that tunes itself, and extremes are safe."""

from functools import cache

import dask.array as da
import numpy as np
import pytest
from examples import blobs
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.metrics import log_loss

from aecoc_nb import (
    AECOCClassifier,
    AECOCClassifierCV,
    AnnealedAECOCClassifier,
    AnnealedLinearClassifier,
    AnnealedPrototypeClassifier,
    AutoAECOCClassifier,
    ECOCClassifier,
)
from aecoc_nb.distributed import fit_dask

pytestmark = pytest.mark.filterwarnings("error")

ANNEALED = {
    "linear, leave-one-out": AnnealedLinearClassifier(),
    "linear, folds": AnnealedLinearClassifier(penalty="l2_norm"),
    "prototypes": AnnealedPrototypeClassifier(),
}
SELF_TUNING = ANNEALED | {  # add any new estimator that holds rows out
    "auto": AutoAECOCClassifier(),
    "annealed AECOC": AnnealedAECOCClassifier(),
    "CV, coupling": AECOCClassifierCV(decoder="coupling"),
    "CV, density": AECOCClassifierCV(),
    "ECOC's calibration": ECOCClassifier(),
}
SCALES = [1 + 2e-16, 1.001, 2, 10, 1e-3, 1e3]


def easy_to_overfit():
    """120 training rows of 40 features, nearly all noise, and 3,000 rows to test on."""
    X, y = blobs(n_rows=3120, n_features=4, n_classes=3)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(len(y), 36))])
    return X[:120], y[:120], X[120:], y[120:]


X, y, X_TEST, Y_TEST = easy_to_overfit()


def held_out_loss(estimator, weights=None):
    model = clone(estimator).fit(X, y, sample_weight=weights)
    return log_loss(Y_TEST, model.predict_proba(X_TEST))


@cache
def unweighted_loss(name):
    return held_out_loss(SELF_TUNING[name])


def test_overfitting_would_show():
    too_cold = held_out_loss(AnnealedLinearClassifier(temperature=1e-6))
    assert too_cold > 3 * max(map(unweighted_loss, ANNEALED))


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("name", SELF_TUNING)
def test_rescaled_weights_do_no_harm(name, scale):
    loss = held_out_loss(SELF_TUNING[name], np.full(len(y), scale))
    if name in ANNEALED:
        assert_allclose(loss, unweighted_loss(name), rtol=1e-6)
    else:  # these count weight against a ridge, so the fit itself changes a little
        assert loss < 1.15 * unweighted_loss(name)


@pytest.mark.parametrize("name", SELF_TUNING)
def test_uneven_weights_do_no_harm(name):
    weights = np.random.default_rng(0).uniform(2, 6, len(y))
    assert held_out_loss(SELF_TUNING[name], weights) < 1.25 * unweighted_loss(name)


@pytest.mark.parametrize("name", ANNEALED)
def test_duplicates_of_a_row_are_held_out_together(name):
    model = clone(ANNEALED[name]).fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert_allclose(log_loss(Y_TEST, model.predict_proba(X_TEST)), unweighted_loss(name), rtol=1e-6)


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("name", [*ANNEALED, "annealed AECOC"])
def test_rows_equal_by_chance_are_not_taken_for_duplicates(name, noise):
    """Six kinds of row: holding out all of one kind would make the feature look useless."""
    rng = np.random.default_rng(0)
    kinds = rng.integers(6, size=600)
    labels = np.where(rng.random(600) < noise, rng.integers(3, size=600), kinds % 3)
    model = clone(SELF_TUNING[name]).fit(np.eye(6)[kinds], labels)
    truth = (1 - noise) * np.eye(3)[np.arange(6) % 3] + noise / 3
    assert_allclose(model.predict_proba(np.eye(6)), truth, atol=0.12)


@pytest.mark.parametrize(("scale", "cause"), [(1e-300, "too small"), (1e300, "too large")])
class TestExtremes:
    def test_sample_weights(self, estimator, scale, cause):
        weights = np.full(len(y), scale)
        if type(estimator).__name__.startswith(
            ("Annealed", "Auto")
        ):  # only the ratios matter to these
            assert_allclose(held_out_loss(estimator, weights), held_out_loss(estimator), rtol=1e-6)
        else:
            with pytest.raises(ValueError, match=f"sample_weight is {cause}"):
                estimator.fit(X, y, sample_weight=weights)

    def test_the_sample_weights_of_one_class(self, estimator, scale, cause):
        with pytest.raises(ValueError, match="sample_weight is too"):
            estimator.fit(X, y, sample_weight=np.where(y == 0, scale, 1))

    def test_class_weights(self, estimator, scale, cause):
        with pytest.raises(ValueError, match=rf"class_weight\[0\] is {cause}"):
            estimator.set_params(class_weight={0: scale}).fit(X, y)

    def test_streams_and_dask(self, scale, cause):
        weights = np.full(len(y), scale)
        with pytest.raises(ValueError, match=f"sample_weight is {cause}"):
            AECOCClassifier().partial_fit(X, y, sample_weight=weights)
        with pytest.raises(ValueError, match=f"sample_weight is {cause}"):
            fit_dask(AECOCClassifier(), da.from_array(X, (40, -1)), y, weights)

    def test_features_of_the_linear_model(self, scale, cause):
        with pytest.raises(ValueError, match=f"X has values {cause}"):
            AnnealedLinearClassifier(alpha=1).fit(scale * X, y)


@pytest.mark.parametrize("scale", [1e-99, 1e99])
def test_weights_within_range_give_a_sound_fit(estimator, scale):
    rows, labels = blobs(n_rows=60, n_classes=3)
    estimator.fit(rows, labels, sample_weight=np.full(60, scale))
    assert np.isfinite(estimator.predict_proba(rows)).all()
    assert estimator.score(rows, labels) > 0.7


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("linear, leave-one-out", 1e-100),
        ("linear, leave-one-out", 1e100),
        ("prototypes", 1e-200),
        ("prototypes", 1e200),
    ],
)
def test_the_units_of_the_features_do_not_matter(name, scale):
    model = clone(ANNEALED[name]).fit(scale * X, y)
    loss = log_loss(Y_TEST, model.predict_proba(scale * X_TEST))
    assert_allclose(loss, unweighted_loss(name), rtol=1e-5)
