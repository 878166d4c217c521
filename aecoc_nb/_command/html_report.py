"""What `aecoc evaluate` found, for a reader who is no statistician."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import pairwise
from math import ceil

import numpy as np
import pandas as pd

from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.insights import calibration, dependence, doubtful_rows, values_to_try
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.measures import MEASURES, found_among
from aecoc_nb._command.models import fit_rows
from aecoc_nb._command.pictures import Projections, confusion_png, gains_png
from aecoc_nb._command.report import abbreviate, confusion_counts, figure_text, worst_first
from aecoc_nb._command.spreadsheets import written
from aecoc_nb._command.verdict import Comparison
from aecoc_nb._tables.columns import WORD_KINDS, to_text
from aecoc_nb._tables.names import counted

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: auto; padding: 0 1rem 2rem }
h1, h3, p, pre { overflow-wrap: anywhere }
h1 { font-size: 1.5rem; line-height: 1.25 } h2 { font-size: 1.25rem; margin-top: 2.2rem }
h3 { font-size: 1rem; margin: .8rem 0 0 }
.verdict { font-size: 1.25rem; font-weight: 600; line-height: 1.3 }
.warning { background: #fff3d6; border-left: 4px solid #b45309; padding: .6rem .8rem }
pre { background: #f1f3f5; padding: .6rem .8rem; white-space: pre-wrap; user-select: all }
.scrolls { overflow-x: auto } details { margin: .6rem 0 }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem .8rem .25rem 0; border-bottom: 1px solid #ddd }
.bars { width: 100%; max-width: 25rem; table-layout: fixed } .bars td { overflow-wrap: anywhere }
.bars td:first-child { width: 42% } .bars td:nth-child(2) { width: 3.6rem }
.bar { background: #1f77b4; height: .8rem }
.panels { display: grid; grid-template-columns: repeat(auto-fill, minmax(18rem, 1fr)); gap: 0 2rem }
figure { margin: 1rem 0 } img { display: block; max-width: 100%; max-height: 27rem }
figure:has(:checked) img { max-width: none; max-height: none }
"""
MAX_LINES = 15  # of a ranked table; the files beside the page have the rest
Html = Iterator[str]


def tag(name: str, text: str, style: str = "") -> str:
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{escape(text)}</{name}>"


def paragraph(*sentences: str) -> str:
    return tag("p", " ".join(sentences))


def grid(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(tag("th", heading) for heading in headings)]
    lines += ["".join(tag("td", str(cell)) for cell in row) for row in rows]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="scrolls"><table>{body}</table></div>'


def bars(names: Iterable[str], shares: Iterable[float], full: float) -> str:
    """A bar chart made of text, which any screen can show. A share of `full` fills the width."""
    lines = []
    for name, share in zip(names, shares, strict=True):
        bar = f'<td><div class="bar" style="width: {share / full:.0%}"></div></td>'
        lines.append(f"<tr>{tag('td', name)}{tag('td', f'{share:.1%}')}{bar}</tr>")
    return f'<table class="bars">{"".join(lines)}</table>'


def picture(png: bytes, description: str) -> str:
    image = f'<img alt="{description}" src="data:image/png;base64,{b64encode(png).decode()}">'
    switch = '<label><input type="checkbox"> Enlarge</label>'
    return f'<figure><div class="scrolls">{image}</div>{switch}</figure>'


def folded(summary: str, parts: Iterable[str]) -> str:
    return f"<details>{tag('summary', summary)}{''.join(parts)}</details>"


def opening(comparison: Comparison, advice: str, command: str) -> Html:
    warnings = worst_first(comparison)
    yield tag("p", comparison.headline(), "verdict")
    if warnings:
        yield tag("p", warnings[0], "warning")
    yield paragraph(*comparison.evidence())
    yield paragraph(advice)
    yield tag("pre", command)
    if others := warnings[1:]:
        yield folded(counted(len(others), "more warning"), map(paragraph, others))


