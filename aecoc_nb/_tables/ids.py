"""Which columns of numbers only tell the rows apart."""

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
ID_SHARE = 0.9  # of ids differ, or follow on, at least: a few rows may be repeated or deleted


def hardly_repeat(n_distinct: int, n_rows: float) -> bool:
    return bool(n_rows >= MIN_IDS and n_distinct > ID_SHARE * n_rows)


def is_row_index(name: str, numbers: Array) -> bool:
    """Tables that were joined repeat theirs, and shuffled ones have it in no order."""
    if name not in UNNAMED_FIRST or (numbers % 1 != 0).any():
        return False
    return bool(len(pd.unique(numbers)) == len(numbers) or np.mean(np.diff(numbers) == 1) > 0.5)


def are_row_ids(name: str, numbers: Array) -> bool:
    known = numbers[np.isfinite(numbers)]
    if (known != known.round()).any() or not hardly_repeat(len(pd.unique(known)), len(known)):
        return False
    steps = np.diff(known)
    counts_the_rows = max(np.mean(steps == 1), np.mean(steps == -1)) > ID_SHARE
    return bool(counts_the_rows or ID_NAME.search(name) or NUMBERING_NAME.search(name))
