"""Read a file, turn its columns into numbers, and share a model with the command."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY
from os import PathLike
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from aecoc_nb._base.anonymising import (
    CaseSummary,
    can_tie_features,
    find_small_classes,
    widen_range,
)
from aecoc_nb._base.classifier import restore_on_error, with_parameters
from aecoc_nb._base.duplicates import factorize_rows, hash_rows
from aecoc_nb._base.inputs import as_sample_weights, check_length, check_number, check_option
from aecoc_nb._base.resources import as_dense
from aecoc_nb._base.rows import take_rows
from aecoc_nb._base.scaling import inlier_range, standard_scales
from aecoc_nb._base.types import Array, Matrix, MatrixLike, WeightsLike
from aecoc_nb._base.wrapped import unwrap
from aecoc_nb._persist import model_file
from aecoc_nb._persist.estimators import SavableEstimator
from aecoc_nb._persist.training_rows import HoldsRowsError, copy_without_rows
from aecoc_nb._persist.writing import write_files
from aecoc_nb._tables import columns, files, ids
from aecoc_nb._tables.cells import Format, ReadOptions
from aecoc_nb._tables.encoding import Encoding, fit_encoding
from aecoc_nb._tables.errors import ColumnWarning, TableError, format_as_reader_parameter
from aecoc_nb._tables.features import (
    NumberColumnEncoder,
    TextFitter,
    fit_tfidf_encoder,
)
from aecoc_nb._tables.kinds import infer_kind
from aecoc_nb._tables.model_input import (
    as_list,
    get_column_names,
    list_missing,
    read_columns,
    resolve_kinds,
    type_training_rows,
    validate_table,
)
from aecoc_nb._tables.names import find_columns
from aecoc_nb._tables.numerals import PLAIN_MARKS
from aecoc_nb._tables.support import Support
from aecoc_nb._tables.typed import UNUSABLE

__all__ = ["read_table", "TableEncoder", "save_model", "load_model"]


def _convert_column(cells: pd.Series, options: ReadOptions) -> pd.Series:
    """Convert a file's column to integers, floats, booleans, categories or text, changing no value.

    So a code such as `007` stays text. Dates and units are left for an encoder to parse.
    """
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
        return cells
    text = columns.to_text(cells)
    if text.str.lower().isin(["true", "false"]).all():
        return text.str.lower() == "true"
    verbatim = text.where(text != "")
    if cells.dtype == "category":
        return verbatim.astype("category")
    marks = columns.get_marks(options)
    if (text != "").any() and infer_kind(cells, marks) != "numbers":
        return verbatim

    column = columns.parse_numbers(cells, marks)
    if column.text is not None:  # an encoder would not know the file's marks
        return verbatim if marks == PLAIN_MARKS else column.to_series()
    numbers = column.to_series()
    are_whole = (numbers.dropna() % 1 == 0).all()
    too_long = are_whole and (numbers.abs() >= 2**53).any()  # for a float to hold every digit
    if too_long or text.str.fullmatch(r"0\d+").any():
        return verbatim
    return numbers.astype("int64") if are_whole and not numbers.hasnans else numbers


def read_table(
    path: str | PathLike[str],
    *,
    format: Format | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] = ".",
    thousands: str | None = None,
    encoding: str = "utf-8-sig",
    header: bool | None = None,
    header_rows: int = 1,
    skip_rows: int = 0,
    sheet: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[str | float] = (),
) -> pd.DataFrame:
    """Read a CSV, Excel, Parquet, ARFF or LIBSVM file as the `aecoc` command does.

    Where a file could be read in two ways, the ValueError names the row, the value and the option
    to set. Cells that are passed over, such as a workbook's errors, are named in a warning.

    Parameters
    ----------
    path : str or path-like
        The file, or a folder of Parquet files. It may have up to 20 million cells.
    format : {"csv", "excel", "parquet", "arff", "libsvm"}, default=None
        None goes by the extension, and takes any other file for delimited text.
    sep : str, default=None
        The character between values; a space stands for any run of spaces and tabs. None finds it.
    decimal : {".", ","}, default="."
        The decimal mark.
    thousands : str, default=None
        The mark between thousands.
    encoding : str, default="utf-8-sig"
        The encoding of a text file. The default is UTF-8, with or without a byte-order mark.
    header : bool, default=None
        Whether the first row names the columns. None expects it to, and checks that it does.
    header_rows : int, default=1
        How many rows the header takes. The first has the names.
    skip_rows : int, default=0
        How many rows stand above the table, blank ones included.
    sheet : str, default=None
        The Excel sheet. None is the first visible one, and is refused if a later one is larger.
    drop : list of str, default=()
        Columns to leave out.
    categorical : list of str, default=()
        Columns whose numbers are categories.
    missing : list of str or float, default=()
        Values that mean missing, besides an empty cell and `?`; among numbers, `NA` and its like do.

    Returns
    -------
    DataFrame
        Numbers are integers or floats, true and false with none missing are booleans, declared
        categories are categorical, and the rest is text: dates, and numbers with units or words.
        A missing value is NaN. An unnamed first column that numbers the rows is the index.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from aecoc_nb.tables import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "survey.csv")
    ...     _ = path.write_text("mass;site\\n1,5;north\\n?;south\\n")
    ...     table = read_table(path, decimal=",")
    >>> table.to_dict("list")
    {'mass': [1.5, nan], 'site': ['north', 'south']}
    """
    if format is not None:
        check_option("format", format, files.READERS)
    check_option("decimal", decimal, [".", ","])
    check_number("header_rows", header_rows, 1, integer=True)
    check_number("skip_rows", skip_rows, integer=True)
    if header is not None and not isinstance(header, bool):
        raise ValueError(f"header must be True, False or None; got {header!r}. See also skip_rows.")
    drop, categorical, missing = map(as_list, (drop, categorical, missing))
    options = ReadOptions.from_arguments(locals())
    try:
        cells = files.read_cells(Path(path), options)
        dropped = find_columns(list(cells), drop, "drop")
        categorical = find_columns(list(cells), categorical, "categorical")
        declared = columns.apply_declarations(cells, options, categorical)
        kept = [name for name in cells if name not in dropped]
        converted = {name: _convert_column(declared[name], options) for name in kept}
    except TableError as error:
        raise error.use_formatter(format_as_reader_parameter) from None
    for note in cells.attrs.get("notes", []):
        warnings.warn(ColumnWarning(note), stacklevel=2)
    table = pd.DataFrame(converted).reset_index(drop=True)
    for name in table.select_dtypes("int64"):
        if header is not False and ids.is_row_index(name, table[name].to_numpy()):
            table = table.set_index(name).rename_axis(None)
    return table


def _fit_scaling(
    X: Array, scaling: str | None, weights: Array, cases: Array
) -> tuple[Array, Array]:
    """Return each feature's offset and scale, ignoring outliers. A constant one is scaled to zeros."""
    if scaling is None or not X.shape[1]:
        return np.zeros(X.shape[1]), np.ones(X.shape[1])
    if scaling == "standard":
        return standard_scales(X, weights)
    low, high = widen_range(X, *inlier_range(X), cases)
    return low, np.where(high > low, high - low, np.inf)


