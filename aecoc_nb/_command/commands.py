"""The subcommands of `aecoc`. Each takes its parsed arguments, and returns an exit status."""

import argparse
import os
import shlex
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from aecoc_nb._base.folds import N_FOLDS
from aecoc_nb._base.types import Split
from aecoc_nb._command import report, result_files
from aecoc_nb._command.comparison import Comparison
from aecoc_nb._command.evaluate import (
    Result,
    cross_validate,
    cross_validate_defaults,
    fit_with_own_estimate,
)
from aecoc_nb._command.flags import format_shared_arguments
from aecoc_nb._command.html_report import render_report
from aecoc_nb._command.labelled import Table, make_table, read_labelled
from aecoc_nb._command.metrics import KNOWN_CLASS_METRICS
from aecoc_nb._command.model_specs import DEFAULT_MODELS, MANY_CLASSES, MODEL_SPECS
from aecoc_nb._command.models import MAX_COST_CLASSES, FitOptions
from aecoc_nb._command.pictures import draw_confusion_matrix, draw_projections
from aecoc_nb._command.predict import Predictor
from aecoc_nb._command.splits import check_folds, describe_splits, make_splits
from aecoc_nb._command.spreadsheets import MAX_SHEET_ROWS
from aecoc_nb._command.subjects import warn_of_subjects
from aecoc_nb._command.terminal import print_lines
from aecoc_nb._command.workers import run_recording_warnings
from aecoc_nb._persist.model_file import dump_model, read_model
from aecoc_nb._persist.training_rows import HoldsRowsError
from aecoc_nb._persist.writing import write_files
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb._tables.files import FORMAT_BY_EXTENSION, infer_format, read_batches
from aecoc_nb._tables.names import format_names, pluralise
from aecoc_nb._tables.text_model import load_encoder
from aecoc_nb.export import to_onnx


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Raise ValueError if a file could not be written at a path, or would replace an input.

    Each subcommand checks this before it does any slow work.
    """
    real = Path(os.path.realpath(path))
    for source in filter(Path.exists, inputs):
        if real.exists() and real.samefile(source):
            raise ValueError(f"The output would replace {source}. Use another --out.")
        if source.resolve() in real.parents:
            raise ValueError(f"The output would become part of {source}. Use another --out.")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise ValueError(f"{path} is not a file that can be replaced. Use another --out.")
    folder = next(parent for parent in real.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(f"{folder} is not a folder that can be written to. Use another --out.")


def load_table(args: argparse.Namespace) -> Table:
    """Read the labelled table that the arguments name, or scikit-learn's digits if they name none."""
    options = ReadOptions.from_arguments(vars(args))
    if args.tables:
        return read_labelled(args.tables, options)
    if options != ReadOptions(positive=args.positive):
        raise ValueError("These flags describe a file. Name it first: aecoc evaluate TABLE [flags]")
    digits = load_digits(as_frame=True).frame.rename(columns={"target": "digit"}).astype(float)
    cells = digits.set_axis(digits.index + 1)
    return make_table(cells, "scikit-learn's digits", options)


def check_text_model(name: str, keys: list[str], table: Table) -> None:
    """Raise ValueError if --text-model would not be used, or names nothing that can be loaded."""
    if "auto" not in keys:
        raise ValueError("Only the model auto takes --text-model. Use that one, or leave it out.")
    if not any(column.kind == "text" for column in table.typed.columns.values()):
        raise ValueError("--text-model needs a column of free text, and the table has none.")
    load_encoder(name)


def make_fit_options(args: argparse.Namespace, keys: list[str], table: Table) -> FitOptions:
    """Collect the training flags as `FitOptions`, and raise ValueError if they conflict."""
    if args.miss_cost and table.positive is None:
        raise ValueError(
            f"--miss-cost needs --positive, to name one of {format_names(table.classes)}."
        )
    if args.miss_cost and len(table.classes) > MAX_COST_CLASSES:
        raise ValueError(
            f"--miss-cost takes up to {MAX_COST_CLASSES:,} classes, and the table has "
            f"{len(table.classes):,}. Leave it out, and use aecoc predict --sort."
        )
    if args.miss_cost and args.class_weight:
        raise ValueError(
            "--miss-cost needs true probabilities, which --class-weight changes. Use one of them."
        )
    if args.text_model is not None:
        check_text_model(args.text_model, keys, table)
    return FitOptions(
        args.seed, args.class_weight, miss_cost=args.miss_cost, text_model=args.text_model
    )


