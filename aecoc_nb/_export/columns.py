"""From the user's own columns to the members' features."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from onnx import TensorProto

from aecoc_nb._auto.features import Features, Squashing
from aecoc_nb._auto.scorers import CategoryScorer, WideScorer
from aecoc_nb._auto.views import BOUND
from aecoc_nb._base.types import Array
from aecoc_nb._export.graph import Graph, Tensor
from aecoc_nb._tables.cells import Cell
from aecoc_nb._tables.columns import CategoryIndex, cell_text
from aecoc_nb._tables.encoding import Encoding
from aecoc_nb._tables.features import CYCLE_DAYS, CategoryFeatures, NumberFeatures
from aecoc_nb._tables.times import DATE_KINDS, zone_named


def positions_of(texts: Tensor, known: Sequence[str], missing: Sequence[Cell]) -> Tensor:
    """Each text's position among the known categories, or -1. A gap is the empty text."""
    index = CategoryIndex(known)
    spellings = [case(name) for name in known for case in (str, str.lower, str.upper, str.title)]
    position = {text: index.position(text) for text in spellings}
    position |= dict.fromkeys(["?", *map(cell_text, missing)], position.get("", -1))
    keys, values = list(position), list(position.values())
    return texts.then("LabelEncoder", keys_strings=keys, values_int64s=values, default_int64=-1)


def looked_up(table: Array, positions: Tensor) -> Tensor:
    """The table's row for each position. Position -1 is its last row."""
    return positions.graph.node("GatherND", table, positions)


def category_features(texts: Tensor, learned: CategoryFeatures, missing: Sequence[Cell]) -> Tensor:
    indicators = np.eye(len(learned.categories) + 1, len(learned.suffixes()))
    return looked_up(indicators, positions_of(texts, learned.categories.tolist(), missing))


def category_scores(
    columns: Mapping[str, Tensor], scorer: CategoryScorer, missing: Sequence[Cell]
) -> list[Tensor]:
    named = zip(scorer.names, scorer.categories, strict=True)
    tokens = [positions_of(columns[name], known.tolist(), missing) for name, known in named]
    for (first, second), known in zip(scorer.pairs, scorer.known_pairs, strict=True):
        keys = tokens[first] * 2**32 + tokens[second]
        # An attribute cannot be an empty list, so a key that never occurs goes first.
        mapping = {
            "keys_int64s": [2**62, *known.tolist()],
            "values_int64s": [-1, *range(len(known))],
        }
        tokens.append(keys.then("LabelEncoder", **mapping, default_int64=-1))
    return [looked_up(table, own) for table, own in zip(scorer.tables, tokens, strict=True)]


PLAIN_NUMERAL = r" ?[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})? ?"
SECONDS_A_DAY = 86_400.0


def numbers_and_levels(texts: Tensor, learned: NumberFeatures) -> tuple[Tensor, list[Tensor]]:
    """Each text's number, or NaN; and for each level, whether the text has it."""
    numerals, has_level = texts, []
    for word in [*learned.levels, *filter(None, [learned.unit])]:
        escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", word)
        is_before = texts.then("RegexFullMatch", pattern=f"{escaped}({PLAIN_NUMERAL})?")
        is_after = texts.then("RegexFullMatch", pattern=f"{PLAIN_NUMERAL}{escaped}")
        parts = texts.then("StringSplit", delimiter=word, maxsplit=1, n_outputs=2)
        # An empty text has no parts at all, so there is always a spare one at the end.
        parts = texts.graph.node(
            "Concat", parts, texts.then("Unsqueeze", [2]), texts.then("Unsqueeze", [2]), axis=2
        )
        numerals = is_after.then("Where", parts.take(0, axis=2), numerals)
        numerals = is_before.then("Where", parts.take(1, axis=2), numerals)
        has_level.append(is_before.then("Or", is_after))
    is_number = numerals.then("RegexFullMatch", pattern=PLAIN_NUMERAL)
    numbers = is_number.then("Where", numerals, "nan").cast(TensorProto.DOUBLE)
    return numbers, has_level[: len(learned.levels)]


