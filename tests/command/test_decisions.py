"""A class of interest: its metrics, its costs, its reasons, and the list to act on."""

import html
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aecoc_nb import AutoAECOCClassifier, MinimumCostClassifier
from aecoc_nb._command import spreadsheets
from aecoc_nb._command.main import main
from aecoc_nb._command.metrics import METRIC_TITLES
from aecoc_nb._persist.model_file import read_model
from aecoc_nb.tables import load_model

OUT = Path("aecoc-results")
NUMBERS = ["tenure", "price"]


def make_customers(n_rows, seed):
    """New customers, dear plans and the word "cancel" each raise the probability of leaving."""
    rng = np.random.default_rng(seed)
    tenure, price = rng.integers(1, 60, n_rows), rng.normal(60, 15, n_rows).round(2)
    is_angry = rng.random(n_rows) < 0.25
    words = ["about", "my", "bill", "router", "visit", "today", "called", "asked", "new", "phone"]
    notes = [" ".join([*rng.choice(words, 4), *["cancel"] * int(angry)]) for angry in is_angry]
    log_odds = -tenure / 12 + (price - 60) / 20 + 4 * is_angry
    return pd.DataFrame(
        {
            "customer_id": [f"C{seed}-{k:04}" for k in range(n_rows)],
            "tenure": tenure,
            "price": price,
            "note": notes,
            "status": np.where(rng.logistic(size=n_rows) < log_odds, "left", "stayed"),
        }
    )


OLD, NEW = make_customers(500, 0), make_customers(200, 1)


