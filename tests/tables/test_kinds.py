"""Each kind of column becomes features that a model can use, and `save_model` keeps them."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import aecoc_nb
from aecoc_nb import AECOCClassifier
from aecoc_nb.tables import TableEncoder, load_model, save_model

pytestmark = pytest.mark.filterwarnings("error", "ignore:Left out 'id'")
RNG = np.random.default_rng(0)
LABELS = RNG.integers(0, 2, 300)
TIMES = pd.Series(pd.Timestamp("2021") + pd.to_timedelta(RNG.integers(0, 10**6, 300) * 2, "min"))
SPANS = pd.Series(pd.to_timedelta(RNG.integers(0, 2000, 300) + 2000 * LABELS, "min"))
FILLER = ["".join(letters) for letters in RNG.choice(list("abcdefgh"), (400, 5))]
REMARKS = [
    " ".join([*RNG.choice(FILLER, 6), RNG.choice([["late", "broken"], ["quick", "fine"]][label])])
    for label in LABELS
]
TABLE = pd.DataFrame(
    {
        "remark": REMARKS,
        "id": np.arange(300),
        "seen": TIMES,
        "wait": SPANS,
        "wet": LABELS == 1,
        "site": RNG.choice(["north", "south"], 300),
        "mass": np.where(RNG.random(300) < 0.1, np.nan, RNG.normal(size=300)),
    }
)
X_IRIS, Y_IRIS = load_iris(return_X_y=True, as_frame=True)


def column(values):
    return pd.DataFrame({"x": values})


SIGNALS = {
    "time": (TIMES, TIMES.dt.year > 2022),
    "season": (TIMES, TIMES.dt.month.isin([11, 12, 1, 2])),
    "weekday": (TIMES, TIMES.dt.day_of_week > 4),
    "hour": (TIMES, TIMES.dt.hour.between(6, 17)),
    "duration": (SPANS, LABELS),
    "text": (REMARKS, LABELS),
    "missing values": (np.where(LABELS, np.nan, RNG.integers(1, 6, 300)), LABELS),
}


@pytest.mark.parametrize(("values", "labels"), SIGNALS.values(), ids=SIGNALS)
def test_a_model_finds_the_signal(values, labels):
    model = make_pipeline(TableEncoder(), AECOCClassifier())
    assert cross_val_score(model, column(values), labels).mean() > 0.92


def test_the_report_and_the_source_of_each_feature():
    encoder = TableEncoder().fit(TABLE)
    report = encoder.columns_
    assert list(report["kind"]) == [
        "text",
        "",
        "dates",
        "durations",
        "flags",
        "categories",
        "numbers",
    ]
    assert list(report["features"]) == [333, 0, 7, 1, 1, 2, 2]
    assert report.loc["id", "left_out"] == "it looks like a row id"
    sources = [name.partition("_")[0] for name in encoder.get_feature_names_out()]
    assert sources == list(TABLE.columns[encoder.feature_columns_])


def test_a_row_is_encoded_alike_alone():
    encoder = TableEncoder().fit(TABLE)
    rows = [encoder.transform(TABLE[k : k + 1])[0] for k in range(20)]
    assert_array_equal(rows, encoder.transform(TABLE)[:20])


def test_polars():
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(TABLE)
    encoder = TableEncoder().fit(frame)
    assert list(encoder.feature_names_in_) == list(TABLE)
    zones = polars.DataFrame({"zone": ["1", "2"] * 3}, {"zone": polars.Categorical})
    assert list(TableEncoder().fit(zones).categories_) == ["zone"]
    assert_allclose(encoder.transform(frame), TableEncoder().fit_transform(TABLE))


SPELLINGS = {
    "ISO": (TIMES, TIMES.astype(str)),
    "Arrow's dates": (TIMES.dt.normalize(), TIMES.dt.date.astype("date32[pyarrow]")),
    "a zone": (TIMES, TIMES.dt.tz_localize("Asia/Tokyo")),
    "an offset": (TIMES, TIMES.dt.strftime("%Y-%m-%dT%H:%M+09:00")),
    "day first": (TIMES, TIMES.dt.strftime("%d.%m.%Y %H:%M")),
    "month first": (TIMES, TIMES.dt.strftime("%m/%d/%y %I:%M %p")),
    "year first": (TIMES, TIMES.dt.strftime("%Y/%m/%d %H:%M")),
    "durations": (SPANS, SPANS.astype(str)),
    "Python's durations": (SPANS, [str(span.to_pytimedelta()) for span in SPANS]),
    "ones and zeros": (LABELS == 1, LABELS),
    "yes and no": (LABELS, np.array(["no", "Yes"])[LABELS]),
    "letters": (np.array(["FALSE", "TRUE"])[LABELS], np.array(["N", "y"])[LABELS]),
    "case": (np.array(["Blue", "Red"])[LABELS], np.array(["blue", "RED"])[LABELS]),
}


@pytest.mark.parametrize("spellings", SPELLINGS.values(), ids=SPELLINGS)
def test_any_spelling_gives_the_same_features(spellings):
    one, other = map(column, spellings)
    expected = TableEncoder().fit_transform(one)
    assert_allclose(TableEncoder().fit(one).transform(other), expected)
    assert_allclose(TableEncoder().fit(other).transform(one), expected)


def test_the_order_of_day_and_month_is_never_guessed():
    unclear = column(["03/04/2024", "05/04/2024"])
    with pytest.raises(ValueError, match="'x' holds '03/04/2024', whose day and month"):
        TableEncoder().fit(unclear)
    with pytest.raises(ValueError, match="either way round"):
        TableEncoder().fit(column(TIMES)).transform(unclear)
    stated = TableEncoder(None, kinds={"x": "day-first dates"}).fit(unclear)
    shown = TableEncoder(None).fit(column(["19/03/2024", "20/03/2024"]))
    for encoder in (stated, shown):
        assert np.ptp(encoder.transform(unclear)[:, 0]) == 2
        with pytest.raises(ValueError, match="'03/19/2024', in a column of day-first dates"):
            encoder.transform(column(["03/19/2024"]))


def test_case_counts_only_in_single_letters():
    encoder = TableEncoder().fit(column(["Red", "red", "red", "m", "M"] * 3))
    assert list(encoder.categories_["x"]) == ["M", "m", "red"]


@pytest.mark.parametrize("scaling", ["min-max", "standard"])
def test_outliers_and_rounding_do_not_set_the_scale(scaling):
    clean = column(RNG.normal(3, 0.5, 300))
    encoder = TableEncoder(scaling).fit(column([*clean["x"], 999]))
    assert_allclose(encoder.transform(clean), TableEncoder(scaling).fit_transform(clean), atol=0.1)
    encoder.fit(column([33.3, 33.300000000000004] * 5))
    assert_array_equal(encoder.transform(column([33.3, 33.4])), 0)


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("ticket", np.arange(300) + 7001),
        ("serial", RNG.permutation(400)[:300]),
        *(
            (name, np.arange(300) ** 2)
            for name in ["customer_number", "OrderNo", "CUSTOMERID", "id_client"]
        ),
    ],
)
def test_a_row_id_is_left_out_unless_its_kind_is_given(name, ids):
    table = TABLE[["mass"]].assign(**{name: ids})
    with pytest.warns(UserWarning, match=f"Use kinds={{'{name}': 'numbers'}} to keep it"):
        assert list(TableEncoder().fit(table).left_out_) == [name]
    assert name in TableEncoder(kinds={name: "numbers"}).fit(table).medians_


@pytest.mark.parametrize(
    ("kinds", "message"), [({"mas": "text"}, "Did you mean 'mass'"), ({"mass": "int"}, "numbers")]
)
def test_bad_kinds_are_refused(kinds, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder(kinds=kinds).fit(TABLE)


def test_no_rare_text_is_stored(tmp_path):
    table = TABLE.copy()
    table.loc[:1, ["remark", "site"]] = "ask quentin", "zanzibar"
    model = make_pipeline(TableEncoder(), AECOCClassifier()).fit(table, LABELS)
    save_model(model, tmp_path / "m.skops")
    with zipfile.ZipFile(tmp_path / "m.skops") as file:
        saved = b"".join(map(file.read, file.namelist()))
    for content in (saved, pickle.dumps(model)):
        letters = content.replace(b"\0", b"")  # NumPy gives each four bytes
        found = [word for word in (b"north", b"broken", b"quentin", b"zanzibar") if word in letters]
        assert found == [b"north", b"broken"]


SAVABLE_MODELS = {
    "a table": (make_pipeline(TableEncoder(), aecoc_nb.AECOCClassifierCV()), TABLE, LABELS == 1),
    "named features": (
        make_pipeline(TableEncoder(), LogisticRegression()).set_output(transform="pandas"),
        TABLE,
        LABELS,
    ),
    "a numeric frame": (aecoc_nb.AnnealedLinearClassifier(), X_IRIS, Y_IRIS.astype(str)),
    "an array": (AECOCClassifier(), X_IRIS.to_numpy(), Y_IRIS),
}


@pytest.mark.parametrize(("model", "X", "y"), SAVABLE_MODELS.values(), ids=SAVABLE_MODELS)
def test_a_saved_model_keeps_its_outputs(tmp_path, model, X, y):
    save_model(model.fit(X, y), tmp_path / "m.skops", keep_rows=True)  # or it may be blurred
    loaded = load_model(tmp_path / "m.skops")
    assert_allclose(loaded.predict_proba(X), model.predict_proba(X), atol=1e-9)
    assert loaded.score(X, y) == model.score(X, y)


def test_a_model_that_never_saw_a_missing_value_refuses_one(tmp_path):
    save_model(AECOCClassifier().fit(X_IRIS, Y_IRIS), tmp_path / "m.skops")
    with pytest.raises(ValueError, match="is empty, and this model takes no missing values"):
        load_model(tmp_path / "m.skops").predict(X_IRIS.mask(X_IRIS > 7))


def test_training_rows_are_saved_only_on_request(tmp_path):
    model = aecoc_nb.KernelAECOCClassifier().fit(X_IRIS, Y_IRIS)
    with pytest.raises(ValueError, match="keep_rows=True"):
        save_model(model, tmp_path / "m.skops")
    assert not list(tmp_path.iterdir())
    save_model(model, tmp_path / "m.skops", keep_rows=True)
    assert_array_equal(load_model(tmp_path / "m.skops").predict(X_IRIS), model.predict(X_IRIS))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RandomForestClassifier(2), "cannot hold a RandomForestClassifier"),
        (aecoc_nb.ECOCClassifier(LogisticRegression()), "cannot hold a LogisticRegression"),
        (aecoc_nb.AECOCClassifierCV(cv=KFold(3, shuffle=True)), "cannot hold a .*KFold"),
        (make_pipeline(StandardScaler(), AECOCClassifier()), "two steps"),
    ],
)
def test_what_a_later_release_might_not_open_is_refused(tmp_path, model, message):
    with pytest.raises(ValueError, match=message):
        save_model(model.fit(X_IRIS, Y_IRIS), tmp_path / "m.skops")
