"""Which columns are numbers, flags, dates, categories or text, and which are of no use to a model."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from math import isnan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._tables import columns, ids, times
from aecoc_nb._tables.cells import NO_NUMBER, ReadOptions
from aecoc_nb._tables.columns import FLAGS, WORD_KINDS, Distinct, Reading, Values, without_case
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.numerals import PLAIN, Marks, better_marks
from aecoc_nb._tables.support import MIN_SUPPORT, Support
from aecoc_nb._tables.times import DATE_KINDS

N_TRIED = 300  # of a column's distinct values; parsing a date is slow
TIME_PARSERS: dict[str, Callable[[str], object]] = {
    "durations": times.parse_duration,
    "dates": times.parse_date,
}
TIME_SHARE = 0.8  # of the values with digits; some version numbers read as dates by chance


def sample_of(items: Any) -> Any:
    """Of a list or a Series, evenly spread."""
    return items[:: 1 + len(items) // N_TRIED]


def are_flags(texts: Sequence[str]) -> bool:
    spellings = {text.lower() for text in texts}
    letters = {word for word in spellings if len(word) == 1 and word.isalpha()}
    return spellings <= FLAGS.keys() and len(letters) <= 2  # T, F and N are three categories


def time_kind(texts: Sequence[str]) -> str | None:
    """Dates or durations, if most of the texts are."""
    tried = sample_of(texts)
    n_with_digits = sum(bool(re.search(r"\d", text)) for text in tried)
    tried_as_times = [text for text in tried if not text.isdecimal()]  # 20240319 is a number
    for kind, parse in TIME_PARSERS.items():
        n_read = sum(parse(text) is not None for text in tried_as_times)
        if 2 * n_read > len(tried) and n_read >= TIME_SHARE * n_with_digits:
            return kind
    return None


def date_reading(column: pd.Series, kind: str) -> Reading:
    """With the order, the zone and the century that the column shows."""
    order = DATE_KINDS[kind]
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind != "M":
        order = order or columns.settle_order(columns.distinct_cells(column))
    moments = []
    for cell in sample_of(column.dropna()).tolist():
        moment = cell if isinstance(cell, datetime) else times.parse_date(str(cell).strip(), order)
        if moment:
            moments.append(moment)
    first_year = times.first_year_for([moment.year for moment in moments], datetime.now().year)
    return Reading(f"{order} dates" if order else "dates", times.zone_of(moments), first_year)


CODE = re.compile(r"[A-Z][^a-z]*\d[^a-z]*|\d+(\.\d+){2,}")
MAX_LEVELS = 20  # with more, they are measurements that were typed with their unit
FEW_WORDS = 0.1  # of the rows
STRAY_CODES = 0.02  # of the distinct values; no more than this are taken for typing mistakes


def are_numbers(distinct: Distinct, counts: Array, marks: Marks | None) -> bool:
    """`counts` has the rows of each distinct cell."""
    quantities = columns.quantities_in(distinct)
    marks = marks or PLAIN
    marks = next(iter(better_marks([one for one in quantities if one], marks)), marks)
    units, word_counts = [], {}
    for cell, quantity, count in zip(distinct.cells, quantities, counts, strict=True):
        number, word = columns.number_and_word(cell, quantity, marks)
        if not isnan(number):
            units.append(word)
        elif word:
            word_counts[word] = count
    n_distinct = len(units) + len(word_counts)

    code_counts = [count for word, count in word_counts.items() if CODE.fullmatch(word)]
    are_codes = (
        len(code_counts) > max(1, STRAY_CODES * n_distinct) and sum(code_counts) >= MIN_SUPPORT
    )
    are_levels = n_distinct <= MAX_LEVELS and all(units) and len(set(units)) > 1
    if not units or are_codes or are_levels:
        return False
    has_few_words = sum(word_counts.values()) < FEW_WORDS * counts.sum()
    return len(units) >= len(word_counts) or (len(units) > 1 and has_few_words)


MAX_CATEGORIES = 50  # features for one column, so that it cannot crowd out the others
WORD = re.compile(r"[^\W\d_]+")
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")  # Thai, Lao, kana and Han
MAX_NAME_LENGTH = 4  # characters, in those scripts; a longer run is a phrase


def tokenize(text: str, unspaced: re.Pattern[str] = UNSPACED) -> list[str]:
    words = set()
    if not text.isascii():
        for run in unspaced.findall(text):
            words |= {*run, *(run[k : k + 2] for k in range(len(run) - 1))}
        text = unspaced.sub(" ", text)
    return sorted(words.union(WORD.findall(text.casefold())))


def is_phrase(text: str) -> bool:
    has_spaced_words = " " in text and len(WORD.findall(text)) > 1
    return has_spaced_words or sum(map(len, UNSPACED.findall(text))) > MAX_NAME_LENGTH


def kind_of_words(counts: Counter[str]) -> str:
    """`counts` has the rows of each distinct value."""
    n_rows = counts.total()
    n_rare = sum(count for count in counts.values() if count < MIN_SUPPORT)
    are_rare = n_rows >= ids.MIN_IDS and 2 * n_rare > n_rows
    are_many = len(counts) > MAX_CATEGORIES
    tried = sample_of(list(counts))
    if (are_rare or are_many) and 2 * sum(map(is_phrase, tried)) > len(tried):
        word_sets = {frozenset(tokenize(text)) for text in tried}
        differ_by_words = len(word_sets) > min(len(tried) / 2, MAX_LEVELS)
        share_words = len(frozenset().union(*word_sets)) < len(counts)
        if differ_by_words and (are_rare or share_words):
            return "text"
    return "ids" if ids.hardly_repeat(len(counts), n_rows) else "categories"


UNUSABLE = {
    "empty": "it has no values",
    "rare": "under three rows have a value",  # its median would give one away
    "ids": "it looks like a row id",
    "constant": "it is the same in every row",
}


def written_as(column: pd.Series, weights: Array, marks: Marks | None) -> str:
    """What the cells are written as: one of the plain kinds, or of the `UNUSABLE`."""
    is_declared = isinstance(column.dtype, pd.CategoricalDtype)
    if not is_declared and (floats := columns.as_floats(column, marks)) is not None:
        return "empty" if np.isnan(floats).all() else "numbers"
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        if not column.count():
            return "empty"
        return "durations" if column.dtype.kind == "m" else "dates"

    distinct = columns.distinct_cells(column)
    weights = np.bincount(distinct.positions, weights)
    texts = distinct.texts()
    known = [text for text in texts if text.lower() not in NO_NUMBER]
    if not known:
        return "empty"
    if are_flags(known) and not all(map(str.isdecimal, known)):
        return "flags"
    if not is_declared and (kind := time_kind(known)):
        return kind
    if not is_declared and are_numbers(distinct, weights, marks):
        return "numbers"
    if len(set(texts)) == 1:
        return "constant"
    counts: Counter[str] = Counter()
    for text, weight in zip(texts, weights, strict=True):
        if text.lower() not in NO_NUMBER:
            counts[without_case(text)] += weight
    return "categories" if is_declared else kind_of_words(counts)


def number_kind(column: pd.Series, marks: Marks | None) -> str:
    """Which of the `NUMBER_KINDS` the column shows. A file's marks are stated, and so need no kind."""
    if marks or columns.as_floats(column, marks) is not None:
        return "numbers"
    distinct = columns.distinct_cells(column)
    shown = columns.settle_marks(distinct, columns.quantities_in(distinct), None)
    if shown == PLAIN:
        return "numbers"
    return "decimal-comma numbers" if shown.decimal == "," else "decimal-point numbers"


