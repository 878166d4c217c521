"""Compute the values of report.html, which `aecoc evaluate` writes for a non-statistician."""

# It answers four questions about one model: how good, who, why, and what to run next. The rest is
# folded away.
#
# The page is one file, with its style and pictures inside it and no script. Its words and layout
# are in templates/, which escape every value, so a table's text stays text.

from base64 import b64encode
from math import ceil

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from aecoc_nb._base.types import Array
from aecoc_nb._command.comparison import Comparison
from aecoc_nb._command.diagnostics import (
    TellingColumn,
    compute_calibration_bins,
    find_doubtful_rows,
    find_telling_columns,
)
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.metrics import METRIC_TITLES, count_top_positives
from aecoc_nb._command.pictures import draw_confusion_matrix
from aecoc_nb._command.report import Step, format_metric, list_warnings
from aecoc_nb._decisions.styling import MAX_LABELS, shorten_name
from aecoc_nb._tables.columns import to_text
from aecoc_nb._tables.names import format_list, pluralise

MAX_MISTAKES = 5  # pairs of classes; the confusion matrix has the rest
MAX_TRAITS = 3  # of the likeliest rows: what one sentence can hold
SHARES_LISTED = [0.05, 0.1, 0.2, 0.3, 0.5]
CONFIDENCE_EDGES = [0.6, 0.8, 0.95]  # of the calibration bins for the likeliest class
POSITIVE_EDGES = [0.05, 0.2, 0.5, 0.8]  # and for the positive class, which is mostly unlikely

Section = dict[str, object]  # the values that one section of the page shows, by name


def tabulate_rates(counts: pd.DataFrame, labels: Array, classes: Array) -> pd.DataFrame:
    """Turn counts of values × classes into one class's rate at each value, and in the whole table.

    The first columns count the given `classes`, and any further one counts all the other rows. The
    class that is shown is the one of those whose count most exceeds its usual share.
    """
    sizes, shares = counts.sum(axis=1), np.bincount(labels)[classes] / len(labels)
    of_classes = counts.to_numpy()[:, : len(classes)]
    shown = (of_classes - np.outer(sizes, shares)).argmax(axis=1)
    n_found = of_classes[np.arange(len(counts)), shown]
    rates = pd.DataFrame({"n_rows": sizes, "label": classes[shown], "n_found": n_found})
    return rates.assign(rate=n_found / sizes, usual=shares[shown])


def summarise_rates(table: Table) -> list[tuple[TellingColumn, pd.DataFrame]]:
    """List the columns that tell the classes apart, each with its observed rates by value.

    Only the positive class is of interest, or else the largest, since small ones have too few rows
    at each value to test. All the others count as one.
    """
    classes = np.sort(np.argsort(-np.bincount(table.labels), kind="stable")[:MAX_LABELS])
    if table.positive is not None:
        classes = np.array([table.positive])
    pooled = np.where(
        np.isin(table.labels, classes), classes.searchsorted(table.labels), len(classes)
    )
    columns = find_telling_columns(table.typed, pooled, table.related.cases)
    return [(column, tabulate_rates(column.counts, table.labels, classes)) for column in columns]


def summarise_likeliest(comparison: Comparison) -> Section | None:
    """Say how many positives the chosen model ranks first, and what its likeliest tenth have in common.

    Return None if it ranks no positive class.
    """
    rows, labels, _, summary = comparison.chosen.held_out
    if "auc" not in comparison.chosen.metrics or summary is None:
        return None
    table = comparison.table
    is_positive, probabilities = labels == table.positive, summary.of_positive
    n_listed = [ceil(share * len(labels)) for share in SHARES_LISTED]
    n_found = count_top_positives(n_listed, is_positive, probabilities)

    is_top = probabilities >= np.quantile(probabilities, 0.9, method="higher")  # with any ties
    traits = []
    columns = find_telling_columns(table.typed[rows], is_top.astype(int), comparison.cases)
    for column in columns[:MAX_TRAITS]:
        of_top, of_all = column.counts[1] / is_top.sum(), column.counts.sum(axis=1) / len(rows)
        value = (of_top - of_all).idxmax()
        traits.append((column, value, of_top[value], of_all[value]))
    cutoffs = list(zip(SHARES_LISTED, n_listed, n_found, strict=True))
    return {
        "n_positive": is_positive.sum(),
        "cutoffs": cutoffs,
        "n_top": is_top.sum(),
        "traits": traits,
    }


