"""The ONNX nodes that turn the user's own columns into the members' features."""

# A column of numbers that has words among them, such as "4+" or "unknown", comes in as strings, and
# is taken apart in the graph. A date comes in as seconds since 1970, in UTC. If the model's dates had
# a time zone, the graph holds that zone's clock changes.

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from onnx import TensorProto

from aecoc_nb._auto.features import FeatureBuilder, SquashingScaler
from aecoc_nb._auto.supervised_encoders import CategoryTargetEncoder, WideRidgeEncoder
from aecoc_nb._auto.views import CLIP_BOUND
from aecoc_nb._base.types import Array
from aecoc_nb._export.graph import Graph, Tensor
from aecoc_nb._tables.cells import Cell
from aecoc_nb._tables.columns import CategoryIndex, cell_to_text
from aecoc_nb._tables.encoding import Encoding
from aecoc_nb._tables.features import CYCLE_DAYS, CategoryColumnEncoder, NumberColumnEncoder
from aecoc_nb._tables.times import DATE_KINDS, get_time_zone

PLAIN_NUMERAL = r" ?[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})? ?"
SECONDS_PER_DAY = 86_400.0


def list_spellings(known: Sequence[str]) -> dict[str, int]:
    """Map each known word, as it is and in the usual letter cases, to its position, or else -1."""
    index, cases = CategoryIndex(known), (str, str.lower, str.upper, str.title, str.capitalize)
    return {case(word): index.position(case(word)) for word in known for case in cases}


def emit_category_positions(texts: Tensor, known: Sequence[str], missing: Sequence[Cell]) -> Tensor:
    """Add ONNX nodes that find each string among the known categories, giving -1 if it is unknown."""
    position = list_spellings(known)
    # A missing value is the empty string, which may itself be a category.
    position |= dict.fromkeys(["?", *map(cell_to_text, missing)], position.get("", -1))
    keys, values = list(position), list(position.values())
    return texts.apply("LabelEncoder", keys_strings=keys, values_int64s=values, default_int64=-1)


def emit_key_positions(keys: Tensor, known: Array) -> Tensor:
    """Add ONNX nodes that find each integer among the known keys, giving -1 if it is unknown."""
    # An attribute cannot be an empty list, so a key that never occurs goes first.
    listed, positions = [2**62, *known.tolist()], [-1, *range(len(known))]
    return keys.apply("LabelEncoder", keys_int64s=listed, values_int64s=positions, default_int64=-1)


def emit_one_hot(texts: Tensor, learned: CategoryColumnEncoder, missing: Sequence[Cell]) -> Tensor:
    """Add ONNX nodes that one-hot encode a column of categories."""
    encoded = [*range(len(learned.categories)), *([-1] if learned.pools_others else [])]
    positions = emit_category_positions(texts, learned.categories.tolist(), missing)
    return positions.apply("Equal", np.array(encoded, np.int64)).cast(TensorProto.DOUBLE)


def emit_target_encoding(
    columns: Mapping[str, Tensor], encoder: CategoryTargetEncoder, missing: Sequence[Cell]
) -> list[Tensor]:
    """Add ONNX nodes that look up the class scores of each target-encoded column and pair."""
    named = zip(encoder.names, encoder.categories, strict=True)
    tokens = [emit_category_positions(columns[n], known.tolist(), missing) for n, known in named]
    for (first, second), known in zip(encoder.pairs, encoder.known_pairs, strict=True):
        tokens.append(emit_key_positions(tokens[first] * 2**32 + tokens[second], known))
    by_table = zip(encoder.tables, tokens, strict=True)
    return [rows.graph.add_node("GatherND", table, rows) for table, rows in by_table]


def emit_number_parsing(texts: Tensor, learned: NumberColumnEncoder) -> tuple[Tensor, list[Tensor]]:
    """Add ONNX nodes that parse strings such as "4+" into a number or NaN, and a flag for each word."""
    numerals, positions = texts, texts.graph.add_constant(-1)
    for word, k in list_spellings([*learned.levels, *filter(None, [learned.unit])]).items():
        if k < 0:
            continue
        escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", word)
        is_before = texts.apply("RegexFullMatch", pattern=f"{escaped}({PLAIN_NUMERAL})?")
        is_after = texts.apply("RegexFullMatch", pattern=f"{PLAIN_NUMERAL}{escaped}")
        parts = texts.apply("StringSplit", delimiter=word, maxsplit=1, n_outputs=2)
        padding = texts.apply("Unsqueeze", [2])  # an empty string has no parts at all
        parts = parts.apply("Concat", padding, padding, axis=2)
        numerals = is_after.apply("Where", parts.take(0, axis=2), numerals)
        numerals = is_before.apply("Where", parts.take(1, axis=2), numerals)
        positions = is_before.apply("Or", is_after).apply("Where", k, positions)
    is_number = numerals.apply("RegexFullMatch", pattern=PLAIN_NUMERAL)
    numbers = is_number.apply("Where", numerals, "nan").cast(TensorProto.DOUBLE)
    return numbers, [positions.apply("Equal", k) for k in range(len(learned.levels))]


