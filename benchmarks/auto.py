"""AutoAECOCClassifier on whole numeric sets, small mixed tables and embeddings.

A whole set trains on a stratified three quarters of its rows. A mixed table has five shuffled
folds; we get the raw DataFrame, and the others TableEncoder's features. The embeddings train on 30%.
Each time is that of one fit, on one thread.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline

from aecoc_nb import AECOCClassifierCV, AutoAECOCClassifier
from aecoc_nb._study.cross_validation import Fold
from aecoc_nb.tables import TableEncoder
from benchmarks.common import find_data_file, fit_and_score, load_uci
from benchmarks.peers import make_quick_peers

AUTO = {"AutoAECOCClassifier": AutoAECOCClassifier()}
LINEAR = {"AECOCClassifierCV": AECOCClassifierCV()}
NUMERIC_DATASETS = ["letter", "chess-krvk", "pendigits", "optical", "wall-following"]
TARGETS = {"cars": "Origin", "seattle-weather": "weather", "penguins-raw": "Species"}


def compare(kind: str, case: str, models: dict[str, BaseEstimator], *folds: Fold) -> Iterator[dict]:
    """Yield each model's mean fit time and test scores over the given folds."""
    for name, model in models.items():
        scores = pd.DataFrame(fit_and_score(model, fold)[1] for fold in folds).mean()
        yield {"kind": kind, "case": case, "model": name, **scores}


def split_once(X: np.ndarray, y: np.ndarray, share: float) -> Fold:
    """Make one stratified split, with the given share of the rows for training."""
    X, X_test, y, y_test = train_test_split(X, y, train_size=share, stratify=y, random_state=0)
    return Fold(X, y, X_test, y_test)


def compare_on_numeric_datasets() -> Iterator[dict]:
    """Yield the scores of Auto and its peers on the large numeric data sets."""
    for name in NUMERIC_DATASETS:
        yield from compare(
            "whole", name, AUTO | make_quick_peers(), split_once(*load_uci(name), 0.75)
        )


def compare_on_mixed_tables() -> Iterator[dict]:
    """Yield the scores of Auto and its peers on tables of mixed types, and on embeddings."""
    others = {
        name: make_pipeline(TableEncoder(), m) for name, m in (make_quick_peers() | LINEAR).items()
    }
    for name, target in TARGETS.items():
        table = pd.read_csv(find_data_file(f"tables/{name}.csv"))
        y = table.pop(target).to_numpy(str)
        splits = StratifiedKFold(5, shuffle=True, random_state=0).split(table, y)
        folds = (Fold(table.iloc[a], y[a], table.iloc[b], y[b]) for a, b in splits)
        yield from compare("mixed", name, AUTO | others, *folds)
    stored = np.load(find_data_file("debian_sections.npz"))
    fold = split_once(stored["X"].astype(float), stored["y"], 0.3)
    yield from compare("mixed", "Debian embeddings", AUTO | make_quick_peers() | LINEAR, fold)


def run() -> pd.DataFrame:
    """Compare AutoAECOCClassifier with its peers on numeric data, mixed tables and embeddings."""
    return pd.DataFrame([*compare_on_numeric_datasets(), *compare_on_mixed_tables()])
