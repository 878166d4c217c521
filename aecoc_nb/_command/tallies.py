"""Its scores, and a sample of its rows, kept from batch to batch."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._command.measures import MEASURES, ranking_measures, total_costs
from aecoc_nb._command.report import figure_text
from aecoc_nb._tables.cells import NO_NUMBER
from aecoc_nb._tables.columns import CategoryIndex
from aecoc_nb._tables.names import counted, quoted

MAX_EXAMPLES = 5  # of the unseen values in a column: enough to see what kind they are


@dataclass
class Unseen:
    """How many rows hold a value that the model does not know, and a few such values."""

    n_rows: int = 0
    examples: Sequence[str] = ()

    def add(self, values: pd.Series) -> None:
        self.n_rows += len(values)
        self.examples = list(dict.fromkeys([*self.examples, *values]))[:MAX_EXAMPLES]

    def __str__(self) -> str:
        return f"{counted(self.n_rows, 'row')}, such as {quoted(self.examples)}"


class Scores:
    def __init__(self, classes: Sequence[str], positive: int | None, costs: Array | None) -> None:
        self.classes, self.positive, self.costs = classes, positive, costs
        self.n_rows = np.zeros(len(classes))
        self.n_right = np.zeros(len(classes))
        self.totals: dict[str, float] = defaultdict(float)  # of the measures that are means
        self.is_positive: list[Array] = []
        self.chances: list[Array] = []
        self.unseen = Unseen()

    def add(self, labels: pd.Series, decided: Array, probabilities: Array) -> None:
        """`decided` has positions among the classes, or one past them where a row was declined."""
        positions = CategoryIndex(self.classes).positions(labels.tolist())
        others = labels[positions < 0]
        self.unseen.add(others[~others.str.lower().isin(NO_NUMBER)])
        is_known = positions >= 0
        true, decided, probabilities = (
            positions[is_known],
            decided[is_known],
            probabilities[is_known],
        )
        self.n_rows += np.bincount(true, minlength=len(self.classes))
        self.n_right += np.bincount(true, decided == true, len(self.classes))
        own = probabilities[np.arange(len(true)), true]
        self.totals["log_loss"] -= np.log(np.maximum(own, np.finfo(float).eps)).sum()
        if self.costs is not None:
            costs = total_costs(true, decided, probabilities, self.costs, self.positive)
            for name, total in costs.items():
                self.totals[name] += total
        if self.positive is not None:
            self.is_positive.append(true == self.positive)
            self.chances.append(
                probabilities[:, self.positive].copy()
            )  # a view would keep them all

    def measures(self) -> dict[str, float]:
        n_known, present = self.n_rows.sum(), self.n_rows > 0
        found = {name: total / n_known for name, total in self.totals.items()}
        found["accuracy"] = self.n_right.sum() / (n_known + self.unseen.n_rows)
        found["balanced_accuracy"] = np.mean(self.n_right[present] / self.n_rows[present])
        if self.positive is not None:
            found |= ranking_measures(
                np.concatenate(self.is_positive), np.concatenate(self.chances)
            )
        return found

    def lines(self, target: str, estimate: Mapping[str, float]) -> Iterator[str]:
        if self.unseen.n_rows:
            yield f"Warning: {target!r} has labels that the model lacks, in {self.unseen}."
        if not self.n_rows.any():
            return
        rows = counted(int(self.n_rows.sum()) + self.unseen.n_rows, "row")
        aim = "" if self.positive is None else f", looking for {self.classes[self.positive]!r}"
        yield f"Scored {rows} against {target!r}{aim}:"
        row = "{:<26}  {:>10}  {:>14}" if estimate else "{:<26}  {:>10}"
        yield row.format("", "This table", "Fit's estimate")
        found = self.measures()
        for name, title in MEASURES.items():
            if name in found:
                yield row.format(title, figure_text(found[name]), figure_text(estimate.get(name)))


class UniformSample:
    def __init__(self, size: int) -> None:
        self.size = size
        self.random = np.random.default_rng(0)  # so that one table always gets one answer
        self.draws = np.zeros(0)
        self.rows = pd.DataFrame()

    def add(self, batch: pd.DataFrame) -> None:
        rows = pd.concat([self.rows, batch]) if len(self.rows) else batch
        draws = np.append(self.draws, self.random.random(len(batch)))
        kept = np.sort(np.argsort(draws)[: self.size])
        self.rows, self.draws = rows.iloc[kept], draws[kept]
