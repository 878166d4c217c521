"""One thread each, in processes that end with the command."""

import multiprocessing
import os
import signal
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Thread
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from aecoc_nb._tables.errors import ColumnWarning

FOR_DEVELOPERS = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning)


def first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0]


@contextmanager
def fitting() -> Iterator[list[str]]:
    """One thread, and a list that gets each distinct warning in place of its being printed."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True, action="always") as caught, threadpool_limits(1):
        yield messages
    relevant = [w for w in caught if not issubclass(w.category, (*FOR_DEVELOPERS, ColumnWarning))]
    messages += dict.fromkeys(first_line(w.message) for w in relevant)


MAX_WORKERS = 3  # each holds a fit's memory; five folds and the last fit then take two turns


def start_worker() -> None:
    """Leave Ctrl-C to the parent, and end when the parent does, however that comes about."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def workers() -> Iterator[Executor]:
    """Processes for the folds, if they can start as copies of this one. New ones would take seconds."""
    others = set(multiprocessing.active_children())
    pool: Executor = ThreadPoolExecutor(1)
    if multiprocessing.get_start_method() == "fork":
        pool = ProcessPoolExecutor(min(cpu_count(), MAX_WORKERS), initializer=start_worker)
    try:
        with warnings.catch_warnings(action="ignore"):  # of BLAS's threads, which `fitting` stills
            pool.submit(int).result()  # starts them
        yield pool
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()  # so that Ctrl-C need not wait for a fit
        pool.shutdown(cancel_futures=True)


def with_warnings(work: Callable[..., Any], *arguments: object) -> tuple[Any, list[str]]:
    with fitting() as messages:
        return work(*arguments), messages
