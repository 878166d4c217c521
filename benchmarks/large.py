"""AutoAECOCClassifier as the rows grow, beside LightGBM. Each time is that of one fit, on one thread.

The airline table is whole, with a third held out. The others are generated: 100 features, of which
ten make three classes through a few curves and interactions.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._study.cross_validation import Fold
from benchmarks.common import (
    fit_and_score,
    iter_whole_table_folds,
    load_whole_table,
    tabarena_error,
)
from benchmarks.peers import make_quick_peers, make_table_peers


def make_nonlinear_classes(n_rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Generate three classes that depend nonlinearly on ten of 100 Gaussian features."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, 100), dtype=np.float32)
    x = X.T
    scores = [
        x[0] * x[1] + x[2],
        np.sin(2 * x[3]) + (x[4] > 0.5) - x[5],
        np.abs(x[6] + x[7]) + x[8] * x[9] - 1,
    ]
    return X, np.argmax(2 * np.array(scores) + rng.gumbel(size=(3, n_rows)), axis=0)


def iter_cases() -> Iterator[tuple[str, Fold, object]]:
    """Yield the name, the fold and the LightGBM peer of each large problem."""
    airline = load_whole_table("customer_satisfaction_in_airline")
    fold = next(iter_whole_table_folds(*airline, max_rows=10**6))
    yield "airline", fold, make_table_peers()["LightGBM"]
    for n_rows in (10_000, 100_000, 1_000_000):
        fold = Fold(*make_nonlinear_classes(n_rows, 0), *make_nonlinear_classes(20_000, 1))
        yield "generated", fold, make_quick_peers()["LightGBM"]


def run() -> pd.DataFrame:
    """Compare AutoAECOCClassifier with LightGBM on each large problem."""
    rows = []
    for case, fold, peer in iter_cases():
        for name, estimator in {
            "AutoAECOCClassifier": AutoAECOCClassifier(),
            "LightGBM": peer,
        }.items():
            model, scores = fit_and_score(estimator, fold)
            members = ", ".join(getattr(model, "members_", []))
            metrics = {"error": tabarena_error(model, *fold[2:]), **scores, "members": members}
            rows.append({"case": case, "rows": len(fold[1]), "model": name, **metrics})
    return pd.DataFrame(rows)
