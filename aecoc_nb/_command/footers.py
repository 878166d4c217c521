"""Tell the totals, units and remarks below a new table from its last records."""

# A labelled table loses such rows for want of a class. A table to be predicted has no such check.
# To leave out a record is worse than to predict a total, so one sign alone is never enough.

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._tables.cells import Batches, normalise_cell
from aecoc_nb._tables.columns import NUMBER_KINDS, WORD_KINDS, TypedColumn
from aecoc_nb._tables.features import CategoryColumnEncoder, ColumnEncoder, NumberColumnEncoder
from aecoc_nb._tables.headers import is_placeholder
from aecoc_nb._tables.kinds import is_phrase
from aecoc_nb._tables.typed import TypedTable

MAX_FOOTER_ROWS = 5  # a blank, a total, an average, the units and a source
TOTAL_LABEL = re.compile(r"(?i)((grand |sub-?)?totals?|sum|average|mean):?")
TOTAL_TOLERANCE = 1e-3  # relative; a total is often rounded
MIN_TERMS = 3  # other than zero, in a sum; a record often equals the sum of fewer by chance


def mark_last_batch(batches: Batches) -> Iterator[tuple[pd.DataFrame, bool]]:
    """Yield each batch with whether it is the last, moving rows so that the last has any footer."""
    cells = next(batches)
    for following in batches:
        if len(following) > MAX_FOOTER_ROWS:
            yield cells, False
            cells = following
        else:
            cells = pd.concat([cells, following])
    yield cells, True


def is_known_word(encoder: ColumnEncoder | None, text: str) -> bool:
    """Return whether a text is a category of a model's column, or a usual word among its numbers."""
    if is_placeholder(text):
        return False
    if isinstance(encoder, CategoryColumnEncoder):
        return encoder.index.position(text) >= 0
    return isinstance(encoder, NumberColumnEncoder) and text in encoder.levels


def is_units(filled: pd.Series, features: list[TypedColumn]) -> bool:
    """Return whether a row has words in place of all its numbers, given its cells that are filled."""
    numeric = [column for column in features if column.kind not in WORD_KINDS]
    if any(np.isfinite(column.numbers[0]) for column in numeric):
        return False
    words = [word for column in numeric if not is_placeholder(word := column.texts()[0])]
    # A record with an id may have one word, such as `refused`, throughout.
    return len(set(words)) > 1 or len(words) == len(filled)


def is_remark(filled: pd.Series, above: pd.DataFrame, features: list[TypedColumn]) -> bool:
    """Return whether a row is one phrase, such as a source, under a first column that has none."""
    if list(filled.index) != [above.columns[0]] or not is_phrase(str(filled.iloc[0])):
        return False
    has_text = any(column.kind == "text" and column.texts()[0] for column in features)
    return not has_text and not any(is_phrase(str(cell)) for cell in above.iloc[:, 0])


class FooterFinder:
    """The running totals of a table's batches, by which the rows below its records are found."""

    def __init__(self, encoders: Mapping[str, ColumnEncoder]) -> None:
        self.encoders = encoders
        self.totals: dict[str, Array] = {}

    def add_up(self, table: TypedTable) -> dict[str, Array]:
        """Return each numeric column's sum, count and count of non-zeros, with these rows added."""
        totals = {}
        for name, column in table.columns.items():
            if column.kind in (*NUMBER_KINDS, "flags"):
                known = column.numbers[~np.isnan(column.numbers)]
                found = np.array([known.sum(), len(known), np.count_nonzero(known)])
                totals[name] = self.totals.get(name, 0) + found
        return totals

    def add(self, table: TypedTable) -> None:
        """Add a batch of records to the running totals."""
        self.totals = self.add_up(table)

    def is_total(self, filled: pd.Series, row: TypedTable, records: TypedTable) -> bool:
        """Return whether a row has two signs of a total: a label, missing values, or column sums."""
        n_numbers = n_sums = n_summaries = 0
        for name, (total, count, n_terms) in self.add_up(records).items():
            number = row.columns[name].numbers[0]
            if n_terms and not np.isnan(number):
                is_sum, is_mean = np.isclose(number, [total, total / count], TOTAL_TOLERANCE, 0)
                n_numbers += 1
                n_sums += bool(is_sum and n_terms >= MIN_TERMS)
                n_summaries += bool(is_sum or is_mean)
        has_missing = any(column.is_missing()[0] for column in row.columns.values())
        if any(TOTAL_LABEL.fullmatch(str(cell)) for cell in filled):
            return has_missing or n_summaries > 0
        return 2 * n_sums > n_numbers and n_sums + has_missing > 1

    def is_footer(self, cells: pd.DataFrame, table: TypedTable, row: int, start: int) -> bool:
        """Return whether the row at a position is no record, if the records end before `start`."""
        values = cells.iloc[row].map(normalise_cell)
        filled, typed = values[~values.map(is_placeholder)], table[row : row + 1]
        features = list(typed.columns.values())
        if any(is_known_word(self.encoders.get(one.name), one.texts()[0]) for one in features):
            return False
        return (
            is_units(filled, features)
            or is_remark(filled, cells.iloc[:start].tail(MAX_FOOTER_ROWS), features)
            or self.is_total(filled, typed, table[:start])
        )

    def count_records(self, cells: pd.DataFrame, table: TypedTable) -> int:
        """Count the rows of a table's last batch that come before any totals, units or remarks."""
        n_rows = len(cells)
        if cells.shape[1] == 1:  # a lone cell cannot be told from a record
            return n_rows
        for start in range(max(1, n_rows - MAX_FOOTER_ROWS), n_rows):
            if all(self.is_footer(cells, table, row, start) for row in range(start, n_rows)):
                # If the row above looks the same, that is how this table's records are written.
                return n_rows if self.is_footer(cells, table, start - 1, start - 1) else start
        return n_rows
