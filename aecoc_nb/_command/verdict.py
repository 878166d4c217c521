"""Which model is best, and whether it beats guessing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from aecoc_nb._base.types import Array
from aecoc_nb._command.evaluate import OutOfFold, Result, costs_for
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.models import FitOptions


def gap_and_noise(differences: Array, groups: Array | None) -> tuple[float, float]:
    """The mean of the rows' differences, and twice its standard error."""
    deviations = differences - differences.mean()
    if groups is not None:
        deviations = np.bincount(pd.factorize(groups)[0], deviations)
    if len(deviations) < 2:
        return differences.mean(), np.inf
    error_of_sum = deviations.std(ddof=1) * np.sqrt(len(deviations))
    return differences.mean(), 2 * error_of_sum / len(differences)


def class_deviations(values: Array, labels: Array) -> tuple[Array, Array]:
    """Each class's mean, and how far each row pulls its class's mean, times the number of rows."""
    _, positions, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.bincount(positions, values) / sizes
    return means, (values - means[positions]) * len(values) / sizes[positions]


def balanced_by_row(held_out: OutOfFold) -> Array:
    recalls, deviations = class_deviations(held_out.is_right, held_out.labels)
    return recalls.mean() + deviations / len(recalls)


def auc_by_row(is_positive: Array, chances: Array) -> Array:
    others_below = rankdata(chances)
    for side in (is_positive, ~is_positive):
        others_below[side] -= rankdata(chances[side])
    n_positive, n_negative = is_positive.sum(), (~is_positive).sum()
    rightly_ranked = np.where(is_positive, others_below / n_negative, 1 - others_below / n_positive)
    means, deviations = class_deviations(rightly_ranked, is_positive)
    return means.mean() + deviations


# Three standard errors: it is the best of several models that is tried, and folds share their rows.
MARGIN_OVER_GUESSING = 1.5


@dataclass
class Comparison:
    table: Table
    results: Sequence[Result]  # at least one has no error
    options: FitOptions

    @cached_property
    def skill(self) -> str:
        """The measure that shows whether anything was learned."""
        if any(result.auc is not None for result in self.results):
            return "auc"
        return "balanced_accuracy" if self.options.class_weight else "accuracy"

    @cached_property
    def measure(self) -> str:
        """The one that ranks the models."""
        return "cost" if any(result.cost is not None for result in self.results) else self.skill

    @cached_property
    def ranked(self) -> list[Result]:
        """The best first. Those without the measure come last."""
        sign = 1 if self.measure == "cost" else -1
        having = [one for one in self.results if self.measure in one.measures()]
        others = [one for one in self.results if self.measure not in one.measures()]
        return sorted(having, key=lambda one: sign * one.measures()[self.measure]) + others

    @property
    def best(self) -> Result:
        return self.ranked[0]

    @property
    def sought(self) -> str:
        """The name of the class of interest."""
        assert self.table.positive is not None
        return self.table.classes[self.table.positive]

    def by_row(self, result: Result, measure: str) -> Array:
        held_out, positive = result.held_out, self.table.positive
        if measure == "cost":
            costs = costs_for(self.table, self.options)
            assert costs is not None
            return costs[held_out.labels, held_out.predicted]
        if measure == "auc":
            assert held_out.probabilities is not None
            return auc_by_row(held_out.labels == positive, held_out.probabilities[:, positive])
        if measure == "balanced_accuracy":
            return balanced_by_row(held_out)
        return held_out.is_right.astype(float)

    def gap(self, differences: Array) -> tuple[float, float]:
        groups = self.table.groups
        return gap_and_noise(
            differences, None if groups is None else groups[self.best.held_out.rows]
        )

    def gap_to_best(self, result: Result) -> tuple[float, float]:
        return self.gap(self.by_row(result, self.measure) - self.by_row(self.best, self.measure))

    @cached_property
    def guessing(self) -> Array:
        """What each row scores for `skill`, if the commonest class is always guessed."""
        labels = self.best.held_out.labels
        if self.skill == "accuracy":
            return (labels == np.bincount(labels).argmax()).astype(float)
        return np.full(len(labels), 0.5 if self.skill == "auc" else 1 / len(np.unique(labels)))

    @cached_property
    def beats_guessing(self) -> bool:
        gap, noise = self.gap(self.by_row(self.best, self.skill) - self.guessing)
        return gap > MARGIN_OVER_GUESSING * noise

    def headline(self) -> str:
        if not self.beats_guessing:
            aim = f" at finding {self.sought!r}" if self.skill == "auc" else ""
            return f"Nothing beats guessing{aim}, as far as these rows can show."
        if self.table.leaks:
            return "These figures may be too good to be true."
        if sum(not result.error for result in self.results) == 1:
            return f"{self.best.model} does better than guessing."
        return f"{self.best.model} did best, and better than guessing."

    def evidence(self) -> Iterator[str]:
        """The best model's figures, each beside what no model at all would get."""
        best, guess = self.best, self.guessing.mean()
        if self.skill == "auc":
            share = np.mean(best.held_out.labels == self.table.positive)
            yield f"{best.model} has an AUC of {best.auc:.3f}, where guessing has 0.5."
            yield (
                f"Of the tenth of rows that it finds likeliest, {best.top_tenth_precision:.0%} are "
                f"{self.sought!r}, against {share:.0%} of all rows."
            )
        elif self.skill == "accuracy":
            yield f"{best.model} was right for {best.accuracy:.1%} of the rows."
            yield f"Always guessing the commonest class would be right for {guess:.1%}."
        else:
            yield f"{best.model} found {best.balanced_accuracy:.1%} of a class, on average."
            yield f"Guessing would find {guess:.1%}."
        if best.cost is not None:
            yield (
                f"If a miss costs {self.options.miss_cost:g} and a false alarm 1, its decisions cost "
                f"{best.cost:.3f} a row. Acting on everyone costs {best.cost_of_everyone:.3f}, and "
                f"on no one {best.cost_of_no_one:.3f}."
            )
