"""`aecoc evaluate`, from its flags to the files it leaves."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, precision_score
from sklearn.model_selection import (
    PredefinedSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline

from aecoc_nb._command.flags import (
    FILE_FORMATS,
    PICTURE_MODELS,
    format_shared_arguments,
    make_parser,
)
from aecoc_nb._command.labelled import make_table
from aecoc_nb._command.model_specs import DEFAULT_MODELS, MODEL_SPECS
from aecoc_nb._command.models import FitOptions, fit_model
from aecoc_nb._command.splits import make_splits
from aecoc_nb._command.terminal import escape_unprintable
from aecoc_nb._tables.files import READERS, ReadOptions

IRIS = load_iris(as_frame=True).frame
OUT = Path("aecoc-results")


@pytest.fixture
def aecoc(command):
    """Save a table as t.csv, run a command, and return what it printed."""

    def run(line, table=IRIS, status=0):
        table.to_csv("t.csv", index=False)
        return command(line, status)

    return run


def read_results():
    return pd.read_csv(OUT / "results.csv", index_col="model")


def test_first_run_on_digits(aecoc):
    makefile = (Path(__file__).parents[2] / "Makefile").read_text()
    (line,) = re.findall(r"/aecoc (evaluate.*)", makefile)
    assert {*DEFAULT_MODELS, "aecoc", "annealed", "prototypes"} <= set(line.split())
    printed = aecoc(f"{line} --folds 2")
    assert "1,797 rows, 64 features, 10 classes" in printed
    assert "Warning" not in printed
    assert "flags" not in printed  # some pixels are only ever 0 or 1
    scores = read_results()
    assert list(scores.index) == [MODEL_SPECS[name].title for name in line.split()[2:]]
    assert (scores["accuracy"] > 0.94).all()
    page = " ".join((OUT / "report.html").read_text("utf-8").split())
    assert "Who is mistaken for whom?" in page
    assert (OUT / "projection.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_is_installed():
    help_text = subprocess.check_output([Path(sys.executable).with_name("aecoc"), "--help"])
    assert help_text.startswith(b"usage: aecoc")


def read_folds():
    return PredefinedSplit(pd.read_csv(OUT / "out_of_fold.csv")["fold"])


def test_scores_are_those_of_a_pipeline_on_the_same_folds(aecoc):
    incomplete = IRIS.mask(np.random.default_rng(0).random(IRIS.shape) < [0.2, 0.2, 0.2, 0.2, 0])
    printed = aecoc("evaluate t.csv --models lda --folds 3 --seed 7 --save json", incomplete)
    assert "Missing values" in printed
    report = json.loads((OUT / "results.json").read_text("utf-8"))
    expected = cross_validate(
        make_pipeline(
            SimpleImputer(strategy="median", add_indicator=True), LinearDiscriminantAnalysis()
        ),
        incomplete.iloc[:, :4],
        incomplete["target"],
        cv=read_folds(),
        scoring=["accuracy", "neg_log_loss"],
    )
    (lda,) = report["results"]
    assert lda["accuracy"] == pytest.approx(expected["test_accuracy"].mean())
    assert lda["log_loss"] == pytest.approx(-expected["test_neg_log_loss"].mean())
    assert np.mean(lda["recall"]) == pytest.approx(lda["accuracy"])  # the classes are balanced
    assert (report["rows"], report["class_counts"], report["seed"]) == (150, [50] * 3, 7)


AWKWARD = {
    "two classes": IRIS[:100:2],
    "one feature": IRIS.iloc[::3, 3:],
    "a class of two rows": IRIS.iloc[[*range(0, 100, 3), 100, 101]],
    "categories only": IRIS[::2]
    .assign(size=pd.cut(IRIS.iloc[:, 2], 4, labels=list("abcd")))
    .iloc[:, 4:],
}


@pytest.mark.parametrize("table", AWKWARD.values(), ids=AWKWARD)
def test_every_model_copes(aecoc, table):
    n_folds = 3 if table["target"].value_counts().min() == 2 else 2  # one fold lacks that class
    aecoc(f"evaluate t.csv --models all --folds {n_folds}", table)
    assert len(read_results()) == len(MODEL_SPECS)
    assert read_results()["error"].isna().all(), read_results()["error"].dropna().to_dict()
    assert list(read_results().index[read_results()["log_loss"].isna()]) == ["One-vs-one ridge"]
    # LDA minds a singular covariance, and boosting makes no split of under 40 rows.
    assert (read_results()["accuracy"].drop(["LDA", "Gradient boosting"]) > 0.7).all()


def test_a_failing_model_does_not_stop_the_rest(aecoc, monkeypatch):
    monkeypatch.setitem(MODEL_SPECS, "aecoc", MODEL_SPECS["aecoc"]._replace(params={"alpha": -1}))
    assert "Every model failed" in aecoc("evaluate t.csv --models aecoc", status=1)
    assert not OUT.exists()
    printed = aecoc("evaluate t.csv --models aecoc,lda")
    assert re.search("in 5 shuffled.*AECOC +failed: .*alpha", printed, re.DOTALL)
    assert read_results()["accuracy"].notna().tolist() == [False, True]


def test_labels_stay_text(aecoc):
    names = np.array(["=1+1", r"$\oops$", "_\x1b[31m花"])
    printed = aecoc("evaluate t.csv --models lda", IRIS.assign(target=names[IRIS["target"]]))
    assert "\x1b" not in printed
    assert escape_unprintable("café\x1b[2J") == r"café\x1b[2J"
    assert set(pd.read_csv(OUT / "classes.csv")["class"]) == {"'=1+1", *names[1:]}
    for name in ("confusion.csv", "out_of_fold.csv"):
        cells = pd.read_csv(OUT / name, header=None, dtype=str).to_numpy()
        assert "'=1+1" in cells
        assert "=1+1" not in cells


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("absent.csv", "aecoc: There is no file at absent.csv."),
        ("--miss-cost 5", "needs --positive"),
        (".", "no file"),
        ("t.csv --target petal", "--target"),
        ("t.csv --target 1", "continuous"),
        ("t.csv --folds 1", "--folds"),
        ("t.csv --folds 51", "--folds 50"),
        ("t.csv --seed 99999999999", "--seed"),
        ("t.csv --models jungle", "choose from auto"),
        ("t.csv --models pca", "annealed-aecoc, ecoc, or all"),
        ("t.csv --sep ab", "--sep"),
        ("t.csv --sep ';'", "one column"),
        ("t.csv --encoding klingon", "--encoding"),
        ("t.csv --thousands .", "different"),
        ("t.csv --skip-rows 999", "no rows"),
        ("t.csv --out t.csv", "--out"),
        ("t.csv --out t.csv/inside", "--out"),
        ("t.csv --class-weight even", "balanced"),
        ("t.csv --groups target --target 1 --categorical 1", "Use --folds 3"),
        ("t.csv --colour", "--colour"),
        ("--target digit", "TABLE"),
        ("aecoc-results/results.csv", "would replace"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(aecoc, flags, message):
    OUT.mkdir()
    IRIS.to_csv(OUT / "results.csv", index=False)
    before = (OUT / "results.csv").read_bytes()
    (line,) = aecoc(f"evaluate {flags}", status=2).splitlines()
    assert message in line
    assert [path.read_bytes() for path in OUT.iterdir()] == [before]


def test_flags_are_parsed(aecoc):
    assert set(FILE_FORMATS) == set(READERS)
    args = make_parser().parse_args(
        ["evaluate", "--sep", "tab", "--no-header", "--drop", "1", "id"]
    )
    assert (args.sep, args.header, args.drop) == ("\t", False, ["1", "id"])
    assert aecoc("--version").startswith("aecoc ")


def test_formatted_arguments_parse_to_the_same_values():
    line = "evaluate 'my table.csv' --no-header --missing=-999 --drop a 'b c' --miss-cost 5"
    args = make_parser().parse_args(shlex.split(line))
    again = ["evaluate", *shlex.split(format_shared_arguments(args))]
    assert make_parser().parse_args(again) == args


def test_every_model_spec_builds_a_classifier():
    assert all(hasattr(spec.build(), "predict") for spec in MODEL_SPECS.values())
    assert MODEL_SPECS["forest"].build().n_estimators == 300


@pytest.mark.parametrize(("label", "n_warnings"), [("é…", 0), ("花鳥", 1)])
def test_missing_glyphs_get_one_warning(aecoc, label, n_warnings):
    printed = aecoc("evaluate t.csv --models lda", IRIS.replace({"target": {0: label}}))
    assert printed.count("Warning") == printed.count("its font lacks") == n_warnings


def test_help_and_the_guide_cover_every_flag(aecoc):
    assert "reproduce" in aecoc("")
    assert "--data-dir" in aecoc("reproduce --help")
    guide = (Path(__file__).parents[2] / "nbs/guides/03_command_line.ipynb").read_text("utf-8")
    flags = set(
        re.findall(
            r"--[a-z-]+",
            "".join(aecoc(f"{name} --help") for name in ("evaluate", "fit", "predict")),
        )
    )
    assert len(flags) > 15
    assert [flag for flag in flags if f"`{flag}" not in guide] == []


def make_imbalanced_table():
    rng = np.random.default_rng(0)
    labels = np.repeat(["common", "other", "rare"], [140, 100, 15])
    centres = np.repeat([[0, 0], [5, 0], [0, 1.3]], [140, 100, 15], axis=0)
    return pd.DataFrame(rng.normal(centres), columns=["u", "v"]).assign(target=labels)


def test_what_accuracy_hides(aecoc):
    table = make_imbalanced_table()
    printed = aecoc(
        "evaluate t.csv --models lda aecoc", table.assign(tag=[f"t{k}" for k in table.index])
    )
    assert re.search("most rows of 'rare' are missed by (LDA; AECOC|AECOC; LDA)", printed)
    folds = read_folds()
    y = table["target"]
    expected = cross_val_predict(LinearDiscriminantAnalysis(), table[["u", "v"]], y, cv=folds)
    rows = pd.read_csv(OUT / "out_of_fold.csv")
    assert list(rows["LDA prediction"]) == list(expected)
    likeliest = rows.filter(like="LDA probability_").idxmax(axis=1)
    assert list(likeliest.str.removeprefix("LDA probability_")) == list(expected)
    assert rows.loc[7, ["tag", "row", "label"]].tolist() == ["t7", 9, "common"]
    counts = pd.read_csv(OUT / "confusion.csv", index_col=0)
    assert counts.to_numpy().tolist() == confusion_matrix(y, expected).tolist()
    precision = precision_score(y, expected, average=None, zero_division=np.nan)
    found = pd.read_csv(OUT / "classes.csv")["LDA precision"]
    assert list(found) == pytest.approx(precision, abs=1e-5, nan_ok=True)
    balanced = read_results().loc["LDA", "balanced_accuracy"]
    assert balanced == pytest.approx(balanced_accuracy_score(y, expected), abs=1e-5)
    assert (OUT / "confusion.png").read_bytes().startswith(b"\x89PNG")


def test_balanced_weights_reach_every_model(aecoc):
    recalls, losses = [], []
    for flags in ("", "--class-weight balanced"):
        aecoc(f"evaluate t.csv --models all --folds 2 {flags}", make_imbalanced_table())
        recalls.append(pd.read_csv(OUT / "classes.csv").filter(like="recall").iloc[2])
        losses.append(read_results().loc["Random forest", "log_loss"])
    assert len(recalls[1]) == len(MODEL_SPECS)
    gains = recalls[1] - recalls[0]
    assert (gains.drop("Random forest recall") > 0).all(), recalls
    # In older scikit-learn, weights change a forest's splits, but hardly its predictions.
    assert losses[1] != losses[0]


def make_subjects():
    """Each subject's rows are alike, and its label is arbitrary."""
    rng = np.random.default_rng(0)
    subject = np.arange(150) // 5
    rows = rng.normal(size=(30, 25))[subject] + rng.normal(0, 0.05, (150, 25))
    return pd.DataFrame(rows).add_prefix("x").assign(target=subject % 3, subject=subject)


