"""Whatever a column holds is read as what it means, or gets a warning."""

import json
import pickle
import time
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._tables.model_input import convert_records
from aecoc_nb.tables import TableEncoder

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
AMOUNTS = RNG.integers(100, 900_000, 200) / 100
PLAIN_MARKS = pd.Series(AMOUNTS)
FULL_WIDTH = str.maketrans("0123456789.", "０１２３４５６７８９．")


def column(cells):
    return pd.DataFrame({"x": cells})


def numbers_of(cells, encoder=None):
    encoder = encoder or TableEncoder().fit(column(cells))
    return encoder._encoding.read(column(cells))["x"].numbers


def kind_of(cells):
    table = column(cells).assign(other=RNG.random(len(cells)))
    return TableEncoder().fit(table).columns_.loc["x", "kind"]


NUMBERS = {
    "percentages": [f"{100 * a:.0f}%" for a in AMOUNTS],
    "dollars": [f"${a:,.2f}" for a in AMOUNTS],
    "euros": [f"{a:,.2f} €".translate(str.maketrans(",.", ".,")) for a in AMOUNTS],
    "a unit": [f"{a} kg" for a in AMOUNTS],
    "full width": [str(a).translate(FULL_WIDTH) for a in AMOUNTS],
    "Decimal": [Decimal(str(a)) for a in AMOUNTS],
    "bytes": [str(a).encode() for a in AMOUNTS],
    "mixed types": [(a, str(a), Decimal(str(a)))[k % 3] for k, a in enumerate(AMOUNTS)],
    "nullable": PLAIN_MARKS.astype("Float64"),
    "sparse": PLAIN_MARKS.astype("Sparse[float]"),
    "Arrow": PLAIN_MARKS.astype("double[pyarrow]"),
    "Arrow's text": PLAIN_MARKS.astype(str).astype("string[pyarrow]"),
    "intervals": pd.IntervalIndex.from_arrays(AMOUNTS - 1, AMOUNTS + 1),
    "ISO durations": [f"P0DT0H{a // 60:.0f}M{a % 60:.2f}S" for a in AMOUNTS],
    "Arrow's durations": pd.to_timedelta(PLAIN_MARKS, "s")
    .dt.round("ms")
    .astype("duration[ns][pyarrow]"),
}


@pytest.mark.parametrize("cells", NUMBERS.values(), ids=NUMBERS)
def test_numbers_in_any_form(cells):
    encoder = TableEncoder(None).fit(column(cells))
    assert_allclose(encoder.transform(column(cells)), AMOUNTS[:, None])
    assert_allclose(encoder.transform(column(cells)[:1]), AMOUNTS[:1, None])


def test_two_readings_of_a_number_are_refused_with_a_remedy_that_works():
    cells = column(["1,200", "3,400", "5,600"])
    with pytest.raises(ValueError, match=r"'decimal-point numbers'} \(for 1200\) or") as caught:
        TableEncoder().fit(cells)
    assert "--" not in str(pickle.loads(pickle.dumps(caught.value)))
    for kind, first in [("decimal-point numbers", 1200), ("decimal-comma numbers", 1.2)]:
        assert TableEncoder(None, kinds={"x": kind}).fit_transform(cells)[0, 0] == first


@pytest.mark.parametrize(
    ("word", "level", "number"), [("4+", "+", 4), ("unfit", "unfit", 2), (np.inf, "inf", 2)]
)
def test_a_word_among_numbers_is_a_level(word, level, number):
    cells = column([1, 2, 3, word] * 10).assign(other=np.arange(40) / 3)
    encoder = TableEncoder(None).set_output(transform="pandas").fit(cells)
    features = encoder.transform(cells[:4]).drop(columns="other")
    assert features.to_dict("list") == {"x": [1, 2, 3, number], f"x_{level}": [0, 0, 0, 1]}
    with pytest.warns(UserWarning, match="'x' is a column of numbers.*'new'"):
        assert encoder.transform(cells[:1].assign(x="new")).iloc[0, 1] == 0


def test_mistyped_numbers_leave_a_measurement_whole():
    with pytest.warns(UserWarning, match="'12O4', in row 200, are read as missing values"):
        numbers = numbers_of([*map(str, AMOUNTS), "12O4", "O.5", "1..5", "3,5"])
    assert_array_equal(numbers, [*AMOUNTS, *[np.nan] * 4])


def test_another_unit_is_never_taken_for_the_usual_one():
    encoder = TableEncoder(None).fit(column(NUMBERS["a unit"]))
    with pytest.warns(UserWarning, match="'5000 g'"):
        features = encoder.transform(column(["5 kg", "5", "5000 g"]))
    assert_allclose(features[:, 0], [5, 5, np.median(AMOUNTS)])


