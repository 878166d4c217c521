"""LPP and MFA behave as scikit-learn transformers, on awkward data too."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import minmax_scale
from sklearn.utils import estimator_checks

from aecoc_nb.baselines import LocalityPreservingProjection, MarginalFisherAnalysis

EMBEDDINGS = [
    LocalityPreservingProjection(),
    LocalityPreservingProjection(weights="heat"),
    MarginalFisherAnalysis(),
]
each_embedding = pytest.mark.parametrize("embedding", EMBEDDINGS, ids=repr)
X, y = load_wine(return_X_y=True)
X = minmax_scale(X)


@estimator_checks.parametrize_with_checks(EMBEDDINGS)
def test_estimator_checks(estimator, check):
    check(estimator)


@each_embedding
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
    ],
)
def test_names_and_output(embedding, check):
    getattr(estimator_checks, check)(type(embedding).__name__, clone(embedding))


@each_embedding
def test_two_dimensions_separate_wine(embedding):
    model = make_pipeline(clone(embedding).set_params(n_components=2), KNeighborsClassifier(1))
    assert cross_val_score(model, X, y).mean() > 0.9


@each_embedding
def test_offset_units_and_constant_features_change_nothing(embedding):
    embedding = clone(embedding).set_params(n_components=3)
    awkward = np.c_[1e-3 * X + 1e3, np.full(len(X), 0.1)]
    assert_allclose(embedding.fit_transform(awkward, y), embedding.fit_transform(X, y), atol=1e-6)


@each_embedding
def test_more_features_than_rows_and_a_class_of_one(embedding):
    wide, labels = np.random.default_rng(0).normal(size=(9, 40)), list("aaaabbbbc")
    projected = clone(embedding).fit_transform(wide, labels)
    assert projected.shape == (9, 8)
    assert np.isfinite(projected).all()


@each_embedding
def test_graphs_stay_sparse(embedding):
    rows = np.random.default_rng(0).normal(size=(8000, 3))
    tracemalloc.start()
    clone(embedding).fit(rows, rows[:, 0] > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) ** 2 / 4  # a dense graph would take 32 times this


@pytest.mark.parametrize(
    ("embedding", "rows", "labels", "message"),
    [
        (LocalityPreservingProjection(14), X, y, "only 13 direction"),
        (LocalityPreservingProjection(0), X, y, "n_components must be"),
        (LocalityPreservingProjection(n_neighbors=0), X, y, "n_neighbors must be"),
        (LocalityPreservingProjection(weights="cold"), X, y, "weights must be"),
        (LocalityPreservingProjection(weights="heat"), X * 0, y, "only 0 direction"),
        (MarginalFisherAnalysis(n_penalty_neighbors=1.5), X, y, "n_penalty_neighbors must be"),
        (MarginalFisherAnalysis(), X, y * 0, "only one class"),
    ],
)
def test_bad_input_is_named(embedding, rows, labels, message):
    with pytest.raises(ValueError, match=message):
        embedding.fit(rows, labels)
