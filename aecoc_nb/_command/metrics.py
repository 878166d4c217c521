"""The metrics that `aecoc evaluate`, `aecoc fit` and `aecoc predict` report."""

from collections import defaultdict
from collections.abc import Iterable
from math import ceil

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from aecoc_nb._base.types import Array
from aecoc_nb._command.probabilities import MIN_ROUTED_CLASSES, ProbabilitySummary

METRIC_TITLES = {  # from each metric's name in the result files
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
    "macro_f1": "Macro-F1",
    "top_3_accuracy": "Top-3 accuracy",
}
# The metrics that do not depend on which class is the positive one.
CLASS_INDEPENDENT_METRICS = [
    "accuracy",
    "balanced_accuracy",
    "log_loss",
    "macro_f1",
    "top_3_accuracy",
]
# The metrics from which `aecoc predict` omits any row whose label the model lacks.
KNOWN_CLASS_METRICS = ["balanced_accuracy", "log_loss"]
MIN_PROBABILITY = np.finfo(float).eps  # as in scikit-learn, so that one row's log loss is finite


def count_top_positives(n_top: ArrayLike, is_positive: Array, probabilities: Array) -> Array:
    """Count the positive rows among the `n_top` rows with the highest probabilities.

    Tied rows count as if they were shuffled, so the order of the file cannot flatter a model. The
    ROC curve has the count at the end of each tie, and between those the count is a straight line.
    """
    false_positive_rate, true_positive_rate, _ = roc_curve(is_positive, probabilities)
    true_positives = true_positive_rate * is_positive.sum()
    false_positives = false_positive_rate * (~is_positive).sum()
    return np.interp(np.asarray(n_top), true_positives + false_positives, true_positives)


def score_ranking(is_positive: Array, probabilities: Array) -> dict[str, float]:
    """Return the AUC, the average precision, and the precision and recall in the top tenth of rows.

    The result is empty unless there are both positive and negative rows.
    """
    if is_positive.all() or not is_positive.any():
        return {}
    n_top = ceil(len(probabilities) / 10)
    n_found = float(count_top_positives(n_top, is_positive, probabilities))
    return {
        "auc": roc_auc_score(is_positive, probabilities),
        "average_precision": average_precision_score(is_positive, probabilities),
        "top_tenth_precision": n_found / n_top,
        "top_tenth_recall": n_found / is_positive.sum(),
    }


class RunningMetrics:
    """Accumulates classification metrics over batches of predictions.

    It keeps sums, but for the ranking metrics, which need every row's probability of the positive
    class at once. That takes nine bytes a row. Costs are true classes × decisions.
    """

    def __init__(self, n_classes: int, positive: int | None, costs: Array | None) -> None:
        self.positive, self.costs = positive, costs
        self.n_true = np.zeros(n_classes, dtype=int)
        self.n_correct = np.zeros(n_classes, dtype=int)
        self.n_predicted = np.zeros(n_classes, dtype=int)
        self.unknown_classes: set[str] = set()  # the labels that the model lacks
        self.sums: dict[str, float] = defaultdict(float)  # of the metrics that are means over rows
        self.is_positive: list[Array] = []
        self.positive_probabilities: list[Array] = []

    def add(
        self, labels: Array, predicted: Array, probabilities: ProbabilitySummary | None
    ) -> None:
        """Add a batch of true and predicted class indices, and the probabilities if there are any.

        An index past the classes is a further decision, such as abstaining.
        """
        n_classes = len(self.n_true)
        self.n_true += np.bincount(labels, minlength=n_classes)
        self.n_correct += np.bincount(labels[predicted == labels], minlength=n_classes)
        self.n_predicted += np.bincount(predicted, minlength=n_classes)[:n_classes]
        if probabilities is None or not len(labels):
            return
        if n_classes >= MIN_ROUTED_CLASSES:
            self.sums["top_3_accuracy"] += np.sum(probabilities.likeliest[:, :3] == labels[:, None])
        self.sums["log_loss"] -= np.log(np.maximum(probabilities.of_label, MIN_PROBABILITY)).sum()
        if self.costs is not None:
            self.sums["cost"] += self.costs[labels, predicted].sum()
        if self.positive is None:
            return
        self.is_positive.append(labels == self.positive)
        self.positive_probabilities.append(probabilities.of_positive)
        if self.costs is not None:
            # To act on everyone is to predict the positive class for every row.
            self.sums["cost_of_everyone"] += self.costs[labels, self.positive].sum()
            self.sums["cost_of_no_one"] += probabilities.cost_of_no_one.sum()

    def add_unknown(self, labels: Iterable[str], predicted: Array) -> None:
        """Count rows of classes that the model lacks toward macro-F1: each class has an F1 of 0."""
        self.unknown_classes.update(labels)
        self.n_predicted += np.bincount(predicted, minlength=len(self.n_true))[: len(self.n_true)]

    def compute(self, n_unknown: int = 0) -> dict[str, float]:
        """Return each metric that applies to the rows so far, by name.

        `n_unknown` further rows, with labels that the model lacks, are errors in the accuracies.
        """
        n_rows, is_present = self.n_true.sum(), self.n_true > 0
        metrics = {name: total / n_rows for name, total in self.sums.items()}
        metrics["accuracy"] = self.n_correct.sum() / (n_rows + n_unknown)
        metrics["balanced_accuracy"] = np.mean(self.n_correct[is_present] / self.n_true[is_present])
        if len(self.n_true) >= MIN_ROUTED_CLASSES:
            totals = self.n_true + self.n_predicted
            scores = 2 * self.n_correct[totals > 0] / totals[totals > 0]
            metrics["macro_f1"] = scores.sum() / (len(scores) + len(self.unknown_classes))
        if "top_3_accuracy" in metrics:
            metrics["top_3_accuracy"] *= n_rows / (n_rows + n_unknown)
        if self.is_positive:
            probabilities = np.concatenate(self.positive_probabilities)
            metrics |= score_ranking(np.concatenate(self.is_positive), probabilities)
        return {name: float(metrics[name]) for name in METRIC_TITLES if name in metrics}
