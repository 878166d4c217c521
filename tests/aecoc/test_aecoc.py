"""The linear, kernel and self-tuning AECOC estimators."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.metrics.pairwise import kernel_metrics, rbf_kernel
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import minmax_scale

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, KernelAECOCClassifier

DATA = sorted(Path(os.environ.get("AECOC_DATA_DIR", "no data")).glob("*.csv.gz"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", DATA, ids=lambda path: path.name)
def test_real_data_converges_in_any_units_and_column_order(path):
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1].fillna(table.median(numeric_only=True)).to_numpy(), table["class"]
    for rows in (X, minmax_scale(X)):
        predicted = AECOCClassifier().fit(rows, y).predict(rows)
        assert_array_equal(
            AECOCClassifier().fit(rows[:, ::-1], y).predict(rows[:, ::-1]), predicted
        )


def test_alpha_for_each_column():
    (X, y), alphas = blobs(n_classes=3), [0.1, 10, 1000]
    model = AECOCClassifier(5, alpha=alphas).fit(X, y)
    for column, alpha, coef in zip(model.code_book_.T, alphas, model.coef_, strict=True):
        used = column[y] != 0
        assert_allclose(coef, Ridge(alpha).fit(X[used], column[y][used]).coef_, atol=1e-9)


def test_more_starts_escape_a_local_minimum():
    """Eight classes have many orders along a line, and each order is a local minimum."""
    ends = {1: [], 2: [], 12: []}
    for seed in range(8):
        X, y = blobs(seed, n_rows=160, n_features=5, n_classes=8)
        X += 2 * np.array([X[y == c].mean(axis=0) for c in range(8)])[y]
        for n_init, values in ends.items():
            model = AECOCClassifier(1, n_init=n_init, random_state=0).fit(X, y)
            values.append(model.objective_path_[-1])
    one, two, twelve = np.array(list(ends.values()))
    assert (one >= two).all()
    assert (two >= twelve).all()
    assert (one > 1.01 * two).any()
    assert (two > 1.01 * twelve).any()


def test_too_few_iterations_warn():
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        AECOCClassifier(max_iter=2).fit(*load_digits(return_X_y=True))


def test_features_on_very_different_scales():
    X, y = blobs()
    units = np.array([1e9, 1e4, 1, 1, 1])
    plain, mixed = (AECOCClassifier(alpha=1e-9).fit(rows, y) for rows in (X, X * units))
    assert_allclose(mixed.predict_proba(X * units), plain.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("kernel", kernel_metrics())
def test_named_kernels(kernel):
    X, y = blobs()
    X = minmax_scale(X)
    model = KernelAECOCClassifier(kernel=kernel, gamma=0.2 if kernel == "sigmoid" else "scale")
    assert model.fit(X, y).score(X, y) > 0.6


def test_precomputed_and_callable_kernels_match_the_named_one():
    X, y = blobs(n_rows=40)

    def held_out(rows, **options):
        model = KernelAECOCClassifier(laplacian_weight=0.01, n_neighbors=3, tol=1e-12, **options)
        return cross_val_predict(model, rows, y, cv=2, method="predict_proba")

    expected = held_out(X, gamma=0.2)
    # A search that settles its objective to 1e-12 settles the subspace to about the root of that.
    assert_allclose(held_out(rbf_kernel(X), kernel="precomputed"), expected, atol=2e-5)
    assert_allclose(held_out(X, kernel=rbf_kernel), expected, atol=2e-5)
    assert_allclose(
        held_out(X, kernel=lambda a, b: np.exp(-0.2 * (a - b) @ (a - b))), expected, atol=2e-5
    )


def test_landmarks_approach_the_exact_model():
    X, y = blobs(n_rows=300, n_features=3)
    exact = KernelAECOCClassifier().fit(X, y)
    assert len(exact.landmarks_) == 300
    errors = [
        np.abs(
            KernelAECOCClassifier(n_landmarks=m).fit(X, y).learner_scores(X)
            - exact.learner_scores(X)
        ).mean()
        for m in (20, 100, 300)
    ]
    assert errors[0] > errors[1] > errors[2] == 0


def test_default_grid_follows_the_scale():
    X, y = blobs()
    small, large = (AECOCClassifierCV(poolings=0).fit(rows, y) for rows in (X, 1000 * X))
    assert_allclose(large.coef_, small.coef_ / 1000, atol=1e-10)
    assert_allclose(large.cv_results_["mean_test_score"], small.cv_results_["mean_test_score"])


def test_selection_with_groups_a_learned_code_and_the_papers_decoder():
    X, y = blobs()
    search = AECOCClassifierCV(2, cv=GroupKFold(3), code="decoc", decoder="loss_weighted")
    search.fit(X, y, groups=np.arange(len(y)) // 10)
    refit = AECOCClassifier(code="decoc", decoder="loss_weighted", **search.best_params_).fit(X, y)
    assert_array_equal(search.decision_function(X), refit.decision_function(X))
    assert search.best_score_ == search.cv_results_["mean_test_score"].max()


@pytest.mark.parametrize("scoring", ["neg_log_loss", "f1_macro"])
def test_selection_when_a_fold_lacks_a_class(scoring):
    X, y = blobs()
    y[0], y[1:3] = 8, 9
    assert np.isfinite(AECOCClassifierCV(scoring=scoring, poolings=0).fit(X, y).best_score_)


@pytest.mark.parametrize(
    "model", [AECOCClassifier(3), KernelAECOCClassifier(n_landmarks=30)], ids=str
)
def test_blockwise_predict_is_the_argmax_of_predict_proba(model):
    X, y = blobs(n_rows=300, n_classes=20)
    X[y == 19] = X[y == 18]  # duplicate classes, which tie
    rows = np.vstack([X, 1e4 * X, blobs(1, n_rows=5000)[0]])
    assert_array_equal(model.fit(X, y).predict(rows), model.predict_proba(rows).argmax(axis=1))


@pytest.mark.filterwarnings("ignore:Only one class")
def test_folds_that_cannot_be_scored_are_left_out():
    X, y = blobs()
    y[:2] = 9
    search = AECOCClassifierCV(scoring="roc_auc_ovr", poolings=0).fit(X, y)
    assert search.best_score_ > 0.5
    assert "split2_test_score" not in search.cv_results_
    with pytest.raises(ValueError, match="No split of cv could be scored"):
        AECOCClassifierCV(scoring=lambda *_: np.nan).fit(X, y)


def test_the_fast_accuracy_matches_the_accuracy_scorer():
    X, y = blobs(n_rows=400, n_classes=8)
    quick, plain = (
        AECOCClassifierCV(alphas=1, scoring=scoring).fit(X, y, sample_weight=1 + y).cv_results_
        for scoring in ("accuracy", make_scorer(accuracy_score))
    )
    assert_allclose(quick["mean_test_score"], plain["mean_test_score"])
