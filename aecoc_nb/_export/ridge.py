"""The ONNX nodes that turn the encoded table into the ridge member's term for the mix."""

# Sparse weights stay sparse: the graph lists the stored entries that each row meets, and adds them up.

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from aecoc_nb._auto.class_profiles import COSINE_SCALE, ClassProfiles
from aecoc_nb._auto.codewords import (
    N_FINALISTS,
    SHORTLIST_LENGTH,
    VOTE_FLOOR,
    VOTE_SHARPNESS,
    LearnedCodebook,
    Signatures,
)
from aecoc_nb._auto.novelty import UNREADABLE_POWER
from aecoc_nb._auto.ridge_member import MAX_LOG_ODDS, PROFILE_SHARE, RidgeMember
from aecoc_nb._auto.ridge_parts import CODE_BITS, CellPart, MatrixPart, RidgePart
from aecoc_nb._base.types import Array, Matrix
from aecoc_nb._export.columns import emit_category_positions, emit_key_positions, emit_scaling
from aecoc_nb._export.graph import Tensor
from aecoc_nb._export.members import emit_softplus_terms, emit_zeros
from aecoc_nb._tables.cells import Cell

MIN_DENSE_LENGTH = 10 * float(np.finfo(np.float32).eps)  # `normalize` leaves a shorter row as it is


class Rows(NamedTuple):
    """One part's encoding of the rows: some values for each, and the features that those belong to."""

    values: Tensor
    features: Tensor | None = None  # None if there is a value for every feature, in order


def emit_unit_rows(X: Tensor, min_length: float = 0.0) -> Tensor:
    """Add ONNX nodes that scale to unit length each row that is longer than `min_length`."""
    lengths = X.apply("ReduceL2", [1])
    return X / lengths.apply("Greater", min_length).apply("Where", lengths, 1.0)


def emit_bins(X: Tensor, edges: Sequence[Array]) -> Tensor:
    """Add ONNX nodes that count each column's edges below each of its values, by binary search."""
    n_steps = max(map(len, edges)).bit_length()
    padded = [np.pad(one, (0, 2**n_steps - len(one)), constant_values=np.inf) for one in edges]
    table = X.graph.add_constant(np.column_stack(padded))
    bins = X.graph.add_node("Expand", 0, X.apply("Shape"))
    for step in 2 ** np.arange(n_steps)[::-1]:
        is_above = X.apply("Greater", table.take_along(bins + (step - 1), axis=0))
        bins = is_above.apply("Where", bins + step, bins)
    return bins


def emit_part(
    part: RidgePart, X: Tensor, columns: Mapping[str, Tensor], missing: Sequence[Cell]
) -> Rows:
    """Add ONNX nodes that encode the rows as a `MatrixPart` or a `CellPart` does."""
    if isinstance(part, MatrixPart):
        X = X.take(part.features)
        if part.is_sparse:
            return Rows(
                emit_unit_rows(X.apply("IsNaN").apply("Where", 0.0, X) / part.scaler.scales)
            )
        return Rows(emit_unit_rows(emit_scaling(X, part.scaler), MIN_DENSE_LENGTH))
    if not isinstance(part, CellPart):
        raise ValueError(f"A {type(part).__name__} has no ONNX form.")

    named = zip(part.names, part.categories, strict=True)
    codes = [emit_category_positions(columns[n], known.tolist(), missing) for n, known in named]
    codes += [emit_bins(X.take(part.features), part.edges)] if part.edges else []
    cells = X.graph.hstack(codes).apply("Mod", 2**CODE_BITS)  # -1 becomes a code that no key has
    widths = np.where(part.pairs[:, :2] < len(part.names), 1, part.pairs[:, 2:])
    first, second = (cells.take(part.pairs[:, k]) / widths[:, k] for k in range(2))
    kinds = np.arange(len(part.pairs), dtype=np.int64) << 2 * CODE_BITS
    tokens = emit_key_positions(first * 2**CODE_BITS + second + kinds, part.keys)
    is_known = tokens.apply("GreaterOrEqual", 0).cast(TensorProto.DOUBLE)
    return Rows(is_known * len(part.pairs) ** -0.5, tokens)


def emit_runs(chosen: Tensor, starts: Array) -> tuple[Tensor, Tensor]:
    """Add ONNX nodes that list every entry of some runs, where run k ends at `starts[k + 1]`.

    Return, for each entry, the place of its run in the vector `chosen`, and its own position.
    """
    graph, table = chosen.graph, chosen.graph.add_constant(starts)
    stops = table.take(chosen + 1, axis=0)
    lengths = stops - table.take(chosen, axis=0)
    ends, total = lengths.apply("CumSum", 0), lengths.apply("ReduceSum", keepdims=0)
    numbers = graph.add_node("Range", 0, total + 1, 1)  # one spare, at which the last run ends
    places = emit_sums(numbers * 0, ends, ends * 0 + 1).apply("CumSum", 0)  # the runs ended so far
    places, numbers = (one.apply("Slice", [0], [-1]) for one in (places, numbers))
    return places, numbers + (stops - ends).take_along(places, axis=0)


def emit_sums(zeros: Tensor, cells: Tensor, amounts: Tensor) -> Tensor:
    """Add ONNX nodes that add up amounts in an array of zeros, whose cells are numbered row by row."""
    sums = zeros.apply("Reshape", [-1]).apply("ScatterElements", cells, amounts, reduction="add")
    return sums.apply("Reshape", zeros.apply("Shape"))


