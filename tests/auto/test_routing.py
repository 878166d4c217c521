"""Top classes, confident rows, novelty on text, and class weights for macro-F1."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import f1_score, roc_auc_score

from aecoc_nb import AutoAECOCClassifier, MinimumCostClassifier
from aecoc_nb._study.texts import make_texts
from aecoc_nb.tables import load_model, save_model

pytestmark = pytest.mark.xdist_group("routing")
ALL_TEXTS, ALL_LABELS = (np.array(values) for values in make_texts(9000, 48))
IS_INSIDE = ALL_LABELS < 42  # the last family of classes is out of scope
TEXTS, NEW = np.split(ALL_TEXTS[IS_INSIDE], [3000])
y, y_new = np.split(ALL_LABELS[IS_INSIDE], [3000])
OUTSIDE = ALL_TEXTS[~IS_INSIDE]


@pytest.fixture(scope="module")
def model():
    return AutoAECOCClassifier().fit(TEXTS, y)


def assert_keeps_its_promise(model, X, labels, precision, min_share):
    is_taken = model.is_confident(X, precision)
    standard_error = np.sqrt(precision * (1 - precision) / is_taken.sum())
    assert np.mean((model.predict(X) == labels)[is_taken]) > precision - standard_error
    assert is_taken.mean() > min_share


def test_the_top_classes_are_the_largest_probabilities_in_order(model):
    labels, probabilities = model.predict_top(NEW[:200], k=4)
    everything = model.predict_proba(NEW[:200])
    assert_allclose(probabilities, -np.sort(-everything)[:, :4])
    assert_allclose(probabilities, np.take_along_axis(everything, labels, 1))
    assert_array_equal(labels[:, 0], model.predict(NEW[:200]))
    assert model.predict_top(NEW[:1], k=99)[0].shape == (1, 42)


@pytest.mark.parametrize("bad", [0, -1, 1.5, "3", None, True])
def test_a_bad_k_or_precision_is_refused(model, bad):
    with pytest.raises(ValueError, match="k must"):
        model.predict_top(NEW[:1], bad)
    with pytest.raises(ValueError, match="precision must"):
        model.is_confident(NEW[:1], bad)


@pytest.mark.parametrize("precision", [0.8, 0.95])
def test_it_takes_most_of_the_rows_that_hindsight_would(model, precision):
    order = np.argsort(-model.predict_proba(NEW).max(axis=1))
    so_far = np.cumsum((model.predict(NEW) == y_new)[order]) / np.arange(1, len(NEW) + 1)
    assert_keeps_its_promise(model, NEW, y_new, precision, 0.75 * np.mean(so_far >= precision))


def test_the_promise_survives_compacting_and_saving(model, tmp_path):
    compact = model.compact()
    assert_keeps_its_promise(compact, NEW, y_new, 0.9, 0.4)
    save_model(compact, tmp_path / "model.skops")
    for copy in (load_model(tmp_path / "model.skops"), pickle.loads(pickle.dumps(compact))):
        assert_array_equal(copy.is_confident(NEW[:300]), compact.is_confident(NEW[:300]))


def test_it_allows_for_classes_that_training_has_not_seen():
    texts, labels = make_texts(6000, 700)
    assert np.mean(~np.isin(labels[2500:], labels[:2500])) > 0.03
    model = AutoAECOCClassifier().fit(texts[:2500], labels[:2500])
    assert_keeps_its_promise(model, texts[2500:], labels[2500:], 0.8, 0.05)


def test_a_precision_that_cannot_be_had_takes_no_row(model):
    assert not model.is_confident(NEW, 0.9999).any()
    noise = AutoAECOCClassifier().fit(TEXTS[:600], np.random.default_rng(0).permutation(y[:600]))
    assert not noise.is_confident(NEW, 0.5).any()


def test_texts_of_no_class_are_novel_and_are_seldom_taken(model):
    novelty = [model.novelty(texts) for texts in (NEW, OUTSIDE)]
    assert roc_auc_score(np.repeat([0, 1], [len(NEW), len(OUTSIDE)]), np.hstack(novelty)) > 0.85
    assert 0.02 < np.mean(novelty[0] > 0.95) < 0.08
    assert model.is_confident(OUTSIDE).mean() < 0.1


@pytest.mark.parametrize(
    "text", ["", None, "我的卡丢了", "Я потерял карту", "12345 ?!", "ba 🙂🙂🙂 xyqw"]
)
def test_a_text_that_it_cannot_read_gets_the_classes_shares(model, text):
    assert_allclose(model.predict_proba([text])[0], np.bincount(y) / len(y), atol=0.02)
    assert model.novelty([text]) > 0.95
    assert not model.is_confident([text], 0.1)


@pytest.fixture(scope="module")
def unequal():
    shares = [0.85, 0.1, 0.04, 0.01]
    X, y = make_classification(
        9000, 6, n_informative=4, n_classes=4, weights=shares, class_sep=0.6, random_state=0
    )
    return X[:2000], y[:2000], X[2000:], y[2000:]


def test_the_promise_is_about_the_predictions_that_weights_and_costs_make(unequal):
    X, y, X_new, y_new = unequal
    balanced = AutoAECOCClassifier(members=["trees"], class_weight="balanced").fit(X, y)
    assert_keeps_its_promise(balanced, X_new, y_new, 0.95, 0.3)

    plain = AutoAECOCClassifier(members=["trees"]).fit(X, y)
    costs = (1 - np.eye(4)) * [[1], [20], [20], [20]]
    cautious = MinimumCostClassifier(FrozenEstimator(plain), costs, abstain_cost=0.9).fit(X, y)
    for each in (cautious, cautious.compact()):
        assert_keeps_its_promise(each, X_new, y_new, 0.9, 0.1)
    assert cautious.is_confident(X_new, 0.9).sum() < plain.is_confident(X_new, 0.9).sum()


def test_weights_for_macro_f1_beat_the_default_and_balanced_ones(unequal):
    X, y, X_new, y_new = unequal
    scores = []
    for class_weight in (None, "balanced", "macro_f1"):
        model = AutoAECOCClassifier(members=["network"], class_weight=class_weight).fit(X, y)
        scores.append(f1_score(y_new, model.predict(X_new), average="macro"))
    assert scores[2] > max(scores[:2]) + 0.01
    assert_array_equal(model.predict(X_new), model.predict_proba(X_new).argmax(axis=1))


def test_a_misspelt_class_weight_is_told_the_choices():
    with pytest.raises(ValueError, match="macro_f1"):
        AutoAECOCClassifier(class_weight="macro-f1").fit(*load_iris(return_X_y=True))


def test_a_model_from_an_earlier_release_asks_to_be_fitted_again():
    path = Path(__file__).parents[1] / "saved_models/command/0.4.0/model.skops"
    old = load_model(path)
    with pytest.raises(NotFittedError, match="Fit it again"):
        old.is_confident(dict.fromkeys(old.feature_names_in_))


@pytest.mark.parametrize(
    ("X", "message"), [([], "is empty"), (NEW[:0], "is empty"), ("a text", "in a list")]
)
def test_no_rows_or_a_bare_text_is_refused_with_its_cause(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.predict_top(X)


def test_a_compact_model_of_only_three_groups_still_routes():
    model = AutoAECOCClassifier().fit(TEXTS, y, groups=np.arange(len(y)) % 3).compact()
    assert_keeps_its_promise(model, NEW, y_new, precision=0.9, min_share=0.3)
    assert model.novelty(["", "Πού είναι η παραγγελία μου;"]).min() > 0.95


def test_one_telling_character_is_not_enough_to_be_routed():
    texts = [f"{text} £1" if label == 0 else text for text, label in zip(TEXTS, y, strict=True)]
    model = AutoAECOCClassifier().fit(texts, y)
    whole = [f"{text} £1" for text in NEW[y_new == 0]]
    for form in (model, model.compact()):
        assert form.is_confident(whole).mean() > 0.8
        assert form.predict(["1", "£"]).tolist() == [0, 0]
        assert form.novelty(["1", "£"]).min() > 0.95
