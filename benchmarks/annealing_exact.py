"""How exact the annealed linear classifier is at its default tolerance, and the memory it needs.

On the first fold of each standardised data set: the peak memory of a default fit, and then, refitted
with the chosen temperature given as a number, the largest difference between its posteriors and those
of LogisticRegression solved to 1e-10, over training and test rows.
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from aecoc_nb.annealing import AnnealedLinearClassifier
from benchmarks.annealing import standardised_folds
from benchmarks.common import ALL_SETS, load, peak_mb


def run() -> pd.DataFrame:
    rows = []
    for name in ALL_SETS:
        X, y, X_test, _ = next(standardised_folds(*load(name)))
        model = AnnealedLinearClassifier(alpha=1)  # a number, so that it adds no scaling
        memory = peak_mb(partial(model.fit, X, y))
        temperature = model.temperature_
        model.set_params(temperature=temperature).fit(X, y)
        exact = LogisticRegression(C=1 / (len(y) * temperature), solver="newton-cg", tol=1e-10)
        both = np.vstack([X, X_test])
        error = abs(model.predict_proba(both) - exact.fit(X, y).predict_proba(both)).max()
        rows.append((name, temperature, error, memory))
    return pd.DataFrame(rows, columns=["data", "temperature", "posterior_error", "peak_mb"])
