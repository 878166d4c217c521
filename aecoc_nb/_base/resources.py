"""Bounded temporary arrays, and one thread for small problems."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import RLock
from typing import Any

import numpy as np
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from aecoc_nb._base.types import Array, Matrix

FLOATS_PER_MB = 2**17
SMALL_BLOCK = FLOATS_PER_MB // 2  # stays in one core's cache, for arrays that are read many times
BLOCK = 8 * FLOATS_PER_MB  # stays in the cache that the cores share
LARGE_BLOCK = 32 * FLOATS_PER_MB  # for work that has a high fixed cost for each block
MIN_EXPONENT = -80  # exp(-80) is as good as 0, and is not a slow denormal even in float32


def iter_blocks(n_items: int, floats_per_item: int, max_floats: int = BLOCK) -> Iterator[slice]:
    """Slices that cover `n_items`, each holding at most `max_floats` numbers, or a single item."""
    step = max(1, max_floats // max(1, floats_per_item))
    return (slice(start, min(start + step, n_items)) for start in range(0, n_items, step))


def as_dense(rows: Matrix) -> Array:
    """A block of rows, sparse or not, as a float64 array."""
    return np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows, dtype=float)


def stored_per_row(X: Matrix) -> int:
    """The features of a dense matrix, or the mean number of non-zeros of a sparse one."""
    return X.size // max(X.shape[0], 1)


LIMIT_OWNER = RLock()
FLOPS_WORTH_SHARING = 2e8  # a few milliseconds' work
thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds, so it is done once


@contextmanager
def limit_threads(flops: float) -> Iterator[None]:
    """A context that holds BLAS to one thread when its largest product is of few `flops`."""
    with ExitStack() as stack:
        if flops < FLOPS_WORTH_SHARING and LIMIT_OWNER.acquire(blocking=False):
            stack.callback(LIMIT_OWNER.release)
            stack.enter_context(thread_pools().limit(limits=1, user_api="blas"))
        yield


def run_in_parallel(tasks: Iterable[Callable[[], Any]], n_jobs: int | None) -> Iterable[Any]:
    """What each task returns, in order, from whichever backend joblib has been given."""
    backend, _ = get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"
    return Parallel(n_jobs, return_as=return_as)(delayed(task)() for task in tasks)


def progress_bar(
    verbose: bool, label: str, items: Iterable[object] | None = None, **options: object
) -> tqdm:
    """A tqdm bar over `items`, or one to `update` by hand; silent unless `verbose`."""
    return tqdm(items, desc=label, disable=not verbose, file=sys.stdout, **options)


@contextmanager
def search_progress_bar(verbose: bool, label: str, most: int, unit: str) -> Iterator[tqdm]:
    """A bar for a search of at `most` so many steps. It is full when the search ends, however early."""
    with progress_bar(verbose, label, total=most, unit=unit) as bar:
        yield bar
        bar.total = bar.n
