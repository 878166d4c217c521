"""A rename or a move needs no migration, and old formats are handled where they are read."""

import ast
import pickle
from collections import Counter
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

import aecoc_nb
from aecoc_nb._persist import records
from aecoc_nb._persist.estimators import SavableEstimator
from aecoc_nb._persist.format_3 import find_rare_features
from aecoc_nb._persist.model_file import restore_linear_model, store_linear_model
from aecoc_nb._persist.records import Record, from_plain, stored_as, to_plain
from aecoc_nb._persist.training_rows import HoldsRowsError, copy_without_rows
from aecoc_nb._tables.features import fit_lsa_encoder
from aecoc_nb.tables import TableEncoder


def test_a_record_may_be_renamed_and_gain_fields(monkeypatch):
    monkeypatch.setattr(records, "RECORDS", {})

    class Graph(Record, tag="Graph"):
        edges: sparse.csr_array

    stored = to_plain(Graph(sparse.csr_array(np.eye(2))))
    assert type(stored["edges"]) is dict
    records.RECORDS.clear()

    class Network(Record, tag="Graph"):  # as a later release might have it
        adjacency: sparse.csr_array = stored_as("edges")
        directed: bool = False

    network = from_plain(stored)
    assert type(network) is Network
    assert_array_equal(network.adjacency.toarray(), np.eye(2))
    assert network.directed is False
    assert to_plain(network).keys() == {*stored, "directed"}


def test_a_record_without_a_tag_is_not_saved():
    class Scratch(Record):
        value: int

    with pytest.raises(TypeError, match="declare it with a tag"):
        to_plain(Scratch(1))


def test_no_two_records_share_a_tag():
    sources = [path.read_text("utf-8") for path in Path(aecoc_nb.__file__).parent.rglob("*.py")]
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    keywords = [word for node in nodes if isinstance(node, ast.ClassDef) for word in node.keywords]
    assert set(Counter(word.value.value for word in keywords if word.arg == "tag").values()) == {1}


class Renamed(SavableEstimator):
    _stored_names: ClassVar = {"_offsets": "_shifts"}

    def __init__(self, alpha=1.0, tol=0.1):
        self.alpha, self.tol = alpha, tol


def test_an_estimators_attribute_may_be_renamed():
    model = Renamed.__new__(Renamed)
    model.__setstate__({"alpha": 3, "_shifts": [1, 2], "_format": 4})
    assert vars(model) == {"alpha": 3, "tol": 0.1, "_offsets": [1, 2]}
    assert model.__getstate__()["_shifts"] == [1, 2]


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="later release"):
        Renamed().__setstate__({"_format": 99})


@pytest.mark.parametrize("old_format", [1, 2])
def test_an_unfitted_search_loses_its_old_default(old_format):
    model = aecoc_nb.AECOCClassifierCV()
    model.__setstate__({"poolings": (0, 0.5, 1), "n_init": 1, "_format": old_format})
    assert model.poolings is None


@pytest.mark.parametrize(("old_format", "was_split"), [(3, False), (4, True)])
def test_an_old_encoder_splits_words_as_it_did(old_format, was_split):
    table = pd.DataFrame({"note": [f"東京都 report {word}" for word in "abcdef"]})
    encoder = TableEncoder(None, kinds={"note": "text"})._fit(table, None, None, fit_lsa_encoder)
    stored = encoder.__getstate__() | {"_format": old_format}
    del stored["_learned"]["note"]["unspaced_pattern"]
    if was_split:
        stored["_learned"]["note"]["splits_unspaced"] = True
    encoder.__setstate__(stored)
    encoder = pickle.loads(pickle.dumps(encoder))
    # The word is known only through its characters and their pairs.
    assert encoder.transform(pd.DataFrame({"note": ["東京都"]})).any() == was_split


def test_rare_features_are_found_from_their_moments():
    words = np.tri(50, 6, -46)  # four rows have the first word, three the second, and so on
    assert_array_equal(find_rare_features(words.mean(axis=0), words.std(axis=0), 50), [2, 3])


def test_lda_is_stored_as_its_coefficients():
    X, y = load_iris(return_X_y=True)
    lda = LinearDiscriminantAnalysis().fit(X, y)
    stored = store_linear_model(lda)
    assert type(stored) is dict
    assert_allclose(restore_linear_model(stored).predict_proba(X), lda.predict_proba(X))


def test_a_model_that_does_not_vouch_for_itself_is_refused():
    with pytest.raises(HoldsRowsError, match="does not say"):
        copy_without_rows(KNeighborsClassifier().fit(np.eye(2), [0, 1]))
