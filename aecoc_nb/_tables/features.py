"""The column encoders, each of which turns one typed column into numeric features."""

# What is learned about a column is a record of plain arrays, which every later release can open,
# and which encodes a row in microseconds. It stores only what three distinct rows share.

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from functools import cached_property
from itertools import compress
from math import hypot
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.fft import dct
from scipy.linalg import eigh, norm

from aecoc_nb._base.scaling import ROUNDING_SPREAD
from aecoc_nb._base.types import Array, Sparse
from aecoc_nb._persist.records import Record, stored_as
from aecoc_nb._tables.columns import (
    MAX_CATEGORY_LENGTH,
    NUMBER_KINDS,
    CategoryIndex,
    ColumnType,
    TypedColumn,
    fold_case,
)
from aecoc_nb._tables.errors import ColumnWarning, Remedy
from aecoc_nb._tables.kinds import MAX_CATEGORIES, UNSPACED, tokenize
from aecoc_nb._tables.names import format_names
from aecoc_nb._tables.numerals import CURRENCIES, Marks
from aecoc_nb._tables.support import MIN_SUPPORT, Support
from aecoc_nb._tables.tfidf import (
    TokenCounts,
    Vocabulary,
    compute_idf,
    count_tokens,
    select_commonest,
)
from aecoc_nb._tables.times import DATE_KINDS


def count_values(texts: Sequence[str], weights: Array) -> dict[str, float]:
    """Count the rows of each value, commonest first, merging spellings that differ only in case."""
    spellings: Counter[str] = Counter()
    for text, weight in zip(texts, weights.tolist(), strict=True):
        spellings[text] += weight
    commonest_spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for text in sorted(spellings, key=lambda text: (-spellings[text], text)):
        value = commonest_spelling.setdefault(fold_case(text), text[:MAX_CATEGORY_LENGTH])
        counts[value] += spellings[text]
    return dict(sorted(counts.items(), key=lambda item: (-item[1], fold_case(item[0]))))


def select_frequent_values(counts: dict[str, float]) -> list[str]:
    """List the values that enough rows have for them to be stored in a model."""
    return [text for text, count in counts.items() if count >= MIN_SUPPORT]


class ColumnEncoder(Record):
    """Base class of the fitted encoders that turn one typed column into numeric features."""

    kind: str
    _: KW_ONLY
    # Whether a last feature marks the missing values. They may be information: one class may never
    # have a score.
    add_indicator: bool = stored_as("marks_gaps", default=False)

    @cached_property
    def column_type(self) -> ColumnType:
        """The type that new cells of this column are parsed as."""
        return ColumnType(self.kind)

    def suffixes(self) -> list[str]:
        """List what each feature's name adds to its column's name."""
        return self.value_suffixes() + (["_(missing)"] if self.add_indicator else [])

    def value_suffixes(self) -> list[str]:
        """List the suffixes of the features' names, leaving out the missing-value indicator."""
        raise NotImplementedError

    def encode(self, column: TypedColumn) -> Array:
        """Encode a typed column as an array of rows × features."""
        raise NotImplementedError

    def find_warning(self, column: TypedColumn) -> ColumnWarning | None:
        """Return a warning if a column has values that this encoder cannot use, and otherwise None."""
        return None

    def is_outlier(self, numbers: Array | float) -> Array | bool:
        """Return whether a number, or each of several, is far outside the training rows' range."""
        return False


# Standard deviations of the training rows, which skewed columns seldom reach. A number further out
# gets a warning, since the model will still give it a confident answer.
MAX_DEVIATIONS = 20

CYCLE_DAYS = {"season": 365.2425, "weekday": 7, "hour": 1}


def find_varying_cycles(days: Array) -> list[str]:
    """List the calendar cycles, of season, weekday and hour, along which some dates vary.

    The hour is used if it varies. Each other cycle is used if the dates span half a turn of it, and
    some are less than a whole turn apart: yearly dates have no season.
    """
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


