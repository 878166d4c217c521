"""`aecoc fit` and `aecoc predict`, and the model file between them."""

import codecs
import csv
import json
import os
import pickle
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.datasets import dump_svmlight_file
from sklearn.impute import SimpleImputer
from sklearn.metrics import accuracy_score, balanced_accuracy_score, log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

import aecoc_nb
from aecoc_nb import AECOCClassifier
from aecoc_nb._command.model_specs import SAVABLE_MODELS
from aecoc_nb._persist import migrations, model_file
from aecoc_nb.tables import load_model, read_table

FEATURES = ["mass", "height", "site", "zone", "wet"]
RELEASED = sorted(Path(__file__).parents[1].glob("saved_models/command/*/model.skops"))
PREDICT = "predict m.skops new.csv --out p.csv"


def survey(n_rows, seed):
    rng = np.random.default_rng(seed)
    kind = np.arange(n_rows) % 3
    return pd.DataFrame(
        {
            "tag": [f"T{seed}-{k:03}" for k in range(n_rows)],
            "mass": (1200 + 300 * kind + rng.normal(0, 200, n_rows)).round(1),
            "height": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(kind % 2).round(2)),
            "site": np.array(["north", "south side", "café"])[
                (kind + rng.poisson(0.6, n_rows)) % 3
            ],
            "zone": rng.integers(1, 4, n_rows),
            "wet": rng.random(n_rows) < 0.2 + 0.3 * kind,
            "kind": np.array(["ash", "elm", "oak"])[kind],
        }
    )


OLD, NEW = survey(90, 0), survey(12, 1)


def expected(table):
    """The probabilities from scikit-learn's own steps."""
    encode = make_column_transformer(
        (SimpleImputer(strategy="median", add_indicator=True), FEATURES[:2]),
        ("passthrough", ["wet"]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["site", "zone"]),
    )
    pipeline = make_pipeline(encode, MinMaxScaler(), AECOCClassifier(random_state=0))
    return pipeline.fit(OLD[FEATURES], OLD["kind"]).predict_proba(table[FEATURES])


def assert_predicts(table):
    output = pd.read_csv("p.csv")
    probabilities = expected(table)
    assert_allclose(output.filter(like="probability_"), probabilities, atol=1e-5)
    assert list(output["prediction"]) == [["ash", "elm", "oak"][k] for k in probabilities.argmax(1)]


@pytest.fixture
def fit(command):
    def run(flags="", table=OLD, model="aecoc", exact=True, **style):
        table.to_csv("old.csv", index=False, **style)
        flags = f"--keep-rows {flags}" if exact else flags
        return command(f"fit old.csv --out m.skops --model {model} --folds 2 {flags}")

    return run


@pytest.fixture
def aecoc(command, fit):
    """The command, in a folder that has a model and a table to predict."""
    fit("--categorical zone")
    NEW.to_csv("new.csv", index=False)
    return command


def test_predictions_and_scores(aecoc):
    printed = aecoc(PREDICT)
    assert_predicts(NEW)
    output = pd.read_csv("p.csv")
    assert list(output) == [
        "tag",
        "prediction",
        *(f"probability_{k}" for k in ("ash", "elm", "oak")),
    ]
    assert list(output["tag"]) == list(NEW["tag"])
    scores = [
        accuracy_score(NEW["kind"], output["prediction"]),
        balanced_accuracy_score(NEW["kind"], output["prediction"]),
        log_loss(NEW["kind"], expected(NEW)),
    ]
    for name, score in zip(["Accuracy", "Balanced accuracy", "Log loss"], scores, strict=True):
        assert f"{name} {score:.3f}" in " ".join(printed.split())


def as_csv(table, **style):
    return lambda path: table.to_csv(path, index=False, **style)


