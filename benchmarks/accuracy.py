"""The estimators at their defaults beside their peers, on 29 multiclass sets of the UCI suite.

`common.uci_folds` has the protocol. Figures are means over a set's folds, and a time is that of the
fit, on one thread. The slow peers take an hour, so their figures are kept from the stored results,
without times. Delete their rows to run them again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, AutoAECOCClassifier, KernelAECOCClassifier
from benchmarks.common import fit_and_score, load_uci, scores_of, uci_folds, uci_names
from benchmarks.peers import quick_peers, slow_peers

STORED = Path(__file__).with_name("results") / "accuracy.csv"
SLOW_PEERS = ["Tuned SVC", "Tuned logistic regression", "CatBoost", "xRFM"]
OURS = [AutoAECOCClassifier(), KernelAECOCClassifier(), AECOCClassifierCV(), AECOCClassifier()]


def measure(label: str, estimator: BaseEstimator, X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    rows = []
    for fold in uci_folds(X, y):
        model, scores = fit_and_score(estimator, fold)
        rows.append({"model": label, **scores})
        if isinstance(model, AutoAECOCClassifier):
            rows.append({"model": f"{label}, compact", **scores_of(model.compact(), *fold[2:])})
    return pd.DataFrame(rows).groupby("model", sort=False, as_index=False).mean()


def run() -> pd.DataFrame:
    names = uci_names()
    quick = {type(model).__name__: model for model in OURS} | quick_peers()
    quick["LDA"] = LinearDiscriminantAnalysis()
    stored = pd.read_csv(STORED)
    kept = stored[stored["model"].isin(SLOW_PEERS)]
    to_run = quick | {
        name: peer for name, peer in slow_peers().items() if name not in set(kept["model"])
    }
    found = [
        measure(label, model, *load_uci(name)).assign(dataset=name)
        for name in names
        for label, model in to_run.items()
    ]
    table = pd.concat([*found, kept])
    return table.assign(seconds=table["seconds"].mask(table["model"].isin(SLOW_PEERS)))
