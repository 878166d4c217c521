"""From a column's typed values to a few columns of numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.fft import dct
from scipy.linalg import eigh
from sklearn.feature_extraction.text import TfidfVectorizer

from aecoc_nb._base.types import Array
from aecoc_nb._persist.records import Record
from aecoc_nb._tables.columns import LONGEST_CATEGORY, CategoryIndex, Reading, Values, without_case
from aecoc_nb._tables.errors import ColumnWarning, Remedy
from aecoc_nb._tables.kinds import MAX_CATEGORIES, UNSPACED, tokenize
from aecoc_nb._tables.names import quoted
from aecoc_nb._tables.numerals import CURRENCIES
from aecoc_nb._tables.support import MIN_SUPPORT, Support
from aecoc_nb._tables.times import DATE_KINDS


def count_values(texts: Sequence[str], weights: Array) -> dict[str, float]:
    """The rows of each value, commonest first. Spellings that differ in case count under the commonest."""
    spellings: Counter[str] = Counter()
    for text, weight in zip(texts, weights.tolist(), strict=True):
        spellings[text] += weight
    usual: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for text in sorted(spellings, key=lambda text: (-spellings[text], text)):
        counts[usual.setdefault(without_case(text), text[:LONGEST_CATEGORY])] += spellings[text]
    return dict(sorted(counts.items(), key=lambda item: (-item[1], without_case(item[0]))))


def common_values(counts: dict[str, float]) -> list[str]:
    return [text for text, count in counts.items() if count >= MIN_SUPPORT]


def indicators(positions: Array, wanted: Sequence[int]) -> Array:
    return positions[:, None] == np.array(wanted, dtype=int)


CYCLE_DAYS = {"season": 365.2425, "weekday": 7, "hour": 1}


def varying_cycles(days: Array) -> list[str]:
    steps = np.diff(np.unique(days))
    cycles = []
    for cycle, length in CYCLE_DAYS.items():
        if cycle == "hour":
            varies = len(np.unique((days % 1).round(6))) > 1
        else:  # the length is rounded down, since a year may have just 365 days
            varies = 2 * steps.sum() >= length and steps.min().round(6) < int(length)
        if varies:
            cycles.append(cycle)
    return cycles


class NumberFeatures(Record, tag="NumberFeatures"):
    kind: str
    median: float  # NaN if a gap cannot be filled
    cycles: Sequence[str] = ()
    marks_gaps: bool = False
    levels: Sequence[str] = ()
    unit: str = ""
    zone: str = ""
    first_year: int = 0

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.kind, self.zone, self.first_year)

    @cached_property
    def known_words(self) -> CategoryIndex:
        """The levels, and then the words that leave a number as it is."""
        neutral = [self.unit] if self.unit else list(CURRENCIES)
        return CategoryIndex(
            [*self.levels, "", *(one for one in neutral if one not in self.levels)]
        )

    def suffixes(self) -> list[str]:
        waves = [f"_{cycle}_{wave}" for cycle in self.cycles for wave in ("sin", "cos")]
        gap = ["_(missing)"] if self.marks_gaps else []
        return ["", *waves, *(f"_{level}" for level in self.levels), *gap]

    def numbers_and_levels(self, values: Values) -> tuple[Array, Array]:
        """Each row's number, or NaN; and its word's position among the known ones, or -1."""
        if values.text is None:
            return values.numbers, np.full(len(values.numbers), len(self.levels))
        positions = self.known_words.positions(values.texts())
        return np.where(positions < 0, np.nan, values.numbers), positions

    def gaps(self, numbers: Array, positions: Array) -> Array:
        has_level = (positions >= 0) & (positions < len(self.levels))
        return np.isnan(numbers) & ~has_level

    def encode(self, values: Values) -> Array:
        known, positions = self.numbers_and_levels(values)
        is_unknown = np.isnan(known)
        if np.isnan(self.median) and is_unknown.any():
            row = is_unknown.argmax()
            fault = "is empty" if values.gaps()[row] else "is no finite number"
            where = f"Row {values.rows[row]} of {values.name!r}"
            raise ValueError(f"{where} {fault}, and this model takes no gaps. Fill it in.")
        numbers = np.where(is_unknown, self.median, known)
        features = [numbers]
        for cycle in self.cycles:
            angles = 2 * np.pi * (numbers / CYCLE_DAYS[cycle] % 1)
            # Rounded, so that noon's sine is midnight's.
            features += [np.sin(angles).round(6), np.cos(angles).round(6)]
        features += [positions == k for k in range(len(self.levels))]
        if self.marks_gaps:
            features.append(self.gaps(known, positions))
        return np.array(features).T

    def warning(self, values: Values) -> ColumnWarning | None:
        if values.text is None:
            return None
        is_stray = self.known_words.positions(values.texts()) < 0
        if not is_stray.any():
            return None
        row = is_stray.argmax()
        number, word = values.numbers[row], values.text[row][:LONGEST_CATEGORY]
        cell = word if np.isnan(number) else f"{number:g} {word}"
        remedies = [Remedy("if it means missing", missing=word)] if np.isnan(number) else []
        return ColumnWarning(
            f"{values.name!r} is a column of {self.kind}, so cells such as {cell!r}, in row "
            f"{values.rows[row]}, are read as gaps.",
            *remedies,
            column=values.name,
        )


def weighted_median(numbers: Array, weights: Array) -> float:
    """With whole weights, the median of the numbers repeated that often."""
    order = np.argsort(numbers)
    totals = np.cumsum(weights[order])
    middles = [np.searchsorted(totals, totals[-1] / 2, side) for side in ("left", "right")]
    return float(numbers[order[middles]].mean())


def learn_numbers(values: Values, reading: Reading, support: Support) -> NumberFeatures:
    learned = NumberFeatures(reading.kind, 0.0, zone=reading.zone, first_year=reading.first_year)
    if values.text is not None:
        counts = count_values(values.texts(), support.counts)
        words = [word for word in common_values(counts) if word]
        has_number = ~np.isnan(values.numbers)
        units = count_values(values.text[has_number].tolist(), support.counts[has_number])
        unit = next(iter(units), "")
        if counts.get(unit, MIN_SUPPORT) < MIN_SUPPORT:
            unit = ""
        levels = [word for word in words if without_case(word) != without_case(unit)]
        learned = learned.replace(unit=unit, levels=sorted(levels[:MAX_CATEGORIES]))

    numbers, positions = learned.numbers_and_levels(values)
    is_known = ~np.isnan(numbers)
    # A rare unit makes a gap of its number, which may leave too few for a median.
    if support.counts[is_known].sum() >= MIN_SUPPORT or is_known.all():
        learned = learned.replace(
            median=weighted_median(numbers[is_known], support.counts[is_known])
        )
    n_gaps = support.counts[learned.gaps(numbers, positions)].sum()
    cycles = varying_cycles(numbers[is_known]) if reading.kind in DATE_KINDS else []
    return learned.replace(cycles=cycles, marks_gaps=bool(n_gaps >= MIN_SUPPORT))


MIN_TO_TELL = 10  # known cells that a batch should have, before their absence means anything
NEARLY_ALL = 0.9  # of the rows; with that many known in training, under half is no chance


class CategoryFeatures(Record, tag="CategoryFeatures"):
    kind: str
    categories: Array
    pools_others: bool
    marks_gaps: bool = False  # a gap is among the categories instead
    known_share: float = 0.0  # of the training rows that have a value, if some were pooled

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.kind)

    @cached_property
    def index(self) -> CategoryIndex:
        return CategoryIndex(self.categories.tolist())

    def suffixes(self) -> list[str]:
        names = [f"_{category or '(missing)'}" for category in self.categories]
        return [*names, "_(other)"] if self.pools_others else names

    def encode(self, values: Values) -> Array:
        wanted = list(range(len(self.categories)))
        return indicators(
            self.index.positions(values.texts()), [*wanted, -1] if self.pools_others else wanted
        )

    def warning(self, values: Values) -> ColumnWarning | None:
        texts = [text for text in values.texts() if text]
        usual_share = self.known_share if self.pools_others else 1
        if usual_share * len(texts) < MIN_TO_TELL:
            return None
        is_known = self.index.positions(texts) >= 0
        if is_known.mean() > (0.5 if usual_share > NEARLY_ALL else 0):
            return None
        example = texts[is_known.argmin()][:LONGEST_CATEGORY]
        known = quoted(filter(None, self.categories.tolist()), 3)
        return ColumnWarning(
            f"Most values of {values.name!r}, such as {example!r}, are not categories that the "
            f"model knows: {known}. Write them as in the training rows.",
            column=values.name,
        )


def learn_categories(values: Values, support: Support) -> CategoryFeatures:
    counts = count_values(values.texts(), support.counts)
    kept = common_values(counts)
    pools_others = len(kept) < len(counts) or len(kept) > MAX_CATEGORIES
    if pools_others:
        kept = kept[: MAX_CATEGORIES - 1]
    n_filled = sum(count for text, count in counts.items() if text)
    known_share = sum(counts[text] for text in kept if text) / (n_filled or 1)
    categories = np.array(sorted(kept, key=without_case), dtype=str)
    return CategoryFeatures("categories", categories, pools_others, known_share=known_share)


MAX_WORDS = 1_000  # the commonest; rarer ones hardly move the main axes
MAX_WORD_LENGTH = 40  # letters; an array gives every word the room of its longest
TEXT_FEATURES = 30  # enough for a few dozen topics or makes, without crowding out other columns


def storable_words(text: str) -> list[str]:
    return [word for word in tokenize(text) if len(word) <= MAX_WORD_LENGTH]


class TextFeatures(Record, tag="TextFeatures"):
    kind: str
    words: Array
    vectors: Array  # words × features
    marks_gaps: bool
    unspaced_pattern: str = UNSPACED.pattern  # the scripts that are split into characters and pairs

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.kind)

    @cached_property
    def position(self) -> dict[str, int]:
        return {word: k for k, word in enumerate(self.words.tolist())}

    def suffixes(self) -> list[str]:
        names = [f"_words_{k}" for k in range(self.vectors.shape[1])]
        return [*names, "_(missing)"] if self.marks_gaps else names

    def vector(self, text: str) -> Array:
        words = tokenize(text, re.compile(self.unspaced_pattern))
        known = [self.position[word] for word in words if word in self.position]
        return self.vectors[known].sum(axis=0) / np.sqrt(len(known) or 1)

    def encode(self, values: Values) -> Array:
        texts = values.texts()
        vectors = {text: self.vector(text) for text in set(texts)}
        features = np.array([vectors[text] for text in texts])
        return np.column_stack([features, values.gaps()]) if self.marks_gaps else features

    def warning(self, values: Values) -> None:
        """Unseen words are usual in a text."""


def learn_text(values: Values, support: Support) -> TextFeatures:
    marks_gaps = bool(support.counts[values.gaps()].sum() >= MIN_SUPPORT)
    tf_idf = TfidfVectorizer(analyzer=storable_words, min_df=MIN_SUPPORT, max_features=MAX_WORDS)
    try:
        weights = tf_idf.fit_transform(compress(values.texts(), support.is_distinct))
    except ValueError:  # no word is common enough
        return TextFeatures("text", np.array([], dtype=str), np.zeros((0, 0)), marks_gaps)
    n_words = weights.shape[1]
    strongest = max(n_words - TEXT_FEATURES, 0), n_words - 1
    _, axes = eigh((weights.T @ weights).toarray(), subset_by_index=strongest)
    vectors = tf_idf.idf_[:, None] * dct(axes, norm="ortho")
    words = tf_idf.get_feature_names_out().astype(str)
    return TextFeatures("text", words, vectors, marks_gaps)


ColumnFeatures = NumberFeatures | CategoryFeatures | TextFeatures


def learn_features(values: Values, reading: Reading, support: Support) -> ColumnFeatures:
    if reading.kind == "categories":
        return learn_categories(values, support)
    if reading.kind == "text":
        return learn_text(values, support)
    return learn_numbers(values, reading, support)
