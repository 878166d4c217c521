"""Columns, members, their mix, and the decision."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper

from aecoc_nb._auto.preparing import Parts
from aecoc_nb._base.types import Array
from aecoc_nb._export.columns import encoded, member_features
from aecoc_nb._export.graph import Graph, Tensor
from aecoc_nb._export.members import terms_of
from aecoc_nb._tables.encoding import Encoding
from aecoc_nb._tables.names import quoted

OUTPUTS = ["label", "probabilities"]


def check_columns(encoding: Encoding) -> None:
    if texts := [name for name, learned in encoding.by_name.items() if learned.kind == "text"]:
        raise ValueError(
            f"The model reads free text, which the graph cannot: {quoted(texts)}. Fit it again "
            "without that column, or with it read as categories. Or serve this model from Python."
        )
    if taken := [name for name in OUTPUTS if name in encoding.by_name]:
        raise ValueError(
            f"The graph has an output named {taken[0]!r}. Rename that column, and fit again."
        )


def label_values(decisions: Array) -> tuple[Array, int]:
    """Whole numbers, and true and false, are integers. Any other labels are text."""
    are_whole = decisions.dtype.kind in "biuf" and np.array_equal(
        decisions.astype(np.int64), decisions
    )
    if are_whole:
        return decisions.astype(np.int64), TensorProto.INT64
    return np.array([*map(str, decisions)]), TensorProto.STRING


def probabilities_in(graph: Graph, model: Parts) -> Tensor:
    encoding, ensemble, n_classes = model.encoding, model.ensemble, len(model.classes)
    columns: dict[str, Tensor] = {}
    if encoding is None:
        X = graph.side_by_side([graph.input(name, TensorProto.DOUBLE) for name in model.names])
    else:
        X, columns = encoded(graph, encoding)
    Z = member_features(X, columns, model.features, encoding.missing if encoding else ())
    assert ensemble.mix is not None
    terms = [term for member in ensemble.members for term in terms_of(member, Z, n_classes)]
    scores = graph.constant(
        ensemble.mix[-1] * np.log(ensemble.shares) + np.log(ensemble.mean_weights) + model.shifts
    )
    for term, weight in zip(terms, ensemble.mix[:-1], strict=True):
        scores = scores + term * weight
    return scores.softmax()


def whole_graph(model: Parts, decisions: Array, costs: Array | None) -> onnx.ModelProto:
    """`costs` is classes × decisions."""
    encoding, n_classes = model.encoding, len(model.classes)
    if encoding is not None:
        check_columns(encoding)
    graph = Graph(OUTPUTS + list(encoding.used if encoding else []))
    probabilities = probabilities_in(graph, model)
    gains = probabilities if costs is None else probabilities @ -costs
    labels, kind = label_values(decisions)
    label = graph.node("Gather", labels, gains.then("ArgMax", axis=1, keepdims=0))
    finished = graph.finished(
        [
            (label, helper.make_tensor_value_info("label", kind, ["rows"])),
            (
                probabilities.cast(TensorProto.FLOAT),
                helper.make_tensor_value_info(
                    "probabilities", TensorProto.FLOAT, ["rows", n_classes]
                ),
            ),
        ]
    )
    helper.set_model_props(
        finished, {"classes": json.dumps(label_values(model.classes)[0].tolist())}
    )
    return finished
