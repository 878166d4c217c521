"""ECOCClassifier with the learners that people bring: boosters, searches and text."""

import pickle
import tracemalloc
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from examples import blobs
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer, log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, ECOCClassifier, KernelAECOCClassifier
from aecoc_nb._base.scaling import robust_scales

IRIS = load_iris(return_X_y=True)
X, Y = blobs()
WEIGHTS = 1.0 + np.arange(len(Y)) % 3
GROUPS = np.arange(len(Y)) // 10
CODES = ["one_vs_one", "decoc", "forest", "ecoc_one"]
TOPICS = [["red", "apple", "pear"], ["blue", "sky", "sea"], ["tall", "oak", "elm"]]
TOPIC_LABELS = np.arange(36) % 3
TOKENS = [TOPICS[topic][: 1 + k // 12] for k, topic in enumerate(TOPIC_LABELS)]
TEXTS = [" ".join([*words, f"number{k}"]) for k, words in enumerate(TOKENS)]


def booster(**options):
    return LGBMClassifier(verbose=-1, n_jobs=1, **options)


def wrap_in_search(pipeline):
    return GridSearchCV(pipeline, {"logisticregression__C": [10]}, cv=2)


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


@estimator_checks.parametrize_with_checks(
    [
        ECOCClassifier(
            DecisionTreeClassifier(min_weight_fraction_leaf=0.01),
            calibrate=False,
            decoder="kl_coupling",
        )
    ],
)
def test_estimator_checks_when_the_learner_checks_the_rows(estimator, check):
    check(estimator)


# MATLAB's quadratic loss


def test_matlabs_printed_output():
    """NegLoss from fitcecoc with trees in R2024a, as GNU Octave's statistics package records it."""
    tree = DecisionTreeClassifier(min_samples_split=10, ccp_alpha=0.01, random_state=0)
    model = ECOCClassifier(tree, decoder="matlab_quadratic", calibrate=False).fit(*IRIS)
    printed = {
        0: (0, -1, -2),
        50: (-2, 0, -1),
        100: (-2, -0.956994328922495, -0.000472589792060491),
        129: (-2, -4 / 9, -1 / 9),
    }
    assert_allclose(model.decision_function(IRIS[0][[*printed]]), [*printed.values()], atol=1e-12)
    model.set_params(decoder="matlab_quadratic_lossbased")
    assert_allclose(model.decision_function(IRIS[0][:1]), [(-1 / 6, -5 / 6, -3 / 2)])


@pytest.mark.parametrize("decoder", ["matlab_quadratic", "matlab_quadratic_lossbased"])
def test_the_quadratic_loss_reads_probabilities(decoder):
    model = ECOCClassifier(LinearDiscriminantAnalysis()).fit(*IRIS).set_params(decoder=decoder)
    assert model.score(*IRIS) == 0.98
    scores = np.array([2 * e.predict_proba(IRIS[0])[:, 1] - 1 for e in model.estimators_]).T
    code = model.code_book_
    counted = np.ones(code.shape) if decoder.endswith("lossbased") else np.abs(code)
    losses = (counted * (1 - scores[:, None] * code) ** 2 / 2).sum(axis=2) / counted.sum(axis=1)
    assert_allclose(model.decision_function(IRIS[0]), -losses, atol=1e-9)


def test_the_quadratic_loss_refuses_a_learner_without_probabilities():
    with pytest.raises(ValueError, match="SVC has no predict_proba"):
        ECOCClassifier(SVC(), decoder="matlab_quadratic").fit(X, Y)
    with pytest.raises(ValueError, match="SVC has no predict_proba"):
        ECOCClassifier(SVC()).fit(X, Y).set_params(decoder="matlab_quadratic").predict(X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_released_model_keeps_its_quadratic_loss():
    path = Path(__file__).parents[1] / "saved_models/0.1.0/ECOCClassifier.pickle"
    with patch.object(ECOCClassifier, "__setstate__", lambda self, state: vars(self).update(state)):
        stored = vars(pickle.loads(path.read_bytes()))
    model = ECOCClassifier()
    model.__setstate__(stored | {"decoder": "matlab_quadratic"})  # as if it had been saved so
    model = pickle.loads(pickle.dumps(model))
    margins = model.learner_scores(X[:, :3])[:, None] * model.code_book_
    scores = model.decision_function(X[:, :3])
    assert_allclose(scores, -(np.abs(model.code_book_) * (1 - margins) ** 2).sum(axis=2) / 4)


# Settings that are meant for the classes


@pytest.mark.parametrize(
    "learner",
    [
        LogisticRegression(class_weight={0: 5, 1: 1}),
        make_pipeline(StandardScaler(), SVC(class_weight={1: 2})),
    ],
)
def test_a_learners_own_class_weights_are_warned_of(learner):
    with pytest.warns(UserWarning, match="ECOCClassifier's own class_weight") as caught:
        ECOCClassifier(learner).fit(X, Y)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "multiclass"},
        {"objective": "multiclass", "num_class": 4},
        {"objective": "softmax", "num_class": 4},
    ],
)
def test_a_multiclass_booster_is_refused(options):
    with pytest.raises(ValueError, match="trained on two sides"):
        ECOCClassifier(booster(**options)).fit(X, Y)


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (
            wrap_in_search(make_pipeline(StandardScaler(), LogisticRegression())),
            "through this GridSearch",
        ),
        (GridSearchCV(KNeighborsClassifier(), {}), "KNeighborsClassifier takes no"),
    ],
)
def test_weights_that_cannot_reach_the_learner_name_the_cause(learner, cause):
    with pytest.raises(ValueError, match=cause):
        ECOCClassifier(learner, class_weight={0: 3}).fit(X, Y)


