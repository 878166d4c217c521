"""A model depends on what it was told, and not on when it was looked at."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pytest
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, KernelAECOCClassifier
from aecoc_nb._aecoc.solve import solve
from aecoc_nb._persist.records import Record

X, y = blobs(n_rows=240, n_features=6, n_classes=12)


def counting_solves():
    return patch("aecoc_nb._aecoc.subspace_classifier.solve", wraps=solve)


@pytest.mark.parametrize("options", [{"code": "dense_random"}, {"n_components": 1, "n_init": 5}])
def test_an_unseeded_stream_is_one_model_however_often_it_is_loaded(options):
    stream = AECOCClassifier(**options).partial_fit(X, y)
    saved = pickle.dumps(stream)
    for _ in range(2):
        assert_array_equal(pickle.loads(saved).predict_proba(X), stream.predict_proba(X))


def test_threads_share_one_solve():
    stream = AECOCClassifier(code="dense_random").partial_fit(X, y)
    with counting_solves() as solves, ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(stream.predict_proba, [X] * 4)
    assert solves.call_count == 1
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("first_call", ["fit", "partial_fit"])
def test_later_batches_keep_the_code_until_its_design_changes(first_call):
    stream = AECOCClassifier(code="sparse_random")
    code = getattr(stream, first_call)(X[:100], y[:100]).code_book_
    assert_array_equal(stream.partial_fit(X[100:], y[100:]).code_book_, code)
    assert stream.set_params(n_columns=20).partial_fit(X, y).code_book_.shape == (12, 20)


@pytest.mark.parametrize(
    "change",
    [{"n_components": 1}, {"pooling": 5}, {"code": "ordinal"}, {"class_weight": {0: 9}}],
    ids=str,
)
def test_set_params_has_no_effect_until_the_next_fit(change):
    stream = AECOCClassifier().partial_fit(X, y).set_params(**change)
    assert_allclose(stream.coef_, AECOCClassifier().fit(X, y).coef_, atol=1e-8)
    if "pooling" in change:
        with pytest.raises(ValueError, match="pooling must be"):
            stream.partial_fit(X, y)
    else:
        expected = AECOCClassifier(**change).fit(X, y, np.full(len(y), 2))
        assert_allclose(stream.partial_fit(X, y).coef_, expected.coef_, atol=1e-6)


def test_editing_a_parameter_in_place_does_not_reach_a_pending_solve():
    alpha, weights = np.full(66, 0.1), {0: 2.0}
    stream = AECOCClassifier(alpha=alpha, class_weight=weights).partial_fit(X, y, range(12))
    expected = clone(stream).fit(X, y).coef_
    alpha *= 1000
    weights[0] = 50
    assert_allclose(stream.coef_, expected, atol=1e-8)


def test_inspecting_a_stream_does_not_solve_it():
    stream = AECOCClassifier().partial_fit(X, y)
    with counting_solves() as solves:
        repr(stream), estimator_html_repr(stream), clone(stream), pickle.dumps(stream)
        assert hasattr(stream, "classes_")
        assert hasattr(stream, "predict_proba")
        assert not hasattr(stream, "no_such_thing_")
    assert solves.call_count == 0
    stream.predict(X)
    assert "components_" in dir(stream)


@pytest.mark.parametrize(
    "work",
    [
        lambda: AECOCClassifier(2, max_iter=2).fit(X, y),
        lambda: AECOCClassifier(2, max_iter=2).fit_transform(X, y),
        lambda: AECOCClassifier(2, max_iter=2).partial_fit(X, y).predict(X),
        lambda: make_pipeline(KernelAECOCClassifier(2, max_iter=2, n_landmarks=20)).fit(X, y),
        lambda: AECOCClassifierCV(2, alphas=1, poolings=0, max_iter=2).fit(X, y),
    ],
)
def test_warnings_point_at_the_callers_line(work):
    with pytest.warns(ConvergenceWarning) as caught:
        work()
    assert [(w.filename, w.lineno) for w in caught] == [(__file__, work.__code__.co_firstlineno)]


def test_saving_after_a_notebook_has_defined_a_record_again():
    class Solution(Record, tag="Solution"):
        other: int

    X, y = blobs()
    model = AECOCClassifier().fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))