SAVED = {
    "another order.csv": as_csv(NEW.iloc[:, ::-1]),
    "features alone.csv": as_csv(NEW[FEATURES]),
    "more columns.csv": as_csv(NEW.assign(remark="so, so\nreally", price="3 or 4")),
    "tabs.txt": as_csv(NEW, sep="\t"),
    "capitals.csv": as_csv(
        NEW.rename(columns=str.upper).assign(WET=NEW["wet"].astype(str).str.upper())
    ),
    "ones and zeros for a flag.csv": as_csv(NEW.astype({"wet": int})),
    "floats for categories.csv": as_csv(NEW.astype({"zone": float})),
    "a title.csv": lambda path: path.write_text("Week 2\n\n" + NEW.to_csv(), "utf-8"),
    "blank lines.csv": lambda path: path.write_text(
        NEW[FEATURES].to_csv(index=False, lineterminator="\n\n"), "utf-8"
    ),
    "a stated separator.csv": lambda path: path.write_text("sep=,\n" + NEW.to_csv(), "utf-8"),
    "two files joined.csv": lambda path: path.write_text(
        NEW[:5].to_csv() + NEW[5:].to_csv(), "utf-8"
    ),
    "dashes for units.csv": lambda path: path.write_text(
        NEW.to_csv().replace("\n", "\n-,-,,-,-,-,-,\n", 1), "utf-8"
    ),
    "an unused heading twice.csv": as_csv(pd.concat([NEW, NEW["tag"]], axis=1)),
    "compressed.csv.gz": as_csv(NEW, sep=";"),
    "book.xlsx": lambda path: NEW.to_excel(path, index=False, startrow=2, startcol=1),
    "table.parquet": NEW.to_parquet,
}


@pytest.mark.parametrize("name", SAVED)
def test_any_arrangement_gives_the_same_predictions(aecoc, name):
    SAVED[name](Path(name))
    assert "Unseen" not in aecoc(f"predict m.skops '{name}' --out p.csv")
    assert_predicts(NEW)


def test_a_single_row_with_a_missing_value_and_an_unseen_category(aecoc):
    row = NEW[:1].assign(height=np.nan, site="east", kind="yew")
    row.to_csv("new.csv", index=False)
    printed = aecoc(PREDICT)
    assert_predicts(row)
    for note in (
        "'height' (1)",
        "Unseen or rare categories in 'site'",
        "'east'",
        "labels that the model lacks",
    ):
        assert note in printed


def test_a_file_of_one_column(command, fit):
    rng = np.random.default_rng(0)
    words = np.array(["great", "app", "really", "bad", "slow", "fine", "so", "very"])
    reviews = [" ".join(rng.choice(words, 4)) for _ in range(60)]
    fit(
        table=pd.DataFrame({"my review": reviews, "y": ["bad" in text for text in reviews]}),
        model="lda",
    )
    files = {
        "my review\ngreat app\nbad app\n": ["great app", "bad app"],
        "My Review\nbad, slow\nfine, great\nso; so\n": ["bad, slow", "fine, great", "so; so"],
        'Week 2\n"my review"\n"bad,\nslow"\n\nfine\n\n': ["bad,\nslow", "", "fine"],
        "great app\nbad app\n": ["great app", "bad app"],
    }
    for content, texts in files.items():
        Path("new.csv").write_text(content)
        command(f"{PREDICT} --keep 'my review' {'' if 'eview' in content else '--no-header'}")
        assert list(pd.read_csv("p.csv", keep_default_na=False).iloc[:, 0]) == texts


def test_a_workbook_with_a_title_beside_its_table(aecoc):
    with pd.ExcelWriter("new.xlsx") as book:
        pd.DataFrame({"Week 2": []}).to_excel(book, index=False)
        NEW.assign(day=pd.Timestamp("2024-03-19")).to_excel(
            book, index=False, startrow=2, startcol=1
        )
    aecoc("predict m.skops new.xlsx --out p.csv --keep day")
    assert_predicts(NEW)
    assert pd.read_csv("p.csv").iloc[0, :2].to_dict() == {"tag": "T1-000", "day": "2024-03-19"}


