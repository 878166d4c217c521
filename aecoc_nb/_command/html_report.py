"""Compute the values of report.html, which `aecoc evaluate` writes for a non-statistician."""

# The page is one file, with its style and pictures inside it and no script. Its words and layout
# are in templates/, which escape every value, so a table's text stays text.

from base64 import b64encode
from collections import Counter
from math import ceil

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from aecoc_nb._command.comparison import Comparison
from aecoc_nb._command.diagnostics import (
    choose_grid_values,
    compute_calibration_bins,
    compute_partial_dependence,
    find_doubtful_labels,
)
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.metrics import METRIC_TITLES, count_top_positives
from aecoc_nb._command.models import FitOptions, fit_rows
from aecoc_nb._command.pictures import Projections, draw_confusion_matrix, draw_gains_curve
from aecoc_nb._command.report import format_metric, list_warnings
from aecoc_nb._command.spreadsheets import format_cell
from aecoc_nb._decisions.styling import shorten_name
from aecoc_nb._tables.columns import WORD_KINDS, to_text
from aecoc_nb._tables.names import pluralise

MAX_LINES = 15  # of a ranked table; the files beside the page have the rest
SHARES_CONTACTED = [0.05, 0.1, 0.2, 0.3, 0.5]
CONFIDENCE_EDGES = [0.6, 0.8, 0.95]  # of the calibration bins for the likeliest class
POSITIVE_EDGES = [0.05, 0.2, 0.5, 0.8]  # and for the positive class, which is mostly unlikely
MAX_PANELS = 4  # columns whose partial dependence is shown
MIN_IMPORTANCE = 0.02  # a share is good to a point or two, so a smaller one may be nothing
MAX_DEPENDENCE_ROWS = 500  # the mean probability is then good to about a point

Section = dict[str, object]  # the values that one section of the page shows, by name


def summarise_gains(comparison: Comparison) -> Section | None:
    """Compute the best model's cumulative gains, or return None if it ranks no positive class."""
    _, labels, _, all_probabilities = comparison.best.held_out
    if "auc" not in comparison.best.metrics or all_probabilities is None:
        return None
    positive = comparison.table.positive
    is_positive, probabilities = labels == positive, all_probabilities[:, positive]
    n_contacted = [ceil(share * len(labels)) for share in SHARES_CONTACTED]
    n_found = count_top_positives(n_contacted, is_positive, probabilities)
    cutoffs = list(zip(SHARES_CONTACTED, n_contacted, n_found, strict=True))
    png = draw_gains_curve(is_positive, probabilities)
    return {"n_rows": len(labels), "n_positive": is_positive.sum(), "cutoffs": cutoffs, "png": png}


def format_grid_value(value: object, kind: str) -> str:
    """Format a column's value as the label of a bar in its partial dependence chart."""
    if pd.isna(value):
        return "(missing)"
    if kind == "flags" and isinstance(value, float):
        return "yes (1)" if value else "no (0)"
    if isinstance(value, float):
        return f"{value:.10g}"
    return shorten_name(format_cell(value), 40) or "(missing)"


def summarise_column_effects(table: Table, options: FitOptions) -> Section | None:
    """Fit Auto AECOC to all the rows, and return its feature importances and partial dependence.

    If the fit fails, as with too little memory, return None: the rest of the page is still wanted.
    """
    n_rows, unweighted = len(table.labels), options._replace(class_weight=None)
    try:
        model = fit_rows("auto", table, np.arange(n_rows), table.labels, unweighted).classifier
    except ValueError:
        return None
    importances = pd.Series(model.feature_importances_, list(table.kinds))
    importances = importances[importances.round(3) > 0].nlargest(MAX_LINES)
    dependence = {}
    if table.positive is not None:
        rows = table.features.sample(min(MAX_DEPENDENCE_ROWS, n_rows), random_state=options.seed)
        important = importances.index[importances >= MIN_IMPORTANCE]
        names = [name for name in important if table.kinds[name] != "text"]
        for name in names[:MAX_PANELS]:
            kind = table.kinds[name]
            values = choose_grid_values(table.features[name], is_ordered=kind not in WORD_KINDS)
            curve = compute_partial_dependence(model, rows, name, values, table.positive)
            dependence[name] = pd.Series(curve, [format_grid_value(one, kind) for one in values])
    return {"importances": importances, "dependence": dependence}


