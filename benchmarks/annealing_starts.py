"""What cooling is worth to the prototype classifier, against fitting directly.

The same final descent (three prototypes a class, temperature 1, tolerance 1e-7) starts from the cooled
prototypes, from k-means in each class, and from random rows of each class. Each standardised data set
is cut at random to at most 1,500 rows, and each of its five folds uses its own seed.
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from aecoc_nb._annealing.prototype_fit import (
    PrototypeSettings,
    cool_start,
    prototype_logits,
    refine,
)
from benchmarks.annealing import standardised_folds
from benchmarks.common import load

SETS = [
    "glass",
    "vehicle",
    "vowel",
    "segmentation",
    "satimage",
    "pendigits",
    "waveform21",
    "letter",
]


def run() -> pd.DataFrame:
    rows = []
    for name in SETS:
        X, y = load(name)
        kept = np.random.default_rng(0).permutation(len(y))[:1500]
        for seed, (X_train, labels, X_test, y_test) in enumerate(
            standardised_folds(X[kept], y[kept])
        ):
            rng = np.random.default_rng(seed)
            settings = PrototypeSettings(
                3, None, shrinkage=0.05, alpha=0.01, loss="identity", seed=seed
            )
            start = cool_start(X_train, labels, np.ones(len(labels)), settings)
            groups = [start.problem.rows[labels == c] for c in np.unique(labels)]
            starts = {
                "cooled": start.stages[-1].prototypes,
                "k-means": [KMeans(3, random_state=seed).fit(Z).cluster_centers_ for Z in groups],
                "random": [rng.choice(Z, 3, replace=False) for Z in groups],
            }
            Z_test = (X_test - start.mean) @ start.whitener
            for label, centres in starts.items():
                stage = start.stages[-1]._replace(prototypes=np.array(centres))
                prototypes, _, descent = refine(start._replace(stages=[stage]), 1.0, 1e-7, 5000)
                logits = prototype_logits(Z_test, prototypes, np.bincount(labels), 1.0)
                predicted = logits.argmax(axis=1)
                rows.append((name, seed, label, descent.value, np.mean(predicted == y_test)))
    return pd.DataFrame(rows, columns=["data", "fold", "start", "free_energy", "accuracy"])
