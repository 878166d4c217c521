"""Fit and predict times on scikit-learn's wine and digits, with one BLAS thread and with two."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.datasets import load_digits, load_wine
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from benchmarks.common import time_best_run
from benchmarks.growth import ESTIMATORS


def measure(model: BaseEstimator, X, y) -> dict[str, float]:
    """Return a model's time to fit and predict with one BLAS thread and with two, and the ratio."""
    times = {1: np.inf, 2: np.inf}
    for n_threads in (1, 2) * 4:  # in turn, so that a drift in the machine's speed reaches both
        with threadpool_limits(n_threads):
            best = time_best_run(lambda: model.fit(X, y).predict(X), budget=0.5)
        times[n_threads] = min(times[n_threads], best)
    return {"one_thread": times[1], "two_threads": times[2], "ratio": times[2] / times[1]}


def run() -> pd.DataFrame:
    """Time each of our estimators on wine and digits, with one thread and with two."""
    datasets = {"wine": load_wine(return_X_y=True), "digits": load_digits(return_X_y=True)}
    return pd.DataFrame(
        {"model": type(model).__name__, "dataset": name, **measure(model, minmax_scale(X), y)}
        for model in ESTIMATORS
        if type(model).__module__.startswith("aecoc_nb")
        for name, (X, y) in datasets.items()
    )
