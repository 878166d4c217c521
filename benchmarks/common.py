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
    prepare_fold,
    score_fold,
    shuffled_splits,
)
from aecoc_nb.datasets import list_datasets, load_dataset

ALL_SETS = list(list_datasets().index)


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """A set from AECOC_DATA_DIR, and from nowhere else: another copy could give other figures."""
    X, y = load_dataset(name, data_file(f"{name}.csv.gz").parent, return_X_y=True)
    with suppress(ValueError):  # a code matrix's rows follow the labels' order, where 2 precedes 10
        return X, y.astype(int)
    return X, y.astype(object)


def data_file(name: str) -> Path:
    path = Path(os.environ.get("AECOC_DATA_DIR") or ".", name)
    if not path.exists():
        raise FileNotFoundError(f"set AECOC_DATA_DIR to a folder that holds {name}.")
    return path


def load_uci(name: str) -> tuple[np.ndarray, np.ndarray]:
    table = pd.read_csv(data_file(f"uci/{name}.csv.gz"))
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()


def uci_names() -> list[str]:
    return sorted(path.name.removesuffix(".csv.gz") for path in data_file("uci").glob("*.csv.gz"))


def uci_folds(X: np.ndarray, y: np.ndarray) -> Iterator[Fold]:
    """Of 1,600 random rows, less classes of under four: four folds, or two of them past 1,200 rows."""
    kept = np.random.default_rng(0).permutation(len(y))[:1600]
    kept = kept[np.bincount(y[kept])[y[kept]] >= 4]
    X, y = X[kept], y[kept]
    splits = list(StratifiedKFold(4, shuffle=True, random_state=0).split(X, y))
    for train, test in splits[: 2 if len(y) > 1200 else 4]:
        yield Fold(X[train], y[train], X[test], y[test])


def whole_names() -> list[str]:
    paths = data_file("whole").glob("*.csv.gz")
    return sorted((path.name.removesuffix(".csv.gz") for path in paths), key=str.lower)


def load_whole(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    table = pd.read_csv(data_file(f"whole/{name}.csv.gz"), low_memory=False)
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def whole_folds(table: pd.DataFrame, y: np.ndarray, most_rows: int = 30_000) -> Iterator[Fold]:
    """Of that many random rows: three folds, or the first of them from 2,500 rows up."""
    kept = np.random.default_rng(0).permutation(len(y))[:most_rows]
    table, y = table.iloc[kept], y[kept]
    splits = list(StratifiedKFold(3, shuffle=True, random_state=0).split(table, y))
    for train, test in splits[: 3 if len(y) < 2500 else 1]:
        yield Fold(table.iloc[train], y[train], table.iloc[test], y[test])


def error_of(model: BaseEstimator, X: pd.DataFrame, y: np.ndarray) -> float:
    """TabArena's: 1 - AUC for two classes, and otherwise log loss."""
    p = model.predict_proba(X)
    if len(model.classes_) == 2:
        return 1 - roc_auc_score(y == model.classes_[1], p[:, 1])
    return log_loss(y, p, labels=model.classes_)


def scores_of(model: BaseEstimator, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Accuracy, and log loss with the probabilities clipped at 1e-6."""
    p, y = model.predict_proba(X), np.asarray(y)
    of_truth = np.sum(p * (model.classes_ == y[:, None]), axis=1)
    accuracy = np.mean(np.ravel(model.predict(X)) == y)
    return {"accuracy": accuracy, "log_loss": -np.log(np.maximum(of_truth, 1e-6)).mean()}


def fit_and_score(estimator: BaseEstimator, fold: Fold) -> tuple[BaseEstimator, dict[str, float]]:
    started = perf_counter()
    with warnings.catch_warnings(action="ignore"):  # the peers', of small classes and next defaults
        model = clone(estimator).fit(fold[0], fold[1])
        return model, {"seconds": perf_counter() - started, **scores_of(model, *fold[2:])}


def folds(X: np.ndarray, y: np.ndarray, scaling: Scaling = "min-max") -> Iterator[Fold]:
    """Five shuffled stratified folds, each imputed and scaled by its own training rows."""
    return (prepare_fold(X, y, split, scaling) for split in shuffled_splits(y))


def mean_scores(
    estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, scaling: Scaling = "min-max"
) -> pd.Series:
    """The means over those folds of the accuracy, the times and any log loss."""
    return pd.DataFrame(score_fold(estimator, fold) for fold in folds(X, y, scaling)).mean()


def seconds(work: Callable[[], object], budget: float = 3.0) -> float:
    """The best of up to seven runs, stopping once `budget` seconds are spent."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < budget:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)


def peak_mb(work: Callable[[], object]) -> float:
    """The most memory that Python and NumPy held at once during `work`, beyond what they had."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def gaussian_classes(
    n_rows: int, n_features: int, n_classes: int, spread: float = 0.5, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Unit Gaussians about random means of the given spread, in random order and equal numbers."""
    means = spread * np.random.default_rng(0).normal(size=(n_classes, n_features))
    rng = np.random.default_rng(seed + 1)
    y = rng.permutation(np.arange(n_rows) % n_classes)
    X = rng.normal(size=(n_rows, n_features))
    X += means[y]
    return X, y


def waveform(n_rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Breiman's waveforms: each class blends two of three triangles, plus unit noise."""
    rng = np.random.default_rng(seed)
    triangles = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
    y, blend = rng.integers(3, size=n_rows), rng.random((n_rows, 1))
    X = blend * triangles[y] + (1 - blend) * triangles[(y + 1) % 3]
    return X + rng.normal(size=X.shape), y
