"""What was read, how each model did, and what to do next."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import confusion_matrix

from aecoc_nb._base.types import Array
from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.models import MANY_CLASSES
from aecoc_nb._command.offers import MODEL_SPECS, SAVABLE
from aecoc_nb._command.verdict import Comparison
from aecoc_nb._tables.errors import as_flag
from aecoc_nb._tables.names import counted, listing, quoted

MAX_LISTED = 30  # classes; more would not fit on a screen


def describe(table: Table) -> Iterator[str]:
    """What was read, a line at a time."""
    n_rows, n_features = table.features.shape
    sizes = dict(zip(table.classes, np.bincount(table.labels), strict=True))
    shape = [counted(n_rows, "row"), counted(n_features, "feature"), counted(len(sizes), "class")]
    yield f"Read {table.source}: {', '.join(shape)}."
    yield f"Target: {table.target!r}"
    yield "Classes: " + listing((f"{name} ({size:,})" for name, size in sizes.items()), MAX_LISTED)
    if table.positive is not None:
        yield f"Class of interest: {table.classes[table.positive]!r}. --positive names another."
    yield from table.notes
    yield from table_warnings(table)
    if len(sizes) > MANY_CLASSES:
        yield f"With over {MANY_CLASSES} classes, every AECOC model uses the adaptive code."


def figure_text(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def model_lines(results: Sequence[Result]) -> Iterator[str]:
    row = "{:<20}  {:>8}  {:>5}  {:>8}  {:>8}  {:>8}  {:>10}"
    yield row.format("Model", "Accuracy", "sd", "Balanced", "Log loss", "Fit ms", "Predict ms")
    for result in results:
        if result.error:
            outcome = "" if result.was_skipped else "failed: "
            yield f"{result.model:<20}  {outcome}{result.error}"
            continue
        scores = [result.accuracy, result.accuracy_sd, result.balanced_accuracy, result.log_loss]
        seconds = [result.fit_seconds, result.predict_seconds]
        times = ["-" if one is None else f"{1000 * one:,.1f}" for one in seconds]
        yield row.format(result.model, *map(figure_text, scores), *times)


def finding_lines(comparison: Comparison) -> Iterator[str]:
    """How well each model finds the class of interest."""
    headings = {
        "auc": "  AUC",
        "average_precision": "Avg precision",
        "top_tenth_precision": "Top 10% precision",
        "top_tenth_recall": "Top 10% recall",
    }
    if comparison.measure == "cost":
        headings["cost"] = "Cost per row"
    title = f"Finding {abbreviate(comparison.sought, 10)!r}"
    yield "  ".join([f"{title:<20}", *headings.values()])
    for result in comparison.ranked:
        if not result.error:
            found = result.measures()
            cells = [figure_text(found.get(name)).rjust(len(headings[name])) for name in headings]
            yield "  ".join([f"{result.model:<20}", *cells])


def abbreviate(name: str, limit: int = 20) -> str:
    return name if len(name) <= limit else f"{name[: limit // 2]}…{name[1 - limit // 2 :]}"


def confusion_counts(table: Table, result: Result) -> Array:
    """True classes × predicted ones."""
    classes = np.arange(len(table.classes))
    return confusion_matrix(result.held_out.labels, result.held_out.predicted, labels=classes)


def class_lines(table: Table, result: Result) -> Iterator[str]:
    row = "{:<20}  {:>8}  {:>9}  {:>6}  {}"
    names = [abbreviate(name) for name in table.classes]
    counts = confusion_counts(table, result)
    errors = counts - np.diag(counts.diagonal())
    are_few = len(names) <= MAX_LISTED
    worst_first = np.argsort(np.array(result.recall, dtype=float), kind="stable")
    yield f"{result.model}, {'class by class' if are_few else 'on its ten worst classes'}:"
    yield row.format("Class", "Rows", "Precision", "Recall", "Mistaken for")
    for k in range(len(names)) if are_few else worst_first[:10]:
        mistake = f"{names[errors[k].argmax()]} ({errors[k].max():,})" if errors[k].any() else "-"
        scores = map(figure_text, (result.precision[k], result.recall[k]))
        yield row.format(names[k], f"{counts[k].sum():,}", *scores, mistake)


def missed_classes(result: Result) -> list[int]:
    return [k for k, recall in enumerate(result.recall) if recall is not None and recall < 0.5]


def class_warnings(comparison: Comparison) -> Iterator[str]:
    """About classes that the best model mostly misses, or is never tested on."""
    table, best, options = comparison.table, comparison.best, comparison.options
    if untested := quoted(table.classes[k] for k, one in enumerate(best.recall) if one is None):
        yield f"Warning: no tested row is of {untested}, so the figures say nothing of finding it."
    missed = missed_classes(best)
    if not missed or options.miss_cost:  # which gives up some rows on purpose
        return
    sizes = np.bincount(table.labels)
    advice = ""
    if comparison.beats_guessing and not options.class_weight:
        if table.positive in missed:
            advice = " If a miss is worse than a false alarm, say by how much: --miss-cost 5."
        elif 2 * sizes[missed].min() <= sizes.max():
            advice = " --class-weight balanced finds more of a small class, at a cost in accuracy."
    alike = [one.model for one in comparison.ranked if set(missed_classes(one)) >= set(missed)]
    names = quoted((table.classes[k] for k in missed), 5)
    yield f"Warning: most rows of {names} are missed by {'; '.join(alike)}.{advice}"


def table_warnings(table: Table) -> list[str]:
    """Return the table's warnings as they are printed, worst first."""
    return [f"Warning: {warning}" for warning in table.warnings]