MEANINGS = {
    "accuracy": "Accuracy is the share of rows that were predicted rightly.",
    "balanced_accuracy": "Balanced accuracy is the share of a class that is found, on average.",
    "auc": "AUC is how often a row of the class of interest is ranked above a row of another.",
    "cost": "The cost counts a false alarm as 1, and lower is better.",
}


def models_compared(comparison: Comparison, how_tested: str) -> Html:
    table, measure = comparison.table, comparison.measure

    def beside_best(result: Result) -> str:
        if result is comparison.best:
            return ""
        if measure not in result.measures():
            return result.error or "It gives no probabilities"
        gap, noise = comparison.gap_to_best(result)
        return f"{'Too close to call' if abs(gap) <= noise else 'Worse'}: {gap:+.3f}\xa0±\xa0{noise:.3f}"

    yield "<h2>How the models compare</h2>"
    yield paragraph(
        f"The table has {counted(len(table.labels), 'row')} in {counted(len(table.classes), 'class')}.",
        how_tested,
        MEANINGS[measure],
        "A gap that is smaller than its ± could be chance.",
    )
    ranked = comparison.ranked
    rows = [
        (one.model, figure_text(one.measures().get(measure)), beside_best(one)) for one in ranked
    ]
    yield grid(["Model", MEASURES[measure], "Beside the best"], rows)
    ran = [result for result in ranked if not result.error]
    by_measure = [
        [title, *(figure_text(one.measures().get(name)) for one in ran)]
        for name, title in MEASURES.items()
        if name in comparison.best.measures()
    ]
    yield folded("Every measure", [grid(["", *(one.model for one in ran)], by_measure)])


SHARES_CONTACTED = [0.05, 0.1, 0.2, 0.3, 0.5]


def found_against_contacted(comparison: Comparison) -> Html:
    best, positive = comparison.best, comparison.table.positive
    if best.auc is None or best.held_out.probabilities is None:
        return
    is_positive, chances = (
        best.held_out.labels == positive,
        best.held_out.probabilities[:, positive],
    )
    rows = []
    for share in SHARES_CONTACTED:
        n_contacted = ceil(share * len(chances))
        found = float(found_among(n_contacted, is_positive, chances))
        recall, precision = found / is_positive.sum(), found / n_contacted
        rows.append(
            [
                f"{n_contacted:,}\xa0({share:.0%})",
                f"{found:,.0f}\xa0({recall:.0%})",
                f"{precision:.0%}",
            ]
        )
    yield "<h2>How many are found</h2>"
    yield paragraph(
        f"Of {len(chances):,} tested rows, {is_positive.sum():,} are {comparison.sought!r}.",
        f"Suppose that you contact those which {best.model} finds likeliest.",
        f"Its average precision, over lists of every length, is {best.average_precision:.0%}.",
    )
    yield grid(["Contacted", "Found (recall)", "Hit rate (precision)"], rows)
    yield picture(gains_png(is_positive, chances), "The share found, against the share contacted")


def confusions(table: Table, result: Result) -> Html:
    counts = confusion_counts(table, result)
    mistakes = counts - np.diag(counts.diagonal())
    pairs = sorted(np.argwhere(mistakes), key=lambda pair: -mistakes[tuple(pair)])[:MAX_LINES]
    yield "<h2>Which classes are confused</h2>"
    if not pairs:
        yield paragraph(f"{result.model} made no mistake.")
        return
    rows = [
        (
            table.classes[i],
            table.classes[j],
            f"{counts[i, j]:,}",
            f"{counts[i, j] / counts[i].sum():.1%}",
        )
        for i, j in pairs
    ]
    yield paragraph(f"The commonest mistakes of {result.model}.")
    yield grid(["True class", "Taken for", "Rows", "Of that class"], rows)
    if len(table.classes) > 2:  # with two, the table has said it all
        yield picture(confusion_png(table, result), "The true classes against the predicted ones")