class NumberColumnEncoder(ColumnEncoder, tag="NumberFeatures"):
    """The encoder of numbers, flags, durations or dates, which imputes missing values by the median.

    A common word among the numbers, such as `not applicable`, `inf` or the `+` of `4+`, is a level,
    with an indicator of its own. The unit that most rows have needs none. A cell with a rare or
    unseen word counts as missing. A date's place in each cycle is an angle, given by its sine and
    cosine, so that December lies beside January.
    """

    median: float  # NaN if a missing value is refused
    cycles: Sequence[str] = ()
    levels: Sequence[str] = ()
    unit: str = ""
    zone: str = ""
    first_year: int = 0
    decimal: str = "."  # the marks with which the training file wrote its numbers
    thousands: str = ""
    spread: float = np.inf  # about the median; it tells which new numbers are outliers
    min_percentage: float = 0.0  # below it, a new percentage is nearer the usual size without its %

    @cached_property
    def column_type(self) -> ColumnType:
        """The type that new cells are parsed as, with its number marks, time zone and century."""
        marks = Marks(self.decimal, self.thousands)
        return ColumnType(self.kind, self.zone, self.first_year, marks)

    @cached_property
    def known_words(self) -> CategoryIndex:
        """Index the words allowed in this numeric column: its common words, no word, then its unit.

        If the column has no unit, any currency is allowed.
        """
        units = [self.unit] if self.unit else list(CURRENCIES)
        return CategoryIndex([*self.levels, "", *(one for one in units if one not in self.levels)])

    def value_suffixes(self) -> list[str]:
        """List the name suffixes for the value, its sines and cosines, and its word indicators."""
        waves = [f"_{cycle}_{wave}" for cycle in self.cycles for wave in ("sin", "cos")]
        return ["", *waves, *(f"_{level}" for level in self.levels)]

    def match_words(self, column: TypedColumn) -> tuple[Array, Array]:
        """Look up the text in each cell of a numeric column, such as `kg`, among the known words.

        Return the numbers (NaN if the word is unknown) and the words' indices (-1 if unknown).
        """
        if column.text is None:
            return column.numbers, np.full(len(column.numbers), len(self.levels))
        positions = self.known_words.positions(column.texts())
        return np.where(positions < 0, np.nan, column.numbers), positions

    def is_missing(self, numbers: Array, positions: Array) -> Array:
        """Mask the rows that have neither a number nor one of the column's common words."""
        has_level = (positions >= 0) & (positions < len(self.levels))
        return np.isnan(numbers) & ~has_level

    def encode(self, column: TypedColumn) -> Array:
        """Encode a column as median-imputed numbers, with any further features that it needs.

        Those are a sine and a cosine for each calendar cycle, a flag for each known word, and a
        missing-value flag.
        """
        numbers, positions = self.match_words(column)
        is_unknown = np.isnan(numbers)
        if np.isnan(self.median) and is_unknown.any():
            row = is_unknown.argmax()
            fault = "is empty" if column.is_missing()[row] else "is no finite number"
            where = f"Row {column.rows[row]} of {column.name!r}"
            raise ValueError(
                f"{where} {fault}, and this model takes no missing values. Fill it in."
            )
        imputed = np.where(is_unknown, self.median, numbers)
        features = [imputed]
        for cycle in self.cycles:
            angles = 2 * np.pi * (imputed / CYCLE_DAYS[cycle] % 1)
            # Rounded, so that noon's sine is midnight's.
            features += [np.sin(angles).round(6), np.cos(angles).round(6)]
        features += [positions == k for k in range(len(self.levels))]
        if self.add_indicator:
            features.append(self.is_missing(numbers, positions))
        return np.array(features).T

    def is_outlier(self, numbers: Array | float) -> Array | bool:
        """Return whether a number, or each of several, is many deviations from the median."""
        return np.abs(numbers - self.median) > MAX_DEVIATIONS * self.spread

    def find_warning(self, column: TypedColumn) -> ColumnWarning | None:
        """Return any warning about new percentages, or the first unknown word among the numbers."""
        if 0 < column.max_percentage < self.min_percentage:
            return ColumnWarning(
                f"{column.name!r} has percentages, but the training rows had plain numbers. 74% is "
                "read as 0.74, so leave the % out if it was 74 in training.",
                column=column.name,
            )
        if column.text is None:
            return None
        is_unknown = self.known_words.positions(column.texts()) < 0
        if not is_unknown.any():
            return None
        row = is_unknown.argmax()
        number, word = column.numbers[row], column.text[row][:MAX_CATEGORY_LENGTH]
        cell = word if np.isnan(number) else f"{number:g} {word}"
        remedies = [Remedy("if it means missing", missing=word)] if np.isnan(number) else []
        return ColumnWarning(
            f"{column.name!r} is a column of {self.kind}, so cells such as {cell!r}, in row "
            f"{column.rows[row]}, are read as missing values.",
            *remedies,
            column=column.name,
        )


