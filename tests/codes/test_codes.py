"""Codes and decoders, alone and inside the estimators."""

from itertools import combinations

import numpy as np
import pytest
from examples import T_LABELS, T, blobs
from numpy.testing import assert_allclose, assert_array_equal

from aecoc_nb import (
    AECOCClassifier,
    ECOCClassifier,
    KernelAECOCClassifier,
    code_report,
    decode,
    make_code,
)
from aecoc_nb._codes.decoding import DECODERS

CODES = ["one_vs_one", "one_vs_all", "ordinal", "binary_complete", "ternary_complete"]
CODES += ["dense_random", "sparse_random", "decoc", "forest", "ecoc_one"]
MODELS = [AECOCClassifier, KernelAECOCClassifier, ECOCClassifier]

WORKED_EXAMPLE = {
    "hamming": [-1.5, -2.5, -2.5],
    "inverse_hamming": [0.6716, 0.1940, 0.1940],
    "euclidean": [-2.2361, -3, -3],
    "attenuated_euclidean": [-2, -2.8284, -2.8284],
    "linear_loss": [0, -1.75, 0.25],
    "exponential_loss": [-9.2187, -7.9092, -6.9010],
    "probabilistic": [-2.8024, -3.2514, -2.6543],
    "laplacian": [0.6, 0.4, 0.4],
    "beta_density": [0.4631, 0.1208, 0.1208],
    "loss_weighted": [0.4074, -0.1, -0.2],
    "loss_weighted_continuous": [0.0926, -0.4125, 0.15],
    "exponential_loss_weighted": [-1.0643, -1.6606, -1.7781],
    "exponential_loss_weighted_continuous": [-2.4884, -1.9655, -2.1036],
    "matlab_hinge": [-0.5833, -0.7917, -0.625],
}


@pytest.mark.parametrize("decoder", WORKED_EXAMPLE)
def test_worked_example(decoder):
    code = [[1, 1, 0, 1], [-1, 0, 1, -1], [0, -1, -1, -1]]
    accuracy = [[1, 0.8, 0, 0.9], [0.6, 0, 0.9, 0.5], [0, 1, 0.5, 1]]
    scores = decode([[0.5, -2, 0.25, 1.5]], code, decoder, accuracy=accuracy)
    assert_allclose(scores[0], WORKED_EXAMPLE[decoder], atol=1e-4)  # given to four places


@pytest.mark.parametrize(
    ("loss", "at_two", "at_minus_two"),
    [
        ("hamming", 0, 1),
        ("linear", -0.5, 1.5),
        ("hinge", 0, 1.5),
        ("exponential", 0.06767, 3.69453),
        ("logit", 0.09156, 1.53425),
        ("binodeviance", 0.01309, 2.89848),
        ("quadratic", 0.5, 4.5),
    ],
)
def test_matlab_losses(loss, at_two, at_minus_two):
    scores = decode([[2], [0]], [[1], [-1]], f"matlab_{loss}")
    assert_allclose(-scores, [[at_two, at_minus_two], [0.5, 0.5]], atol=1e-5)


@pytest.mark.parametrize("name", ["dense_random", "sparse_random"])
@pytest.mark.parametrize(("n_classes", "n_columns"), [(3, None), (3, 2), (7, 3), (12, None)])
def test_random_codes_are_valid_for_every_seed(name, n_classes, n_columns):
    for seed in range(4):
        code = make_code(name, n_classes, n_columns=n_columns, random_state=seed)
        assert code_report(code)["min_distance"] >= 1  # the report also validates
        assert len(np.unique(np.hstack([code, -code]), axis=1).T) == 2 * code.shape[1]


def test_code_corrects_the_errors_it_reports():
    code = make_code("binary_complete", 5)
    n_errors = code_report(code)["errors_corrected"]
    assert n_errors == 3
    flips = [np.isin(np.arange(15), wrong) for wrong in combinations(range(15), n_errors)]
    for label, word in enumerate(code):
        assert (decode(np.where(flips, -word, word), code).argmax(axis=1) == label).all()


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("model", MODELS)
def test_every_code_in_every_model(model, code):
    assert model(code=code, random_state=0).fit(T, T_LABELS).score(T, T_LABELS) == 1
    assert model(code=code).fit(T[:8], T_LABELS[:8]).code_book_.shape == (2, 1)
    X, y = blobs(n_classes=5, n_features=8)
    first, second = (model(code=code, random_state=1).fit(X, y) for _ in range(2))
    assert first.score(X, y) > 0.65
    assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    assert_allclose(first.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("model", MODELS)
def test_changing_the_decoder_equals_fitting_with_it(model):
    X, y = blobs()
    # The default dimension depends on the decoder.
    options = {} if model is ECOCClassifier else {"n_components": 3}
    changed = model(code="forest", **options).fit(X, y)
    scores = changed.learner_scores(X)
    if hasattr(changed, "fit_decoder"):
        with pytest.raises(ValueError, match="fit_decoder"):
            changed.set_params(decoder="loss_weighted").predict(X)
        changed.fit_decoder(X, y)
    # These need another code, a learner with probabilities, or a temperature of their own.
    excluded = {"quadratic_coupling"}
    if model is ECOCClassifier:
        excluded |= {"matlab_quadratic", "matlab_quadratic_lossbased", "kl_coupling"}
    for decoder in sorted(DECODERS.keys() - excluded):
        fresh = model(code="forest", decoder=decoder, **options).fit(X, y)
        changed.set_params(decoder=decoder)
        assert_allclose(changed.decision_function(X), fresh.decision_function(X))
        assert_array_equal(changed.predict(X), changed.decision_function(X).argmax(axis=1))
        assert hasattr(changed, "predict_proba") == decoder.endswith("coupling")
    assert_array_equal(changed.learner_scores(X), scores)


@pytest.mark.parametrize("model", MODELS)
def test_loss_weights_follow_their_definition(model):
    X, y = blobs()
    fitted = model(code="ternary_complete", decoder="loss_weighted").fit(X, y)
    code, votes = fitted.code_book_, np.sign(fitted.learner_scores(X))
    accuracy = np.array([(votes[y == c] == code[c]).mean(axis=0) for c in range(4)])
    weights = accuracy / accuracy.sum(axis=1, keepdims=True)
    assert_allclose(fitted.decision_function(X), votes @ (weights * code).T, atol=1e-9)


@pytest.mark.parametrize("decoder", DECODERS)
def test_huge_scores_stay_finite(decoder):
    code = make_code("one_vs_one", 3)
    assert np.isfinite(decode([[1e9, -1e9, 1e9], [0, 0, 0]], code, decoder)).all()


def test_every_learner_rejects_a_row():
    scores = decode([[-1e4, -2e4, -3e4]], make_code("one_vs_all", 3), "coupling")
    assert np.isfinite(scores).all()
    assert scores.argmax() == 0