def summarise_confusions(comparison: Comparison) -> Section:
    """Find the pairs of classes that the chosen model confuses most often, and draw its matrix."""
    classes, sizes = comparison.table.classes, comparison.chosen.confusion_matrix.sum(axis=1)
    pairs = comparison.chosen.mistakes[:MAX_MISTAKES].to_numpy()
    mistakes = [(classes[i], classes[j], n_rows, n_rows / sizes[i]) for i, j, n_rows in pairs]
    is_drawn = mistakes and len(classes) > 2  # or else the list has said it all
    png = draw_confusion_matrix(classes, comparison.chosen) if is_drawn else None
    return {"mistakes": mistakes, "png": png}


def summarise_calibration(comparison: Comparison) -> pd.DataFrame | None:
    """Check the chosen model's probabilities of the positive class, or else of its likeliest class."""
    _, labels, _, probabilities = comparison.chosen.held_out
    positive, cases = comparison.table.positive, comparison.cases
    if probabilities is None:
        return None
    if positive is None:
        confidences, is_correct = (
            probabilities.of_likeliest[:, 0],
            probabilities.likeliest[:, 0] == labels,
        )
        return compute_calibration_bins(confidences, is_correct, CONFIDENCE_EDGES, cases)
    is_positive = labels == positive
    return compute_calibration_bins(probabilities.of_positive, is_positive, POSITIVE_EDGES, cases)


def list_doubtful_labels(comparison: Comparison) -> pd.DataFrame:
    """Tabulate the rows that may be mislabelled: row, any id, label and likeliest class."""
    table = comparison.table
    rows, labels, _, probabilities = comparison.chosen.held_out
    if probabilities is None:
        return pd.DataFrame()
    doubtful, names = find_doubtful_rows(labels, probabilities), np.array(table.classes)
    columns = {"Row": table.typed.index[rows[doubtful]]}
    for name in table.ids.columns[:1]:
        columns[f"Its {name}"] = list(to_text(table.ids[name].iloc[rows[doubtful]]))
    columns["Label"] = names[labels[doubtful]]
    columns["Looks like"] = names[probabilities.likeliest[doubtful, 0]]
    return pd.DataFrame(columns)


def format_percent(share: float) -> str:
    """Format a share as a whole percentage, or with two decimals if that would look like none or all."""
    is_extreme = 0 < min(share, 1 - share) < 0.01
    return f"{share:.2%}" if is_extreme else f"{share:.0%}"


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
    "listed": lambda names: format_list(names, 5),
    "metric": format_metric,
    "number": "{:,.0f}".format,
    "percent": format_percent,
    "repr": repr,
    "short": lambda name: shorten_name(name, 50),
}


def render_report(comparison: Comparison, how_tested: str, steps: list[Step]) -> bytes:
    """Render the HTML report of a comparison of models, and return it as UTF-8."""
    findings = {}
    if comparison.beats_guessing:  # or else they would describe noise
        findings = {
            "likeliest": summarise_likeliest(comparison),
            "rates": summarise_rates(comparison.table),
            "confusions": summarise_confusions(comparison),
            "calibration": summarise_calibration(comparison),
            "doubtful": list_doubtful_labels(comparison),
        }
    page = TEMPLATES.get_template("report.html").render(
        comparison=comparison,
        warnings=list_warnings(comparison, with_all_of_table=True),
        steps=steps,
        how_tested=how_tested,
        metric_titles=METRIC_TITLES,
        max_labels=MAX_LABELS,
        **findings,
    )
    return page.encode(errors="replace")