CONFIDENCE_EDGES = [0.6, 0.8, 0.95]
CHANCE_EDGES = [0.05, 0.2, 0.5, 0.8]  # of the class of interest, which is mostly unlikely


def reliability(comparison: Comparison) -> Html:
    table, best = comparison.table, comparison.best
    rows, labels, _, probabilities = best.held_out
    if probabilities is None:
        return
    if table.positive is None:
        chances, happened = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
        edges, event = CONFIDENCE_EDGES, "its likeliest class"
    else:
        chances, happened = probabilities[:, table.positive], labels == table.positive
        edges, event = CHANCE_EDGES, repr(comparison.sought)
    bands = calibration(
        chances, happened, edges, None if table.groups is None else table.groups[rows]
    )
    answer = "Yes, as far as these rows can show."
    if len(off := bands[bands["is_off"]]):
        worst = off.loc[(off["said"] - off["happened"]).abs().idxmax()]
        answer = (
            f"Not all: where it said {worst['said']:.0%}, the truth was {worst['happened']:.0%}."
        )
    names = [f"{low:.0%} to {high:.0%}" for low, high in pairwise([0, *edges, 1])]
    yield "<h2>Can the probabilities be believed?</h2>"
    yield paragraph(
        answer,
        f"These are the chances that {best.model} gave to {event}.",
        "Ideally the last two columns agree in each line.",
    )
    yield grid(
        ["Chance", "Rows", "It said", "It was so"],
        [
            (names[band.Index], f"{band.rows:,}", f"{band.said:.1%}", f"{band.happened:.1%}")
            for band in bands.itertuples()
        ],
    )


def doubtful_labels(comparison: Comparison) -> Html:
    table = comparison.table
    judge = min(comparison.ranked, key=lambda one: one.measures().get("log_loss", np.inf))
    rows, labels, _, probabilities = judge.held_out
    if probabilities is None:
        return
    yield "<h2>Labels to check</h2>"
    likeliest = probabilities.argmax(axis=1)
    doubtful = doubtful_rows(labels, probabilities)
    if not len(doubtful):
        yield paragraph(
            f"None. No label is far more surprising than the usual errors of {judge.model}."
        )
        return
    shown, names = doubtful[:MAX_LINES], np.array(table.classes, dtype=object)
    ids = table.ids.iloc[rows[shown], :1]
    columns = {
        "Row": table.features.index[rows[shown]],
        **{f"Its {name}": to_text(column) for name, column in ids.items()},
        "Label": names[labels[shown]],
        "Chance of that": [f"{chance:.2%}" for chance in probabilities[shown, labels[shown]]],
        "Looks like": names[likeliest[shown]],
    }
    yield paragraph(
        f"In {counted(len(doubtful), 'row')}, the label is far more surprising than the usual errors of",
        f"{judge.model}. Some may just be odd cases.",
        "Rows are numbered as a spreadsheet shows them, so the count includes any header.",
    )
    yield grid(list(columns), zip(*columns.values(), strict=True))


MAX_PANELS = 4  # columns whose partial dependence is shown
MIN_IMPORTANCE = 0.02  # a share is good to a point or two, so a smaller one may be nothing
ROWS_FOR_DEPENDENCE = 500  # the mean chance is then good to about a point


def value_text(value: object, kind: str) -> str:
    if pd.isna(value):
        return "(missing)"
    if kind == "flags" and isinstance(value, float):
        return "yes (1)" if value else "no (0)"
    if isinstance(value, float):
        return f"{value:.10g}"
    return abbreviate(written(value), 40) or "(missing)"


