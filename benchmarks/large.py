"""AutoAECOCClassifier as the rows grow, beside LightGBM. Each time is that of one fit, on one thread.

The airline table is whole, with a third held out. The others are generated: 100 features, of which
ten make three classes through a few curves and interactions.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._study.cross_validation import Fold
from benchmarks.common import error_of, fit_and_score, load_whole, whole_folds
from benchmarks.peers import quick_peers, table_peers


def curves(n_rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, 100), dtype=np.float32)
    x = X.T
    scores = [
        x[0] * x[1] + x[2],
        np.sin(2 * x[3]) + (x[4] > 0.5) - x[5],
        np.abs(x[6] + x[7]) + x[8] * x[9] - 1,
    ]
    return X, np.argmax(2 * np.array(scores) + rng.gumbel(size=(3, n_rows)), axis=0)


def cases() -> Iterator[tuple[str, Fold, object]]:
    airline = load_whole("customer_satisfaction_in_airline")
    yield "airline", next(whole_folds(*airline, most_rows=10**6)), table_peers()["LightGBM"]
    for n_rows in (10_000, 100_000, 1_000_000):
        yield "generated", Fold(*curves(n_rows, 0), *curves(20_000, 1)), quick_peers()["LightGBM"]


def run() -> pd.DataFrame:
    rows = []
    for case, fold, peer in cases():
        for name, estimator in {
            "AutoAECOCClassifier": AutoAECOCClassifier(),
            "LightGBM": peer,
        }.items():
            model, scores = fit_and_score(estimator, fold)
            members = ", ".join(getattr(model, "members_", []))
            found = {"error": error_of(model, *fold[2:]), **scores, "members": members}
            rows.append({"case": case, "rows": len(fold[1]), "model": name, **found})
    return pd.DataFrame(rows)
