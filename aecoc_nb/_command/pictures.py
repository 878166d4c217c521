"""The confusion matrix, the gains and the projections."""

from contextlib import suppress
from io import BytesIO

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.base import BaseEstimator
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.pipeline import make_pipeline

from aecoc_nb._base.types import Array
from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.measures import found_among
from aecoc_nb._command.models import FitOptions, set_up, training_rows
from aecoc_nb._command.offers import MODEL_SPECS
from aecoc_nb._command.report import abbreviate, confusion_counts
from aecoc_nb.plots import ProjectionDisplay

DOTS_PER_INCH = 150  # sharp on a phone, or enlarged
MAX_NAMED = 60  # classes; more cannot be read along an axis, nor told apart as regions
MAX_COUNTED = 26  # classes whose counts fit in their cells


def png_bytes(figure: Figure) -> bytes:
    figure.savefig(png := BytesIO(), format="png", dpi=DOTS_PER_INCH)
    return png.getvalue()


@rc_context({"text.parse_math": False, "xtick.labelsize": "small", "ytick.labelsize": "small"})
def confusion_png(table: Table, result: Result) -> bytes:
    counts = confusion_counts(table, result)
    side = float(np.clip(3.5 + 0.3 * len(counts), 5, 11))
    figure = Figure(figsize=(side + 1.2, side), layout="constrained")
    ax = figure.add_subplot(title=f"{result.model}: rows held out")
    names = [abbreviate(name) for name in table.classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    display = ConfusionMatrixDisplay(shares, display_labels=names)
    full_range = {"vmin": 0, "vmax": 1}
    display.plot(include_values=len(names) <= MAX_COUNTED, cmap="Blues", im_kw=full_range, ax=ax)
    display.im_.colorbar.set_label("Share of the true class")
    ax.tick_params("x", labelrotation=90 if max(map(len, names)) > 2 else 0)
    for text, count in zip(ax.texts, counts.flat, strict=False):
        text.set(text=f"{count:,}" if count else "", size="small")
    if len(names) > MAX_NAMED:
        ax.set(xticks=[], yticks=[])
    return png_bytes(figure)


def gains_png(is_positive: Array, chances: Array) -> bytes:
    """The share of the class that is found, against the share of rows that is contacted."""
    contacted = np.linspace(0, 1, 201)
    found = found_among(contacted * len(chances), is_positive, chances) / is_positive.sum()
    figure = Figure(figsize=(4.2, 3.4), layout="constrained")
    ax = figure.add_subplot(xlabel="Rows contacted, likeliest first", ylabel="Found")
    ax.plot(contacted, found, linewidth=2.5, label="The model", clip_on=False)
    ax.plot([0, is_positive.mean(), 1], [0, 1, 1], ":", color="gray", label="No mistakes")
    ax.plot([0, 1], [0, 1], "--", color="gray", label="Guessing")
    ax.set(xlim=(0, 1), ylim=(0, 1.03))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False)
    return png_bytes(figure)


MAX_POINTS = 5_000  # more would only cover one another


class Projections:
    """The table in two components at most, by the model under `key` and by LDA."""

    def __init__(self, table: Table, key: str, options: FitOptions) -> None:
        self.table, self.title = table, MODEL_SPECS[key].title
        rows = np.arange(len(table.labels))
        self.X = training_rows(table.encoder(), table, rows)
        self.y = np.array(table.classes, dtype=object)[table.labels]
        rank = np.linalg.matrix_rank(np.atleast_2d(np.cov(self.X.T)), hermitian=True)
        self.n_components = d = min(2, int(rank), len(table.classes) - 1)
        ours, lda, in_plane = (set_up(name, table, rows, options) for name in (key, "lda", "lda"))
        self.models: dict[str, BaseEstimator] = {
            self.title: ours.set_params(n_components=d),
            "LDA": make_pipeline(lda.set_params(n_components=d), in_plane),
        }
        self.accuracies = {}  # of those that could be fitted
        for title, model in self.models.items():
            with suppress(ValueError, IndexError):  # as when no feature varies within a class
                self.accuracies[title] = model.fit(self.X, self.y).score(self.X, self.y)
        drawn = np.random.default_rng(options.seed).permutation(rows)[:MAX_POINTS]
        self.drawn = np.union1d(drawn, np.unique(table.labels, return_index=True)[1])  # every class

    def figure(self, titles: list[str], width: float, height: float) -> Figure:
        """Those models side by side, each over its own decision regions."""
        X, y = self.X[self.drawn], self.y[self.drawn]
        with_regions = len(self.table.classes) <= MAX_NAMED
        figure = Figure(figsize=(width, height), layout="constrained")
        for ax, title in zip(
            figure.subplots(1, len(titles), squeeze=False)[0], titles, strict=True
        ):
            ax.set_title(title)
            try:
                ProjectionDisplay.from_estimator(
                    self.models[title],
                    X,
                    y,
                    regions=with_regions,
                    legend=title == titles[-1],
                    ax=ax,
                )
            except (ValueError, IndexError, AttributeError):  # it could not be fitted
                ax.text(0.5, 0.5, f"{title} finds no projection of this table.", ha="center")
        if legend := ax.get_legend():
            figure.set_figwidth(width + legend.get_window_extent().width / figure.dpi)
        return figure

    def both_png(self) -> bytes:
        figure = self.figure(list(self.models), 11, 5.6)
        shown = f"; {len(self.drawn):,} drawn" if len(self.drawn) < len(self.y) else ""
        title = f"{self.table.source}: fitted to all {len(self.y):,} rows{shown}"
        figure.suptitle(title, parse_math=False)
        return png_bytes(figure)

    def ours_png(self) -> bytes:
        return png_bytes(self.figure([self.title], 4.6, 4.6))
