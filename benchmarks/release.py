"""Today's estimators beside those of release 0.1.0, at their defaults, on the same rows.

That release is taken from this repository's history, and each side runs in a process of its own.
Times are of one fit to each fold, and accuracies are means over the folds.
"""

import os
import pickle
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import ALL_SETS, folds, gaussian_classes, load

RELEASE = "0f33f24"
ROOT = Path(__file__).parents[1]
FIT_AND_SCORE = """
import pickle, sys, time
import aecoc_nb

name, folds = pickle.load(sys.stdin.buffer)
seconds = accuracy = 0
for X, y, X_test, y_test in folds:
    start = time.perf_counter()
    model = getattr(aecoc_nb, name)().fit(X, y)
    seconds += (time.perf_counter() - start) / len(folds)
    accuracy += model.score(X_test, y_test) / len(folds)
print(seconds, accuracy)
"""


def measure(package_folder: Path, name: str, data: list[tuple]) -> list[float]:
    output = subprocess.check_output(
        [sys.executable, "-c", FIT_AND_SCORE],
        input=pickle.dumps((name, data)),
        cwd=package_folder,  # which comes first on the path
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    return [float(value) for value in output.split()]


def cases() -> list[tuple[str, str, list[tuple]]]:
    gaussian = (*gaussian_classes(10_000, 64, 100), *gaussian_classes(20_000, 64, 100, seed=1))
    plants = [tuple(fold) for fold in folds(*load("plants_margin"))]
    all_folds = [tuple(fold) for name in ALL_SETS for fold in folds(*load(name), "standard")]
    return [
        ("AECOCClassifierCV", "100 Gaussian classes, 10,000 × 64", [gaussian]),
        ("AECOCClassifierCV", "plants_margin, first fold", plants[:1]),
        ("KernelAECOCClassifier", "plants_margin, five folds", plants),
        ("AnnealedPrototypeClassifier", "the 18 sets, five folds each", all_folds),
    ]


def run() -> pd.DataFrame:
    archive = subprocess.run(["git", "archive", RELEASE, "aecoc_nb"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise FileNotFoundError(f"this copy's history lacks commit {RELEASE}.")
    rows = []
    with TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        for name, case, data in cases():
            rows.append(
                [name, case, *measure(ROOT, name, data), *measure(Path(folder), name, data)]
            )
    columns = ["model", "case", "seconds", "accuracy", "seconds_0_1_0", "accuracy_0_1_0"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(times_faster=table.seconds_0_1_0 / table.seconds)
