"""Weigh each row as evidence for the categories, words and medians that an encoder stores."""

# A surname that one person has may point to that person, so a category or a word is stored only if
# three cases have it. A case is a row with its duplicates, its near duplicates and the rest of its
# group. A row of weight 0 does not count at all.
#
# In a coarse table, such as one column of 200 shops, equal rows are separate customers. There every
# row counts, and a weight of 3 counts as three rows.

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from aecoc_nb._base.anonymising import MIN_GROUP_ROWS
from aecoc_nb._base.cases import MAX_SMALL_CASE_ROWS, RelatedRows, count_cases, find_related_rows
from aecoc_nb._base.duplicates import hash_rows, number_pairs
from aecoc_nb._base.rows import LabelledRows
from aecoc_nb._base.types import Array, Matrix
from aecoc_nb._tables.columns import TypedColumn, fold_case

MIN_SUPPORT = MIN_GROUP_ROWS  # cases that anything stored must rest on


class Support(NamedTuple):
    """How much each row counts toward the `MIN_SUPPORT` cases that a stored value needs."""

    counts: Array  # (N,) for categories, missing values, medians and scales; 0 for a duplicate
    is_distinct: Array  # (N,) whether it is the first of its equal rows; words count only these
    related: RelatedRows

    @classmethod
    def of_unrelated_rows(cls, n_rows: int) -> Self:
        """Build the support of rows that each count as one case."""
        own_numbers = np.arange(n_rows)
        return cls(np.ones(n_rows), np.ones(n_rows, bool), RelatedRows(own_numbers, own_numbers))

    def take(self, rows: Array) -> Self:
        """Select, for some rows, how much each counts towards the minimum for storing a value."""
        return type(self)(self.counts[rows], self.is_distinct[rows], self.related.take(rows))

    def join_groups(self, groups: Array | None) -> Self:
        """Return a copy in which each group counts once, unless they are too few to store anything."""
        if groups is None or len(np.unique(groups)) < MIN_SUPPORT:
            return self
        return self._replace(related=self.related.join_groups(groups))

    def weigh(self, values: Array | Sequence[str]) -> Array:
        """Weigh the rows so that a value's total reaches `MIN_SUPPORT` only if so many cases have it."""
        if np.bincount(self.related.cases).max(initial=0) == 1:  # each row is a case of its own
            return self.counts
        codes, _ = pd.factorize(pd.Series(values, dtype=getattr(values, "dtype", object)))
        pairs = np.where(self.counts > 0, number_pairs(self.related.cases, codes), -1)
        once_per_case = self.counts * ~pd.Index(pairs).duplicated()
        has_enough = np.bincount(codes, once_per_case) >= MIN_SUPPORT
        return np.where(has_enough[codes], self.counts, once_per_case)

    def is_enough(self, is_chosen: Array) -> bool:
        """Return whether the rows of a mask come from `MIN_SUPPORT` cases or more."""
        return bool(self.weigh(is_chosen)[is_chosen].sum() >= MIN_SUPPORT)

    def find_common_tokens(self, token_counts: Matrix) -> Array:
        """Return a mask of the tokens that enough cases have, from the distinct rows' token counts."""
        return count_cases(token_counts, self.related.cases[self.is_distinct]) >= MIN_SUPPORT


def list_comparable_values(column: TypedColumn) -> list[Array]:
    """List arrays of numbers that are equal where a column's cells are: its numbers, and its texts.

    Free text also gives each of its halves. It then weighs as several columns, as it should,
    since two long texts are never equal by chance.
    """
    parts = [np.nan_to_num(column.numbers, nan=np.finfo(float).min)]
    if column.text is None:
        return parts
    positions, texts = pd.factorize(column.text)
    spellings = [[fold_case(text) for text in texts]]
    if column.kind == "text":
        first_halves = [text[: len(text) // 2] for text in texts]
        spellings = [list(texts), first_halves, [text[len(text) // 2 :] for text in texts]]
    # 52 bits of a hash fit in a float, and do not depend on the order of the rows.
    hashes = [pd.util.hash_array(np.array(one, object)) >> np.uint64(12) for one in spellings]
    has_numbers = not np.isnan(column.numbers).all()
    return (parts if has_numbers else []) + [one[positions].astype(float) for one in hashes]


def are_large_classes_repeated(hashes: Array, labels: Array) -> bool:
    """Return whether most rows have an equal, in every class at least half the largest's size.

    That marks a coarse table, since an oversampler leaves the largest class without duplicates.
    """
    sizes = np.bincount(labels)
    n_repeated = np.bincount(labels, pd.Index(hashes).duplicated(keep=False))
    is_large = 2 * sizes >= sizes.max()
    return bool((2 * n_repeated > sizes)[is_large].all())


def is_lookup_table(columns: Sequence[TypedColumn], hashes: Array, labels: Array) -> bool:
    """Return whether a table is only categories, with too many equal rows for them to be one case.

    A shop's town and manager follow from the shop, so more such columns make its rows no rarer.
    `find_related_rows` cannot see that: to it, a hashed category looks like a repeated text.
    """
    if any(column.kind not in ("categories", "flags", "constant") for column in columns):
        return False
    in_largest_class = hashes[labels == np.bincount(labels).argmax()]
    n_kinds = len(np.unique(in_largest_class))
    return len(np.unique(hashes)) > 1 and len(in_largest_class) > MAX_SMALL_CASE_ROWS * n_kinds


def compute_support(columns: Sequence[TypedColumn], labels: Array, weights: Array) -> Support:
    """Find the related rows of some typed columns, and how much each row counts as evidence.

    The labels are numbered from 0, and every weight is above 0.
    """
    values = [one for column in columns for one in list_comparable_values(column)]
    X = np.column_stack(values or [np.arange(len(labels))])
    hashes = hash_rows(X)
    if is_lookup_table(columns, hashes, labels):
        related = Support.of_unrelated_rows(len(X)).related
    else:
        related = find_related_rows(LabelledRows(X, np.unique(labels), labels, weights))
    is_first = related.is_original
    is_distinct = is_first & ~pd.Index(hashes + labels.astype(np.uint64)).duplicated()
    # Unless the table is thoroughly coarse, count equal rows once even if chance could explain them.
    # That is stricter than the folds are, since here a wrong guess stores one person's address.
    if is_distinct.sum() > 1 and are_large_classes_repeated(hashes[is_first], labels[is_first]):
        return Support(is_first * np.maximum(weights, 1), is_distinct, related)
    return Support(is_distinct.astype(float), is_distinct, related)
