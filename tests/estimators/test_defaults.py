"""With no arguments, every estimator is right: in any units, with an outlier, and with few rows."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from examples import blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import helmert
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale
from sklearn.utils import shuffle

import aecoc_nb
from aecoc_nb import AECOCClassifier, AECOCClassifierCV, ECOCClassifier

NAMES = [name for name in aecoc_nb.__all__ if "Classifier" in name and "Cost" not in name]
every_estimator = pytest.mark.parametrize("kind", [getattr(aecoc_nb, name) for name in NAMES])
tuned_estimators = pytest.mark.parametrize(
    "kind",
    [getattr(aecoc_nb, name) for name in NAMES if name.startswith(("Annealed", "ECOC", "Auto"))]
    + [AECOCClassifierCV],
)
WINE, CULTIVARS = scale(load_wine().data), load_wine().target


def wine_accuracy(model, training=WINE, test=WINE):
    return model.fit(training[::2], CULTIVARS[::2]).score(test[1::2], CULTIVARS[1::2])


@cache
def clean_accuracy(kind):
    return wine_accuracy(kind())


def gaussians(n_rows, n_features, n_classes, spread):
    """Training rows and labels, and 2,000 more to test on."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows + 2000) % n_classes
    X = spread * rng.normal(size=(n_classes, n_features))[y] + rng.normal(size=(len(y), n_features))
    return X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]


@every_estimator
@settings(derandomize=True, deadline=None, max_examples=5, database=None)
@given(st.integers(0, 1000), st.integers(2, 8), st.integers(2, 5), st.floats(0, 6))
def test_rescaled_columns_and_reordered_rows(kind, seed, n_features, n_classes, decades):
    rng = np.random.default_rng(seed)
    X, y = blobs(seed, 200, n_features, n_classes)
    units, order = 10 ** rng.uniform(-decades, decades, n_features), rng.permutation(100)
    expected = kind().fit(X[:100], y[:100]).predict_proba(X[100:])
    changed = kind().fit(X[order] * units, y[order]).predict_proba(X[100:] * units)
    assert np.abs(changed - expected).mean() < 0.002


@every_estimator
@pytest.mark.parametrize("units", [1e-4, np.r_[1e4, np.ones(12)]], ids=["small", "one large"])
def test_wine_in_other_units(kind, units):
    accuracy = wine_accuracy(kind(), WINE * units, WINE * units)
    assert accuracy == pytest.approx(clean_accuracy(kind), abs=0.005)
    assert accuracy > 0.9


@every_estimator
@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize(("column", "value"), [(1, 9999), (6, -9999), (12, 1e9)])
def test_an_outlier(kind, column, value, standardise):
    mistyped = WINE.copy()
    mistyped[0, column] = value
    mistyped = scale(mistyped) if standardise else mistyped
    before = mistyped.copy()
    assert wine_accuracy(kind(), mistyped, mistyped) >= clean_accuracy(kind) - 0.03
    assert_array_equal(mistyped, before)


def one_informative_feature():
    """Return 400 training rows and 2,000 test rows, whose class shows only in the first column."""
    X, y, X_test, y_test = gaussians(400, 5, 3, spread=0)
    X[:, 0] += 3 * y
    X_test[:, 0] += 3 * y_test
    return X, y, X_test, y_test


@every_estimator
def test_an_outlier_in_the_one_informative_feature(kind):
    X, y, X_test, y_test = one_informative_feature()
    clean = kind().fit(X, y).score(X_test, y_test)
    X[7, 0] = 9999
    assert kind().fit(X, y).score(X_test, y_test) > clean - 0.01


