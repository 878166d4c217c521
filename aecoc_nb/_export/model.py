"""The whole ONNX model: columns, members, their mix, and the decision."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper

from aecoc_nb._auto.fitting import FittedModel
from aecoc_nb._base.types import Array
from aecoc_nb._export.columns import emit_member_features, emit_table_encoding
from aecoc_nb._export.graph import Graph, Tensor
from aecoc_nb._export.members import emit_terms
from aecoc_nb._export.ridge import emit_ridge_terms
from aecoc_nb._tables.encoding import Encoding
from aecoc_nb._tables.names import format_names

OUTPUTS = ["label", "probabilities"]


def check_exportable_columns(encoding: Encoding) -> None:
    """Raise a ValueError if a column is free text, or has the name of one of the graph's outputs."""
    if texts := [name for name, learned in encoding.by_name.items() if learned.kind == "text"]:
        raise ValueError(
            f"The model reads free text, which the graph cannot: {format_names(texts)}. Fit it again "
            "without that column, or with it read as categories. Or serve this model from Python."
        )
    if taken := [name for name in OUTPUTS if name in encoding.by_name]:
        raise ValueError(
            f"The graph has an output named {taken[0]!r}. Rename that column, and fit again."
        )


def convert_labels(labels: Array) -> tuple[Array, int]:
    """Convert labels to integers if all are whole or boolean, or else to strings. Add the ONNX type."""
    if labels.dtype.kind in "biuf" and np.array_equal(labels.astype(np.int64), labels):
        return labels.astype(np.int64), TensorProto.INT64
    return np.array([*map(str, labels)]), TensorProto.STRING


def emit_probabilities(graph: Graph, model: FittedModel) -> Tensor:
    """Add the ONNX inputs, and all the nodes from those to the class probabilities."""
    encoding, ensemble, n_classes = model.encoding, model.ensemble, len(model.log_class_weights)
    columns: dict[str, Tensor] = {}
    if encoding is None:
        X = graph.hstack([graph.add_input(n, TensorProto.DOUBLE) for n in model.list_columns()])
    else:
        X, columns = emit_table_encoding(graph, encoding)
    missing = encoding.missing if encoding else ()
    terms = emit_ridge_terms(ensemble.ridge, X, columns, missing) if ensemble.ridge else []
    if ensemble.reads_features:
        Z = emit_member_features(X, columns, model.features, missing)
        others = [member for member in ensemble.members if member is not ensemble.ridge]
        terms += [term for member in others for term in emit_terms(member, Z, n_classes)]
    intercepts = ensemble.mix[-1] * np.log(ensemble.class_priors) + np.log(ensemble.mean_weights)
    scores = graph.add_constant(intercepts + model.log_class_weights)
    for term, weight in zip(terms, ensemble.mix[:-1], strict=True):
        scores = scores + term * weight
    return scores.softmax()


def build_onnx_model(
    model: FittedModel, classes: Array, decisions: Array, costs: Array | None
) -> onnx.ModelProto:
    """Build the ONNX model that picks the likeliest class, or the decision of least expected cost."""
    if model.encoding is not None:
        check_exportable_columns(model.encoding)
    graph = Graph(OUTPUTS + list(model.encoding.used if model.encoding else []))
    probabilities = emit_probabilities(graph, model)
    gains = probabilities if costs is None else probabilities @ -costs  # classes × decisions
    labels, dtype = convert_labels(decisions)
    label = graph.add_node("Gather", labels, gains.apply("ArgMax", axis=1, keepdims=0))
    graph.add_output("label", label, dtype)
    probabilities = probabilities.cast(TensorProto.FLOAT)
    graph.add_output("probabilities", probabilities, TensorProto.FLOAT, len(classes))
    onnx_model = graph.build_model()
    helper.set_model_props(onnx_model, {"classes": json.dumps(convert_labels(classes)[0].tolist())})
    return onnx_model