def print_plan(keys: list[str], table: Table, splits: list[Split], options: FitOptions) -> None:
    """Print what was read from the table, and how the models will be cross-validated."""
    print_lines(*report.describe_table(table), "", describe_splits(table, splits, options.seed))
    sizes = zip(table.classes, np.bincount(table.labels), strict=True)
    if small := format_names(name for name, size in sizes if size < len(splits)):
        print_lines(f"Tested in only some folds, having under {len(splits)} rows: {small}.")
    print_lines(
        "Features are scaled inside each fold, and every model runs at its defaults on one thread."
    )
    specs = [MODEL_SPECS[key] for key in keys]
    if any(
        MANY_CLASSES < len(table.classes) <= spec.max_classes and hasattr(spec.build(), "code")
        for spec in specs
    ):
        print_lines(f"With over {MANY_CLASSES} classes, every AECOC model uses the adaptive code.")
    if options.class_weight:
        print_lines("In training, every class has the same total weight.")
    print_lines("")


OTHER_FILES = ["out_of_fold.csv", "confusion.csv", "confusion.png", "projection.png", "report.html"]
# The flags that results.json records.
RECORDED_FLAGS = ["groups", "time", "seed", "class_weight", "miss_cost", "text_model"]


def make_evaluation_files(
    args: argparse.Namespace,
    comparison: Comparison,
    splits: list[Split],
    steps: list[report.Step],
) -> dict[str, bytes]:
    """Return the content of every file that `aecoc evaluate` saves, by the file's name."""
    table, results = comparison.table, comparison.results
    if args.save == "csv":
        files = result_files.make_csv_results(table, results)
    else:
        run = {"folds": len(splits)} | {name: getattr(args, name) for name in RECORDED_FLAGS}
        files = result_files.make_json_results(table, results, run)
    first = next(result for result in results if not result.error)
    tested = describe_splits(table, splits, args.seed)
    return files | {
        "out_of_fold.csv": result_files.make_out_of_fold_csv(table, results, splits),
        "confusion.csv": result_files.make_confusion_csv(table, first),
        "confusion.png": draw_confusion_matrix(table.classes, first),
        "projection.png": draw_projections(table, args.picture, comparison.options),
        "report.html": render_report(comparison, tested, steps),
    }


def run_evaluate(args: argparse.Namespace) -> int:
    """Run `aecoc evaluate`: cross-validate the models, print how they compare, and save a report."""
    table = load_table(args)
    keys = list(dict.fromkeys(chain(*args.models or [DEFAULT_MODELS])))
    options = make_fit_options(args, keys, table)
    splits = make_splits(table, args.folds, args.seed)
    names = ["results.csv", "classes.csv"] if args.save == "csv" else ["results.json"]
    for name in [*names, *OTHER_FILES]:
        check_output(args.out / name, args.tables)

    print_plan(keys, table, splits, options)
    if args.models:
        results = list(cross_validate(keys, table, splits, options))
    else:
        results = cross_validate_defaults(table, splits, options)
    if all(result.error for result in results):
        print_lines(*report.tabulate_models(results))
        print("aecoc: Every model failed, so nothing was saved.", file=sys.stderr)
        return 1
    comparison = Comparison(table, results, options)
    comparison.chosen.warnings += warn_of_subjects(comparison)
    comparison.chosen.warnings += report.warn_of_left_out_classes(comparison)
    print_lines(*report.describe_results(comparison), "")

    arguments = format_shared_arguments(args) if args.tables else ""
    steps = report.suggest_next_steps(comparison, arguments)
    make_files = partial(make_evaluation_files, args, comparison, splits, steps)
    files, warnings = run_recording_warnings(make_files)
    print_lines(*(f"Warning from the picture: {text}" for text in warnings))
    write_files({args.out / name: [content] for name, content in files.items()})
    print_lines(f"Saved in {args.out}: {', '.join(files)}")
    print_lines(*steps[0], wrap=False)
    return 0


def fit_and_estimate(args: argparse.Namespace, table: Table, options: FitOptions) -> Result:
    """Fit a model to all the rows, and estimate its metrics on rows that were held out.

    The default model gives its own estimate from a single fit, unless --time or --folds says how it
    is to be tested. Otherwise the model is cross-validated.
    """
    if args.model != "auto" or args.time is not None or args.folds is not None:
        splits = make_splits(table, args.folds, args.seed)
        print_plan([args.model], table, splits, options)
        (result,) = cross_validate([args.model], table, splits, options, refit=True)
        return result

    if table.groups is not None:
        check_folds(table, N_FOLDS)
    print_lines(*report.describe_table(table), "")
    result, warnings = run_recording_warnings(partial(fit_with_own_estimate, table, options))
    n_tested = len(result.held_out.rows)
    who = "Each row was" if n_tested == len(table.labels) else f"{n_tested:,} rows were"
    how = "held out" if table.groups is None else "held out, in whole groups,"
    print_lines(f"{who} {how} inside the fit. For a separate test, add --folds 5.", "")
    return replace(result, warnings=warnings)


