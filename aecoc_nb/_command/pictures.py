"""Draw the confusion matrix and the projections, as PNG images."""

import warnings
from collections.abc import Sequence
from io import BytesIO

import numpy as np
import pandas as pd
from matplotlib import rc_context, rcParams
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.pipeline import make_pipeline

from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.model_specs import MODEL_SPECS
from aecoc_nb._command.models import FitOptions, build_model, encode_training_rows
from aecoc_nb._decisions.styling import MAX_LABELS, shorten_name
from aecoc_nb.plots import ProjectionDisplay

DOTS_PER_INCH = 150  # sharp on a phone, or enlarged
MAX_ANNOTATED_CLASSES = 26  # whose counts fit in the cells of a confusion matrix
N_CLASSES_DRAWN = 20  # of a table that has too many to name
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

    Each row is shaded by its own total, so that a small class shows as clearly as a large one. Of
    too many classes to name, only those in the commonest mistakes are drawn.
    """
    drawn, title = np.arange(len(classes)), f"{result.model}: rows held out"
    if len(classes) > MAX_LABELS:
        confused = result.mistakes[["label", "predicted"]].to_numpy().ravel()
        drawn = np.sort(pd.unique(np.append(confused, drawn))[:N_CLASSES_DRAWN])
        title += f", of the {len(drawn)} most confused of {len(classes):,} classes"
    of_drawn = result.confusion_matrix[drawn]
    counts = of_drawn[:, drawn].toarray()
    side = float(np.clip(3.5 + 0.3 * len(counts), 5, 11))
    figure = Figure(figsize=(side + 1.2, side), layout="constrained")
    ax = figure.add_subplot(title=title)
    names = [shorten_name(classes[k], 20) for k in drawn.tolist()]
    shares = counts / np.maximum(of_drawn.sum(axis=1)[:, None], 1)
    display = ConfusionMatrixDisplay(shares, display_labels=names)
    is_annotated = len(names) <= MAX_ANNOTATED_CLASSES
    display.plot(include_values=is_annotated, cmap="Blues", im_kw={"clim": (0, 1)}, ax=ax)
    display.im_.colorbar.set_label("Share of the true class")
    ax.tick_params("x", labelrotation=90 if max(map(len, names)) > 2 else 0)
    for text, count in zip(ax.texts, counts.flat, strict=False):
        text.set(text=f"{count:,}" if count else "", size="small")
    return render_png(figure)


def draw_projections(table: Table, key: str, options: FitOptions) -> bytes:
    """Draw a table in at most two components, by one model and by LDA, as a PNG image.

    Both are fitted to all the rows, so they describe the table, and are no test. Of too many classes
    to name, only the largest are fitted and drawn.
    """
    classes, whose = np.arange(len(table.classes)), ""
    if len(classes) > MAX_LABELS:
        classes = np.argsort(-np.bincount(table.labels), kind="stable")[:N_CLASSES_DRAWN]
        whose = f" of the {len(classes)} largest classes"
    rows = np.flatnonzero(np.isin(table.labels, classes))
    X = encode_training_rows(table.make_encoder(), table, rows)
    y = np.array(table.classes, dtype=object)[table.labels[rows]]
    rank = np.linalg.matrix_rank(np.atleast_2d(np.cov(X.T)), hermitian=True)
    n_components = min(2, int(rank), len(classes) - 1)
    # LDA predicts from all its directions, whatever `n_components` is. So a second one is fitted to
    # those that are drawn.
    chosen, lda, in_plane = (
        build_model(name, table, rows, options) for name in (key, "lda", "lda")
    )
    models = {
        MODEL_SPECS[key].title: chosen.set_params(n_components=n_components),
        "LDA": make_pipeline(lda.set_params(n_components=n_components), in_plane),
    }
    drawn = np.random.default_rng(options.seed).permutation(len(rows))[:MAX_POINTS]
    drawn = np.union1d(drawn, np.unique(table.labels[rows], return_index=True)[1])  # every class

    figure = Figure(figsize=(11, 5.6), layout="constrained")
    for position, (title, model) in enumerate(models.items(), 1):
        ax = figure.add_subplot(1, 2, position, title=title)
        try:
            ProjectionDisplay.from_estimator(
                model.fit(X, y),
                X[drawn],
                y[drawn],
                legend=position == 2,
                ax=ax,
            )
        except (ValueError, IndexError):  # as when no feature varies within a class
            ax.text(0.5, 0.5, f"{title} finds no projection of this table.", ha="center")
    if legend := ax.get_legend():
        with warnings.catch_warnings(action="ignore"):  # `render_png` reports missing glyphs
            figure.set_figwidth(
                figure.get_figwidth() + legend.get_window_extent().width / figure.dpi
            )
    shown = f"; {len(drawn):,} drawn" if len(drawn) < len(y) else ""
    figure.suptitle(
        f"{table.source}: fitted to all {len(y):,} rows{whose}{shown}", parse_math=False
    )
    return render_png(figure)
