"""Predict a new table with a saved model, batch by batch, for `aecoc predict`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from aecoc_nb._auto.confidence import MAX_CONFIDENT_NOVELTY, rank_top_classes
from aecoc_nb._base.resources import iter_blocks, progress_bar
from aecoc_nb._base.types import Array, MatrixLike
from aecoc_nb._base.wrapped import unwrap
from aecoc_nb._command.batches import BatchReader, UniformSample, UnseenValues
from aecoc_nb._command.labels import find_class
from aecoc_nb._command.metrics import CLASS_INDEPENDENT_METRICS, METRIC_TITLES, RunningMetrics
from aecoc_nb._command.probabilities import (
    MIN_ROUTED_CLASSES,
    N_SUGGESTIONS,
    summarise_probabilities,
)
from aecoc_nb._command.reasons import Explainer
from aecoc_nb._command.report import format_class_counts, format_metric
from aecoc_nb._command.spreadsheets import (
    encode_csv,
    encode_workbook,
    prepend_input_columns,
)
from aecoc_nb._decisions.min_cost import choose_min_cost, find_probability_floors
from aecoc_nb._persist.model_file import SavedModel
from aecoc_nb._tables.cells import MAX_CELLS, NUMERIC_NA_VALUES, Batches, ReadOptions
from aecoc_nb._tables.columns import CategoryIndex, to_text
from aecoc_nb._tables.ids import ID_NAME, UNNAMED_FIRST
from aecoc_nb._tables.names import (
    find_column,
    find_columns,
    format_names,
    match_columns,
    pluralise,
)
from aecoc_nb._tables.typed import TypedTable
from aecoc_nb.auto import AutoAECOCClassifier

ROWS_FOR_DRIFT = 5_000  # they show any shift that is large enough to matter
SECONDS_BEFORE_PROGRESS = 1.0  # a quicker run shows no bar


class Predictor:
    """The state of one `aecoc predict` run, which predicts a table's batches and sums them up."""

    def __init__(self, model: SavedModel, names: list[str], options: ReadOptions, args: Namespace):
        self.model, self.args = model, args
        self.is_workbook = args.out.suffix.lower() == ".xlsx"
        self.inner = unwrap(model.classifier)
        self.is_auto = isinstance(self.inner, AutoAECOCClassifier)
        if (args.coverage or args.explain or args.precision) and not self.is_auto:
            raise ValueError(
                "--coverage, --explain and --precision need a model from aecoc fit --model auto."
            )
        self.reader = BatchReader(model, names, options)

        # Sort the other columns into the target, those that are copied, and those that are ignored.
        others = [name for name in names if name not in self.reader.spellings.values()]
        self.target = match_columns([model.layout.target], others).get(model.layout.target)
        if options.target is not None:
            self.target = find_column(names, options.target, "--target")
        others = [name for name in others if name != self.target]
        copied = {
            *match_columns(model.ids, names).values(),
            *filter(ID_NAME.search, others),
            *set(UNNAMED_FIRST).intersection(others),
            *find_columns(names, args.keep, "--keep"),
        }
        self.copied = [name for name in names if name in copied]
        self.ignored = [name for name in others if name not in copied]

        self.classes = [str(label) for label in model.classifier.classes_]
        self.class_index = CategoryIndex(self.classes)
        self.decisions = getattr(model.classifier, "decisions_", model.classifier.classes_)
        positive = model.positive if args.positive is None else args.positive
        self.positive = None if positive is None else find_class(self.classes, positive)
        if args.sort and self.positive is None:
            raise ValueError(
                f"--sort needs --positive, to name one of {format_names(self.classes)}."
            )
        top = args.top or (N_SUGGESTIONS if len(self.classes) >= MIN_ROUTED_CLASSES else "all")
        self.n_top = None if top == "all" else min(int(top), len(self.classes))
        self.costs = getattr(model.classifier, "costs_", None)
        self.floors = (
            np.zeros(len(self.classes))
            if self.costs is None
            else find_probability_floors(self.costs)
        )
        self.explainer = Explainer(self.inner, self.reader, self.positive)

        self.n_predicted = np.zeros(len(self.decisions), dtype=int)
        self.n_unusual = self.n_confident = 0
        self.n_confident_scored = self.n_confident_right = 0
        self.sample = UniformSample(ROWS_FOR_DRIFT)
        # A miss cost is of the fit's class of interest, so it is no measure of another class.
        is_same_class = self.positive is None or model.positive in (
            None,
            self.classes[self.positive],
        )
        costs = self.costs if is_same_class else None
        self.metrics = RunningMetrics(len(self.classes), self.positive, costs)
        self.unknown_labels = UnseenValues()

    def encode_output(self, batches: Batches) -> Iterator[bytes]:
        """Predict the batches of cells, and yield the output file's content as it is ready."""
        frames: Iterable[pd.DataFrame] = self.predict(batches)
        if self.args.sort:
            frames = [self.sort_by_probability(frames)]
        if self.is_workbook:
            yield encode_workbook(frames)
        else:
            yield from (encode_csv(frame, header=k == 0) for k, frame in enumerate(frames))

    def predict(self, batches: Batches) -> Iterator[pd.DataFrame]:
        """Yield the output for each batch of cells in blocks, since many classes make it far larger."""
        columns = self.model.reader.columns_
        if self.model.encoder is None:  # the classifier reads text itself, and keeps it sparse
            columns = columns[columns["kind"] != "text"]
        n_features = columns["features"].sum()
        with progress_bar(True, "Predicting", unit=" rows", delay=SECONDS_BEFORE_PROGRESS) as bar:
            for cells, table in self.reader.read(batches):
                self.sample.add(table)
                copied = self.copy_columns(cells)
                for block in iter_blocks(len(cells), n_features + len(self.decisions)):
                    output = self.predict_block(cells.iloc[block], table[block])
                    yield prepend_input_columns(copied.iloc[block], output)
                    bar.update(len(cells.index[block]))

    def predict_block(self, cells: pd.DataFrame, table: TypedTable) -> pd.DataFrame:
        """Predict some rows, add them to the running scores, and return their rows of the output."""
        X = self.reader.make_inputs(table)
        probabilities = self.model.classifier.predict_proba(X)
        decided = probabilities.argmax(axis=1)
        if self.costs is not None:
            decided = choose_min_cost(probabilities, self.costs)
        self.n_predicted += np.bincount(decided, minlength=len(self.decisions))
        further = self.assess_uncertainty(X, decided) if self.is_auto else {}
        if self.target is not None:
            self.score(cells[self.target], decided, probabilities, further.get("confident"))

        output = self.tabulate_predictions(probabilities, decided).set_axis(cells.index)
        reasons = {}
        if self.args.explain:
            reasons = self.explainer.explain(cells, table, X, probabilities)
        output = pd.concat([output, pd.DataFrame(further | reasons, cells.index)], axis=1)
        if self.args.sort:
            output.insert(0, "row", cells.index)
        return output

    def tabulate_predictions(self, probabilities: Array, decided: Array) -> pd.DataFrame:
        """Return each row's prediction, with the next likeliest classes or every class's probability."""
        names = np.array([str(label) for label in self.decisions], dtype=object)
        n_further = len(names) - len(self.classes)  # abstaining has no probability
        padded = np.pad(probabilities, ((0, 0), (0, n_further)), constant_values=-1)
        columns = {}
        for rank, classes in enumerate(rank_top_classes(padded, self.n_top or 1, decided).T, 1):
            suffix, values = f"_{rank}" if rank > 1 else "", padded[np.arange(len(padded)), classes]
            columns[f"prediction{suffix}"] = names[classes]
            if self.n_top or self.args.precision:
                columns[f"confidence{suffix}"] = np.where(values < 0, np.nan, values)
        for k in range(len(self.classes)):
            if self.n_top is None or k == self.positive:
                columns[f"probability_{self.classes[k]}"] = probabilities[:, k]
        return pd.DataFrame(columns)

    def score(
        self,
        cells: pd.Series,
        decided: Array,
        probabilities: Array,
        is_confident: Array | None = None,
    ) -> None:
        """Add some rows to the running metrics, given the cells that hold their true labels.

        A row without a label is left out. A label that the model lacks counts as an error in
        accuracy and macro-F1, and is left out of the other metrics.
        """
        labels = to_text(self.reader.blank_missing(cells))
        indices = self.class_index.positions(labels.tolist())
        is_known = indices >= 0
        has_label = is_known | ~labels.str.lower().isin(NUMERIC_NA_VALUES).to_numpy()
        is_unknown = has_label & ~is_known
        self.unknown_labels.add(labels[is_unknown])
        self.metrics.add_unknown(labels[is_unknown], decided[is_unknown])
        if is_confident is not None:
            self.n_confident_scored += np.sum(is_confident & has_label)
            self.n_confident_right += np.sum(is_confident & (indices == decided))
        indices, decided, costs = indices[is_known], decided[is_known], self.metrics.costs
        summary = summarise_probabilities(
            probabilities[is_known], indices, decided, self.positive, costs
        )
        self.metrics.add(indices, decided, summary)

    def copy_columns(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Return the input columns that go beside the predictions: typed for a workbook, or as is."""
        if not self.is_workbook:
            return cells[self.copied]
        typed = {name: self.reader.type_for_workbook(cells[name]) for name in self.copied}
        return pd.DataFrame(typed, cells.index)

    def sort_by_probability(self, outputs: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Concatenate the whole output, and sort it by falling probability of the positive class."""
        assert self.positive is not None
        parts, n_cells = [], 0
        for output in outputs:
            parts.append(output)
            n_cells += output.size
            if n_cells > MAX_CELLS:
                raise ValueError(f"--sort takes up to {MAX_CELLS:,} cells of output. Leave it out.")
        heading = f"probability_{self.classes[self.positive]}"
        return pd.concat(parts).sort_values(heading, ascending=False, kind="stable")

    def assess_uncertainty(self, X: MatrixLike, decided: Array) -> dict[str, Array]:
        """Return the output columns that flag confident and unusual rows, and give prediction sets."""
        model, output = self.inner._get_model(), {}  # noqa: SLF001
        rows = model.assess(self.inner._read(X))  # noqa: SLF001
        if self.args.precision:
            is_confident = model.flag_confident(rows, self.args.precision, self.floors)
            output["confident"] = is_confident = is_confident & (rows.predicted == decided)
            self.n_confident += is_confident.sum()
        output["unusual"] = is_unusual = rows.novelty > MAX_CONFIDENT_NOVELTY
        self.n_unusual += is_unusual.sum()
        if self.args.coverage:
            names, sets = np.array(self.classes), self.inner.predict_set(X, self.args.coverage)
            output["prediction_set"] = np.array([" | ".join(names[row]) for row in sets], object)
        return output

    def find_drifted_columns(self) -> list[str]:
        """List the columns whose distribution has drifted since the fit, largest shift first."""
        if not self.is_auto or self.sample.rows is None:
            return []
        try:
            drift = self.inner.drift(self.reader.make_inputs(self.sample.rows))
        except NotFittedError:  # the model has no histograms
            return []
        changed = drift[drift["changed"]].sort_values("shift", ascending=False)
        positions = drift.index.get_indexer(changed.index)
        return list(self.reader.get_input_sources()[positions].unique())

    def tabulate_metrics(self) -> Iterator[str]:
        """Yield the lines of a table that shows each metric beside its estimate from `aecoc fit`."""
        n_known, n_unknown = int(self.metrics.n_true.sum()), self.unknown_labels.n_rows
        if n_unknown:
            yield f"Warning: {self.target!r} has labels that the model lacks, in {self.unknown_labels}."
            yield "Those rows count as errors, but not in the balanced accuracy or the log loss."
        if not n_known:
            return
        estimate, aim = self.model.estimate or {}, ""
        if self.positive is not None:
            aim = f", looking for {self.classes[self.positive]!r}"
            if self.classes[self.positive] != self.model.positive:
                estimate = {
                    key: estimate[key] for key in estimate.keys() & CLASS_INDEPENDENT_METRICS
                }
        yield f"Scored {pluralise(n_known + n_unknown, 'row')} against {self.target!r}{aim}:"
        row = "{:<26}  {:>10}  {:>14}" if estimate else "{:<26}  {:>10}"
        yield row.format("", "This table", "Fit's estimate")
        for name, value in self.metrics.compute(n_unknown).items():
            estimated = format_metric(estimate.get(name))
            yield row.format(METRIC_TITLES[name], format_metric(value), estimated)

    def describe_confident_rows(self) -> Iterator[str]:
        """Yield sentences on the rows marked as confident or, if none can be, on what can be had."""
        precision, confidence = self.args.precision, self.inner._get_model().get_confidence()  # noqa: SLF001
        best = confidence.list_bounds(self.floors)[1].max(initial=0)
        if best < precision:
            yield (
                f"No row is marked as confident: the rows held out in the fit cannot show a precision "
                f"of {precision:g}. The most that they show is {np.floor(best * 1000) / 1000:g}."
            )
            return
        rows, share = pluralise(self.n_confident, "row"), self.n_confident / self.n_predicted.sum()
        yield f"Marked as confident: {rows} ({share:.0%}), for a precision of {precision:g}."
        if self.n_confident_scored:
            share = self.n_confident_right / self.n_confident_scored
            yield f"Of those that have a label, {share:.1%} are right."

    def summarise(self) -> Iterator[str]:
        """Yield the lines of the printed summary: what was predicted, the notes, and any scores."""
        found = format_class_counts(self.decisions, self.n_predicted)
        yield f"Predicted {pluralise(self.n_predicted.sum(), 'row')}: {found}."
        if self.metrics.costs is None and self.costs is not None:
            yield f"The predictions still follow the fit's cost of missing {self.model.positive!r}."
        if self.is_auto:
            rows = pluralise(self.n_unusual, "row")
            yield f"Marked as unusual: {rows}. About one ordinary row in twenty is."
        if self.args.precision:
            yield from self.describe_confident_rows()
        if self.args.explain:
            explained = "the likeliest class"
            if self.positive is not None:
                explained = repr(self.classes[self.positive])
            yield f"Each reason raises or lowers the probability of {explained}."
        if self.copied:
            yield f"Copied: {format_names(self.copied)}."
        if self.ignored:
            yield f"Not used: {format_names(self.ignored)}. --keep copies a column."
        yield from self.reader.describe_values()
        if drifted := format_names(self.find_drifted_columns()):
            yield f"Warning: these columns have shifted since the fit: {drifted}."
            yield "If the table is right, fit again with newer rows."
        yield from self.reader.describe_unreliable_rows()
        yield from self.tabulate_metrics()