def summarise_confusions(comparison: Comparison) -> Section:
    """Find the pairs of classes that the best model confuses most often, and draw its matrix."""
    classes, counts = comparison.table.classes, comparison.best.confusion_matrix
    errors = counts - np.diag(counts.diagonal())
    pairs = sorted(np.argwhere(errors), key=lambda pair: -errors[tuple(pair)])[:MAX_LINES]
    sizes = counts.sum(axis=1)
    mistakes = [(classes[i], classes[j], counts[i, j], counts[i, j] / sizes[i]) for i, j in pairs]
    is_drawn = mistakes and len(classes) > 2  # or else the list has said it all
    png = draw_confusion_matrix(classes, comparison.best) if is_drawn else None
    return {"mistakes": mistakes, "png": png}


def summarise_calibration(comparison: Comparison) -> pd.DataFrame | None:
    """Check the best model's probabilities of the positive class, or else of its likeliest class."""
    _, labels, _, probabilities = comparison.best.held_out
    positive, cases = comparison.table.positive, comparison.cases
    if probabilities is None:
        return None
    if positive is None:
        confidences, is_correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
        return compute_calibration_bins(confidences, is_correct, CONFIDENCE_EDGES, cases)
    is_positive = labels == positive
    return compute_calibration_bins(probabilities[:, positive], is_positive, POSITIVE_EDGES, cases)


def summarise_doubtful_labels(comparison: Comparison) -> Section | None:
    """List the rows that may be mislabelled, as judged by the model with the lowest log loss."""
    table = comparison.table
    judge = min(comparison.ranked, key=lambda result: result.metrics.get("log_loss", np.inf))
    rows, labels, _, probabilities = judge.held_out
    if probabilities is None:
        return None
    doubtful = find_doubtful_labels(labels, probabilities)
    shown, names = doubtful[:MAX_LINES], np.array(table.classes, dtype=object)
    columns = {
        "number": table.typed.index[rows[shown]],
        "label": names[labels[shown]],
        "probability": probabilities[shown, labels[shown]],
        "likeliest": names[probabilities[shown].argmax(axis=1)],
    }
    id_column = next(iter(table.ids), None)
    if id_column is not None:
        columns["id"] = list(to_text(table.ids[id_column].iloc[rows[shown]]))
    listed = pd.DataFrame(columns)
    return {"model": judge.model, "n_rows": len(doubtful), "id_column": id_column, "listed": listed}


def summarise_projection(comparison: Comparison, projections: Projections) -> Section | None:
    """Plot the rows in two components, or return None if the plot would be uninformative.

    It must be a plane, which it is not with two classes, and the plane alone must give at least half
    of what the best model gains over guessing.
    """
    labels = comparison.table.labels
    guessing = np.bincount(labels).max() / len(labels)
    halfway = (guessing + comparison.best.metrics["accuracy"]) / 2
    accuracy = projections.accuracies.get(projections.title, 0)
    if projections.n_components < 2 or accuracy <= max(guessing, halfway):
        return None
    return {"model": projections.title, "accuracy": accuracy, "png": projections.draw_alone()}


TEMPLATES = Environment(
    loader=PackageLoader("aecoc_nb._command"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "base64": lambda content: b64encode(content).decode(),
    "counted": pluralise,
    "metric": format_metric,
    "number": "{:,.0f}".format,
    "percent": lambda share, decimals=0: f"{share:.{decimals}%}",
    "repr": repr,
}


def render_report(
    comparison: Comparison, projections: Projections, how_tested: str, next_step: tuple[str, str]
) -> bytes:
    """Render the HTML report of a comparison of models, and return it as UTF-8."""
    diagnostics = {}
    if comparison.beats_guessing:  # or else they would describe noise
        diagnostics = {
            "gains": summarise_gains(comparison),
            "effects": summarise_column_effects(comparison.table, comparison.options),
            "confusions": summarise_confusions(comparison),
            "calibration": summarise_calibration(comparison),
            "doubtful": summarise_doubtful_labels(comparison),
            "projection": summarise_projection(comparison, projections),
        }
    advice, command = next_step
    page = TEMPLATES.get_template("report.html").render(
        comparison=comparison,
        warnings=list_warnings(comparison, with_all_of_table=True),
        advice=advice,
        command=command,
        how_tested=how_tested,
        metric_titles=METRIC_TITLES,
        kind_counts=Counter(comparison.table.kinds.values()),
        **diagnostics,
    )
    return page.encode(errors="replace")