def _summarise_cases(X: Matrix, y: Array, support: Support) -> CaseSummary:
    """Find the privacy risks of saving a linear model of these rows: small classes, rare features."""
    labels, classes = pd.factorize(y, sort=True, use_na_sentinel=False)
    cases = support.related.cases
    exposed = np.flatnonzero(find_small_classes(labels, cases, len(classes))).tolist()
    return CaseSummary(exposed, has_identifying_features=can_tie_features(X, cases))


@with_parameters
class TableEncoder(TransformerMixin, SavableEstimator):
    """Turn a table of numbers, flags, dates, categories, text and missing values into features.

    `fit` works out each column's kind, and `transform` holds to it. Numbers, flags and durations give
    one feature, dates up to 7, categories up to 50 and text up to 1,000; these last two come last in
    the output. A text's features are the TF-IDF of its column's commonest words. A missing number
    becomes its column's median, and a column with three or more missing values gets an indicator of
    them. So does a word that three rows have among numbers; a rarer one counts as missing, with a
    warning. Row ids, empty columns and constant text are left out. No category, word or median is
    stored unless three distinct rows have a part in it.

    It takes pandas and polars. Columns are matched by name, so `transform` takes them in any order,
    and ignores those that it does not use.

    Parameters
    ----------
    scaling : {"min-max", "standard"} or None, default="min-max"
        Whether each feature is scaled to the range 0 to 1, to zero mean and unit variance, or not
        at all. Outliers do not affect the scale, and an end of the range that under three cases
        have is rounded outwards. TF-IDF lies from 0 to 1, and is never scaled.
    missing : collection of str or float, default=()
        Values that mean missing, besides NaN, None, an empty text and `?`.
    kinds : dict of str to str, default=None
        The kinds of some columns, in place of those that would be found: "numbers", "flags",
        "durations", "dates", "day-first dates", "month-first dates", "categories" or "text".
        For `1,234` as text, "decimal-point numbers" reads 1234, and "decimal-comma numbers" 1.234.
        A key is a column's name or, for an array, its position from 0.

    Attributes
    ----------
    columns_ : DataFrame
        A row for each column: its `kind`, its number of `features`, and why it is `left_out`.
    feature_columns_ : ndarray of shape (n_features_out,)
        For each feature, the position in `fit` of the column that it came from.
    medians_ : dict of str to float
        The median of each column of numbers, flags, durations (in seconds) or dates (in days).
    categories_ : dict of str to ndarray
        The categories of each column of them. A missing value is the empty text.
    pooled_ : list of str
        The columns that have one more feature, for their rare and unseen categories. In any other,
        an unseen category is a row of zeros.
    left_out_ : dict of str to str
        The reason for each column that is not used.
    offset_ : ndarray of shape (n_features_out,)
        What is subtracted from each feature.
    scale_ : ndarray of shape (n_features_out,)
        What it is then divided by, which is infinite for a constant feature.

    Examples
    --------
    >>> import pandas as pd
    >>> from aecoc_nb.tables import TableEncoder
    >>> table = pd.DataFrame({"site": ["north", "south"] * 3, "mass": [1, None, 5, 2, 3, 4]})
    >>> TableEncoder().set_output(transform="pandas").fit_transform(table).head(3)
       mass  site_north  site_south
    0   0.0         1.0         0.0
    1   0.5         0.0         1.0
    2   1.0         1.0         0.0
    """

    scaling: Literal["min-max", "standard"] | None = "min-max"
    _: KW_ONLY
    missing: Collection[str | float] = ()
    kinds: Mapping[str, str] | None = None

    _stored_names: ClassVar = {"_encoders": "_learned"}

    @restore_on_error
    def fit(self, X: MatrixLike, y: object = None, sample_weight: WeightsLike = None) -> Self:
        """Learn each column's kind, its features, and their scales.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            The table, without its labels.
        y : array-like of shape (n_rows,), default=None
            The labels, which help to tell an oversampler's duplicates from rows equal by chance.
        sample_weight : array-like of shape (n_rows,), default=None
            Rows of weight 0 shape nothing. Where equal rows are common, a weight of 3 is three rows.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, fit_tfidf_encoder)

    def _fit(
        self, X: MatrixLike, y: object, sample_weight: WeightsLike, fit_text: TextFitter
    ) -> Self:
        """Learn each column's kind, features and scales, with a given encoder for free text."""
        if self.scaling is not None:
            check_option("scaling", self.scaling, ("min-max", "standard"))
        table = validate_table(self, X)
        stated = resolve_kinds(self, list(table.columns))
        weights = as_sample_weights(sample_weight, len(table))
        used = np.flatnonzero(weights)
        if not len(used):
            raise ValueError("All sample weights are zero. Give some rows a weight above zero.")
        labels = np.zeros(len(table), dtype=int)
        if y is not None:  # any target serves, even one of several columns
            labels, _ = pd.factorize(hash_rows(factorize_rows(np.asarray(y))))
            check_length(labels, len(table))

        table, labels, weights = take_rows(table, used), labels[used], weights[used]
        typed, support = type_training_rows(self, table, stated, labels, weights)
        encoding = fit_encoding(typed, support, stated, list_missing(self), fit_text)
        self._encoders, self._missing = encoding.by_name, encoding.missing
        self.left_out_ = encoding.left_out
        unscaled = (
            encoding.encode_sparse(typed.columns)
            if encoding.is_sparse
            else encoding.encode(typed.columns)
        )
        # This is for a scikit-learn classifier after the encoder, which notes nothing itself.
        targets = np.asarray(y)
        targets = targets[used] if targets.ndim == 1 else labels
        self._case_summary = _summarise_cases(unscaled, targets, support)

        counted = np.flatnonzero(support.counts)
        scaled = np.flatnonzero(~encoding.is_tfidf)  # scaling each word would undo its weight
        values = as_dense(unscaled[np.ix_(counted, scaled)])
        self.offset_, self.scale_ = np.zeros(unscaled.shape[1]), np.ones(unscaled.shape[1])
        self.offset_[scaled], self.scale_[scaled] = _fit_scaling(
            values, self.scaling, support.counts[counted], support.related.cases[counted]
        )
        # A feature's usual value is then 0, so a rare one is seen to be rare.
        if encoding.is_sparse:
            self.offset_[scaled] = np.median(values, axis=0)
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        """Encode rows with the kinds, features and scales learned in `fit`.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            The table. A column that is needed and absent is refused. An unseen word among numbers,
            numbers far outside the training range, or mostly unknown categories get a warning.

        Returns
        -------
        ndarray of shape (n_rows, n_features_out)
            The features, in the order of `get_feature_names_out`.
        """
        encoding = self._encoding
        typed = read_columns(self, X, encoding, any_order=True)
        return encoding.encode_sparse(typed) if encoding.is_sparse else encoding.encode(typed)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the features after their columns, as in `site_north`, `note_late` and `day_season_sin`.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the columns, if `fit` was given none.

        Returns
        -------
        ndarray of str
            The missing-value indicator is `column_(missing)`, and the pooled categories `column_(other)`.
        """
        encoding = self._encoding
        input_names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        given = dict(zip(encoding.names, input_names, strict=True))
        encoders = encoding.by_name.items()
        names = [given[name] + suffix for name, one in encoders for suffix in one.suffixes()]
        return np.array(names, dtype=object)

    @property
    def feature_columns_(self) -> Array:
        """The position in `fit` of the column that each feature came from."""
        return self._encoding.feature_columns

    @property
    def columns_(self) -> pd.DataFrame:
        """A table of each column's kind, its number of features, and why it is left out."""
        encoding = self._encoding
        n_features = np.bincount(encoding.feature_columns, minlength=len(encoding.names))
        return encoding.describe_columns(n_features)

    @property
    def medians_(self) -> dict[str, float]:
        """The median of each column of numbers, flags, durations or dates."""
        named = self._encoders.items()
        return {name: one.median for name, one in named if isinstance(one, NumberColumnEncoder)}

    @property
    def categories_(self) -> dict[str, Array]:
        """The known categories of each categorical column."""
        return self._encoding.categories

    @property
    def pooled_(self) -> list[str]:
        """The columns that have one more feature, for their rare and unseen categories."""
        return [name for name, one in self._encoding.category_encoders.items() if one.pools_others]

    @property
    def _encoding(self) -> Encoding:
        """The fitted column encoders and scales, gathered into one `Encoding`."""
        check_is_fitted(self, "scale_")
        names = get_column_names(self)
        used, encoders = list(self._encoders), list(self._encoders.values())
        return Encoding(
            names, used, encoders, self.left_out_, self._missing, self.offset_, self.scale_
        )

    def _copy_without_rows(self, may_refit: bool) -> Self:
        """Return the encoder itself, since it holds only medians, ranges and common values."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


def _make_passthrough_encoder(classifier: BaseEstimator) -> TableEncoder:
    """Build an encoder that passes a classifier its numeric columns, and refuses missing values."""
    names = getattr(classifier, "feature_names_in_", range(classifier.n_features_in_))
    encoder = TableEncoder(None).fit(pd.DataFrame(0.5, index=[0], columns=names))
    fitted = encoder._encoders  # noqa: SLF001
    fitted |= {name: column.replace(median=np.nan) for name, column in fitted.items()}
    return encoder


def _check_linear_model(encoder: TableEncoder, classes: Array) -> None:
    """Raise HoldsRowsError unless an encoder shows that an LDA's or a logistic's weights hide its rows."""
    if np.isnan(list(encoder.medians_.values())).any():  # it only passes numbers through
        raise HoldsRowsError(
            "The weights of LDA or logistic regression can spell out a class of one or two cases, "
            "and the fitted model does not show whether it has one. Fit "
            "make_pipeline(TableEncoder(scaling=None), model), which does."
        )
    encoder._case_summary.check_weights(classes)  # noqa: SLF001


def save_model(model: BaseEstimator, path: str | PathLike[str], *, keep_rows: bool = False) -> None:
    """Save a fitted model for `load_model` and `aecoc predict`.

    Parameters
    ----------
    model : classifier or Pipeline
        An `AutoAECOCClassifier`, or a `MinimumCostClassifier` around one; or a `TableEncoder`
        followed by a classifier; or a classifier that was fitted on numbers. It is one of this
        package's with no scikit-learn estimator inside, or LDA or logistic regression. An array's
        columns are named x0, x1 and so on.
    path : str or path-like
        The file, which is replaced only once the new one is whole.
    keep_rows : bool, default=False
        Whether the file may hold training rows. If not, a model that predicts from them is refused.
        One that keeps its classes' covariances or prototypes has them blurred, which moves its
        probabilities a little. One that would give away a class of one or two cases is refused.
        So is LDA or logistic regression without a `TableEncoder`, which alone can tell.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.datasets import load_iris
    >>> from aecoc_nb import AECOCClassifier
    >>> from aecoc_nb.tables import load_model, save_model
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(AECOCClassifier().fit(X, y), f"{folder}/iris.skops")
    ...     load_model(f"{folder}/iris.skops").predict(X[::50])
    array([0, 1, 2])
    """
    check_is_fitted(model)
    if model_file.needs_an_encoder(model):
        model = make_pipeline(_make_passthrough_encoder(model), model)
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    encoder = steps[0] if len(steps) > 1 else None
    is_alone = len(steps) == 1 and not model_file.needs_an_encoder(steps[0])
    if not (is_alone or (len(steps) == 2 and isinstance(encoder, TableEncoder))):
        raise ValueError("A pipeline must have two steps: a TableEncoder and a classifier.")
    try:
        classifier = model_file.check_savable(steps[-1], keep_rows)
        if encoder is not None and not keep_rows:
            if model_file.is_linear_model(classifier):
                _check_linear_model(encoder, classifier.classes_)
            encoder = copy_without_rows(encoder)
    except HoldsRowsError as error:
        raise HoldsRowsError(f"{error} To save it with its rows, pass keep_rows=True.") from None
    report = (encoder or unwrap(classifier)).columns_
    used = list(report.index[report["kind"] != ""])
    layout = model_file.Layout(list(report.index), used, target="", has_header=True)
    id_columns = list(report.index[report["left_out"] == UNUSABLE["ids"]])
    saved = model_file.SavedModel(encoder, classifier, layout, id_columns)
    write_files({Path(path): [model_file.dump_model(saved)]})


def load_model(path: str | PathLike[str]) -> BaseEstimator:
    """Open a model that `aecoc fit` or `save_model` saved.

    Nothing in the file is run or unpickled. One that is damaged, foreign or from a later release
    raises a ValueError.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    classifier or Pipeline
        An `AutoAECOCClassifier`, or a `MinimumCostClassifier` around one, comes back as itself. Any
        other is a pipeline of the steps `"encoder"`, a `TableEncoder`, and `"classifier"`. Either
        finds its columns by name, among any others. From `aecoc fit`, its labels are integers or
        booleans if all were written so, and otherwise text; and its encoder's output is sparse if the
        table has free text and the classifier takes a sparse matrix.

    Examples
    --------
    >>> from aecoc_nb.tables import load_model, read_table
    >>> model = load_model("model.skops")  # doctest: +SKIP
    >>> model.predict(read_table("next_week.csv"))  # doctest: +SKIP
    array(['ash', 'elm'], dtype='<U3')
    """
    return model_file.read_model(Path(path)).model
