"""What is particular to the annealed linear classifier."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

from aecoc_nb.annealing import AnnealedLinearClassifier

X, y = load_iris(return_X_y=True)
X = scale(X)
VARIANTS = [
    {},
    {"penalty": "l1"},
    {"penalty": "l2_norm"},
    {"loss": "squared"},
    {"loss": "bounded"},
    {"margin": 1.0},
    {"margin": 1.0, "penalty": "l1", "loss": "squared"},
]


def make_problem(name):
    rng = np.random.default_rng(0)
    if name == "raw units":
        return load_wine(return_X_y=True)
    if name == "sparse":
        rows = sparse.csr_array(sparse.random(300, 2000, density=0.01, random_state=0))
    else:
        rows = rng.normal(size={"wide": (40, 500), "many weights": (400, 120)}[name])
    return rows, (rows @ rng.normal(size=(rows.shape[1], 10))).argmax(axis=1)


@pytest.mark.parametrize("name", ["raw units", "wide", "many weights", "sparse"])
def test_every_solver_path_reaches_the_logistic_optimum(name):
    rows, labels = make_problem(name)
    ours = AnnealedLinearClassifier(alpha=0.5, temperature=1e-3).fit(rows, labels)
    exact = LogisticRegression(C=2000 / len(labels), solver="newton-cg", tol=1e-10, max_iter=1000)
    assert_allclose(
        ours.predict_proba(rows), exact.fit(rows, labels).predict_proba(rows), atol=1e-4
    )


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_auto_needs_no_tuning(options):
    model = AnnealedLinearClassifier(**options).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.93
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < 0.25
    path = model.path_
    assert len({len(values) for values in path.values()}) == 1
    assert np.all(np.diff(path["temperature"]) < 0)
    assert model.temperature_ == path["temperature"][path["validation_loss"].argmin()]
    assert model.alpha_ <= 1


@pytest.mark.parametrize("options", VARIANTS, ids=str)
@pytest.mark.parametrize("temperature", [1e-9, 1e-300])
def test_cold_fits_of_separable_classes_stay_finite(options, temperature):
    model = AnnealedLinearClassifier(alpha=0.01, temperature=temperature, **options)
    model.fit(X[:100:3], y[:100:3])
    assert np.isfinite(model.coef_).all() and np.isfinite(model.path_["free_energy"]).all()
    assert model.score(X[:100], y[:100]) == 1


def test_a_given_temperature_is_reached_exactly():
    model = AnnealedLinearClassifier(temperature=0.02).fit(X, y)
    assert model.temperature_ == model.output_temperature_ == model.path_["temperature"][-1] == 0.02
    assert np.all(np.diff(model.path_["entropy"]) < 0)
    assert np.isnan(model.path_["validation_loss"]).all()
    assert_allclose(model.decision_function(X), X @ model.coef_.T + model.intercept_)


@pytest.mark.parametrize("units", [1e-30, 1e-3, 1e3, 1e30])
def test_single_precision_steps_do_not_depend_on_the_units(units):
    rows, labels = make_problem("many weights")
    rows = np.c_[rows, rows[:, :20]]  # collinear, so that only the penalty curves some directions
    plain = AnnealedLinearClassifier().fit(rows, labels)
    other = AnnealedLinearClassifier().fit(units * rows, labels)
    assert_allclose(other.predict_proba(units * rows), plain.predict_proba(rows), atol=1e-5)


def test_auto_follows_the_scale_of_the_features():
    plain, large = (AnnealedLinearClassifier(alpha=1).fit(k * X, y) for k in (1, 1e4))
    assert_allclose(large.temperature_, 1e8 * plain.temperature_)
    assert_allclose(large.predict_proba(1e4 * X), plain.predict_proba(X), atol=1e-6)


def test_auto_stays_hot_on_noise():
    noise = np.random.default_rng(0).normal(size=(300, 30))
    model = AnnealedLinearClassifier().fit(noise[:150], y)
    assert log_loss(y, model.predict_proba(noise[150:])) < 1.02 * np.log(3)


def test_validation_loss_of_given_folds_is_scikit_learns():
    cv = KFold(3, shuffle=True, random_state=0)
    model = AnnealedLinearClassifier(alpha=1, cv=cv).fit(X, y)
    peer = LogisticRegression(C=1 / (len(y) * model.temperature_), solver="newton-cg", tol=1e-8)
    expected = log_loss(y, cross_val_predict(peer, X, y, cv=cv, method="predict_proba"))
    # The folds are solved only to PATH_TOL, which is enough to compare temperatures.
    assert_allclose(model.path_["validation_loss"].min(), expected, rtol=0.01)


def test_groups_keep_related_rows_in_one_fold():
    rows, labels = make_classification(60, 30, flip_y=0.3, random_state=0)
    groups = np.tile(np.arange(60), 10)
    rows = rows[groups] + 0.01 * np.random.default_rng(0).normal(size=(600, 30))
    ungrouped = AnnealedLinearClassifier().fit(rows, labels[groups])
    for cv in (None, GroupKFold()):
        grouped = AnnealedLinearClassifier(cv=cv).fit(rows, labels[groups], groups=groups)
        assert grouped.temperature_ > 10 * ungrouped.temperature_


@pytest.mark.parametrize("options", [{}, {"margin": 1.0}], ids=["leave-one-out", "folds"])
def test_weights_equal_shuffled_relabelled_duplicates(options):
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 40, size=len(y))  # enough rows that only a sample is left out
    source = rng.permutation(np.repeat(np.arange(len(y)), counts))
    weighted = AnnealedLinearClassifier(**options).fit(X, y, sample_weight=counts)
    repeated = AnnealedLinearClassifier(**options).fit(X[source], 2 - y[source])
    assert_allclose(repeated.predict_proba(X)[:, ::-1], weighted.predict_proba(X), atol=1e-6)


def test_folds_that_test_only_on_unseen_classes_are_refused():
    with pytest.raises(ValueError, match="No fold of cv"):
        AnnealedLinearClassifier(cv=KFold(3)).fit(X, y)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_wide_data_needs_memory_in_proportion(is_sparse):
    rng = np.random.default_rng(0)  # a Generator samples without shuffling every position
    rows = sparse.random(1000 if is_sparse else 100, 20_000, density=0.002, random_state=rng)
    rows = rows.tocsr() if is_sparse else rows.toarray()
    tracemalloc.start()
    AnnealedLinearClassifier().fit(rows, np.arange(rows.shape[0]) % 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # D × D would be 3,200 MB, and the sparse rows made dense 160 MB


def test_kernel_features_beat_the_raw_pixels():
    pixels, digits = load_digits(return_X_y=True)
    nystroem = Nystroem(gamma=5e-4, n_components=300, random_state=0)
    model = make_pipeline(nystroem, AnnealedLinearClassifier()).fit(pixels[::3], digits[::3])
    linear = AnnealedLinearClassifier().fit(pixels[::3], digits[::3])
    assert model.score(pixels[1::3], digits[1::3]) > linear.score(pixels[1::3], digits[1::3]) > 0.93


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_running_out_of_steps_warns_at_the_callers_line(in_pipeline):
    model = AnnealedLinearClassifier(temperature=1e-4, max_iter=1)
    with pytest.warns(ConvergenceWarning, match="Raise max_iter") as caught:
        (make_pipeline(model) if in_pipeline else model).fit(X, y)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0},
        {"temperature": 0},
        {"temperature": "cold"},
        {"margin": -1},
        {"penalty": "l3"},
        {"loss": "hinge"},
        {"cv": 1},
        {"max_memory_gb": 1e-6},
    ],
    ids=str,
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        AnnealedLinearClassifier(**options).fit(X, y)
