"""What report.html tells a reader of a good model, a useless one and a leaking one."""

import html
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aecoc_nb._command.model_specs import DEFAULT_MODELS, MODEL_SPECS


@pytest.fixture
def report(command):
    """Evaluate a table. Return what was printed, and the page's texts under each heading."""

    def run(table, flags):
        table.to_csv("my table.csv", index=False)
        printed = command(f"evaluate 'my table.csv' {flags}")
        page = Path("aecoc-results/report.html").read_text("utf-8").partition("</h1>")[2]
        sections = {}
        for section in f"Opening{page}".split("<h2>"):
            parts = [" ".join(part.split()) for part in re.split("<[^>]*>", section)]
            texts = [html.unescape(part) for part in parts if part]
            sections[texts[0]] = texts[1:]
        return printed, sections

    return run


def make_rows(n_rows, rule):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(3), columns=["u", "v", "w"])
    return table.assign(label=np.where(rng.logistic(size=n_rows) < rule(table), "yes", "no"))


def test_noise_opens_by_saying_so(report):
    _, page = report(make_rows(600, lambda table: -2.4), "--folds 3")
    verdict, warning, *_ = page["Opening"]
    assert verdict.startswith("Nothing beats guessing")
    assert "most rows of 'yes' are missed" in warning
    assert "aecoc fit" not in " ".join(page["Opening"])
    assert list(page) == ["Opening", "How the models compare", "How each column was read"]
    titles = pd.read_csv("aecoc-results/results.csv")["model"]
    assert list(titles) == [MODEL_SPECS[key].title for key in DEFAULT_MODELS]


def test_a_leak_comes_first_and_the_next_command_removes_it(report, command):
    table = make_rows(120, lambda table: 3 * table["u"])
    ids = {f"shop{k}_id": np.arange(120) % (7 + k) for k in range(9)}
    leaks = {
        "closed on": table["label"].map({"yes": "May", "no": ""}),
        "fee": table["label"] == "no",
    }
    printed, page = report(table.assign(**ids, **leaks), "--models lda logistic --seed 3")
    verdict, warning, *_ = page["Opening"]
    assert "too good" in verdict
    assert "'closed on', 'fee' alone gives the label away" in warning
    assert " ".join(printed.split()).count("--groups") == 1
    assert re.search("Warning: .*", printed)[0].startswith("Warning: each of")
    next_command = printed.splitlines()[-1]
    assert next_command in page["Opening"] and "--seed 3" in next_command
    assert "label away" not in command(next_command.removeprefix("aecoc") + " --models lda")


def test_the_page_is_about_the_best_model(report, command):
    ring = make_rows(300, lambda table: 6 * (table["u"] ** 2 + table["v"] ** 2 - 2))
    printed, page = report(ring, "--models lda forest auto --folds 3")
    assert page["Opening"][0].startswith("Auto AECOC did best")
    titles = ["Auto AECOC", "Random forest", "LDA"]
    assert [text for text in page["How the models compare"] if text in titles][:3] == titles
    assert re.findall(f"(?m)^({'|'.join(titles)})  ", printed)[:3] == titles
    for heading in list(page)[2:-1]:
        assert "Auto AECOC" in page[heading][0], heading
    assert "The classes in a picture" not in page

    curves = page["How the probability depends on them"]
    start = curves.index("u") + 1
    probabilities = [float(text.rstrip("%")) for text in curves[start + 1 : start + 14 : 2]]
    assert (
        min(probabilities[0], probabilities[-1]) > probabilities[3] + 20
    )  # high at both ends, as in a ring
    assert {curves[1], curves[16]} == {"u", "v"}
    assert "saved as model.skops" in command(printed.splitlines()[-1].removeprefix("aecoc"))


def test_only_labels_beyond_the_usual_errors_are_listed(report):
    table = make_rows(1000, lambda table: 2 * table["u"] - 1)
    _, page = report(table, "--models logistic")
    assert page["Labels to check"][0].startswith("None.")
    assert page["Can the probabilities be believed?"][0].startswith("Yes")

    table.loc[10, ["u", "label"]] = -5, "yes"
    _, page = report(table, "--models logistic")
    assert "includes any header" in page["Labels to check"][0]
    assert page["Labels to check"][5::4] == ["12"]


def test_weighted_probabilities_are_not_believed(report):
    _, page = report(
        make_rows(1000, lambda table: table["u"] - 2), "--models lda --class-weight balanced"
    )
    assert page["Can the probabilities be believed?"][0].startswith("Not all")


def test_churners_that_were_missed_are_not_wrong_labels(report):
    path = Path(os.environ.get("AECOC_DATA_DIR", ""), "whole/telco-churn.csv.gz")
    if not path.exists():
        pytest.skip("needs the telco-churn data")
    _, page = report(pd.read_csv(path), "--models auto --folds 2")
    assert page["Labels to check"][0].startswith("None.")
