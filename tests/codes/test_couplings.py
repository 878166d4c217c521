"""The couplings that optimise, and the sigmoid that feeds every coupling."""

from functools import partial

import numpy as np
import pytest
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax
from sklearn.metrics import log_loss

from aecoc_nb import (
    AECOCClassifier,
    AECOCClassifierCV,
    ECOCClassifier,
    KernelAECOCClassifier,
    decode,
    make_code,
)
from aecoc_nb._codes.coupling import fit_sigmoid

OPTIMISED = ["kl_coupling", "quadratic_coupling"]
QUICK_CV = partial(AECOCClassifierCV, alphas=[1], poolings=[0], cv=2)
MODELS = [AECOCClassifier, QUICK_CV, KernelAECOCClassifier, ECOCClassifier]


def probabilities(log_odds, code, decoder):
    return softmax(decode(log_odds, code, decoder), axis=1)


@pytest.mark.parametrize(
    ("decoder", "expected"),
    [("kl_coupling", [0.4811, 0.2416, 0.2773]), ("quadratic_coupling", [0.4850, 0.2556, 0.2594])],
)
def test_worked_example(decoder, expected):
    found = probabilities(logit([[0.6, 0.7, 0.4]]), make_code("one_vs_one", 3), decoder)
    assert_allclose(found[0], expected, atol=5e-5)


@pytest.mark.parametrize("decoder", OPTIMISED)
def test_two_classes_keep_their_learners_odds(decoder):
    log_odds = np.linspace(-12, 12, 9)[:, None]
    assert_allclose(
        probabilities(log_odds, [[1], [-1]], decoder)[:, :1], expit(log_odds), atol=1e-6
    )


@pytest.mark.parametrize("decoder", OPTIMISED)
def test_neither_the_order_of_columns_nor_other_rows_matter(decoder):
    rng = np.random.default_rng(0)
    code, log_odds = make_code("one_vs_one", 6), 3 * rng.normal(size=(40, 15))
    order, signs = rng.permutation(15), rng.choice([-1, 1], size=15)
    moved = probabilities(log_odds[:3, order] * signs, code[:, order] * signs, decoder)
    assert_allclose(moved, probabilities(log_odds, code, decoder)[:3], atol=1e-6)


@pytest.mark.parametrize("name", ["one_vs_one", "one_vs_all", "ordinal", "sparse_random"])
@pytest.mark.parametrize("scale", [2, 10])
def test_no_nearby_point_has_less_divergence(name, scale):
    code = make_code(name, 7, random_state=0)
    rows = scale * np.random.default_rng(0).normal(size=(8, code.shape[1]))

    def divergence(log_p, log_odds):
        p = softmax(log_p)
        plus, minus = p @ (code == 1), p @ (code == -1)
        fit = expit(log_odds) * np.log1p(minus / plus) + expit(-log_odds) * np.log1p(plus / minus)
        return np.average(fit, weights=np.abs(code).sum(axis=0))

    for log_odds, found in zip(rows, decode(rows, code, "kl_coupling"), strict=True):
        polished = minimize(divergence, found, args=(log_odds,), bounds=[(-40, 5)] * 7)
        assert divergence(found, log_odds) < polished.fun + 1e-5


@pytest.mark.parametrize("decoder", OPTIMISED)
@pytest.mark.parametrize("scale", [30, 1e6])
def test_extreme_and_contradictory_log_odds(decoder, scale):
    log_odds = scale * np.random.default_rng(0).normal(size=(50, 66))
    log_odds[0, :11] = scale  # class 0 wins all its contests
    scores = decode(log_odds, make_code("one_vs_one", 12), decoder)
    assert np.isfinite(scores).all()
    assert scores[0].argmax() == 0


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("decoder", OPTIMISED)
def test_every_model_with_a_code_has_the_optimised_couplings(model, decoder):
    X, y = blobs()
    fitted = model(decoder=decoder).fit(X, y)
    p = fitted.predict_proba(X)
    assert_array_equal(p.argmax(axis=1), fitted.predict(X))
    assert_allclose(fitted.predict_log_proba(X), np.log(p))
    assert log_loss(y, p) < 1.2 * log_loss(y, model().fit(X, y).predict_proba(X))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "code", ["one_vs_all", "decoc", np.tile([[1, 0], [-1, 1], [0, -1]], 2)[:, :3]]
)
def test_the_quadratic_coupling_refuses_other_codes_at_fit(model, code):
    with pytest.raises(ValueError, match="needs the one-vs-one code"):
        model(code=code, decoder="quadratic_coupling").fit(*blobs(n_classes=3))


@pytest.mark.parametrize(
    ("decoder", "code"), [("kl_coupling", "one_vs_all"), ("quadratic_coupling", "one_vs_one")]
)
def test_the_decoder_in_use_is_the_one_calibrated(decoder, code):
    X, y = blobs(n_rows=400)
    fresh = ECOCClassifier(code=code, decoder=decoder).fit(X, y)
    closed = ECOCClassifier(code=code).fit(X, y)
    temperature = fresh._temperatures[decoder]
    assert abs(temperature - 1) > 1e-3
    assert abs(temperature - closed._temperatures["coupling"]) > 1e-3
    tempered = fresh.predict_log_proba(X)
    assert_array_equal(
        fresh.set_params(decoder="coupling").predict_proba(X), closed.predict_proba(X)
    )
    plain = closed.set_params(decoder=decoder).decision_function(X)
    assert_allclose(np.exp(plain).sum(axis=1), 1)
    assert_allclose(tempered, log_softmax(plain / temperature, axis=1), atol=1e-9)


@pytest.mark.parametrize("weight", [1e-3, 1, 1e6])
@pytest.mark.parametrize("separation", [0.5, 50])
@pytest.mark.parametrize("n_plus", [1, 100])
def test_the_sigmoid_is_at_the_minimum_of_its_loss(weight, separation, n_plus):
    is_plus = np.arange(300) < n_plus
    scores = np.random.default_rng(0).standard_t(2, size=300) + separation * is_plus
    slope, offset = fit_sigmoid(scores, is_plus, np.full(300, weight))
    plus, minus = weight * n_plus, weight * (300 - n_plus)
    errors = expit(slope * scores + offset) - np.where(
        is_plus, (plus + 1) / (plus + 2), 1 / (minus + 2)
    )
    assert_allclose([errors.mean(), slope * (errors @ scores) / 300], 0, atol=1e-9)
    assert slope > 0 or errors @ scores >= 0
