"""What the command says beside its predictions, and what its files give away."""

import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.pipeline import Pipeline

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._auto.novelty import invert_soft_clip
from aecoc_nb._command.model_specs import SAVABLE_MODELS
from aecoc_nb.tables import load_model


def make_survey():
    """Three classes of 30 rows, and one of two. One row alone in its class has the flag."""
    rng = np.random.default_rng(0)
    kinds = np.append(np.arange(90) % 3, [3, 3])
    table = pd.DataFrame(3 * np.eye(4)[kinds] + rng.normal(size=(92, 4)), columns=list("abcd"))
    table["flag"] = ((kinds == 1) & (np.arange(92) < 30)) | (np.arange(92) == 0)
    return table.assign(kind=np.array(["ash", "elm", "oak", "yew"])[kinds])


def iter_matrices(state):
    """Yield every matrix of floats in a saved state, and in each stack of them."""
    if isinstance(state, dict | list | tuple):
        for part in state.values() if isinstance(state, dict) else state:
            yield from iter_matrices(part)
    elif (
        isinstance(state, np.ndarray) and state.dtype.kind == "f" and state.ndim > 1 and state.size
    ):
        yield from (state.reshape(-1, state.shape[-1]), state.reshape(len(state), -1).T)


def guess_rows(model):
    """What a reader of the file could take for encoded rows, in every way that we know."""
    state = model.__getstate__()
    found = [table for table in iter_matrices(state) if table.shape[1] == 5]
    if isinstance(model, AutoAECOCClassifier):
        squashing = model._features.squashing
        for linear in (one for one in model._ensemble.members if one.names == ("linear",)):
            found += guess_rows_from_moments(linear.components, linear.density)
        found = [invert_soft_clip(Z) * squashing.scales + squashing.offsets for Z in found]
        found = [rows[:, np.argsort(model._features.kept)] for rows in found]
    elif getattr(model, "_solution", None) and hasattr(model, "components_"):
        found += guess_rows_from_moments(model.components_, model._solution.density)
    return np.vstack([np.zeros((1, 5)), *found])


def guess_rows_from_moments(components, density):
    """A class of two rows lies along its scatter, and so does a row that alone has a flag."""
    if density is None:
        return
    back = np.linalg.pinv(components.T @ density.to_scaled)
    moments = density.moments
    for n, mean, scatter in zip(
        moments.counts, moments.means, moments.scatters.to_matrices(), strict=True
    ):
        mean, scatter = mean @ back, back.T @ scatter @ back
        strays = scatter * np.sqrt((1 - 1 / n) / np.maximum(scatter.diagonal(), 1e-12))[:, None]
        yield np.vstack([mean, mean + strays, mean - strays])


def find_recovered_rows(path):
    model, rows = load_model(path), make_survey().iloc[:, :5].to_numpy(float)
    if isinstance(model, Pipeline):
        model, rows = model[-1], model[0].transform(make_survey())
    distances = cdist(rows, guess_rows(model), "chebyshev")
    return set(np.flatnonzero(distances.min(axis=1) < 0.01))


@pytest.mark.parametrize("key", SAVABLE_MODELS)
def test_no_row_can_be_recovered_from_a_default_file(key, command):
    make_survey().to_csv("survey.csv", index=False)
    command(f"fit survey.csv --model {key} --folds 2 --out model.skops")
    assert not find_recovered_rows("model.skops")


@pytest.mark.parametrize(
    ("key", "rows"), [("auto", range(92)), ("kernel", range(92)), ("aecoc", [0, 90, 91])]
)
def test_the_same_attempt_succeeds_when_rows_are_kept(key, rows, command):
    make_survey().to_csv("survey.csv", index=False)
    said = command(f"fit survey.csv --model {key} --folds 2 --keep-rows --out model.skops")
    assert "may hold training rows" in said
    assert find_recovered_rows("model.skops") >= set(rows)


def test_the_estimate_is_of_the_model_that_is_saved(command):
    make_survey().to_csv("survey.csv", index=False)

    def read_metrics(line):
        (row,) = (row for row in command(line).splitlines() if row.startswith("Auto AECOC  "))
        return row.split()[2:6]

    kept = read_metrics("fit survey.csv --folds 2 --keep-rows --out model.skops")
    assert kept == read_metrics("evaluate survey.csv --folds 2 --models auto")
    assert kept != read_metrics("fit survey.csv --folds 2 --out model.skops")


def test_unusual_rows_sets_and_reasons(command):
    table = make_survey()[:90].replace({"kind": {"ash": "=ash"}}).rename(columns={"a": "@a"})
    table.to_csv("survey.csv", index=False)
    table.loc[0, "d"] = 500
    table.to_csv("new.csv", index=False)
    command("fit survey.csv --folds 2 --out model.skops")
    assert "Marked as unusual" in command(
        "predict model.skops new.csv --out p.csv --coverage 0.95 --explain"
    )
    found, model = pd.read_csv("p.csv"), load_model("model.skops")
    assert found["unusual"][0] and found["unusual"].mean() < 0.1
    expected = [" | ".join(model.classes_[row]) for row in model.predict_set(table, 0.95)]
    assert found["prediction_set"].fillna("").str.lstrip("'").tolist() == expected
    assert not found["prediction_set"].str.startswith("=").any()
    assert_allclose(found.filter(like="effect_"), model.explain(table), atol=1e-3)
    assert found["main_reason"][table["kind"] == "=ash"].mode()[0] == "'@a"

    command("fit survey.csv --model lda --out model.skops")
    assert "--model auto" in command("predict model.skops new.csv --out p.csv --explain", 2)
    assert "between 0 and 1" in command("predict model.skops new.csv --out p.csv --coverage 90", 2)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_stands_alone_and_keeps_text_as_text(command):
    label, name = "<script>alert(1)</script>", "<marquee>&amp;"
    table = (
        make_survey()[:90]
        .replace({"kind": {"ash": label}})
        .rename(columns={"a": name, "kind": "<i>"})
    )
    table.loc[3, [name, "<i>"]] = 6, "oak"  # plainly of the first class
    table.to_csv("survey.csv", index=False)
    command("evaluate survey.csv --folds 3 --models auto forest ovo-ridge")
    page = Page(Path("aecoc-results/report.html").read_text("utf-8"))
    assert not page.tags & {"script", "marquee", "i", "link"}
    assert {label, name, "Random forest"} <= set(page.texts)
    assert [address[:15] for address in page.addresses] == ["data:image/png;"]
    after = [text for text in page.texts[page.texts.index("Looks like") :] if text.strip()]
    assert after[1:3] == ["5", "oak"]  # the header is the file's first row
    assert {name, "b", "c"} <= set(page.texts[: page.texts.index("What to run next")])


@pytest.mark.parametrize("flag", ["--help", "--no-such-flag"])
def test_help_and_a_bad_flag_import_nothing_heavy(flag):
    run = f"import sys; from aecoc_nb._command.main import main; main(['fit', {flag!r}])"
    check = f"{run}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True).returncode == 0
