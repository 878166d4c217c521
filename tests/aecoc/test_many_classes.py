"""Small classes, the adaptive code, compact models, and the memory limit."""

import os
import pickle
import re
import subprocess
import sys
import tracemalloc
from unittest.mock import patch

import dask.array as da
import numpy as np
import pytest
import skops.io
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.base import clone
from sklearn.datasets import load_digits

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, KernelAECOCClassifier
from aecoc_nb.distributed import fit_dask

MANY = blobs(n_rows=480, n_features=12, n_classes=40)


@pytest.mark.parametrize("n_features", [30, 400])
@pytest.mark.parametrize("to_rows", [np.asarray, sparse.csr_array])
def test_any_fit_takes_more_rows_and_classes(n_features, to_rows):
    X, y = blobs(n_rows=90, n_features=n_features, n_classes=6)
    y[60:] = 0  # which makes that class large, if the features are few
    model = AECOCClassifier(alpha=30, pooling=0.5, decoder="density", tol=1e-13)
    early = np.flatnonzero(y[:40] < 4)
    stream = clone(model).fit(to_rows(X[early]), y[early])
    for rows in np.array_split(np.setdiff1d(np.arange(90), early), 3):
        stream.partial_fit(X[rows], y[rows]).predict(X)
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(stream.predict_proba(X), expected, atol=1e-6)
    spread = fit_dask(clone(model), da.from_array(X, (7, n_features)), y)
    assert_allclose(spread.predict_proba(X), expected, atol=1e-6)


def test_a_stream_that_was_solved_on_the_way_ends_in_the_model_of_fit():
    X, y = load_digits(return_X_y=True)
    stream = AECOCClassifier(5).fit(X[:-5], y[:-5]).partial_fit(X[-5:], y[-5:])
    assert_allclose(stream.coef_, AECOCClassifier(5).fit(X, y).coef_, atol=1e-7)


def test_the_saved_state_is_no_larger_than_the_rows():
    X, y = blobs(n_rows=200, n_features=300, n_classes=10)
    assert len(pickle.dumps(AECOCClassifier(pooling=1).fit(X, y))) < 1.3 * X.nbytes


def test_the_pooled_start_is_the_answer_for_equal_classes():
    X, y = blobs(n_rows=400, n_features=60, n_classes=20)
    exact = AECOCClassifier(pooling=1).fit(X, y)
    with patch("aecoc_nb._aecoc.subspace.MAX_EXACT_START_FLOPS", 0):
        cheap = AECOCClassifier(pooling=1).fit(X, y)
    assert cheap.n_iter_ == 1
    assert_allclose(cheap.coef_, exact.coef_, atol=1e-9)


def test_the_search_is_short_with_as_many_features_as_rows():
    assert AECOCClassifier().fit(*blobs(n_rows=400, n_features=399, n_classes=5)).n_iter_ < 100


def test_a_slow_search_is_skipped_by_keeping_all_65_features():
    assert AECOCClassifier(pooling=1).fit(*blobs(0, 1000, 65, 100)).components_.shape == (65, 65)


@pytest.mark.parametrize(
    "model",
    [
        AECOCClassifier(4, code="adaptive"),
        AECOCClassifier(4, code="adaptive", decoder="density"),
        AECOCClassifier(code="adaptive", pooling=1, class_weight="balanced"),
        AECOCClassifierCV(4, code="adaptive", alphas=1, cv=2),
        KernelAECOCClassifier(code="adaptive", n_landmarks=60),
    ],
    ids=str,
)
def test_the_adaptive_code_is_short_and_connected(model):
    X, y = blobs(n_rows=2400, n_features=12, n_classes=40)
    train, test = (X[:800], y[:800]), (X[800:], y[800:])
    with patch("aecoc_nb._codes.code_classifier.make_code", side_effect=AssertionError):
        code = model.fit(*train).code_book_
    assert (np.abs(code).sum(axis=0) == 2).all()
    assert code.shape[1] < 780 / 2
    assert connected_components(np.abs(code) @ np.abs(code).T)[0] == 1
    assert_array_equal(model.predict(test[0]), model.predict_proba(test[0]).argmax(axis=1))
    assert model.score(*test) > 0.3  # guessing scores 0.025


@pytest.mark.parametrize("decoder", ["coupling", "density"])
def test_the_adaptive_code_is_nearly_as_accurate_on_average(decoder):
    """No direction is better than another here, so one draw can differ by three points."""
    differences = []
    for seed in range(5):
        X, y = blobs(seed, n_rows=2400, n_features=12, n_classes=40)
        short, whole = (
            AECOCClassifier(4, code=code, decoder=decoder).fit(X[:800], y[:800])
            for code in ("adaptive", "one_vs_one")
        )
        differences.append(short.score(X[800:], y[800:]) - whole.score(X[800:], y[800:]))
    assert np.mean(differences) > -0.02


