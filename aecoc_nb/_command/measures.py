"""How well its rows are ranked, and what the decisions cost."""

from math import ceil

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from aecoc_nb._base.types import Array

MEASURES = {  # as the files name them, and as a reader is told
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "log_loss": "Log loss",
    "auc": "AUC",
    "average_precision": "Average precision",
    "top_tenth_precision": "Precision in the top tenth",
    "top_tenth_recall": "Recall in the top tenth",
    "cost": "Cost per row",
    "cost_of_everyone": "Cost of acting on everyone",
    "cost_of_no_one": "Cost of acting on no one",
}
OF_ALL_CLASSES = ["accuracy", "balanced_accuracy", "log_loss", "cost"]  # the rest are of one


def found_among(n_first: ArrayLike, is_positive: Array, chances: Array) -> Array:
    """How many rows of the class are among that many of the likeliest."""
    false_rate, true_rate, _ = roc_curve(is_positive, chances)
    found = true_rate * is_positive.sum()
    contacted = found + false_rate * (~is_positive).sum()
    return np.asarray(np.interp(np.asarray(n_first), contacted, found))


def ranking_measures(is_positive: Array, chances: Array) -> dict[str, float]:
    """There are none unless some rows are of the class, and some are not."""
    if is_positive.all() or not is_positive.any():
        return {}
    tenth = ceil(len(chances) / 10)
    found = float(found_among(tenth, is_positive, chances))
    return {
        "auc": roc_auc_score(is_positive, chances),
        "average_precision": average_precision_score(is_positive, chances),
        "top_tenth_precision": found / tenth,
        "top_tenth_recall": found / is_positive.sum(),
    }


def cost_matrix(n_classes: int, positive: int, miss_cost: float) -> Array:
    """True classes × decisions."""
    costs = 1 - np.eye(n_classes)
    costs[positive] *= miss_cost
    return costs


def cheapest(probabilities: Array, costs: Array) -> Array:
    """Each row's decision. Rounding lets the first of two equal costs win, as in the saved model."""
    return (probabilities @ costs).round(12).argmin(axis=1)


def total_costs(
    labels: Array, decided: Array, probabilities: Array, costs: Array, positive: int | None
) -> dict[str, float]:
    totals = {"cost": costs[labels, decided].sum()}
    if positive is not None:
        others = np.delete(costs, positive, axis=1)
        totals["cost_of_everyone"] = costs[labels, positive].sum()
        totals["cost_of_no_one"] = others[labels, cheapest(probabilities, others)].sum()
    return totals
