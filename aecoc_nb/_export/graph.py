"""A small builder of ONNX graphs, in which arithmetic records itself as nodes."""

# An ONNX file is a list of standard operations on arrays. A `Tensor` stands for one such array, and
# arithmetic on it adds a node to the graph. So a formula can be written much as it is in NumPy.

from __future__ import annotations

from functools import partialmethod
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

OPSETS = {"": 20, "ai.onnx.ml": 3}  # 20 is the first that can split a string
ML_OPERATORS = ("LabelEncoder", "TreeEnsembleRegressor")

Operand: TypeAlias = "Tensor | ArrayLike"


class Graph:
    """An ONNX graph under construction. No inner tensor takes a name that is in `reserved`."""

    def __init__(self, reserved: list[str]) -> None:
        self.prefix = "t"
        while any(name.startswith(self.prefix) for name in reserved):
            self.prefix = f"_{self.prefix}"
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def make_name(self) -> str:
        """Return an unused name for the next node or constant."""
        return f"{self.prefix}{len(self.nodes) + len(self.constants)}"

    def add_input(self, name: str, dtype: int) -> Tensor:
        """Add an input of one column and any number of rows."""
        self.inputs.append(helper.make_tensor_value_info(name, dtype, ["rows", 1]))
        return Tensor(self, name)

    def add_output(self, name: str, tensor: Tensor, dtype: int, *row_shape: int) -> None:
        """Expose a tensor as a named output, with any number of rows of the given shape."""
        self.nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, dtype, ["rows", *row_shape]))

    def add_constant(self, value: ArrayLike) -> Tensor:
        """Add a constant array. One of narrow numbers is stored as it is, and widened on loading."""
        array = np.asarray(value)
        array = array.astype(object) if array.dtype.kind == "U" else array
        self.constants.append(numpy_helper.from_array(array, self.make_name()))
        tensor = Tensor(self, self.constants[-1].name)
        if array.dtype.kind in "iu" and array.dtype != np.int64:
            return tensor.cast(onnx.TensorProto.INT64)
        return tensor.cast(onnx.TensorProto.DOUBLE) if array.dtype == np.float32 else tensor

    def add_node(
        self, operator: str, *operands: Operand, n_outputs: int = 1, **attributes: Any
    ) -> Tensor:
        """Add an ONNX operator on some tensors or constants, and return its first output."""
        tensors = [one if isinstance(one, Tensor) else self.add_constant(one) for one in operands]
        inputs, name = [tensor.name for tensor in tensors], self.make_name()
        outputs = [name, *(f"{name}_{k}" for k in range(1, n_outputs))]
        domain = "ai.onnx.ml" if operator in ML_OPERATORS else None
        self.nodes.append(helper.make_node(operator, inputs, outputs, domain=domain, **attributes))
        return Tensor(self, name)

    def hstack(self, tensors: list[Tensor]) -> Tensor:
        """Concatenate the columns of several tensors."""
        return tensors[0] if len(tensors) == 1 else self.add_node("Concat", *tensors, axis=1)

    def sum(self, tensors: list[Tensor]) -> Tensor:
        """Add up several tensors of floats."""
        return self.add_node("Sum", *tensors)

    def build_model(self) -> onnx.ModelProto:
        """Return the finished graph as an ONNX model."""
        graph = helper.make_graph(self.nodes, "aecoc_nb", self.inputs, self.outputs, self.constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        return helper.make_model_gen_version(graph, opset_imports=opsets, producer_name="aecoc_nb")


class Tensor:
    """An array in an ONNX graph. Each operation on it adds a node, and returns that node's output."""

    __array_ufunc__ = None  # so that NumPy leaves `array * tensor` to us

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def apply(self, operator: str, *operands: Operand, **attributes: Any) -> Tensor:
        """Apply an ONNX operator, with this tensor as its first operand."""
        return self.graph.add_node(operator, self, *operands, **attributes)

    def cast(self, dtype: int) -> Tensor:
        """Convert the tensor to another ONNX element type."""
        return self.apply("Cast", to=dtype)

    def take(self, positions: Operand, axis: int = 1) -> Tensor:
        """Select the tensor's columns by position, or its slices along another axis."""
        return self.apply("Gather", positions, axis=axis)

    def take_along(self, positions: Tensor, axis: int = 1) -> Tensor:
        """Select each row's own columns, or do the like along another axis."""
        return self.apply("GatherElements", positions, axis=axis)

    def look_up(self, table: ArrayLike) -> Tensor:
        """Replace each position that the tensor holds by that entry, or row, of a constant table."""
        return self.graph.add_node("Gather", table, self)

    def find_largest(self, k: int) -> Tensor:
        """Return the columns of each row's k largest values."""
        values = self.apply("TopK", [k], n_outputs=2)
        return Tensor(self.graph, f"{values.name}_1")

    softmax = partialmethod(apply, "Softmax", axis=1)  # of each row
    __add__ = partialmethod(apply, "Add")
    __sub__ = partialmethod(apply, "Sub")
    __mul__ = partialmethod(apply, "Mul")
    __truediv__ = partialmethod(apply, "Div")
    __matmul__ = partialmethod(apply, "MatMul")
