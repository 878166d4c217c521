"""Save a small fitted model of each estimator, with its output, for later releases to open."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import skops.io
from examples import ESTIMATORS, blobs
from sklearn.base import clone

import aecoc_nb

METHODS = ["decision_function", "predict_proba", "transform"]


def saved_rows():
    """The rows that the saved models were fitted to."""
    X, y = blobs(n_rows=30, n_features=3, n_classes=3)
    return X, np.array(["ash", "elm", "oak"])[y]


def save(folder):
    folder.mkdir(parents=True)  # never overwrite a release's models
    X, y = saved_rows()
    rows = X[:5] + 0.1
    models = {type(estimator).__name__: clone(estimator).fit(X, y) for estimator in ESTIMATORS}
    models["unsolved_stream"] = aecoc_nb.AECOCClassifier().partial_fit(X, y)
    models["paper_setting"] = aecoc_nb.AECOCClassifier(
        2, trace_weight=1, decoder="loss_weighted"
    ).fit(X, y)
    models["density_stream"] = aecoc_nb.AECOCClassifier(decoder="density").partial_fit(X, y)
    models["tuned_density"] = aecoc_nb.AECOCClassifierCV(decoder="density").fit(X, y)
    models["compact_density"] = models["tuned_density"].compact()
    models["adaptive_code"] = aecoc_nb.AECOCClassifier(code="adaptive", pooling=1).fit(X, y)
    few = np.unique(y, return_index=True)[1]  # one row a class, which is kept as a row
    models["short_classes"] = aecoc_nb.AECOCClassifier().fit(X[few], y[few])
    costs = pd.DataFrame([[0, 1, 2], [3, 0, 1], [1, 5, 0]], np.unique(y), np.unique(y))
    models["MinimumCostClassifier"] = aecoc_nb.MinimumCostClassifier(
        aecoc_nb.AECOCClassifier(), costs, abstain_cost=0.2
    ).fit(X, y)
    expected = {}
    for name, model in models.items():
        skops.io.dump(model, folder / f"{name}.skops", compression=8)
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=4))
        methods = [method for method in ["predict", *METHODS] if hasattr(model, method)]
        expected[name] = {method: getattr(model, method)(rows).tolist() for method in methods}
    (folder / "expected.json").write_text(json.dumps({"rows": rows.tolist(), "outputs": expected}))


if __name__ == "__main__":
    release = Path(__file__).parent / "saved_models" / aecoc_nb.__version__
    save(Path(sys.argv[1]) if len(sys.argv) > 1 else release)