def leak_warning(table: Table) -> list[str]:
    return table_warnings(table)[:1] if table.leaks else []


def model_warnings(results: Sequence[Result]) -> list[str]:
    return [f"Warning from {one.model}: {text}" for one in results for text in one.warnings]


def worst_first(comparison: Comparison) -> list[str]:
    table = comparison.table
    found = [*leak_warning(table), *class_warnings(comparison), *table_warnings(table)]
    return list(dict.fromkeys([*found, *model_warnings(comparison.ranked)]))


def result_lines(comparison: Comparison) -> Iterator[str]:
    """The figures, and last the verdict. Of the table's own warnings, only a leak is said again."""
    table = comparison.table
    yield from [*model_lines(comparison.ranked), ""]
    if comparison.skill == "auc":
        yield from [*finding_lines(comparison), ""]
    yield from [*class_lines(table, comparison.best), ""]
    yield comparison.headline()
    yield from comparison.evidence()
    yield from [*leak_warning(table), *class_warnings(comparison)]
    yield from model_warnings(comparison.ranked)


def model_to_save(comparison: Comparison) -> tuple[str, str]:
    """A sentence, and the key of the model that `fit` should be given."""
    keys = {MODEL_SPECS[key].title: key for key in SAVABLE}
    best, auto = comparison.best.model, MODEL_SPECS["auto"].title
    savable = {one.model: one for one in comparison.ranked if one.model in keys and not one.error}
    if auto in savable and auto != best:
        gap, noise = comparison.gap_to_best(savable[auto])
        if abs(gap) <= noise:
            return (
                f"Next, save {auto}. It is about as good as the best, and can give reasons:",
                "auto",
            )
    title = next(iter(savable), auto)
    if title == best:
        return f"Next, fit {title} to all the rows and save it:", keys[title]
    return f"A model file cannot hold {best}. Next, fit and save {title}:", keys[title]


def next_step(comparison: Comparison, typed: str) -> tuple[str, str]:
    """A sentence and a command. `typed` has this run's tables and flags."""
    if not typed:
        return "Next, try a table of your own:", "aecoc evaluate TABLE"
    if leaks := comparison.table.leaks:
        drops = " ".join(as_flag("drop", name, name) for name in leaks)
        return "Next, see how the models do without that help:", f"aecoc evaluate {typed} {drops}"
    if not comparison.beats_guessing:
        advice = "Next, add columns that bear on the label, or more rows, and try again:"
        return advice, f"aecoc evaluate {typed}"
    advice, key = model_to_save(comparison)
    return advice, f"aecoc fit {typed} --model {key} --out model.skops"
