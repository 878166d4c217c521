"""AutoAECOCClassifier on every shape of table, and what it says about its own predictions."""

import pickle
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import normalize

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, AutoAECOCClassifier, plots
from aecoc_nb._auto import ensemble, kernel_member
from aecoc_nb._auto.member import Member, MemberFit
from aecoc_nb.tables import load_model, save_model

KERNELS = ["smooth kernel", "stepped kernel"]


def quadrants(n_rows, seed=0, n_features=8):
    """Three classes that depend on the product of the first two columns, and on nothing else."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, size=(n_rows, n_features))
    return X, np.digitize(X[:, 0] * X[:, 1] + 0.05 * rng.normal(size=n_rows), [-0.1, 0.1])


def tickets(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "ticket_id": np.arange(n_rows),
            "plan": rng.choice(["free", "pro", "team", None], n_rows),
            "opened": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 8760, n_rows), "h"),
            "rating": rng.choice([1, 2, 3, np.nan], n_rows),
            "repeat": rng.choice(["yes", "no"], n_rows),
        }
    )
    by_day = np.where(table["plan"] == "free", "forum", "desk")
    return table, np.where(table["opened"].dt.hour < 8, "night", by_day)


X, y = quadrants(700)
X_NEW, Y_NEW = quadrants(2000, seed=1)


@pytest.fixture(scope="module")
def full():
    return AutoAECOCClassifier().fit(X, y)


@pytest.fixture(scope="module", params=["full", "compact"])
def model(request, full):
    return full if request.param == "full" else full.compact()


@pytest.fixture
def small_regions(monkeypatch):
    monkeypatch.setattr(kernel_member, "MAX_REGION_ROWS", 400)


def test_it_learns_what_no_linear_model_can(model):
    p = model.predict_proba(X_NEW)
    accuracy = np.mean(p.argmax(axis=1) == Y_NEW)
    assert accuracy > 0.82  # the noise allows 0.87
    assert p.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)
    assert model.members_[:2] == KERNELS


def test_the_strongest_coordinates_are_the_columns_that_matter(model):
    coordinates = model.transform(X_NEW)
    assert (np.diff(model.transform(X).var(axis=0)) <= 0).all()
    plane = np.column_stack([coordinates[:, :2], np.ones(len(X_NEW))])
    _, unexplained, *_ = np.linalg.lstsq(plane, X_NEW[:, :2], rcond=None)
    assert (unexplained / len(X_NEW) < 0.1 * X_NEW.var()).all()


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.97])
def test_sets_cover(model, coverage):
    sets = model.predict_set(X_NEW, coverage)
    noise = 3 * np.sqrt(coverage * (1 - coverage) * (1 / 500 + 1 / 2000))
    assert sets[np.arange(2000), Y_NEW].mean() == pytest.approx(coverage, abs=noise)
    assert sets.sum(axis=1).mean() < 1.6


@pytest.mark.parametrize("coverage", [0, 90, "0.9", np.nan])
def test_a_coverage_must_be_a_fraction(full, coverage):
    with pytest.raises(ValueError, match="coverage must be"):
        full.predict_set(X, coverage)


def test_held_out_rows_are_out_of_fold_where_the_map_could_overfit():
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=(1200, 60)), np.arange(1200) % 3
    model = AutoAECOCClassifier().fit(noise[:200], labels[:200])
    assert np.mean(model.held_out_proba_.argmax(axis=1) == labels[:200]) < 0.45
    assert log_loss(labels[200:], model.predict_proba(noise[200:])) < 1.05 * np.log(3)


def test_novelty_is_uniform_on_ordinary_rows_and_sees_columns_that_the_map_drops(model):
    assert 0.02 < np.mean(model.novelty(X_NEW) > 0.95) < 0.08
    outliers = X_NEW[:200].copy()
    outliers[:, 7] += 8
    assert np.mean(model.novelty(outliers) > 0.95) > 0.95


def test_explanations_find_an_interaction_among_noise(model):
    importances = model.feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[:2].min() > 0.35
    assert np.mean(model.explain(X_NEW[:200]).argmax(axis=1) < 2) > 0.9


def test_a_rows_answers_do_not_depend_on_its_batch(model):
    for method in (model.explain, model.novelty, model.predict_set):
        assert_allclose(method(X_NEW[:1]), method(X_NEW[:50])[:1], atol=0.02)


def test_flipped_labels_get_the_lowest_probabilities():
    is_flipped = np.arange(700) % 20 == 0
    given = np.where(is_flipped, (y + 1) % 3, y)
    held_out = AutoAECOCClassifier().fit(X, given).held_out_proba_
    assert roc_auc_score(is_flipped, -held_out[np.arange(700), given]) > 0.92


def test_duplicates_and_groups_are_held_out_together():
    rng = np.random.default_rng(0)
    subjects = np.arange(300) // 5
    rows, labels = rng.normal(size=(60, 6))[subjects], subjects % 2  # nothing tells the class
    near = rows + 0.01 * rng.normal(size=rows.shape)

    def held_out_accuracy(rows, **groups):
        held_out = AutoAECOCClassifier().fit(rows, labels, **groups).held_out_proba_
        return np.mean(held_out.argmax(axis=1) == labels)

    assert held_out_accuracy(near) > 0.95
    assert max(held_out_accuracy(rows), held_out_accuracy(near, groups=subjects)) < 0.7


def test_rows_that_happen_to_be_equal_all_count():
    rng = np.random.default_rng(0)
    flags = rng.integers(2, size=(900, 2))
    labels = np.where(rng.random(900) < 0.8, flags[:, 0] ^ flags[:, 1], rng.integers(2, size=900))
    model = AutoAECOCClassifier().fit(flags, labels)
    for each in (model, model.compact()):
        assert np.isfinite(each.predict_proba(flags)).all()
    assert_allclose(model.predict_proba([[0, 0], [0, 1]])[:, 1], [0.1, 0.9], atol=0.06)


def test_weights_on_a_class_multiply_its_odds(full):
    plain = full.decision_function(X_NEW) + np.log([1, 1, 4])
    by_class = AutoAECOCClassifier(class_weight={2: 4}).fit(X, y)
    by_row = AutoAECOCClassifier().fit(X, y, sample_weight=np.where(y == 2, 4, 1))
    for weighted in (by_class, by_row):
        assert_allclose(np.diff(weighted.decision_function(X_NEW)), np.diff(plain), atol=1e-6)


def test_a_row_of_no_weight_is_held_out_already():
    weights = np.arange(150) % 5 > 0
    model = AutoAECOCClassifier().fit(X[:150], y[:150], sample_weight=weights)
    assert_allclose(model.held_out_proba_[::5], model.predict_proba(X[:150:5]))


@pytest.mark.parametrize("n_rows", [2, 3, 6, 9, 30])
def test_very_few_rows(n_rows):
    labels = np.arange(n_rows) % 3
    rows = 5 * np.eye(3)[labels] + np.random.default_rng(0).normal(size=(n_rows, 3)) / 5
    model = AutoAECOCClassifier().fit(rows, labels)
    assert_array_equal(model.predict(rows + 0.01), labels)
    assert model.predict_set(rows, 0.99).all()
    if n_rows < 9:  # a class of one or two rows cannot be hidden
        with pytest.raises(ValueError, match="under three cases"):
            model.compact()
    else:
        assert_allclose(model.compact().predict_proba(rows).sum(axis=1), 1)


def test_many_classes():
    rng = np.random.default_rng(0)
    labels = np.arange(1500) % 300
    rows = 2 * rng.normal(size=(300, 10))[labels] + rng.normal(size=(1500, 10))
    ours, linear = (
        kind().fit(rows[:1200], labels[:1200]).score(rows[1200:], labels[1200:])
        for kind in (AutoAECOCClassifier, AECOCClassifier)
    )
    assert ours > linear - 0.03 > 0.7


def test_regions_lose_little_and_are_the_same_on_a_cluster(full, small_regions, capsys):
    from distributed import Client, get_task_stream

    model = AutoAECOCClassifier(verbose=True).fit(X, y)
    printed = capsys.readouterr().out
    assert "0/15" in printed  # three regions of each view, the linear member, and two of four folds
    assert "100%" in printed.split("\r")[-1]
    for each in (model, model.compact()):
        assert each.score(X_NEW, Y_NEW) > full.score(X_NEW, Y_NEW) - 0.04
    assert np.mean(model.held_out_proba_.argmax(axis=1) == y) > 0.8
    options = {"processes": False, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with (
        Client(n_workers=1, **options),
        joblib.parallel_config("dask"),
        get_task_stream() as stream,
    ):
        parallel = AutoAECOCClassifier(n_jobs=-1).fit(X, y)
    assert len(stream.data) >= 3
    for each in (parallel, pickle.loads(pickle.dumps(model))):
        assert_allclose(each.predict_proba(X_NEW), model.predict_proba(X_NEW), atol=1e-6)


def test_processes_give_the_same_model(full):
    parallel = AutoAECOCClassifier(n_jobs=2).fit(X, y)
    assert_allclose(parallel.predict_proba(X_NEW), full.predict_proba(X_NEW), atol=1e-6)


def fit_within(limit, rows, labels):
    tracemalloc.start()
    model = AutoAECOCClassifier(max_memory_gb=limit).fit(rows, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < limit * 1e9
    return model


def test_with_too_little_memory_it_warns_and_goes_on_with_what_fits():
    with pytest.warns(UserWarning, match=r"no room for the members \['trees', 'network'\]"):
        model = fit_within(0.004, X, y)
    assert model.members_ == [*KERNELS, "linear"]
    assert model.compact().explain(X[:2]).shape == (2, 8)
    with pytest.raises(ValueError, match="past the limit"):
        AutoAECOCClassifier(max_memory_gb=1e-5).fit(X, y)


@pytest.mark.filterwarnings("error")
def test_workers_that_lack_room_do_not_change_the_model():
    alone = AutoAECOCClassifier(max_memory_gb=0.02).fit(X, y)
    with joblib.parallel_config("threading"):
        crowded = AutoAECOCClassifier(max_memory_gb=0.02, n_jobs=64).fit(X, y)
    assert_allclose(crowded.predict_proba(X), alone.predict_proba(X))


@pytest.mark.filterwarnings("error")
def test_with_little_memory_the_kernels_use_smaller_regions():
    rows = np.random.default_rng(0).normal(size=(4000, 10))
    labels = rows[:, 0] * rows[:, 1] > 0
    model = fit_within(0.05, rows[:3000], labels[:3000])
    assert model.score(rows[3000:], labels[3000:]) > 0.97


class Idle(Member):
    """It knows nothing, and has ten tasks in which to show it."""

    names = ("idle",)
    n_tasks = 10

    def make_task(self, rows, number):
        assert number == 0
        return dict

    def assemble(self, rows, results):
        return MemberFit(self, np.full((len(rows.Z), 3), 1 / 3))


def test_a_member_that_adds_nothing_is_stopped_after_its_trial(monkeypatch):
    monkeypatch.setattr(ensemble, "MEMBERS", [*ensemble.MEMBERS, Idle()])
    assert "idle" not in AutoAECOCClassifier().fit(X[:200], y[:200]).members_


def test_equal_rows_share_a_mean_however_their_coordinates_are_rounded(monkeypatch):
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(40, 3)), 3, axis=0)  # each with all three labels
    model = AutoAECOCClassifier().fit(rows, np.arange(120) % 3)
    monkeypatch.setattr(
        "aecoc_nb._auto.ensemble.Ensemble.transform",
        lambda self, Z: Z + 1e-9 * rng.normal(size=Z.shape),
    )
    assert len(model.compact()._ensemble.points) <= 40 // 3


def test_wide_sparse_text():
    rng = np.random.default_rng(0)
    labels = np.arange(900) % 3
    words = np.column_stack([labels, rng.integers(3, 50_000, size=(900, 10))])  # one word tells
    texts = normalize(sparse.csr_array((np.ones(9900), (np.arange(900).repeat(11), words.ravel()))))
    model = AutoAECOCClassifier().fit(texts[:600], labels[:600])
    assert model.members_[0] == "ridge"
    for each in (model, model.compact()):
        assert each.score(texts[600:], labels[600:]) > 0.98
        assert set(np.argsort(each.feature_importances_)[-3:]) == {0, 1, 2}
        # To lack the other two words is a reason too, so we ask about the words that a row has.
        of_own_words = each.explain(texts[600:603]).multiply(texts[600:603] > 0)
        assert_array_equal(of_own_words.toarray().argmax(axis=1), [0, 1, 2])


def test_a_mixed_table_is_explained_in_its_own_columns(tmp_path):
    (table, teams), (new, new_teams) = tickets(400), tickets(200, seed=1)
    model = AutoAECOCClassifier().fit(table, teams)
    assert model.score(new, new_teams) > 0.95
    importances = pd.Series(model.feature_importances_, table.columns)
    assert importances[["plan", "opened"]].sum() > 0.9 and importances["ticket_id"] == 0
    assert model.explain(new[:3]).shape == (3, 5)
    assert len(model.predict(new.assign(plan="unheard of", repeat="maybe", rating=None))) == 200
    assert len(plots.ProjectionDisplay.from_estimator(model, new, new_teams).scatters_) == 3

    loaded = skops.io.loads(skops.io.dumps(model), ["aecoc_nb.auto.AutoAECOCClassifier"])
    assert_array_equal(loaded.predict_proba(new), model.predict_proba(new))
    path = tmp_path / "model.skops"
    with pytest.raises(ValueError, match=r"compact\(\).*keep_rows=True"):
        save_model(model, path)
    assert not path.exists()
    for saved, keep_rows in [(model, True), (model.compact(), False)]:
        save_model(saved, path, keep_rows=keep_rows)
        assert_allclose(load_model(path).predict_proba(new), saved.predict_proba(new))


def test_polars_gives_the_model_of_pandas():
    polars = pytest.importorskip("polars")
    table, teams = tickets(120)
    by_pandas, by_polars = (
        AutoAECOCClassifier().fit(rows, teams).predict_proba(rows)
        for rows in (table, polars.from_pandas(table))
    )
    assert_allclose(by_polars, by_pandas)


def test_missing_values_in_an_array():
    rows, labels = blobs(n_rows=400, n_classes=2)
    clean = AutoAECOCClassifier().fit(rows[:200], labels[:200])
    rows[:, 1:] = np.random.default_rng(1).normal(size=(400, 4))
    rows[:, 0] = np.where(labels, np.nan, rows[:, 1] / 10)
    assert (
        AutoAECOCClassifier().fit(rows[:200], labels[:200]).score(rows[200:], labels[200:]) > 0.98
    )
    assert np.isfinite(clean.predict_proba(rows)).all()
    assert len(plots.ProjectionDisplay.from_estimator(clean, rows, labels).scatters_) == 2


def test_a_table_that_is_sorted_by_a_measurement_keeps_it():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"income": np.sort(rng.integers(10**5, size=200)), "noise": rng.random(200)}
    )
    labels = table["income"] + 10**4 * rng.normal(size=200) > 50_000
    assert AutoAECOCClassifier().fit(table, labels).feature_importances_[0] > 0.9


def test_other_estimators_point_to_it():
    table, teams = tickets(60)
    for columns in (["plan", "rating"], ["opened", "rating"]):
        with pytest.raises(ValueError, match=r"AutoAECOCClassifier.*TableEncoder"):
            AECOCClassifierCV().fit(table[columns], teams)


def test_compact_leaves_the_model_alone(full):
    before = pickle.dumps(full)
    compact = full.compact()
    assert pickle.dumps(full) == before
    assert 3 * len(compact._ensemble.points) <= len(X)
    assert len(pickle.dumps(compact)) < len(before)
    assert not hasattr(compact, "held_out_proba_")
    assert_array_equal(compact.compact().predict_proba(X), compact.predict_proba(X))