def clock_changes(zone: str) -> tuple[Array, Array]:
    """The seconds at which the zone's offset from UTC changes, from 1900 to 2100; and each offset."""

    def offsets(times: pd.DatetimeIndex) -> Array:
        on_clock = times.tz_localize("UTC").tz_convert(zone_named(zone)).tz_localize(None)
        return (on_clock - times).total_seconds().to_numpy()

    days = pd.date_range("1900", "2100")
    by_day = offsets(days)
    moments = []
    for day in np.flatnonzero(np.diff(by_day)):
        minutes = pd.date_range(days[day], days[day + 1], freq="min")
        moments.append(minutes[np.argmax(offsets(minutes) != by_day[day])].timestamp())
    return np.array(moments), by_day[np.append(True, np.diff(by_day) != 0)]


def days_on_the_clock(seconds: Tensor, zone: str) -> Tensor:
    if zone:
        moments, offsets = clock_changes(zone)
        if len(moments):
            have_passed = seconds.then("GreaterOrEqual", moments).cast(TensorProto.DOUBLE)
            seconds = seconds + have_passed @ np.diff(offsets)[:, None]
        seconds = seconds + offsets[0]
    return seconds / SECONDS_A_DAY


def number_features(
    column: Tensor, learned: NumberFeatures, missing: Sequence[Cell]
) -> list[Tensor]:
    numbers, has_level = numbers_and_levels(column, learned) if learned.levels else (column, [])
    is_unknown = (numbers * 0.0).then("IsNaN")  # so is an infinite one
    for marker in pd.to_numeric(pd.Series(missing, dtype=object), errors="coerce").dropna():
        is_unknown = is_unknown.then("Or", numbers.then("Equal", float(marker)))
    if learned.kind in DATE_KINDS:
        numbers = days_on_the_clock(numbers, learned.zone)
    numbers = is_unknown.then("Where", learned.median, numbers)

    features, is_gap = [numbers], is_unknown
    for cycle in learned.cycles:
        phases = [0, np.pi / 2]  # of the sine and the cosine
        angles = numbers / float(CYCLE_DAYS[cycle]) * (2 * np.pi) + phases
        features.append((angles.then("Sin") * 1e6).then("Round") / 1e6)
    for has in has_level:
        features.append(has.cast(TensorProto.DOUBLE))
        is_gap = is_gap.then("And", has.then("Not"))
    return [*features, is_gap.cast(TensorProto.DOUBLE)] if learned.marks_gaps else features


def encoded(graph: Graph, encoding: Encoding) -> tuple[Tensor, dict[str, Tensor]]:
    """X, and the input of each column that is used."""
    columns = {}
    for name in encoding.names:
        if learned := encoding.by_name.get(name):
            is_text = isinstance(learned, CategoryFeatures) or (
                isinstance(learned, NumberFeatures) and bool(learned.levels)
            )
            columns[name] = graph.input(name, TensorProto.STRING if is_text else TensorProto.DOUBLE)
    parts = []
    for name, learned in encoding.by_name.items():
        if isinstance(learned, CategoryFeatures):
            parts.append(category_features(columns[name], learned, encoding.missing))
        elif isinstance(learned, NumberFeatures):
            parts += number_features(columns[name], learned, encoding.missing)
    return (graph.side_by_side(parts) - encoding.offset) / encoding.scale, columns


def squashed_features(X: Tensor, squashing: Squashing) -> Tensor:
    for column, knots in zip(squashing.ranked, squashing.knots, strict=True):
        ramps = ((X.take([column]) - knots[:-1]) / np.diff(knots)).then("Clip", 0.0, 1.0)
        is_column = np.arange(len(squashing.scales)) == column
        X = X.graph.node("Where", is_column, ramps.then("ReduceSum", [1]), X)
    z = (X - squashing.offsets) / squashing.scales
    z = z.then("IsNaN").then("Where", 0.0, z).then("Clip", -1e6, 1e6)
    return z / (z * z / float(BOUND**2) + 1.0).then("Sqrt")


def member_features(
    X: Tensor, columns: Mapping[str, Tensor], features: Features, missing: Sequence[Cell]
) -> Tensor:
    """Z."""
    parts = [X.take(features.kept)] if len(features.kept) else []
    for scorer in features.scorers:
        if isinstance(scorer, CategoryScorer):
            parts += category_scores(columns, scorer, missing)
        elif isinstance(scorer, WideScorer):
            parts.append(
                (X.then("IsNaN").then("Where", scorer.means, X) - scorer.means) @ scorer.weights
            )
    return squashed_features(X.graph.side_by_side(parts), features.squashing)