def important_columns(comparison: Comparison) -> Html:
    table, options = comparison.table, comparison.options._replace(class_weight=None)
    try:
        fitted = fit_rows("auto", table, np.arange(len(table.labels)), table.labels, options)
    except ValueError:  # such as too little memory; the other models' results are still wanted
        return
    shares = pd.Series(fitted.classifier.feature_importances_, table.features.columns)
    shares = shares[shares.round(3) > 0].nlargest(MAX_LINES)
    yield "<h2>Which columns matter</h2>"
    yield paragraph(
        "Each column's share of what Auto AECOC's predictions rest on. It shows what the model "
        "uses, and not what causes what. Two columns that say the same may both look small."
    )
    yield bars(shares.index, shares, full=shares.max())

    names = [name for name in shares.index[shares >= MIN_IMPORTANCE] if table.kinds[name] != "text"]
    if table.positive is None or not names:
        return
    rows = table.features.sample(
        min(ROWS_FOR_DEPENDENCE, len(table.labels)), random_state=options.seed
    )
    curves = {}
    for name in names[:MAX_PANELS]:
        kind = table.kinds[name]
        values = values_to_try(table.features[name], is_ordered=kind not in WORD_KINDS)
        chances = dependence(fitted.classifier, rows, name, values, table.positive)
        curves[name] = pd.Series(chances, [value_text(value, kind) for value in values])
    highest = max(curve.max() for curve in curves.values())
    yield "<h2>How the chance depends on them</h2>"
    yield paragraph(
        f"The mean chance of {comparison.sought!r} that Auto AECOC would give, if every row had",
        "this value and kept its others. This is called partial dependence.",
    )
    yield '<div class="panels">'
    for name, curve in curves.items():
        yield f"<div>{tag('h3', name)}{bars(curve.index, curve, full=highest)}</div>"
    yield "</div>"


def column_kinds(table: Table) -> Html:
    counts = Counter(table.kinds.values())
    kinds = {name: table.kinds.get(name, "not used") for name in table.columns}
    kinds[table.target] = "the labels"
    summary = ", ".join(f"{count:,} as {kind}" for kind, count in counts.most_common())
    yield "<h2>How each column was read</h2>"
    yield paragraph(f"The models use {counted(counts.total(), 'column')}: {summary}.")
    if "flags" in counts:
        yield paragraph("A flag has two values, such as 0 and 1, or yes and no.")
    # The warnings stand at the top of the page, and the kinds in the table below.
    yield from (
        paragraph(note) for note in table.notes if note not in table.kind_notes
    )
    yield folded("All columns", [grid(["Column", "Read as"], kinds.items())])


def projection(comparison: Comparison, projections: Projections) -> Html:
    labels = comparison.table.labels
    guess = np.bincount(labels).max() / len(labels)
    in_plane = projections.accuracies.get(projections.title, 0)
    halfway = (guess + comparison.best.measures()["accuracy"]) / 2
    if projections.n_components < 2 or in_plane <= max(guess, halfway):
        return
    yield "<h2>The classes in a picture</h2>"
    yield paragraph(
        f"Each point is a row, in a flat view that {projections.title} chose to keep the classes apart.",
        f"In this view alone, {in_plane:.0%} of the rows lie in their own class's region.",
    )
    yield picture(projections.ours_png(), "The rows in two components, marked by class")


def page(
    comparison: Comparison, projections: Projections, how_tested: str, next_step: tuple[str, str]
) -> bytes:
    table = comparison.table
    title = f"Predicting {table.target} in {table.source}"
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{tag('title', title)}<style>{STYLE}</style>{tag('h1', title)}",
        *opening(comparison, *next_step),
        *models_compared(comparison, how_tested),
    ]
    if comparison.beats_guessing:
        parts += [
            *found_against_contacted(comparison),
            *important_columns(comparison),
            *confusions(table, comparison.best),
            *reliability(comparison),
            *doubtful_labels(comparison),
            *projection(comparison, projections),
        ]
    return "\n".join([*parts, *column_kinds(table), "</html>"]).encode(errors="replace")
