"""AECOCClassifierCV's search, scoring and metadata routing."""

import numpy as np
import pytest
import sklearn
from examples import blobs
from numpy.testing import assert_allclose
from sklearn.metrics import accuracy_score, get_scorer, make_scorer
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aecoc_nb import AECOCClassifierCV

X, y = blobs(n_rows=120)
WEIGHTS = np.random.default_rng(0).random(120)
GROUPS = np.arange(120) // 10


def small(**options):
    return AECOCClassifierCV([2, 3], alphas=[1, 100], poolings=0, **options)


def test_every_given_value_is_scored_on_every_fold():
    search = small(decoder="density", shrinkages=[1, 50], cv=4).fit(X, y)
    results = search.cv_results_
    assert len(results["params"]) == 8
    assert search.n_splits_ == 4
    assert np.isfinite(results["split3_test_score"]).all()
    assert results["mean_test_score"][search.best_index_] == results["mean_test_score"].max()
    assert results["params"][search.best_index_].items() < search.best_params_.items()


@pytest.mark.parametrize("decoder", ["coupling", "density"])
def test_the_automatic_search_is_short_and_nearly_as_good_as_a_full_grid(decoder):
    X, y = blobs(n_rows=150, n_features=60, n_classes=6)
    X += 2 * np.random.default_rng(1).normal(size=X.shape)
    options = {"decoder": decoder, "scoring": "neg_log_loss", "cv": 3}
    search = AECOCClassifierCV(**options).fit(X, y)
    full = AECOCClassifierCV(5, alphas=4.0 ** np.arange(2, 8), poolings=[0, 1], **options).fit(X, y)
    assert len(search.cv_results_["params"]) < 25
    assert search.best_score_ > full.best_score_ - 0.03


def test_the_fast_log_loss_matches_the_log_loss_scorer():
    fast, general = (
        small(scoring=scoring).fit(X, y, WEIGHTS).cv_results_["mean_test_score"]
        for scoring in ("neg_log_loss", get_scorer("neg_log_loss"))
    )
    assert_allclose(fast, general)


@pytest.mark.parametrize(
    "scoring", [["accuracy", "f1_macro"], {"a": "accuracy"}, lambda model, X, y: {"a": 1.0}]
)
def test_several_scores_are_refused(scoring):
    with pytest.raises(ValueError, match=r"one score.*GridSearchCV"):
        small(scoring=scoring).fit(X, y)


def test_a_plain_scorer_with_weights_is_used_unweighted():
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        search = small(scoring=lambda model, X, y: -model.n_components).fit(X, y, WEIGHTS)
    assert search.n_components_ == 2


@pytest.mark.parametrize("name", ["groups", "subjects"])
def test_groups_are_routed_through_a_pipeline(name):
    expected = small(cv=GroupKFold(3)).fit(StandardScaler().fit_transform(X), y, groups=GROUPS)
    with sklearn.config_context(enable_metadata_routing=True):
        splitter = GroupKFold(3).set_split_request(groups=name)
        routed = make_pipeline(StandardScaler(), small(cv=splitter)).fit(X, y, **{name: GROUPS})
    assert_allclose(*(s.cv_results_["mean_test_score"] for s in (routed[-1], expected)))


def test_weights_are_routed_as_requested():
    seen = []

    def accuracy(truth, predicted, sample_weight=None):
        seen.append(sample_weight is not None)
        return accuracy_score(truth, predicted, sample_weight=sample_weight)

    with sklearn.config_context(enable_metadata_routing=True):
        for wanted in (True, False):
            scorer = make_scorer(accuracy).set_score_request(sample_weight=wanted)
            search = small(scoring=scorer).set_fit_request(sample_weight=True)
            seen.clear()
            make_pipeline(search).fit(X, y, sample_weight=WEIGHTS)
            assert set(seen) == {wanted}


@pytest.mark.parametrize("decoder", ["coupling", "density"])
@pytest.mark.parametrize("seed", range(3))
def test_tuning_does_not_undo_class_weights(decoder, seed):
    """With equal priors, the best rule finds 77% of the rare class. With the true ones, 17%."""
    rng = np.random.default_rng(seed)
    y = (rng.random(8000) < 0.05).astype(int)
    X = rng.normal(size=(8000, 4)) + 0.75 * y[:, None]
    model = AECOCClassifierCV(decoder=decoder, class_weight="balanced").fit(X[:3000], y[:3000])
    assert model.predict(X[3000:][y[3000:] == 1]).mean() > 0.65
    midway = model.predict_proba(np.full((1, 4), 0.75 / 2))
    # The rare class's mean is estimated from 150 rows, which moves the boundary a little.
    assert midway[0, 1] == pytest.approx(0.5, abs=0.12)


def test_the_first_guess_counts_every_row_of_a_large_class():
    """It is a third of the variance within classes, however many rows there are."""
    rng = np.random.default_rng(0)
    y = np.arange(6000) % 3
    X = rng.normal(size=(6000, 6)) + y[:, None]
    first = AECOCClassifierCV().fit(X, y).cv_results_["params"][0]
    assert 1 <= first["alpha"] <= 4
    assert first["pooling"] == 0
