"""The annealed linear classifier against LogisticRegressionCV, on the Debian package descriptions.

The texts have 51 classes, and are given as TF-IDF, fitted on each training part, and as embeddings of
384 features. Neither is rescaled. The figures are means over the first two of five stratified folds.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from aecoc_nb._study.cross_validation import Fold, shuffled_splits
from benchmarks.annealing import compare


def run() -> pd.DataFrame:
    stored = np.load(Path(os.environ.get("AECOC_DATA_DIR", "."), "debian_sections.npz"))
    X, texts = stored["X"].astype(float), stored["texts"]
    y = np.unique(stored["y"], return_inverse=True)[1]
    sets: dict[str, list[Fold]] = {"TF-IDF": [], "embeddings": []}
    for train, test in list(shuffled_splits(y))[:2]:
        words = TfidfVectorizer().fit(texts[train]).transform(texts)
        for name, rows in [("TF-IDF", words), ("embeddings", X)]:
            sets[name].append(Fold(rows[train], y[train], rows[test], y[test]))
    return compare(["linear", "logistic"], sets.items())
