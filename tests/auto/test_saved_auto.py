"""What is saved is what is loaded, and the command decides as Python does."""

import copy
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from aecoc_nb import AECOCClassifier, AutoAECOCClassifier, MinimumCostClassifier
from aecoc_nb._auto import ensemble, folded_rows
from aecoc_nb._auto.member import Member, MemberFit
from aecoc_nb._command.main import main
from aecoc_nb.tables import TableEncoder, load_model, save_model

COSTS = [[0, 1], [5, 0]]


def customers(n_rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "plan": rng.choice(["basic", "plus", "max"], n_rows),
            "tenure": rng.exponential(20, n_rows).round(1),
            "price": rng.normal(60, 15, n_rows).round(2),
        }
    )
    log_odds = (table["plan"] == "basic") - table["tenure"] / 15
    return table, np.where(rng.logistic(size=n_rows) < log_odds, "left", "kept")


(TABLE, LABELS), (NEW, _) = customers(200, 0), customers(100, 1)


@pytest.fixture(scope="module")
def model():
    return AutoAECOCClassifier().fit(TABLE, LABELS)


@pytest.fixture
def saved(tmp_path):
    def save_and_load(model, **options):
        save_model(model, tmp_path / "m.skops", **options)
        return load_model(tmp_path / "m.skops")

    return save_and_load


@pytest.mark.parametrize("keep_rows", [True, False])
def test_every_method_is_loaded(model, saved, keep_rows):
    model = model if keep_rows else model.compact()
    loaded = saved(model, keep_rows=keep_rows)
    assert type(loaded) is AutoAECOCClassifier
    rearranged = NEW.iloc[:, ::-1].assign(remark="any")
    for method in ("predict_proba", "predict_set", "novelty", "explain", "transform"):
        assert_array_equal(getattr(loaded, method)(rearranged), getattr(model, method)(NEW))
    assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    assert loaded.columns_.equals(model.columns_)


COPIERS = {
    "pickle": lambda model: pickle.loads(pickle.dumps(model)),
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
}


@pytest.mark.parametrize("make_copy", COPIERS.values(), ids=COPIERS)
def test_a_copy_treats_reordered_columns_as_its_original_does(model, saved, make_copy):
    reordered, expected = NEW.iloc[:, ::-1], model.predict_proba(NEW)
    for fitted in (model, make_copy(model)):
        assert_array_equal(fitted.predict_proba(NEW), expected)
        with pytest.raises(ValueError, match="must be in the same order"):
            fitted.predict_proba(reordered)

    original = saved(model, keep_rows=True)
    for loaded in (original, make_copy(original)):
        assert_array_equal(loaded.predict_proba(reordered), expected)


def test_a_missing_value_in_an_array_that_had_none(saved):
    X = TABLE[["tenure", "price"]].to_numpy()
    model = AutoAECOCClassifier().fit(X, LABELS).compact()
    assert_array_equal(
        saved(model).predict_proba([[np.nan, 60]]), model.predict_proba([[np.nan, 60]])
    )


def with_costs(estimator, **options):
    return MinimumCostClassifier(estimator, COSTS, **options)


WRAPPED = {
    "alone": lambda model: with_costs(model),
    "frozen": lambda model: with_costs(FrozenEstimator(model)),
    "abstaining": lambda model: with_costs(FrozenEstimator(model), abstain_cost=0.6),
    "behind an encoder": lambda model: make_pipeline(TableEncoder(), with_costs(model)),
    "with pandas output": lambda model: make_pipeline(TableEncoder(), model).set_output(
        transform="pandas"
    ),
}