def emit_product(X: Rows, weights: Matrix) -> Tensor:
    """Add ONNX nodes that multiply a part's rows by dense or sparse weights of features × classes."""
    if isinstance(weights, np.ndarray):
        return X.values @ weights
    found = X.values.cast(TensorProto.BOOL).apply("NonZero")
    rows, cells = found.take(0, axis=0), found.apply("Transpose")
    features = X.features.apply("GatherND", cells) if X.features else found.take(1, axis=0)
    places, entries = emit_runs(features, weights.indptr)
    values = X.values.apply("GatherND", cells).take_along(places, axis=0)
    n_classes = weights.shape[1]
    targets = (rows * n_classes).take_along(places, axis=0) + entries.look_up(weights.indices)
    return emit_sums(
        emit_zeros(X.values, n_classes), targets, values * entries.look_up(weights.data)
    )


def emit_profile_scores(X: Rows, profiles: ClassProfiles) -> Tensor:
    """Add ONNX nodes for the scores of `ClassProfiles.score`."""
    if profiles.offsets is None:
        scores = emit_product(X, profiles.weights) * float(COSINE_SCALE)
    else:
        sizes = X.values.apply("Abs")
        roots = sizes.apply("ReduceSum", [1]).apply("Sqrt")
        scores = emit_product(X._replace(values=sizes / (roots + 1e-12)), profiles.weights)
        scores = scores + roots * profiles.offsets
    return scores - scores.apply("ReduceMax", [1])


def emit_cosines(known: Signatures, chosen: Tensor, signatures: Tensor, rows: Tensor) -> Tensor:
    """Add ONNX nodes for the cosines of pairs: a chosen known signature, and a row of `signatures`."""
    firsts = (rows * signatures.apply("Shape", start=1)).apply("Unsqueeze", [-1])
    cells = chosen.look_up(known.classes) + firsts
    products = signatures.apply("Reshape", [-1]).take(cells, axis=0) * chosen.look_up(known.values)
    return products.apply("ReduceSum", [-1], keepdims=0)


def emit_codebook_terms(
    codebook: LearnedCodebook, outputs: Tensor, shortlists: Tensor, length: int
) -> list[Tensor]:
    """Add ONNX nodes for the terms of `LearnedCodebook.make_terms`, for shortlists of some length."""
    largest = outputs.find_largest(length)
    values = emit_unit_rows(outputs.take_along(largest).apply("Max", 0.0).apply("Sqrt"))
    signatures = (outputs * 0.0).apply("ScatterElements", largest, values, axis=1)
    rows = outputs.graph.add_node("Range", 0, outputs.apply("Shape").take(0, axis=0), 1)
    cosines = emit_cosines(codebook.codewords, shortlists, signatures, rows.apply("Unsqueeze", [1]))

    n_finalists = min(N_FINALISTS, length)
    finalists = cosines.find_largest(n_finalists)
    classes = shortlists.take_along(finalists).apply("Reshape", [-1])
    pairs, voters = emit_runs(classes, codebook.first_voters)
    likeness = emit_cosines(codebook.voters, voters, signatures, pairs / n_finalists)
    amounts = ((likeness - 1.0) * float(VOTE_SHARPNESS)).apply("Exp")
    counted = (emit_sums(emit_zeros(outputs, n_finalists), pairs, amounts) + VOTE_FLOOR).apply(
        "Log"
    )
    votes = counted.apply("ReduceMin", [1]) + np.zeros(length)
    votes = votes.apply("ScatterElements", finalists, counted, axis=1)

    listed = outputs.take_along(shortlists)
    best, one = listed.apply("ReduceMax", [1]), outputs.graph.add_constant(1.0)
    return [*emit_softplus_terms(listed, length), cosines, votes, best, one]


def emit_ridge_terms(
    member: RidgeMember, X: Tensor, columns: Mapping[str, Tensor], missing: Sequence[Cell]
) -> list[Tensor]:
    """Add ONNX nodes for the log of the ridge member's odds, from the encoded table and its inputs."""
    graph, decoder, n_classes = X.graph, member.decoder, len(member.intercepts)
    parts = [emit_part(encoder, X, columns, missing) for encoder in member.encoders]
    outputs = graph.sum([*map(emit_product, parts, member.weights)]) + member.intercepts
    by_part = [*map(emit_profile_scores, parts, decoder.profiles)]
    length = min(SHORTLIST_LENGTH, n_classes)
    shortlists = (outputs + graph.sum(by_part) * PROFILE_SHARE).find_largest(length)

    terms = emit_codebook_terms(decoder.codebook, outputs, shortlists, length)
    terms.append(shortlists.look_up(decoder.log_sizes))
    for scores in by_part:
        listed = scores.take_along(shortlists)
        terms += [listed, (listed * -1.0 + 0.1).apply("Log") * -1.0]
    log_odds = graph.sum([term * weight for term, weight in zip(terms, member.mix, strict=True)])
    squares = graph.sum([part.values.apply("ReduceSumSquare", [1]) for part in parts])
    odds = log_odds.apply("Min", float(MAX_LOG_ODDS)).apply("Exp")
    kept = (
        (squares / member.min_known_share).apply("Min", 1.0).apply("Pow", float(UNREADABLE_POWER))
    )
    odds = odds * kept / ((kept * -1.0 + 1.0) * odds.apply("ReduceSum", [1]) + 1.0)
    odds = (outputs * 0.0).apply("ScatterElements", shortlists, odds, axis=1)
    return [(odds + member.class_priors).apply("Log")]