def weighted_median(numbers: Array, weights: Array) -> float:
    """Compute the weighted median. With integer weights, it is that of the numbers so repeated."""
    order = np.argsort(numbers)
    totals = np.cumsum(weights[order])
    middles = [np.searchsorted(totals, totals[-1] / 2, side) for side in ("left", "right")]
    return float(numbers[order[middles]].mean())


def compute_spread(numbers: Array, median: float) -> float:
    """Compute the root mean square distance from the median, or infinity if there is none.

    Distances are clipped to the largest that three rows reach, so the result gives no row away.
    """
    if len(numbers) < MIN_SUPPORT:
        return np.inf
    distances = np.partition(np.abs(numbers - median), -MIN_SUPPORT)
    distances[-MIN_SUPPORT:] = distances[-MIN_SUPPORT]
    spread = float(norm(distances, check_finite=False) / len(numbers) ** 0.5)
    return spread if spread > ROUNDING_SPREAD * abs(median) else np.inf


def fit_number_encoder(column: TypedColumn, support: Support) -> NumberColumnEncoder:
    """Fit the encoder of a column of numbers, booleans, durations or dates.

    Learn its median and spread, its usual unit, other frequent words in it, and any calendar cycles.
    """
    kind, zone, first_year, marks = column.type
    encoder = NumberColumnEncoder(kind, 0.0, zone=zone, first_year=first_year, **marks._asdict())
    if column.text is not None:
        counts = count_values(column.texts(), support.weigh(column.texts()))
        words = [word for word in select_frequent_values(counts) if word]
        has_number = ~np.isnan(column.numbers)
        units = count_values(
            column.text[has_number].tolist(), support.weigh(column.text)[has_number]
        )
        unit = next(iter(units), "")
        if counts.get(unit, MIN_SUPPORT) < MIN_SUPPORT:
            unit = ""
        levels = [word for word in words if fold_case(word) != fold_case(unit)]
        encoder = encoder.replace(unit=unit, levels=sorted(levels[:MAX_CATEGORIES]))

    numbers, positions = encoder.match_words(column)
    is_known = ~np.isnan(numbers)
    cases, counts_as = support.related.cases[is_known], support.counts[is_known]
    # Each case counts once, or the medians could all be those of one subject with many rows.
    weights = counts_as / np.maximum(np.bincount(cases, counts_as > 0), 1)[cases]
    known = numbers[is_known]
    # A number with a rare unit counts as missing, which may leave too few for a median.
    has_median = is_known.all() or support.is_enough(is_known)
    median = weighted_median(known, weights) if has_median else 0.0
    spread = compute_spread(known[weights > 0], median) if kind in NUMBER_KINDS else np.inf
    return encoder.replace(
        median=median,
        spread=spread,
        min_percentage=0.0 if column.max_percentage else hypot(median, spread) / 10,
        cycles=find_varying_cycles(known) if kind in DATE_KINDS else [],
        add_indicator=support.is_enough(encoder.is_missing(numbers, positions)),
    )


MIN_EXPECTED_KNOWN = 10  # known cells that a batch should have, before their absence means anything
HIGH_KNOWN_SHARE = 0.9  # of the rows; with that many known in training, under half is no accident


