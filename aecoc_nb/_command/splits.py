"""Split a table's rows for cross-validation: into shuffled folds, or by time."""

from itertools import pairwise

import numpy as np

from aecoc_nb._base.folds import N_FOLDS, make_folds
from aecoc_nb._base.rows import check_labelled_rows
from aecoc_nb._base.types import Array, Split
from aecoc_nb._command.labelled import Table
from aecoc_nb._tables.names import pluralise


def find_period_starts(times: Array, n_folds: int) -> Array:
    """Cut the times into `n_folds + 1` periods of similar size, and return the later ones' starts.

    Rows of one time are never parted, so ties may leave fewer periods.
    """
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) <= n_folds + 1:
        return distinct[1:]
    rows_before = np.cumsum(counts)[:-1]
    wanted = len(times) * np.arange(1, n_folds + 1) / (n_folds + 1)
    nearest = [np.abs(rows_before - n_rows).argmin() for n_rows in wanted]
    return np.unique(distinct[1:][nearest])


def split_by_time(table: Table, times: Array, n_folds: int) -> list[Split]:
    """Make one split for each period but the first, which trains on all the earlier rows."""
    splits = []
    for start, end in pairwise([*find_period_starts(times, n_folds), np.inf]):
        train = np.flatnonzero(times < start)
        test = np.flatnonzero((start <= times) & (times < end) & table.is_scored)
        can_learn = np.count_nonzero(np.bincount(table.labels[train]) > 1) > 1
        if can_learn and len(test):
            splits.append((train, test))
    if not splits:
        raise ValueError(
            "--time leaves nothing to test: no rows come after two classes of two rows each. "
            "Name another column, or leave --time out."
        )
    return splits if table.groups is None else keep_unseen_groups(splits, table.groups)


def keep_unseen_groups(splits: list[Split], groups: Array) -> list[Split]:
    """Keep only the test rows whose group has no training row, so as to test on new subjects."""
    splits = [(train, test[~np.isin(groups[test], groups[train])]) for train, test in splits]
    if not any(len(test) for _, test in splits):
        raise ValueError(
            "With --time and --groups, only groups that are new in a later period are tested, and "
            "there are none. To test on later rows of known groups, use --drop in place of --groups."
        )
    return [(train, test) for train, test in splits if len(test)]


def check_folds(table: Table, n_folds: int) -> None:
    """Refuse more folds than the largest class has rows, or than the table has groups."""
    if n_folds > (largest := np.bincount(table.labels).max()):
        raise ValueError(f"No class has rows enough for {n_folds} folds. Use --folds {largest}.")
    if table.groups is not None and n_folds > (n_groups := table.groups.max() + 1):
        fix = f"Use --folds {n_groups}." if n_groups > 1 else "Name another column."
        raise ValueError(
            f"--groups gives {pluralise(n_groups, 'group')} for {n_folds} folds. {fix}"
        )


def make_splits(table: Table, n_folds: int | None, seed: int) -> list[Split]:
    """Make the command's train/test splits: by time under --time, and otherwise shuffled folds."""
    n_folds = n_folds or N_FOLDS
    if table.times is not None:
        return split_by_time(table, table.times, n_folds)
    check_folds(table, n_folds)
    rows = check_labelled_rows(table.features, table.labels)
    splits = make_folds(n_folds, rows, table.groups, seed, table.related)
    return [
        (train, test[table.is_scored[test]])
        for train, test in splits
        if table.is_scored[test].any()
    ]


def describe_splits(table: Table, splits: list[Split], seed: int) -> str:
    """Describe in one sentence how the rows were split for testing."""
    if table.times is None:
        kind = "stratified" if table.groups is None else "grouped"
        return f"Each row was held out once, in {len(splits)} shuffled, {kind} folds (seed {seed})."
    rows = pluralise(sum(len(test) for _, test in splits), "later row")
    whose = "" if table.groups is None else " of new groups"
    periods = pluralise(len(splits), "period")
    return f"Tested on {rows}{whose}, in {periods}, each predicted from the rows before it."
