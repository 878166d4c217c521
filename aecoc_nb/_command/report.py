"""The text that the command prints: what was read, how each model did, and what to do next."""

from collections.abc import Iterator, Sequence

import numpy as np

from aecoc_nb._base.types import Array
from aecoc_nb._command.comparison import SAVABLE_KEYS, Comparison
from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.models import find_left_out_classes
from aecoc_nb._command.probabilities import MAX_LISTED_CLASSES
from aecoc_nb._decisions.styling import shorten_name
from aecoc_nb._tables.errors import format_as_flag
from aecoc_nb._tables.names import format_list, format_names, pluralise

Step = tuple[str, str]  # a sentence of advice, and the command to run


def format_metric(value: float | None) -> str:
    """Format a metric to three decimal places, or as a dash if it is None."""
    return "-" if value is None else f"{value:z.3f}"


def format_class_counts(names: Sequence[object], counts: Array) -> str:
    """List classes with their numbers of rows, as in `ash (12), elm (3)`, omitting zeros.

    Of many classes, only the largest few are named.
    """
    present = np.flatnonzero(counts)
    if len(present) <= MAX_LISTED_CLASSES:
        return ", ".join(f"{names[k]} ({counts[k]:,})" for k in present.tolist())
    largest_first = present[np.argsort(-counts[present], kind="stable")]
    listed = format_list((f"{names[k]} ({counts[k]:,})" for k in largest_first.tolist()), 5)
    return f"{listed} (median {np.median(counts[present]):,.0f})"


def describe_table(table: Table) -> Iterator[str]:
    """Yield lines that give a table's size, target and classes, and then its notes and warnings."""
    n_rows, n_features = table.typed.shape
    rows, features = pluralise(n_rows, "row"), pluralise(n_features, "feature")
    yield f"Read {table.source}: {rows}, {features}, {pluralise(len(table.classes), 'class')}."
    yield f"Target: {table.target!r}"
    yield f"Classes: {format_class_counts(table.classes, np.bincount(table.labels))}"
    if table.positive is not None:
        yield f"Class of interest: {table.positive_label!r}. --positive names another."
    yield from table.notes
    yield from format_table_warnings(table)


def tabulate_models(results: Sequence[Result]) -> Iterator[str]:
    """Yield the lines of a table of each model's accuracy, log loss and times, or its error."""
    row = "{:<20}  {:>8}  {:>5}  {:>8}  {:>8}  {:>8}  {:>10}"
    yield row.format("Model", "Accuracy", "sd", "Balanced", "Log loss", "Fit ms", "Predict ms")
    skipped: dict[str, list[str]] = {}  # the models, by the reason
    for result in results:
        if result.was_skipped:
            skipped.setdefault(str(result.error), []).append(result.model)
            continue
        if result.error:
            yield f"{result.model:<20}  failed: {result.error}"
            continue
        metrics = result.metrics | {"sd": result.accuracy_sd}
        scores = map(metrics.get, ["accuracy", "sd", "balanced_accuracy", "log_loss"])
        times = [result.fit_seconds, result.predict_seconds]
        milliseconds = ["-" if seconds is None else f"{1000 * seconds:,.1f}" for seconds in times]
        yield row.format(result.model, *map(format_metric, scores), *milliseconds)
    for reason, models in skipped.items():
        yield f"Skipped as {reason}: {'; '.join(models)}."


def tabulate_ranking_metrics(comparison: Comparison) -> Iterator[str]:
    """Yield the lines of a table of how well each model finds the positive class, such as its AUC."""
    headings = {
        "auc": "  AUC",
        "average_precision": "Avg precision",
        "top_tenth_precision": "Top 10% precision",
        "top_tenth_recall": "Top 10% recall",
    }
    if comparison.ranking_metric == "cost":
        headings["cost"] = "Cost per row"
    title = f"Finding {shorten_name(comparison.table.positive_label, 10)!r}"
    yield "  ".join([f"{title:<20}", *headings.values()])
    for result in comparison.succeeded:
        metrics = result.metrics
        cells = [format_metric(metrics.get(name)).rjust(len(headings[name])) for name in headings]
        yield "  ".join([f"{result.model:<20}", *cells])


def tabulate_classes(table: Table, result: Result) -> Iterator[str]:
    """Yield the lines of a table of one model's precision, recall and commonest mistake by class."""
    row = "{:<20}  {:>8}  {:>9}  {:>6}  {}"
    names = [shorten_name(name, 20) for name in table.classes]
    counts = result.confusion_matrix
    sizes = counts.sum(axis=1)
    commonest = result.mistakes.drop_duplicates("label").set_index("label")
    are_few = len(names) <= MAX_LISTED_CLASSES
    # By rows missed, since among many small classes, hundreds may have a recall of 0.
    worst_first = np.argsort(counts.diagonal() - sizes, kind="stable")
    yield f"{result.model}, {'class by class' if are_few else 'on the ten classes with most mistakes'}:"
    yield row.format("Class", "Rows", "Precision", "Recall", "Mistaken for")
    for k in range(len(names)) if are_few else worst_first[:10]:
        mistake = "-"
        if k in commonest.index:
            predicted, n_rows = commonest.loc[k]
            mistake = f"{names[predicted]} ({n_rows:,})"
        scores = map(format_metric, (result.precision[k], result.recall[k]))
        yield row.format(names[k], f"{sizes[k]:,}", *scores, mistake)