@pytest.mark.parametrize("code", ["auto", "ecoc_one"])
@pytest.mark.parametrize("form", [np.asarray, np.float32, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("values", [[-1e9], [9999] * 6, [500, -3000, 1e6]], ids=str)
def test_aecoc_clips_outliers_of_any_size_in_any_class(values, form, code):
    X, y, X_test, y_test = one_informative_feature()
    X[: len(values), 0] = values
    model = AECOCClassifier(code=code, random_state=0).fit(form(X), y)
    assert model.score(X_test, y_test) > 0.88


@pytest.mark.parametrize("weight", [0, 1, 60])
def test_an_outliers_weight_counts_as_duplicates(weight):
    X, y, X_test, _ = one_informative_feature()
    X[7, 0] = 9999
    counts = np.arange(400) % 3 + (np.arange(400) % 2)
    counts[7] = weight
    weighted = AECOCClassifier().fit(X, y, sample_weight=counts)
    repeated = AECOCClassifier().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.predict_proba(X_test), repeated.predict_proba(X_test), atol=1e-6)


@pytest.mark.parametrize("n_features", [10, 30])
def test_one_pass_loses_no_more_to_an_outlier_than_lda(n_features):
    X, y, X_test, y_test = gaussians(2000, n_features, 4, spread=3 / n_features**0.5)
    mistyped = X.copy()
    mistyped[0, 1] = 9999
    ours, lda = (
        fit(X, y).score(X_test, y_test) - fit(mistyped, y).score(X_test, y_test)
        for fit in (
            lambda *rows: AECOCClassifier().partial_fit(*rows),
            LinearDiscriminantAnalysis().fit,
        )
    )
    assert ours < lda + 0.01


@every_estimator
def test_small_classes_that_lie_far_out_are_kept_apart(kind):
    X, y = blobs(n_rows=600, n_classes=2)
    y[:4], y[4:8] = 2, 3
    X[:8, 0] += np.repeat([200, 400], 4)
    assert_array_equal(kind().fit(X, y).predict(X[:8]), y[:8])


@pytest.mark.parametrize(
    "kind", [AECOCClassifier, AECOCClassifierCV, aecoc_nb.KernelAECOCClassifier]
)
def test_nearly_blank_pixels_are_not_blown_up(kind):
    X, y = load_digits(return_X_y=True)
    X, y = shuffle(X, y, random_state=0)
    rare = np.count_nonzero(X[:600], axis=0) < 10
    assert X[600:, rare].any(axis=1).sum() > 30
    with_rare, without = (
        kind().fit(rows[:600], y[:600]).score(rows[600:], y[600:]) for rows in (X, X[:, ~rare])
    )
    assert with_rare > without - 0.005


@pytest.mark.parametrize(
    "kind", [ECOCClassifier, aecoc_nb.AnnealedLinearClassifier, AECOCClassifier]
)
def test_coefficients_are_in_the_users_units(kind):
    X, y = load_wine(return_X_y=True)
    model = kind().fit(sparse.csr_array(X), y)
    if kind is ECOCClassifier:
        scores = np.column_stack([ridge.decision_function(X) for ridge in model.estimators_])
    else:
        scores = X @ model.coef_.T + model.intercept_
    assert_allclose(getattr(model, "learner_scores", model.decision_function)(X), scores, atol=1e-8)
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize("spread", [0.2, 0.4])
def test_as_many_rows_as_features(spread):
    X, y, X_test, y_test = gaussians(104, 100, 4, spread)
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(X, y)
    p = AECOCClassifier().fit(X, y).predict_proba(X_test)
    accuracy = np.mean(p.argmax(axis=1) == y_test)
    assert accuracy > lda.score(X_test, y_test) - 0.04
    assert p.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)


@pytest.mark.parametrize("n_classes", [100, 150])
def test_many_gaussian_classes(n_classes):
    X, y, X_test, y_test = gaussians(50 * n_classes, 64, n_classes, spread=0.5)
    ours, lda = AECOCClassifier().fit(X, y), LinearDiscriminantAnalysis().fit(X, y)
    assert ours.score(X_test, y_test) > lda.score(X_test, y_test) - 0.01
    losses = [log_loss(y_test, model.predict_proba(X_test)) for model in (ours, lda)]
    assert losses[0] < 1.1 * losses[1]
    assert (ours.code_book_.shape[1] < 5000) and ours.compact().score(X, y) == ours.score(X, y)


@tuned_estimators
def test_duplicates_do_not_mislead_the_tuning(kind):
    X, y, X_test, y_test = gaussians(100, 100, 4, spread=0.3)
    weighted = kind().fit(X, y, sample_weight=np.full(100, 5))
    copied = kind().fit(np.tile(X, (5, 1)), np.tile(y, 5))
    losses = [log_loss(y_test, model.predict_proba(X_test)) for model in (copied, weighted)]
    assert losses[0] < 1.15 * losses[1]


@pytest.mark.parametrize("kind", [AECOCClassifier, ECOCClassifier])
def test_weights_that_sum_to_one_are_not_taken_for_one_row(kind):
    X, y = blobs()
    weighted = kind().fit(X, y, sample_weight=np.full(90, 1 / 90))
    assert_allclose(weighted.predict_proba(X), kind().fit(X, y).predict_proba(X), atol=1e-6)


