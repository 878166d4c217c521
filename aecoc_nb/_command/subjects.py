"""Notice a column that names subjects, such as patients, and estimate the result on new ones."""

# Nothing in a table says whether its new rows will be of known shops or of new patients. So where
# such a column carries the result, the command gives both estimates.

import shlex
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array, Sparse
from aecoc_nb._command.comparison import Comparison, estimate_difference
from aecoc_nb._command.evaluate import Result, cross_validate, fit_with_own_estimate
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.metrics import METRIC_TITLES
from aecoc_nb._command.model_specs import MODEL_SPECS
from aecoc_nb._command.models import FitOptions
from aecoc_nb._command.splits import make_splits
from aecoc_nb._tables.columns import TypedColumn

MIN_SUBJECTS = 20  # with fewer values, new rows will almost surely have the same ones


def number_subjects(column: TypedColumn) -> Array | None:
    """Number a column's values if they could name subjects: many repeated categories or integers.

    Integers are numbered in their order, and categories in a random one.
    """
    if column.kind == "categories":
        values = pd.util.hash_array(np.array(column.texts(), object))
    elif column.kind == "numbers" and not np.any(np.nan_to_num(column.numbers) % 1):
        values = column.numbers
    else:
        return None
    distinct, subjects = np.unique(values, return_inverse=True)
    return subjects if MIN_SUBJECTS <= len(distinct) <= len(values) / 2 else None


def measure_memorisation(subjects: Array, labels: Array) -> float:
    """Return how much more often two rows share a label within a subject than between neighbours.

    It is 1 if a subject has only one label, and 0 if knowing the subject adds nothing. Comparing
    with the next subject, and not with any, gives a smooth trend such as age's no credit.
    """
    counts = pd.Series(1, pd.MultiIndex.from_arrays([subjects, labels])).groupby(level=[0, 1]).sum()
    subject, label = (counts.index.get_level_values(level) for level in (0, 1))
    sizes = np.bincount(subjects, minlength=subjects.max() + 2)
    next_counts = counts.reindex(pd.MultiIndex.from_arrays([subject + 1, label]), fill_value=0)
    has_pairs = (sizes[subject] > 1) & (sizes[subject + 1] > 0)
    if not has_pairs.any():
        return 0.0
    subject, counts, next_counts = subject[has_pairs], counts[has_pairs], next_counts[has_pairs]
    within = np.average((counts - 1) / (sizes[subject] - 1), weights=counts)
    between = np.average(next_counts / sizes[subject + 1], weights=counts)
    return float((within - between) / (1 - between)) if between < 1 else 0.0


def compute_kappa(counts: Sparse) -> float:
    """Return Cohen's kappa of a sparse confusion matrix, which scikit-learn would make dense."""
    shares = counts / counts.sum()
    by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((shares.trace() - by_chance) / (1 - by_chance)) if by_chance < 1 else np.nan


def find_subject_column(table: Table, result: Result) -> tuple[str, Array] | None:
    """Return the name and numbers of a column that alone gives half a model's skill, if any does."""
    is_first = ~pd.Index(table.related.cases).duplicated()
    numbered = {name: number_subjects(column) for name, column in table.typed.columns.items()}
    candidates = {name: subjects for name, subjects in numbered.items() if subjects is not None}
    scores = {
        name: measure_memorisation(subjects[is_first], table.labels[is_first])
        for name, subjects in candidates.items()
    }
    skill = compute_kappa(result.confusion_matrix)
    noise = 3 / np.sqrt(is_first.sum())  # three standard errors of a correlation
    if not scores or not max(scores.values()) > max(skill / 2, noise):
        return None
    name = max(scores, key=scores.__getitem__)
    return name, candidates[name]


def estimate_for_new_subjects(
    title: str, table: Table, subjects: Array, options: FitOptions
) -> Result:
    """Estimate the metrics of the model with that title, holding out all of a subject's rows."""
    typed, related = replace(table.typed, groups=subjects), table.related.join_groups(subjects)
    grouped = replace(table, typed=typed, groups=subjects, related=related)
    key = next(key for key, spec in MODEL_SPECS.items() if spec.title == title)
    options = options._replace(keep_rows=True)  # this model is not saved
    if key == "auto":
        return fit_with_own_estimate(grouped, options)
    return next(cross_validate([key], grouped, make_splits(grouped, None, options.seed), options))


def warn_of_subjects(comparison: Comparison) -> Iterator[str]:
    """Yield a warning with the estimate for unseen values, if a column of subjects carries the result."""
    table, chosen = comparison.table, comparison.chosen
    if table.groups is not None or table.times is not None:
        return
    if not (found := find_subject_column(table, chosen)):
        return
    name, subjects = found
    unseen = estimate_for_new_subjects(chosen.model, table, subjects, comparison.options)
    if unseen.error:
        return
    rows, ours, theirs = np.intersect1d(
        chosen.held_out.rows, unseen.held_out.rows, return_indices=True
    )
    metric = comparison.skill_metric
    falls = (
        comparison.score_rows(chosen, metric)[ours] - comparison.score_rows(unseen, metric)[theirs]
    )
    fall, margin = estimate_difference(falls, subjects[rows])
    if fall > margin:
        changes = " ".join(
            f"{METRIC_TITLES[one]} is then {unseen.metrics[one]:.3f}, not {chosen.metrics[one]:.3f}."
            for one in dict.fromkeys(["accuracy", metric])
        )
        yield (
            f"it does worse on values of {name!r} that it has not seen. {changes} "
            f"If new rows will have new values, use --groups {shlex.quote(name)}."
        )
