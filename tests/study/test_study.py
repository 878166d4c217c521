"""`aecoc reproduce`, on small made-up files. OpenML is replaced by a function that fails."""

import argparse
import json
import shutil
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier

from aecoc_nb._command.reproduce import add_arguments, run_reproduce
from aecoc_nb._study import findings, reproduce
from aecoc_nb._study.models import make_paper_methods
from aecoc_nb._study.published import MEAN_RANKS, load_published_accuracy, rank_methods
from aecoc_nb._study.reproduce import FoldTrial, plan_trials, prepare_trial_fold, run_trial
from aecoc_nb.datasets import list_datasets

N_TRIALS = (9 + 8 + 3) * 5  # the methods, variants and controls, on five folds
N_ON_VOWEL = N_TRIALS + 3 * 5  # whose d is large enough to have controls at a smaller one
STORED = Path(__file__).parents[2] / "benchmarks/results/study"


@pytest.fixture(autouse=True)
def fetches(monkeypatch, tmp_path):
    asked = []

    def offline(data_id, **options):
        asked.append(data_id)
        raise URLError("no route")

    monkeypatch.setattr("aecoc_nb.datasets.fetch_openml", offline)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    monkeypatch.delenv("AECOC_DATA_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reproduce, "N_REPEATS", 1)
    return asked


@pytest.fixture
def trials(monkeypatch):
    """Replace the fits by a stub, where only the bookkeeping is under test, and list the calls.

    Such tests use vowel where they can: the paper has no figure for it, so nothing is drawn.
    """
    done = []

    def stub(trial, X, y, seed):
        done.append(trial)
        scores = {"accuracy": 0.5 + len(trial.method) / 100, "fit_seconds": 1.0, "converged": True}
        return trial._asdict() | scores

    monkeypatch.setattr(reproduce, "run_trial", stub)
    return done


def save_dataset(name, seed=0):
    entry = list_datasets().loc[name]
    y = np.arange(entry.rows) % entry.classes
    X = np.random.default_rng(seed).normal(size=(entry.rows, entry.features)) + y[:, None]
    pd.DataFrame(X).assign(label=y).to_csv(f"{name}.csv.gz", index=False)


def run(flags):
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return run_reproduce(parser.parse_args(["--jobs", "1", *flags.split()]))


def output_path(name, part="paper"):
    return Path("aecoc-results/study", part, name)


def test_table_3_gives_its_printed_mean_ranks():
    assert_allclose(
        rank_methods(load_published_accuracy("table3")).mean(), MEAN_RANKS["table3"], atol=5e-5
    )


def test_test_rows_never_reach_the_scaling_or_imputation():
    X, y = load_wine(return_X_y=True)
    X[::5, 0], X[:, 1] = np.nan, np.arange(len(X))
    trial = FoldTrial("paper", "wine", "PCA", 2, 0)
    before = prepare_trial_fold(trial, X, y, 0)[0]
    is_test = ~np.isin(X[:, 1], np.round(before[:, 1] * np.ptp(X[:, 1])))
    assert is_test.sum() == 36
    X[is_test] += 1000
    assert_allclose(prepare_trial_fold(trial, X, y, 0)[0], before)


def test_only_training_rows_are_subsampled():
    y = np.arange(6000) % 4
    _, train, _, test = prepare_trial_fold(
        FoldTrial("peers", "", "SVC", 0, 0), y[:, None] * 1.0, y, 0
    )
    assert (list(np.bincount(train)), len(test)) == ([500] * 4, 2000)


def test_one_vs_one_agrees_with_scikit_learn():
    trial = FoldTrial("paper", "iris", "one-vs-one", 2, 0)
    X_train, y_train, X_test, _ = prepare_trial_fold(trial, *load_iris(return_X_y=True), 0)
    ours = make_paper_methods(2)["one-vs-one"].fit(X_train, y_train)
    theirs = OneVsOneClassifier(RidgeClassifier(0.5)).fit(X_train, y_train)
    assert list(ours.predict(X_test)) == list(theirs.predict(X_test))


@pytest.mark.parametrize("beyond", [False, True])
def test_every_method_learns_wine(beyond):
    X, y = load_wine(return_X_y=True)
    for trial in plan_trials("wine", X, y, beyond):
        if trial.fold == 0 and trial.d != 1:
            result = run_trial(trial, X, y, 0)
            is_weak = trial.method == "uncentred LPP"  # it wastes one dimension of two
            assert result["accuracy"] > (0.75 if is_weak else 0.85), trial
            assert result.get("log_loss", 0) < 0.5, trial


def test_small_datasets_are_repeated_with_other_folds(monkeypatch):
    monkeypatch.setattr(reproduce, "N_REPEATS", 3)
    X, y = load_wine(return_X_y=True)
    assert {trial.repeat for trial in plan_trials("wine", X, y, beyond=False)} == {0, 1, 2}
    large = plan_trials("large", np.tile(X, (15, 1)), np.tile(y, 15), beyond=False)
    assert {trial.repeat for trial in large} == {0}

    def accuracies(repeat, seed):
        trials = (FoldTrial("paper", "wine", "PCA", 1, fold, repeat) for fold in range(5))
        return [run_trial(trial, X, y, seed)["accuracy"] for trial in trials]

    assert accuracies(repeat=2, seed=0) == accuracies(repeat=0, seed=2) != accuracies(0, 0)
    assert accuracies(repeat=1, seed=2**32 - 1) == accuracies(0, 0)


def test_two_jobs_give_the_results_of_one(capsys):
    save_dataset("thyroid")
    tables = []
    for jobs in (1, 2):
        assert run(f"--data-dir . --datasets thyroid,Thyroid --jobs {jobs} --out {jobs}") == 0
        tables.append(pd.read_csv(f"{jobs}/paper/folds.csv").filter(regex="^(?!.*seconds)"))
    pd.testing.assert_frame_equal(*tables)
    assert len(tables[0]) == N_TRIALS
    assert run("--data-dir . --datasets thyroid --jobs 2 --out 2") == 0
    assert json.loads(Path("2/paper/run.json").read_text())["trials_reused"] == N_TRIALS
    summary = pd.read_csv("2/paper/summary.csv").set_index(["experiment", "method"])
    assert summary.published_accuracy["paper", "MFA"] == 0.9488
    assert summary.published_accuracy["control"].isna().all()
    assert "(0.9488)" in capsys.readouterr().out
    assert set(pd.read_csv("2/paper/claims.csv").verdict) == {"undecided"}
    assert Path("2/paper/agreement.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupted_run_resumes(trials, monkeypatch):
    save_dataset("vowel")
    stub = reproduce.run_trial

    def interrupt(*arguments):
        if len(trials) == 20:
            raise KeyboardInterrupt
        return stub(*arguments)

    monkeypatch.setattr(reproduce, "run_trial", interrupt)
    assert run("--data-dir . --datasets vowel") == 130
    monkeypatch.setattr(reproduce, "run_trial", stub)
    assert run("--data-dir . --datasets vowel") == 0
    assert len(trials) == len(set(trials)) == N_ON_VOWEL

    next(output_path("trials").iterdir()).write_text('{"cut sho')
    assert run("--data-dir . --datasets vowel") == 0
    assert len(trials) == N_ON_VOWEL + 1


def test_other_settings_data_versions_or_code_are_never_reused(trials, monkeypatch):
    save_dataset("vowel")
    run("--data-dir . --datasets vowel")
    run("--data-dir . --datasets vowel --seed 1")
    save_dataset("vowel", seed=1)
    run("--data-dir . --datasets vowel")
    monkeypatch.setattr(reproduce, "version", lambda name: "99")
    run("--data-dir . --datasets vowel")
    monkeypatch.setattr(reproduce, "hash_code_and_environment", lambda: "other code")
    run("--data-dir . --datasets vowel")
    assert len(trials) == 5 * N_ON_VOWEL


@pytest.mark.parametrize("module", ["aecoc.py", "_codes/decoding.py", "_study/mtrl.py"])
def test_a_change_to_any_module_changes_the_key(module, monkeypatch, tmp_path):
    key = reproduce.hash_code_and_environment()
    copy = shutil.copytree(
        reproduce.PACKAGE_FOLDER, tmp_path / "copy", ignore=lambda *_: ["__pycache__"]
    )
    monkeypatch.setattr(reproduce, "PACKAGE_FOLDER", copy)
    assert reproduce.hash_code_and_environment() == key
    (copy / module).write_bytes((copy / module).read_bytes() + b"# changed")
    assert reproduce.hash_code_and_environment() != key


@pytest.mark.usefixtures("trials")
def test_a_narrower_run_leaves_no_stale_output():
    save_dataset("thyroid")
    save_dataset("vowel")
    run("--data-dir . --datasets thyroid vowel")
    assert output_path("ranks.csv").exists()
    run("--data-dir . --datasets vowel")  # the paper has no figure for it
    assert not list(output_path("").glob("*.png"))
    assert not output_path("ranks.csv").exists()
    assert set(pd.read_csv(output_path("folds.csv")).dataset) == {"vowel"}


def test_offline_runs_the_bundled_datasets_and_says_so(trials, fetches, capsys):
    assert run("") == 0
    assert len(fetches) == 1
    assert {trial.dataset for trial in trials} == {"iris", "wine", "digits"}
    printed = " ".join(capsys.readouterr().out.split())
    assert "bundled with scikit-learn for: iris, wine, digits" in printed
    assert "usps.csv.gz" in printed
    assert len(json.loads(output_path("run.json").read_text())["skipped"]) == 13


@pytest.mark.usefixtures("trials")
def test_a_failed_fit_is_reported_and_the_rest_run(monkeypatch, capsys):
    save_dataset("vowel")
    stub = reproduce.run_trial

    def fail(trial, *arguments):
        if (trial.method, trial.fold) == ("LPP", 3):
            raise FloatingPointError("overflow")
        return stub(trial, *arguments)

    monkeypatch.setattr(reproduce, "run_trial", fail)
    assert run("--data-dir . --datasets vowel") == 1
    assert "LPP failed on vowel" in capsys.readouterr().out
    assert len(pd.read_csv(output_path("folds.csv"))) == N_ON_VOWEL - 5


def test_beyond_writes_its_tables_and_figures(monkeypatch):
    monkeypatch.setattr(reproduce, "FOLD_COUNTS", {"peers": 2, "dimension": 2})
    assert run("--beyond --datasets iris") == 0
    folds = pd.read_csv(output_path("folds.csv", "beyond"))
    assert len(findings.compare_peers(folds).dropna()) == 14
    assert list(findings.compare_dimensions(folds).index) == ["d = 1", "d = 2"]
    assert {path.stem for path in output_path("", "beyond").glob("*.png")} == {"cost", "dimensions"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--datasets irs", "got 'irs'. Choose from dermatology"),
        ("--datasets ,", "Choose from"),
        ("--jobs 0", "--jobs"),
        ("--seed -1", "--seed"),
        ("--data-dir absent", "is not a folder"),
        ("--datasets glass", "glass.csv.gz"),
        ("--datasets iris --out taken", "Cannot write to"),
    ],
)
def test_user_errors(flags, message):
    Path("taken").write_text("mine")
    with pytest.raises(ValueError, match=message):
        run(flags)
    assert not Path("aecoc-results").exists()
    assert Path("taken").read_text() == "mine"


@pytest.mark.parametrize("part", ["paper", "beyond"])
def test_stored_results_are_one_whole_run(part):
    record = json.loads((STORED / part / "run.json").read_text())
    folds = pd.read_csv(STORED / part / "folds.csv")
    assert (record["trials"], record["trials_reused"], record["failures"]) == (len(folds), 0, [])
    assert record["sources"] == dict.fromkeys(folds.dataset, "file")
