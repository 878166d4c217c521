"""Diagnostics for the HTML report: calibration, doubtful labels, and observed rates by value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import kl_div
from scipy.stats import chi2
from sklearn.preprocessing import MultiLabelBinarizer

from aecoc_nb._base.types import Array
from aecoc_nb._command.probabilities import ProbabilitySummary
from aecoc_nb._command.spreadsheets import format_cell
from aecoc_nb._decisions.doubtful_labels import find_doubtful_labels
from aecoc_nb._decisions.styling import MAX_LABELS
from aecoc_nb._tables.columns import TypedColumn, normalise_category
from aecoc_nb._tables.kinds import tokenize
from aecoc_nb._tables.support import MIN_SUPPORT
from aecoc_nb._tables.typed import TypedTable

MAX_CALIBRATION_ERROR = 0.05  # that is always tolerated, since it changes few decisions
MAX_STANDARD_ERRORS = 3  # and not two, since each of several bins is tested
N_RANGES = 5  # into which numbers and dates are cut: enough to show a bend
MAX_VALUES_SHOWN = 7  # of a column
MAX_VALUES_COUNTED = 1_000  # a column's commonest; each takes a count for every class
MAX_P_VALUE = 0.05  # that any column of a table stands out by chance


def compute_calibration_bins(
    probabilities: Array, outcomes: Array, edges: list[float], groups: Array | None
) -> pd.DataFrame:
    """Bin predicted probabilities, and compare each bin's mean with the observed frequency.

    The result has a row for each bin that is not empty.

    If the probabilities are right, they give the variance of a bin's count of events. Independent
    rows add their variances. Rows of one group may all go one way, so they add standard deviations.
    """
    rows = pd.DataFrame({"predicted": probabilities, "observed": outcomes})
    rows["group"] = np.arange(len(rows)) if groups is None else groups
    rows["sd"] = np.sqrt(np.maximum(probabilities * (1 - probabilities), 0))
    by_bin = rows.groupby(np.digitize(probabilities, edges))
    bins = by_bin[["predicted", "observed"]].mean().assign(n_rows=by_bin.size())
    bins["low"], bins["high"] = pd.Series([0, *edges]), pd.Series([*edges, 1])
    count_sd = [np.linalg.norm(in_bin.groupby("group")["sd"].sum()) for _, in_bin in by_bin]
    # One row more is allowed, since one row is no evidence.
    margins = (MAX_STANDARD_ERRORS * np.array(count_sd) + 1) / bins["n_rows"]
    bins["error"] = (bins["predicted"] - bins["observed"]).abs()
    return bins.assign(is_miscalibrated=bins["error"] > np.maximum(margins, MAX_CALIBRATION_ERROR))


def find_doubtful_rows(labels: Array, probabilities: ProbabilitySummary) -> Array:
    """Return the positions of the rows that may be mislabelled, with the least likely label first.

    A label is judged beside the others of its class. Many classes are judged as one, since each has
    too few rows to show what is usual.
    """
    two_sides = np.column_stack([probabilities.of_label, probabilities.of_other_labels])
    is_apart = np.zeros(len(labels), dtype=bool)
    pools = labels if len(np.unique(labels)) <= MAX_LABELS else np.zeros_like(labels)
    for rows in pd.Series(pools).groupby(pools).indices.values():
        is_apart[rows[find_doubtful_labels(np.zeros_like(rows), two_sides[rows])]] = True
    doubtful = np.flatnonzero(is_apart & (probabilities.likeliest[:, 0] != labels))
    return doubtful[probabilities.of_label[doubtful].argsort(kind="stable")]


def format_value(value: object, kind: str) -> str:
    """Format a number, a flag or a date for a reader, with at most four decimals that count."""
    if kind == "flags":
        return "yes (1)" if value else "no (0)"
    if isinstance(value, float):
        return np.format_float_positional(value, 4, fractional=bool(abs(value) >= 1), trim="-")
    return format_cell(value)


def bin_column(column: TypedColumn) -> tuple[Array, list[str]]:
    """Give each row of a column a bin's name, and list the names in the order in which to show them.

    Numbers and dates are cut into ranges of similar size, unless they have few values. Each category,
    or word among numbers, is a bin under its first spelling. The missing values are one too.
    """
    words = pd.Series(column.texts(), dtype=object).replace("", "(missing)")
    bins = words.groupby(words.map(normalise_category)).transform("first").to_numpy(copy=True)
    rows = np.flatnonzero(~np.isnan(column.numbers))
    values = column._replace(text=None).to_series().iloc[rows].set_axis(rows)
    ranks = pd.Series(column.numbers[rows], rows).rank(pct=True)  # equal values stay together
    ranges = np.ceil(N_RANGES * ranks) if ranks.nunique() > MAX_VALUES_SHOWN else ranks
    names = []
    for _, in_range in values.groupby(ranges):
        ends = (format_value(end, column.kind) for end in (in_range.min(), in_range.max()))
        names.append(" to ".join(dict.fromkeys(ends)))
        bins[in_range.index] = names[-1]
    return bins, list(dict.fromkeys([*names, *sorted(set(bins))]))


def count_by_value(column: TypedColumn, labels: Array, cases: Array) -> pd.DataFrame:
    """Count the rows of each class that have each value of a column, as values × classes.

    A text's values are its words. A value of under `MIN_SUPPORT` cases is left out, since it would
    show nothing but those cases.
    """
    names: Sequence[str] | None = None
    if column.kind == "text":
        values = list(map(tokenize, column.texts()))
    else:
        bins, names = bin_column(column)
        values = bins[:, None].tolist()
    binarizer = MultiLabelBinarizer(classes=names, sparse_output=True)
    has_value = sparse.csr_array(binarizer.fit_transform(values).T)

    def count_by(codes: Array) -> sparse.csr_array:
        return has_value @ sparse.csr_array((np.ones_like(codes), (np.arange(len(codes)), codes)))

    n_cases = pd.Series((count_by(cases) > 0).sum(axis=1))
    kept = np.sort(n_cases[n_cases >= MIN_SUPPORT].nlargest(MAX_VALUES_COUNTED).index)
    return pd.DataFrame(count_by(labels)[kept].toarray(), binarizer.classes_[kept])


class TellingColumn(NamedTuple):
    """A column whose values have different shares of the classes, with the counts that show it."""

    name: str
    is_text: bool
    counts: pd.DataFrame  # the values that stand out most × classes
    n_values: int  # that were counted
    deviance: float  # of those counts from what the table's own shares would give


def find_telling_columns(table: TypedTable, labels: Array, cases: Array) -> list[TellingColumn]:
    """List the columns that each tell the classes apart by themselves, the most telling first.

    A column needs one value whose rows differ from the rest, by a G-test with Bonferroni's correction.
    The order is by deviance, which is proportional to mutual information. No model or seed has a say.
    """
    sizes, telling = np.bincount(labels), []
    for name, column in table.columns.items():
        counts = count_by_value(column, labels, cases)
        observed = counts.to_numpy()
        expected = np.outer(observed.sum(axis=1) / len(labels), sizes)
        deviances = 2 * kl_div(observed, expected).sum(axis=1)
        of_the_rest = 2 * kl_div(sizes - observed, sizes - expected).sum(axis=1)
        p_value = chi2.sf((deviances + of_the_rest).max(initial=0), len(sizes) - 1)
        if len(counts) and p_value * len(counts) * len(table.columns) < MAX_P_VALUE:
            shown = np.sort(np.argsort(-deviances, kind="stable")[:MAX_VALUES_SHOWN])
            is_text, deviance = column.kind == "text", deviances[shown].sum()
            telling.append(TellingColumn(name, is_text, counts.iloc[shown], len(counts), deviance))
    return sorted(telling, key=lambda column: -column.deviance)
