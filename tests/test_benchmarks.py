"""The benchmarks' shared machinery, against independent answers. Nothing here is timed."""

from itertools import accumulate

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ttest_rel
from sklearn.datasets import load_wine
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from benchmarks import __main__ as runner
from benchmarks import annealing, common, speed

X, y = load_wine(return_X_y=True)


@pytest.mark.parametrize(("labels", "first"), [([2, 10, 1], 1), (["b", "10", "c"], "10")])
def test_numbered_labels_load_as_numbers(labels, first, tmp_path, monkeypatch):
    labels = np.array(labels)[y]
    pd.DataFrame(X).assign(label=labels).to_csv(tmp_path / "wine.csv.gz", index=False)
    monkeypatch.setenv("AECOC_DATA_DIR", str(tmp_path))
    rows, loaded = common.load_study_dataset("wine")
    assert_allclose(rows, X)
    assert (loaded.tolist(), min(loaded)) == (labels.tolist(), first)


def test_data_comes_from_the_folder_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("AECOC_DATA_DIR", str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"AECOC_DATA_DIR .* wine\.csv\.gz"):
        common.load_study_dataset("wine")


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("min-max", MinMaxScaler()), ("standard", StandardScaler())]
)
def test_mean_scores_are_those_of_scikit_learn(scaling, scaler):
    with_missing = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    pipeline = make_pipeline(SimpleImputer(strategy="median"), scaler, LogisticRegression())
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = cross_validate(
        pipeline, with_missing, y, cv=folds, scoring=["accuracy", "neg_log_loss"]
    )
    scores = common.cross_validate_means(LogisticRegression(), with_missing, y, scaling)
    assert scores.accuracy == pytest.approx(expected["test_accuracy"].mean())
    assert scores.log_loss == pytest.approx(-expected["test_neg_log_loss"].mean())


def test_scores_are_scikit_learns_even_on_a_fold_that_lacks_a_class():
    rows = StandardScaler().fit_transform(X)[:, :3]
    model = LogisticRegression().fit(rows, y)
    scores = common.score_model(model, rows[y != 1], y[y != 1])
    expected = log_loss(y[y != 1], model.predict_proba(rows[y != 1]), labels=[0, 1, 2])
    assert scores == pytest.approx(
        {"accuracy": model.score(rows[y != 1], y[y != 1]), "log_loss": expected}
    )


@pytest.mark.parametrize(("n_rows", "n_folds", "n_kept"), [(403, 4, 400), (5000, 2, 1600)])
def test_the_protocol_for_the_uci_datasets(n_rows, n_folds, n_kept):
    labels = np.arange(n_rows) % 2
    labels[400:403] = 2 * (n_rows == 403)  # a class of three rows
    folds = list(common.iter_uci_folds(np.arange(n_rows)[:, None], labels))
    assert len(folds) == n_folds
    for seen, _, tested, _ in folds:
        assert (len(tested), len(np.union1d(seen, tested))) == (n_kept / 4, n_kept)


def test_a_lead_has_the_standard_error_of_a_paired_test():
    rng = np.random.default_rng(0)
    ours = rng.random(500) < 0.8
    theirs = ours ^ (rng.random(500) < 0.1)
    scores = common.compare_paired(ours, theirs)
    assert scores["accuracy"] + scores["lead"] == pytest.approx(ours.mean())
    assert scores["lead"] / scores["lead_se"] == pytest.approx(ttest_rel(1 * ours, 1 * theirs)[0])


def set_clock(monkeypatch, durations):
    """Make the runs that follow seem to take these times."""
    readings = accumulate(step for duration in durations for step in (0, duration))
    monkeypatch.setattr(common, "perf_counter", readings.__next__)


