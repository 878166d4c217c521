"""A small part of the stored benchmarks is measured again. No time is ever compared."""

import os
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_wine

from aecoc_nb import AECOCClassifier
from aecoc_nb._study.cross_validation import score_fold

ROOT = Path(__file__).parents[2]
needs_data = pytest.mark.skipif("AECOC_DATA_DIR" not in os.environ, reason="needs the data sets")


@pytest.fixture(autouse=True)
def importable_benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def stored(name):
    return pd.read_csv(ROOT / f"benchmarks/results/{name}.csv")


def assert_as_stored(measured, name):
    expected = stored(name).query(f"dataset == '{measured.dataset[0]}'").reset_index(drop=True)
    expected = expected.drop(columns="seconds", errors="ignore").loc[measured.index]
    pd.testing.assert_frame_equal(measured, expected, rtol=0, atol=1e-3)  # less than one row


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/*.py")), ids=lambda path: path.stem)
def test_every_benchmark_imports(path):
    assert import_module(f"benchmarks.{path.stem}").__doc__


def test_accuracy_on_wine():
    measure = import_module("benchmarks.accuracy").measure
    assert_as_stored(measure("wine", *load_wine(return_X_y=True)), "accuracy")


@needs_data
def test_projections_on_glass():
    measured = import_module("benchmarks.projection").measure("glass")
    ours = measured[measured.model != "NCA"]  # where NCA stops depends on SciPy's version
    assert_as_stored(ours.drop(columns="seconds"), "projection")


def test_the_accuracy_stored_beside_each_estimators_times():
    growth = import_module("benchmarks.growth")
    fold = growth.problem(*growth.SHAPES["base"])
    measured = {
        type(estimator).__name__: score_fold(estimator, fold, False).scores["accuracy"]
        for estimator in growth.ESTIMATORS
    }
    expected = stored("growth").query("shape == 'base'").set_index("model").accuracy.to_dict()
    assert measured == pytest.approx(expected, abs=1.1e-3)  # two test rows


@needs_data
def test_the_accuracy_stored_beside_the_time_on_letter():
    common = import_module("benchmarks.common")
    scores = score_fold(AECOCClassifier(), next(common.folds(*common.load("letter")))).scores
    expected = stored("speed").set_index("case").accuracy["letter: fit"]
    assert scores["accuracy"] == pytest.approx(expected, abs=6e-4)  # two test rows
