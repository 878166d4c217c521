"""fit_dask on a real cluster of worker processes, on loopback."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from examples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from aecoc_nb import (
    AECOCClassifier,
    AutoAECOCClassifier,
    ECOCClassifier,
    KernelAECOCClassifier,
    MinimumCostClassifier,
)
from aecoc_nb.distributed import fit_dask, predict_dask
from aecoc_nb.tables import TableEncoder

pytestmark = pytest.mark.xdist_group("cluster")

X, Y = blobs(n_rows=400)
X, Y = X[np.argsort(Y)], np.array(list("abcd"))[np.sort(Y)]  # so most partitions lack classes
CHUNKS = (0, 50, 1, 0, 149, 100, 100)
MODELS = [
    AECOCClassifier(pooling=0.2, class_weight="balanced"),
    KernelAECOCClassifier(n_landmarks=60, class_weight={"b": 3}),
]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_arrays_with_weights(client, model):
    weights = np.arange(400) % 3 * (np.arange(400) > 50)
    rows = da.from_array(X, (CHUNKS, 2))
    fitted = fit_dask(clone(model), rows, da.from_array(Y, 70), weights)
    expected = clone(model).fit(X, Y, weights)
    assert_allclose(fitted.predict_proba(X), expected.predict_proba(X), atol=1e-7)
    assert_array_equal(predict_dask(fitted, rows).compute(), expected.predict(X))
    assert_allclose(
        predict_dask(fitted, rows, "transform").compute(), expected.transform(X), atol=1e-7
    )


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_folder_of_parquet_files(client, model, tmp_path):
    table = pd.DataFrame(X, columns=list("vwxyz")).assign(label=Y)
    for part, (start, size) in enumerate(zip(np.cumsum((0, *CHUNKS)), CHUNKS, strict=False)):
        table[start : start + size].to_parquet(tmp_path / f"{part}.parquet", index=False)
    lazy = dd.read_parquet(tmp_path)
    fitted = fit_dask(clone(model), lazy.drop(columns="label"), lazy["label"])
    rows = table.drop(columns="label")
    expected = clone(model).fit(rows, Y)
    assert list(fitted.feature_names_in_) == list("vwxyz")
    assert_allclose(fitted.predict_proba(rows), expected.predict_proba(rows), atol=1e-7)
    assert_array_equal(
        predict_dask(fitted, lazy.drop(columns="label")).compute(), expected.predict(rows)
    )


def test_worker_lost_midway(client, tmp_path):
    marker = tmp_path / "died"

    def die_once(block, block_id=None):
        if block_id[0] == 5 and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    rows = da.from_array(X, (40, -1)).map_blocks(die_once, meta=X[:0])
    fitted = fit_dask(AECOCClassifier(), rows, da.from_array(Y, 40))
    assert marker.exists()
    assert_allclose(fitted.coef_, AECOCClassifier().fit(X, Y).coef_, atol=1e-8)


def test_labels_and_a_weight_in_memory():
    fitted = fit_dask(AECOCClassifier(), da.from_array(X, 50), pd.Series(Y, dtype=object), 2)
    assert_allclose(fitted.coef_, AECOCClassifier().fit(X, Y, 2).coef_, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "model",
    [
        AutoAECOCClassifier(),
        make_pipeline(TableEncoder(), AECOCClassifier()),
        make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"])), AECOCClassifier()),
    ],
    ids=["auto", "table encoder", "known categories only"],
)
def test_predicting_on_dates_text_and_categories(model, n_classes):
    rows, labels = blobs(n_classes=n_classes)
    table = pd.DataFrame({"size": rows[:, 0], "kind": pd.Categorical.from_codes(labels, [*"wxyz"])})
    table["day"] = pd.date_range("2020-01-01", periods=len(table))
    table["day_as_text"] = table["day"].astype(str)
    table["note"] = [f"order number {k} is of the sort {c}" for k, c in enumerate(table["kind"])]
    fitted = clone(model).fit(table, labels)
    lazy = dd.from_pandas(table, npartitions=3)
    for method in ("predict", "predict_proba", "decision_function", "transform"):
        expected, found = getattr(fitted, method)(table), predict_dask(fitted, lazy, method)
        assert found.shape[1:] == expected.shape[1:]
        assert_allclose(found.compute(), expected, atol=1e-6)  # Auto's kernel is in float32


def test_an_abstention_keeps_its_whole_label():
    cautious = MinimumCostClassifier(AECOCClassifier(), abstain_cost=0.1, abstain_label="unsure")
    search = GridSearchCV(cautious, {}, cv=2).fit(X, Y)
    found = predict_dask(search, da.from_array(X, (100, -1))).compute()
    assert "unsure" in found
    assert_array_equal(found, search.predict(X))


def test_prediction_is_lazy():
    def unreadable(block):
        raise OSError("read too soon")

    rows = da.from_array(X, (100, -1)).map_blocks(unreadable, meta=X[:0])
    assert predict_dask(AECOCClassifier().fit(X, Y), rows, "predict_proba").shape == (400, 4)


@pytest.mark.parametrize(
    ("model", "rows", "labels", "cause"),
    [
        (ECOCClassifier(), X, Y, "fit_dask takes"),
        (AECOCClassifier(code="decoc"), X, Y, "needs the rows again"),
        (KernelAECOCClassifier(laplacian_weight=1), X, Y, "all the rows at once"),
        (AECOCClassifier(), X * np.nan, Y, "NaN"),
        (AECOCClassifier(), X, Y[1:], "Inconsistent numbers"),
        (AECOCClassifier(), X[:50], Y[:50], "only one class"),
        (AECOCClassifier(max_memory_gb=1e-9), X, Y, "max_memory_gb"),
    ],
)
def test_refusals_leave_the_estimator_unfitted(model, rows, labels, cause):
    with pytest.raises(ValueError, match=cause):
        fit_dask(model, da.from_array(rows, (30, -1)), labels)
    assert not hasattr(model, "n_features_in_")


def test_only_the_selected_parquet_columns_are_read(tmp_path):
    X, y = blobs()
    table = pd.DataFrame(X, columns=list("abcde")).assign(label=y)
    dd.from_pandas(table, npartitions=6).to_parquet(tmp_path)
    for path in tmp_path.glob("*.parquet"):  # spoil column e, so that reading it fails
        column = pq.read_metadata(path).row_group(0).column(4)
        with path.open("r+b") as file:
            file.seek(column.dictionary_page_offset or column.data_page_offset)
            file.write(b"\xff" * column.total_compressed_size)
    lazy = dd.read_parquet(tmp_path)
    with pytest.raises(OSError):
        lazy.compute()
    model = fit_dask(AECOCClassifier(), lazy[list("abcd")], lazy["label"])
    expected = AECOCClassifier().fit(table[list("abcd")], y)
    assert_allclose(model.coef_, expected.coef_, atol=1e-8)
    predicted = predict_dask(model, lazy[list("abcd")]).compute()
    assert_allclose(predicted, expected.predict(table[list("abcd")]))


def test_rows_and_labels_with_different_indexes_are_refused():
    X, y = blobs()
    rows = dd.from_pandas(pd.DataFrame(X), npartitions=3)
    labels = dd.from_pandas(pd.Series(y)[::-1], npartitions=3, sort=False)
    with pytest.raises(ValueError, match="different indexes"):
        fit_dask(AECOCClassifier(), rows, labels)


def shuffled_table(how):
    """A table whose rows Dask has moved between partitions, and the same rows in memory."""
    X, y = blobs(n_rows=4000)
    table = pd.DataFrame(X, columns=list("vwxyz")).assign(label=y, weight=1.0 + (y == 0))
    table["key"] = np.random.default_rng(0).integers(25, size=len(y))
    lazy = dd.from_pandas(table, npartitions=12)
    if how == "set_index":
        return lazy.set_index("key"), table
    extra = pd.DataFrame({"key": np.arange(400), "more": 1.0})
    return lazy.merge(dd.from_pandas(extra, npartitions=12), on="key", broadcast=False), table


@pytest.mark.parametrize("method", ["disk", "p2p"])
@pytest.mark.parametrize("how", ["set_index", "merge"])
@pytest.mark.parametrize("model", [MODELS[0], KernelAECOCClassifier(n_landmarks=30)], ids=str)
def test_labels_follow_their_rows_through_a_shuffle(client, model, how, method):
    with dask.config.set({"dataframe.shuffle.method": method}):
        lazy, table = shuffled_table(how)
        fitted = fit_dask(clone(model), lazy[list("vwxyz")], lazy["label"], lazy["weight"])
    rows = table[list("vwxyz")]
    expected = clone(model).fit(rows, table["label"], table["weight"])
    assert_allclose(fitted.predict_proba(rows), expected.predict_proba(rows), atol=1e-6)


@pytest.mark.parametrize("method", ["disk", "p2p"])
@pytest.mark.parametrize("how", ["set_index", "merge"])
def test_arrays_that_were_shuffled_apart_are_refused(client, how, method):
    with dask.config.set({"dataframe.shuffle.method": method}):
        lazy, _ = shuffled_table(how)
        rows, labels = lazy[list("vwxyz")].values, lazy["label"].values
    with pytest.raises(ValueError, match="separate shuffles"):
        fit_dask(AECOCClassifier(), rows, labels)


def test_predictions_are_those_of_the_model_at_the_call():
    model = AECOCClassifier().fit(X, Y)
    expected, lazy = model.predict(X), predict_dask(model, da.from_array(X, (100, -1)))
    model.fit(X, Y[::-1])
    assert_array_equal(lazy.compute(), expected)
