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
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

from aecoc_nb import AECOCClassifier
from aecoc_nb._cli.main import DEFAULT_MODELS, OFFERED, main
from aecoc_nb._study.models import MODELS, Model

IRIS = load_iris(as_frame=True).frame
OUT = Path("aecoc-results")


@pytest.fixture
def aecoc(tmp_path, monkeypatch, capsys):
    """Save a table as t.csv in an empty folder, run a command there, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, table=IRIS, status=0):
        table.to_csv("t.csv", index=False)
        returned, printed = main(shlex.split(command)), capsys.readouterr()
        assert returned == status, printed
        assert bool(printed.err) == bool(status), printed.err
        return printed.err or printed.out

    return run


def results():
    return pd.read_csv(OUT / "results.csv", index_col="model")


def test_first_run_on_digits(tmp_path):
    command = [Path(sys.executable).with_name("aecoc"), "evaluate", "--folds", "2"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert "1,797 rows, 64 features, 10 classes" in run.stdout
    assert "Warning" not in run.stdout
    scores = pd.read_csv(tmp_path / OUT / "results.csv", index_col="model")
    assert list(scores.index) == [MODELS[name].title for name in DEFAULT_MODELS]
    assert (scores["accuracy"] > 0.94).all()
    assert list(scores.index[scores["log_loss"].isna()]) == ["One-vs-one ridge"]
    assert (tmp_path / OUT / "projection.png").read_bytes().startswith(b"\x89PNG")


def test_scores_are_those_of_a_pipeline_on_the_same_folds(aecoc):
    gappy = IRIS.mask(np.random.default_rng(0).random(IRIS.shape) < [0.2, 0.2, 0.2, 0.2, 0])
    printed = aecoc("evaluate t.csv --models lda --folds 3 --seed 7 --save json", gappy)
    assert "Imputed" in printed
    report = json.loads((OUT / "results.json").read_text("utf-8"))
    expected = cross_validate(
        make_pipeline(SimpleImputer(strategy="median"), LinearDiscriminantAnalysis()),
        gappy.iloc[:, :4],
        gappy["target"],
        cv=StratifiedKFold(3, shuffle=True, random_state=7),
        scoring=["accuracy", "neg_log_loss"],
    )
    (lda,) = report["results"]
    assert lda["accuracy"] == pytest.approx(expected["test_accuracy"].mean())
    assert lda["log_loss"] == pytest.approx(-expected["test_neg_log_loss"].mean())
    assert np.mean(lda["recall"]) == pytest.approx(lda["accuracy"])  # the classes are level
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
    assert len(results()) == len(OFFERED)
    assert results()["error"].isna().all(), results()["error"].dropna().to_dict()
    assert (results()["accuracy"] > 0.7).all()


def test_a_failing_model_does_not_stop_the_rest(aecoc, monkeypatch):
    monkeypatch.setitem(MODELS, "aecoc", Model(AECOCClassifier(alpha=-1), "AECOC"))
    assert "Every model failed" in aecoc("evaluate t.csv --models aecoc", status=1)
    assert not OUT.exists()
    printed = aecoc("evaluate t.csv --models aecoc,lda")
    assert re.search("Means over 5 .*AECOC +failed: .*alpha", printed, re.DOTALL)
    assert results()["accuracy"].notna().tolist() == [False, True]


def test_labels_stay_text(aecoc):
    names = np.array(["=1+1", r"$\oops$", "_\x1b[31m花"])
    printed = aecoc("evaluate t.csv --models lda", IRIS.assign(target=names[IRIS["target"]]))
    assert "\x1b" not in printed
    assert set(pd.read_csv(OUT / "classes.csv")["class"]) == {"'=1+1", *names[1:]}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("absent.csv", "no file at absent.csv"),
        (".", "no file"),
        ("t.csv --target petal", "--target"),
        ("t.csv --target 1", "continuous"),
        ("t.csv --folds 1", "--folds"),
        ("t.csv --folds 51", "--folds 50"),
        ("t.csv --seed 99999999999", "--seed"),
        ("t.csv --models forest", "choose from aecoc"),
        ("t.csv --models pca", "kernel, ecoc, or all"),
        ("t.csv --sep ab", "--sep"),
        ("t.csv --sep ';'", "one column"),
        ("t.csv --encoding klingon", "--encoding"),
        ("t.csv --thousands .", "different"),
        ("t.csv --skip-rows 999", "no rows"),
        ("t.csv --out t.csv", "--out"),
        ("t.csv --out t.csv/inside", "--out"),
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


def test_help_and_the_guide_cover_every_flag(aecoc):
    assert "reproduce" in aecoc("")
    assert "--data-dir" in aecoc("reproduce --help")
    guide = (Path(__file__).parents[2] / "nbs/guides/04_command_line.ipynb").read_text("utf-8")
    flags = set(re.findall(r"--[a-z-]+", aecoc("evaluate --help")))
    assert len(flags) > 15
    assert [flag for flag in flags if f"`{flag}" not in guide] == []