KINDS = {
    "codes": (["428", "250.01", "V45", "E909", "V27", "414"] * 9, "categories"),
    "versions": ([f"8.{k % 4}.{k % 15}" for k in range(200)], "categories"),
    "branches": ([f"Branch no {k % 200}" for k in range(2000)], "categories"),
    "sorted incomes": (np.sort(RNG.choice(90_000, 200, replace=False)), "numbers"),
    "shuffled years": (RNG.permutation(np.arange(1900, 2020)), "numbers"),
    "sorted ages": (np.sort(RNG.choice(np.arange(18, 66), 30, replace=False)), "numbers"),
    "booleans with missing values": ([True, False, None] * 9, "flags"),
    "Arrow's booleans": (pd.array([True, False, None] * 9, "bool[pyarrow]"), "flags"),
    "months": (pd.period_range("2020-01", periods=40, freq="M"), "dates"),
    "bins": (pd.cut(AMOUNTS, 4), "categories"),
    "lists": ([[1], [1, 2], {"a": 1}] * 9, "categories"),
    "dates with a word": ([f"2024-03-{k:02}" for k in range(1, 21)] + ["never"] * 5, "dates"),
}


@pytest.mark.parametrize(("cells", "kind"), KINDS.values(), ids=KINDS)
def test_kinds(cells, kind):
    assert kind_of(cells) == kind


def test_text_without_spaces():
    filler = [chr(code) for code in range(0x4E00, 0x4E80)]
    labels = np.arange(200) % 2
    messages = [
        "".join([*RNG.choice(filler, 5), ["退款", "登录"][k], *RNG.choice(filler, 5)])
        for k in labels
    ]
    model = make_pipeline(TableEncoder(), LogisticRegression())
    assert cross_val_score(model, column(messages), labels).mean() == 1


INSTANTS = pd.Series(pd.date_range("2023-01-01", periods=200, freq="43h", tz="America/Chicago"))
IN_JSON = column(INSTANTS).to_json(date_format="iso")
ZONED = {
    "typed": INSTANTS,
    "UTC": INSTANTS.dt.tz_convert("UTC"),
    "text": INSTANTS.astype(str),
    "objects": INSTANTS.astype(object),
    "Arrow": INSTANTS.astype("timestamp[us, tz=America/Chicago][pyarrow]"),
    "JSON": list(json.loads(IN_JSON)["x"].values()),
    "local, with no zone": INSTANTS.dt.tz_localize(None),
}


@pytest.mark.parametrize("fitted", ["typed", "text", "objects", "Arrow"])
def test_an_instant_is_read_on_the_clock_of_the_fit(fitted):
    encoder = TableEncoder().fit(column(ZONED[fitted]))
    for cells in ZONED.values():
        hours = (24 * numbers_of(cells, encoder)).round(6) % 24
        assert_array_equal(hours, INSTANTS.dt.hour)


def test_numbers_are_not_guessed_to_be_dates():
    encoder = TableEncoder().fit(column(INSTANTS))
    with pytest.raises(ValueError, match="Write the dates in ISO 8601"):
        encoder.transform(column([1_672_552_800_000]))


@pytest.mark.parametrize("years", [(1968, 1974, 1971), range(1935, 2012, 4), (2019, 2024, 2031)])
def test_the_century_is_settled_by_the_column_and_saved(years):
    cells = [f"25/12/{year % 100:02}" for year in years]
    encoder = pickle.loads(pickle.dumps(TableEncoder().fit(column(cells))))
    for cell, year in zip(cells, years, strict=True):
        assert numbers_of([cell], encoder) == np.datetime64(f"{year}-12-25").astype(float)


@pytest.mark.parametrize(
    ("fitted", "met"), [(["free", "pro", "team"], [0, 1, 2]), (["yes", "no", "no"], ["ja", "nein"])]
)
def test_another_spelling_of_a_column_gets_a_warning(fitted, met):
    encoder = TableEncoder().fit(column(fitted * 20))
    with pytest.warns(UserWarning, match="'x'"):
        encoder.transform(column(met * 10))


def test_the_usual_unseen_categories_get_no_warning():
    plans = TableEncoder().fit(column(["free", "pro", "team"] * 20))
    assert not plans.transform(column(["gold"])).any()
    shops = column([f"s{k}" for k in RNG.integers(0, 400, 3000)])
    assert TableEncoder().fit(shops[:2000]).transform(shops[2000:])[:, -1].mean() > 0.5


def test_a_name_comes_before_a_position():
    table = pd.DataFrame({0: AMOUNTS, 1: np.arange(200) % 3})
    encoder = TableEncoder(kinds={1: "categories"}).fit(table)
    assert list(encoder.columns_["kind"]) == ["numbers", "categories"]


