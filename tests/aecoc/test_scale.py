"""Streams, and sparse, wide, memory-mapped and many-class data."""

import pickle
import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from examples import T_LABELS, T, blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import Ridge

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, ECOCClassifier, KernelAECOCClassifier
from aecoc_nb._aecoc.subspace import fit_subspace


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"class_weight": "balanced", "pooling": 0.5},
        {"class_weight": {"d": 9}, "code": "ordinal"},
    ],
)
def test_any_batches_end_in_the_batch_model(declared, options):
    (X, y), rng = blobs(), np.random.default_rng(0)
    y, weights = np.array(list("abcd"))[y], rng.random(90)
    stream = AECOCClassifier(**options)
    for rows in np.split(np.argsort(y), [1, 2, 30, 31, 70]):
        stream.partial_fit(X[rows], y[rows], list("abcd") if declared else None, weights[rows])
        assert set(stream.predict(X)) <= set("abcd"[: "abcd".index(y[rows[-1]]) + 1])
        assert_allclose(stream.predict_proba(X).sum(axis=1), 1)
    batch = AECOCClassifier(**options).fit(X, y, weights)
    assert_allclose(stream.predict_proba(X), batch.predict_proba(X), atol=1e-8)
    assert_allclose(stream.components_, batch.components_, atol=1e-8)


def test_partial_fit_continues_a_fit_and_a_pickle_with_one_solve():
    X, y = blobs()
    stream = AECOCClassifier().fit(X[:30], y[:30])
    with patch("aecoc_nb._aecoc.solve.fit_subspace", wraps=fit_subspace) as solve:
        for row in range(30, 90):
            stream = pickle.loads(pickle.dumps(stream.partial_fit(X[[row]], y[[row]])))
        stream.predict(X), stream.transform(X)
    assert solve.call_count == 1
    assert_allclose(stream.coef_, AECOCClassifier().fit(X, y).coef_, atol=1e-8)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (T * np.nan, T_LABELS, "NaN"),
        (T * 1e200, T_LABELS, "too large"),
        (T[:, :1], T_LABELS, "features"),
        (T, T_LABELS + 1, "not among the classes"),
    ],
)
def test_failed_batch_changes_nothing(X, y, cause):
    stream = AECOCClassifier().partial_fit(T, T_LABELS, classes=[0, 1, 2])
    with pytest.raises(ValueError, match=cause):
        stream.partial_fit(X, y)
    assert_allclose(stream.coef_, AECOCClassifier().fit(T, T_LABELS).coef_)


@pytest.mark.parametrize("options", [{"code": "forest"}, {"decoder": "loss_weighted"}])
def test_partial_fit_refuses_two_pass_settings_and_names_the_fix(options):
    with pytest.raises(ValueError, match=r"needs the rows again.*Use"):
        AECOCClassifier(**options).partial_fit(T, T_LABELS)


@pytest.mark.parametrize(("dtype", "order"), [("float64", "C"), ("float32", "F")])
def test_memory_mapped_rows_are_not_copied(tmp_path, dtype, order):
    X, y = blobs(n_rows=400_000, n_features=128 if dtype == "float32" else 64)
    np.save(tmp_path / "X.npy", X.astype(dtype, order=order))
    mapped, model = np.load(tmp_path / "X.npy", mmap_mode="r"), AECOCClassifier()
    for work in (model.fit, model.partial_fit, model.score):
        assert peak_bytes(lambda: work(mapped, y)) < mapped.nbytes / 3  # noqa: B023


@pytest.mark.parametrize("n_features", [40, 600])
@pytest.mark.parametrize(
    "model",
    [AECOCClassifier(), AECOCClassifierCV(alphas=1), KernelAECOCClassifier(n_landmarks=50)],
    ids=str,
)
def test_sparse_equals_dense(model, n_features):
    X, y = blobs(n_features=n_features)
    X[np.abs(X) < 1.5] = 0
    expected = model.fit(X, y).predict_proba(X)
    # AECOCClassifier takes wide sparse rows for texts and leaves them unscaled, unlike dense ones.
    is_scaled_alike = n_features < len(X) or not isinstance(model, AECOCClassifier)
    atol = 1e-9 if is_scaled_alike else 1e-5
    for rows in (sparse.csr_matrix(X), sparse.csc_array(X)):
        assert_allclose(model.fit(rows, y).predict_proba(rows), expected, atol=atol)
        assert_allclose(model.predict_proba(X), expected, atol=atol)


@pytest.mark.parametrize("shape", [(100_000, 250), (300, 100_000)])
@pytest.mark.parametrize(
    "model", [AECOCClassifier(), KernelAECOCClassifier(n_landmarks=50)], ids=str
)
def test_sparse_rows_are_not_made_dense(model, shape):
    rng = np.random.default_rng(0)
    X = sparse.csr_array((rng.random(50_000), [rng.integers(n, size=50_000) for n in shape]), shape)
    y = np.arange(shape[0]) % 3
    assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 8 * shape[0] * shape[1] / 5


