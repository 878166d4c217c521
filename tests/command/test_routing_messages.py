"""From a CSV of messages in many queues to routed rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import f1_score

from aecoc_nb._study.texts import make_texts
from aecoc_nb.tables import load_model

TOP_THREE = [
    "message",
    "prediction",
    "confidence",
    "prediction_2",
    "confidence_2",
    "prediction_3",
    "confidence_3",
]


def write_tables(n_classes=30, **columns):
    texts, labels = make_texts(2000, n_classes)
    table = pd.DataFrame({"message": texts, **columns, "queue": [f"=q{label}" for label in labels]})
    table[:1500].to_csv("train.csv", index=False)
    table[1500:].to_csv("new.csv", index=False)
    return table[1500:]


def test_many_classes_get_three_suggestions_and_a_flag(command):
    new = write_tables()
    command("fit train.csv --out model.skops")
    model, X = load_model("model.skops"), new[["message"]]
    printed = command("predict model.skops new.csv --precision 0.9 --out out.csv")
    out = pd.read_csv("out.csv")
    assert list(out) == [*TOP_THREE, "confident", "unusual"]
    labels, probabilities = model.predict_top(X)
    assert_array_equal(out.filter(like="prediction"), "'" + labels.astype(object))
    assert_allclose(out.filter(like="confidence"), probabilities, atol=1e-5)
    assert_array_equal(out["confident"], model.is_confident(X, 0.9))
    precision = np.mean((labels[:, 0] == new["queue"])[out["confident"].to_numpy()])
    assert f"{out['confident'].sum()} rows" in printed and f"{precision:.1%} are right" in printed

    printed = command("predict model.skops new.csv --precision 0.9999 --top 1 --out out.csv")
    out = pd.read_csv("out.csv")
    assert list(out) == [*TOP_THREE[:3], "confident", "unusual"] and not out["confident"].any()
    best = (
        " ".join(printed.split()).partition("The most that they show is ")[2].split()[0].rstrip(".")
    )
    command(f"predict model.skops new.csv --precision {best} --out out.csv")
    assert pd.read_csv("out.csv")["confident"].any()

    command("predict model.skops new.csv --top all --out out.csv")
    assert_allclose(
        pd.read_csv("out.csv").filter(like="probability_"), model.predict_proba(X), atol=1e-5
    )
    command("predict model.skops new.csv --positive =q3 --sort --out out.csv")
    assert pd.read_csv("out.csv")["probability_=q3"].is_monotonic_decreasing


def test_twenty_classes_keep_a_column_each(command):
    write_tables(20)
    command("fit train.csv --model logistic --out model.skops")
    command("predict model.skops new.csv --out out.csv")
    assert pd.read_csv("out.csv").shape == (500, 22)
    command("predict model.skops new.csv --top 3 --out out.csv")
    assert list(pd.read_csv("out.csv")) == TOP_THREE
    assert "--model auto" in command("predict model.skops new.csv --precision 0.9 --out o.csv", 2)


@pytest.mark.parametrize("flags", ["--top 0", "--top x", "--precision 95", "--precision 1"])
def test_bad_flags_are_refused(command, flags):
    assert flags.split()[0] in command(f"predict model.skops new.csv --out out.csv {flags}", 2)


def test_a_decision_under_costs_comes_first(command):
    new = write_tables()
    command("fit train.csv --positive =q3 --miss-cost 30 --out model.skops")
    command("predict model.skops new.csv --precision 0.9 --out out.csv")
    out, model, X = pd.read_csv("out.csv"), load_model("model.skops"), new[["message"]]
    assert_array_equal(out["prediction"].str[1:], model.predict(X))
    assert (out["confidence"] < out["confidence_2"]).any()
    assert_array_equal(out["confident"], model.is_confident(X, 0.9))


def test_reasons_name_words_and_leave_out_noise(command):
    rng = np.random.default_rng(0)
    new = write_tables(
        6, hour=rng.integers(24, size=2000), channel=rng.choice(["app", "mail"], 2000)
    )
    command("fit train.csv --out model.skops")
    command("predict model.skops new.csv --explain --out out.csv")
    out = pd.read_csv("out.csv")
    named = out["reason_1"].str.extract(r"^message has '(\w+)'")[0]
    assert (
        np.mean(
            [str(word) in text.split() for word, text in zip(named, new["message"], strict=True)]
        )
        > 0.9
    )
    assert out["reason_2"].isna().mean() > 0.9


def test_the_report_opens_with_what_can_be_automated(command):
    write_tables()
    printed = command("evaluate train.csv --models auto --folds 3")
    page = Path("aecoc-results/report.html").read_text()
    headings = [
        "How much can be automated",
        "90%",
        "95%",
        "99%",
        "first three",
        "macro-F1",
        "mistaken for",
    ]
    assert sorted(headings, key=page.index) == headings
    assert "Precision asked" in printed and "--precision 0.95" in page.replace("</code>", "")
    held_out, results = (
        pd.read_csv(f"aecoc-results/{name}.csv") for name in ("out_of_fold", "results")
    )
    expected = f1_score(held_out["label"], held_out["Auto AECOC prediction"], average="macro")
    assert_allclose(results["macro_f1"], expected, atol=1e-5)
    assert results["accuracy"][0] < results["top_3_accuracy"][0] < 1
