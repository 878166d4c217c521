"""Rank the cross-validated models, choose the one to report, and test whether it beats guessing."""

# Two models are tested on the same rows, so they are compared row by row. That needs a score for
# each row, whose mean is the metric and whose spread gives the metric's standard error.

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from aecoc_nb._base.types import Array
from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.model_specs import MODEL_SPECS, SAVABLE_MODELS
from aecoc_nb._command.models import FitOptions, make_cost_matrix

Metric = Literal["accuracy", "balanced_accuracy", "auc", "cost"]  # those that can rank the models

# Three standard errors: it is the best of several models that is tried, and folds share their rows.
MIN_MARGINS_OVER_GUESSING = 1.5
SAVABLE_KEYS = {MODEL_SPECS[key].title: key for key in SAVABLE_MODELS}  # by the models' titles


class Difference(NamedTuple):
    """The mean difference between two sets of row scores, with a margin of two standard errors."""

    mean: float
    margin: float

    @property
    def is_significant(self) -> bool:
        """Whether the mean difference, in either direction, is larger than its margin of error."""
        return abs(self.mean) > self.margin


def estimate_difference(differences: Array, cases: Array) -> Difference:
    """Return the mean of paired differences between rows' scores, and its margin of error.

    Rows of one case are not independent, so their deviations are summed first.
    """
    deviations = np.bincount(pd.factorize(cases)[0], differences - differences.mean())
    if len(deviations) < 2:
        return Difference(differences.mean(), np.inf)
    error_of_sum = deviations.std(ddof=1) * np.sqrt(len(deviations))
    return Difference(differences.mean(), 2 * error_of_sum / len(differences))


def center_by_class(values: Array, labels: Array) -> tuple[Array, Array]:
    """Return each class's mean value, and each row's deviation from its class's mean.

    A row of a small class moves that mean further, so a deviation is divided by the class's share.
    """
    _, indices, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.bincount(indices, values) / sizes
    return means, (values - means[indices]) * len(values) / sizes[indices]


def score_rows_for_balanced_accuracy(labels: Array, predicted: Array) -> Array:
    """Give each row a score, such that the mean of the scores is the balanced accuracy."""
    recalls, deviations = center_by_class(predicted == labels, labels)
    return recalls.mean() + deviations / len(recalls)


def score_rows_for_auc(is_positive: Array, probabilities: Array) -> Array:
    """Give each row a score, such that the mean of the scores is the ROC AUC.

    As in DeLong's test, a row gets the share of the other side's rows that it is correctly ranked
    against. The mean of either side, positive or negative, is then the AUC.
    """
    others_below = rankdata(probabilities)
    for side in (is_positive, ~is_positive):
        others_below[side] -= rankdata(probabilities[side])
    n_positive, n_negative = is_positive.sum(), (~is_positive).sum()
    placements = np.where(is_positive, others_below / n_negative, 1 - others_below / n_positive)
    means, deviations = center_by_class(placements, is_positive)
    return means.mean() + deviations


