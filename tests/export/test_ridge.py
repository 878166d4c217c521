"""The ridge member's graph, on tables of many classes."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto
from scipy import sparse

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._auto import ensemble
from aecoc_nb._auto.ridge_parts import CellPart, MatrixPart
from aecoc_nb._export.graph import Graph
from aecoc_nb._export.ridge import emit_bins
from aecoc_nb.export import to_onnx
from benchmarks.serving import make_onnx_inputs

pytestmark = pytest.mark.filterwarnings("ignore::aecoc_nb._tables.errors.ColumnWarning")


@pytest.fixture(autouse=True)
def ridge_alone(monkeypatch):
    monkeypatch.setattr(ensemble, "MEMBERS", [])


def assert_batches_agree(model, *batches):
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    for rows in batches:
        _, probabilities = session.run(None, make_onnx_inputs(session, model, rows))
        assert_allclose(probabilities, model.predict_proba(rows), atol=1e-5)


def staff(n_rows, seed):
    """Categories, numbers and dates that hint at one of sixty classes, with a tenth missing."""
    rng, labels = np.random.default_rng(seed), np.arange(n_rows) % 60
    days = 50 * labels + rng.integers(400, size=n_rows)
    table = pd.DataFrame(
        {
            "office": [f"o{k}" for k in (labels + rng.integers(3, size=n_rows)) // 2],
            "shift": np.array(["day", "late", "night"])[labels % 3],
            "pay": rng.lognormal(labels % 7, 0.5),
            "grade": labels % 5 + rng.integers(2, size=n_rows),
            "hired": pd.Timestamp("2010-01-01") + pd.to_timedelta(days, "D"),
        }
    )
    return table.mask(rng.random(table.shape) < 0.1), labels


def test_a_table_with_missing_values_and_unknown_categories():
    model = AutoAECOCClassifier().fit(*staff(720, 0)).compact()
    assert [*map(type, model._get_model().ensemble.part_encoders)] == [CellPart, MatrixPart]
    new, _ = staff(200, 1)
    new.loc[:20, "office"] = "unheard of"
    new.loc[10:30, "shift"] = "unheard of"
    new.loc[31] = None
    assert_batches_agree(model, new, new[:1], new[31:32])


def test_categories_alone_and_a_row_with_no_known_one():
    table, labels = staff(720, 0)
    table = table[["office", "shift"]]
    model = AutoAECOCClassifier().fit(table, labels).compact()
    assert_batches_agree(model, table, pd.DataFrame({"office": ["new"], "shift": ["new"]}))


def test_a_wide_sparse_matrix():
    rng, labels = np.random.default_rng(0), np.arange(1400) % 200
    is_typical = rng.random((200, 600)) < 0.02
    X = rng.normal(1, 1, (1400, 600)) * (rng.random((1400, 600)) < 0.005 + is_typical[labels] / 2)
    model = AutoAECOCClassifier().fit(sparse.csr_array(X[:1200]), labels[:1200]).compact()
    assert model._get_model().ensemble.part_encoders[0].is_sparse
    new = X[1200:]
    new[1], new[2, :300] = 0, np.nan
    assert_batches_agree(model, new, new[:1], new[1:2])
    assert max(np.prod(one.dims) for one in to_onnx(model).graph.initializer) < 200 * 200


def test_a_value_on_an_edge_is_in_the_lower_bin():
    edges, values = [np.arange(4.0), np.zeros(0), np.arange(7.0)], np.arange(-1, 8, 0.5)
    graph = Graph(["x", "bins"])
    X = graph.hstack([graph.add_input("x", TensorProto.DOUBLE)] * 3)
    graph.add_output("bins", emit_bins(X, edges), TensorProto.INT64, 3)
    session = onnxruntime.InferenceSession(graph.build_model().SerializeToString())
    (bins,) = session.run(None, {"x": values[:, None]})
    assert_array_equal(bins.T, [one.searchsorted(values) for one in edges])