SUMS = NEW[["mass", "height"]].sum().round(2).to_dict()
FOOTERS = {
    "a total": [{"tag": "Total", **SUMS}],
    "a total in another language": [{"tag": "Gesamt", "site": "alle", **SUMS}],
    "one bare sum": [{"mass": SUMS["mass"]}],
    "a total of more rows": [{"site": "TOTAL:", "mass": 99_999}],
    "units": [{"tag": "Unit", "mass": "kg", "height": "m"}],
    "dashes": [dict.fromkeys(NEW, "-")],
    "a code fence": [{"tag": "```"}],
    "several rows": [
        {},
        {"tag": "Sum", **SUMS},
        {"tag": "Average", "mass": round(NEW["mass"].mean())},
        {"tag": "Source: the spring survey"},
    ],
}
RECORDS = {
    "a firm named Total": NEW.iloc[0].to_dict() | {"tag": "Total"},
    "large numbers in a known place": {"tag": "T9", "site": "north", **SUMS},
    "only an id": {"tag": "T9"},
    "no answers": {"tag": "T9", "mass": "refused", "height": "refused"},
}


def test_rows_below_the_table_are_left_out_but_records_stay(aecoc, monkeypatch):
    monkeypatch.setattr("aecoc_nb._tables.files.BATCH_CELLS", 35)
    monkeypatch.setattr("aecoc_nb._tables.files.PREVIEW_ROWS", 7)  # batches that split the footer
    for name, rows in FOOTERS.items():
        table = pd.DataFrame([*NEW.to_dict("records"), *rows])
        table.to_csv("new.csv", index=False)
        assert "below the table: row 1" in " ".join(aecoc(PREDICT).split()), name
        assert_predicts(NEW)
    table.to_excel("new.xlsx", index=False)
    aecoc("predict m.skops new.xlsx --out p.csv")
    assert_predicts(NEW)
    for name, row in RECORDS.items():
        pd.DataFrame([*NEW.to_dict("records"), row]).to_csv("new.csv", index=False)
        assert "Predicted 13 rows" in aecoc(PREDICT), name


def test_kept_columns_have_their_types_in_a_workbook(aecoc):
    day, moment = datetime(2024, 3, 19), datetime(2024, 3, 19, 10, 30)
    typed = {"day": day, "moment": moment, "debt": -3.5, "visits": 1, "zip": "01234", "note": "x"}
    table = NEW[:3].assign(**typed)
    table.to_csv("new.csv", index=False)
    table.to_csv("german.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")
    table.to_excel("new.xlsx", index=False)
    table.to_parquet("new.parquet")
    for name in ("new.csv", "german.csv --decimal ,", "new.xlsx", "new.parquet"):
        aecoc(f"predict m.skops {name} --out p.xlsx --keep mass zone {' '.join(typed)}")
        found = list(openpyxl.load_workbook("p.xlsx").active.values)[1][:9]
        assert found == (*NEW.loc[0, ["tag", "mass", "zone"]], *typed.values()), name

    as_written = {"day": "03/04/2024", "born": "1850-01-01", "at": "2024-03-19T10:00+02:00"}
    as_written |= {"phone": "+4912345", "card": "1234567890123456", "size": "5 kg", "n": "1,200"}
    NEW[:3].assign(**as_written).to_csv("new.csv", index=False)
    aecoc(f"predict m.skops new.csv --out p.xlsx --keep {' '.join(as_written)}")
    assert list(openpyxl.load_workbook("p.xlsx").active.values)[1][1:8] == (*as_written.values(),)


def test_other_units_get_a_warning(aecoc):
    assert "Warning" not in aecoc(PREDICT)
    NEW.assign(mass=NEW["mass"] * 1000).to_csv("new.csv", index=False)
    assert "far outside the training rows' range in 'mass' (12)" in aecoc(PREDICT)


def test_a_thousand_classes(command):
    labels = np.arange(3000) // 3
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1000, 6))[labels] + rng.normal(0, 0.02, (3000, 6))
    pd.DataFrame(rows).add_prefix("x").assign(label=labels).to_csv("t.csv", index=False)
    flags = "t.csv --out m.skops --categorical label --folds 2 --model"
    assert "Try another --model" in command(f"fit {flags} annealed", status=1)
    assert "adaptive code" in command(f"fit {flags} aecoc")
    assert load_model("m.skops").score(read_table("t.csv")[::30], labels[::30]) > 0.95


