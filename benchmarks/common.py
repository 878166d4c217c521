"""Data, folds and measurement shared by the benchmarks."""

import os
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from aecoc_nb._study.cross_validation import (
    Fold,
    Scaling,
    make_shuffled_splits,
    prepare_fold,
    score_fold,
)
from aecoc_nb.datasets import list_datasets, load_dataset

ALL_DATASETS = list(list_datasets().index)


def load_study_dataset(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Load one of the study's data sets from AECOC_DATA_DIR, as features and labels.

    No other source is tried, since another version of the data could give other figures.
    """
    X, y = load_dataset(name, find_data_file(f"{name}.csv.gz").parent, return_X_y=True)
    with suppress(ValueError):  # a code matrix's rows follow the labels' order, where 2 precedes 10
        return X, y.astype(int)
    return X, y.astype(object)


def find_data_file(name: str) -> Path:
    """Return the path of a file in AECOC_DATA_DIR, or raise FileNotFoundError."""
    path = Path(os.environ.get("AECOC_DATA_DIR") or ".", name)
    if not path.exists():
        raise FileNotFoundError(f"set AECOC_DATA_DIR to a folder that holds {name}.")
    return path


def load_uci(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Load a data set of the UCI suite from AECOC_DATA_DIR, as features and labels."""
    table = pd.read_csv(find_data_file(f"uci/{name}.csv.gz"))
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()


def list_uci_datasets() -> list[str]:
    """List the names of the UCI suite's data sets in AECOC_DATA_DIR."""
    return sorted(
        path.name.removesuffix(".csv.gz") for path in find_data_file("uci").glob("*.csv.gz")
    )


def iter_uci_folds(X: np.ndarray, y: np.ndarray) -> Iterator[Fold]:
    """Yield stratified folds of at most 1,600 random rows, without classes of under four rows.

    There are four folds, of which only two are used past 1,200 rows.
    """
    kept = np.random.default_rng(0).permutation(len(y))[:1600]
    kept = kept[np.bincount(y[kept])[y[kept]] >= 4]
    X, y = X[kept], y[kept]
    splits = list(StratifiedKFold(4, shuffle=True, random_state=0).split(X, y))
    for train, test in splits[: 2 if len(y) > 1200 else 4]:
        yield Fold(X[train], y[train], X[test], y[test])


def list_whole_tables() -> list[str]:
    """List the names of the unprocessed tables in AECOC_DATA_DIR."""
    paths = find_data_file("whole").glob("*.csv.gz")
    return sorted((path.name.removesuffix(".csv.gz") for path in paths), key=str.lower)


def load_whole_table(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Load an unprocessed table from AECOC_DATA_DIR, as a DataFrame and its labels."""
    table = pd.read_csv(find_data_file(f"whole/{name}.csv.gz"), low_memory=False)
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def iter_whole_table_folds(
    table: pd.DataFrame, y: np.ndarray, max_rows: int = 30_000
) -> Iterator[Fold]:
    """Yield three stratified folds of a table's random rows, or only the first from 2,500 rows up."""
    kept = np.random.default_rng(0).permutation(len(y))[:max_rows]
    table, y = table.iloc[kept], y[kept]
    splits = list(StratifiedKFold(3, shuffle=True, random_state=0).split(table, y))
    for train, test in splits[: 3 if len(y) < 2500 else 1]:
        yield Fold(table.iloc[train], y[train], table.iloc[test], y[test])


MANY_CLASS_TEXTS = [
    "debian",
    "languages",
    "banking77-10shot",
    "banking77",
    "clinc150",
    "job-titles",
    "customs-headings",
]


def load_many_classes(name: str, tested: str = "test") -> Fold:
    """Load a set of many classes from AECOC_DATA_DIR: its training rows, and those of another part."""
    path = find_data_file(f"many/{name}.csv.gz")
    table = pd.read_csv(path, keep_default_na=name not in MANY_CLASS_TEXTS)
    parts, y = table.pop("part"), table.pop("class").to_numpy()
    train, test = parts == "train", parts == tested
    return Fold(table[train], y[train], table[test], y[test])


def compare_paired(ours: np.ndarray, theirs: np.ndarray) -> dict[str, float]:
    """Given which rows two models get right, return the second's accuracy and the first's lead."""
    differences = ours.astype(float) - theirs
    standard_error = differences.std(ddof=1) / len(ours) ** 0.5
    return {"accuracy": theirs.mean(), "lead": differences.mean(), "lead_se": standard_error}


def tabarena_error(model: BaseEstimator, X: pd.DataFrame, y: np.ndarray) -> float:
    """Return a model's error as TabArena defines it: 1 - AUC for two classes, else log loss."""
    p = model.predict_proba(X)
    if len(model.classes_) == 2:
        return 1 - roc_auc_score(y == model.classes_[1], p[:, 1])
    return log_loss(y, p, labels=model.classes_)


def score_model(model: BaseEstimator, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Return a fitted model's accuracy, and its log loss with probabilities clipped at 1e-6."""
    p, y = model.predict_proba(X), np.asarray(y)
    true_proba = np.sum(p * (model.classes_ == y[:, None]), axis=1)
    accuracy = np.mean(np.ravel(model.predict(X)) == y)
    return {"accuracy": accuracy, "log_loss": -np.log(np.maximum(true_proba, 1e-6)).mean()}


def fit_and_score(estimator: BaseEstimator, fold: Fold) -> tuple[BaseEstimator, dict[str, float]]:
    """Fit a clone of an estimator on a fold, and return it with its fit time and test scores."""
    started = perf_counter()
    with warnings.catch_warnings(action="ignore"):  # the peers', of small classes and next defaults
        model = clone(estimator).fit(fold[0], fold[1])
        return model, {"seconds": perf_counter() - started, **score_model(model, *fold[2:])}


def iter_scaled_folds(X: np.ndarray, y: np.ndarray, scaling: Scaling = "min-max") -> Iterator[Fold]:
    """Yield five shuffled stratified folds, each imputed and scaled by its own training rows."""
    return (prepare_fold(X, y, split, scaling) for split in make_shuffled_splits(y))


def cross_validate_means(
    estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, scaling: Scaling = "min-max"
) -> pd.Series:
    """Return an estimator's mean accuracy, times and log loss over five stratified folds."""
    return pd.DataFrame(
        score_fold(estimator, fold) for fold in iter_scaled_folds(X, y, scaling)
    ).mean()


def time_best_run(work: Callable[[], object], budget: float = 3.0) -> float:
    """Return a function's best time in up to seven runs, stopping after `budget` seconds."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < budget:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)


def measure_peak_mb(work: Callable[[], object]) -> float:
    """Run a function, and return the peak megabytes that Python and NumPy allocated for it."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def make_gaussian_classes(
    n_rows: int, n_features: int, n_classes: int, spread: float = 0.5, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Generate balanced, shuffled classes that are unit Gaussians about random means."""
    means = spread * np.random.default_rng(0).normal(size=(n_classes, n_features))
    rng = np.random.default_rng(seed + 1)
    y = rng.permutation(np.arange(n_rows) % n_classes)
    X = rng.normal(size=(n_rows, n_features))
    X += means[y]
    return X, y


def make_waveforms(n_rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Generate Breiman's waveform data: each class blends two of three triangles, plus noise."""
    rng = np.random.default_rng(seed)
    triangles = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
    y, blend = rng.integers(3, size=n_rows), rng.random((n_rows, 1))
    X = blend * triangles[y] + (1 - blend) * triangles[(y + 1) % 3]
    return X + rng.normal(size=X.shape), y
