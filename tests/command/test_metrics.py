"""The command's metrics, comparisons and diagnostics, against independent computations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import ttest_rel
from sklearn import metrics
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aecoc_nb import AECOCClassifier, MinimumCostClassifier
from aecoc_nb._command.batches import UniformSample
from aecoc_nb._command.comparison import (
    Comparison,
    estimate_difference,
    score_rows_for_auc,
    score_rows_for_balanced_accuracy,
)
from aecoc_nb._command.diagnostics import (
    compute_calibration_bins,
    count_by_value,
)
from aecoc_nb._command.evaluate import cross_validate
from aecoc_nb._command.flags import make_parser
from aecoc_nb._command.html_report import list_doubtful_labels, render_report
from aecoc_nb._command.labelled import make_table
from aecoc_nb._command.metrics import RunningMetrics, score_ranking
from aecoc_nb._command.models import FitOptions
from aecoc_nb._command.pictures import draw_projections
from aecoc_nb._command.predict import Predictor
from aecoc_nb._command.probabilities import summarise_probabilities
from aecoc_nb._command.report import format_class_warnings, suggest_next_steps
from aecoc_nb._command.splits import make_splits
from aecoc_nb._decisions.doubtful_labels import find_doubtful_labels
from aecoc_nb._persist.model_file import read_model
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb._tables.typed import TypedTable
from aecoc_nb.tables import save_model

WINE = load_wine(as_frame=True).frame


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def wine():
    return make_table(WINE[["ash", "hue", "target"]], "wine", ReadOptions(positive="1"))


def compare(table, *keys, splits=None):
    """Cross-validate the models under those keys, and return their comparison."""
    splits = splits or make_splits(table, 5, seed=0)
    results = list(cross_validate(keys, table, splits, FitOptions()))
    return Comparison(table, results, FitOptions())


def test_precision_and_recall_in_the_top_tenth(rng):
    probabilities = rng.random(200)
    is_positive = rng.random(200) < probabilities
    is_top = probabilities >= np.sort(probabilities)[-20]
    found = score_ranking(is_positive, probabilities)
    assert_allclose(found["top_tenth_precision"], metrics.precision_score(is_positive, is_top))
    assert_allclose(found["top_tenth_recall"], metrics.recall_score(is_positive, is_top))


def test_the_order_of_tied_rows_does_not_flatter_a_model():
    found = score_ranking(np.arange(200) < 50, np.zeros(200))
    assert_allclose([found["top_tenth_precision"], found["top_tenth_recall"]], [0.25, 0.1])


def test_costs_are_those_of_the_minimum_cost_classifier(rng):
    labels = np.arange(300) % 3
    X, costs = rng.normal(labels)[:, None], np.array([[0, 1, 1], [2, 0, 2], [1, 1, 0]])
    model = MinimumCostClassifier(LogisticRegression(), costs).fit(X, labels)
    probabilities = model.predict_proba(X)
    running = RunningMetrics(3, positive=1, costs=costs)
    predicted = model.predict(X)
    running.add(
        labels, predicted, summarise_probabilities(probabilities, labels, predicted, 1, costs)
    )
    found = running.compute()
    assert_allclose(found["cost"], 1 - model.score(X, labels))
    assert found["cost_of_everyone"] == 200 / 300
    never_positive = np.where(probabilities[:, 0] > probabilities[:, 2], 0, 2)
    assert_allclose(found["cost_of_no_one"], costs[labels, never_positive].mean())


def test_metrics_over_batches_are_those_of_the_whole(rng, tmp_path):
    probabilities, labels = rng.dirichlet([1, 1], 100), pd.Series(rng.choice(["a", "b"], 100))
    predicted = probabilities.argmax(axis=1)
    X = pd.DataFrame({"x": [0.0, 1.0, 2.0, 3.0]})
    save_model(LogisticRegression().fit(X, ["a", "b"] * 2), tmp_path / "m.skops", keep_rows=True)
    args = make_parser(False).parse_args(["predict", "m", "t", "--out", "p.csv", "--positive", "b"])
    predictor = Predictor(read_model(tmp_path / "m.skops"), ["x"], ReadOptions(), args)
    for batch in (slice(1), slice(1, 30), slice(30, None)):
        predictor.score(labels[batch], predicted[batch], probabilities[batch])
    predictor.score(
        pd.Series(["c", ""]), predicted[:2], probabilities[:2]
    )  # unknown, and unlabelled
    found = predictor.metrics.compute(predictor.unknown_labels.n_rows)
    assert_allclose(found["auc"], metrics.roc_auc_score(labels, probabilities[:, 1]))
    assert_allclose(found["log_loss"], metrics.log_loss(labels, probabilities))
    assert_allclose(found["accuracy"], np.sum((labels == "b") == predicted) / 101)


def test_a_sample_covers_every_batch_evenly():
    sample = UniformSample(1000)
    for start in range(0, 20_000, 500):
        sample.add(TypedTable({}, pd.RangeIndex(start, start + 500)))
    assert sample.rows.index.nunique() == 1000
    assert_allclose(np.bincount(sample.rows.index // 5000), 250, atol=50)


def test_cross_validation_agrees_with_scikit_learn(wine):
    result = compare(wine, "aecoc").best
    pipeline = make_pipeline(StandardScaler(), AECOCClassifier(random_state=0))
    X, y, splits = wine.features, wine.labels, make_splits(wine, 5, seed=0)
    probabilities = cross_val_predict(pipeline, X, y, cv=splits, method="predict_proba")
    expected = probabilities.argmax(axis=1)
    precision, recall, _, _ = metrics.precision_recall_fscore_support(y, expected, average=None)
    assert_array_equal(result.held_out.predicted, expected)
    assert_allclose([result.precision, result.recall], [precision, recall])
    assert_allclose(
        result.metrics["balanced_accuracy"], metrics.balanced_accuracy_score(y, expected)
    )
    assert_allclose(result.metrics["auc"], metrics.roc_auc_score(y == 1, probabilities[:, 1]))


def test_a_failed_fit_becomes_the_results_error(wine):
    one_class_to_learn = [(np.flatnonzero(wine.labels == 0), np.flatnonzero(wine.labels != 0))]
    (failed,) = compare(wine, "aecoc", splits=one_class_to_learn).results
    assert failed.metrics == {}
    assert "class" in failed.error


def test_a_difference_is_judged_as_by_a_paired_t_test(rng):
    first, second = rng.integers(2, size=(2, 200))
    difference = estimate_difference(first - second, np.arange(200))
    assert_allclose(2 * difference.mean / difference.margin, ttest_rel(first, second).statistic)
    repeated = estimate_difference(np.repeat(first - second, 5), np.arange(1000) // 5)
    assert_allclose(repeated, difference)


def test_row_scores_give_the_metric_and_the_bootstraps_standard_error(rng):
    is_positive = np.arange(400) < 60
    scores = rng.normal(is_positive).round(1)
    auc, margin = estimate_difference(score_rows_for_auc(is_positive, scores), np.arange(400))
    assert_allclose(auc, metrics.roc_auc_score(is_positive, scores))
    resamples = rng.integers(400, size=(300, 400))
    bootstrap = [metrics.roc_auc_score(is_positive[rows], scores[rows]) for rows in resamples]
    assert_allclose(margin / 2, np.std(bootstrap), rtol=0.15)
    balanced = score_rows_for_balanced_accuracy(is_positive, scores > 1).mean()
    assert_allclose(balanced, metrics.balanced_accuracy_score(is_positive, scores > 1))


@pytest.mark.parametrize(("dropped", "is_useful"), [("noise", True), ("mass", False)])
def test_only_a_useful_column_beats_guessing(rng, dropped, is_useful):
    worn = np.arange(400) < 60
    cells = pd.DataFrame({"mass": rng.normal(worn), "noise": rng.normal(size=400), "worn": worn})
    table = make_table(cells, "parts", ReadOptions(drop=[dropped]))
    comparison = compare(table, "ovo-ridge", "lda")
    assert (comparison.best.model, comparison.beats_guessing) == ("LDA", is_useful)


def test_the_next_step_saves_the_best_model(wine):
    (_, command), _ = suggest_next_steps(compare(wine, "lda"), "wine.csv")
    assert command == "aecoc fit wine.csv --model lda --out model.skops"


def test_only_wrong_probabilities_are_miscalibrated(rng):
    probabilities = rng.random(2000)
    outcomes = rng.random(2000) < probabilities
    for power, is_wrong in [(1, False), (2, True)]:
        bins = compute_calibration_bins(probabilities**power, outcomes, [0.2, 0.5, 0.8], None)
        assert bins["is_miscalibrated"].any() == is_wrong


def test_only_outlying_labels_are_doubtful(rng):
    positive = rng.random(2000)
    labels = (rng.random(2000) < positive).astype(int)
    probabilities = np.column_stack([1 - positive, positive])
    assert len(find_doubtful_labels(labels, probabilities)) == 0
    labels[:3], probabilities[:3] = 0, [1e-4, 1 - 1e-4]
    assert list(find_doubtful_labels(labels, probabilities)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("sizes", "n_wrong"), [([200, 200, 20], 8), ([500, 30], 15), ([100, 100, 100, 12], 6)]
)
def test_wrong_labels_are_found_where_they_are_much_of_a_small_class(rng, sizes, n_wrong):
    labels = np.repeat(range(len(sizes)), sizes)
    cells = pd.DataFrame(rng.normal(6 * np.eye(4)[labels]), columns=list("abcd"))
    wrong = rng.choice(sum(sizes[:-1]), n_wrong, replace=False)
    labels[wrong] = labels.max()
    table = make_table(cells.assign(label=labels), "t", ReadOptions())
    assert set(list_doubtful_labels(compare(table, "logistic"))["Row"]) == set(wrong)


@pytest.mark.parametrize(("n_classes", "distance"), [(2, 0.7), (4, 2.5), (3, 1.5)])
def test_an_overconfident_models_errors_are_not_wrong_labels(rng, n_classes, distance):
    labels = rng.integers(n_classes, size=1000)
    scores = distance * rng.normal(distance * np.eye(n_classes)[labels])
    assert len(find_doubtful_labels(labels, softmax(5 * scores, axis=1))) == 0


def test_the_minority_of_a_flags_rows_are_not_wrong_labels(rng):
    positive = rng.choice([0.19, 0.74], 1000)
    labels = (rng.random(1000) < positive).astype(int)
    assert len(find_doubtful_labels(labels, np.column_stack([1 - positive, positive]))) == 0


def test_counts_by_value_agree_with_pandas(rng):
    cells = pd.DataFrame(
        {
            "plan": rng.choice(["Basic", "basic", "gold"], 300),
            "fee": rng.choice([0, 0, 0, 0, np.nan], 300) + (rng.random(300) < 0.1) * np.arange(300),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=300), "D"),
            "note": [" ".join(rng.choice([*"abcdefgh"], 5).astype(object) * 3) for _ in range(300)],
            "label": rng.integers(3, size=300),
        }
    )
    table = make_table(cells, "t", ReadOptions())

    def select(name, value):
        if name == "note":
            return cells[name].str.contains(value)
        if name == "plan":
            return cells[name].str.lower() == value.lower()
        if value == "(missing)":
            return cells[name].isna()
        ends = pd.Series(value.split(" to ")).astype(cells[name].dtype)
        return cells[name].between(ends.min(), ends.max())

    for name, column in table.typed.columns.items():
        counts = count_by_value(column, table.labels, np.arange(300))
        assert len(counts) > 1 and (name == "note" or counts.to_numpy().sum() == 300)
        for value, found in counts.iterrows():
            assert_array_equal(found, np.bincount(cells["label"][select(name, value)], minlength=3))
    assert count_by_value(column, table.labels, np.arange(300) % 2).empty  # of two cases


@pytest.mark.parametrize(
    ("missed", "is_advised"), [([3], True), ([0, 3], False), ([0, 1, 3], False), ([2], False)]
)
def test_class_weights_are_advised_only_for_small_classes(rng, missed, is_advised):
    labels = np.repeat(range(4), [100, 90, 80, 20])
    table = make_table(pd.DataFrame({"x": rng.normal(5 * labels), "y": labels}), "t", ReadOptions())
    comparison = compare(table, "lda")
    comparison.best.recall = [0.1 if k in missed else 0.9 for k in range(4)]
    assert ("--class-weight" in next(format_class_warnings(comparison))) == is_advised


def test_the_projections_are_drawn(wine):
    assert draw_projections(wine, "aecoc", FitOptions()).startswith(b"\x89PNG")


def test_the_page_escapes_the_positive_label_and_lists_a_wrong_one():
    cells = WINE.assign(target=WINE["target"].map({0: "<b>", 1: "a & b", 2: "c"}))
    cells.loc[0, "target"] = "c"
    table = make_table(cells, "wine", ReadOptions(positive="<b>"))
    comparison = compare(table, "lda")
    page = render_report(comparison, "", []).decode()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    listed = list_doubtful_labels(comparison)
    assert [0, "c"] in listed[["Row", "Label"]].to_numpy().tolist()
