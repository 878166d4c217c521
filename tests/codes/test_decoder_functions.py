"""A function serves as the decoder of every estimator that has one."""

import pickle
from contextlib import suppress
from dataclasses import dataclass
from unittest import SkipTest

import numpy as np
import pytest
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import estimator_checks_generator

import aecoc_nb
from aecoc_nb import (
    AECOCClassifier,
    AECOCClassifierCV,
    ECOCClassifier,
    KernelAECOCClassifier,
    decode,
    make_code,
)
from aecoc_nb.export import to_onnx
from aecoc_nb.tables import save_model


def soft_votes(scores, code):
    return np.tanh(3 * scores) @ code.T


@dataclass
class WorstMargin:
    """A decoder with a setting. As a dataclass that can change, it cannot be hashed."""

    cap: float

    def __call__(self, scores, code):
        return np.where(code != 0, scores[:, None] * code, self.cap).min(axis=2)


MODELS = [
    ECOCClassifier(decoder=soft_votes),
    AECOCClassifier(decoder=soft_votes),
    AECOCClassifierCV(alphas=[0.1, 1], poolings=0, cv=2, decoder=soft_votes),
    KernelAECOCClassifier(decoder=soft_votes),
]
X, y = blobs()


@pytest.fixture(params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


def test_these_are_all_the_estimators_with_a_decoder():
    public = [getattr(aecoc_nb, name) for name in aecoc_nb.__all__]
    assert {item for item in public if hasattr(item, "decoder")} == set(map(type, MODELS))


def test_estimator_checks(model):
    """Not parametrised by check, since a function's repr differs between pytest's workers."""
    for estimator, check in estimator_checks_generator(model):
        with suppress(SkipTest):
            check(estimator)


@pytest.mark.parametrize("function", [soft_votes, WorstMargin(cap=10)], ids=["function", "object"])
def test_the_model_predicts_by_the_function_and_so_do_its_copies(model, function):
    model.set_params(decoder=function, code="ternary_complete").fit(X, y)
    expected = function(model.learner_scores(X), model.code_book_)
    for each in (model, pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        assert_allclose(each.decision_function(X), expected, atol=1e-8)
        assert_array_equal(each.predict(X), expected.argmax(axis=1))


def test_a_function_can_be_set_on_a_fitted_model_and_hides_its_probabilities(model):
    probabilities = model.set_params(decoder="coupling").fit(X, y).predict_proba(X)
    model.set_params(decoder=soft_votes)
    assert_allclose(
        model.decision_function(X), soft_votes(model.learner_scores(X), model.code_book_)
    )
    assert not hasattr(model, "predict_proba") and not hasattr(model, "predict_log_proba")
    assert_array_equal(model.set_params(decoder="coupling").predict_proba(X), probabilities)


def test_tiny_class_scores_are_not_taken_for_ties(model):
    model.fit(X, y).set_params(decoder=lambda scores, code: -1e-30 * soft_votes(scores, code))
    worst = soft_votes(model.learner_scores(X), model.code_book_).argmin(axis=1)
    assert_array_equal(model.predict(X), worst)
    assert_array_equal(model.decision_function(X).argmax(axis=1), worst)


def test_a_function_settles_ties_as_a_named_decoder_does():
    def hamming(scores, code):
        return (np.sign(scores) @ code.T - code.shape[1]) / 2

    code = make_code("one_vs_one", 20)
    scores = np.random.default_rng(0).normal(size=(3000, 190))  # several blocks, and many ties
    assert_array_equal(decode(scores, code, hamming), decode(scores, code, "hamming"))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda scores, code: code @ scores.T, r"shape \(\d+, 4\). It returned shape \(4, "),
        (lambda scores, code: (scores @ code.T).argmax(axis=1), "each row and class"),
        (lambda scores, code: None, "each row and class"),
        (lambda scores, code: (scores @ code.T).astype(str), "must return a number"),
        (lambda scores, code: scores @ code.T * np.nan, "NaN or infinity"),
        (lambda scores, code: scores @ code.T - np.inf, "NaN or infinity"),
        (3, r"or a function\(scores, code\); got 3"),
    ],
)
def test_a_bad_decoder_is_explained(model, function, message):
    with pytest.raises(ValueError, match=message):
        model.set_params(decoder=function).fit(X, y).predict(X)


def test_a_function_cannot_change_the_callers_scores_or_the_code():
    def doubles_scores(scores, code):
        scores *= 2
        return scores @ code.T

    def doubles_code(scores, code):
        code *= 2
        return scores @ code.T

    scores, code = np.array([[1.0, 2, 3]]), make_code("one_vs_one", 3)
    assert decode(scores, code, doubles_scores).tolist() == [[6, 4, -10]]
    assert scores.tolist() == [[1, 2, 3]]
    with pytest.raises(ValueError, match="read-only"):
        decode(scores, code, doubles_code)


def test_an_adaptive_code_refuses_a_function():
    with pytest.raises(ValueError, match="Use 'coupling' or 'density'"):
        AECOCClassifier(code="adaptive", decoder=soft_votes).fit(X, y)


def test_files_refuse_a_function(model, tmp_path):
    model.fit(X, y)
    with pytest.raises(ValueError, match=r"decoder that is a function.*joblib"):
        save_model(model, tmp_path / "model.skops", keep_rows=True)
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="Only an AutoAECOCClassifier can be exported"):
        to_onnx(model)
