"""Run fits on one thread each, in joblib's worker processes when that pays."""

# More threads can slow a small fit many times over, and would not slow all models alike, so the
# reported times could not be compared. The cores are used by running several fits at once.

import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from threading import Thread
from time import perf_counter
from typing import Self, TypeVar

from joblib import cpu_count, parallel_config
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from aecoc_nb._base.resources import progress_bar, run_in_parallel
from aecoc_nb._command.terminal import handle_signals
from aecoc_nb._tables.errors import ColumnWarning

T = TypeVar("T")

# The first four are for developers, and the table's notes already say what a ColumnWarning would.
UNREPORTED_WARNINGS = (
    DeprecationWarning,
    PendingDeprecationWarning,
    FutureWarning,
    ResourceWarning,
    ColumnWarning,
)
MAX_WORKERS = 3  # each holds a fit's memory; five folds and the final fit then take two turns
MIN_SECONDS_FOR_WORKERS = 4.0  # of fits still to run; a worker takes about two seconds to start
MIN_CELLS_FOR_WORKERS = 500_000  # for so large a table they start at once, with no fit timed first

# Nothing is ever sent. A worker's read ends when this process does, even if it is killed outright.
PARENT_READER, PARENT_WRITER = Pipe(duplex=False)


def get_first_line(message: object) -> str:
    """Return the first line of an error's or a warning's message."""
    return str(message).strip().partition("\n")[0]


def run_recording_warnings(task: Callable[[], T]) -> tuple[T, list[str]]:
    """Run a task on one thread, and return its result and the first line of each distinct warning."""
    with warnings.catch_warnings(record=True, action="always") as caught, threadpool_limits(1):
        result = task()
    reported = [one for one in caught if not issubclass(one.category, UNREPORTED_WARNINGS)]
    return result, list(dict.fromkeys(get_first_line(one.message) for one in reported))


def init_worker(parent: Connection) -> None:
    """Make a worker process leave Ctrl-C to its parent, and exit as soon as the parent has ended."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent.recv_bytes()
        os._exit(1)

    Thread(target=exit_with_parent, daemon=True).start()


class FitRunner:
    """Runs a command's fits in this process, or in worker processes once they prove slow enough.

    It is given the number of fits to expect, and the size of the table. As a context manager, it
    stops the workers on exit, and does not wait for their fits after an error or an interruption.
    """

    def __init__(self, n_fits: int, n_cells: int) -> None:
        self.n_fits_left = n_fits
        self.uses_workers = n_cells >= MIN_CELLS_FOR_WORKERS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self.uses_workers:  # joblib would keep them, and their memory, for minutes
            executor = get_reusable_executor(reuse=True)
            executor.shutdown(kill_workers=error_type is not None)

    def run(self, fits: Sequence[Callable[[], T]], label: str) -> list[tuple[T, list[str]]]:
        """Run the fits under a progress bar, and return each one's result and warnings, in order."""
        tasks = [partial(run_recording_warnings, fit) for fit in fits]
        self.n_fits_left -= len(fits)
        outcomes = []
        with progress_bar(sys.stdout.isatty(), label, total=len(tasks), leave=False) as bar:
            while tasks and not self.uses_workers:
                started = perf_counter()
                outcomes.append(tasks.pop(0)())
                bar.update()
                n_left = len(tasks) + self.n_fits_left
                seconds_left = n_left * (perf_counter() - started)
                self.uses_workers = n_left > 1 and seconds_left > MIN_SECONDS_FOR_WORKERS
            if tasks:
                with warnings.catch_warnings(action="ignore"):  # joblib's, about cancelled tasks
                    for outcome in submit_to_workers(tasks):
                        outcomes.append(outcome)
                        bar.update()
        return outcomes


def submit_to_workers(tasks: Sequence[Callable[[], T]]) -> Iterable[T]:
    """Start the tasks in joblib's worker processes, and return an iterator over their results."""
    config = parallel_config(
        "loky",
        inner_max_num_threads=1,
        max_nbytes=None,  # no read-only memory maps, and no temporary files to leave behind
        initializer=init_worker,
        initargs=(PARENT_READER,),
    )
    # The workers inherit this. One would otherwise print a traceback on Ctrl-C while it is importing.
    with config, handle_signals(signal.SIG_IGN, "SIGINT"):
        return run_in_parallel(tasks, min(cpu_count(), MAX_WORKERS))
