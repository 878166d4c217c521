"""The steps of `aecoc fit` and `aecoc predict`, one at a time, and that no column is parsed twice."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.special import expit
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aecoc_nb import AECOCClassifier, AutoAECOCClassifier
from aecoc_nb._command.evaluate import fit_with_own_estimate
from aecoc_nb._command.joining import check_files_agree, concat_files, locate_rows
from aecoc_nb._command.labelled import make_table
from aecoc_nb._command.labels import choose_positive_class, natural_sort_key, read_labels
from aecoc_nb._command.models import FitOptions, build_model, fit_model, fit_rows, make_group_params
from aecoc_nb._command.reasons import remove_word, write_reasons
from aecoc_nb._command.splits import make_splits
from aecoc_nb._tables import columns, encoding
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb._tables.typed import type_training_table
from aecoc_nb.tables import save_model

WINE = load_wine(as_frame=True).frame[["ash", "hue", "target"]]


def orders(n_rows=90):
    """A table with a column of every kind, and some duplicate rows."""
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 2
    words = ["good", "bad", "late", "early", "cheap", "dear", "red", "blue"]
    table = {
        "mass": rng.normal(y).round(2),
        "price": [f"${price:.2f}" for price in rng.normal(9 + y)],
        "wet": rng.choice(["yes", "no"], n_rows),
        "day": [f"{1 + k % 11}/{1 + k % 12}/2024" for k in range(n_rows)],
        "wait": [f"0:{10 + k % 50}:00" for k in range(n_rows)],
        "site": rng.choice(["north", "south"], n_rows),
        "note": [" ".join([*rng.choice(words, 4), ["stay", "cancel"][k]]) for k in y],
        "kind": np.array(["ash", "elm"])[y],
    }
    return pd.DataFrame(table).iloc[[*range(n_rows), *range(5)]]


@pytest.mark.parametrize(
    ("fit_flags", "predict_flags"),
    [
        ("", "--explain --coverage 0.9"),
        ("--folds 2 --miss-cost 3", "--explain"),
        ("--model lda", ""),
    ],
)
def test_each_column_is_parsed_once(command, monkeypatch, fit_flags, predict_flags):
    parsed, fitted = Counter(), Counter()

    def count_calls(function, counts):
        def counting(column, *arguments):
            if len(column) > 1:  # opening a model file tries it on one blank row
                counts[column.name] += 1
            return function(column, *arguments)

        return counting

    for module in (columns, encoding):
        monkeypatch.setattr(module, "parse_column", count_calls(module.parse_column, parsed))
    fit_encoder = count_calls(encoding.fit_column_encoder, fitted)
    monkeypatch.setattr(encoding, "fit_column_encoder", fit_encoder)
    orders().to_csv("t.csv", index=False)
    once_each = dict.fromkeys(orders().columns[:-1], 1)

    command(f"fit t.csv --dates day-first --out m.skops {fit_flags}")
    assert fitted.keys() == once_each.keys()  # so the fits ran here, where their calls are counted
    assert parsed == once_each
    parsed.clear()
    command(f"predict m.skops t.csv --dates day-first --out p.csv {predict_flags}")
    assert parsed == once_each


def test_a_missing_code_in_the_training_tables_marks_is_counted_as_missing(command):
    table = orders()[["mass", "kind"]].reset_index(drop=True)
    table.loc[:3, "mass"] = -999
    table.to_csv("t.csv", index=False, sep=";", decimal=",")
    command("fit t.csv --decimal , --missing -999 --model lda --out m.skops")
    printed = command("predict m.skops t.csv --out p.csv")
    assert "treated as in fit: 'mass' (4)" in printed
    assert "far outside" not in printed


@pytest.mark.parametrize("has_missing", [False, True])
def test_a_model_that_was_fitted_on_an_array(command, has_missing):
    X, y = load_iris(return_X_y=True)
    X[::9, 1] = np.nan if has_missing else X[::9, 1]
    model = AutoAECOCClassifier().fit(X, y)
    save_model(model, "m.skops", keep_rows=True)
    pd.DataFrame(X).add_prefix("x").iloc[:, ::-1].to_csv("t.csv", index=False)
    command("predict m.skops t.csv --explain --out p.csv")
    probabilities = pd.read_csv("p.csv").filter(like="probability_")
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-5)


def test_joined_rows_carry_their_file_and_each_files_notation_is_checked():
    january = pd.DataFrame({"mass": ["1", "2"], "kind": ["a", "b"]}, index=[2, 3])
    march = pd.DataFrame({"Kind": ["c"], "mass": [3.5], "remark": ["late"]}, index=[2])
    parts = {"january.csv": january, "march (1).xlsx": march}
    with pytest.raises(ValueError, match=r"january\.csv lacks 'remark'"):
        concat_files(parts, drop=[])
    whole = concat_files(parts, drop=["remark"])
    assert list(whole["kind"]) == ["a", "b", "c"]
    assert locate_rows(whole.index).iloc[2].to_dict() == {"file": "march (1).xlsx", "row": 2}
    check_files_agree(whole, ReadOptions())
    for cell, fault in [("3,5", "other marks"), ("2024-03-19", "has dates in march")]:
        with pytest.raises(ValueError, match=fault):
            check_files_agree(whole.replace(3.5, cell), ReadOptions())


def test_numeric_labels_are_matched_and_sorted_by_value():
    cells = pd.Series(["3", "3.0", "007", "NA"], dtype=object, name="y")
    assert list(read_labels(cells, ReadOptions())) == ["3", "3", "007", ""]
    with pytest.raises(ValueError, match="looks continuous"):
        read_labels(pd.Series(["0.5", "1.25"], dtype=object, name="y"), ReadOptions())
    assert sorted(["b", "10", "9"], key=natural_sort_key) == ["9", "10", "b"]


def test_the_positive_class_is_the_rarer_unless_one_is_named():
    classes, labels = ["left", "stayed"], np.array([0, 1, 1])
    assert choose_positive_class(classes, labels, None) == 0
    assert choose_positive_class(classes, labels, "Stayed") == 1


def test_the_last_column_is_the_target_and_unlabelled_rows_are_left_out():
    cells = pd.DataFrame({"mass": ["1.5", "?", "2", "4", "5"], "kind": ["b", "a", "b", "a", ""]})
    table = make_table(cells, "survey.csv", ReadOptions())
    assert (table.target, table.classes, list(table.labels)) == ("kind", ["a", "b"], [1, 0, 1, 0])


def test_splits_by_time_are_scikit_learns_and_never_part_ties():
    cells = pd.DataFrame({"day": range(60), "mass": np.arange(60) % 7, "kind": ["a", "b"] * 30})
    table = make_table(cells, "days", ReadOptions(time="day"))
    assert_equal(make_splits(table, 5, seed=0), list(TimeSeriesSplit(5).split(cells)))
    table.times = np.repeat([2024, 2022, 2023], [10, 45, 5])
    tested = [set(table.times[test]) for _, test in make_splits(table, 5, seed=0)]
    assert tested == [{2023}, {2024}]
    table.times = None
    with pytest.raises(ValueError, match="--folds 30"):
        make_splits(table, 31, seed=0)


def test_a_model_gets_the_seed_and_any_groups_that_it_takes():
    table = make_table(load_iris(as_frame=True).frame, "iris", ReadOptions())
    estimator = build_model("density", table, np.arange(150), FitOptions(seed=7))
    assert estimator.random_state == 7
    table.groups = np.arange(150) // 10
    assert list(make_group_params(estimator, table, np.arange(9, 12))["groups"]) == [0, 1, 1]
    assert make_group_params(LinearDiscriminantAnalysis(), table, np.arange(150)) == {}


@pytest.mark.parametrize("key", ["auto", "lda"])
def test_a_model_of_half_the_rows_predicts_the_others(key):
    table = make_table(load_iris(as_frame=True).frame, "iris", ReadOptions())
    options = FitOptions(keep_rows=False)
    fitted = fit_rows(key, table, np.arange(0, 150, 2), table.labels[::2], options)
    assert fitted.classifier.score(fitted.make_inputs(table.typed[1::2]), table.labels[1::2]) > 0.9


def test_the_final_model_is_a_standardised_pipeline():
    saved = fit_model("aecoc", make_table(WINE, "wine", ReadOptions()), FitOptions())
    X = WINE[["ash", "hue"]]
    pipeline = make_pipeline(StandardScaler(), AECOCClassifier(random_state=0))
    expected = pipeline.fit(X, WINE["target"]).predict_proba(X)
    assert_allclose(saved.model.predict_proba(WINE), expected, atol=1e-8)


def test_costs_and_estimates_follow_the_models_own_order_of_classes():
    named = WINE.assign(target=WINE["target"].map({0: "9", 1: "10", 2: "other"}))
    table = make_table(named, "wine", ReadOptions(positive="9"))
    classifier = fit_model("aecoc", table, FitOptions(miss_cost=5)).classifier
    assert list(classifier.classes_) == ["10", "9", "other"]
    assert classifier.costs_.tolist() == [[0, 1, 1], [5, 0, 5], [1, 1, 0]]
    result = fit_with_own_estimate(table, FitOptions())
    training_accuracy = result.final_model.model.score(table.typed, named["target"])
    assert 0.6 < result.metrics["accuracy"] <= training_accuracy  # guessing gives 0.4


def test_reasons_name_the_cell_or_the_word_that_a_known_model_uses():
    def predict_proba(table):
        cancels = np.array(["cancel" in text.lower() for text in table.columns["note"].texts()])
        probabilities = expit(2 * cancels - table.columns["tenure"].numbers / 10)
        return np.column_stack([1 - probabilities, probabilities])

    rows = pd.DataFrame({"tenure": [1.0, 40.0], "note": ["Please CANCEL it, cancel now", ""]})
    cells = [rows[name] for name in rows]
    table, _ = type_training_table(cells, np.zeros(2, int), np.ones(2), {"note": "text"})
    effects = np.array([[1.9, 1.0], [-2.0, -0.01]])
    reasons = write_reasons(effects, rows.to_numpy(), table, predict_proba, np.array([1, 1]))
    assert reasons["reason_1"] == ["tenure is 1: raises", "tenure is 40: lowers"]
    assert reasons["reason_2"] == ["note has 'cancel': raises", ""]
    assert remove_word("我要退款ok", "退款") == "我要 ok"
