"""The ONNX nodes that turn the members' features into each member's terms for the mix."""

from collections.abc import Iterator
from functools import singledispatch

import numpy as np
from onnx import TensorProto

from aecoc_nb._auto.boosting import BoostedTrees
from aecoc_nb._auto.fold_members import NetworkMember, TreeMember
from aecoc_nb._auto.kernel_member import KernelMember
from aecoc_nb._auto.kernel_regions import KernelLearners, Region, RegionSplit
from aecoc_nb._auto.kernel_ridge import DISTANCE_EPSILON
from aecoc_nb._auto.linear_member import LinearMember
from aecoc_nb._auto.member import Member
from aecoc_nb._auto.metric_learning import KernelMap
from aecoc_nb._auto.stacking import PROBABILITY_FLOOR, SOFTPLUS_SHARPNESS
from aecoc_nb._auto.views import FeatureView
from aecoc_nb._export.graph import Tensor

NODE_FIELDS = ["treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids"]


@singledispatch
def emit_terms(member: Member, Z: Tensor, n_classes: int) -> list[Tensor]:
    """Add ONNX nodes for the class scores that an ensemble member contributes to stacking.

    Each kind of member registers its own version.
    """
    raise ValueError(f"The member {member.names[0]!r} has no ONNX form.")


def emit_floored_log(probabilities: Tensor, n_classes: int) -> Tensor:
    """Add ONNX nodes for the logarithm of class probabilities, after adding a small floor to each."""
    return (probabilities + PROBABILITY_FLOOR / n_classes).apply("Log")


def emit_softplus_terms(outputs: Tensor, n_classes: int) -> list[Tensor]:
    """Add ONNX nodes for the terms of `kernel_terms`: some ridge outputs, and their log softplus."""
    sharpness = float(SOFTPLUS_SHARPNESS)
    softplus = ((outputs * sharpness).apply("Exp") + 1.0).apply("Log") / sharpness
    return [outputs, emit_floored_log(softplus, n_classes)]


def emit_view(view: FeatureView, Z: Tensor) -> Tensor:
    """Add ONNX nodes that rescale the features, or encode them piecewise linearly in bins."""
    if view.lows is not None and view.widths is not None:
        Z = ((Z.take(view.columns) - view.lows) / view.widths).apply("Clip", 0.0, 1.0) - 0.5
    return Z * view.heights


def emit_zeros(Z: Tensor, n_classes: int) -> Tensor:
    """Add ONNX nodes for a matrix of zeros, with a row for each input row and a column for each class."""
    return Z.take([0]) * np.zeros(n_classes)


@emit_terms.register
def emit_linear_terms(member: LinearMember, Z: Tensor, n_classes: int) -> list[Tensor]:
    """Add ONNX nodes for the linear member's log probabilities, from its Student-t class densities."""
    if (density := member.density) is None:
        return [emit_floored_log(emit_zeros(Z, n_classes) + 1 / n_classes, n_classes)]
    centre, whiteners, offsets, constants, temperature = density.terms
    d = len(centre)
    to_scaled = np.eye(d) if density.to_scaled is None else density.to_scaled
    centred = Z @ (member.components.T @ to_scaled) - centre
    whitened = (centred @ whiteners.reshape(-1, d).T).apply("Reshape", [-1, len(whiteners), d])
    distances = (whitened - offsets).apply("ReduceSumSquare", [2], keepdims=0)
    log_kernels = (distances / (density.nu - 2) + 1.0).apply("Log") * (-(density.nu + d) / 2)
    return [emit_floored_log(((log_kernels + constants) / temperature).softmax(), n_classes)]


@emit_terms.register
def emit_network_terms(member: NetworkMember, Z: Tensor, n_classes: int) -> list[Tensor]:
    """Add ONNX nodes for the network member's log probabilities, averaged over its folds' networks."""
    networks = member.mean_model
    U = Z.graph.hstack([Z, emit_view(networks.ramps, Z)]) if len(networks.ramps.columns) else Z
    for k, (layer, bias) in enumerate(zip(networks.layers, networks.biases, strict=True)):
        U = (U.apply("Max", 0.0) if k else U) @ layer.astype(np.float32) + bias
    return [emit_floored_log(U.apply("ReduceMean", [0], keepdims=0).softmax(), n_classes)]


def iter_tree_nodes(trees: BoostedTrees, t: int) -> Iterator[tuple[int, str, int, float, int, int]]:
    """Yield one tree's nodes as ONNX lists them: number, mode, column, threshold and two children."""
    # A node is known by its span of leaves, so a split's children are the two halves of its span.
    # The splits are numbered first, from the root, and then the leaves.
    n_splits = int(np.isfinite(trees.thresholds[:, t]).sum())
    spans = trees.spans[:n_splits, t].tolist()
    number = {(leaf, leaf + 1): n_splits + leaf for leaf in range(n_splits + 1)}
    number |= {(first, end): k for k, (first, _, end) in enumerate(spans)}
    for k, (first, middle, end) in enumerate(spans):
        column, threshold = int(trees.columns[k, t]), float(trees.thresholds[k, t])
        yield k, "BRANCH_LEQ", column, threshold, number[first, middle], number[middle, end]
    for leaf in range(n_splits + 1):
        yield n_splits + leaf, "LEAF", 0, 0.0, 0, 0


