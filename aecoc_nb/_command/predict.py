"""A saved model and batches of cells in, rows of predictions out."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from aecoc_nb._base.resources import iter_blocks
from aecoc_nb._base.types import Array, MatrixLike
from aecoc_nb._command.labelled import find_class
from aecoc_nb._command.measures import OF_ALL_CLASSES
from aecoc_nb._command.reasons import reasons
from aecoc_nb._command.report import MAX_LISTED
from aecoc_nb._command.spreadsheets import EXACT_BELOW, with_copied
from aecoc_nb._command.tallies import Scores, UniformSample, Unseen
from aecoc_nb._persist.model_file import SavedModel, unwrap
from aecoc_nb._tables import columns
from aecoc_nb._tables.cells import MAX_CELLS, ReadOptions
from aecoc_nb._tables.columns import CategoryIndex, Reading, Values
from aecoc_nb._tables.errors import ColumnWarning, as_flag
from aecoc_nb._tables.ids import ID_NAME, UNNAMED_FIRST
from aecoc_nb._tables.names import (
    counted,
    find_column,
    find_columns,
    listing,
    match_columns,
    quoted,
    require_columns,
    with_counts,
)
from aecoc_nb._tables.numerals import Marks
from aecoc_nb._tables.times import DATE_KINDS, with_month_named
from aecoc_nb.auto import AutoAECOCClassifier


def read_numbers(column: pd.Series, options: ReadOptions, model: SavedModel) -> Values:
    marks = columns.stated_marks(options)
    if not (options.decimal or options.thousands) and (model.decimal == "," or model.thousands):
        fitted_marks = Marks(model.decimal or ".", model.thousands or "")
        plain = columns.to_numbers(column, marks, with_units=True)
        as_fitted = columns.to_numbers(column, fitted_marks, with_units=True)
        if (differs := np.abs(plain - as_fitted) > 0).any():
            row = column.index[differs.argmax()]
            raise ValueError(
                f"Row {row} of {column.name!r} holds {column[row]!r}, which has two readings. Use "
                "--decimal , --thousands . as the model's table did, or else --decimal ."
            )
        if np.isnan(as_fitted).sum() < np.isnan(plain).sum():
            marks = fitted_marks
    return columns.read_numbers(column, marks)


def read_column(
    column: pd.Series, kind: str, options: ReadOptions, model: SavedModel
) -> tuple[Values, pd.Series]:
    """Its values, and the column as the model is to get it."""
    has_marks = options.decimal or options.thousands
    if kind == "numbers" or (kind in columns.NUMBER_KINDS and has_marks):
        values = read_numbers(column, options, model)
        return values, columns.as_column(values, Reading("numbers"))
    # The model knows the zone and the century of its dates, so it reads them itself.
    if kind in DATE_KINDS and options.dates and column.dtype.kind != "M":
        values = columns.read_values(column, Reading(f"{options.dates} dates"))
        return values, columns.to_text(column).map(
            lambda text: with_month_named(text, options.dates)
        )
    return columns.read_values(column, Reading(kind)), column


FAR = 20  # standard deviations of the training rows, which skewed columns seldom reach
UNUSUAL = 0.95  # the novelty that one ordinary row in twenty passes
ROWS_FOR_DRIFT = 5_000  # they show any shift that is large enough to matter


class Extras(NamedTuple):
    """What is wanted beside each prediction."""

    keep: Sequence[str] = ()
    coverage: float | None = None
    explain: bool = False
    sort: bool = False
    positive: str | None = None  # in place of the model's own class of interest
    for_workbook: bool = False  # where a number and a text are told apart


class Predictor:
    """Predicts the batches of one table, and keeps count of what it meets in them."""

    def __init__(self, model: SavedModel, names: list[str], options: ReadOptions, extras: Extras):
        self.model, self.extras = model, extras
        self.inner = unwrap(model.classifier)
        self.is_auto = isinstance(self.inner, AutoAECOCClassifier)
        if (extras.coverage or extras.explain) and not self.is_auto:
            raise ValueError("--coverage and --explain need a model from aecoc fit --model auto.")
        self.options = replace(options, missing=[*model.reader.missing, *options.missing])
        if not match_columns(model.layout.features, names):
            raise ValueError(
                f"The table has none of the model's columns: {quoted(model.layout.features)}. "
                f"It has {quoted(names)}. Check --sheet or --sep, or use --no-header."
            )
        self.features = require_columns(model.layout.features, names)
        others = [name for name in names if name not in self.features.values()]
        self.target = match_columns([model.layout.target], others).get(model.layout.target)
        if options.target is not None:
            self.target = find_column(names, options.target, "--target")
        others = [name for name in others if name != self.target]
        copied = {
            *match_columns(model.ids, names).values(),
            *filter(ID_NAME.search, others),
            *set(UNNAMED_FIRST).intersection(others),
            *find_columns(names, extras.keep, "--keep"),
        }
        self.copied = [name for name in names if name in copied]
        self.ignored = [name for name in others if name not in copied]
        self.classes = [str(label) for label in model.classifier.classes_]
        self.decisions = getattr(model.classifier, "decisions_", model.classifier.classes_)
        self.n_predicted = np.zeros(len(self.decisions), dtype=int)
        self.n_without_values = self.n_unusual = 0
        self.gaps: Counter[str] = Counter()
        self.far_out: Counter[str] = Counter()
        self.kinds = model.reader.columns_["kind"]
        self.unseen = {name: Unseen() for name in model.reader.categories_}
        self.warnings: dict[str, str] = {}  # the first about each column, and the file's own
        self.sample = UniformSample(ROWS_FOR_DRIFT)

        sought = model.positive if extras.positive is None else extras.positive
        self.positive = None if sought is None else find_class(self.classes, sought)
        if extras.sort and self.positive is None:
            raise ValueError(f"--sort needs --positive, to name one of {quoted(self.classes)}.")
        self.scores = Scores(self.classes, self.positive, getattr(model.classifier, "costs_", None))

    def blank_missing(self, column: pd.Series) -> pd.Series:
        return columns.blank_missing(
            column, self.options.missing, columns.stated_marks(self.options)
        )

    def read_features(self, cells: pd.DataFrame) -> pd.DataFrame:
        self.warnings |= {note: note for note in cells.attrs.get("notes", [])}
        categories = self.model.reader.categories_
        features = {}
        has_values = np.zeros(len(cells), dtype=bool)
        for name, spelling in self.features.items():
            column = self.blank_missing(cells[spelling])
            values, features[name] = read_column(column, self.kinds[name], self.options, self.model)
            is_gap = values.gaps()
            if name in categories:
                is_new = CategoryIndex(categories[name]).positions(values.texts()) < 0
                self.unseen[name].add(pd.Series(values.texts())[is_new & ~is_gap])
            if name in self.model.scales:
                centre, spread = self.model.scales[name]
                self.far_out[name] += int((np.abs(values.numbers - centre) > FAR * spread).sum())
            self.gaps[name] += int(is_gap.sum())
            has_values |= ~is_gap
        self.n_without_values += int((~has_values).sum())
        return pd.DataFrame(features)

    @contextmanager
    def noting_warnings(self) -> Iterator[None]:
        with warnings.catch_warnings(
            record=True, action="always", category=ColumnWarning
        ) as caught:
            yield
        for warning in (one.message for one in caught):
            if isinstance(warning, ColumnWarning):
                self.warnings.setdefault(warning.column, str(warning.worded(as_flag)))
            else:
                warnings.warn(warning, stacklevel=1)

    def inputs(self, features: pd.DataFrame) -> MatrixLike:
        """What the classifier takes."""
        if not hasattr(self.model.reader, "feature_names_in_"):  # it knows its columns by position
            features = features.reindex(columns=self.kinds.index).set_axis(
                range(len(self.kinds)), axis=1
            )
        return features if self.model.encoder is None else self.model.encoder.transform(features)

    def predict(self, cells: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """The output for a batch, in parts: many classes make it far larger than the batch."""
        features, classifier = self.read_features(cells), self.model.classifier
        self.sample.add(features)
        labels = np.array([str(label) for label in self.decisions], dtype=object)
        headings = [f"probability_{name}" for name in self.classes]
        n_features = self.model.reader.columns_["features"].sum()
        for part in iter_blocks(len(cells), n_features + len(labels)):
            rows = cells.iloc[part]
            with self.noting_warnings():
                X = self.inputs(features.iloc[part])
                probabilities = classifier.predict_proba(X)
            decided = pd.Index(self.decisions, dtype=object).get_indexer(
                classifier.predict(X).astype(object)
            )
            self.n_predicted += np.bincount(decided, minlength=len(labels))
            if self.target is not None:
                true = columns.to_text(self.blank_missing(rows[self.target]))
                self.scores.add(true, decided, probabilities)
            output = pd.DataFrame(probabilities, rows.index, headings)
            output.insert(0, "prediction", labels[decided])
            further = self.judgements(X) if self.is_auto else {}
            if self.extras.explain:
                further |= self.explanations(rows, features.iloc[part], X, probabilities)
            output = pd.concat([output, pd.DataFrame(further, rows.index)], axis=1)
            if self.extras.sort:
                output.insert(0, "row", rows.index)
            yield with_copied(self.copies(rows, features.iloc[part]), output)

    def copies(self, cells: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
        """The cells as written. In a workbook, those that the model reads as numbers are numbers."""
        copied = cells[self.copied].astype(object)
        for name, spelling in self.features.items():
            is_numeric = self.kinds[name] == "numbers" and features[name].dtype == float
            if self.extras.for_workbook and is_numeric and spelling in copied:
                is_exact = features[name].abs() < EXACT_BELOW
                copied[spelling] = copied[spelling].mask(is_exact, features[name].astype(object))
        return copied

    def likeliest_first(self, outputs: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """The whole output, which must be held at once to be sorted."""
        assert self.positive is not None
        parts, n_cells = [], 0
        for output in outputs:
            parts.append(output)
            n_cells += output.size
            if n_cells > MAX_CELLS:
                raise ValueError(f"--sort takes up to {MAX_CELLS:,} cells of output. Leave it out.")
        heading = f"probability_{self.classes[self.positive]}"
        return pd.concat(parts).sort_values(heading, ascending=False, kind="stable")

    def judgements(self, X: MatrixLike) -> dict[str, object]:
        """The further columns that `AutoAECOCClassifier` gives."""
        is_unusual = self.inner.novelty(X) > UNUSUAL
        self.n_unusual += is_unusual.sum()
        found: dict[str, object] = {"unusual": is_unusual}
        if self.extras.coverage:
            names, sets = np.array(self.classes), self.inner.predict_set(X, self.extras.coverage)
            found["prediction_set"] = [" | ".join(names[row]) for row in sets]
        return found

    def input_columns(self) -> pd.Index:
        """The table's column behind each of the classifier's inputs. A user's encoder may make several."""
        if self.model.encoder is None:
            return self.kinds.index
        return self.kinds.index[self.model.encoder.feature_columns_]

    def effects(self, X: MatrixLike, label: object = None) -> pd.DataFrame:
        """Rows × the table's columns, toward that class or else each row's likeliest."""
        by_input = pd.DataFrame(self.inner.explain(X, label).T, index=self.input_columns())
        return by_input.groupby(level=0).sum().reindex(list(self.features), fill_value=0).T

    def explanations(
        self, cells: pd.DataFrame, features: pd.DataFrame, X: MatrixLike, probabilities: Array
    ) -> dict[str, object]:
        """The reasons point toward the class of interest, and the effects toward the likeliest."""
        effects, likeliest = self.effects(X), probabilities.argmax(axis=1)
        if self.positive is None:
            aims, toward_aim = likeliest, effects
        else:
            aims = np.full(len(cells), self.positive)
            if len(self.classes) == 2:  # what speaks for one class speaks against the other
                toward_aim = effects.mul(np.where(likeliest == aims, 1, -1), axis=0)
            else:
                toward_aim = self.effects(X, self.inner.classes_[self.positive])

        def predict(changed: pd.DataFrame) -> Array:
            return self.inner.predict_proba(self.inputs(changed))

        as_written = cells[list(self.features.values())]
        texts = [name for name in self.features if self.kinds[name] == "text"]
        return {
            **reasons(toward_aim, as_written, features, texts, predict, aims),
            "main_reason": effects.idxmax(axis=1).to_numpy(),
            **{f"effect_{name}": effects[name].to_numpy() for name in effects},
        }

    def shifted_columns(self) -> list[str]:
        """Those that have drifted since the fit, with the largest shift first."""
        if not self.is_auto:
            return []
        X = self.inputs(self.sample.rows)
        try:
            drift = self.inner.drift(X)
        except NotFittedError:  # the model has no histograms
            return []
        changed = drift[drift["changed"]].sort_values("shift", ascending=False)
        return list(
            self.input_columns()[self.inner.columns_.index.get_indexer(changed.index)].unique()
        )

    def estimate(self) -> dict[str, float]:
        """The fit's. What it says of one class of interest does not hold for another."""
        estimate = self.model.estimate or {}
        if self.positive is None or self.classes[self.positive] == self.model.positive:
            return estimate
        return {name: estimate[name] for name in OF_ALL_CLASSES if name in estimate}

    def lines(self) -> Iterator[str]:
        """What was predicted, the notes, and any scores."""
        counts = zip(self.decisions, self.n_predicted, strict=True)
        found = listing((f"{name} ({count:,})" for name, count in counts if count), MAX_LISTED)
        yield f"Predicted {counted(self.n_predicted.sum(), 'row')}: {found}."
        if self.is_auto:
            rows = counted(self.n_unusual, "row")
            yield f"Marked as unusual: {rows}. About one ordinary row in twenty is."
        if self.extras.explain:
            aim = (
                "the likeliest class"
                if self.positive is None
                else repr(self.classes[self.positive])
            )
            yield f"Each reason raises or lowers the chance of {aim}."
        if self.copied:
            yield f"Copied: {quoted(self.copied)}."
        if self.ignored:
            yield f"Not used: {quoted(self.ignored)}. --keep copies a column."
        if gaps := with_counts(self.gaps):
            yield f"Missing values, treated as in fit: {gaps}."
        for name, unseen in self.unseen.items():
            if unseen.n_rows:
                yield f"Unseen or rare categories in {name!r}: {unseen}."
        yield from (f"Warning: {warning}" for warning in self.warnings.values())
        if shifted := quoted(self.shifted_columns()):
            yield f"Warning: these columns have shifted since the fit: {shifted}."
            yield "If the table is right, fit again with newer rows."
        if far := with_counts(self.far_out):
            yield f"Warning: values far outside the training rows' range in {far}."
            yield "Look for other units, a row of totals, or a code for missing."
        if self.n_without_values:
            rows = counted(self.n_without_values, "row")
            yield f"Warning: every feature is missing in {rows}, so that prediction says little."
        if self.target:
            yield from self.scores.lines(self.target, self.estimate())
