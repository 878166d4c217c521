"""One short function for each."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np
from onnx import TensorProto

from aecoc_nb._auto.kernel_learners import KernelLearners, Region
from aecoc_nb._auto.kernel_member import KernelMember
from aecoc_nb._auto.learners import ROUNDED_PEAK
from aecoc_nb._auto.linear_member import LinearMember
from aecoc_nb._auto.member import Member
from aecoc_nb._auto.mix import BEND, MIN_MASS
from aecoc_nb._auto.network_member import NetworkMember
from aecoc_nb._auto.regions import Fork
from aecoc_nb._auto.search import Map
from aecoc_nb._auto.tree_member import TreeMember, Trees
from aecoc_nb._auto.views import View
from aecoc_nb._export.graph import Tensor


@singledispatch
def terms_of(member: Member, Z: Tensor, n_classes: int) -> list[Tensor]:
    raise ValueError(f"The member {member.names[0]!r} has no ONNX form.")


def floored_log(probabilities: Tensor, n_classes: int) -> Tensor:
    return (probabilities + MIN_MASS / n_classes).then("Log")


def view_features(view: View, Z: Tensor) -> Tensor:
    if view.lows is not None:
        Z = ((Z.take(view.columns) - view.lows) / view.widths).then("Clip", 0.0, 1.0) - 0.5
    return Z * view.heights


def zeros(Z: Tensor, n_classes: int) -> Tensor:
    """A row of them for each row of Z."""
    return Z.take([0]) * np.zeros(n_classes)


@terms_of.register
def linear_terms(member: LinearMember, Z: Tensor, n_classes: int) -> list[Tensor]:
    if (density := member.density) is None:
        return [floored_log(zeros(Z, n_classes) + 1 / n_classes, n_classes)]
    centre, whiteners, offsets, constants, temperature = density.terms
    d = len(centre)
    to_scaled = np.eye(d) if density.to_scaled is None else density.to_scaled
    centred = Z @ (member.components.T @ to_scaled) - centre
    whitened = (centred @ whiteners.reshape(-1, d).T).then("Reshape", [-1, len(whiteners), d])
    distances = (whitened - offsets).then("ReduceSumSquare", [2], keepdims=0)
    scores = (distances / (density.nu - 2) + 1.0).then("Log") * (-(density.nu + d) / 2) + constants
    return [floored_log((scores / temperature).softmax(), n_classes)]


@terms_of.register
def network_terms(member: NetworkMember, Z: Tensor, n_classes: int) -> list[Tensor]:
    networks = member.model
    U = (
        Z.graph.side_by_side([Z, view_features(networks.ramps, Z)])
        if len(networks.ramps.columns)
        else Z
    )
    for k, (layer, bias) in enumerate(zip(networks.layers, networks.biases, strict=True)):
        U = (U.then("Max", 0.0) if k else U) @ layer.astype(np.float32) + bias
    return [floored_log(U.then("ReduceMean", [0], keepdims=0).softmax(), n_classes)]


def tree_nodes(trees: Trees, t: int) -> Iterator[tuple[int, str, int, float, int, int]]:
    """Each node's number, mode, column, threshold and children. The cuts come first, from the root."""
    n_cuts = int(np.isfinite(trees.thresholds[:, t]).sum())
    spans = trees.spans[:n_cuts, t].tolist()
    number = {(leaf, leaf + 1): n_cuts + leaf for leaf in range(n_cuts + 1)}
    number |= {(first, end): k for k, (first, _, end) in enumerate(spans)}
    for k, (first, middle, end) in enumerate(spans):
        column, threshold = int(trees.columns[k, t]), float(trees.thresholds[k, t])
        yield k, "BRANCH_LEQ", column, threshold, number[first, middle], number[middle, end]
    for leaf in range(n_cuts + 1):
        yield n_cuts + leaf, "LEAF", 0, 0.0, 0, 0


@terms_of.register
def tree_terms(member: TreeMember, Z: Tensor, n_classes: int) -> list[Tensor]:
    trees: Trees = member.model
    nodes = [(t, *node) for t in range(len(trees.steps)) for node in tree_nodes(trees, t)]
    names = ["treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids"]
    attributes = {
        f"nodes_{name}": list(own)
        for name, own in zip(names, zip(*nodes, strict=True), strict=True)
    }

    n_cuts = np.isfinite(trees.thresholds).sum(axis=0)
    is_leaf = np.arange(trees.steps.shape[1]) <= n_cuts[:, None]
    tree, leaf, target = np.nonzero(np.broadcast_to(is_leaf[..., None], trees.steps.shape))
    targets = {
        "treeids": tree,
        "nodeids": n_cuts[tree] + leaf,
        "ids": target,
        "weights": trees.steps[tree, leaf, target],
    }
    attributes |= {f"target_{name}": own.tolist() for name, own in targets.items()}
    steps = Z.cast(TensorProto.FLOAT).then(
        "TreeEnsembleRegressor", n_targets=n_classes, **attributes
    )
    return [floored_log((steps.cast(TensorProto.DOUBLE) + trees.start).softmax(), n_classes)]


def mapped(view: View, used: Map, Z: Tensor) -> Tensor:
    V = view_features(view, Z) * np.exp(used.overall + used.scales[view.columns])
    return V + V @ used.mixing if used.mixing.size else V


def region_outputs(
    learners: KernelLearners, region: Region, points: Tensor, Z: Tensor, n_classes: int
) -> Tensor:
    U = mapped(learners.view, region.map, Z)
    V = mapped(learners.view, region.map, points.take(region.centres, axis=0)).then("Transpose")
    squares = (
        U @ (V * -2.0)
        + U.then("ReduceSumSquare", [1])
        + (V.then("ReduceSumSquare", [0]) + ROUNDED_PEAK)
    )
    K = squares.then("Sqrt").then("Neg").then("Exp") + 1.0
    to_classes = np.eye(n_classes)[region.classes]
    return K @ (region.coefficients @ to_classes) + region.shares @ to_classes


def rows_by_region(
    tree: Fork | int, position: Tensor, is_here: Any
) -> Iterator[tuple[int, Tensor]]:
    if not isinstance(tree, Fork):
        yield tree, is_here.then("NonZero").then("Transpose")
        return
    is_low = (position @ tree.direction).then("LessOrEqual", tree.threshold)
    yield from rows_by_region(tree.low, position, is_low.then("And", is_here))
    yield from rows_by_region(tree.high, position, is_low.then("Not").then("And", is_here))


def view_outputs(learners: KernelLearners, points: Tensor, Z: Tensor, n_classes: int) -> Tensor:
    if learners.routing_axes is None:
        return region_outputs(learners, learners.regions[0], points, Z, n_classes)
    position = mapped(learners.view, learners.map, Z) @ learners.routing_axes
    outputs = zeros(Z, n_classes)
    for number, rows in rows_by_region(learners.tree, position, True):
        own = region_outputs(
            learners, learners.regions[number], points, Z.then("GatherND", rows), n_classes
        )
        outputs = outputs.then("ScatterND", rows, own)
    return outputs


@terms_of.register
def kernel_member_terms(member: KernelMember, Z: Tensor, n_classes: int) -> list[Tensor]:
    points = Z.graph.constant(member.views[0].points)
    smooth, stepped = (view_outputs(learners, points, Z, n_classes) for learners in member.views)
    outputs = smooth * member.blend[0] + stepped * member.blend[1]
    bent = ((outputs * float(BEND)).then("Exp") + 1.0).then("Log") / float(BEND)
    return [outputs, floored_log(bent, n_classes)]
