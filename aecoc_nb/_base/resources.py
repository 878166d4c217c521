"""Bounded temporary arrays, thread limits, parallel tasks and progress bars."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import RLock
from typing import TypeVar

import numpy as np
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from aecoc_nb._base.types import Array, Matrix

Result = TypeVar("Result")

FLOATS_PER_MB = 2**17
SMALL_BLOCK = FLOATS_PER_MB // 2  # stays in one core's cache, for arrays that are read many times
BLOCK = 8 * FLOATS_PER_MB  # stays in the cache that the cores share
LARGE_BLOCK = 32 * FLOATS_PER_MB  # for work that has a high fixed cost for each block
ROUNDING_RIDGE = 1e-12  # a relative boost to a diagonal, a little more than rounding can take away
MIN_EXPONENT = -80  # exp(-80) is as good as 0, and is not a slow denormal even in float32


def iter_blocks(n_items: int, floats_per_item: int, max_floats: int = BLOCK) -> Iterator[slice]:
    """Yield slices that cover `n_items`, each of at most `max_floats` numbers or a single item.

    Use it wherever a temporary array would grow with two sizes at once, such as rows × learners.
    """
    step = max(1, max_floats // max(1, floats_per_item))
    return (slice(start, min(start + step, n_items)) for start in range(0, n_items, step))


def as_dense(rows: Matrix) -> Array:
    """Convert a dense or sparse matrix to a dense float64 array."""
    return np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows, dtype=float)


def stored_per_row(X: Matrix) -> int:
    """Count the values stored for a row: a dense matrix's columns, or a sparse one's mean non-zeros."""
    return X.size // max(X.shape[0], 1)


# The limit may belong to the whole process, so one thread at a time owns it, and lifts it itself.
LIMIT_OWNER = RLock()
FLOPS_WORTH_SHARING = 2e8  # a few milliseconds' work
thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds, so it is done once


@contextmanager
def limit_threads(flops: float) -> Iterator[None]:
    """Hold BLAS to one thread inside the context, if its largest product takes few `flops`.

    Waking a second thread costs more than a small product takes, and NumPy's and SciPy's pools
    slow each other when calls alternate between them.
    """
    with ExitStack() as stack:
        if flops < FLOPS_WORTH_SHARING and LIMIT_OWNER.acquire(blocking=False):
            stack.callback(LIMIT_OWNER.release)
            stack.enter_context(thread_pools().limit(limits=1, user_api="blas"))
        yield


def run_in_parallel(tasks: Iterable[Callable[[], Result]], n_jobs: int | None) -> Iterable[Result]:
    """Run tasks through joblib's active backend, and yield their results in order.

    Results arrive as they finish, so that a progress bar can move, except with `multiprocessing`.
    """
    backend, _ = get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"
    return Parallel(n_jobs, return_as=return_as)(delayed(task)() for task in tasks)


def progress_bar(
    verbose: bool, label: str, items: Iterable[object] | None = None, **options: object
) -> tqdm:
    """Create a tqdm text bar over `items`, or one to `update` by hand. It is silent unless `verbose`."""
    return tqdm(items, desc=label, disable=not verbose, file=sys.stdout, **options)


@contextmanager
def search_progress_bar(verbose: bool, label: str, max_steps: int, unit: str) -> Iterator[tqdm]:
    """Show a progress bar for a search that may stop early, and fill it when the search ends."""
    with progress_bar(verbose, label, total=max_steps, unit=unit) as bar:
        yield bar
        bar.total = bar.n