def run_fit(args: argparse.Namespace) -> int:
    """Run `aecoc fit`: fit one model to all the rows, print its estimated metrics, and save it."""
    check_output(args.out, args.tables)
    if args.out.suffix.lower() in (".csv", ".tsv", *FORMAT_BY_EXTENSION):
        raise ValueError(f"{args.out} is the name of a table. Use --out {args.out.stem}.skops.")
    table = load_table(args)
    options = make_fit_options(args, [args.model], table)._replace(keep_rows=args.keep_rows)
    result = fit_and_estimate(args, table, options)
    if result.final_model is None:
        print_lines(*report.tabulate_models([result]))
        print("aecoc: Nothing was saved. Try another --model.", file=sys.stderr)
        return 1
    comparison = Comparison(table, [result], options)
    result.warnings += warn_of_subjects(comparison)
    print_lines(*report.describe_results(comparison), "")

    estimate = result.metrics
    if len(result.final_model.classifier.classes_) < len(table.classes):
        # These count the classes that were left out, which `aecoc predict` cannot do.
        estimate = {name: estimate[name] for name in estimate if name not in KNOWN_CLASS_METRICS}
    content = dump_model(result.final_model._replace(estimate=estimate))
    write_files({args.out: [content]})
    rows = pluralise(len(table.labels), "row")
    print_lines(f"Fitted to all {rows}, and saved as {args.out} ({len(content) / 1000:,.0f} kB).")
    if args.keep_rows:
        print_lines("The file may hold training rows. Share it only as you would share the table.")
    command = f"aecoc predict {shlex.quote(str(args.out))} NEW_TABLE --out predictions.csv"
    print_lines("To use it:", command, wrap=False)
    return 0


def run_predict(args: argparse.Namespace) -> int:
    """Run `aecoc predict`: predict a table's rows with a saved model, and write CSV or Excel.

    One batch is in memory at a time, and its predictions are written before the next is read. Only
    --sort holds them all.
    """
    check_output(args.out, [args.model, args.table])
    suffix = args.out.suffix.lower()
    if suffix != ".xlsx" and suffix in (".skops", ".tsv", ".gz", ".zip", *FORMAT_BY_EXTENSION):
        stem = args.out.stem
        raise ValueError(f"Predictions cannot be saved as {suffix}. Use --out {stem}.csv or .xlsx.")
    model = read_model(args.model)
    format = args.format or infer_format(args.table)
    options = replace(ReadOptions.from_arguments(vars(args)), format=format, layout=model.layout)
    batches = read_batches(args.table, options)
    first = next(batches)
    predictor = Predictor(model, list(first.columns), options, args)
    write_files({args.out: predictor.encode_output(chain([first], batches))})
    print_lines(*predictor.summarise(), f"Saved as {args.out}.")
    if predictor.is_workbook and predictor.n_predicted.sum() >= MAX_SHEET_ROWS:
        print_lines(f"A sheet holds {MAX_SHEET_ROWS:,} rows, so they go on to further sheets.")
    return 0


def run_export(args: argparse.Namespace) -> int:
    """Run `aecoc export`: convert a saved model to an ONNX file."""
    check_output(args.out, [args.model])
    if args.out.suffix.lower() != ".onnx":
        raise ValueError(f"The graph is an ONNX file. Use --out {args.out.stem}.onnx.")
    try:
        graph = to_onnx(read_model(args.model).model)
    except HoldsRowsError:
        fix = "Fit it again without --keep-rows."
        raise ValueError(f"{args.model.name} holds its training rows. {fix}") from None
    except ImportError as error:
        raise ValueError(str(error)) from None
    content = graph.SerializeToString()
    write_files({args.out: [content]})
    print_lines(f"Saved as {args.out} ({len(content) / 1000:,.0f} kB).")
    inputs = [node.name for node in graph.graph.input]
    print_lines(f"Its inputs are {format_names(inputs, limit=100)}.")
    print_lines("Its outputs are 'label' and 'probabilities'.")
    return 0
