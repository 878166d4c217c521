"""What report.html tells a reader of a good model, a useless one and a leaking one."""

import html
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aecoc_nb._command.model_specs import DEFAULT_MODELS, MODEL_SPECS

WHO, WHY = "Who is likeliest to be 'yes'?", "Why? The columns that matter"


@pytest.fixture
def report(command):
    """Evaluate a table. Return what was printed, and the page's texts under each heading."""

    def run(table, flags):
        table.to_csv("my table.csv", index=False)
        printed = command(f"evaluate 'my table.csv' {flags}")
        page = Path("aecoc-results/report.html").read_text("utf-8").partition("</h1>")[2]
        page, sections = re.sub("</?(code|strong)>", "", page), {}
        for section in re.split("<h2>|<summary>", f"Opening{page}"):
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
    assert "aecoc fit" not in " ".join(page["What to run next"])
    assert not any(heading.startswith(("Who", "Why", "Can")) for heading in page)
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
    assert "<code>--drop</code>" in Path("aecoc-results/report.html").read_text("utf-8")
    next_command = printed.splitlines()[-1]
    assert next_command in page["What to run next"] and "--seed 3" in next_command
    assert "label away" not in command(next_command.removeprefix("aecoc") + " --models lda")


def test_the_page_is_about_the_best_model(report, command):
    ring = make_rows(300, lambda table: 6 * (table["u"] ** 2 + table["v"] ** 2 - 2))
    printed, page = report(ring, "--models lda forest auto --folds 3 --positive yes")
    assert page["Opening"][0].startswith("Auto AECOC did best")
    titles = ["Auto AECOC", "Random forest", "LDA"]
    assert [text for text in page["How the models compare"] if text in titles][:3] == titles
    assert re.findall(f"(?m)^({'|'.join(titles)})  ", printed)[:3] == titles
    assert "Auto AECOC" in page[WHO][0]
    assert [text for text in page[WHY] if text in ring] in (["u", "v"], ["v", "u"])
    _, fit, _, predict = page["What to run next"]
    assert "saved as model.skops" in command(fit.removeprefix("aecoc"))
    ring[:20].to_csv("new.csv", index=False)
    command(predict.removeprefix("aecoc").replace("NEW_TABLE", "new.csv"))
    listed = pd.read_excel("list.xlsx", engine="calamine")
    assert listed["probability_yes"].is_monotonic_decreasing and "reason_1" in listed


def test_the_page_is_about_the_model_that_it_advises_saving(report):
    table = make_rows(300, lambda table: 9 * (table["u"] + 2 * table["v"] ** 2 - 2.5))
    printed, page = report(table, "--models boosting lda --folds 2 --positive yes")
    assert page.pop("How the models compare")[4] == "Gradient boosting"
    assert "Gradient boosting" not in str(page)
    assert "LDA" in page[WHO][0] and "--model lda" in printed


def test_rates_are_the_tables_own_whatever_the_seed(report):
    table = make_rows(400, lambda table: 3 * (table["u"] > 0.5) - 2)
    table = pd.DataFrame({"plan": np.where(table["u"] > 0.5, "a", "b"), "label": table["label"]})
    _, page = report(table, "--models lda logistic")
    expected = ["plan"]
    for plan, left in (table["label"] == "yes").groupby(table["plan"]):
        expected += [plan, f"{left.mean():.0%}", f"{left.sum()} of {len(left)}"]
    assert page[WHY][1:] == [text.replace(" ", "\xa0") for text in expected]
    assert "plan is a for 100%" in page[WHO][0]
    assert "±" not in str(page)
    assert report(table, "--models lda --seed 1")[1][WHY] == page[WHY]


def test_only_labels_beyond_the_usual_errors_are_listed(report):
    table = make_rows(1000, lambda table: 2 * table["u"] - 1)
    _, page = report(table, "--models logistic")
    assert "to check" not in str(list(page))
    assert "Can the probabilities be believed? Yes" in page

    table.loc[10, ["u", "label"]] = -5, "yes"
    _, page = report(table, "--models logistic")
    assert "includes any header" in page["1 label to check"][0]
    assert page["1 label to check"][4::3] == ["12"]


def test_weighted_probabilities_are_not_believed(report):
    _, page = report(
        make_rows(1000, lambda table: table["u"] - 2), "--models lda --class-weight balanced"
    )
    assert "Can the probabilities be believed? Not all" in page


def test_churners_that_were_missed_are_not_wrong_labels(report):
    path = Path(os.environ.get("AECOC_DATA_DIR", ""), "whole/telco-churn.csv.gz")
    if not path.exists():
        pytest.skip("needs the telco-churn data")
    _, page = report(pd.read_csv(path), "--models auto --folds 2")
    assert "to check" not in str(list(page))


@pytest.mark.parametrize("blemish", ["±", "u 100", " --"])
def test_the_page_has_no_empty_figure_and_no_flag_that_can_wrap(command, blemish):
    """Models that tie have no lead to show, and one column has no share of the importance."""
    make_rows(300, lambda table: 1.5 * table["u"] - 1.5)[["u", "label"]].to_csv(
        "t.csv", index=False
    )
    command("evaluate t.csv --models lda logistic --folds 2")
    page = Path("aecoc-results/report.html").read_text("utf-8")
    page = re.sub("(?s)<(pre|code)>.*?</\\1>", "", page)
    assert blemish not in " ".join(re.sub("<.*?>", " ", page).split())
