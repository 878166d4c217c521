"""No category, word or median is stored for the sake of one row, however it is repeated."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from aecoc_nb.tables import TableEncoder

RNG = np.random.default_rng(0)
SURNAMES = ["".join(letters) for letters in RNG.choice(list("abcdefghijklm"), (110, 9))]
PEOPLE = pd.DataFrame(
    {
        "name": [f"{'ann' if k % 2 else 'bob'} {name}" for k, name in enumerate(SURNAMES)],
        "family": ["smith", "jones"] * 50 + SURNAMES[100:],
        "age": RNG.normal(40, 9, 110),
    }
)
IS_ILL = np.arange(110) >= 100


def stored_surnames(encoder):
    letters = pickle.dumps(encoder).replace(b"\0", b"")  # NumPy gives each four bytes
    return [name for name in SURNAMES if name.encode() in letters]


@pytest.mark.parametrize("names", [list(PEOPLE), ["name"]])
def test_an_oversamplers_duplicates_count_once(names):
    rows = np.r_[:100, np.repeat(np.r_[100:110], 10)]
    encoder = TableEncoder("standard").fit(PEOPLE[names].iloc[rows], IS_ILL[rows])
    assert stored_surnames(encoder) == []
    expected = TableEncoder("standard").fit_transform(PEOPLE[names])
    assert_allclose(encoder.transform(PEOPLE), expected)


def test_a_large_weight_stores_no_surname():
    assert stored_surnames(TableEncoder().fit(PEOPLE, IS_ILL, np.full(110, 50))) == []


@pytest.mark.parametrize("scaling", ["min-max", "standard"])
def test_rows_of_zero_weight_have_no_effect(scaling):
    others = pd.DataFrame({"name": f"eve {SURNAMES[0]}", "family": SURNAMES[1], "age": range(300)})
    others["age"] = others["age"].astype(object).mask(others.index > 5, "unknown")
    weights = np.r_[np.ones(110), np.zeros(300)]
    encoder = TableEncoder(scaling).fit(pd.concat([PEOPLE, others]), sample_weight=weights)
    assert stored_surnames(encoder) == []
    assert_allclose(encoder.transform(PEOPLE), TableEncoder(scaling).fit_transform(PEOPLE))


@pytest.mark.parametrize("cell", [pd.Timestamp("1961-08-04"), 73.25])
@pytest.mark.parametrize("n_repeats", [1, 20])
def test_a_column_with_one_known_cell_is_left_out(cell, n_repeats):
    table = PEOPLE.assign(secret=pd.Series({109: cell})).iloc[[*range(109), *[109] * n_repeats]]
    encoder = TableEncoder().fit(table)
    assert encoder.left_out_ == {"secret": "under three rows have a value"}
    assert list(encoder.medians_) == ["age"]


def test_equal_rows_of_a_coarse_table_are_separate_evidence():
    shop = np.repeat(np.arange(30), 2)
    table, labels = pd.DataFrame({"shop": [f"s{k}" for k in shop]}), shop % 2
    weights = 3 + shop % 4
    weighted = TableEncoder("standard").fit(table, labels, weights)
    rows = np.repeat(np.arange(60), weights)
    copied = TableEncoder("standard").fit(table.iloc[rows], labels[rows])
    assert len(weighted.categories_["shop"]) == 30
    assert_allclose(weighted.transform(table), copied.transform(table))
    assert_allclose(copied.transform(table.iloc[rows]).std(axis=0), 1)
