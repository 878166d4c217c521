"""A value means the same however a file writes it, in the command and in Python."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal

from aecoc_nb._command.labelled import make_table, read_labelled
from aecoc_nb._persist.model_file import read_model
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb.tables import load_model, read_table, save_model

RNG = np.random.default_rng(0)
AMOUNTS = RNG.integers(1_000, 200_000, 60)
KINDS = np.where(AMOUNTS > 100_000, "large", "small")


def write_amounts(texts):
    pd.DataFrame({"amount": texts, "kind": KINDS}).to_csv("t.csv", sep=";", index=False)


def predict(model, cells):
    return model.predict_proba(pd.DataFrame({"amount": cells}))


@pytest.mark.parametrize(
    ("model", "flags", "mark", "numbers"),
    [
        ("auto", "--decimal , --thousands .", ".", AMOUNTS),
        ("lda", "--thousands ,", ",", AMOUNTS),
        ("lda", "--decimal ,", ",", AMOUNTS / 1000),
    ],
)
def test_the_marks_are_saved_with_the_column(command, tmp_path, model, flags, mark, numbers):
    texts = [f"{amount:,}".replace(",", mark) for amount in AMOUNTS]
    write_amounts(texts)
    command(f"fit t.csv {flags} --model {model} --out m.skops")
    save_model(load_model("m.skops"), "again.skops")
    for loaded in map(load_model, ["m.skops", "again.skops"]):
        expected = predict(loaded, numbers)
        assert_array_equal(predict(loaded, texts), expected)
        assert_array_equal(predict(loaded, [str(float(one)) for one in numbers]), expected)
        assert_allclose(predict(loaded, texts[:1]), expected[:1], atol=1e-6)


def test_units_and_missing_codes_under_saved_marks(command):
    texts = [f"{amount / 1000:.3f} kg".replace(".", ",") for amount in AMOUNTS]
    write_amounts(texts)
    command("fit t.csv --decimal , --thousands . --missing=-9,5 --model lda --out m.skops")
    model = load_model("m.skops")
    read = read_table("t.csv", decimal=",", thousands=".")
    assert_array_equal(predict(model, read["amount"][:1]), predict(model, AMOUNTS[:1] / 1000))
    for code in ("-9,50", "-9.5", -9.5):
        assert_array_equal(predict(model, [code]), predict(model, [np.nan]))


def test_a_file_that_holds_its_marks_and_scales_apart(command, tmp_path):
    write_amounts(AMOUNTS)
    for name in ("auto", "lda"):
        command(f"fit t.csv --model {name} --out m.skops")
        content = skops.io.load("m.skops", trusted=skops.io.get_untrusted_types(file="m.skops"))
        apart = {"format": 2, "decimal": ",", "thousands": ".", "scales": {"amount": [0, 10]}}
        skops.io.dump(content | apart, "m.skops")
        model = read_model(tmp_path / "m.skops").model
        with pytest.warns(UserWarning, match="far outside"):
            assert_array_equal(predict(model, ["184.361"]), predict(model, [184_361]))


MONTHS = pd.period_range("2019-01", "2020-12", freq="M").repeat(2)


def read_times(cells):
    table = pd.DataFrame({"when": cells, "x": RNG.normal(size=48), "kind": ["a", "b"] * 24})
    return make_table(table, "t", ReadOptions(time="when")).times


@pytest.mark.parametrize(
    "cells",
    [
        MONTHS.strftime("%m.%Y"),
        MONTHS.strftime("%m.%Y").astype(float),
        MONTHS.strftime("%m%Y").astype(int),
        MONTHS.strftime("%m/%Y"),
        MONTHS.strftime("%Y.%m").astype(float),
        [f"{month.year}.{month.month}" for month in MONTHS],
        [f"{4 * month.month}.{month.year}" for month in MONTHS],
        [f"{month.year}.{4 * month.month + 2}" for month in MONTHS],
        [f"{month.year}.{5 * month.month - 5}" for month in MONTHS],
        [f"{month.year}{4 * month.month}" for month in MONTHS],
        [month.year + (4 * month.month + 2) / 100 for month in MONTHS],
        MONTHS.strftime("%Y%m%d").astype(int),
        MONTHS.to_timestamp().astype("datetime64[s]").astype(int),
        2000 + np.arange(48) // 2,
        41_050 + np.arange(48) // 2,
        101 + np.arange(48) // 2 * 37,
        2019 + np.arange(48) // 2 / 4,
        np.arange(48) // 2 / 10,
    ],
)
def test_periods_are_put_in_order_of_time(cells):
    assert_array_equal(np.unique(read_times(cells), return_inverse=True)[1], np.arange(48) // 2)


@pytest.mark.parametrize(
    "spelling", ["%m.%y", "%d%m%Y", "%m%d%Y", "%d%m%y", "01%m%y", "%m%d%y", "%m%y"]
)
def test_dates_that_would_be_sorted_as_numbers_are_refused(spelling):
    with pytest.raises(ValueError, match="such as 2024-03-19"):
        read_times(MONTHS.strftime(spelling))


def test_weeks_that_may_have_lost_a_zero_are_refused():
    with pytest.raises(ValueError, match="one order as numbers and in another"):
        read_times(np.resize([2023.5, 2023.6, 2023.52], 48))


@pytest.mark.parametrize("model", ["auto", "lda"])
def test_percentages_for_plain_numbers_get_a_warning(command, model):
    write_amounts(AMOUNTS // 2000)
    command(f"fit t.csv --model {model} --folds 2 --out m.skops")
    write_amounts([f"{amount // 2000}%" for amount in AMOUNTS])
    assert "has percentages" in command("predict m.skops t.csv --out p.csv")
    for cells in (["74%"], ["-3.5 %"], [74, "120%"]):
        with pytest.warns(UserWarning, match="has percentages"):
            predict(load_model("m.skops"), cells)


def join_tables(folder, *labels):
    paths = [folder / f"{k}.csv" for k in range(len(labels))]
    for path, names in zip(paths, labels, strict=True):
        table = pd.DataFrame({"x": RNG.normal(size=12), "kind": names * (12 // len(names))})
        table.to_csv(path, index=False)
    return read_labelled(paths, ReadOptions())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["0", "1"], ["False", "True"]),
        (["no", "yes"], ["0.0", "1.0"]),
        (["N", "Y"], ["FALSE", "TRUE"]),
        (["ash", "elm", "oak"], ["Ash", "ELM", "oak"]),
    ],
)
def test_tables_that_spell_their_classes_differently_share_them(tmp_path, first, second):
    table = join_tables(tmp_path, first, second)
    assert table.classes == first
    assert_array_equal(table.labels[:12], table.labels[12:])


def test_classes_that_cannot_be_matched(tmp_path):
    with pytest.raises(ValueError, match=r"'1', '2' in 0.csv, but 'no', 'yes' in 1.csv"):
        join_tables(tmp_path, ["1", "2"], ["no", "yes"])
    assert join_tables(tmp_path, ["1", "2"], ["other"]).classes == ["1", "2", "other"]
    assert join_tables(tmp_path, ["no", "off"], ["on"]).classes == ["no", "off", "on"]


def test_a_column_of_words_for_missing_is_named_with_a_remedy_that_works(command):
    table = pd.DataFrame({"x": AMOUNTS, "allergy": ["None", "NA", "-"] * 20, "kind": KINDS})
    table.to_csv("t.csv", index=False)
    line = "fit t.csv --model lda --out m.skops"
    printed = " ".join(command(line).split())
    assert "may mean missing" in printed and "use --categorical allergy" in printed
    assert "Read as categories: 'allergy' (3 features)" in command(f"{line} --categorical allergy")
