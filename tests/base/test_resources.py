"""Blocks, thread limits, parallel tasks and the memory estimate."""

import numpy as np
import pytest
from joblib import parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

from aecoc_nb._base.memory import Footprint, MemoryLimitError
from aecoc_nb._base.resources import iter_blocks, limit_threads, progress_bar, run_in_parallel


def test_blocks_cover_the_items():
    assert list(iter_blocks(5, 10, max_floats=20)) == [slice(0, 2), slice(2, 4), slice(4, 5)]


def test_a_small_problem_has_one_thread_until_it_ends():
    with threadpool_limits(2, user_api="blas"):
        before = threadpool_info()
        with limit_threads(1e3):
            blas = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
            assert {pool["num_threads"] for pool in blas} == {1}
        assert threadpool_info() == before


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_tasks_run_on_backends_with_and_without_generators(backend):
    with parallel_config(backend):
        assert list(run_in_parallel([int, str], n_jobs=1)) == [0, ""]


def test_a_silent_progress_bar_passes_its_items_on(capsys):
    assert list(progress_bar(False, "counting", range(3))) == [0, 1, 2]
    assert capsys.readouterr() == ("", "")


def test_a_class_costs_its_rows_or_its_scatter_whichever_is_smaller():
    few, many = (Footprint(np.full(200, n), 1536, 1536, 1536, moments=1) for n in (20, 2000))
    assert few.gigabytes == pytest.approx(8 * 200 * 1536 * 21 / 1e9)
    few.check(max_memory_gb=0.1)
    with pytest.raises(MemoryLimitError, match=f"{8 * 200 * 1536 * 1537 / 1e9:.3f} GB, past the"):
        many.check(3)
