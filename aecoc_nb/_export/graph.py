"""Arithmetic that records itself as ONNX nodes."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = {"": 20, "ai.onnx.ml": 3}  # 20 is the first that can take a text apart
ML_OPERATORS = ("LabelEncoder", "TreeEnsembleRegressor")


class Graph:
    def __init__(self, reserved: list[str]) -> None:
        """`reserved` has the names of its inputs and outputs, which no other tensor may take."""
        self.prefix = "t"
        while any(name.startswith(self.prefix) for name in reserved):
            self.prefix = f"_{self.prefix}"
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []

    def new_name(self) -> str:
        return f"{self.prefix}{len(self.nodes) + len(self.constants)}"

    def input(self, name: str, kind: int) -> Tensor:
        """One column, of any number of rows."""
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["rows", 1]))
        return Tensor(self, name)

    def constant(self, value: Any) -> Tensor:
        """Any floats become float64. Single precision is stored as it is, and widened on loading."""
        array = np.asarray(value)
        array = array.astype(object) if array.dtype.kind == "U" else array
        array = array.astype(np.int64) if array.dtype.kind in "iu" else array
        self.constants.append(numpy_helper.from_array(array, self.new_name()))
        tensor = Tensor(self, self.constants[-1].name)
        return tensor.cast(onnx.TensorProto.DOUBLE) if array.dtype == np.float32 else tensor

    def node(self, operator: str, *operands: Any, n_outputs: int = 1, **attributes: Any) -> Tensor:
        """The first output of that operator."""
        names = [(one if isinstance(one, Tensor) else self.constant(one)).name for one in operands]
        name = self.new_name()
        outputs = [name, *(f"{name}_{k}" for k in range(1, n_outputs))]
        domain = "ai.onnx.ml" if operator in ML_OPERATORS else None
        self.nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return Tensor(self, name)

    def side_by_side(self, tensors: list[Tensor]) -> Tensor:
        return tensors[0] if len(tensors) == 1 else self.node("Concat", *tensors, axis=1)

    def finished(self, outputs: list[tuple[Tensor, onnx.ValueInfoProto]]) -> onnx.ModelProto:
        naming = [
            helper.make_node("Identity", [tensor.name], [info.name]) for tensor, info in outputs
        ]
        infos = [info for _, info in outputs]
        graph = helper.make_graph(
            [*self.nodes, *naming], "aecoc_nb", self.inputs, infos, self.constants
        )
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        return helper.make_model_gen_version(graph, opset_imports=opsets, producer_name="aecoc_nb")


class Tensor:
    __array_ufunc__ = None  # so that NumPy leaves `array * tensor` to us

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def then(self, operator: str, *operands: Any, **attributes: Any) -> Tensor:
        return self.graph.node(operator, self, *operands, **attributes)

    def cast(self, kind: int) -> Tensor:
        return self.then("Cast", to=kind)

    def take(self, positions: Any, axis: int = 1) -> Tensor:
        return self.then("Gather", positions, axis=axis)

    def softmax(self) -> Tensor:
        return self.then("Softmax", axis=1)

    def __add__(self, other: Any) -> Tensor:
        return self.then("Add", other)

    def __sub__(self, other: Any) -> Tensor:
        return self.then("Sub", other)

    def __mul__(self, other: Any) -> Tensor:
        return self.then("Mul", other)

    def __truediv__(self, other: Any) -> Tensor:
        return self.then("Div", other)

    def __matmul__(self, other: Any) -> Tensor:
        return self.then("MatMul", other)
