"""Rows with their labels and weights, and which of them are copies."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from aecoc_nb._base import inputs
from aecoc_nb._base.types import Array, ClassWeight, LabelsLike, Matrix, WeightsLike


class LabelledRows(NamedTuple):
    X: Matrix
    classes: Array  # (C,) sorted labels
    labels: Array  # (N,) positions in `classes`; arbitrary where the weight is 0
    weights: Array  # (N,)

    def class_sizes(self) -> Array:
        """The number of rows of each class that have weight."""
        return np.bincount(self.labels, self.weights > 0, len(self.classes)).astype(int)

    def take(self, chosen: Array) -> Self:
        labels, weights = self.labels[chosen], self.weights[chosen]
        return self._replace(X=self.X[chosen], labels=labels, weights=weights)

    def apply_class_weights(self, class_weights: Array) -> Self:
        return self._replace(weights=self.weights * class_weights[self.labels])


def check_labelled_rows(
    X: Matrix, y: LabelsLike, sample_weight: WeightsLike = None
) -> LabelledRows:
    """Check the labels and the weights. A batch of a stream may have any number of classes."""
    classes, labels = inputs.encode_labels(y)
    inputs.check_length(labels, inputs.count_rows(X))
    return LabelledRows(X, classes, labels, inputs.check_weights(sample_weight, len(labels)))


def compute_class_weights(classes: Array, totals: Array, class_weight: ClassWeight) -> Array:
    """Each class's weight, or 0 if its rows have none. At least two classes must be left."""
    class_weights = np.where(
        totals > 0, inputs.resolve_class_weight(class_weight, classes, totals), 0
    )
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
    """The rows with their sample weights, and the weight of each class."""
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
