"""How much evidence each row is, for what an encoder stores."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from aecoc_nb._base.anonymising import MIN_GROUP_ROWS
from aecoc_nb._base.duplicates import are_equal_by_chance, hash_rows
from aecoc_nb._base.inputs import as_sample_weights, check_length
from aecoc_nb._base.types import Array, WeightsLike

MIN_SUPPORT = MIN_GROUP_ROWS  # that anything stored must rest on


class Support(NamedTuple):
    """What each row counts toward `MIN_SUPPORT`."""

    counts: Array  # (N,) for categories, gaps, medians and scales
    is_distinct: Array  # (N,) whether it is the first of its copies; only these count for words

    def take(self, rows: Array) -> Self:
        return self._replace(counts=self.counts[rows], is_distinct=self.is_distinct[rows])


def comparable(table: pd.DataFrame) -> Array:
    """Floats that are equal where the cells are."""
    floats = np.empty(table.shape)
    for k, (_, column) in enumerate(table.items()):
        if column.dtype == float:
            floats[:, k] = np.nan_to_num(column.to_numpy(), nan=np.finfo(float).min)
        else:
            cells = column.map(str) if column.dtype.kind == "O" else column  # a list has no hash
            floats[:, k] = pd.factorize(cells)[0]
    return floats


def repeats_in_large_classes(hashes: Array, labels: Array) -> bool:
    """Whether, in each class of at least half the largest's size, most rows have an equal somewhere."""
    sizes = np.bincount(labels)
    n_repeated = np.bincount(labels, pd.Index(hashes).duplicated(keep=False))
    is_large = 2 * sizes >= sizes.max()
    return bool((2 * n_repeated > sizes)[is_large].all())


def row_support(
    table: pd.DataFrame, y: object = None, sample_weight: WeightsLike = None
) -> Support:
    weights = as_sample_weights(sample_weight, len(table))
    used = np.flatnonzero(weights)
    if not len(used):
        raise ValueError("All sample weights are zero. Give some rows a weight above zero.")
    labels = np.zeros(len(table), dtype=int)
    if y is not None:
        targets = pd.DataFrame(np.asarray(y))
        labels, _ = pd.factorize(hash_rows(comparable(targets)))
        check_length(labels, len(table))

    X, labels = comparable(table)[used], labels[used]
    hashes = hash_rows(X)
    firsts = np.flatnonzero(~pd.Index(hashes + labels.astype(np.uint64)).duplicated())
    is_distinct = np.zeros(len(table), dtype=bool)
    is_distinct[used[firsts]] = True

    measurements = table.iloc[used[firsts]].select_dtypes("number")
    has_fine_measurement = bool((2 * measurements.nunique() > len(firsts)).any())
    is_coarse = (
        len(firsts) > 1
        and repeats_in_large_classes(hashes, labels)
        and (not has_fine_measurement or are_equal_by_chance(X, hashes, firsts))
    )
    if is_coarse:
        return Support(np.where(weights > 0, np.maximum(weights, 1), 0), is_distinct)
    return Support(is_distinct.astype(float), is_distinct)
