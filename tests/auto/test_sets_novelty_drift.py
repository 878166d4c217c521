"""Sets for a rare class, explanations toward a class, novelty and drift."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from save_models import mixed_table, saved_rows
from scipy import sparse

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._auto import fitting
from aecoc_nb._auto.features import FeatureBuilder
from aecoc_nb.tables import load_model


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


LATIN, CYRILLIC, GREEK = "abcdefghijklmnop", "абвгдежзиклмнопр", "αβγδεζηθικλμνξοπ"
WORDS = np.array([*map("".join, np.random.default_rng(0).choice(list(LATIN), (2000, 6)))])


def write_reviews(rng, n_rows):
    """Make texts whose words have a long tail, as a language's do."""
    return [" ".join(WORDS[rng.zipf(1.3, rng.integers(6, 16)) % 2000]) for _ in range(n_rows)]


def transliterate(texts, letters):
    """Write some texts in another alphabet."""
    return texts.str.translate(str.maketrans(LATIN, letters))


def orders(n_rows, seed):
    """Make a table with a column of every kind, each of an awkward shape."""
    rng = np.random.default_rng(seed)
    days = pd.to_timedelta(rng.integers(15_000, size=n_rows), "D")
    return pd.DataFrame(
        {
            "shop": WORDS[rng.integers(200, size=n_rows)],
            "code": rng.integers(3, size=n_rows),
            "refund": rng.lognormal(3, 1, n_rows) * (rng.random(n_rows) < 0.1),
            "weight": [f"{kilos:.1f} kg" for kilos in rng.uniform(1, 9, n_rows)],
            "born": pd.Timestamp("1960-01-01") + days,
            "review": write_reviews(rng, n_rows),
        }
    )