def test_oversampling_is_as_good_as_class_weights():
    X, y, X_test, y_test = gaussians(600, 30, 3, spread=0.35)
    kept = (y == 0) | (np.arange(600) < 60)
    sampler = pytest.importorskip("imblearn.over_sampling").RandomOverSampler(random_state=0)
    oversampled = sampler.fit_resample(X[kept], y[kept])
    sampled = AECOCClassifierCV().fit(*oversampled)
    weighted = AECOCClassifierCV(class_weight="balanced").fit(X[kept], y[kept])
    losses = [log_loss(y_test, model.predict_proba(X_test)) for model in (sampled, weighted)]
    assert losses[0] < 1.15 * losses[1]


def test_every_pooling_that_is_given_is_tried():
    search = AECOCClassifierCV(poolings=[0, 0.5, 1]).fit(*blobs())
    assert set(search.cv_results_["param_pooling"]) == {0, 0.5, 1}


@pytest.mark.parametrize(("fitted", "used"), [("coupling", "density"), ("density", "coupling")])
def test_a_decoder_that_is_set_after_tuning_is_calibrated(fitted, used):
    X, y, X_test, y_test = gaussians(150, 60, 3, spread=0.25)
    search = AECOCClassifierCV(alphas=1, poolings=0, decoder=fitted).fit(X, y)
    p = search.set_params(decoder=used).predict_proba(X_test)
    assert p.max(axis=1).mean() == pytest.approx(np.mean(p.argmax(axis=1) == y_test), abs=0.12)
    params = search.best_params_ | {"temperature": search.temperature_}
    assert_allclose(AECOCClassifier(decoder=used, **params).fit(X, y).predict_proba(X_test), p)


