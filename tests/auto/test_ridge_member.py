"""AutoAECOCClassifier on hundreds of classes, of texts, tables and sparse rows."""

import pickle
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._auto import ensemble
from aecoc_nb._auto.folded_rows import FoldedRows
from aecoc_nb._auto.ridge_member import RidgeMember
from aecoc_nb._study.texts import make_texts
from aecoc_nb.tables import load_model, save_model

pytestmark = pytest.mark.xdist_group("ridge")
ALL_TEXTS, ALL_LABELS = make_texts(4400, 300)
TEXTS, y, NEW, y_new = ALL_TEXTS[:2400], ALL_LABELS[:2400], ALL_TEXTS[2400:], ALL_LABELS[2400:]


@pytest.fixture(scope="module")
def model():
    return AutoAECOCClassifier().fit(TEXTS, y)


@pytest.fixture(scope="module")
def compact(model):
    with pytest.warns(UserWarning, match="classes"):
        return model.compact()


def excess_confidence(model, texts, labels):
    return model.predict_proba(texts).max(axis=1).mean() - model.score(texts, labels)


def test_it_beats_a_linear_svm_on_texts_and_on_their_sparse_tfidf(model):
    tfidf = TfidfVectorizer().fit(TEXTS)
    X, X_new = tfidf.transform(TEXTS), tfidf.transform(NEW)
    peer = LinearSVC().fit(X, y).score(X_new, y_new)
    assert model.members_ == ["ridge"]
    assert model.score(NEW, y_new) > peer
    assert AutoAECOCClassifier().fit(X, y).score(X_new, y_new) > peer


def test_probabilities_allow_for_classes_that_training_lacks():
    texts, labels = make_texts(3200, 800)
    assert np.mean(~np.isin(labels[1200:], labels[:1200])) > 0.15
    model = AutoAECOCClassifier().fit(texts[:1200], labels[:1200])
    assert abs(excess_confidence(model, texts[1200:], labels[1200:])) < 0.04


def test_on_shuffled_labels_it_claims_nothing():
    labels = np.random.default_rng(0).permutation(ALL_LABELS)
    model = AutoAECOCClassifier().fit(TEXTS[:1200], labels[:1200])
    assert abs(excess_confidence(model, NEW, labels[2400:])) < 0.02
    assert np.mean(model.classes_[model.held_out_proba_.argmax(axis=1)] == labels[:1200]) < 0.05


def test_sets_cover_the_known_classes(model, compact):
    for each in (model, compact):
        is_known = np.isin(y_new, each.classes_)
        covers = (each.predict_set(NEW, 0.8) & (each.classes_ == y_new[:, None])).any(axis=1)
        assert 0.77 < covers[is_known].mean() < 0.88


def test_a_compact_model_is_nearly_as_good_and_is_saved_whole(model, compact, tmp_path):
    assert compact.score(NEW, y_new) > model.score(NEW, y_new) - 0.02
    save_model(compact, tmp_path / "model.skops")
    for saved, loaded in [
        (compact, load_model(tmp_path / "model.skops")),
        (model, pickle.loads(pickle.dumps(model))),
    ]:
        assert_allclose(loaded.predict_proba(NEW[:50]), saved.predict_proba(NEW[:50]))


def test_a_compact_model_lacks_the_words_of_one_or_two_texts():
    texts = [f"{TEXTS[0]} xyzzy", f"{TEXTS[1]} xyzzy", *TEXTS[2:300]]
    model = AutoAECOCClassifier().fit(texts, y[:300] % 3)
    assert b"xyzzy" in pickle.dumps(model)
    assert b"yzz" not in pickle.dumps(model.compact())


def test_a_texts_answers_do_not_depend_on_its_batch(model):
    alone = np.vstack([model.predict_proba([text]) for text in NEW[:20]])
    assert_allclose(alone, model.predict_proba(NEW)[:20], atol=1e-6)