class CategoryColumnEncoder(ColumnEncoder, tag="CategoryFeatures"):
    """The one-hot encoder of categories, in which the infrequent ones share a last feature.

    A missing value is a category like any other, whose text is empty.
    """

    categories: Array
    pools_others: bool
    known_share: float = 0.0  # of the training rows that have a value, if some were pooled
    pooled: Array | tuple[()] = ()  # the frequent categories that have no feature of their own

    @cached_property
    def index(self) -> CategoryIndex:
        """The look-up from a text to its position among the categories."""
        return CategoryIndex(self.categories.tolist())

    @cached_property
    def seen(self) -> CategoryIndex:
        """The look-up of every frequent training category, whether or not it has its own feature."""
        return CategoryIndex([*self.categories.tolist(), *map(str, self.pooled)])

    def value_suffixes(self) -> list[str]:
        """List a name suffix for each category, and one for the pooled infrequent categories."""
        names = [f"_{category or '(missing)'}" for category in self.categories]
        return [*names, "_(other)"] if self.pools_others else names

    def encode(self, column: TypedColumn) -> Array:
        """One-hot encode a column of categories."""
        pooled = [-1] if self.pools_others else []
        encoded_positions = np.array([*range(len(self.categories)), *pooled], dtype=int)
        return self.index.positions(column.texts())[:, None] == encoded_positions

    def find_warning(self, column: TypedColumn) -> ColumnWarning | None:
        """Return a warning if most values are unknown categories, and so probably spelled otherwise.

        Where many training values were rare too, it takes a batch with no known category at all.
        """
        texts = [text for text in column.texts() if text]
        usual_share = self.known_share if self.pools_others else 1
        if usual_share * len(texts) < MIN_EXPECTED_KNOWN:
            return None
        is_known = self.seen.positions(texts) >= 0
        if is_known.mean() > (0.5 if usual_share > HIGH_KNOWN_SHARE else 0):
            return None
        example = texts[is_known.argmin()][:MAX_CATEGORY_LENGTH]
        known = format_names(filter(None, self.categories.tolist()), 3)
        return ColumnWarning(
            f"Most values of {column.name!r}, such as {example!r}, are not categories that the "
            f"model knows: {known}. Write them as in the training rows.",
            column=column.name,
        )


def fit_category_encoder(column: TypedColumn, support: Support) -> CategoryColumnEncoder:
    """Learn which categories of a column are frequent enough for a one-hot feature of their own."""
    counts = count_values(column.texts(), support.weigh(column.texts()))
    frequent = select_frequent_values(counts)
    pools_others = len(frequent) < len(counts) or len(frequent) > MAX_CATEGORIES
    kept = frequent[: MAX_CATEGORIES - 1] if pools_others else frequent
    n_filled = sum(count for text, count in counts.items() if text)
    known_share = sum(counts[text] for text in frequent if text) / (n_filled or 1)
    categories = np.array(sorted(kept, key=fold_case), dtype=str)
    pooled = np.array(sorted(frequent[len(kept) :], key=fold_case), dtype=str)
    return CategoryColumnEncoder("categories", categories, pools_others, known_share, pooled)


MAX_VOCABULARY = 1_000  # the commonest words; a dense array of more would be too large
MAX_WORD_LENGTH = 40  # letters; an array gives every word the room of its longest
MAX_TEXT_FEATURES = 30  # enough for a few dozen topics, without crowding out other columns


def tokenize_short_words(text: str) -> list[str]:
    """List a text's distinct words, leaving out any that are too long to store."""
    return [word for word in tokenize(text) if len(word) <= MAX_WORD_LENGTH]


class TextColumnEncoder(ColumnEncoder, tag="TextFeatures"):
    """The encoder of free text, which embeds each text as the scaled sum of its words' vectors."""

    words: Array
    vectors: Array  # words × features
    unspaced_pattern: str = UNSPACED.pattern  # the scripts that are split into character n-grams

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """The position of each known word among the word vectors."""
        return {word: k for k, word in enumerate(self.words.tolist())}

    def value_suffixes(self) -> list[str]:
        """List a name suffix for each dimension of the text embedding."""
        return [f"_words_{k}" for k in range(self.vectors.shape[1])]

    def embed(self, text: str) -> Array:
        """Sum the vectors of a text's known words, and divide by the square root of their number."""
        words = tokenize(text, re.compile(self.unspaced_pattern))
        known = [self.vocabulary[word] for word in words if word in self.vocabulary]
        return self.vectors[known].sum(axis=0) / np.sqrt(len(known) or 1)

    def encode(self, column: TypedColumn) -> Array:
        """Encode a column of text as each row's embedding, and any missing-value indicator."""
        texts, features = column.texts(), np.zeros((len(column.rows), 0))
        if len(self.words):
            embeddings = {text: self.embed(text) for text in set(texts)}
            features = np.array([embeddings[text] for text in texts])
        return np.column_stack([features, column.is_missing()]) if self.add_indicator else features