@pytest.fixture
def fit_profile_only(monkeypatch):
    """Give a function that fits a model which can test for drift, and has no members."""
    nothing = FeatureBuilder(np.zeros(0, int), None)
    monkeypatch.setattr(fitting, "fit_ensemble", lambda *_: (None, []))
    monkeypatch.setattr(fitting, "calibrate_confidence", lambda model, *_: model)
    monkeypatch.setattr(
        fitting,
        "fit_features",
        lambda X, kept, tokens, rows, _: (nothing.replace(encoders=list(tokens)), rows),
    )

    def fit(X, groups=None):
        return AutoAECOCClassifier().fit(X, np.arange(X.shape[0]) // 4 % 2, groups=groups)

    return fit


@pytest.fixture(scope="module")
def order_model():
    table = orders(1200, 0)
    return AutoAECOCClassifier().fit(table, table["code"] > 0).compact()


LARGE_CHANGES = {  # the column, its new values, and the least shift
    "one shop": ("shop", lambda shops: WORDS[np.full(len(shops), 150)], 0.9),
    "one shop grows": ("shop", lambda shops: shops.mask(shops.index < 120, WORDS[7]), 0.15),
    "a far code": ("code", lambda codes: codes.replace(2, 999), 0.25),
    "a near code": ("code", lambda codes: codes.replace(1, 1.2), 0.25),
    "cents": ("refund", lambda refunds: 100 * refunds, 0.07),
    "thousands": ("refund", lambda refunds: refunds / 1000, 0.07),
    "earlier": ("born", lambda days: days - pd.DateOffset(years=50), 0.9),
    "a placeholder": ("born", lambda _: pd.Timestamp("1900-01-01"), 0.9),
    "the epoch": ("born", lambda days: days.mask(days.index < 200, "1970-01-01"), 0.15),
    "Cyrillic": ("review", lambda texts: transliterate(texts, CYRILLIC), 0.9),
    "other known words": ("review", lambda texts: texts.str.replace(WORDS[1], WORDS[9]), 0.1),
}


@pytest.mark.filterwarnings("error", "ignore:.*far outside the training rows")
@pytest.mark.parametrize("change", LARGE_CHANGES)
def test_drift_sees_a_large_change_in_any_kind_of_column(order_model, change):
    name, alter, min_shift = LARGE_CHANGES[change]
    table = orders(600, 1)
    drift = order_model.drift(table.assign(**{name: alter(table[name])}))
    assert list(drift.index[drift["changed"]]) == [name]
    assert drift["shift"][name] > min_shift


def test_unknown_units_and_categories_are_drift_and_are_warned_of(order_model):
    table = orders(600, 1)
    table = table.assign(weight=table["weight"].str.replace("kg", "lb"), shop="new" + table["shop"])
    with pytest.warns(UserWarning, match="'weight'|'shop'") as caught:
        drift = order_model.drift(table)
    assert len(caught) == 2
    assert list(drift.index[drift["changed"]]) == ["shop", "weight"]
    assert (drift["shift"][["shop", "weight"]] > 0.8).all()


def test_a_text_in_another_language_is_unusual(order_model):
    table = orders(600, 1)
    assert 0.02 < np.mean(order_model.novelty(table) > 0.95) < 0.08
    for letters in (CYRILLIC, GREEK, LATIN[::-1]):
        foreign = table.assign(review=transliterate(table["review"], letters))
        assert np.mean(order_model.novelty(foreign) > 0.95) > 0.95
    assert order_model.novelty(foreign.iloc[0].to_dict()) > 0.95


def test_drift_sees_other_units_in_a_sparse_matrix(fit_profile_only):
    rng = np.random.default_rng(0)
    old, new = rng.lognormal(size=(2, 600, 50)) * (rng.random((2, 600, 50)) < 0.2)
    new[:, 9] *= 100
    drift = fit_profile_only(sparse.csr_array(old)).drift(sparse.csr_array(new))
    assert np.flatnonzero(drift["changed"]).tolist() == [9]


def test_drift_is_seen_among_a_few_large_groups(fit_profile_only):
    old, new = np.random.default_rng(0).normal(size=(2, 1000, 3))
    drift = fit_profile_only(old, groups=np.arange(1000) % 8).drift(new + np.array([2, 0, 0]))
    assert drift["changed"].tolist() == [True, False, False]


def test_drift_is_seen_among_many_empty_forms(fit_profile_only):
    old, new = np.random.default_rng(0).normal(size=(2, 1000, 3))
    new[:, 0] += 1
    old[:300] = new[:300] = 0
    assert fit_profile_only(old).drift(new)["changed"].tolist() == [True, False, False]


def draw_unchanged(shape, rng):
    """Draw a table of some shape, and its groups if it has any."""
    n_rows = 100 if shape in ("duplicates", "groups") else 300
    n_categories = 100 if shape == "rare categories" else 20
    categories = WORDS[rng.integers(n_categories, size=n_rows)]
    table = pd.DataFrame({"kind": categories, "size": rng.normal(size=n_rows)})
    if shape == "duplicates":
        return table.assign(cost=rng.lognormal(size=n_rows)).loc[table.index.repeat(4)], None
    if shape == "groups":
        groups = table.index.repeat(rng.geometric(0.2, n_rows))
        table = table.assign(is_rare=rng.random(n_rows) < 0.01).loc[groups]
        return table.assign(pulse=rng.normal(size=len(groups))), groups
    return table, None


@pytest.mark.filterwarnings("ignore::aecoc_nb._tables.errors.ColumnWarning")
@pytest.mark.parametrize("shape", ["20 categories", "rare categories", "duplicates", "groups"])
def test_under_one_unchanged_table_in_twenty_is_flagged(fit_profile_only, shape):
    rng, flagged = np.random.default_rng(0), []
    for _ in range(20):
        model = fit_profile_only(*draw_unchanged(shape, rng))
        new = pd.concat([draw_unchanged(shape, rng)[0] for _ in range(4)])
        flagged.append(model.drift(new)["changed"].any())
    assert sum(flagged) <= 1


def test_the_profile_keeps_nothing_of_two_groups(fit_profile_only):
    table, groups = orders(600, 0), np.arange(600) // 30
    is_private = groups < 2
    table.loc[is_private, ["shop", "review"]] = "secret"
    table.loc[is_private, "refund"] = 1e6 + np.arange(60) % 2
    table.loc[is_private, "born"] = pd.Timestamp("2030-01-01") + pd.to_timedelta(range(60), "D")
    profile = fit_profile_only(table, groups)._profile
    assert not any("secret" in cuts.tolist() for cuts in profile.cuts)
    assert max(cuts.max(initial=0) for cuts in profile.cuts if cuts.dtype == float) < 0.9e6
    assert profile.periods["born"][1] < (pd.Timestamp("2025") - pd.Timestamp("1970")).days


@pytest.mark.filterwarnings("ignore")
def test_a_profile_from_an_earlier_release_still_reports_drift():
    folder = Path(__file__).parents[1] / "saved_models"
    model = pickle.loads((folder / "0.4.0/AutoAECOCClassifier.pickle").read_bytes())
    X, _ = saved_rows()
    assert not model.drift(X)["changed"].any()
    assert model.drift(X + np.array([50, 0, 0]))["changed"].tolist() == [True, False, False]

    model = load_model(folder / "command/0.4.0/model.skops").estimator_
    table = mixed_table().drop(columns="kind")
    assert not model.drift(table)["changed"].any()
    drift = model.drift(table.assign(soil="sand", plot="plot z"))
    assert list(drift.index[drift["changed"]]) == ["soil", "plot"]
