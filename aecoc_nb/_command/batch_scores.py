"""What `aecoc predict` keeps from batch to batch: its scores, and counts of unseen values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._command.metrics import METRIC_TITLES, RunningMetrics
from aecoc_nb._command.report import format_metric
from aecoc_nb._tables.cells import NUMERIC_NA_VALUES
from aecoc_nb._tables.columns import CategoryIndex
from aecoc_nb._tables.names import format_names, pluralise

MAX_EXAMPLES = 5  # of the unseen values in a column: enough to see what kind they are


@dataclass
class UnseenValues:
    """A count of the rows that hold a value which the model never saw, with a few examples."""

    n_rows: int = 0
    examples: Sequence[str] = ()

    def add(self, values: pd.Series) -> None:
        """Count a batch's unseen values, and keep the first few distinct ones as examples."""
        self.n_rows += len(values)
        self.examples = list(dict.fromkeys([*self.examples, *values]))[:MAX_EXAMPLES]

    def __str__(self) -> str:
        return f"{pluralise(self.n_rows, 'row')}, such as {format_names(self.examples)}"


class BatchScorer:
    """Scores batches of predictions against a table's own labels, which are given as text.

    A row without a label is left out. A label that the model lacks counts as an error in accuracy,
    and is left out of the other metrics.
    """

    def __init__(self, classes: Sequence[str], positive: int | None, costs: Array | None) -> None:
        self.classes, self.positive = classes, positive
        self.metrics = RunningMetrics(len(classes), positive, costs)
        self.unseen = UnseenValues()

    def add(self, labels: pd.Series, predicted: Array, probabilities: Array) -> None:
        """Add a batch's labels, as text, with its predicted class indices and probabilities."""
        indices = CategoryIndex(self.classes).positions(labels.tolist())
        is_known = indices >= 0
        unknown = labels[~is_known]
        self.unseen.add(unknown[~unknown.str.lower().isin(NUMERIC_NA_VALUES)])
        self.metrics.add(indices[is_known], predicted[is_known], probabilities[is_known])

    def tabulate(self, target: str, estimate: Mapping[str, float]) -> Iterator[str]:
        """Yield the lines of a table that shows each metric beside its estimate from `aecoc fit`."""
        if self.unseen.n_rows:
            yield f"Warning: {target!r} has labels that the model lacks, in {self.unseen}."
        n_known = int(self.metrics.n_true.sum())
        if not n_known:
            return
        rows = pluralise(n_known + self.unseen.n_rows, "row")
        aim = "" if self.positive is None else f", looking for {self.classes[self.positive]!r}"
        yield f"Scored {rows} against {target!r}{aim}:"
        row = "{:<26}  {:>10}  {:>14}" if estimate else "{:<26}  {:>10}"
        yield row.format("", "This table", "Fit's estimate")
        values = self.metrics.compute(self.unseen.n_rows)
        for name, title in METRIC_TITLES.items():
            if name in values:
                estimated = format_metric(estimate.get(name))
                yield row.format(title, format_metric(values[name]), estimated)
