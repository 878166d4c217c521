import gc
import os

import pytest

# The test processes already fill the cores, and must never open a window.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

NAMES = [
    "aecoc",
    "coupling",
    "cv",
    "cv-coupling",
    "kernel",
    "ecoc",
    "annealed",
    "prototypes",
    "annealed-aecoc",
    "auto",
]


def pytest_collection_finish():
    gc.freeze()  # later collections need not walk the libraries and thousands of tests


@pytest.fixture(params=range(len(NAMES)), ids=NAMES)
def estimator(request):
    """A fresh copy of each estimator in turn."""
    from examples import ESTIMATORS  # after the thread limits above
    from sklearn.base import clone

    return clone(ESTIMATORS[request.param])
