"""Whether its chances hold, which labels are in doubt, and what each column does."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from aecoc_nb._base.types import Array

FAIR_GAP = 0.05  # between stated and true chances; a smaller one changes few decisions
ERRORS_ALLOWED = 3  # standard errors, and not two, since each of several bands is tried


def calibration(
    chances: Array, happened: Array, edges: list[float], groups: Array | None
) -> pd.DataFrame:
    """For each band of chances: its rows, what was said, what happened, and whether they differ."""
    rows = pd.DataFrame({"said": chances, "happened": happened})
    rows["band"] = np.digitize(chances, edges)
    rows["group"] = np.arange(len(rows)) if groups is None else groups
    rows["spread"] = np.sqrt(np.maximum(chances * (1 - chances), 0))
    bands = rows.groupby("band")[["said", "happened"]].mean()
    bands["rows"] = rows.groupby("band").size()
    variances = (rows.groupby(["band", "group"])["spread"].sum() ** 2).groupby("band").sum()
    allowed = (ERRORS_ALLOWED * np.sqrt(variances) + 1) / bands["rows"]  # one row is no evidence
    return bands.assign(is_off=(bands["said"] - bands["happened"]).abs() > allowed.clip(FAIR_GAP))


TUKEY_FENCE = 3  # interquartile ranges below the lower quartile


def class_log_odds(probabilities: Array, classes: Array) -> Array:
    is_own = np.arange(probabilities.shape[1]) == classes[:, None]
    probabilities = np.maximum(probabilities, np.finfo(float).tiny)
    return np.log(probabilities[is_own]) - np.log((probabilities * ~is_own).sum(axis=1))


def doubtful_rows(labels: Array, probabilities: Array) -> Array:
    """Their positions, with the least likely label first."""
    log_odds = pd.Series(class_log_odds(probabilities, labels))
    low, high = (log_odds.groupby(labels).transform("quantile", share) for share in (0.25, 0.75))
    is_far_out = log_odds < low - TUKEY_FENCE * (high - low)
    is_mistaken = probabilities.argmax(axis=1) != labels
    return log_odds[is_far_out & is_mistaken].sort_values(kind="stable").index.to_numpy()


MAX_VALUES = 7  # enough to show a bend, in a few lines
COMMON_GAPS = 0.05  # in this share of rows, a gap is a value worth showing


def values_to_try(column: pd.Series, is_ordered: bool) -> pd.Series:
    """Some of the column's own cells."""
    if is_ordered and column.dtype == object:  # there are words among its numbers
        numbers = pd.to_numeric(column, errors="coerce")
        column = numbers if numbers.nunique() > 1 else column
    if column.dtype == object:
        commonest = column.value_counts().index[:MAX_VALUES]
        return pd.Series(commonest, dtype=object)
    known = column.dropna().sort_values()
    if known.nunique() > MAX_VALUES:
        quantiles = (np.arange(MAX_VALUES) + 0.5) / MAX_VALUES
        inner = known.iloc[(quantiles * len(known)).astype(int)]
        known = inner if inner.nunique() > 1 else known.iloc[[0, -1]]  # nearly all are one value
    gaps = column[column.isna()]
    if len(gaps) >= COMMON_GAPS * len(column):
        known = pd.concat([known, gaps])
    return known.drop_duplicates()


def dependence(
    model: BaseEstimator, rows: pd.DataFrame, name: str, values: pd.Series, k: int
) -> Array:
    """For each value, the mean probability of the model's k-th class."""
    changed = rows.iloc[np.tile(np.arange(len(rows)), len(values))].reset_index(drop=True)
    changed[name] = values.repeat(len(rows)).reset_index(drop=True)
    return model.predict_proba(changed)[:, k].reshape(len(values), -1).mean(axis=1)