@pytest.mark.parametrize("missing", [{-999}, -999, (-999.0,), np.array([-999]), {"-999": 0}.keys()])
def test_any_collection_of_missing_values(missing):
    table = column([1, 2, 6, -999])
    assert_array_equal(TableEncoder(None, missing=missing).fit_transform(table)[:, 0], [1, 2, 6, 2])


def test_giant_words_and_long_texts():
    vocabulary = np.array(["".join(letters) for letters in RNG.choice(list("abcdefgh"), (900, 6))])
    texts = [" ".join(RNG.choice(vocabulary, 9)) for _ in range(500)]
    giant = "z" * 100_000
    table = column([f"{text} {giant}" if k < 25 else text for k, text in enumerate(texts)])
    assert len(pickle.dumps(TableEncoder().fit(table.assign(site=[giant, "b"] * 250)))) < 500_000
    long_texts = column([" ".join(RNG.choice(vocabulary, 10_000)) + " 2024" for _ in range(50)])
    started = time.process_time()
    assert TableEncoder().fit(long_texts).columns_.loc["x", "kind"] == "text"
    assert time.process_time() - started < 3


SHARES = np.random.default_rng(0).integers(100, size=60)


@pytest.mark.parametrize(
    ("fitted", "met"),
    [
        ([f"{share}%" for share in SHARES], 74),
        (SHARES / 100, "74"),
        ([f"{share} kg" for share in SHARES], 74_000),
    ],
)
def test_numbers_in_other_units_get_a_warning(fitted, met):
    model = AutoAECOCClassifier().fit(column(fitted), SHARES > 50)
    encoder = TableEncoder(None).fit(column(fitted))
    for method, X in [
        (model.predict, {"x": met}),
        (encoder.transform, column([*fitted, met][-5:])),
    ]:
        with pytest.warns(UserWarning, match="'x' has values far outside"):
            method(X)
    with warnings.catch_warnings(action="error"):
        model.predict(column([*fitted, met]))  # one in many may be a long tail


@pytest.mark.parametrize("flag", [True, False, np.True_])
def test_a_boolean_among_numbers_is_one_or_zero_in_any_container(flag):
    encoding = TableEncoder(None).fit(column(AMOUNTS))._encoding
    assert encoding.row_encoder.encode({"x": flag})[0] == flag
    for other in (2.5, None, "7", flag):
        records = convert_records([{"x": flag}, {"x": other}])
        assert encoding.read(records)["x"].numbers[0] == flag


@pytest.mark.parametrize("words", [["None", "NA", "-"], ["none", ""], ["n/a", "null", None]])
def test_a_column_of_words_for_missing_is_left_out_with_a_warning(words):
    table = column(np.resize(np.array(words, object), 200)).assign(other=AMOUNTS)
    with pytest.warns(UserWarning, match="Left out 'x'.*may mean missing.*'categories'"):
        TableEncoder().fit(table)
    for encoder, X in [
        (TableEncoder(kinds={"x": "categories"}), table),
        (TableEncoder(), table.astype({"x": "category"})),
    ]:
        assert len(encoder.fit(X).categories_["x"]) == len(words)


@pytest.mark.parametrize("estimator", [TableEncoder, AutoAECOCClassifier])
def test_a_position_in_kinds_counts_an_arrays_columns_from_zero(estimator):
    X, y = np.column_stack([SHARES, SHARES % 3]), SHARES > 50
    model = estimator(kinds={1: "categories"})
    assert list(model.fit(X, y).columns_["kind"]) == ["numbers", "categories"]
    for table in (X[:, :1], pd.DataFrame(X, columns=["a", "b"])):
        with pytest.raises(ValueError, match="kinds: no column is named 1"):
            model.fit(table, y)


@pytest.mark.parametrize("cell", ["74%", "74％", "74‰", "74k", "74 bp"])
def test_a_new_mark_that_changes_a_numbers_meaning_gets_a_warning(cell):
    model = AutoAECOCClassifier().fit(column(AMOUNTS[:40] / 90), AMOUNTS[:40] > 4500)
    with pytest.warns(UserWarning, match="percentages|read as missing"):
        model.predict({"x": cell})


def test_percentages_are_fractions_and_a_small_one_needs_no_warning():
    assert numbers_of(["74%"], TableEncoder().fit(column(AMOUNTS / 9000))) == 0.74
    assert numbers_of(["1%"], TableEncoder().fit(column(NUMBERS["percentages"]))) == 0.01


@pytest.mark.parametrize("model", [TableEncoder(), AutoAECOCClassifier()])
def test_a_repeated_column_label_is_refused_with_its_fix(model):
    with pytest.raises(ValueError, match=r"2 columns are named 'a'\. Give each its own name"):
        model.fit(pd.DataFrame(AMOUNTS.reshape(-1, 2), columns=["a", "a"]), np.arange(100) % 2)