def test_an_adaptive_stream_with_unseen_classes():
    X, y = MANY
    stream = AECOCClassifier(3, code="adaptive").partial_fit(X[:1], y[:1], classes=range(40))
    assert_array_equal(stream.predict(X), 0)
    assert stream.partial_fit(X[y < 20], y[y < 20]).predict(X).max() == 19
    assert not stream.code_book_[20:].any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"decoder": "hamming"}, "Use 'coupling' or 'density'"), ({"alpha": [1, 2]}, "one number")],
)
def test_the_adaptive_code_refuses_unsupported_parameters(options, cause):
    with pytest.raises(ValueError, match=cause):
        AECOCClassifier(code="adaptive", **options).fit(*MANY)


def test_the_adaptive_code_refuses_an_unsupported_decoder_after_fitting():
    with pytest.raises(ValueError, match="Use 'coupling' or 'density'"):
        AECOCClassifier(code="adaptive").fit(*MANY).set_params(decoder="hamming").predict(MANY[0])


@pytest.mark.parametrize(
    "model",
    [
        AECOCClassifier(decoder="density"),
        AECOCClassifier(decoder="loss_weighted"),
        AECOCClassifier(code="adaptive"),
        AECOCClassifierCV(alphas=1, poolings=1, cv=2, decoder="density"),
        KernelAECOCClassifier(n_landmarks=20, code="adaptive"),
    ],
    ids=str,
)
def test_compact_models_give_the_same_outputs_and_hold_no_rows(model):
    X, y = blobs(n_rows=60, n_features=30, n_classes=12)
    before = pickle.dumps(model.fit(X, y))
    compact = model.compact()
    assert pickle.dumps(model) == before
    saved = skops.io.dumps(compact)
    loaded = skops.io.loads(saved, [f"{type(model).__module__}.{type(model).__name__}"])
    for method in ("decision_function", "transform", "learner_scores"):
        assert_allclose(getattr(compact, method)(X), getattr(model, method)(X), atol=1e-12)
        assert_allclose(getattr(loaded, method)(X), getattr(model, method)(X), atol=1e-10)
    n_kept = sum(row.tobytes() in pickle.dumps(compact) for row in X)
    assert n_kept == len(getattr(model, "landmarks_", []))


def test_a_compact_model_says_what_it_cannot_do():
    compact = AECOCClassifier(decoder="coupling").partial_fit(*MANY).compact()
    with pytest.raises(ValueError, match=r"compact\(\).*full model"):
        compact.partial_fit(*MANY)
    with pytest.raises(ValueError, match="fit it again"):
        compact.set_params(decoder="density").predict(MANY[0])
    assert compact.fit(*MANY).partial_fit(*MANY).score(*MANY) > 0.5


PEAK_OF_FIT = """
import pickle, re, sys

def resident(field):
    return int(re.search(rf"{field}:\\s+(\\d+) kB", open("/proc/self/status").read())[1]) * 1024

for model, X, y in pickle.load(sys.stdin.buffer):
    open("/proc/self/clear_refs", "w").write("5")  # resets the peak
    before = resident("VmRSS")
    model.fit(X, y)
    print(resident("VmHWM") - before)
"""


def estimated_bytes(model, X, y):
    """The bytes that the fit says it needs, found by raising the limit past each refusal."""
    limit = 1e-4
    for _ in range(4):
        with patch.object(type(model), "_solve", side_effect=StopIteration):
            try:
                clone(model).set_params(max_memory_gb=limit).fit(X, y)
            except ValueError as refusal:
                limit = float(re.search(r"take ([\d.]+) GB", str(refusal))[1]) + 1e-3
            except StopIteration:
                return limit * 1e9


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_limit_bounds_resident_memory():
    problems = [
        (AECOCClassifier(), *blobs(0, 1300, 1200, 2)),
        (AECOCClassifier(pooling=1), *blobs(0, 2000, 1000, 100)),
        (AECOCClassifier(pooling=1, decoder="density"), *blobs(0, 800, 5000, 40)),
        (AECOCClassifier(100, alpha=0.1, pooling=1), *blobs(0, 6000, 100, 300)),
        (KernelAECOCClassifier(), *blobs(0, 1000, 5, 5)),
    ]
    run = [sys.executable, "-c", PEAK_OF_FIT]
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "65536"}  # freed arrays leave at once
    output = subprocess.check_output(run, input=pickle.dumps(problems), env=environment)
    for problem, used in zip(problems, map(int, output.split()), strict=True):
        need = estimated_bytes(*problem)
        # The estimate leaves out blocks of fixed size, and the libraries' own buffers.
        assert need / 3 < used < 1.5 * need + 50e6, (problem[0], need, used)


def test_tuning_makes_no_copy_of_a_tall_table_and_counts_its_folds():
    X, y = blobs(0, 60_000, 300, 3)
    tracemalloc.start()
    AECOCClassifierCV(n_components=[2], alphas=[1.0]).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    with pytest.raises(ValueError, match="Dividing the rows into folds"):
        AECOCClassifierCV(max_memory_gb=0.02).fit(X[:, :2], y)
