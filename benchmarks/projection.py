"""Accuracy of 15 nearest neighbours in a 2-D projection, on the twelve sets of 4 to 26 classes.

The folds and scaling are those of `accuracy`.
"""

import pandas as pd

from aecoc_nb._study.experiments import project_and_vote
from aecoc_nb.datasets import list_datasets
from benchmarks.common import load, mean_scores

SETS = list(list_datasets().query("4 <= classes <= 26").index)


def measure(name: str) -> pd.DataFrame:
    X, y = load(name)
    rows = []
    for method in ("AECOC", "LDA"):
        scores = mean_scores(project_and_vote(method, d=2, n_neighbors=15, seed=None), X, y)
        rows.append({"dataset": name, "model": method, "accuracy": scores["accuracy"]})
    return pd.DataFrame(rows)


def run() -> pd.DataFrame:
    return pd.concat(map(measure, SETS))