def learn_common_words(
    column: TypedColumn, support: Support, analyzer: Callable[[str], list[str]], max_words: int
) -> tuple[Vocabulary, TokenCounts]:
    """Learn the commonest words that enough cases have. Also return the distinct texts' counts."""
    counts = count_tokens(map(analyzer, compress(column.texts(), support.is_distinct)))
    kept = select_commonest(counts, max_words, support.find_common_tokens(counts.matrix))
    idf = compute_idf(counts.matrix.shape[0], counts.count_texts()[kept])
    return Vocabulary.from_tokens([counts.tokens[k] for k in kept], idf), counts


def fit_empty_text_encoder(column: TypedColumn, support: Support) -> TextColumnEncoder:
    """Make an encoder of free text that gives no feature, for a model that reads the words itself."""
    return TextColumnEncoder("text", np.array([], str), np.zeros((0, 0)))


def fit_lsa_encoder(column: TypedColumn, support: Support) -> TextColumnEncoder:
    """Learn a short vector for each word of a text column, by latent semantic analysis of TF-IDF."""
    add_indicator = support.is_enough(column.is_missing())
    encoder = fit_empty_text_encoder(column, support).replace(add_indicator=add_indicator)
    vocabulary, counts = learn_common_words(column, support, tokenize_short_words, MAX_VOCABULARY)
    if not vocabulary.positions:
        return encoder

    weights = vocabulary.weigh(counts)
    n_words = weights.shape[1]
    strongest = max(n_words - MAX_TEXT_FEATURES, 0), n_words - 1
    _, axes = eigh((weights.T @ weights).toarray(), subset_by_index=strongest)
    # An axis may belong to one rare word, whose rows would then look like outliers. A cosine
    # transform spreads each axis over all the features, and keeps every distance.
    vectors = vocabulary.idf[:, None] * dct(axes, norm="ortho")
    return encoder.replace(words=np.array([*vocabulary.positions]), vectors=vectors)


def tokenize_words_and_numbers(text: str) -> list[str]:
    """List a text's distinct words and runs of digits, leaving out any that are too long to store."""
    numbers = {digits for digits in re.findall(r"\d+", text) if len(digits) <= MAX_WORD_LENGTH}
    return [*tokenize_short_words(text), *sorted(numbers)]


class TfidfColumnEncoder(ColumnEncoder, tag="TfidfFeatures"):
    """The encoder of free text as TF-IDF, with a feature for each word, which counts once in a text."""

    vocabulary: Vocabulary
    is_sparse: bool = False  # whether the table's features are returned as a sparse matrix

    def value_suffixes(self) -> list[str]:
        """List a name suffix for each word."""
        return [f"_{word}" for word in self.vocabulary.positions]

    def encode_sparse(self, column: TypedColumn) -> Sparse:
        """Encode texts as sparse TF-IDF rows of unit length, and any missing-value indicator."""
        tfidf = self.vocabulary.weigh(count_tokens(map(tokenize_words_and_numbers, column.texts())))
        indicator = [sparse.csr_array(column.is_missing()[:, None])] if self.add_indicator else []
        return sparse.hstack([tfidf, *indicator], format="csr")

    def encode(self, column: TypedColumn) -> Array:
        """Encode texts as dense TF-IDF rows of unit length, and any missing-value indicator."""
        return self.encode_sparse(column).toarray()


def fit_tfidf_encoder(
    column: TypedColumn, support: Support, max_words: int = MAX_VOCABULARY, is_sparse: bool = False
) -> ColumnEncoder:
    """Learn the commonest words of a text column, and the inverse document frequency of each."""
    vocabulary, _ = learn_common_words(column, support, tokenize_words_and_numbers, max_words)
    add_indicator = support.is_enough(column.is_missing())
    return TfidfColumnEncoder("text", vocabulary, is_sparse, add_indicator=add_indicator)


TextFitter: TypeAlias = Callable[[TypedColumn, Support], ColumnEncoder]


def fit_column_encoder(
    column: TypedColumn, support: Support, fit_text: TextFitter = fit_lsa_encoder
) -> ColumnEncoder:
    """Fit the encoder that suits a typed column's kind. That of free text comes from `fit_text`."""
    if column.kind == "categories":
        return fit_category_encoder(column, support)
    if column.kind == "text":
        return fit_text(column, support)
    return fit_number_encoder(column, support)
