"""Codes and costs go to the right classes, when the labels' own order is not the sorted one."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator

from aecoc_nb import (
    AECOCClassifier,
    AECOCClassifierCV,
    ECOCClassifier,
    KernelAECOCClassifier,
    MinimumCostClassifier,
    make_code,
)
from aecoc_nb.tables import load_model, save_model

GRADES = ["poor", "fair", "good", "excellent"]
RANKS = np.arange(120) % 4
X = np.random.default_rng(0).normal(size=(120, 3)) + RANKS[:, None]
Y = pd.Series(pd.Categorical.from_codes(RANKS, GRADES, ordered=True))
CODE = pd.DataFrame(make_code("ordinal", 4), index=GRADES)
COSTS = pd.DataFrame(np.subtract.outer(range(4), range(4)) ** 2, index=GRADES, columns=GRADES)
every_estimator = pytest.mark.parametrize(
    "kind", [AECOCClassifier, AECOCClassifierCV, KernelAECOCClassifier, ECOCClassifier]
)


@every_estimator
def test_the_ordinal_code_follows_the_categories(kind):
    model = kind(code="ordinal").fit(X, Y)
    assert model.classes_.tolist() == sorted(GRADES)
    assert_array_equal(model.code_book_, CODE.sort_index())
    numbered = kind(code="ordinal").fit(X, RANKS)
    assert np.mean(model.predict(X) == np.array(GRADES)[numbered.predict(X)]) > 0.97


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize(
    "y",
    [Y.array, Y.to_frame(), Y.cat.set_categories(["awful", *GRADES])],
    ids=["Categorical", "DataFrame", "unused category"],
)
def test_other_forms_of_ordered_labels(y):
    assert_array_equal(AECOCClassifier(code="ordinal").fit(X, y).code_book_, CODE.sort_index())


def test_numbers_in_falling_order_and_a_class_of_no_weight():
    y = pd.Categorical(RANKS, categories=[3, 2, 1, 0], ordered=True)
    model = ECOCClassifier(code="ordinal").fit(X, y, sample_weight=RANKS != 1)
    assert_array_equal(model.code_book_, make_code("ordinal", 3)[::-1])


def test_a_stream_remembers_the_order():
    stream = AECOCClassifier(code="ordinal").partial_fit(X[RANKS < 2], Y[RANKS < 2])
    stream = pickle.loads(pickle.dumps(stream))
    stream.partial_fit(X[RANKS >= 2], Y[RANKS >= 2].tolist())
    assert_array_equal(stream.code_book_, CODE.sort_index())
    with pytest.raises(ValueError, match=r"lack the classes \['superb'\]"):
        stream.partial_fit(X[:1], ["superb"])


@pytest.mark.parametrize("kind", [AECOCClassifier, KernelAECOCClassifier])
def test_dask_follows_the_categories(kind):
    dd = pytest.importorskip("dask.dataframe")
    from aecoc_nb.distributed import fit_dask

    table = dd.from_pandas(pd.DataFrame(X).assign(grade=Y), npartitions=2)
    model = fit_dask(kind(code="ordinal"), table[[0, 1, 2]], table["grade"])
    assert_array_equal(model.code_book_, CODE.sort_index())


@every_estimator
def test_a_code_is_aligned_by_label_or_refused(kind):
    assert_array_equal(kind(code=CODE).fit(X, Y.tolist()).code_book_, CODE.sort_index())
    with pytest.raises(ValueError, match=r"ambiguous.*pd.DataFrame\(code, index=labels\)"):
        kind(code=CODE.to_numpy()).fit(X, Y)
    with pytest.raises(ValueError, match=r"missing: \['poor'\], unknown: \['bad'\]"):
        kind(code=CODE.rename({"poor": "bad"})).fit(X, Y)


def test_a_model_with_a_labelled_code_is_saved(tmp_path):
    model = AECOCClassifier(code=CODE).fit(X, Y)
    save_model(model, tmp_path / "model.skops", keep_rows=True)
    loaded = load_model(tmp_path / "model.skops")[-1]
    assert_allclose(loaded.predict_proba(X), model.predict_proba(X))
    assert_array_equal(loaded.fit(X, Y).code_book_, CODE.sort_index())


@pytest.mark.parametrize("is_frozen", [False, True])
def test_costs_without_labels_are_refused_if_the_order_matters(is_frozen):
    model = FrozenEstimator(AECOCClassifier().fit(X, Y)) if is_frozen else AECOCClassifier()
    with pytest.raises(ValueError, match=r"pd.DataFrame\(costs, index=labels, columns=labels\)"):
        MinimumCostClassifier(model, COSTS.to_numpy()).fit(X, Y)
    with pytest.raises(ValueError, match=r"pd.Series\(abstain_cost, index=labels\)"):
        MinimumCostClassifier(model, abstain_cost=[1, 2, 3, 4]).fit(X, Y)

    in_sorted_order = COSTS.sort_index().sort_index(axis=1).to_numpy()
    sorted_labels = Y.cat.reorder_categories(sorted(GRADES))
    for costs, y in [(COSTS, Y), (in_sorted_order, sorted_labels), (in_sorted_order, Y.tolist())]:
        assert_array_equal(MinimumCostClassifier(model, costs).fit(X, y).costs_, in_sorted_order)
    MinimumCostClassifier(model, 1 - np.eye(4), abstain_cost=0.3).fit(X, Y)
