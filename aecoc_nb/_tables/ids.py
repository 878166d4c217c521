"""Recognise the columns of numbers that only tell the rows apart."""

# A row id is the commonest leak: in a file sorted by class it predicts the label perfectly, and on
# new rows it misleads. But an income may also be whole, distinct and sorted. So nearly unique
# integers are left out only if they are named as ids are, or count the rows.

import re

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])"  # customer_id, id_client
    r"|[a-z]I[dD]$|^id[A-Z]"  # customerId, idClient
    r"|(?i:[a-z]{3}[^aou]id$)"  # CUSTOMERID, but not prepaid, liquid or valid
)
NUMBERING_NAME = re.compile(
    r"(?i:(^|[\W_])(number|no|nr|serial)\.?$|^(index|row)$)"  # customer_number
    r"|[a-z](Number|No|Nr)$"  # OrderNo
)
UNNAMED_FIRST = ("column 1", "Unnamed: 0")  # the second is pandas' name, once it has read one
MIN_IDS = 10  # fewer values may all differ, or count upward, by chance
MIN_ID_SHARE = 0.9  # of ids that differ, or follow on: a few rows may be repeated or deleted


def are_nearly_unique(n_distinct: int, n_rows: float) -> bool:
    """Return whether nearly every row has a value of its own, among enough rows to judge."""
    return bool(n_rows >= MIN_IDS and n_distinct > MIN_ID_SHARE * n_rows)


def is_row_index(name: str, numbers: Array) -> bool:
    """Return whether a column is the unnamed first one, in which pandas and R number the rows.

    Tables that were concatenated repeat their numbers, and shuffled ones have them in no order.
    """
    if name not in UNNAMED_FIRST or (numbers % 1 != 0).any():
        return False
    return bool(len(pd.unique(numbers)) == len(numbers) or np.mean(np.diff(numbers) == 1) > 0.5)


def is_row_id(name: str, numbers: Array, has_header: bool = True) -> bool:
    """Return whether a numeric column is a row index, or nearly unique integers that serve as ids."""
    if has_header and is_row_index(name, numbers):
        return True
    known = numbers[np.isfinite(numbers)]
    if (known != known.round()).any() or not are_nearly_unique(len(pd.unique(known)), len(known)):
        return False
    steps = np.diff(known)
    counts_the_rows = max(np.mean(steps == 1), np.mean(steps == -1)) > MIN_ID_SHARE
    return bool(counts_the_rows or ID_NAME.search(name) or NUMBERING_NAME.search(name))
