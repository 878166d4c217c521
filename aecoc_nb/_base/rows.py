"""The training rows with their labels and weights, which every `fit` begins by reading."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from aecoc_nb._base import inputs
from aecoc_nb._base.types import Array, ClassWeight, LabelsLike, Matrix, WeightsLike


class LabelledRows(NamedTuple):
    """A feature matrix, with each row's encoded label and sample weight."""

    X: Matrix
    classes: Array  # (C,) sorted labels
    labels: Array  # (N,) positions in `classes`; arbitrary where the weight is 0
    weights: Array  # (N,)

    def class_sizes(self) -> Array:
        """Count each class's rows of non-zero weight."""
        return np.bincount(self.labels, self.weights > 0, len(self.classes)).astype(int)

    def take(self, chosen: Array) -> Self:
        """Select some rows, by position or by mask, and keep all the classes."""
        labels, weights = self.labels[chosen], self.weights[chosen]
        return self._replace(X=self.X[chosen], labels=labels, weights=weights)

    def apply_class_weights(self, class_weights: Array) -> Self:
        """Multiply each row's sample weight by the weight of its class."""
        return self._replace(weights=self.weights * class_weights[self.labels])


def check_labelled_rows(
    X: Matrix, y: LabelsLike, sample_weight: WeightsLike = None
) -> LabelledRows:
    """Validate and encode labels and weights. Any number of classes passes, as a batch needs."""
    classes, labels = inputs.encode_labels(y)
    inputs.check_length(labels, inputs.count_rows(X))
    return LabelledRows(X, classes, labels, inputs.check_weights(sample_weight, len(labels)))


def compute_class_weights(classes: Array, totals: Array, class_weight: ClassWeight) -> Array:
    """Return each class's weight, or 0 if its rows have none. Two classes must be left."""
    class_weights = inputs.resolve_class_weight(class_weight, classes, totals)
    class_weights[totals == 0] = 0
    left = classes[class_weights > 0].tolist()
    if not left:
        raise ValueError("All sample weights are zero. Give some rows a weight above zero.")
    if len(left) == 1:
        raise ValueError(
            f"y holds only one class with weight, {left[0]!r}. "
            """A classifier needs rows of at least two."""
        )
    lightest = (totals * class_weights)[class_weights > 0].min()
    inputs.check_weight_scale("A class's total sample_weight", min(lightest, 1))
    return class_weights


def check_training_rows(
    X: Matrix, y: LabelsLike, sample_weight: WeightsLike = None, class_weight: ClassWeight = None
) -> tuple[LabelledRows, Array]:
    """Validate the arguments of `fit`, and return the rows and the weight of each class.

    Classes of no weight are dropped. The class weights are kept apart from the sample weights,
    because they say how much a class matters, and not how well it is known.
    """
    _, classes, labels, weights = check_labelled_rows(X, y, sample_weight)
    class_weights = compute_class_weights(classes, np.bincount(labels, weights), class_weight)
    kept = class_weights > 0
    if not kept.all():
        weights = np.where(kept[labels], weights, 0)
        position_among_kept = np.maximum(np.cumsum(kept) - 1, 0)
        labels = position_among_kept[labels]
    return LabelledRows(X, classes[kept], labels, weights), class_weights[kept]


def take_rows(X: Any, rows: Array | slice) -> Any:
    """Select rows by position from an array, a sparse matrix, a pandas object or a list."""
    if isinstance(X, list | tuple):
        return [X[row] for row in np.arange(len(X))[rows]]
    return X.iloc[rows] if isinstance(X, pd.DataFrame | pd.Series) else X[rows]
