"""Draw the confusion matrix, the gains curve and the projections, as PNG images."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter
from sklearn.base import BaseEstimator
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.pipeline import make_pipeline

from aecoc_nb._base.types import Array
from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.metrics import count_top_positives
from aecoc_nb._command.model_specs import MODEL_SPECS
from aecoc_nb._command.models import FitOptions, build_model, encode_training_rows
from aecoc_nb._decisions.styling import MAX_LABELS, shorten_name
from aecoc_nb.plots import ProjectionDisplay

DOTS_PER_INCH = 150  # sharp on a phone, or enlarged
MAX_ANNOTATED_CLASSES = 26  # whose counts fit in the cells of a confusion matrix
MAX_POINTS = 5_000  # in a projection; more would only cover one another
MISSING_GLYPHS = "its font lacks some characters. Name another as font.family in matplotlibrc."


def has_missing_glyphs(figure: Figure) -> bool:
    """Return whether a figure's text has a character that none of matplotlib's chosen fonts has."""
    text = "".join(artist.get_text() for artist in figure.findobj(Text))
    missing = set(map(ord, text)) - {ord("\n")}
    for family in rcParams["font.family"]:
        missing -= get_font(findfont(FontProperties(family=[family]))).get_charmap().keys()
    return bool(missing)


def render_png(figure: Figure) -> bytes:
    """Render a figure as PNG, with one warning in place of matplotlib's for each missing glyph."""
    with warnings.catch_warnings():
        if has_missing_glyphs(figure):
            warnings.warn(MISSING_GLYPHS, stacklevel=1)
            warnings.simplefilter("ignore", UserWarning)
        figure.savefig(png := BytesIO(), format="png", dpi=DOTS_PER_INCH)
    return png.getvalue()


@rc_context({"text.parse_math": False, "xtick.labelsize": "small", "ytick.labelsize": "small"})
def draw_confusion_matrix(classes: Sequence[str], result: Result) -> bytes:
    """Draw a model's out-of-fold confusion matrix as a PNG image.

    Each row is shaded by its own total, so that a small class shows as clearly as a large one.
    """
    counts = result.confusion_matrix
    side = float(np.clip(3.5 + 0.3 * len(counts), 5, 11))
    figure = Figure(figsize=(side + 1.2, side), layout="constrained")
    ax = figure.add_subplot(title=f"{result.model}: rows held out")
    names = [shorten_name(name, 20) for name in classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    display = ConfusionMatrixDisplay(shares, display_labels=names)
    is_annotated = len(names) <= MAX_ANNOTATED_CLASSES
    display.plot(include_values=is_annotated, cmap="Blues", im_kw={"clim": (0, 1)}, ax=ax)
    display.im_.colorbar.set_label("Share of the true class")
    ax.tick_params("x", labelrotation=90 if max(map(len, names)) > 2 else 0)
    for text, count in zip(ax.texts, counts.flat, strict=False):
        text.set(text=f"{count:,}" if count else "", size="small")
    if len(names) > MAX_LABELS:
        ax.set(xticks=[], yticks=[])
    return render_png(figure)


def draw_gains_curve(is_positive: Array, probabilities: Array) -> bytes:
    """Draw the share of positives found against the share of rows contacted, as a PNG image.

    It is drawn small, so that its words can be read on a phone.
    """
    contacted = np.linspace(0, 1, 201)
    n_found = count_top_positives(contacted * len(probabilities), is_positive, probabilities)
    figure = Figure(figsize=(4.2, 3.4), layout="constrained")
    ax = figure.add_subplot(xlabel="Rows contacted, likeliest first", ylabel="Found")
    ax.plot(contacted, n_found / is_positive.sum(), linewidth=2.5, label="The model", clip_on=False)
    ax.plot([0, is_positive.mean(), 1], [0, 1, 1], ":", color="gray", label="No mistakes")
    ax.plot([0, 1], [0, 1], "--", color="gray", label="Guessing")
    ax.set(xlim=(0, 1), ylim=(0, 1.03))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False)
    return render_png(figure)


class Projections:
    """Projects a table onto at most two components, by one chosen model and by LDA, for drawing.

    Both are fitted to all the rows, so they describe the table, and their accuracies are no test.
    """

    def __init__(self, table: Table, key: str, options: FitOptions) -> None:
        self.table, self.title = table, MODEL_SPECS[key].title
        rows = np.arange(len(table.labels))
        self.X = encode_training_rows(table.make_encoder(), table, rows)
        self.y = np.array(table.classes, dtype=object)[table.labels]
        rank = np.linalg.matrix_rank(np.atleast_2d(np.cov(self.X.T)), hermitian=True)
        self.n_components = min(2, int(rank), len(table.classes) - 1)
        # LDA predicts from all its directions, whatever `n_components` is. So a second one is fitted
        # to those that are drawn.
        chosen, lda, in_plane = (
            build_model(name, table, rows, options) for name in (key, "lda", "lda")
        )
        self.models: dict[str, BaseEstimator] = {
            self.title: chosen.set_params(n_components=self.n_components),
            "LDA": make_pipeline(lda.set_params(n_components=self.n_components), in_plane),
        }
        self.accuracies = {}  # of those that could be fitted
        for title, model in self.models.items():
            with suppress(ValueError, IndexError):  # as when no feature varies within a class
                self.accuracies[title] = model.fit(self.X, self.y).score(self.X, self.y)
        drawn = np.random.default_rng(options.seed).permutation(rows)[:MAX_POINTS]
        self.drawn = np.union1d(drawn, np.unique(table.labels, return_index=True)[1])  # every class

    def make_figure(self, titles: list[str], width: float, height: float) -> Figure:
        """Plot the named models' projections side by side, each over its own decision regions."""
        X, y = self.X[self.drawn], self.y[self.drawn]
        with_regions = len(self.table.classes) <= MAX_LABELS
        figure = Figure(figsize=(width, height), layout="constrained")
        for position, title in enumerate(titles, 1):
            ax = figure.add_subplot(1, len(titles), position, title=title)
            is_last = position == len(titles)
            try:
                ProjectionDisplay.from_estimator(
                    self.models[title], X, y, regions=with_regions, legend=is_last, ax=ax
                )
            except (ValueError, IndexError, AttributeError):  # it could not be fitted
                ax.text(0.5, 0.5, f"{title} finds no projection of this table.", ha="center")
        if legend := ax.get_legend():
            with warnings.catch_warnings(action="ignore"):  # `render_png` reports missing glyphs
                figure.set_figwidth(width + legend.get_window_extent().width / figure.dpi)
        return figure

    def draw_beside_lda(self) -> bytes:
        """Draw the chosen model's projection beside LDA's, as a PNG image."""
        figure = self.make_figure(list(self.models), 11, 5.6)
        shown = f"; {len(self.drawn):,} drawn" if len(self.drawn) < len(self.y) else ""
        title = f"{self.table.source}: fitted to all {len(self.y):,} rows{shown}"
        figure.suptitle(title, parse_math=False)
        return render_png(figure)

    def draw_alone(self) -> bytes:
        """Draw the chosen model's projection by itself, as a small PNG image."""
        return render_png(self.make_figure([self.title], 4.6, 4.6))
