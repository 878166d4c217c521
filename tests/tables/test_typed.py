"""The steps from cells to features, one at a time: parsing, inferring kinds, and encoding."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from aecoc_nb import AECOCClassifier, AutoAECOCClassifier, MinimumCostClassifier
from aecoc_nb._tables.columns import CategoryIndex, ColumnType, parse_column, to_text
from aecoc_nb._tables.features import fit_column_encoder
from aecoc_nb._tables.ids import is_row_id
from aecoc_nb._tables.model_input import convert_records
from aecoc_nb._tables.support import Support, compute_support
from aecoc_nb._tables.typed import type_column, type_training_table
from aecoc_nb.tables import TableEncoder, load_model, read_table

SITES = pd.DataFrame({"site": ["north", "south"] * 3, "mass": [1, None, 5, 2, 3, 4]})


def parse(cells, kind):
    return parse_column(pd.Series(cells, name="x"), ColumnType(kind))


def fit_encoder(cells, kind):
    support = Support.of_unrelated_rows(len(cells))
    return fit_column_encoder(parse(cells, kind), support)


def type_frame(frame):
    labels, weights = np.zeros(len(frame), int), np.ones(len(frame))
    return type_training_table([frame[name] for name in frame], labels, weights, stated={})[0]


def test_cells_of_any_type_become_text():
    mixed = pd.Series([3.0, " a ", None, True, 1, [1, 2], "?"])
    assert list(to_text(mixed)) == ["3", "a", "", "True", "1", "[1, 2]", ""]


def test_a_cell_gives_a_number_a_word_both_or_neither():
    rooms = parse(["1", "4+", "n/a", "studio", np.inf], "numbers")
    assert_allclose(rooms.numbers, [1, 4, np.nan, np.nan, np.nan])
    assert rooms.texts() == ["", "+", "", "studio", "inf"]
    assert list(rooms.is_missing()) == [False, False, True, False, False]
    assert_allclose(parse(["1,5", "2"], "numbers").numbers, [1.5, 2])
    with pytest.raises(ValueError, match="two readings"):
        parse(["1,500"], "numbers")


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("decimal-comma numbers", ["1.200,5 €", "<0,5", "none taken", "", "7"]),
        ("dates", ["19 Mar 2024 10:30", "never", ""]),
        ("durations", ["0:11:19", ""]),
    ],
)
def test_a_typed_column_as_a_series_means_the_same_without_its_marks(kind, cells):
    column = parse(cells, kind)
    again = parse(column.to_series(), kind.split()[-1])
    assert_allclose(again.numbers, column.numbers, rtol=1e-15)
    assert again.texts() == column.texts()


def test_a_category_is_matched_in_another_spelling():
    index = CategoryIndex(["3", "True", "007", "A", "0.5"])
    assert list(index.positions(["3.0", "TRUE", "7", "a", "0.50", "30"])) == [0, 1, 2, -1, 4, -1]


def test_equal_rows_count_in_a_coarse_table_but_not_after_oversampling():
    shops = parse(list("aabbc"), "categories")
    support = compute_support([shops], np.array([0, 0, 1, 1, 1]), np.array([3, 3, 1, 0.5, 1]))
    assert list(support.counts) == [3, 3, 1, 1, 1]
    oversampled = parse(list("abcxxx"), "categories")
    support = compute_support([oversampled], np.array([0, 0, 0, 1, 1, 1]), np.ones(6))
    assert list(support.counts) == [1, 1, 1, 1, 0, 0]


def test_unique_integers_are_ids_only_if_named_so_or_consecutive():
    rising = np.arange(50.0) ** 2
    for name in ["customer_number", "OrderNo", "CUSTOMERID", "id_client", "Row"]:
        assert is_row_id(name, rising)
    for name in ["income", "AMOUNT_PAID", "number_of_visits", "price_index", "lipid"]:
        assert not is_row_id(name, rising)
    assert is_row_id("ticket", np.arange(7001.0, 7051))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1.5", "?", "n/a", "2e1", "3", "ca. 3"], "numbers"),
        (["1", "2", "3", "4+"], "numbers"),
        (["1,5", "2", "1,200"], "decimal-comma numbers"),
        (["Yes", "no", "", "TRUE"], "flags"),
        (["30 s", "15 min", "30 s"], "categories"),
        (["428", "250.01", "V45", "V27", "E909"], "categories"),
        (["03/04/2024", "19/03/2024", "20/03/2024", "soon"], "day-first dates"),
        ([f"B{row}" for row in range(12)], "ids"),
    ],
)
def test_the_kind_is_inferred_from_most_cells(cells, kind):
    assert type_column(pd.Series(cells, dtype=object, name="x")).kind == kind


@pytest.mark.parametrize(
    ("step", "cycles"),
    [("YS", []), ("MS", ["season"]), ("D", ["weekday"]), ("29h", ["weekday", "hour"])],
)
def test_only_the_cycles_that_vary_are_encoded(step, cycles):
    assert fit_encoder(pd.date_range("2020", periods=30, freq=step), "dates").cycles == cycles


def test_levels_and_missing_numbers_get_indicators():
    rooms = fit_encoder(["1", "2", "2", "3"] + ["4+", ""] * 3, "numbers")
    assert rooms.suffixes() == ["", "_+", "_(missing)"]
    features = rooms.encode(parse(["1", "4+", "loft"], "numbers"))
    assert_allclose(features, [[1, 0, 0], [4, 1, 0], [3, 0, 1]])


def test_missing_is_a_category_and_infrequent_ones_are_pooled():
    colours = fit_encoder(["red", "Red", "red", "", "", "", "teal"], "categories")
    assert colours.suffixes() == ["_(missing)", "_red", "_(other)"]
    assert_allclose(colours.encode(parse(["RED", "teal"], "categories")), [[0, 1, 0], [0, 0, 1]])


def test_texts_are_orthogonal_when_they_share_no_common_word():
    cars = ["Ford Pinto", "ford torino", "ford ltd", "fiat uno", "fiat 128", "fiat x1"]
    encoder = fit_encoder(cars, "text")
    assert list(encoder.words) == ["fiat", "ford"]
    features = encoder.encode(parse(cars, "text"))
    assert_array_equal(np.abs(features @ features.T) > 1e-9, np.kron(np.eye(2), np.ones((3, 3))))


def test_a_row_dict_is_encoded_as_in_a_table():
    table = SITES.fillna(-9)
    encoder = TableEncoder(None, missing=[-9]).fit(table)
    features = encoder.transform(table)
    assert_array_equal(features[:2], [[1, 1, 0], [3, 0, 1]])
    row_encoder = encoder._encoding.row_encoder
    for row, expected in zip(table.to_dict("records"), features, strict=True):
        assert_array_equal(row_encoder.encode(row)[0], [expected])


def test_row_dicts_and_texts_become_tables():
    row = {"plan": "pro", "age": 31, "extra": [1, 2]}
    assert convert_records(row, ["age", "plan"]).to_dict("list") == {"age": [31], "plan": ["pro"]}
    assert convert_records(["fine", None], ["review"]).shape == (2, 1)
    with pytest.raises(ValueError, match="Record 1 lacks 'plan'"):
        convert_records([row, {"age": 4}], ["plan"])


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("min-max", MinMaxScaler()), ("standard", StandardScaler())]
)
def test_numbers_and_categories_are_encoded_as_by_scikit_learn(scaling, scaler):
    new = pd.DataFrame({"site": ["south", "east"], "note": ["wet", ""], "mass": [None, 6.5]})
    steps = make_column_transformer(
        (SimpleImputer(strategy="median"), ["mass"]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["site"]),
    )
    expected = make_pipeline(steps, scaler).fit(SITES).transform(new)
    assert_allclose(TableEncoder(scaling).fit(SITES).transform(new), expected, atol=1e-12)


def test_appending_keeps_the_words_of_either_table():
    plain, worded = (type_frame(pd.DataFrame({"x": cells})) for cells in ([5, 6], ["7", "8+"]))
    both = plain.append(worded)[np.array([3, 0])]
    assert list(both.index) == [1, 0]
    assert list(both.columns["x"].numbers) == [8, 5]
    assert both.columns["x"].texts() == ["+", ""]


@pytest.mark.parametrize(
    "model",
    [
        AutoAECOCClassifier(),
        MinimumCostClassifier(AutoAECOCClassifier()),
        make_pipeline(TableEncoder(), AECOCClassifier(random_state=0)),
    ],
    ids=["auto", "minimum cost", "pipeline"],
)
def test_a_typed_table_gives_the_same_model_as_its_dataframe(model):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    frame = pd.DataFrame(
        {
            "price": [f"{price:.2f} €".replace(".", ",") for price in rng.normal(9 + y)],
            "day": [f"{13 + k % 15}/{1 + k % 12}/2024" for k in range(60)],
            "site": rng.choice(["north", "south", ""], 60),
        }
    )
    typed = type_frame(frame)
    expected = clone(model).fit(frame, y).predict_proba(frame)
    fitted = clone(model).fit(typed, y)
    assert_array_equal(fitted.predict_proba(typed), expected)
    assert_array_equal(fitted.predict_proba(frame), expected)


def test_a_title_above_a_table_is_refused_until_it_is_skipped(tmp_path):
    path = tmp_path / "survey.csv"
    path.write_text("Spring survey\ntag;mass;kind\n007;1,5;ash\n008;?;elm\n009;4,0;ash\n")
    with pytest.raises(ValueError, match="skip_rows=1"):
        read_table(path)
    assert list(read_table(path, skip_rows=1, decimal=",")["tag"]) == ["007", "008", "009"]


def test_an_absent_model_file_is_named(tmp_path):
    with pytest.raises(ValueError, match="There is no file"):
        load_model(tmp_path / "absent.skops")