@pytest.mark.parametrize(
    ("durations", "n_runs", "best"),
    [([0.3, 0.2, 0.4, 0.1, 0.2, 0.2, 0.3, 0.01], 7, 0.1), ([2, 1.5, 0.01], 2, 1.5), ([9, 1], 1, 9)],
)
def test_a_time_is_the_best_of_the_runs_within_budget(durations, n_runs, best, monkeypatch):
    set_clock(monkeypatch, durations)
    runs = []
    assert common.time_best_run(lambda: runs.append(1), budget=3) == pytest.approx(best)
    assert len(runs) == n_runs


def test_the_speedup_is_the_peers_time_over_ours(monkeypatch):
    set_clock(monkeypatch, [4, 10])
    row = speed.time_against_peer("a case", list, "a peer", dict)
    assert (row["seconds"], row["peer_seconds"], row["times_faster"]) == (4, 10, 2.5)


def test_peak_memory_counts_what_was_freed_but_not_what_was_there():
    already_there = np.ones(1_000_000)  # 8 MB, as is its copy
    assert common.measure_peak_mb(lambda: already_there.copy().sum()) == pytest.approx(8, abs=0.1)


def test_gaussian_classes_keep_their_means_under_another_seed():
    train, test = (
        common.make_gaussian_classes(30_000, 50, 3, spread=2, seed=seed) for seed in (0, 1)
    )
    classes = [pd.DataFrame(rows).groupby(labels) for rows, labels in (train, test)]
    assert classes[0].size().tolist() == [10_000] * 3
    assert_allclose(classes[0].std(), 1, atol=0.05)
    assert_allclose(classes[0].mean(), classes[1].mean(), atol=0.07)
    assert classes[0].mean().to_numpy().std() == pytest.approx(2, rel=0.15)
    assert not np.isin(test[0][:, 0], train[0][:, 0]).any()


def test_each_class_of_waveforms_lies_midway_between_two_triangles():
    rows, labels = common.make_waveforms(60_000)
    early, middle, late = (
        np.interp(np.arange(1, 22), [peak - 6, peak, peak + 6], [0, 6, 0]) for peak in (7, 11, 15)
    )
    expected = np.array([early + late, late + middle, middle + early]) / 2
    assert_allclose(pd.DataFrame(rows).groupby(labels).mean(), expected, atol=0.06)
    assert rows[:, 0].std() == pytest.approx(1, abs=0.02)  # no triangle reaches the first feature


@pytest.fixture
def results(tmp_path, monkeypatch):
    """An empty folder, in place of the stored results."""
    monkeypatch.setattr(runner, "FOLDER", tmp_path)
    monkeypatch.delenv("AECOC_DATA_DIR", raising=False)
    (tmp_path / "results").mkdir()
    return tmp_path / "results"


def test_the_runner_stores_tables_and_skips_those_without_data(results, monkeypatch):
    monkeypatch.setattr(speed, "run", lambda: pd.DataFrame({"seconds": [1 / 3]}))
    assert runner.main(["accuracy"]) == 1
    assert runner.main(["accuracy", "speed"]) == 0
    assert {path.name for path in results.iterdir()} == {"speed.csv", "machines.json"}
    assert_array_equal(pd.read_csv(results / "speed.csv").seconds, [0.33333])


def test_the_annealing_parts_share_one_table(monkeypatch):
    stored = pd.read_csv(runner.FOLDER / "results/annealing.csv")
    assert stored["part"].unique().tolist() == [part.__name__ for part in annealing.PARTS]

    monkeypatch.setattr(annealing, "ALL_DATASETS", ["wine"])
    monkeypatch.setattr(annealing, "load_study_dataset", lambda name: (X, y))
    monkeypatch.setattr(annealing, "PARTS", [annealing.exactness, annealing.many_classes])
    table = annealing.run()
    assert table["part"].tolist() == ["exactness"] + 3 * ["many_classes"]
    assert set(table.columns) <= set(stored.columns)
    assert np.isfinite(annealing.starts()["free_energy"]).all()


def test_an_unknown_benchmark_is_refused_before_any_runs(results):
    with pytest.raises(SystemExit, match=r"No benchmark named sped\. Choose from: accuracy"):
        runner.main(["growth", "sped"])
    assert not list(results.iterdir())
