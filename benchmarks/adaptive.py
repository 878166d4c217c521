"""The adaptive code beside one-vs-one, under both decoders, on the two sets with most classes.

The folds and scaling are `common.iter_scaled_folds`.
"""

import pandas as pd

from aecoc_nb import AECOCClassifier
from benchmarks.common import iter_scaled_folds, load_study_dataset

DIMENSIONS = {"letter": [2, 5, 10, 16], "plants_margin": [2, 5, 10, 20, 64]}


def measure(name: str, d: int, code: str) -> dict:
    """Return a code's mean length and accuracy under two decoders, for one data set and dimension."""
    rows = []
    for X, y, X_test, y_test in iter_scaled_folds(*load_study_dataset(name)):
        model = AECOCClassifier(d, alpha=0.1, code=code).fit(X, y)
        row = {"columns": model.code_book_.shape[1]}
        for decoder in ("coupling", "density"):
            row[decoder] = model.set_params(decoder=decoder).score(X_test, y_test)
        rows.append(row)
    return {"dataset": name, "d": d, "code": code, **pd.DataFrame(rows).mean()}


def run() -> pd.DataFrame:
    """Compare the adaptive code with one-vs-one on each data set and dimension."""
    return pd.DataFrame(
        measure(name, d, code)
        for name, dimensions in DIMENSIONS.items()
        for d in dimensions
        for code in ("one_vs_one", "adaptive")
    )