def tabulate_routing(result: Result) -> Iterator[str]:
    """Yield the lines of a table of the share of rows that can be automated at each precision."""
    row = "{:<20}  {:>10}  {:>14}"
    yield f"{result.model}, taking only the rows that it is confident of:"
    yield row.format("Precision asked", "Rows taken", "Of those, right")
    for precision, n_taken, n_right in result.routing:
        taken = f"{n_taken / len(result.held_out.rows):.1%}"
        yield row.format(f"{precision:.0%}", taken, f"{n_right / n_taken:.1%}" if n_taken else "-")


def find_missed_classes(result: Result) -> list[int]:
    """Return the indices of the classes for which a model's recall is under one half."""
    return [k for k, recall in enumerate(result.recall) if recall is not None and recall < 0.5]


def format_class_warnings(comparison: Comparison) -> Iterator[str]:
    """Yield warnings about the classes that the chosen model mostly misses, or is never tested on."""
    table, chosen, options = comparison.table, comparison.chosen, comparison.options
    untested = [table.classes[k] for k, recall in enumerate(chosen.recall) if recall is None]
    if names := format_names(untested):
        yield f"Warning: no tested row is of {names}, so the figures say nothing of finding it."
    missed = find_missed_classes(chosen)
    if not missed or options.miss_cost:  # which gives up some rows on purpose
        return
    sizes = np.bincount(table.labels)
    is_small = (sizes < sizes.mean()) & (2 * sizes <= sizes.max())  # balancing would favour it
    advice = ""
    if comparison.beats_guessing and not options.class_weight:
        if table.positive in missed:
            advice = " If a miss is worse than a false alarm, say by how much: --miss-cost 5."
        elif is_small[missed].all():
            advice = " --class-weight balanced finds more of a small class, at a cost in accuracy."
    models = [one.model for one in comparison.ranked if set(missed) <= {*find_missed_classes(one)}]
    names = format_names((table.classes[k] for k in missed), 5)
    yield f"Warning: most rows of {names} are missed by {'; '.join(models)}.{advice}"


def format_table_warnings(table: Table) -> list[str]:
    """Return the warnings from reading a table as they are printed, worst first."""
    return [f"Warning: {warning}" for warning in table.warnings]


def list_warnings(comparison: Comparison, with_all_of_table: bool) -> list[str]:
    """List the warnings about a comparison's table, classes and models, worst first.

    A column that leaks the target spoils every metric, so it comes first, and is always listed.
    """
    of_table = format_table_warnings(comparison.table)
    warnings = of_table[:1] if comparison.table.leaks else []
    warnings += format_class_warnings(comparison)
    if with_all_of_table:
        warnings += of_table
    for result in comparison.ranked:
        warnings += [f"Warning from {result.model}: {text}" for text in result.warnings]
    return list(dict.fromkeys(warnings))


def describe_results(comparison: Comparison) -> Iterator[str]:
    """Yield the lines that report a comparison: its tables of metrics, its verdict and warnings."""
    yield from [*tabulate_models(comparison.ranked), ""]
    if comparison.skill_metric == "auc":
        yield from [*tabulate_ranking_metrics(comparison), ""]
    yield from [*tabulate_classes(comparison.table, comparison.chosen), ""]
    if comparison.routed and comparison.beats_guessing:
        yield from [*tabulate_routing(comparison.routed), ""]
    yield comparison.describe_verdict()
    yield from comparison.describe_evidence()
    yield from list_warnings(comparison, with_all_of_table=False)  # those were printed at the start


def warn_of_left_out_classes(comparison: Comparison) -> list[str]:
    """Return a warning if `aecoc fit` would save the chosen model without some classes."""
    table, key = comparison.table, SAVABLE_KEYS.get(comparison.chosen.model, "auto")
    is_left_out = find_left_out_classes(key, table)
    if not is_left_out.any():
        return []
    return [
        f"These figures are of a model that has every class. Without --keep-rows, aecoc fit leaves "
        f"out any class of under three cases: here {is_left_out.sum():,} of {len(is_left_out):,}, "
        f"with {pluralise(is_left_out[table.labels].sum(), 'row')}."
    ]


def suggest_next_steps(comparison: Comparison, arguments: str) -> list[Step]:
    """List the commands to run after this evaluation, in order, each with a sentence of advice.

    `arguments` has this run's tables and flags as shell text, or is empty for the built-in digits.
    """
    if not arguments:
        return [("Next, try a table of your own:", "aecoc evaluate TABLE")]
    evaluate = f"aecoc evaluate {arguments}"
    if leaks := comparison.table.leaks:
        drops = " ".join(format_as_flag("drop", name, name) for name in leaks)
        return [("Next, see how the models do without that help:", f"{evaluate} {drops}")]
    if not comparison.beats_guessing:
        return [
            ("Next, add columns that bear on the label, or more rows, and try again:", evaluate)
        ]
    model = comparison.chosen.model
    key = SAVABLE_KEYS.get(model, "auto")
    fit = f"aecoc fit {arguments} --model {key} --out model.skops"
    if model not in SAVABLE_KEYS:
        return [(f"A model file cannot hold {model}. Next, test and save Auto AECOC:", fit)]

    aim, predict = "predict a new table", "aecoc predict model.skops NEW_TABLE --out list.xlsx"
    if comparison.skill_metric == "auc":
        aim, predict = "list a new table's rows, likeliest first", f"{predict} --sort"
    if key == "auto" and comparison.chosen.routing:
        aim, predict = (
            f"{aim}, and mark the rows that need no person",
            f"{predict} --precision 0.95",
        )
    elif key == "auto":
        aim, predict = f"{aim}, with the reasons for each row", f"{predict} --explain"
    return [(f"Next, fit {model} to all the rows and save it:", fit), (f"Then {aim}:", predict)]
