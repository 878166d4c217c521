"""Each of AutoAECOCClassifier's methods, and the command, as the classes and the rows grow together.

The texts are generated, ten for each class. Methods are timed once, on 1,000 new texts. The fits of
2,000 and 20,000 classes show how time and memory grow. Each size runs in a process of its own, whose
peak resident memory is taken just after the fit.
"""

import resource
import subprocess
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._study.texts import make_texts

METHODS = ["predict", "predict_proba", "predict_top", "predict_set", "is_confident"]
METHODS += ["novelty", "explain", "drift", "transform"]
COMMANDS = {
    "aecoc evaluate": "evaluate train.csv --target class",
    "aecoc fit": "fit train.csv --target class --out model.skops",
    "aecoc predict": "predict model.skops new.csv --out predictions.csv",
}
N_NEW_TEXTS = 1000


def time_once(work: Callable[..., object], *arguments: object, **options: object) -> float:
    """Return the seconds that one call takes."""
    started = perf_counter()
    work(*arguments, **options)
    return perf_counter() - started


def time_commands(train: pd.DataFrame, new: pd.DataFrame) -> dict[str, float]:
    """Return the seconds that each command takes on some files, with Python's start."""
    program, seconds = Path(sys.executable).with_name("aecoc"), {}
    with TemporaryDirectory() as folder:
        train.to_csv(Path(folder, "train.csv"), index=False)
        new.to_csv(Path(folder, "new.csv"), index=False)
        options = {"cwd": folder, "check": True, "capture_output": True}
        for name, arguments in COMMANDS.items():
            seconds[name] = time_once(subprocess.run, [program, *arguments.split()], **options)
    return seconds


def measure(n_classes: int, is_fit_alone: bool) -> dict[str, float]:
    """Return the fit's time, memory and accuracy and, unless it is alone, every other step's time."""
    texts, labels = make_texts(10 * n_classes + N_NEW_TEXTS, n_classes)
    table = pd.DataFrame({"text": texts, "class": [f"class {label}" for label in labels]})
    train, new, model = table[N_NEW_TEXTS:], table[:N_NEW_TEXTS], AutoAECOCClassifier()
    row = {"classes": n_classes, "fit": time_once(model.fit, train[["text"]], train["class"])}
    row["peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    row["accuracy"] = model.score(new[["text"]], new["class"])
    if is_fit_alone:
        return row
    row |= {name: time_once(getattr(model, name), new[["text"]]) for name in METHODS}
    with warnings.catch_warnings(action="ignore"):  # of the classes that are too small to save
        row["compact"] = time_once(model.compact)
    del model
    return row | time_commands(train, new[["text"]])


def run() -> pd.DataFrame:
    """Time every step at 100, 1,000 and 10,000 classes, and the fit at 2,000 and 20,000."""
    rows = []
    for n_classes in (100, 1000, 2000, 10_000, 20_000):
        with ProcessPoolExecutor(1) as process:
            rows.append(process.submit(measure, n_classes, n_classes in (2000, 20_000)).result())
    return pd.DataFrame(rows)