@emit_terms.register
def emit_tree_terms(member: TreeMember, Z: Tensor, n_classes: int) -> list[Tensor]:
    """Add ONNX nodes for the tree member's log probabilities, as one TreeEnsembleRegressor."""
    trees = member.mean_model
    values = trees.leaf_values
    nodes = [(t, *node) for t in range(len(values)) for node in iter_tree_nodes(trees, t)]
    by_field = zip(NODE_FIELDS, zip(*nodes, strict=True), strict=True)

    n_splits = np.isfinite(trees.thresholds).sum(axis=0)
    is_leaf = np.arange(values.shape[1]) <= n_splits[:, None]
    tree, leaf, target = np.nonzero(np.broadcast_to(is_leaf[..., None], values.shape))
    sums = Z.cast(TensorProto.FLOAT).apply(
        "TreeEnsembleRegressor",
        n_targets=n_classes,
        target_treeids=tree.tolist(),
        target_nodeids=(n_splits[tree] + leaf).tolist(),
        target_ids=target.tolist(),
        target_weights=values[tree, leaf, target].tolist(),
        **{f"nodes_{field}": list(entries) for field, entries in by_field},
    )
    scores = sums.cast(TensorProto.DOUBLE) + trees.initial_scores
    return [emit_floored_log(scores.softmax(), n_classes)]


def emit_kernel_map(view: FeatureView, kernel_map: KernelMap, Z: Tensor) -> Tensor:
    """Add ONNX nodes that apply a kernel's fixed feature transform, then its learned linear map."""
    V = emit_view(view, Z) * kernel_map.feature_scales(view.columns)
    return V + V @ kernel_map.mixing if kernel_map.mixing.size else V


def emit_region_outputs(
    view: FeatureView, region: Region, points: Tensor, Z: Tensor, n_classes: int
) -> Tensor:
    """Add ONNX nodes for one region's kernel ridge output for each row and class."""
    U = emit_kernel_map(view, region.map, Z)
    V = emit_kernel_map(view, region.map, points.take(region.centres, axis=0)).apply("Transpose")
    U_norms, V_norms = U.apply("ReduceSumSquare", [1]), V.apply("ReduceSumSquare", [0])
    squares = U @ (V * -2.0) + U_norms + (V_norms + DISTANCE_EPSILON)
    K = squares.apply("Sqrt").apply("Neg").apply("Exp") + 1.0
    outputs = K @ region.coefficients + region.class_priors
    positions = np.full(n_classes, -1, np.int32)  # a class that the region lacks takes a last 0
    positions[region.classes] = np.arange(len(region.classes))
    return outputs.apply("Pad", [0, 0, 0, 1]).take(positions)


def emit_routing(
    tree: RegionSplit | int, position: Tensor, is_here: Tensor
) -> Iterator[tuple[int, Tensor]]:
    """Add ONNX nodes that send each row down a tree of splits to its local kernel model.

    Yield each local model's number and the positions of its rows.
    """
    if not isinstance(tree, RegionSplit):
        yield tree, is_here.apply("NonZero").apply("Transpose")
        return
    is_low = (position @ tree.direction).apply("LessOrEqual", tree.threshold)
    yield from emit_routing(tree.low, position, is_low.apply("And", is_here))
    yield from emit_routing(tree.high, position, is_low.apply("Not").apply("And", is_here))


def emit_view_outputs(
    learners: KernelLearners, points: Tensor, Z: Tensor, n_classes: int
) -> Tensor:
    """Add ONNX nodes that route each row to its local kernel ridge model, and give its outputs."""
    view, regions = learners.view, learners.regions
    if learners.routing_axes is None:
        return emit_region_outputs(view, regions[0], points, Z, n_classes)
    position = emit_kernel_map(view, learners.map, Z) @ learners.routing_axes
    outputs = emit_zeros(Z, n_classes)
    for number, rows in emit_routing(learners.tree, position, Z.graph.add_constant(True)):
        routed = Z.apply("GatherND", rows)
        region_outputs = emit_region_outputs(view, regions[number], points, routed, n_classes)
        outputs = outputs.apply("ScatterND", rows, region_outputs)
    return outputs


@emit_terms.register
def emit_kernel_terms(member: KernelMember, Z: Tensor, n_classes: int) -> list[Tensor]:
    """Add ONNX nodes for the blend of two kernel ridge models' outputs, and for its log softplus."""
    # The graph holds the means once, and maps them for each region as it is loaded.
    points = Z.graph.add_constant(member.views[0].points)
    by_view = [emit_view_outputs(view, points, Z, n_classes) for view in member.views]
    blended = by_view[0] * member.blend[0] + by_view[-1] * member.blend[1]
    return emit_softplus_terms(blended, n_classes)
