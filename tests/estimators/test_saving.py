"""Models open in another process, and those of earlier releases still open."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from examples import ESTIMATORS, blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

RELEASED = sorted((Path(__file__).parents[1] / "saved_models").glob("*/*.[sp]*"))
PREDICT_FROM_FILES = """
import pathlib, pickle, sys
import joblib, numpy, pandas, skops.io

folder = pathlib.Path(sys.argv[1])
loaders = {
    ".pickle": lambda path: pickle.loads(path.read_bytes()),
    ".joblib": lambda path: joblib.load(path, mmap_mode="r"),
    ".skops": lambda path: skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path)),
}
for path in list(folder.glob("model*")):
    model = loaders[path.suffix](path)
    numpy.save(folder / f"output-{path.name}.npy", model.predict_proba(pandas.read_pickle(folder / "rows")))
"""


def test_round_trips_in_another_process(tmp_path):
    X, y = blobs()
    X, y = pd.DataFrame(X, columns=list("vwxyz")), pd.Series(np.array(list("abcd"))[y])
    X.to_pickle(tmp_path / "rows")
    models = [clone(estimator).fit(X, y) for estimator in ESTIMATORS]
    for k, model in enumerate(models):
        (tmp_path / f"model{k}.pickle").write_bytes(pickle.dumps(model))
        joblib.dump(model, tmp_path / f"model{k}.joblib")
        skops.io.dump(model, tmp_path / f"model{k}.skops")
        own_class = f"{type(model).__module__}.{type(model).__name__}"
        assert skops.io.get_untrusted_types(file=tmp_path / f"model{k}.skops") == [own_class]
    subprocess.run([sys.executable, "-c", PREDICT_FROM_FILES, tmp_path], check=True)
    for k, model in enumerate(models):
        for kind in ("pickle", "joblib", "skops"):
            output = np.load(tmp_path / f"output-model{k}.{kind}.npy")
            assert_allclose(output, model.predict_proba(X), rtol=1e-10)


def test_every_estimator_has_a_released_model():
    assert {type(estimator).__name__ for estimator in ESTIMATORS} <= {
        path.stem for path in RELEASED
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_released_models_still_open(path):
    if path.suffix == ".skops":
        ours = [
            name for name in skops.io.get_untrusted_types(file=path) if name.startswith("aecoc_nb.")
        ]
        model = skops.io.load(path, trusted=ours)
    else:
        model = pickle.loads(path.read_bytes())
    expected = json.loads((path.parent / "expected.json").read_text())
    rows, outputs = np.array(expected["rows"]), expected["outputs"][path.stem]
    assert_array_equal(model.predict(rows), outputs.pop("predict"))
    for method, output in outputs.items():
        assert_allclose(getattr(model, method)(rows), output, atol=1e-6)
    assert clone(model).get_params().keys() == model.get_params().keys()  # no parameter is missing
