"""A fit that `max_memory_gb` only just allows stays within twice the limit, plus fixed blocks."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

from aecoc_nb import AnnealedLinearClassifier, AnnealedPrototypeClassifier

FIXED_GB = 0.1  # the estimate leaves out blocks of fixed size, and the libraries' own buffers
STATUS = Path("/proc/self/status")

# Few steps, for speed: later ones need no more memory than the first.
LINEAR = AnnealedLinearClassifier(max_iter=1)
PROTOTYPES = AnnealedPrototypeClassifier(1, max_iter=2, tol=1)
CASES = {  # the estimator, then its rows, features and classes
    "linear, tall": (LINEAR, 50_000, 40, 3),
    "linear, folds": (LINEAR, 5000, 500, 4),
    "linear, many classes": (LINEAR, 5000, 10, 200),
    "linear, sparse": (LINEAR, 600, 20_000, 6),
    "linear, sparse and short": (LINEAR, 200, 1000, 3),
    "prototypes, tall": (PROTOTYPES, 25_000, 60, 3),
    "prototypes, wide": (PROTOTYPES, 100, 20_000, 3),
}


def resident_gb(field):
    return int(re.search(rf"{field}:\s+(\d+) kB", STATUS.read_text())[1]) * 1024 / 1e9


def measure(name):
    """The least limit that allows the fit, and how far the fit raises the resident memory."""
    estimator, n_rows, n_features, n_classes = CASES[name]
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    if "sparse" in name:
        X = sparse.random(n_rows, n_features, 0.002, "csr", random_state=rng)
    else:
        X = rng.normal(size=(n_rows, n_features))
    model = clone(estimator).set_params(max_memory_gb=1e-9)
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak
    before = resident_gb("VmRSS")
    while not hasattr(model, "classes_"):
        try:
            model.fit(X, y)
        except ValueError as refusal:
            model.max_memory_gb = float(re.search(r"take (\S+) GB", str(refusal))[1]) + 0.001
    return model.max_memory_gb, resident_gb("VmHWM") - before


@pytest.mark.skipif(not STATUS.exists(), reason="reads Linux's record of resident memory")
def test_the_limit_bounds_resident_memory():
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "65536"}  # no fit reuses another's pages
    lines = subprocess.check_output([sys.executable, __file__], env=environment).splitlines()
    for name, line in zip(CASES, lines, strict=True):
        limit, used = map(float, line.split())
        assert limit / 10 < used < 2 * limit + FIXED_GB, name


if __name__ == "__main__":
    for case in CASES:
        print(*measure(case))
