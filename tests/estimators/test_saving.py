"""Models open in another process, and those of earlier releases still open."""

import json
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from examples import ESTIMATORS, blobs
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import Version
from save_models import saved_rows
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

from aecoc_nb import AECOCClassifier
from aecoc_nb._auto.ensemble import MEMBERS

RELEASED = sorted((Path(__file__).parents[1] / "saved_models").glob("*/*.[sp]*"))
# The last release without each estimator.
ADDED_AFTER = {"AnnealedAECOCClassifier": "0.1.0", "AutoAECOCClassifier": "0.2.0"}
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


@pytest.mark.parametrize("release", sorted({path.parent.name for path in RELEASED}))
def test_every_estimator_of_a_release_has_a_saved_model(release):
    later = {name for name, last in ADDED_AFTER.items() if Version(release) <= Version(last)}
    saved = {path.stem for path in RELEASED if path.parent.name == release}
    assert {type(estimator).__name__ for estimator in ESTIMATORS} - later <= saved


def load(path):
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        if path.suffix != ".skops":
            return pickle.loads(path.read_bytes())
        untrusted = skops.io.get_untrusted_types(file=path)
        return skops.io.load(path, [name for name in untrusted if name.startswith("aecoc_nb.")])


def test_the_newest_samples_have_every_member():
    newest = max(RELEASED, key=lambda path: Version(path.parent.name)).parent
    model = load(newest / "compact_auto_with_every_member.skops")
    assert model.members_ == [name for member in MEMBERS for name in member.names]


def file_name(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.parametrize("path", RELEASED, ids=file_name)
def test_released_models_still_open(path):
    expected = json.loads((path.parent / "expected.json").read_text())
    rows, outputs = np.array(expected["rows"]), expected["outputs"][path.stem]
    labels = outputs.pop("predict")
    model = load(path)
    for copy in (model, pickle.loads(pickle.dumps(model))):  # and once saved again
        assert_array_equal(copy.predict(rows), labels)
        for method, output in outputs.items():
            assert_allclose(getattr(copy, method)(rows), output, atol=1e-10)


@pytest.mark.parametrize("path", RELEASED, ids=file_name)
def test_released_models_are_whole(path):
    """They have every parameter and attribute that a fit gives today, and nothing left over."""
    model = load(path)
    refitted = clone(model).fit(*saved_rows())
    refitted = refitted.compact() if "compact" in path.stem else refitted
    assert model.get_params(deep=False).keys() == refitted.get_params(deep=False).keys()
    assert vars(model).keys() == vars(refitted).keys()


@pytest.mark.parametrize(
    "path", [p for p in RELEASED if p.stem in ("AECOCClassifier", "unsolved_stream")], ids=file_name
)
def test_released_streams_go_on(path):
    X, y = saved_rows()
    more, labels = blobs(1, n_rows=20, n_features=3)
    labels = np.array(["ash", "elm", "oak", "yew"])[labels]  # one class is new
    old_defaults = {"alpha": 0.1, "decoder": "coupling"}
    settings = old_defaults if Version(path.parent.name) < Version("0.3.0") else {}
    expected = AECOCClassifier(**settings).fit(np.vstack([X, more]), np.append(y, labels))
    assert_allclose(load(path).partial_fit(more, labels).coef_, expected.coef_, atol=1e-8)


def test_a_parameter_that_a_file_lacks_takes_its_default(estimator):
    state = estimator.fit(*blobs()).__getstate__()
    del state["verbose"]
    loaded = type(estimator).__new__(type(estimator))
    loaded.__setstate__(state)
    assert clone(loaded).get_params()["verbose"] is False
