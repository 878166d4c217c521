"""Infer whether a column holds numbers, flags, dates, durations, categories or text."""

# A misread column still gives an accuracy, and nothing in that figure shows the mistake. The usual
# rule, in pandas and in skrub, turns a column of numbers with one stray word into text. Here most
# of a column's cells decide its kind, the rest are reported, and only a column that could be read
# in two ways is refused.

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from math import isnan

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._tables import columns, ids, times
from aecoc_nb._tables.cells import NUMERIC_NA_VALUES
from aecoc_nb._tables.columns import FLAGS, ColumnType, DistinctCells, fold_case
from aecoc_nb._tables.numerals import PLAIN_MARKS, Marks, find_better_marks
from aecoc_nb._tables.support import MIN_SUPPORT
from aecoc_nb._tables.times import DATE_KINDS

MAX_SAMPLED = 300  # of a column's values; parsing a date is slow
TIME_PARSERS: dict[str, Callable[[str], object]] = {
    "durations": times.parse_duration,
    "dates": times.parse_date,
}
MIN_TIME_SHARE = 0.8  # of the values with digits; some version numbers read as dates by chance


def sample_evenly(n_items: int) -> slice:
    """Return a slice that takes up to `MAX_SAMPLED` evenly spaced items from a sequence."""
    return slice(None, None, 1 + n_items // MAX_SAMPLED)


def are_flags(texts: Sequence[str]) -> bool:
    """Return whether every text is a spelling of true or false, such as `yes`, `F` or `0`."""
    spellings = {text.lower() for text in texts}
    letters = {word for word in spellings if len(word) == 1 and word.isalpha()}
    return spellings <= FLAGS.keys() and len(letters) <= 2  # T, F and N are three categories


def infer_time_kind(texts: Sequence[str]) -> str | None:
    """Return "dates" or "durations" if most of the texts parse as such, and otherwise None."""
    sample = texts[sample_evenly(len(texts))]
    n_with_digits = sum(bool(re.search(r"\d", text)) for text in sample)
    candidates = [text for text in sample if not text.isdecimal()]  # 20240319 is a number
    for kind, parse in TIME_PARSERS.items():
        n_parsed = sum(parse(text) is not None for text in candidates)
        if 2 * n_parsed > len(sample) and n_parsed >= MIN_TIME_SHARE * n_with_digits:
            return kind
    return None


def infer_date_type(column: pd.Series, kind: str) -> ColumnType:
    """Infer a date column's order of day and month, time zone, and century for two-digit years."""
    order = DATE_KINDS[kind]
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind != "M":
        order = order or columns.resolve_date_order(DistinctCells(column))
    moments, known = [], column.dropna()
    for cell in known.iloc[sample_evenly(len(known))].tolist():
        moment = cell if isinstance(cell, datetime) else times.parse_date(str(cell).strip(), order)
        if moment:
            moments.append(moment)
    years, zone = [moment.year for moment in moments], times.infer_time_zone(moments)
    first_year = times.choose_century_start(years, datetime.now().year)
    return ColumnType(f"{order} dates" if order else "dates", zone, first_year)


CODE = re.compile(r"[A-Z][^a-z]*\d[^a-z]*|\d+(\.\d+){2,}")
MAX_LEVELS = 20  # with more, they are measurements that were typed with their unit
MAX_WORD_SHARE = 0.1  # of the rows, in a column of numbers that has more distinct words
MAX_MISTYPED_SHARE = 0.02  # of the distinct values; up to here, codes are taken for typing mistakes


def are_numbers(distinct: DistinctCells, counts: Array, marks: Marks | None) -> bool:
    """Return whether a column is numeric despite any words, from each distinct cell's count of rows.

    It is if it has as many distinct numbers as words, or if few rows have a word. So a mistyped
    number never turns a measurement into categories. There are two exceptions. Levels are a few
    values in several units, such as `30 s` and `5 min`, whose numbers are in no order. Codes, such
    as `V45` or `8.3.4`, show that the numerals beside them are codes too.
    """
    marks = marks or PLAIN_MARKS
    marks = next(iter(find_better_marks([one for one in distinct.quantities if one], marks)), marks)
    units, word_counts = [], {}
    for number, word, count in zip(*columns.parse_cells(distinct, marks), counts, strict=True):
        if not isnan(number):
            units.append(word)
        elif word:
            word_counts[word] = count
    n_distinct = len(units) + len(word_counts)

    code_counts = [count for word, count in word_counts.items() if CODE.fullmatch(word)]
    has_many_codes = len(code_counts) > max(1, MAX_MISTYPED_SHARE * n_distinct)
    are_codes = has_many_codes and sum(code_counts) >= MIN_SUPPORT
    are_levels = n_distinct <= MAX_LEVELS and all(units) and len(set(units)) > 1
    if not units or are_codes or are_levels:
        return False
    has_few_words = sum(word_counts.values()) < MAX_WORD_SHARE * counts.sum()
    return len(units) >= len(word_counts) or (len(units) > 1 and has_few_words)


MAX_CATEGORIES = 50  # features for one column, so that it cannot crowd out the others
WORD = re.compile(r"[^\W\d_]+")
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")  # Thai, Lao, kana and Han
MAX_NAME_LENGTH = 4  # characters, in those scripts; a longer run is a phrase
MAX_NAME_WORDS = 10  # of a category, such as a job title; a longer phrase is a sentence


def tokenize(text: str, unspaced: re.Pattern[str] = UNSPACED) -> list[str]:
    """List a text's distinct words, in lower case and sorted.

    In a script without spaces, such as Chinese, the words are character unigrams and bigrams.
    """
    words = set()
    if not text.isascii():
        for run in unspaced.findall(text):
            words |= {*run, *(run[k : k + 2] for k in range(len(run) - 1))}
        text = unspaced.sub(" ", text)
    return sorted(words.union(WORD.findall(text.casefold())))


def is_phrase(text: str) -> bool:
    """Return whether a text has several words."""
    has_spaced_words = " " in text and len(WORD.findall(text)) > 1
    return has_spaced_words or sum(map(len, UNSPACED.findall(text))) > MAX_NAME_LENGTH


def infer_string_kind(counts: Counter[str]) -> str:
    """Return "text", "ids" or "categories" for a column of strings, from its value counts.

    Values are text if they are phrases, their words tell them apart, and they are either too rare
    to be categories, or many and long, or many and made of few words. `Branch no 17` is a category,
    since its words are those of every other branch.
    """
    n_rows = counts.total()
    n_rare = sum(count for count in counts.values() if count < MIN_SUPPORT)
    are_rare = n_rows >= ids.MIN_IDS and 2 * n_rare > n_rows
    are_many = len(counts) > MAX_CATEGORIES
    sample = list(counts)[sample_evenly(len(counts))]
    if (are_rare or are_many) and 2 * sum(map(is_phrase, sample)) > len(sample):
        word_sets = {frozenset(tokenize(text)) for text in sample}
        differ_by_words = len(word_sets) > min(len(sample) / 2, MAX_LEVELS)
        share_words = len(frozenset().union(*word_sets)) < len(counts)
        are_long = 2 * sum(len(text.split()) > MAX_NAME_WORDS for text in sample) > len(sample)
        if differ_by_words and (are_rare or share_words or are_long):
            return "text"
    return "ids" if ids.are_nearly_unique(len(counts), n_rows) else "categories"


def infer_kind(column: pd.Series, marks: Marks | None, weights: Array | None = None) -> str:
    """Infer a column's kind from its cells.

    A useless one is "empty", "constant", "ids", or "placeholders" if it has only `NA` and its like.
    """
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if not is_categorical and (floats := columns.try_floats(column, marks)) is not None:
        return "empty" if np.isnan(floats).all() else "numbers"
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        if not column.count():
            return "empty"
        return "durations" if column.dtype.kind == "m" else "dates"

    distinct = DistinctCells(column)
    weights = np.bincount(distinct.positions, weights)
    texts = distinct.texts()
    known = [text for text in texts if text.lower() not in NUMERIC_NA_VALUES]
    if not any(texts):
        return "empty"
    if not known and not is_categorical:
        return "placeholders"
    if are_flags(known) and not all(map(str.isdecimal, known)):
        return "flags"
    if not is_categorical and (kind := infer_time_kind(known)):
        return kind
    if not is_categorical and are_numbers(distinct, weights, marks):
        return "numbers"
    if len(set(texts)) == 1:
        return "constant"
    counts: Counter[str] = Counter()
    for text, weight in zip(texts, weights, strict=True):
        if text.lower() not in NUMERIC_NA_VALUES:
            counts[fold_case(text)] += weight
    return "categories" if is_categorical else infer_string_kind(counts)


def infer_number_kind(column: pd.Series) -> str:
    """Infer whether a column holds plain, decimal-comma or decimal-point numbers."""
    if columns.try_floats(column, None) is not None:
        return "numbers"
    marks = columns.resolve_marks(DistinctCells(column), None)
    if marks == PLAIN_MARKS:
        return "numbers"
    return "decimal-comma numbers" if marks.decimal == "," else "decimal-point numbers"