@dataclass
class Comparison:
    """The results of several models on one table, ranked and compared with guessing."""

    table: Table
    results: Sequence[Result]  # at least one has no error
    options: FitOptions

    @cached_property
    def skill_metric(self) -> Metric:
        """The name of the metric by which the best model is compared with guessing.

        It is AUC for a positive class, balanced accuracy under --class-weight, or else accuracy.
        """
        if any("auc" in result.metrics for result in self.results):
            return "auc"
        return "balanced_accuracy" if self.options.class_weight else "accuracy"

    @cached_property
    def ranking_metric(self) -> Metric:
        """The name of the metric that ranks the models: cost under --miss-cost, or `skill_metric`."""
        has_costs = any("cost" in result.metrics for result in self.results)
        return "cost" if has_costs else self.skill_metric

    @cached_property
    def ranked(self) -> list[Result]:
        """The models' results, best first. Those that lack the ranking metric come last."""
        metric = self.ranking_metric
        sign = 1 if metric == "cost" else -1
        return sorted(
            self.results, key=lambda result: sign * result.metrics.get(metric, sign * np.inf)
        )

    @property
    def succeeded(self) -> list[Result]:
        """The results of the models that neither failed nor were skipped, best first."""
        return [result for result in self.ranked if not result.error]

    @property
    def best(self) -> Result:
        """The result of the model that ranks first."""
        return self.ranked[0]

    @property
    def cases(self) -> Array:
        """The case of each held-out row: related rows, and those of one group, share a number."""
        return self.table.related.cases[self.best.held_out.rows]

    def score_rows(self, result: Result, metric: Metric) -> Array:
        """Give each of a model's held-out rows a score, such that their mean is the metric."""
        _, labels, predicted, probabilities = result.held_out
        positive = self.table.positive
        if metric == "cost":
            costs = make_cost_matrix(self.table, self.options)
            assert costs is not None
            return costs[labels, predicted]
        if metric == "auc":
            assert probabilities is not None
            return score_rows_for_auc(labels == positive, probabilities.of_positive)
        if metric == "balanced_accuracy":
            return score_rows_for_balanced_accuracy(labels, predicted)
        return (predicted == labels).astype(float)

    def compare_with_best(self, result: Result) -> Difference:
        """Return a model's ranking metric minus the best model's, with its margin of error."""
        metric = self.ranking_metric
        differences = self.score_rows(result, metric) - self.score_rows(self.best, metric)
        return estimate_difference(differences, self.cases)

    @cached_property
    def guessing_scores(self) -> Array:
        """Each held-out row's score for `skill_metric`, if the commonest class is always guessed."""
        labels = self.best.held_out.labels
        if self.skill_metric == "accuracy":
            return (labels == np.bincount(labels).argmax()).astype(float)
        score = 0.5 if self.skill_metric == "auc" else 1 / len(np.unique(labels))
        return np.full(len(labels), score)

    def is_better_than_guessing(self, result: Result) -> bool:
        """Return whether a model is significantly better than always guessing the commonest class."""
        if self.skill_metric not in result.metrics:
            return False
        differences = self.score_rows(result, self.skill_metric) - self.guessing_scores
        gain, margin = estimate_difference(differences, self.cases)
        return gain > MIN_MARGINS_OVER_GUESSING * margin

    @cached_property
    def chosen(self) -> Result:
        """The result of the one model that the report describes, and that it advises saving.

        It is the best that beats guessing and can be saved, or else the best. Auto AECOC alone gives
        reasons, so it is preferred to a model whose lead could be chance.
        """
        useful = filter(self.is_better_than_guessing, self.succeeded)
        savable = {SAVABLE_KEYS[one.model]: one for one in useful if one.model in SAVABLE_KEYS}
        if "auto" in savable and not self.compare_with_best(savable["auto"]).is_significant:
            return savable["auto"]
        return next(iter(savable.values()), self.best)

    @cached_property
    def beats_guessing(self) -> bool:
        """Whether the chosen model is significantly better than guessing."""
        return self.is_better_than_guessing(self.chosen)

    @property
    def routed(self) -> Result | None:
        """The result that says how many rows can be automated, if there is one."""
        return next((result for result in self.results if result.routing), None)

    def describe_verdict(self) -> str:
        """Say in one sentence how the chosen model did, or why the results should not be trusted."""
        if not self.beats_guessing:
            aim = f" at finding {self.table.positive_label!r}" if self.skill_metric == "auc" else ""
            return f"Nothing beats guessing{aim}, as far as these rows can show."
        if self.table.leaks:
            return "These figures may be too good to be true."
        model = self.chosen.model
        if len(self.succeeded) == 1:
            return f"{model} does better than guessing."
        if self.chosen is self.best:
            return f"{model} did best, and better than guessing."
        if self.compare_with_best(self.chosen).is_significant:
            return f"{model} did best of the models that can be saved, and better than guessing."
        return f"{model} did about as well as the best, and better than guessing."

    def describe_evidence(self) -> Iterator[str]:
        """Yield sentences that set the chosen model's metrics beside what guessing would get."""
        model, metrics = self.chosen.model, self.chosen.metrics
        baseline = self.guessing_scores.mean()
        if self.skill_metric == "auc":
            prevalence = np.mean(self.chosen.held_out.labels == self.table.positive)
            yield (
                f"Of the tenth of rows that {model} finds likeliest, "
                f"{metrics['top_tenth_precision']:.0%} are {self.table.positive_label!r}, "
                f"against {prevalence:.0%} of all rows."
            )
            yield f"It has an AUC of {metrics['auc']:.3f}, where guessing has 0.5 and the most is 1."
        elif self.skill_metric == "accuracy":
            yield f"{model} was right for {metrics['accuracy']:.1%} of the rows."
            yield f"Always guessing the commonest class would be right for {baseline:.1%}."
        else:
            yield f"{model} found {metrics['balanced_accuracy']:.1%} of a class, on average."
            yield f"Guessing would find {baseline:.1%}."
        if "top_3_accuracy" in metrics:
            yield f"The true class was among its first three for {metrics['top_3_accuracy']:.1%}."
        if "macro_f1" in metrics:
            yield f"Its macro-F1, in which every class counts alike, is {metrics['macro_f1']:.3f}."
        if "cost" in metrics:
            yield (
                f"If a miss costs {self.options.miss_cost:g} and a false alarm 1, its decisions cost "
                f"{metrics['cost']:.3f} a row. Acting on everyone costs "
                f"{metrics['cost_of_everyone']:.3f}, and on no one {metrics['cost_of_no_one']:.3f}."
            )