@pytest.mark.parametrize("wrap", WRAPPED.values(), ids=WRAPPED)
def test_the_command_decides_as_python_does(wrap, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = wrap(AutoAECOCClassifier().fit(TABLE, LABELS)).fit(TABLE, LABELS)
    loaded = saved(model, keep_rows=True)
    assert type(loaded) is type(model)
    NEW.to_csv("new.csv", index=False)
    assert main(["predict", "m.skops", "new.csv", "--out", "p.csv", "--explain"]) == 0
    output = pd.read_csv("p.csv")
    assert list(output["prediction"]) == list(loaded.predict(NEW)) == list(model.predict(NEW))
    assert list(output.filter(like="effect_")) == [f"effect_{name}" for name in TABLE]


def test_the_wrapper_has_a_compact_form(model, saved):
    wrapper = with_costs(FrozenEstimator(model)).fit(TABLE, LABELS)
    loaded = saved(wrapper.compact())
    left = model.compact().predict_proba(NEW)[:, 1]
    assert_array_equal(loaded.predict(NEW) == "left", left > 1 / 6)
    assert loaded.estimator_.explain(NEW).shape == NEW.shape
    assert not hasattr(with_costs(make_pipeline(AECOCClassifier())), "compact")


DAYS = pd.Series(pd.to_datetime("2024-01-01") + pd.to_timedelta(TABLE["tenure"] // 30, "D"))
ODD_LABELS = {
    "intervals": pd.cut(TABLE["tenure"], [-1, 10, 30, 1000]),
    "intervals of dates": pd.cut(DAYS, 2),
    "dates": DAYS.dt.date,
    "times with a zone": DAYS.dt.tz_localize("UTC"),
}


@pytest.mark.parametrize("labels", ODD_LABELS.values(), ids=ODD_LABELS)
def test_labels_of_any_type(labels, saved):
    X = TABLE[["tenure", "price"]]
    for model in (AutoAECOCClassifier(), MinimumCostClassifier(AECOCClassifier())):
        loaded = saved(model.fit(X, labels), keep_rows=True)
        assert list(loaded.predict(X)) == list(model.predict(X))


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_joblibs_oldest_backend(model, n_jobs):
    with joblib.parallel_config(backend="multiprocessing"):
        parallel = AutoAECOCClassifier(n_jobs=n_jobs).fit(TABLE, LABELS)
    assert_allclose(parallel.predict_proba(NEW), model.predict_proba(NEW), atol=1e-6)


def test_new_patients_are_not_unusual_to_a_compact_model():
    rng = np.random.default_rng(0)
    patients = np.arange(3000) // 6
    visits = rng.normal(size=(500, 6))[patients] + 0.1 * rng.normal(size=(3000, 6))
    labels = visits[::6, 0][patients] > 0
    model = AutoAECOCClassifier().fit(visits[:480], labels[:480], groups=patients[:480])
    for each in (model, model.compact()):
        assert 0.01 < np.mean(each.novelty(visits[480:]) > 0.95) < 0.11  # 80 patients set the scale


class Parity(Member, tag="Parity"):
    """It knows the rule of the test below, which no other member can learn from so few rows."""

    names = ("parity",)

    def fit(self, rows):
        return MemberFit(self, self.predict_outputs(rows.Z))

    def compact(self, rows, clusters):
        return self.fit(rows)

    def predict_outputs(self, Z):
        return np.where(np.prod(np.sign(Z), axis=1)[:, None] > 0, [0.1, 0.9], [0.9, 0.1])


def test_a_new_member_is_mixed_compacted_saved_and_loaded(saved, monkeypatch):
    signs = np.random.default_rng(0).choice([-1.0, 1.0], size=(400, 14))
    labels = signs.prod(axis=1) > 0
    with monkeypatch.context() as patch:
        patch.setattr(ensemble, "MEMBERS", [*ensemble.MEMBERS, Parity()])
        model = AutoAECOCClassifier().fit(signs[:200], labels[:200])
    loaded = saved(model.compact())
    assert loaded.members_[-1] == "parity"
    assert loaded.score(signs[200:], labels[200:]) == 1


@pytest.mark.parametrize("keys", [("Age ", "pay"), (0, 1)])
def test_a_model_takes_the_records_that_it_was_fitted_to(keys):
    X = np.random.default_rng(0).normal(size=(60, 2))
    records = [dict(zip(keys, row, strict=True)) for row in X]
    model = AutoAECOCClassifier().fit(records, X[:, 0] > 0)
    expected = model.predict_proba(pd.DataFrame(X, columns=[*map(str, keys)]))
    assert_allclose(model.predict_proba(records), expected)
    assert_allclose(model.predict_proba(records[0]), expected[:1])


def test_missing_is_not_silently_ignored_for_a_sparse_matrix():
    X = np.random.default_rng(0).normal(size=(60, 2))
    with pytest.warns(UserWarning, match="not used for a sparse X"):
        AutoAECOCClassifier(missing=[-999]).fit(sparse.csr_array(X), X[:, 0] > 0)


@pytest.mark.parametrize(("n_rare", "n_tested"), [(400, 500), (40, 2000)])
def test_a_large_table_is_estimated_from_one_fold_unless_a_class_is_rare(
    n_rare, n_tested, monkeypatch
):
    monkeypatch.setattr(folded_rows, "MAX_CALIBRATION_ROWS", 500)
    labels = np.arange(2000) < n_rare
    X = np.random.default_rng(0).normal(size=(2000, 2)) + 2 * labels[:, None]
    model = AutoAECOCClassifier().fit(X, labels)
    _, tested, blocks = model._estimate_out_of_fold(compact=False)
    assert len(tested) == n_tested
    # The kernels' final map is learned afresh for `held_out_proba_`, which moves their blend.
    assert_allclose(np.vstack(list(blocks)), model.held_out_proba_[tested], atol=0.05)
