"""Diagnostics for the HTML report: calibration, doubtful labels and partial dependence."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from aecoc_nb._base.types import Array

MAX_CALIBRATION_ERROR = 0.05  # that is always tolerated, since it changes few decisions
MAX_STANDARD_ERRORS = 3  # and not two, since each of several bins is tested
TUKEY_FENCE = 3  # interquartile ranges below the lower quartile
MAX_GRID_VALUES = 7  # enough to show a bend, in a few lines
MIN_MISSING_SHARE = 0.05  # of a column's rows, for a missing value to be worth showing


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


def class_log_odds(probabilities: Array, classes: Array) -> Array:
    """Return each row's log odds of one class, whose index is given for each row."""
    is_own = np.arange(probabilities.shape[1]) == classes[:, None]
    probabilities = np.maximum(probabilities, np.finfo(float).tiny)
    return np.log(probabilities[is_own]) - np.log((probabilities * ~is_own).sum(axis=1))


def find_doubtful_labels(labels: Array, probabilities: Array) -> Array:
    """Return the positions of the rows that may be mislabelled, with the least likely label first.

    An unlikely label is not enough: of a thousand customers with a 2% probability of leaving, twenty
    should leave. So a row must be misclassified, and its label's log odds must be an outlier, by
    Tukey's rule, among the rows with that label. Where a class is often missed its log odds spread
    widely, and a miss is seldom an outlier.
    """
    log_odds = pd.Series(class_log_odds(probabilities, labels))
    low, high = (log_odds.groupby(labels).transform("quantile", share) for share in (0.25, 0.75))
    is_outlier = log_odds < low - TUKEY_FENCE * (high - low)
    is_misclassified = probabilities.argmax(axis=1) != labels
    return log_odds[is_outlier & is_misclassified].sort_values(kind="stable").index.to_numpy()


def choose_grid_values(column: pd.Series, is_ordered: bool) -> pd.Series:
    """Choose a few of a column's own values, at which to compute its partial dependence.

    They are evenly spaced quantiles of numbers and dates, with a missing value too if those are
    common. Of words, they are the commonest.
    """
    if is_ordered and column.dtype == object:  # there are words among its numbers
        numbers = pd.to_numeric(column, errors="coerce")
        column = numbers if numbers.nunique() > 1 else column
    if column.dtype == object:
        return pd.Series(column.value_counts().index[:MAX_GRID_VALUES], dtype=object)
    values = column.dropna().sort_values()
    if values.nunique() > MAX_GRID_VALUES:
        quantiles = (np.arange(MAX_GRID_VALUES) + 0.5) / MAX_GRID_VALUES
        inner = values.iloc[(quantiles * len(values)).astype(int)]
        values = inner if inner.nunique() > 1 else values.iloc[[0, -1]]  # nearly all are one value
    missing = column[column.isna()]
    if len(missing) >= MIN_MISSING_SHARE * len(column):
        values = pd.concat([values, missing])
    return values.drop_duplicates()


def compute_partial_dependence(
    model: BaseEstimator, rows: pd.DataFrame, column: str, values: pd.Series, class_index: int
) -> Array:
    """Return a class's mean predicted probability when every row is given each value of a column."""
    changed = rows.iloc[np.tile(np.arange(len(rows)), len(values))].reset_index(drop=True)
    changed[column] = values.repeat(len(rows)).reset_index(drop=True)
    return model.predict_proba(changed)[:, class_index].reshape(len(values), -1).mean(axis=1)