def test_weights_reach_a_search_that_ends_a_pipeline():
    weighted, expected = (
        ECOCClassifier(make_pipeline(StandardScaler(), last), class_weight={0: 3}).fit(X, Y)
        for last in (GridSearchCV(RidgeClassifier(), {}, cv=2), RidgeClassifier())
    )
    assert_allclose(weighted.learner_scores(X), expected.learner_scores(X))


# Boosters and samplers


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_folds_too_small_for_a_booster_do_no_harm():
    rows, labels = IRIS[0][::2], IRIS[1][::2]  # 25 a class
    with pytest.warns(UserWarning, match="3 of 3 learners learned nothing"):
        calibrated = ECOCClassifier(booster()).fit(rows, labels)
    plain = ECOCClassifier(booster(), calibrate=False).fit(rows, labels)
    losses = [log_loss(IRIS[1][1::2], m.predict_proba(IRIS[0][1::2])) for m in (calibrated, plain)]
    assert losses[0] <= losses[1] < 0.4


@pytest.mark.parametrize("code", CODES)
def test_a_categorical_column(code):
    kind = pd.Categorical(np.array(["a", "b", "c", None])[Y])
    table = pd.DataFrame({"kind": kind, "size": pd.array(X[:, 0]), "flag": X[:, 1] > 0})
    table.loc[0, "size"] = pd.NA
    learner = booster(n_estimators=10, min_child_samples=3, min_data_per_group=3, cat_smooth=1)
    assert ECOCClassifier(learner, code=code, random_state=0).fit(table, Y).score(table, Y) > 0.95


# Rows that are not a table


