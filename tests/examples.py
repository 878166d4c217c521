"""The estimators, with both main decoders, and the small data set on which peers stumble."""

import numpy as np

from aecoc_nb import (
    AECOCClassifier,
    AECOCClassifierCV,
    AnnealedAECOCClassifier,
    AnnealedLinearClassifier,
    AnnealedPrototypeClassifier,
    AutoAECOCClassifier,
    ECOCClassifier,
    KernelAECOCClassifier,
)

ESTIMATORS = [
    AECOCClassifier(),
    AECOCClassifier(alpha=0.1, decoder="coupling"),
    AECOCClassifierCV(cv=3),
    AECOCClassifierCV(poolings=[0, 1], cv=3, decoder="coupling"),
    KernelAECOCClassifier(),
    ECOCClassifier(),
    AnnealedLinearClassifier(),
    AnnealedPrototypeClassifier(),
    AnnealedAECOCClassifier(),
    AutoAECOCClassifier(),
]

# The corners of the unit square, shifted to (0, 0), (4, 0) and (0, 4).
CORNERS = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
T = np.vstack([CORNERS + shift for shift in [(0, 0), (4, 0), (0, 4)]])
T_LABELS = np.repeat([0, 1, 2], 4)


def blobs(seed=0, n_rows=90, n_features=5, n_classes=4):
    """Overlapping classes, so that probabilities are not all 0 and 1."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    return rng.normal(size=(n_classes, n_features))[y] + rng.normal(size=(n_rows, n_features)), y