def test_each_model_draws_a_picture_of_its_own(aecoc):
    pictures = set()
    for key in PICTURE_MODELS:
        aecoc(f"evaluate t.csv --models lda --picture {key}", make_subjects())
        pictures.add((OUT / "projection.png").read_bytes())
    assert len(pictures) == len(PICTURE_MODELS)


def test_groups_are_held_out_whole(aecoc):
    aecoc("evaluate t.csv --models lda --drop subject", make_subjects())
    assert read_results().loc["LDA", "accuracy"] > 0.9
    aecoc("evaluate t.csv --models lda --groups subject --picture kernel", make_subjects())
    assert read_results().loc["LDA", "accuracy"] < 0.6
    assert (pd.read_csv(OUT / "out_of_fold.csv").groupby("subject")["fold"].nunique() == 1).all()


@pytest.mark.parametrize("key", ["density", "annealed", "prototypes", "annealed-aecoc", "ecoc"])
def test_a_model_tunes_itself_on_whole_groups(key):
    """The label follows the subject alone, so only a model that ignores the groups is confident."""
    blind, aware = (
        make_table(make_subjects(), "t", ReadOptions(**option))
        for option in ({"drop": ["subject"]}, {"groups": "subject"})
    )

    def confidence(table):
        saved = fit_model(key, table, FitOptions())
        X = saved.encoder.transform(table.features)
        return saved.classifier.predict_proba(X).max(axis=1).mean()

    assert confidence(aware) < confidence(blind) - 0.1


def test_duplicates_of_a_row_are_held_out_together():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(40, 5))).add_prefix("x").assign(label=["a", "b"] * 20)
    table = make_table(pd.concat([noise] * 4, ignore_index=True), "t", ReadOptions())
    for train, test in make_splits(table, 5, seed=0):
        assert not set(train % 40) & set(test % 40)


def test_nothing_is_replaced_unless_everything_can_be(aecoc):
    (OUT / "projection.png").mkdir(parents=True)
    (OUT / "results.csv").write_text("old")
    assert "projection.png is not a file" in aecoc("evaluate t.csv --models lda", status=2)
    assert (OUT / "results.csv").read_text() == "old"
