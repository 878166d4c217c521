"""AECOCClassifierCV beside GridSearchCV over the same grid, and beside LDA on many small classes.

The method is that of `speed`.
"""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV

from aecoc_nb import AECOCClassifier, AECOCClassifierCV
from benchmarks.common import make_gaussian_classes
from benchmarks.speed import time_against_peer, time_fit_and_predict


def time_against_grid_search(n_classes: int) -> dict:
    """Time AECOCClassifierCV against GridSearchCV over the same twelve candidates."""
    X, y = make_gaussian_classes(200_000, 64, n_classes)
    grid = {"alpha": [0.1, 10.0], "pooling": [0.0, 0.5, 1.0], "n_components": [3, n_classes - 1]}
    ours = AECOCClassifierCV(
        grid["n_components"], alphas=grid["alpha"], poolings=grid["pooling"], decoder="coupling"
    )
    search = GridSearchCV(AECOCClassifier(decoder="coupling"), grid)
    case = f"CV, 200,000 × 64, {n_classes} classes, 12 candidates: fit"
    return time_against_peer(case, lambda: ours.fit(X, y), "GridSearchCV", lambda: search.fit(X, y))


def time_model_selection() -> Iterator[dict]:
    """Time the built-in search against GridSearchCV, and against LDA on 100 classes."""
    yield from map(time_against_grid_search, [10, 26])
    train = make_gaussian_classes(10_000, 64, 100)
    test = make_gaussian_classes(20_000, 64, 100, seed=1)
    lda = LinearDiscriminantAnalysis()
    for name, model in {"CV": AECOCClassifierCV(), "defaults": AECOCClassifier()}.items():
        yield next(
            time_fit_and_predict(f"{name}, 100 Gaussian classes", model, "LDA", lda, *train, *test)
        )


def time_doubled_features() -> dict:
    """Time AECOCClassifierCV on 3,000 features against itself on 1,500."""
    narrow, wide = (
        partial(AECOCClassifierCV().fit, *make_gaussian_classes(3000, n_features, 5, spread=0.1))
        for n_features in (1500, 3000)
    )
    return time_against_peer(
        "CV, 3,000 × 3,000, 5 classes: fit", wide, "itself on 3,000 × 1,500", narrow
    )


def run() -> pd.DataFrame:
    """Collect the timings of hyperparameter selection in one table."""
    return pd.DataFrame([*time_model_selection(), time_doubled_features()])
