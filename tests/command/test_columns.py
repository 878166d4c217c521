"""What the command makes of dates, ids, outliers and labels, and says about them."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from aecoc_nb import AECOCClassifier
from aecoc_nb.tables import TableEncoder, load_model, read_table, save_model

KIND = np.arange(200) // 100
TABLE = pd.DataFrame({"mass": np.random.default_rng(0).normal(3 + KIND, 0.3), "kind": KIND})
PREDICT = "predict m.skops t.csv --out p.csv"


def accuracy(printed):
    return float(re.search(r"Predict ms\n\D+(\d\.\d+)", printed)[1])


@pytest.fixture
def fit(command):
    """With a quick model, unless the flags name another: every model gets the same columns."""

    def run(table, flags="", status=0):
        table.to_csv("t.csv", index=False)
        return command(f"fit t.csv --target kind --out m.skops --model aecoc {flags}", status)

    return run


@pytest.mark.parametrize("model", ["density", "aecoc", "lda", "logistic"])
def test_an_outlier_is_named_and_does_no_harm(fit, model):
    with_outlier = TABLE.assign(mass=TABLE["mass"].mask(TABLE.index == 7, 999))
    printed = fit(with_outlier, f"--model {model}")
    assert "row 9 of 'mass' (999)" in printed
    assert accuracy(printed) > accuracy(fit(TABLE, f"--model {model}")) - 0.02


def test_a_rising_id_is_left_out_and_can_be_kept(fit, command):
    table = TABLE.assign(serial=1000 + 7 * TABLE.index)
    assert "To keep it, use --numeric serial" in fit(table)
    command(PREDICT)
    assert list(pd.read_csv("p.csv")["serial"]) == list(table["serial"])
    assert "'serial' alone gives the label away" in fit(table, "--numeric serial")


def test_a_copy_of_the_target_is_named(fit):
    printed = fit(TABLE.assign(code=10 * KIND + 5))
    assert (
        re.findall(r"'(\w+)' alone gives the label away", printed) == ["code"] * 2
    )  # the verdict says it again


@pytest.mark.parametrize("labels", [KIND == 1, KIND - 1], ids=["booleans", "integers"])
def test_labels_keep_their_type(fit, labels):
    fit(TABLE.assign(kind=labels), "--model auto --folds 2")
    model, table = load_model("m.skops"), read_table("t.csv")
    assert model.predict(table).dtype == labels.dtype
    assert model.score(table, table["kind"]) == model.score(TABLE, labels) > 0.9


def test_the_order_of_day_and_month_is_asked_for_and_remembered(fit, command):
    table = TABLE.assign(mass=[f"{1 + k % 12}/{3 + KIND[k] * 5}/2024" for k in range(200)])
    assert "--dates day-first" in fit(table, status=2)
    assert accuracy(fit(table, "--dates day-first")) == 1
    assert re.search("Accuracy +1.000", command(PREDICT))


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv"])
def test_durations(command, name):
    table = TABLE.assign(mass=pd.to_timedelta(TABLE["mass"].round(2), "h").dt.round("s"))
    getattr(table, {"t.parquet": "to_parquet", "t.xlsx": "to_excel", "t.csv": "to_csv"}[name])(name)
    assert accuracy(command(f"fit {name} --out m.skops --model aecoc")) > 0.9


@pytest.mark.parametrize("encodes", [True, False])
def test_a_model_from_python(command, encodes):
    X = TABLE[["mass"]] * 100
    model = make_pipeline(TableEncoder(), AECOCClassifier()) if encodes else AECOCClassifier()
    save_model(model.fit(X, KIND), "m.skops", keep_rows=True)
    X.assign(kind=KIND).to_csv("t.csv", index=False)
    assert "Warning" not in command(PREDICT)
    assert_allclose(pd.read_csv("p.csv").iloc[:, 1:], model.predict_proba(X), atol=1e-5)


@pytest.mark.skipif("AECOC_DATA_DIR" not in os.environ, reason="needs the public data sets")
@pytest.mark.parametrize(
    ("name", "target", "min_accuracy"),
    [("seattle-weather", "weather", 0.72), ("cars", "Origin", 0.95)],
)
def test_real_tables(command, name, target, min_accuracy):
    path = Path(os.environ["AECOC_DATA_DIR"], "tables", f"{name}.csv")
    if not path.exists():
        pytest.skip("needs the mixed tables")
    assert (
        accuracy(command(f"fit '{path}' --target {target} --model density --out m.skops"))
        > min_accuracy
    )


def test_units_and_words_among_numbers(fit, command):
    prices = [
        f"${100 * mass:,.2f}" if k % 9 else "on request" for k, mass in enumerate(TABLE["mass"])
    ]
    assert accuracy(fit(TABLE.assign(mass=prices, age=TABLE.index % 47))) > 0.85
    assert list(load_model("m.skops")[0].get_feature_names_out()) == [
        "mass",
        "mass_on request",
        "age",
    ]
    Path("t.csv").write_text("mass,age\n$250,9\n450,9\nsold,9\n")
    assert "such as 'sold', in row 4" in command(PREDICT)
    assert list(pd.read_csv("p.csv")["prediction"][:2]) == [0, 1]


def test_the_zone_and_the_century_are_remembered(fit, command):
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(200) * 37 % 365, "D")
    seen = (days + pd.to_timedelta(3 + 9 * KIND, "h")).tz_localize("America/Chicago")
    fit(TABLE.assign(mass=seen))
    TABLE.assign(mass=seen.tz_convert("Asia/Tokyo")).to_csv("t.csv", index=False)
    assert re.search("Accuracy +1.000", command(PREDICT))

    born = [f"{13 + k % 15}/{1 + k % 12}/{50 + k // 5}" for k in range(200)]
    fit(TABLE.assign(mass=born))
    Path("t.csv").write_text("mass\n3/4/52\n3/4/88\n")
    for flags in ("", "--dates month-first"):
        assert "Warning" not in command(f"{PREDICT} {flags}")
        assert list(pd.read_csv("p.csv")["prediction"]) == [0, 1]


def test_a_label_is_guarded_in_the_heading_too(fit, command):
    fit(TABLE.assign(kind=np.array(["a;=1+1;", "b"])[KIND]))
    command(PREDICT)
    assert ";=" not in Path("p.csv").read_text("utf-8")