@pytest.mark.parametrize("to_rows", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("model", [AECOCClassifier(30), AECOCClassifierCV(30, cv=2)], ids=str)
def test_a_saved_model_holds_no_more_than_means_and_covariances(model, to_rows):
    """Two sets of rows with the same moments are saved as the same rows, which are neither's."""
    X, y = blobs(n_rows=18, n_features=30, n_classes=3)
    about_the_mean = np.linalg.qr(np.c_[np.ones(6), np.random.default_rng(0).normal(size=(6, 5))])[
        0
    ]
    mix = about_the_mean[:, [0, 2, 3, 4, 5, 1]] @ about_the_mean.T
    twin = X.copy()
    for label in range(3):
        twin[y == label] = mix @ X[y == label]

    def saved_rows(rows):
        fitted = clone(model).fit(to_rows(rows), y)
        loaded = pickle.loads(pickle.dumps(fitted))
        assert_allclose(loaded.predict_proba(X), fitted.predict_proba(X), atol=1e-8)
        for holder in (lambda m: m._solution.density, lambda m: getattr(m, "_stream", None)):
            if holder(loaded) is not None:
                own, saved = (
                    sparse.csr_array(holder(m).moments.scatters.rows).toarray()
                    for m in (fitted, loaded)
                )
                assert np.abs(saved[:, None] - own).sum(axis=2).min() > 0.1
        return saved

    first, second = saved_rows(X), saved_rows(twin)
    if isinstance(model, AECOCClassifier):  # up to the sign of each principal axis
        contrasts = [np.abs(helmert(6) @ rows[:6]) for rows in (first, second)]
        assert_allclose(*contrasts, atol=1e-8)


@pytest.mark.parametrize("norm", ["l2", None])
@pytest.mark.parametrize("kind", [aecoc_nb.AutoAECOCClassifier, AECOCClassifierCV, ECOCClassifier])
def test_words_are_not_blown_up(kind, norm):
    """A rare word has a few like weights, beside which its zeros could pass for outliers."""
    rng = np.random.default_rng(0)
    y = np.arange(900) % 3
    topical = 30 * y[:, None] + rng.integers(30, size=(900, 3))
    words = np.hstack([topical, rng.integers(2500, size=(900, 12))])
    counts = sparse.csr_array((np.ones(words.size), (np.arange(900).repeat(15), words.ravel())))
    X = TfidfTransformer(norm=norm).fit_transform(counts)
    X = X if norm else sparse.csr_array(X.multiply(rng.uniform(1, 1.01, size=(900, 1))))
    ridge = RidgeClassifier().fit(X[:400], y[:400]).score(X[400:], y[400:])
    assert kind().fit(X[:400], y[:400]).score(X[400:], y[400:]) > ridge - 0.05
    if kind is AECOCClassifierCV:  # a saved stream, whose rows are mixed, still knows its words
        stream = pickle.loads(pickle.dumps(AECOCClassifier().partial_fit(X[:200], y[:200])))
        whole = AECOCClassifier().partial_fit(X[:400], y[:400])
        assert_allclose(stream.partial_fit(X[200:400], y[200:400]).coef_, whole.coef_, atol=1e-6)


def test_boolean_class_weights_survive_skops():
    X, y = blobs(n_classes=2)
    model = AECOCClassifier(class_weight={False: 5, True: 2}).fit(X, y == 1)
    loaded = skops.io.loads(skops.io.dumps(model), ["aecoc_nb.aecoc.AECOCClassifier"])
    assert loaded.class_weight == {False: 5, True: 2}


def test_a_learned_code_on_categories_ignores_the_output_setting():
    X, y = blobs()
    table = pd.DataFrame({"size": X[:, 0], "kind": pd.Categorical(np.array(list("abcd"))[y])})
    model = ECOCClassifier(
        HistGradientBoostingClassifier(max_iter=2), code="decoc", calibrate=False
    )
    expected = clone(model).fit(table, y).code_book_
    with sklearn.config_context(transform_output="pandas"):
        assert_array_equal(model.fit(table, y).code_book_, expected)


def test_ecoc_counts_its_learners_against_the_memory_limit():
    with pytest.raises(ValueError, match=r"past the limit.*shorter code"):
        ECOCClassifier(max_memory_gb=0.06).fit(*blobs(n_rows=3000, n_features=10, n_classes=150))


@pytest.mark.parametrize("model", [AECOCClassifierCV(), ECOCClassifier()], ids=str)
def test_boolean_masks_are_splits(model):
    X, y = blobs()
    masks = [(np.arange(90) % 3 != k, np.arange(90) % 3 == k) for k in range(3)]
    positions = [tuple(map(np.flatnonzero, pair)) for pair in masks]
    by_mask, by_position = (clone(model).set_params(cv=cv).fit(X, y) for cv in (masks, positions))
    assert_array_equal(by_mask.predict_proba(X), by_position.predict_proba(X))


@pytest.mark.parametrize("alpha", [0.1, "auto"])
@pytest.mark.parametrize("seed", range(4))
def test_huge_collinear_features_give_probabilities(seed, alpha):
    X, y = blobs(seed, n_rows=400, n_features=3, n_classes=5)
    X = 1e10 * X @ np.random.default_rng(seed).normal(size=(3, 8))
    model = AECOCClassifier(6, alpha=alpha).fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all()
    assert model.score(X, y) > 0.35


@pytest.mark.parametrize("labels", [[-(2**53), -(2**53) - 1, 2**63], [-(2**60), -(2**60) - 1, 5]])
def test_huge_integer_labels_stay_apart(labels):
    X, y = blobs(n_classes=3)
    names = [labels[k] for k in y]
    stream = AECOCClassifier()
    for label in range(3):
        stream.partial_fit(X[y == label], [labels[label]] * 30)
    for model in (AECOCClassifier().fit(X, names), stream):
        assert model.classes_.tolist() == sorted(labels)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("AECOCClassifier", {"alpha": 2, "pooling": 1, "shrinkage": 3, "temperature": 2}),
        ("AECOCClassifierCV", {"alphas": 2, "poolings": 1, "shrinkages": 3}),
        ("KernelAECOCClassifier", {"alpha": 2, "gamma": 1, "laplacian_weight": 1}),
        ("AnnealedLinearClassifier", {"alpha": 1, "temperature": 1}),
        ("AnnealedLinearClassifier", {"alpha": 1, "temperature": 1, "margin": 1}),
        ("AnnealedPrototypeClassifier", {"alpha": 1, "temperature": 2, "shrinkage": 1}),
        ("AnnealedAECOCClassifier", {"alpha": 2}),
    ],
)
def test_a_whole_number_means_the_same_as_its_float(name, params):
    X, y = blobs(n_rows=300, n_features=270)  # so many weights that the large solvers run
    as_floats = {key: float(value) for key, value in params.items()}
    whole, real = (getattr(aecoc_nb, name)(**s).fit(X / 20, y) for s in (params, as_floats))
    assert_allclose(whole.predict_proba(X / 20), real.predict_proba(X / 20), atol=1e-8)


def test_an_integer_too_large_for_a_float_is_named(estimator):
    rows = np.random.default_rng(0).normal(size=(30, 2))
    estimator.fit(rows, np.arange(30) % 3)
    with pytest.raises(ValueError, match=r"X\[1, 0\] is too large"):
        estimator.predict([[1, 2], [10**400, 2]])