def test_wide_data_gives_the_ridges_without_a_square_matrix():
    X, y = blobs(n_rows=60, n_features=5000, n_classes=3)
    model = AECOCClassifier(3, alpha=0.1)
    assert peak_bytes(lambda: model.fit(X + 1e6, y)) < 8 * 5000**2 / 10
    assert_allclose(model.components_ @ model.components_.T, np.eye(3), atol=1e-12)
    assert_allclose(model.coef_[0], Ridge(0.1).fit(X[y < 2], 1 - 2 * y[y < 2]).coef_, atol=1e-9)
    assert_array_equal(model.predict(X + 1e6), y)


@pytest.mark.parametrize("trace_weight", [0, 1])
def test_the_span_of_the_rows_loses_nothing(trace_weight):
    X, y = blobs(n_rows=40, n_features=300)
    wide = AECOCClassifier(2, alpha=50, trace_weight=trace_weight, tol=1e-13).fit(X, y)
    with patch("aecoc_nb._aecoc.wide.is_wide", return_value=False):
        whole = clone(wide).fit(X, y)
    assert_allclose(wide.objective_path_[-1], whole.objective_path_[-1], rtol=1e-7)
    assert_allclose(wide.learner_scores(X), whole.learner_scores(X), atol=1e-6)


@pytest.mark.parametrize("model", [AECOCClassifier(), ECOCClassifier(calibrate=False)], ids=str)
def test_prediction_memory_does_not_grow_as_rows_times_pairs(model):
    model.fit(*blobs(n_rows=400, n_classes=40))
    rows = blobs(n_rows=30_000)[0]
    assert peak_bytes(lambda: model.predict(rows)) < 8 * 30_000 * 780 / 4


@pytest.mark.parametrize(
    ("shape", "n_classes", "fix"),
    [((6000, 2), 3000, "shorter code"), ((300, 2**22), 40, "Drop unused features")],
)
def test_oversized_problems_are_refused_before_allocating(shape, n_classes, fix):
    X = sparse.csr_array((np.ones(shape[0]), (range(shape[0]), np.arange(shape[0]) % 2)), shape)

    def refused():
        with pytest.raises(ValueError, match=f"GB, past the limit.*{fix}"):
            AECOCClassifier(code="one_vs_one").fit(X, np.arange(shape[0]) % n_classes)

    assert peak_bytes(refused) < 50e6


def test_wide_data_with_a_timestamp_a_zero_weight_outlier_or_no_variance():
    X, y = blobs(n_rows=30, n_features=400, n_classes=3)
    stamped = np.column_stack([X, 1.7e9 + 3e8 * np.random.default_rng(0).random(30)])
    with patch("aecoc_nb._aecoc.wide.is_wide", return_value=False):
        expected = AECOCClassifier().fit(stamped, y).learner_scores(stamped)
    for rows in (stamped, sparse.csr_array(stamped)):
        assert_allclose(AECOCClassifier().fit(rows, y).learner_scores(rows), expected, atol=1e-8)
    ignored = AECOCClassifier().fit(np.vstack([X, X[0] * 1e9]), [*y, 0], [1] * 30 + [0])
    assert_allclose(ignored.coef_, AECOCClassifier().fit(X, y).coef_, atol=1e-9)
    assert_allclose(AECOCClassifier().fit(np.ones_like(X), y).predict_proba(X), 1 / 3)
    with pytest.raises(ValueError, match="too large"):
        AECOCClassifier().fit(X * 1e200, y)


def test_sparse_kernel_rows_with_an_offset():
    X, y = blobs()
    rows = sparse.csr_array(np.column_stack([X, np.full(len(y), 1.7e9)]))
    expected = KernelAECOCClassifier().fit(X, y).predict_proba(X)
    assert_allclose(KernelAECOCClassifier().fit(rows, y).predict_proba(rows), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"code": "binary_complete"}, "past the limit"),
        ({"code": [[1], [-1]]}, "2 rows"),
        ({"class_weight": "level"}, "class_weight"),
        ({"class_weight": {"2": 9}}, "class_weight"),
    ],
)
def test_stream_refuses_bad_settings_at_the_first_batch(options, cause):
    with pytest.raises(ValueError, match=cause):
        AECOCClassifier(**options).partial_fit(
            T, T_LABELS, range(20) if "code" in options else None
        )


@pytest.mark.parametrize(
    "y",
    [T_LABELS.astype(np.uint8), np.datetime64("2020-01-01") + T_LABELS.astype("timedelta64[D]")],
)
def test_stream_keeps_the_labels_type(y):
    predicted = AECOCClassifier().partial_fit(T[:6], y[:6]).partial_fit(T[6:], y[6:]).predict(T)
    assert_array_equal(predicted, y, strict=True)


def test_clipping_an_outlier_does_not_copy_the_rows():
    X, y = blobs(n_rows=100_000, n_features=64)
    X[7, 0] = 9999
    model = AECOCClassifier()
    assert peak_bytes(lambda: model.fit(X, y)) < X.nbytes / 3
    assert_allclose(model.coef_, AECOCClassifier().fit(X[8:], y[8:]).coef_, atol=0.01)
