"""Hundreds or thousands of classes: what is accepted, what is skipped, and what is kept of each row."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._auto import folded_rows
from aecoc_nb._command import evaluate
from aecoc_nb._command.comparison import Comparison
from aecoc_nb._command.diagnostics import find_doubtful_rows
from aecoc_nb._command.html_report import render_report
from aecoc_nb._command.labelled import make_table
from aecoc_nb._command.models import FitOptions
from aecoc_nb._command.probabilities import summarise_probabilities
from aecoc_nb._command.report import describe_results, describe_table
from aecoc_nb._command.result_files import make_confusion_csv
from aecoc_nb._command.subjects import compute_kappa, warn_of_subjects
from aecoc_nb._decisions.doubtful_labels import find_doubtful_labels
from aecoc_nb._study.texts import make_texts
from aecoc_nb._tables.cells import ReadOptions

OUT = Path("aecoc-results")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def make_labelled(labels):
    x = np.random.default_rng(0).normal(size=len(labels))
    return make_table(pd.DataFrame({"x": x, "y": labels}), "t", ReadOptions())


def name_classes(sizes):
    return np.repeat([f"c{k}" for k in range(len(sizes))], sizes)


def test_long_tails_and_whole_codes_are_classes(rng):
    assert len(make_labelled(name_classes([1] * 900 + [2] * 900 + [9] * 200)).classes) == 2000
    codes = np.repeat(np.arange(1100), rng.integers(3, 9, 1100))
    assert len(make_labelled(codes).classes) == 1100


def test_ids_measurements_and_too_many_classes_are_refused(rng):
    with pytest.raises(ValueError, match="occur once"):
        make_labelled(name_classes([1] * 3000 + [2] * 50))
    with pytest.raises(ValueError, match="looks continuous"):  # though each price often repeats
        make_labelled(rng.normal(5000, 300, 30_000).round())
    with pytest.raises(ValueError, match="takes 2 to 20,000"):
        make_labelled(name_classes([2] * 20_001))


def test_costs_and_other_models_are_refused_past_their_limits(command):
    pd.DataFrame({"x": np.arange(2002) % 7, "y": name_classes([2] * 1001)}).to_csv(
        "t.csv", index=False
    )
    fit = "fit t.csv --out m.skops --folds 2"
    assert "up to 1,000 classes" in command(f"{fit} --positive c1 --miss-cost 5", status=2)
    assert "Try another --model" in command(f"{fit} --model logistic", status=1)


@pytest.mark.parametrize(
    ("n_classes", "size", "expected"),
    [
        (30, 1200, ["auto", "forest", "boosting", "logistic"]),
        (100, 5, ["auto", "forest", "logistic"]),
        (250, 20, ["auto", "logistic"]),
        (1000, 6, ["auto"]),
    ],
)
def test_baselines_are_skipped_by_the_tables_shape(monkeypatch, n_classes, size, expected):
    monkeypatch.setattr(evaluate, "cross_validate", lambda keys, *_: map(evaluate.Result, keys))
    table = make_labelled(name_classes([size] * n_classes))
    results = evaluate.cross_validate_defaults(table, [], FitOptions())
    assert [result.model for result in results if not result.was_skipped] == expected


@pytest.mark.parametrize(("n_classes", "n_kept"), [(4, 4), (200, 3)])
def test_a_summary_agrees_with_the_whole_matrix(rng, n_classes, n_kept):
    probabilities = rng.dirichlet(np.ones(n_classes), 50)
    probabilities[0] = 1 / n_classes
    rows, (labels, predicted) = np.arange(50), rng.integers(n_classes, size=(2, 50))
    summary = summarise_probabilities(probabilities, labels, predicted, 1, None)
    assert_array_equal(summary.likeliest[1:], np.argsort(-probabilities)[1:, :n_kept])
    assert summary.likeliest[0, 0] == 0  # a tie goes to the first class, as in `predict`
    assert_array_equal(summary.of_likeliest, -np.sort(-probabilities)[:, :n_kept])
    assert_allclose(summary.of_other_labels, 1 - probabilities[rows, labels])
    assert_array_equal(summary.of_prediction, probabilities[rows, predicted])
    assert_array_equal(summary.of_positive, probabilities[:, 1])


@pytest.mark.parametrize("n_classes", [5, 300])
def test_only_wrong_labels_are_doubtful_however_small_the_classes(rng, n_classes):
    truth = np.arange(1500) % n_classes
    odds = np.exp(rng.normal(size=(1500, n_classes)))
    odds[np.arange(1500), truth] *= n_classes * np.exp(rng.normal(size=1500))
    labels, odds[[3, 4], 0] = truth.copy(), 1e-9
    labels[[3, 4]] = 0
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    summary = summarise_probabilities(probabilities, labels, truth, None, None)
    doubtful = find_doubtful_rows(labels, summary)
    assert sorted(doubtful) == [3, 4]
    if n_classes == 5:
        assert_array_equal(doubtful, find_doubtful_labels(labels, probabilities))


def test_kappa_agrees_with_scikit_learn(rng):
    labels = rng.integers(9, size=200)
    predicted = np.where(rng.random(200) < 0.5, labels, labels // 2)
    counts = sparse.csr_array(metrics.confusion_matrix(labels, predicted))
    assert_allclose(compute_kappa(counts), metrics.cohen_kappa_score(labels, predicted))


def test_thousands_of_classes_are_reported_briefly_in_little_memory(rng):
    n_classes = 4000
    table = make_labelled(name_classes([3] * n_classes))
    tracemalloc.start()
    blocks = []
    for rows in np.array_split(np.arange(len(table.labels)), 100):
        probabilities = np.full((len(rows), n_classes), 0.5 / n_classes)
        probabilities[np.arange(len(rows)), table.labels[rows] // 2 * 2] += 0.5
        blocks.append(
            evaluate.summarise_block(table, rows, probabilities, np.arange(n_classes), None)
        )
    held_out = evaluate.merge_predictions(blocks)
    result = evaluate.score_predictions("auto", table, held_out, FitOptions())
    comparison = Comparison(table, [result], FitOptions())
    printed = "\n".join([*describe_table(table), *describe_results(comparison)])
    confusions = make_confusion_csv(table, result)
    assert not list(warn_of_subjects(comparison))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * n_classes**2 / 4
    assert result.metrics["accuracy"] == 0.5
    assert len(printed) < 2000 and confusions.count(b"\n") == 1 + n_classes
    assert len(render_report(comparison, "", [])) < 300_000


def test_texts_of_a_hundred_classes_from_evaluate_to_predict(command):
    texts, labels = make_texts(600, 100)
    pd.DataFrame({"text": texts, "class": [f"c{k}" for k in labels]}).to_csv("t.csv", index=False)
    printed = command("evaluate t.csv --folds 2")
    assert printed.count("Skipped as too slow") == 1 and "classes: Gradient boosting." in printed
    held_out = pd.read_csv(OUT / "out_of_fold.csv")
    expected = held_out.groupby(["label", "Auto AECOC prediction"]).size()
    counts = pd.read_csv(OUT / "confusion.csv", index_col=["true", "predicted"])["rows"]
    assert counts.to_dict() == expected.to_dict()

    printed = " ".join(command("fit t.csv --out m.skops").split())
    assert "more each have under three cases" in printed and len(printed) < 2000
    pd.read_csv("t.csv")[:20].to_csv("new.csv", index=False)
    command("predict m.skops new.csv --out p.csv --explain")
    assert pd.read_csv("p.csv")["reason_1"].str.fullmatch("text has .*: raises").mean() > 0.8


def test_each_command_allows_for_the_classes_that_a_file_leaves_out(command):
    texts, labels = make_texts(300, 24)
    labels[:8] = 100 + np.arange(8) // 2
    pd.DataFrame({"text": texts, "y": [f"c{k}" for k in labels]}).to_csv("t.csv", index=False)
    sizes = np.unique(labels, return_counts=True)[1]
    small = sizes[sizes < 3]
    counted = f"here {len(small)} of {len(sizes)}, with {small.sum()} rows"
    assert counted in " ".join(command("evaluate t.csv --models auto").split())
    assert counted in (OUT / "report.html").read_text()

    command("fit t.csv --out m.skops")
    printed = command("predict m.skops t.csv --out p.csv")
    estimates = dict(re.findall(r"^(\w[\w -]+?) +[\d.]+ +(\S+)$", printed, re.MULTILINE))
    assert estimates["Balanced accuracy"] == estimates["Log loss"] == "-"
    assert float(estimates["Accuracy"]) > 0


@pytest.mark.parametrize("flag", ["", "--keep-rows"])
def test_the_estimate_and_the_precision_hold_on_a_long_tail(command, flag):
    """A third of the new rows are of classes that have under three training rows."""
    labels = np.random.default_rng(0).zipf(1.3, 9000)
    texts = [
        f"{noise} about q{k}x and q{k}y"
        for k, noise in zip(labels, make_texts(9000, 5)[0], strict=True)
    ]
    table = pd.DataFrame({"text": texts, "y": [f"c{k}" for k in labels]})[labels > 10]
    table[:2000].to_csv("t.csv", index=False)
    table[2000:].to_csv("new.csv", index=False)
    printed = command(f"fit t.csv --out m.skops {flag}")
    command("predict m.skops new.csv --precision 0.9 --keep y --out p.csv")
    output = pd.read_csv("p.csv")
    is_right = output["prediction"] == output["y"]
    estimate = float(re.search(r"Auto AECOC +(0\.\d+)", printed)[1])
    assert abs(estimate - is_right.mean()) < 0.03
    assert abs(output["confidence"].mean() - is_right.mean()) < 0.05
    assert output["confident"].mean() > 0.3 and is_right[output["confident"]].mean() > 0.89


def test_the_fits_own_estimate_is_that_of_its_held_out_probabilities(monkeypatch):
    monkeypatch.setattr("aecoc_nb._base.resources.iter_blocks.__defaults__", (5000,))
    texts, labels = make_texts(400, 40)
    cells = pd.DataFrame({"text": texts, "y": [f"c{k:02}" for k in labels]})
    table = make_table(cells, "t", ReadOptions())
    result = evaluate.fit_with_own_estimate(table, FitOptions())
    probabilities = result.final_model.classifier.held_out_proba_
    assert_allclose(result.metrics["log_loss"], metrics.log_loss(table.labels, probabilities))
    assert_array_equal(result.held_out.predicted, probabilities.argmax(axis=1))


def test_classes_that_are_left_out_have_their_share_of_a_partial_test(monkeypatch):
    monkeypatch.setattr(folded_rows, "MAX_CALIBRATION_ROWS", 200)
    texts, labels = make_texts(1200, 200)
    model = AutoAECOCClassifier().fit(texts, labels.astype(str))
    with pytest.warns(UserWarning, match="left out"):
        compact, tested, blocks = model._estimate_out_of_fold(compact=True)
    is_left_out = ~np.isin(labels.astype(str), compact.classes_)
    assert len(tested) < len(labels)
    assert_allclose(is_left_out[tested].mean(), is_left_out.mean(), atol=0.005)
    probabilities, rows = np.vstack(list(blocks)), tested[is_left_out[tested]]
    # They were predicted before the model was made compact, which changes few of their classes.
    likeliest = compact.classes_[probabilities[is_left_out[tested]].argmax(axis=1)]
    assert np.mean(likeliest == compact.predict([texts[row] for row in rows])) > 0.5
