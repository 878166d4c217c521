"""The pieces that the ONNX graph is built from."""

import numpy as np
import onnxruntime
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto

from aecoc_nb._auto.boosting import BoostedTrees
from aecoc_nb._export.columns import find_clock_changes
from aecoc_nb._export.graph import Graph
from aecoc_nb._export.members import iter_tree_nodes
from aecoc_nb._export.model import convert_labels


def test_arithmetic_records_itself_as_nodes():
    graph = Graph(["x", "y"])
    y = (graph.add_input("x", TensorProto.DOUBLE) * 2.0 + 1.0).apply("Sqrt")
    graph.add_output("y", y, TensorProto.DOUBLE, 1)
    session = onnxruntime.InferenceSession(graph.build_model().SerializeToString())
    assert_allclose(session.run(None, {"x": np.array([[4.0], [12.0]])}), [[[3], [5]]])


def test_clock_changes_are_found_to_the_minute():
    moments, offsets = find_clock_changes("America/Chicago")
    spring = moments.searchsorted(pd.Timestamp("2024-01-01").timestamp())
    assert pd.Timestamp(moments[spring], unit="s") == pd.Timestamp("2024-03-10 08:00")
    assert_array_equal(offsets[spring : spring + 2], [-6 * 3600, -5 * 3600])


def test_a_splits_children_are_the_halves_of_its_span():
    stump = BoostedTrees.allocate(np.zeros(2), n_trees=1, n_leaves=3)
    stump.thresholds[0], stump.spans[0] = 0.5, [0, 1, 2]
    assert next(iter_tree_nodes(stump, 0)) == (0, "BRANCH_LEQ", 0, 0.5, 1, 2)


def test_labels_are_integers_or_strings():
    assert convert_labels(np.array([True, False]))[0].tolist() == [1, 0]
    assert convert_labels(np.array([3, "abstain"], dtype=object))[0].tolist() == ["3", "abstain"]