def score_with_scikit_learn(is_positive, probabilities):
    is_top = probabilities >= np.sort(probabilities)[-len(probabilities) // 10]
    return {
        "auc": metrics.roc_auc_score(is_positive, probabilities),
        "average_precision": metrics.average_precision_score(is_positive, probabilities),
        "top_tenth_precision": metrics.precision_score(is_positive, is_top),
        "top_tenth_recall": metrics.recall_score(is_positive, is_top),
    }


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The default model, with a cost for a miss."""
    folder = tmp_path_factory.mktemp("churn")
    OLD.to_csv(folder / "old.csv", index=False)
    path = folder / "m.skops"
    assert main(["fit", str(folder / "old.csv"), "--miss-cost", "5", "--out", str(path)]) == 0
    return path


@pytest.fixture
def predict(command, model):
    def run(flags="", table=NEW, out="p.csv", status=0):
        table.to_csv("new.csv", index=False)
        return " ".join(command(f"predict {model} new.csv --out {out} {flags}", status).split())

    return run


def test_evaluate_gives_the_metrics_of_scikit_learn(command):
    OLD[[*NUMBERS, "status"]].to_csv("t.csv", index=False)
    printed = command("evaluate t.csv --models logistic --miss-cost 5 --save json")
    rows, y = pd.read_csv(OUT / "out_of_fold.csv"), OLD["status"]
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    folds = PredefinedSplit(rows["fold"])
    probabilities = cross_val_predict(pipeline, OLD[NUMBERS], y, cv=folds, method="predict_proba")[
        :, 0
    ]
    assert_allclose(rows["Logistic regression probability_left"], probabilities, atol=1e-5)

    has_left, is_called = y == "left", probabilities > 1 / 6
    (_, false_alarms), (misses, _) = metrics.confusion_matrix(has_left, is_called)
    expected = score_with_scikit_learn(has_left, probabilities) | {
        "cost": (5 * misses + false_alarms) / 500,
        "cost_of_everyone": 1 - has_left.mean(),
        "cost_of_no_one": 5 * has_left.mean(),
    }
    saved = json.loads((OUT / "results.json").read_text("utf-8"))
    page = re.sub(r">\s+<", "><", html.unescape((OUT / "report.html").read_text("utf-8")))
    assert (saved["positive"], saved["miss_cost"]) == ("left", 5)
    for name, value in expected.items():
        assert saved["results"][0][name] == pytest.approx(value)
        assert f"{value:.3f}" in printed
        assert f"<td>{METRIC_TITLES[name]}</td><td>{value:.3f}</td>" in page
    assert f"<td>50\xa0(10%)</td><td>{50 * expected['top_tenth_precision']:.0f}\xa0(" in page


def test_predict_gives_the_metrics_beside_the_estimate(predict, model, monkeypatch):
    monkeypatch.setattr("aecoc_nb._tables.files.BATCH_CELLS", 300)
    printed, loaded, estimate = predict(), load_model(model), read_model(model).estimate
    assert type(loaded) is MinimumCostClassifier
    assert type(loaded.estimator_) is AutoAECOCClassifier
    assert loaded.estimator_.n_jobs is None
    probabilities = loaded.predict_proba(NEW)[:, 0]
    assert list(pd.read_csv("p.csv")["prediction"] == "left") == list(probabilities > 1 / 6)
    expected = score_with_scikit_learn(NEW["status"] == "left", probabilities)
    expected["cost"] = 1 - loaded.score(NEW, NEW["status"])
    for name, value in expected.items():
        assert f"{METRIC_TITLES[name]} {value:.3f} {estimate[name]:.3f}" in printed
    of_another_class = predict("--positive stayed")
    assert re.search(r"Average precision \S+ - ", of_another_class)
    assert "Cost" not in of_another_class and "cost of missing 'left'" in of_another_class
    assert "AUC" not in predict(table=NEW[NEW["status"] == "left"])


def test_the_estimate_from_one_fit_holds_on_new_rows(model):
    rows, saved = make_customers(3000, 2), read_model(model)
    auc = metrics.roc_auc_score(rows["status"] == "left", saved.model.predict_proba(rows)[:, 0])
    assert saved.estimate["auc"] == pytest.approx(auc, abs=0.04)  # two standard errors of 500 rows


def test_the_default_model_is_fitted_once_unless_folds_are_asked_for(command, monkeypatch):
    OLD[:80].to_csv("t.csv", index=False)
    fit = AutoAECOCClassifier.fit

    def counted_fit(self, X, y):
        with open("fits", "a") as record:  # a worker may be another process
            record.write(f"{len(X)} ")
        return fit(self, X, y)

    monkeypatch.setattr(AutoAECOCClassifier, "fit", counted_fit)
    command("fit t.csv --out m.skops")
    assert Path("fits").read_text() == "80 "
    assert "in 2 shuffled" in command("fit t.csv --out m.skops --folds 2")


@pytest.mark.parametrize("key", ["auto", "logistic", "aecoc"])
def test_a_miss_cost_among_three_classes(command, key):
    labels = np.arange(150) % 3
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(2 * labels)})
    table["kind"] = np.array(["9", "10", "other"])[labels]  # the model sorts them in another order
    table.to_csv("t.csv", index=False)
    command(f"fit t.csv --out m.skops --model {key} --positive 9 --miss-cost 4")
    assert read_model(Path("m.skops")).estimate["auc"] > 0.9
    command("predict m.skops t.csv --out p.csv")
    output = pd.read_csv("p.csv", dtype={"prediction": str})
    worth = output.filter(like="probability_").rename(columns=lambda name: name.partition("_")[2])
    worth["9"] *= 4
    assert list(output["prediction"]) == list(worth.idxmax(axis=1))
    assert list(output["prediction"]) == list(load_model("m.skops").predict(table))
    assert "Cost" not in command("predict m.skops t.csv --out p.csv --positive 10")


@pytest.mark.parametrize(
    ("labels", "flags", "positive"),
    [
        (["TRUE", "FALSE", "FALSE"], "", "True"),
        ([0, 1, 1], "", "0"),
        ([0, 1], "", "1"),
        ([0.0, 1.0, 1.0], "--positive 1.0", "1"),
        (["Yes", "No", "No"], "--positive no", "No"),
        (["a", "b", "c"], "", None),
    ],
)
def test_the_class_of_interest_is_remembered(command, labels, flags, positive):
    OLD[NUMBERS][:60].assign(y=np.resize(labels, 60)).to_csv("t.csv", index=False)
    command(f"fit t.csv --out m.skops --model lda {flags}")
    assert read_model(Path("m.skops")).positive == positive
    printed = command("predict m.skops t.csv --out p.csv --sort", 0 if positive else 2)
    assert (f"looking for {positive!r}" if positive else "needs --positive") in printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--positive gone", "They are 'left', 'stayed'"),
        ("--miss-cost 0", "above 0"),
        ("--miss-cost nan", "above 0"),
        ("--miss-cost 5 --class-weight balanced", "Use one of them"),
    ],
)
def test_bad_flags(command, flags, message):
    OLD[:50].to_csv("t.csv", index=False)
    assert message in command(f"fit t.csv --out m.skops {flags}", status=2)


def test_reasons_point_toward_the_class_of_interest(predict, model):
    assert "the probability of 'left'" in predict("--explain")
    output, auto = pd.read_csv("p.csv"), load_model(model).estimator_
    effects = pd.DataFrame(auto.explain(NEW, label="left"), columns=auto.feature_names_in_)
    for k, reason in output["reason_1"].items():
        name = effects.loc[k].abs().idxmax()
        assert reason.startswith(name if name == "note" else f"{name} is {NEW.loc[k, name]:g}:")
        assert reason.endswith("raises" if effects.loc[k, name] > 0 else "lowers")
    said = output.filter(like="reason_").fillna("").agg("; ".join, axis=1)
    is_angry = NEW["note"].str.contains("cancel")
    assert said[is_angry].str.contains("note has 'cancel'[^;]*: raises").mean() > 0.9
    assert said[NEW["tenure"] < 5].str.contains(r"tenure is \d: raises").all()
    assert_allclose(output.filter(like="effect_"), auto.explain(NEW), atol=1e-3)

    predict("--explain --positive stayed", NEW[:20])
    turned = pd.read_csv("p.csv")["reason_1"].str.endswith("raises")
    assert list(turned) == list(output["reason_1"][:20].str.endswith("lowers"))


def test_reasons_for_rows_with_missing_values_and_no_words(predict):
    predict("--explain", NEW[:3].assign(note=["", "12345", "?"], price=np.nan, tenure=1))
    assert (pd.read_csv("p.csv").filter(like="reason_") == "tenure is 1: raises").any(axis=1).all()


def test_sorting_spans_the_batches(predict, monkeypatch):
    monkeypatch.setattr("aecoc_nb._tables.files.BATCH_CELLS", 300)
    predict("--sort")
    output = pd.read_csv("p.csv")
    assert output["probability_left"].is_monotonic_decreasing
    assert list(output.sort_values("row")["customer_id"]) == list(NEW["customer_id"])
    assert output["row"].min() == 2
    monkeypatch.setattr("aecoc_nb._command.predict.MAX_CELLS", 500)
    assert "--sort takes up to" in predict("--sort", status=2)


def test_a_workbook_keeps_text_as_text_and_loses_nothing(predict, monkeypatch):
    texts = ["=1+1", "+1", "@SUM(A1)", "#N/A", "007", "a\x1bb\x0b", "_x0041_", "花 é", "1" * 20]
    table = NEW[:9].assign(**{"=remark": texts})
    monkeypatch.setattr(spreadsheets, "MAX_SHEET_ROWS", 5)
    predict("--keep =remark price --explain", table, out="p.xlsx")
    sheets = openpyxl.load_workbook("p.xlsx").worksheets
    assert [sheet.max_row for sheet in sheets] == [5, 5, 2]
    assert {cell.data_type for sheet in sheets for cell in sheet["C"]} == {"s"}
    assert [cell.data_type for cell in sheets[0][2]][:7] == list("snssnnb")
    as_text = {"dtype": {"=remark": str}, "keep_default_na": False}
    found = pd.concat(pd.read_excel("p.xlsx", None, engine="calamine", **as_text))
    assert list(found["=remark"]) == texts
    assert list(found["price"]) == list(table["price"])

    before = Path("p.xlsx").read_bytes()
    long = table.assign(**{"=remark": "x" * 40_000})
    assert "as .csv" in predict("--keep =remark --sep ,", long, out="p.xlsx", status=2)
    assert Path("p.xlsx").read_bytes() == before


def test_drift_is_judged_on_the_whole_table(predict, monkeypatch):
    monkeypatch.setattr("aecoc_nb._tables.files.BATCH_CELLS", 1000)
    monkeypatch.setattr("aecoc_nb._command.predict.ROWS_FOR_DRIFT", 600)
    table = make_customers(1000, 3).sort_values("tenure")  # no batch is like the training rows
    assert "shifted" not in predict(table=table)
    dearer = table.assign(price=table["price"] * 1.3)
    assert "shifted since the fit: 'price'." in predict(table=dearer)