def find_clock_changes(zone: str) -> tuple[Array, Array]:
    """Return when a time zone's UTC offset changes from 1900 to 2100, and each offset, in seconds."""

    def utc_offsets(times: pd.DatetimeIndex) -> Array:
        local = times.tz_localize("UTC").tz_convert(get_time_zone(zone)).tz_localize(None)
        return (local - times).total_seconds().to_numpy()

    days = pd.date_range("1900", "2100")
    by_day = utc_offsets(days)
    moments = []
    for day in np.flatnonzero(np.diff(by_day)):
        minutes = pd.date_range(days[day], days[day + 1], freq="min")
        moments.append(minutes[np.argmax(utc_offsets(minutes) != by_day[day])].timestamp())
    return np.array(moments), by_day[np.append(True, np.diff(by_day) != 0)]


def emit_local_days(seconds: Tensor, zone: str) -> Tensor:
    """Add ONNX nodes that convert UTC seconds since 1970 into days in a time zone's local time."""
    if zone:
        moments, offsets = find_clock_changes(zone)
        if len(moments):
            have_passed = seconds.apply("GreaterOrEqual", moments).cast(TensorProto.DOUBLE)
            seconds = seconds + have_passed @ np.diff(offsets)[:, None]
        seconds = seconds + offsets[0]
    return seconds / SECONDS_PER_DAY


def emit_number_features(
    column: Tensor, learned: NumberColumnEncoder, missing: Sequence[Cell]
) -> list[Tensor]:
    """Add ONNX nodes that compute the features of `NumberColumnEncoder.encode`."""
    numbers, has_level = emit_number_parsing(column, learned) if learned.levels else (column, [])
    is_unknown = (numbers * 0.0).apply("IsNaN")  # so is an infinite one
    for marker in pd.to_numeric(pd.Series(missing, dtype=object), errors="coerce").dropna():
        is_unknown = is_unknown.apply("Or", numbers.apply("Equal", float(marker)))
    if learned.kind in DATE_KINDS:
        numbers = emit_local_days(numbers, learned.zone)
    numbers = is_unknown.apply("Where", learned.median, numbers)

    features, is_missing = [numbers], is_unknown
    for cycle in learned.cycles:
        phases = [0, np.pi / 2]  # of the sine and the cosine
        angles = numbers / float(CYCLE_DAYS[cycle]) * (2 * np.pi) + phases
        features.append((angles.apply("Sin") * 1e6).apply("Round") / 1e6)
    for flag in has_level:
        features.append(flag.cast(TensorProto.DOUBLE))
        is_missing = is_missing.apply("And", flag.apply("Not"))
    return [*features, is_missing.cast(TensorProto.DOUBLE)] if learned.add_indicator else features


def emit_table_encoding(graph: Graph, encoding: Encoding) -> tuple[Tensor, dict[str, Tensor]]:
    """Add an ONNX input for each used column. Return the encoded table, and those inputs by name."""
    columns = {}
    for name in encoding.names:
        if learned := encoding.by_name.get(name):
            is_numeric = isinstance(learned, NumberColumnEncoder) and not learned.levels
            dtype = TensorProto.DOUBLE if is_numeric else TensorProto.STRING
            columns[name] = graph.add_input(name, dtype)
    parts = []
    for name, learned in encoding.by_name.items():
        if isinstance(learned, CategoryColumnEncoder):
            parts.append(emit_one_hot(columns[name], learned, encoding.missing))
        elif isinstance(learned, NumberColumnEncoder):
            parts += emit_number_features(columns[name], learned, encoding.missing)
    return (graph.hstack(parts) - encoding.offset) / encoding.scale, columns


def emit_scaling(X: Tensor, scaler: SquashingScaler) -> Tensor:
    """Add ONNX nodes that standardise and soft-clip features, ranking those that the scaler ranks."""
    for column, knots in zip(scaler.ranked, scaler.knots, strict=True):
        ramps = ((X.take([column]) - knots[:-1]) / np.diff(knots)).apply("Clip", 0.0, 1.0)
        is_column = np.arange(len(scaler.scales)) == column
        X = X.graph.add_node("Where", is_column, ramps.apply("ReduceSum", [1]), X)
    z = (X - scaler.offsets) / scaler.scales
    z = z.apply("IsNaN").apply("Where", 0.0, z).apply("Clip", -1e6, 1e6)
    return z / (z * z / float(CLIP_BOUND**2) + 1.0).apply("Sqrt")


def emit_member_features(
    X: Tensor, columns: Mapping[str, Tensor], features: FeatureBuilder, missing: Sequence[Cell]
) -> Tensor:
    """Add ONNX nodes that build the members' feature matrix from the encoded table."""
    parts = [X.take(features.kept)] if len(features.kept) else []
    for encoder in features.encoders:
        if isinstance(encoder, CategoryTargetEncoder):
            parts += emit_target_encoding(columns, encoder, missing)
        elif isinstance(encoder, WideRidgeEncoder):
            imputed = X.apply("IsNaN").apply("Where", encoder.means, X)
            parts.append((imputed - encoder.means) @ encoder.weights)
    return emit_scaling(X.graph.hstack(parts), features.squashing)