def test_an_empty_row_keeps_its_place_among_features_alone(aecoc):
    lines = NEW[FEATURES].to_csv(index=False).splitlines()
    Path("new.csv").write_text("\n".join([*lines[:3], ",,,,", *lines[3:], ",,,,"]), "utf-8")
    assert "every feature is missing in 1 row" in aecoc(PREDICT)
    assert_allclose(pd.read_csv("p.csv").drop(index=2).iloc[:, 1:], expected(NEW), atol=1e-5)


@pytest.mark.parametrize("name", ["long.csv", "long.parquet"])
def test_batches(aecoc, monkeypatch, name):
    table = survey(500, 2).assign(row_id=np.arange(500) * 3 + 2**60)
    table.to_csv("long.csv", index=False)
    indexed = table.set_axis(pd.RangeIndex(2**60, 2**60 + 1500, 3, name="row_id"))
    indexed.drop(columns="row_id").to_parquet("long.parquet", row_group_size=170)
    monkeypatch.setattr("aecoc_nb._tables.files.BATCH_CELLS", 600)
    monkeypatch.setattr("aecoc_nb._command.predict.SECONDS_BEFORE_PROGRESS", 0)
    monkeypatch.setattr("aecoc_nb._tables.cells.MAX_CELLS", 1000)  # the whole could not be read
    printed = aecoc(f"predict m.skops {name} --out p.csv")
    assert_predicts(table)
    assert list(pd.read_csv("p.csv")["row_id"]) == list(table["row_id"])
    assert "Predicting: 500 rows" in printed
    assert "Scored 500 rows" in printed


LONG = survey(300, 3).astype({"mass": object})
REFUSED = {
    "a missing column": (NEW.drop(columns="height").to_csv(), "needs: 'height'"),
    "a late long row": (LONG.to_csv() + "1,2,3,4,5,6,7,8,9\n", "Row 302 has more values"),
    "decimal commas": (NEW.to_csv(sep=";", decimal=","), "--decimal ,"),
    "no header": (NEW.to_csv(header=False, index=False), "--no-header"),
    "no rows": (NEW[:0].to_csv(), "no rows"),
}


