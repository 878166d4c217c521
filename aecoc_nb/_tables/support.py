"""Weigh each row as evidence for the categories, words and medians that an encoder stores."""

# A surname that one row has may point to a person, so a category or a word is stored only if three
# rows have it. An oversampler would defeat that by repeating the row. So duplicates count once, and
# a row of weight 0 not at all.
#
# But in a coarse table, such as one column of 200 shops, equal rows are separate customers. There
# every row counts, and a weight of 3 counts as three rows.

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from aecoc_nb._base.anonymising import MIN_GROUP_ROWS
from aecoc_nb._base.duplicates import are_equal_by_chance, hash_rows
from aecoc_nb._base.inputs import as_sample_weights, check_length
from aecoc_nb._base.types import Array, WeightsLike

MIN_SUPPORT = MIN_GROUP_ROWS  # rows that anything stored must rest on


class Support(NamedTuple):
    """How much each row counts toward the `MIN_SUPPORT` rows that a stored value needs."""

    counts: Array  # (N,) for categories, missing values, medians and scales
    is_distinct: Array  # (N,) whether it is the first of its duplicates; words count only these

    def take(self, rows: Array) -> Self:
        """Select, for some rows, how much each counts towards the minimum for storing a value."""
        return self._replace(counts=self.counts[rows], is_distinct=self.is_distinct[rows])


def factorize_cells(table: pd.DataFrame) -> Array:
    """Convert a table of any dtypes to floats that are equal exactly where its cells are equal."""
    floats = np.empty(table.shape)
    for k, (_, column) in enumerate(table.items()):
        if column.dtype == float:
            floats[:, k] = np.nan_to_num(column.to_numpy(), nan=np.finfo(float).min)
        else:
            cells = column.map(str) if column.dtype.kind == "O" else column  # a list has no hash
            floats[:, k] = pd.factorize(cells)[0]
    return floats


def are_large_classes_repeated(hashes: Array, labels: Array) -> bool:
    """Return whether most rows have a duplicate, in every class at least half the largest's size.

    That marks a coarse table, since an oversampler leaves the largest class without duplicates.
    """
    sizes = np.bincount(labels)
    n_repeated = np.bincount(labels, pd.Index(hashes).duplicated(keep=False))
    is_large = 2 * sizes >= sizes.max()
    return bool((2 * n_repeated > sizes)[is_large].all())


def compute_support(
    table: pd.DataFrame, y: object = None, sample_weight: WeightsLike = None
) -> Support:
    """Count each row's weight towards the three rows needed to store a category, word or median.

    Duplicates count once, unless the table is so coarse that separate samples are often equal.
    """
    weights = as_sample_weights(sample_weight, len(table))
    used = np.flatnonzero(weights)
    if not len(used):
        raise ValueError("All sample weights are zero. Give some rows a weight above zero.")
    labels = np.zeros(len(table), dtype=int)
    if y is not None:
        targets = pd.DataFrame(np.asarray(y))
        labels, _ = pd.factorize(hash_rows(factorize_cells(targets)))
        check_length(labels, len(table))

    X, labels = factorize_cells(table)[used], labels[used]
    hashes = hash_rows(X)
    firsts = np.flatnonzero(~pd.Index(hashes + labels.astype(np.uint64)).duplicated())
    is_distinct = np.zeros(len(table), dtype=bool)
    is_distinct[used[firsts]] = True

    # If some measurement tells the rows apart, equal rows must also be likely by chance.
    measurements = table.iloc[used[firsts]].select_dtypes("number")
    has_fine_measurement = bool((2 * measurements.nunique() > len(firsts)).any())
    is_coarse = (
        len(firsts) > 1
        and are_large_classes_repeated(hashes, labels)
        and (not has_fine_measurement or are_equal_by_chance(X, hashes, firsts))
    )
    if is_coarse:
        return Support(np.where(weights > 0, np.maximum(weights, 1), 0), is_distinct)
    return Support(is_distinct.astype(float), is_distinct)