class Examined(NamedTuple):
    reading: Reading  # its kind may be one of the `UNUSABLE`
    values: Values


def examine(
    column: pd.Series,
    support: Support,
    stated: str | None = None,
    file: ReadOptions | None = None,
) -> Examined:
    """How to read a column, and its values. Its rows are those that have support."""
    marks = columns.stated_marks(file) if file else None
    kind = stated or written_as(column, support.counts, marks)
    if kind in UNUSABLE:
        return Examined(Reading(kind), columns.read_values(column, Reading("categories")))
    try:
        if kind == "dates" and file and file.dates:
            kind = f"{file.dates} dates"
        if kind == "numbers":
            kind = number_kind(column, marks)
        reading = date_reading(column, kind) if kind in DATE_KINDS else Reading(kind)
        values = columns.read_values(column, reading, marks)
    except TableError as error:
        error.remedies += (Remedy("if these are codes", categorical=column.name),)
        raise

    is_known = ~np.isnan(values.numbers)
    if kind == "numbers" and not stated and values.text is None:
        has_names = file is None or file.header is not False
        is_index = has_names and ids.is_row_index(values.name, values.numbers)
        if is_index or ids.are_row_ids(values.name, values.numbers):
            return Examined(Reading("ids"), values)
        if np.isin(values.numbers[is_known], [0, 1]).all():
            reading = Reading("flags")
    evidence = support.counts if reading.kind == "flags" else support.is_distinct
    if kind not in WORD_KINDS and not is_known.all() and evidence[is_known].sum() < MIN_SUPPORT:
        reading = Reading("rare")
    return Examined(reading, values)
