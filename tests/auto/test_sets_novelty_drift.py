"""Sets for a rare class, explanations toward a class, novelty and drift."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from aecoc_nb import AutoAECOCClassifier


def test_a_rare_class_is_covered():
    rng = np.random.default_rng(0)
    labels = np.arange(31_500) % 50 == 0
    X = rng.normal(size=(31_500, 5)) + 0.6 * labels[:, None]
    model = AutoAECOCClassifier().fit(X[:1500], labels[:1500])
    for each in (model, model.compact()):
        sets, truth = each.predict_set(X[1500:]), labels[1500:]
        assert sets[~truth, 0].mean() == pytest.approx(0.9, abs=0.035)
        assert sets[truth, 1].mean() > 0.75  # its threshold rests on 15 rows
        assert sets[truth].any(axis=1).mean() > 0.95


def customers(n_rows, seed, first_day=0):
    rng = np.random.default_rng(seed)
    days = first_day + rng.integers(90, size=n_rows)
    table = pd.DataFrame(
        {
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "price": rng.lognormal(4, 0.6, n_rows).round(2),
            "tenure": rng.integers(1, 60, n_rows),
            "plan": rng.choice(["basic", "plus", "max", None], n_rows),
            "town": [f"t{k}" for k in rng.zipf(1.4, n_rows) % 500],
            "paper": rng.random(n_rows) < 0.3,
        }
    )
    return table, np.where(rng.logistic(size=n_rows) > table["tenure"] / 10 - 1, "left", "kept")


@pytest.fixture(scope="module")
def model():
    return AutoAECOCClassifier().fit(*customers(1200, 0)).compact()


def test_explanations_point_toward_the_class_that_is_named(model):
    table, _ = customers(100, 1)
    toward_leaving = model.explain(table, label="left")
    assert np.corrcoef(toward_leaving[:, 2], table["tenure"])[0, 1] < -0.9
    assert_allclose(model.explain(table, label="kept"), -toward_leaving, atol=1e-9)
    signs = np.where(model.predict(table) == "left", 1, -1)[:, None]
    assert_allclose(model.explain(table), signs * toward_leaving, atol=1e-9)
    with pytest.raises(ValueError, match=r"one of the classes \['kept', 'left'\]"):
        model.explain(table, label="gone")


@pytest.mark.parametrize("first_day", [150, 2000])
def test_a_later_date_is_neither_unusual_nor_drift(model, first_day):
    table, _ = customers(1000, 1, first_day)
    at_the_time = np.mean(model.novelty(customers(1000, 1)[0]) > 0.95)
    assert np.mean(model.novelty(table) > 0.95) == pytest.approx(at_the_time, abs=0.02)
    assert 0.01 < at_the_time < 0.09
    assert not model.drift(table)["changed"].any()


def test_novelty_in_a_wide_table():
    X = np.random.default_rng(0).normal(size=(900, 2100))
    X[:, 5] = 5
    model = AutoAECOCClassifier().fit(X[:300], X[:300, 0] > 0)
    outliers = X[300:320].copy()
    outliers[:, 5] = 5e6
    for each in (model, model.compact()):
        assert 0.01 < np.mean(each.novelty(X[300:]) > 0.95) < 0.09
        assert (each.novelty(outliers) > 0.95).all()


CHANGES = {
    "price": lambda table: 1.3 * table["price"],
    "plan": lambda table: table["plan"].replace("plus", "premium"),
    "town": lambda table: "new " + table["town"],
    "tenure": lambda table: table["tenure"].mask(table.index < 100),
    "joined": lambda table: table["joined"].mask(table.index < 100),
}


@pytest.mark.filterwarnings("ignore::aecoc_nb._tables.errors.ColumnWarning")
@pytest.mark.parametrize("name", CHANGES)
def test_drift_names_the_column_that_changed(model, name):
    table, _ = customers(1000, 1)
    drift = model.drift(table.assign(**{name: CHANGES[name]}))
    assert list(drift.index) == list(table)
    assert list(drift.index[drift["changed"]]) == [name] == [drift["shift"].idxmax()]
    assert drift["shift"].between(0, 1).all()


@pytest.mark.parametrize("n_rows", [1, 30, 1000, 30_000])
def test_unchanged_files_are_seldom_flagged(model, n_rows):
    flagged = [model.drift(customers(n_rows, seed)[0])["changed"].any() for seed in range(1, 21)]
    assert sum(flagged) <= 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_drift_in_a_wide_array(form):
    def rows(n_rows, seed):
        return np.random.default_rng(seed).poisson(0.3, size=(n_rows, 700)).astype(float)

    model = AutoAECOCClassifier().fit(form(rows(200, 0)), np.arange(200) % 2)
    assert sum(model.drift(form(rows(500, seed)))["changed"].any() for seed in range(1, 21)) <= 1
    shifted = rows(500, 1) + (np.arange(700) == 9)
    assert np.flatnonzero(model.drift(form(shifted))["changed"]).tolist() == [9]
