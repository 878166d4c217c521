"""Keep a few numbers for each row in place of its probability of every class."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from aecoc_nb._auto.confidence import rank_top_classes
from aecoc_nb._base.types import Array
from aecoc_nb._decisions.min_cost import choose_min_cost

MAX_LISTED_CLASSES = 30  # more would not fit on a screen
MIN_ROUTED_CLASSES = 21  # from so many up, a row gets a few suggestions, and not every probability
N_SUGGESTIONS = 3


class ProbabilitySummary(NamedTuple):
    """All that the metrics and the report need of some labelled rows' class probabilities."""

    likeliest: Array  # rows × classes, or × `N_SUGGESTIONS` if they are many; the likeliest first
    of_likeliest: Array  # the probabilities of those classes
    of_label: Array
    of_other_labels: Array  # their sum, which 1 - `of_label` would round to 0
    of_prediction: Array  # which costs may make another class than the likeliest
    of_positive: Array  # NaN without a positive class
    cost_of_no_one: Array  # of the best decision but the positive class; NaN without it or costs

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Join the summaries of several blocks of rows, in order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array) -> Self:
        """Return the summary of the rows that some positions or a mask select."""
        return type(self)(*(values[rows] for values in self))


def summarise_probabilities(
    probabilities: Array, labels: Array, predicted: Array, positive: int | None, costs: Array | None
) -> ProbabilitySummary:
    """Summarise a block of rows × classes, given each row's true and predicted class.

    A prediction past the classes is a further decision, such as abstaining, and has no probability.
    """
    rows, classes = np.arange(len(labels)), np.arange(probabilities.shape[1])
    of_positive = cost_of_no_one = np.full(len(labels), np.nan)
    if positive is not None:
        of_positive = probabilities[rows, positive]  # a copy; a view would keep the whole block
    if positive is not None and costs is not None:
        # To act on no one is never to predict the positive class, but still to choose among the rest.
        other_costs = np.delete(costs, positive, axis=1)
        cost_of_no_one = other_costs[labels, choose_min_cost(probabilities, other_costs)]
    n_kept = len(classes) if len(classes) <= MAX_LISTED_CLASSES else N_SUGGESTIONS
    likeliest = rank_top_classes(probabilities, n_kept)
    return ProbabilitySummary(
        likeliest=likeliest,
        of_likeliest=np.take_along_axis(probabilities, likeliest, 1),
        of_label=probabilities[rows, labels],
        of_other_labels=probabilities.sum(axis=1, where=classes != labels[:, None]),
        of_prediction=probabilities.sum(axis=1, where=classes == predicted[:, None]),
        of_positive=of_positive,
        cost_of_no_one=cost_of_no_one,
    )