def test_empty_texts_can_mark_a_class():
    texts, labels = [*TEXTS[:200], *[""] * 40], [*y[:200] % 2, *[2] * 40]
    assert AutoAECOCClassifier().fit(texts, labels).predict(["", None]).tolist() == [2, 2]


def test_threads_processes_and_a_cluster_give_the_same_model(model):
    distributed = pytest.importorskip("distributed")
    expected = model.predict_proba(NEW[:100])
    with distributed.Client(n_workers=1, processes=False, dashboard_address="127.0.0.1:0"):
        for backend in ("threading", "loky", "dask"):
            with joblib.parallel_config(backend):
                parallel = AutoAECOCClassifier(n_jobs=2).fit(TEXTS, y)
            assert_allclose(parallel.predict_proba(NEW[:100]), expected, atol=1e-6)


def test_heavy_rows_outvote_light_ones():
    """Each text is given with two labels, and only the weights say which is right."""
    texts, labels = make_texts(900, 40)
    both = np.append(labels[:600], (labels[:600] + 7) % 40)

    def accuracy(weight):
        weights, groups = np.repeat([weight, 1], 600), np.arange(1200) % 600
        model = AutoAECOCClassifier().fit(texts[:600] * 2, both, weights, groups)
        return model.score(texts[600:], labels[600:])

    assert accuracy(5) > 1.5 * accuracy(1)


def test_a_writers_texts_are_held_out_together():
    writers = np.arange(800) % 200
    texts = [f"{text} signed w{writer}x" for text, writer in zip(TEXTS, writers, strict=False)]
    labels = np.random.default_rng(0).integers(40, size=200)[writers]

    def held_out_accuracy(**groups):
        model = AutoAECOCClassifier().fit(texts, labels, **groups)
        return np.mean(model.classes_[model.held_out_proba_.argmax(axis=1)] == labels)

    assert held_out_accuracy(groups=writers) < 0.08 < 0.5 < held_out_accuracy()


def test_nothing_holds_rows_by_classes():
    texts, labels = make_texts(6000, 300)[0], np.arange(6000) % 5000
    tracemalloc.start()
    AutoAECOCClassifier(max_memory_gb=0.2).fit(texts, labels.astype(str)).predict(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2e9 < 6000 * 5000 * 8


def make_staff(n_rows, seed):
    """A title follows from the office and the pay grade together, and not from the shift."""
    rng = np.random.default_rng(seed)
    office, grade = rng.integers(20, size=n_rows), rng.integers(8, size=n_rows)
    titles = np.random.default_rng(0).integers(50, size=(20, 8))
    columns = {"office": [f"office {k}" for k in office], "pay": 30_000 + 2500.5 * grade}
    return pd.DataFrame(columns | {"shift": rng.normal(size=n_rows)}), titles[office, grade]


def test_pairs_of_cells_are_learned_and_explained(monkeypatch):
    monkeypatch.setattr(ensemble, "MEMBERS", [])
    model = AutoAECOCClassifier().fit(*make_staff(1200, seed=1))
    table, titles = make_staff(300, seed=2)
    for each in (model, model.compact()):
        assert each.score(table, titles) > 0.93
        office, pay, shift = each.explain(table).mean(axis=0)
        assert min(office, pay) > 3 * abs(shift)
        assert each.novelty(table[:1].assign(shift=15)) > 0.95
        assert each.transform(table).shape == (300, len(each.get_feature_names_out()))


def test_members_whose_trial_would_cost_too_much_are_not_started():
    def started(n_classes):
        rows = FoldedRows(np.zeros((1, 100)), *[np.zeros(1)] * 4, 1, n_classes, 0)
        return [member.names[0] for member in ensemble.choose_members(rows, ["a part"])]

    assert started(100) == [*RidgeMember.names, "smooth kernel", "linear", "trees", "network"]
    assert started(1000) == ["ridge", "smooth kernel", "network"]
    assert started(20_000) == ["ridge", "smooth kernel"]
