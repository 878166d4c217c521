"""Save small fitted models, with their outputs, for later releases to open."""

import json
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import skops.io
from examples import ESTIMATORS, blobs
from sklearn.base import clone

import aecoc_nb
from aecoc_nb import AECOCClassifier, AutoAECOCClassifier, MinimumCostClassifier
from aecoc_nb._command.main import main
from aecoc_nb.tables import load_model, save_model

METHODS = ["predict", "decision_function", "predict_proba", "transform", "predict_set", "novelty"]


def saved_rows():
    """Return the rows that the saved models were fitted to."""
    X, y = blobs(n_rows=30, n_features=3, n_classes=3)
    return X, np.array(["ash", "elm", "oak"])[y]


def keep_all(trials, rows):
    """Finish every member, whatever its trial showed."""
    return [trial.member for trial in trials]


def fitted_models(X, y):
    """Fit one of each estimator, and others that between them hold every kind of saved state."""
    models = {}
    for estimator in ESTIMATORS:
        name = type(estimator).__name__
        models[f"{name}_coupling" if name in models else name] = clone(estimator).fit(X, y)
    models["unsolved_stream"] = AECOCClassifier().partial_fit(X, y)
    paper = AECOCClassifier(2, alpha=0.1, trace_weight=1, decoder="loss_weighted")
    models["paper_setting"] = paper.fit(X, y)
    models["compact_density"] = models["AECOCClassifierCV"].compact()
    adaptive = AECOCClassifier(code="adaptive", pooling=1, decoder="coupling")
    models["adaptive_code"] = adaptive.fit(X, y)
    few = np.unique(y, return_index=True)[1]  # one row a class, which is kept as a row
    models["short_classes"] = AECOCClassifier().fit(X[few], y[few])
    costs = pd.DataFrame([[0, 1, 2], [3, 0, 1], [1, 5, 0]], np.unique(y), np.unique(y))
    cautious = MinimumCostClassifier(AECOCClassifier(), costs, abstain_cost=0.2)
    models["MinimumCostClassifier"] = cautious.fit(X, y)

    models["compact_auto"] = models["AutoAECOCClassifier"].compact()
    deciding = MinimumCostClassifier(AutoAECOCClassifier(), costs).fit(X, y)
    models["compact_auto_with_costs"] = deciding.compact()
    with patch("aecoc_nb._auto.ensemble.select_members", keep_all):
        models["auto_with_every_member"] = AutoAECOCClassifier().fit(X, y)
    models["compact_auto_with_every_member"] = models["auto_with_every_member"].compact()
    models["auto_with_encoder"] = AutoAECOCClassifier().fit(np.where(X > 1, np.nan, X), y)
    with patch("aecoc_nb._auto.kernel_member.MAX_REGION_ROWS", 20):
        models["auto_with_regions"] = AutoAECOCClassifier().fit(X, y)
    with patch("aecoc_nb._auto.features.MAX_UNSCREENED_FEATURES", 2):
        models["auto_with_ridges"] = AutoAECOCClassifier().fit(X, y)
    models["auto_with_ridge_member"] = AutoAECOCClassifier(members=["ridge"]).fit(X, y)
    models["compact_auto_with_ridge_member"] = models["auto_with_ridge_member"].compact()
    return models


def save_estimators(folder):
    """Write each fitted model as a skops file and a pickle, with the outputs that it must keep."""
    folder.mkdir(parents=True)  # never overwrite a release's models
    X, y = saved_rows()
    rows = X[:5] + 0.1
    expected = {}
    for name, model in fitted_models(X, y).items():
        skops.io.dump(model, folder / f"{name}.skops", compression=8)
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=4))
        methods = [method for method in METHODS if hasattr(model, method)]
        expected[name] = {method: getattr(model, method)(rows).tolist() for method in methods}
    (folder / "expected.json").write_text(json.dumps({"rows": rows.tolist(), "outputs": expected}))


def mixed_table(n_rows=72):
    """Make a table with a column of every kind, each of which tells a little about the label."""
    rng = np.random.default_rng(0)
    kind = np.arange(n_rows) % 3
    hints = (kind + rng.poisson(0.5, size=(6, n_rows))) % 3
    days = 120 * hints[0] + rng.integers(100, size=n_rows)
    words = rng.choice(["tall", "old", "split", "mossy", "leaning", "bare"], size=(n_rows, 2))
    places = np.array(["by the road", "in the wood", "on the hill"])[hints[1]]
    return pd.DataFrame(
        {
            "id": [f"T{row:03}" for row in range(n_rows)],
            "girth": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(5 + kind).round(2)),
            "planted": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "visit": [f"{1 + hours}:{rng.integers(60):02}" for hours in hints[2]],
            "pruned": np.where(hints[3] == 0, "yes", "no"),
            "soil": np.array(["clay", "chalk", "peat"])[hints[4]],
            "plot": [f"plot {letter}" for letter in np.resize(list("abcdefghijklmn"), n_rows)],
            "note": [" ".join([*pair, place]) for pair, place in zip(words, places, strict=True)],
            "kind": np.array(["ash", "elm", "oak"])[kind],
        }
    )


def save_command_model(folder):
    """Fit a model with the command, and write it with a table and that table's predictions."""
    folder.mkdir(parents=True)
    table = mixed_table()
    model, new, predictions = (
        folder / name for name in ("model.skops", "table.csv", "predictions.csv")
    )
    table[-12:].drop(columns="kind").to_csv(new, index=False)
    with TemporaryDirectory() as scratch:
        table[:-12].to_csv(f"{scratch}/trees.csv", index=False)
        costs = ["--positive", "oak", "--miss-cost", "3"]
        with patch("aecoc_nb._auto.ensemble.select_members", keep_all):
            assert main(["fit", f"{scratch}/trees.csv", *costs, "--out", str(model)]) == 0
    assert main(["predict", str(model), str(new), "--out", str(predictions)]) == 0


def save_model_with_encoder(folder):
    """Write a model that reads every kind of part, with its probabilities. It needs the extra [text]."""
    folder.mkdir(parents=True)
    table = mixed_table()
    X, y = table.drop(columns=["id", "kind"]), table["kind"]
    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    model = AutoAECOCClassifier(members=["ridge"], text_model=encoder).fit(X[:-12], y[:-12])
    save_model(model.compact(), folder / "model.skops")
    probabilities = load_model(folder / "model.skops").predict_proba(X[-12:])
    (folder / "expected.json").write_text(json.dumps(probabilities.tolist()))


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "saved_models"
    save_estimators(root / aecoc_nb.__version__)
    save_command_model(root / "command" / aecoc_nb.__version__)
    save_model_with_encoder(root / "text_model" / aecoc_nb.__version__)