def test_a_late_word_among_numbers_is_missing_with_a_warning(aecoc, monkeypatch):
    monkeypatch.setattr("aecoc_nb._tables.files.BATCH_CELLS", 600)
    LONG.replace(LONG["mass"][299], "heavy").to_csv("new.csv")
    assert "cells such as 'heavy', in row 301, are read as missing values" in " ".join(
        aecoc(PREDICT).split()
    )


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_table_leaves_the_old_predictions(aecoc, monkeypatch, content, message):
    monkeypatch.setattr("aecoc_nb._tables.files.BATCH_CELLS", 600)
    Path("new.csv").write_text(content, "utf-8")
    Path("p.csv").write_text("old")
    assert message in aecoc(PREDICT, status=2)
    assert Path("p.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["m.skops", "new.csv", "old.csv", "p.csv"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit old.csv --out old.csv", "would replace old.csv"),
        ("fit old.csv --out new.csv", "the name of a table"),
        ("fit old.csv --out .", "not a file"),
        ("fit old.csv --out m.skops --model ecoc", "invalid choice"),
        ("fit old.csv --out m.skops --target mass", "continuous"),
        ("predict m.skops new.csv --out ./new.csv", "would replace new.csv"),
        ("predict m.skops new.csv --out m.skops", "would replace m.skops"),
        ("predict m.skops . --out p.csv", "become part of"),
        ("predict m.skops new.csv --out p.ods", "--out p.csv"),
        ("predict m.skops new.csv --out p.csv --keep tog", "Did you mean 'tag'"),
        ("predict new.csv m.skops --out p.csv", "new.csv is not a model"),
        ("predict absent.skops new.csv --out p.csv", "no file at absent.skops"),
    ],
)
def test_bad_flags_change_nothing(aecoc, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in aecoc(line, status=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_text_stays_text(command, fit):
    fit(table=OLD.replace({"kind": {"ash": "=1+1", "elm": "007", "oak": "-1"}}))
    theirs = {"tag": "0012", "+name": " @SUM(A1)", "prediction": "two  spaces", "debt": "-3.5"}
    NEW.assign(**theirs).to_excel("new.xlsx", index=False)
    command("predict m.skops new.xlsx --out p.csv --keep +name prediction debt")
    output = pd.read_csv("p.csv", dtype=str)
    assert list(output)[:5] == ["tag", "'+name", "input prediction", "debt", "prediction"]
    assert list(output.iloc[0, :4]) == ["0012", "' @SUM(A1)", "two  spaces", "-3.5"]
    assert set(output["prediction"]) == {"'=1+1", "007", "-1"}


@pytest.mark.parametrize("sep", ",;\t")
def test_no_spreadsheet_finds_a_formula_inside_a_value(aecoc, sep):
    remarks = ["a\r=1+1", "x;=1+1;", "x\t@SUM(A1)", "café"]
    NEW[:4].assign(remark=remarks).to_parquet("new.parquet")
    aecoc("predict m.skops new.parquet --out p.csv --keep remark")
    assert Path("p.csv").read_bytes().startswith(codecs.BOM_UTF8)
    with open("p.csv", encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=sep) for cell in row]
    assert [cell for cell in cells if cell.startswith(("=", "@"))] == []
    assert [text.replace("'", "") for text in pd.read_csv("p.csv")["remark"]] == remarks


def test_marks_and_missing_values_are_remembered(command, fit):
    coded = {"sep": ";", "decimal": ",", "na_rep": "-999"}
    fit("--categorical zone --decimal , --thousands . --missing -999", **coded)
    incomplete = NEW.assign(height=NEW["height"].mask(NEW.index < 3))
    for style in (coded, {}):
        incomplete.to_csv("new.csv", index=False, **style)
        command(PREDICT)
        assert_predicts(incomplete)
    NEW.assign(mass="1.250").to_csv("new.csv", index=False)
    assert "two readings" in command(PREDICT, status=2)
    for flags, mass in [("--decimal .", 1.25), ("--decimal , --thousands .", 1250)]:
        NEW.assign(mass="1.250", height=1).to_csv("new.csv", index=False)
        command(f"{PREDICT} {flags}")
        assert_predicts(NEW.assign(mass=mass, height=1))


def test_tables_without_a_header(command, fit):
    fit("--no-header --target 1 --categorical 5", OLD[["kind", *FEATURES]], header=False)
    row = NEW[:1].assign(height=np.nan)
    for columns in (["kind", *FEATURES], FEATURES):
        row[columns].to_csv("new.csv", index=False, header=False)
        command(PREDICT)
        assert_predicts(row)
    row[FEATURES[1:]].to_csv("new.csv", index=False, header=False)
    assert "6 columns" in command(PREDICT, status=2)


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_rows_that_lack_the_first_and_last_features(command, zero_based):
    X = np.random.default_rng(0).random((30, 4))
    dump_svmlight_file(X, np.arange(30) % 3, "old.svm", zero_based=zero_based)
    dump_svmlight_file(X[:2] * [0, 1, 1, 0], [0, 1], "new.svm", zero_based=zero_based)
    command("fit old.svm --out m.skops --model lda")
    command("predict m.skops new.svm --out p.csv")
    model = load_model("m.skops")
    rows = pd.DataFrame(X[:2] * [0, 1, 1, 0], columns=model[0].feature_names_in_)
    assert_allclose(pd.read_csv("p.csv").iloc[:, 1:], model.predict_proba(rows), atol=1e-5)


def modules_in(node):
    """The top-level package of every type in a skops schema."""
    if isinstance(node, dict):
        yield from [node["__module__"].partition(".")[0]] if "__module__" in node else []
        node = list(node.values())
    for child in node if isinstance(node, list) else []:
        yield from modules_in(child)


@pytest.mark.parametrize("model", SAVABLE_MODELS)
def test_every_model_is_saved_as_plain_arrays_and_loads_in_python(command, fit, model):
    numbered = OLD.assign(kind=np.arange(90) % 3 * 5, plot=np.arange(90) // 6)
    fit("--target kind --groups plot --class-weight balanced", numbered, model, exact=False)
    with zipfile.ZipFile("m.skops") as file:
        assert set(modules_in(json.loads(file.read("schema.json")))) <= {
            "aecoc_nb",
            "builtins",
            "numpy",
        }
    NEW.assign(plot=7).to_csv("new.csv", index=False)
    command(PREDICT)
    output = pd.read_csv("p.csv")
    assert list(output)[:3] == ["tag", "plot", "prediction"]
    loaded = load_model("m.skops")
    assert not isinstance(
        loaded.get_params().get("classifier__cv"), list
    )  # the folds are not saved
    for table in (NEW, read_table("new.csv")):
        assert list(loaded.predict(table)) == list(output["prediction"])
        assert_allclose(loaded.predict_proba(table), output.filter(like="probability_"), atol=1e-5)
    assert loaded.score(numbered, numbered["kind"]) > 0.6


class Marker:
    """Leaves a folder behind if it is ever unpickled."""

    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_damaged_and_foreign_files_are_refused(aecoc):
    good = Path("m.skops").read_bytes()
    middle = len(good) // 2
    content = skops.io.loads(good, trusted=skops.io.get_untrusted_types(data=good))
    files = [
        b"",
        good[:middle],
        good[:middle] + bytes(200) + good[middle + 200 :],
        pickle.dumps(Marker()),
        skops.io.dumps(AECOCClassifier()),
        skops.io.dumps({"mark": np.arange(3)}),
        skops.io.dumps(content | {"encoder": MinMaxScaler()}),
        skops.io.dumps(content | {"classifier": AECOCClassifier().fit(np.eye(2), [0, 1])}),
        skops.io.dumps(content | {"ids": os.mkdir}),
    ]
    for file in files:
        Path("m.skops").write_bytes(file)
        (line,) = aecoc(PREDICT, status=2).splitlines()
        assert "m.skops is not a model from aecoc fit" in line
    assert not Path("ran").exists()


@pytest.mark.parametrize("raised", [(model_file, "FORMAT"), (migrations, "STATE_FORMAT")])
def test_a_file_from_a_later_release_is_refused(command, fit, monkeypatch, raised):
    with monkeypatch.context() as later:
        later.setattr(*raised, 99)
        fit()
    assert "saved by a later release" in command("predict m.skops old.csv --out p.csv", status=2)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.parent.name)
def test_released_model_files_still_open(command, path):
    """Each folder holds a file from `aecoc fit`, a table, and what was predicted when it was made."""
    command(f"predict '{path}' '{path.with_name('table.csv')}' --out p.csv")
    saved = pd.read_csv(path.with_name("predictions.csv"))
    pd.testing.assert_frame_equal(pd.read_csv("p.csv"), saved, atol=1e-5)
    predicted = load_model(path).predict(read_table(path.with_name("table.csv")))
    assert list(predicted) == list(saved["prediction"])


def test_every_public_classifier_is_trusted():
    public = [getattr(aecoc_nb, name) for name in aecoc_nb.__all__ if "Classifier" in name]
    assert {f"{one.__module__}.{one.__name__}" for one in public} < set(model_file.TRUSTED)


def test_a_released_file_opens_as_the_model_with_its_methods():
    (path,) = (path for path in RELEASED if path.parent.name == "0.3.0")
    model, table = load_model(path), read_table(path.with_name("table.csv"))
    assert type(model) is aecoc_nb.AutoAECOCClassifier
    assert list(model.feature_names_in_) == list(table)[1:]
    assert model.explain(table).shape == (12, 6)
    assert model.predict_set(table).shape == (12, 3)
    assert list(model.novelty(table) > 0.95) == list(
        pd.read_csv(path.with_name("predictions.csv"))["unusual"]
    )


def test_a_missing_column_is_named_beside_all_that_the_table_has(aecoc):
    NEW.drop(columns="site").to_csv("new.csv", index=False)
    assert "needs: 'site'. The table has 'tag', 'mass'," in aecoc(PREDICT, status=2)
