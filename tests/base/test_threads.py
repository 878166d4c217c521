"""However fits overlap, the caller's thread limits are left as they were."""

from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import pytest
from examples import blobs
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

from aecoc_nb import AECOCClassifier
from aecoc_nb._base.resources import limit_threads
from aecoc_nb.distributed import fit_dask


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def set_limit(n_threads):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(threadpool_limits, n_threads, "blas").result()


@pytest.fixture(autouse=True)
def two_threads():
    """Set from a thread that then ends: one that lives on could keep others from setting limits."""
    before = max(blas_threads(), default=1)
    set_limit(2)
    if blas_threads() != {2}:
        pytest.skip("this BLAS has no shared thread pool to limit")
    yield
    set_limit(before)


def test_limits_that_overlap_in_two_threads():
    contexts = limit_threads(1), limit_threads(1)
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for thread, context in zip((first, second), contexts, strict=True):
            thread.submit(context.__enter__).result()
        assert blas_threads() == {1}
        for thread, context in zip((first, second), contexts, strict=True):
            thread.submit(context.__exit__, None, None, None).result()
        assert blas_threads() == {2}


def test_fits_in_several_threads(estimator):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda seed: clone(estimator).fit(*blobs(seed)), range(4)))
    assert blas_threads() == {2}


def test_fit_dask_on_threads():
    X, y = blobs(n_rows=4000)
    fit_dask(AECOCClassifier(), da.from_array(X, (100, 5)), y)
    assert blas_threads() == {2}