@pytest.mark.parametrize("code", ["one_vs_one", "decoc"])
@pytest.mark.parametrize(
    "wrap", [wrap_in_search, lambda model: CalibratedClassifierCV(model, cv=2)]
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_a_text_pipeline_inside_another_model(container, wrap, code):
    learner = wrap(make_pipeline(CountVectorizer(), LogisticRegression()))
    model = ECOCClassifier(learner, code=code, cv=2).fit(container(TEXTS), TOPIC_LABELS)
    assert model.predict(container(["an elm", "red pear"])).tolist() == [2, 0]


@pytest.mark.parametrize(
    ("reader", "rows"),
    [
        (CountVectorizer(analyzer=list), TOKENS),
        (DictVectorizer(sparse=False), [dict.fromkeys(words, 1) for words in TOKENS]),
    ],
)
def test_rows_of_any_length(reader, rows):
    model = (
        ECOCClassifier().fit(X, Y).set_params(estimator=make_pipeline(reader, RidgeClassifier()))
    )
    assert_array_equal(model.fit(rows, TOPIC_LABELS).predict(rows[::-1]), TOPIC_LABELS[::-1])
    assert not hasattr(model, "n_features_in_")
    with pytest.raises(ValueError, match="0 samples"):
        model.predict([])


class FirstWord(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, tags=None, unit=None):
        self.sides_ = {text.split()[0]: side for text, side in zip(X, y, strict=True)}
        self.given_ = X, tags, unit
        return self

    def predict(self, X):
        return np.array([self.sides_.get(text.split()[0], 0) for text in X])


def test_a_learned_code_says_when_it_has_no_numbers():
    assert ECOCClassifier(FirstWord()).fit(TEXTS, TOPIC_LABELS).score(TEXTS, TOPIC_LABELS) == 1
    with pytest.raises(ValueError, match=r"needs distances between rows.*fixed or random code"):
        ECOCClassifier(FirstWord(), code="decoc").fit(TEXTS, TOPIC_LABELS)


# Metadata


@pytest.mark.parametrize("is_routing", [False, True])
def test_arguments_for_each_row_are_cut_to_the_learners_rows(is_routing):
    with config_context(enable_metadata_routing=is_routing):
        learner = FirstWord().set_fit_request(tags=True, unit=True) if is_routing else FirstWord()
        model = ECOCClassifier(learner).fit(TEXTS, TOPIC_LABELS, tags=TEXTS, unit="word")
    for rows, tags, unit in (e.given_ for e in model.estimators_):
        assert (len(rows), tags, unit) == (24, rows, "word")


def test_groups_reach_the_splitter_through_a_pipeline(routing):
    expected = ECOCClassifier(cv=list(GroupKFold(3).split(X, Y, GROUPS))).fit(X, Y)
    plain = ECOCClassifier(cv=GroupKFold(3))
    for model in (plain, ECOCClassifier(cv=GroupKFold(3)).set_fit_request(groups=True)):
        pipeline = make_pipeline(FunctionTransformer(), model).fit(X, Y, groups=GROUPS)
        assert_array_equal(pipeline.predict_proba(X), expected.predict_proba(X))
    with pytest.raises(TypeError, match="not routed to any object"):
        ECOCClassifier().fit(X, Y, groups=GROUPS)


@pytest.mark.filterwarnings("error")
def test_groups_reach_a_learner_that_searches(routing):
    search = GridSearchCV(RidgeClassifier(), {}, cv=GroupKFold(2))
    first = ECOCClassifier(search).fit(X, Y, groups=GROUPS).estimators_[0]
    expected = search.fit(X[Y < 2], Y[Y < 2] == 0, groups=GROUPS[Y < 2])
    assert first.best_score_ == expected.best_score_


@pytest.mark.parametrize("kind", [RidgeClassifier, LogisticRegression])
@pytest.mark.parametrize("class_weight", [None, {0: 4}])
@pytest.mark.parametrize("requested", [True, False, "importance"])
def test_a_learner_gets_the_weights_that_it_requests(kind, class_weight, requested):
    model = ECOCClassifier(kind(), class_weight=class_weight)
    expected = model.fit(X, Y, WEIGHTS if requested else None).learner_scores(X)
    with config_context(enable_metadata_routing=True):
        model.estimator.set_fit_request(sample_weight=None)  # neither requested nor refused
        with pytest.raises(UnsetMetadataPassedError):
            model.fit(X, Y, WEIGHTS)
        model.estimator.set_fit_request(sample_weight=requested)
        model.fit(X, Y, **{"importance" if requested == "importance" else "sample_weight": WEIGHTS})
    assert_allclose(model.learner_scores(X), expected)


@pytest.mark.parametrize("requested", [True, False])
def test_the_wrapper_gets_the_weights_that_it_requests(routing, requested):
    unchanging = StandardScaler(with_mean=False, with_std=False).set_fit_request(sample_weight=True)
    pipeline = make_pipeline(unchanging, ECOCClassifier().set_fit_request(sample_weight=requested))
    expected = ECOCClassifier().fit(X, Y, WEIGHTS if requested else None).predict_proba(X)
    assert_allclose(pipeline.fit(X, Y, sample_weight=WEIGHTS).predict_proba(X), expected)


def test_routing_takes_weights_through_a_search(routing):
    last = LogisticRegression(C=10).set_fit_request(sample_weight=True)
    pipeline = make_pipeline(FunctionTransformer(), last)
    scorer = get_scorer("accuracy").set_score_request(sample_weight=True)
    inside, alone = (
        ECOCClassifier(learner, class_weight={0: 3}, calibrate=False).fit(X, Y).learner_scores(X)
        for learner in (wrap_in_search(pipeline).set_params(scoring=scorer), last)
    )
    assert_allclose(inside, alone)


# Size


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_too_many_learners_are_refused_before_the_code_is_built():
    def fit():
        with pytest.raises(ValueError, match=r"1,124,250 learners.*'dense_random'.*max_learners"):
            ECOCClassifier().fit(*blobs(n_rows=3000, n_classes=1500))

    assert peak_bytes(fit) < 1e7
    with pytest.raises(ValueError, match="7 learners, past the limit of 6"):
        ECOCClassifier(code="binary_complete", max_learners=6).fit(X, Y)
    assert len(ECOCClassifier(max_learners=6).fit(X, Y).estimators_) == 6


@pytest.mark.parametrize(
    "model",
    [
        AECOCClassifier(),
        AECOCClassifierCV(alphas=[1], poolings=[0], cv=2),
        KernelAECOCClassifier(n_landmarks=10),
        ECOCClassifier(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_learning_a_code_keeps_to_the_memory_limit(model):
    rows, labels = blobs(n_rows=1000)
    with pytest.raises(ValueError, match=r"distances between 1,000 rows.*max_memory_gb"):
        model.set_params(code="decoc", max_memory_gb=0.011).fit(rows, labels)
    assert peak_bytes(lambda: model.set_params(max_memory_gb=0.012).fit(rows, labels)) < 12e6


@pytest.mark.parametrize("shape", [(90, 5), (90, 300), (600, 300)])
def test_the_default_learners_are_scikit_learns(shape):
    rows, labels = blobs(n_rows=shape[0], n_features=shape[1])
    rows = np.where(rows < 1, 0, rows).round()
    scaled = rows / robust_scales(rows)
    solved = ECOCClassifier(RidgeClassifier(solver="svd"), calibrate=False).fit(scaled, labels)
    for given in (rows, sparse.csr_array(rows)):
        default = ECOCClassifier(calibrate=False).fit(given, labels)
        own = np.transpose([learner.decision_function(given) for learner in default.estimators_])
        assert_allclose(own, solved.learner_scores(scaled), atol=1e-9)
        assert_allclose(default.learner_scores(given), own, atol=1e-12)
