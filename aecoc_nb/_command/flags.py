"""Parse the command line, without importing anything heavy."""

# NumPy, pandas and scikit-learn take a second or two to import. This module needs none of them,
# so `aecoc --help` and a mistyped flag are answered at once.

import argparse
import codecs
import re
import shlex
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from aecoc_nb._command.model_specs import DEFAULT_MODELS, MODEL_SPECS, SAVABLE_MODELS
from aecoc_nb._tables.errors import format_as_flag

PICTURE_MODELS = ["aecoc", "annealed-aecoc", "kernel"]  # they have n_components and transform
FILE_FORMATS = ["csv", "excel", "parquet", "arff", "libsvm"]


class Parser(argparse.ArgumentParser):
    """An argument parser that raises ValueError for a bad argument, in place of exiting."""

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message.rstrip('.')}. See {self.prog} --help.")


def make_int_parser(minimum: int) -> Callable[[str], int]:
    """Return an argparse type that accepts a whole number of at least `minimum`."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not minimum <= int(text) < 2**32:  # the largest seed
            raise ArgumentTypeError(f"{text!r} is not a whole number from {minimum} to 2^32-1")
        return int(text)

    return parse


def parse_top(text: str) -> int | str:
    """Parse an argument that is a number of classes, or the word "all"."""
    return text if text == "all" else make_int_parser(1)(text)


def parse_fraction(text: str) -> float:
    """Parse an argument that must be a decimal fraction strictly between 0 and 1."""
    if not re.fullmatch(r"0?\.\d+", text) or not float(text):
        raise ArgumentTypeError(f"{text!r} is not a share between 0 and 1, such as 0.9")
    return float(text)


def parse_cost(text: str) -> float:
    """Parse a cost argument, which must be a finite number above 0."""
    with suppress(ValueError):
        if 0 < float(text) < float("inf"):
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number above 0, such as 5")


def parse_char(text: str) -> str:
    """Parse an argument that must be one punctuation mark, or a name for a tab or a space."""
    text = {"tab": "\t", r"\t": "\t", "space": " ", r"\s+": " "}.get(text, text)
    if len(text) != 1 or not text.isascii() or text.isalnum() or text in '"\r\n':
        raise ArgumentTypeError(f"{text!r} is not one punctuation mark, tab or space")
    return text


def parse_encoding(text: str) -> str:
    """Parse an argument that names a text encoding, and return its canonical name."""
    try:
        return codecs.lookup(text).name
    except LookupError:
        raise ArgumentTypeError(f"{text!r} is not an encoding, such as cp1252") from None


def parse_model_keys(text: str) -> list[str]:
    """Parse a list of model keys that are separated by commas or spaces, or the word "all"."""
    keys = list(MODEL_SPECS) if text == "all" else text.lower().replace(",", " ").split()
    if not keys or set(keys) - set(MODEL_SPECS):
        raise ArgumentTypeError(f"got {text!r}; choose from {', '.join(MODEL_SPECS)}, or all")
    return keys


LIST: dict[str, Any] = {"action": "extend", "nargs": "+"}  # the options of a flag that takes a list


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say how to read a table's file."""
    add = parser.add_argument_group("reading the file").add_argument
    add("--format", choices=FILE_FORMATS, help="the kind of file (default: from its extension)")
    add("--sep", type=parse_char, metavar="MARK", help="the separator: a character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="decimal mark: . or ,")
    add("--thousands", type=parse_char, metavar="MARK", help="the mark between thousands, if any")
    add("--dates", choices=["day-first", "month-first"], help="how to read 03/04/2024")
    add("--encoding", type=parse_encoding, metavar="NAME", help="default: UTF-8")
    add("--header", action=argparse.BooleanOptionalAction, help="whether row 1 names the columns")
    add("--header-rows", type=make_int_parser(1), metavar="N", help="names, then units...")
    add("--skip-rows", type=make_int_parser(0), metavar="N", help="title rows to skip")
    add("--sheet", metavar="NAME", help="the Excel sheet (default: the one with the table)")
    add("--missing", **LIST, metavar="VALUE", help="further values that mean missing, such as -999")


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `aecoc evaluate` and `aecoc fit` share."""
    add_file_arguments(parser)
    add = parser.add_argument_group("columns, by name or by position from 1").add_argument
    add("--target", metavar="COLUMN", help="the labels (default: class, target, label or the last)")
    add("--groups", metavar="COLUMN", help="each row's subject, whose rows are held out together")
    add("--time", metavar="COLUMN", help="each row's date: train on earlier rows, test on later")
    add("--drop", **LIST, metavar="COLUMN", help="columns to leave out")
    add("--categorical", **LIST, metavar="COLUMN", help="columns whose numbers are categories")
    add("--numeric", **LIST, metavar="COLUMN", help="columns of numbers, though they look like ids")

    add = parser.add_argument_group("the class of interest").add_argument
    add("--positive", metavar="LABEL", help="the class to find (default: the rarer of two)")
    add("--miss-cost", type=parse_cost, metavar="5", help="how many false alarms one miss is worth")

    add = parser.add_argument_group("training").add_argument
    add("--class-weight", choices=["balanced"], help="make every class count alike, however small")
    text_model_help = "a sentence-transformers model or folder, to read texts for their meaning"
    add("--text-model", metavar="NAME", help=text_model_help)
    add("--folds", type=make_int_parser(2), metavar="N", help="default: 5")
    add("--seed", type=make_int_parser(0), default=0, metavar="N", help="default: 0")


TABLE_HELP = "CSV, TSV, Excel, Parquet, ARFF or LIBSVM"
TABLES_HELP = f"{TABLE_HELP}; several are joined by their columns' names"


def add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `aecoc evaluate` to its parser."""
    add = parser.add_argument
    tables_help = f"{TABLES_HELP} (default: the digits data)"
    add("tables", nargs="*", type=Path, metavar="TABLE", help=tables_help)
    models_help = f"from {', '.join(MODEL_SPECS)}, or all (default: {' '.join(DEFAULT_MODELS)})"
    add("--models", type=parse_model_keys, nargs="+", metavar="MODEL", help=models_help)
    picture_help = "the model whose projection is drawn (default: %(default)s)"
    add("--picture", choices=PICTURE_MODELS, default="aecoc", help=picture_help)
    add("--out", type=Path, default="aecoc-results", metavar="FOLDER", help="default: %(default)s")
    add("--save", choices=["csv", "json"], default="csv", help="how to save results (default: csv)")
    add_training_arguments(parser)


def add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `aecoc fit` to its parser."""
    add = parser.add_argument
    add("tables", nargs="+", type=Path, metavar="TABLE", help=TABLES_HELP)
    add("--out", type=Path, required=True, metavar="MODEL.skops", help="where to save the model")
    choice = "one of %(choices)s (default: %(default)s)"
    add(
        "--model",
        type=str.lower,
        choices=SAVABLE_MODELS,
        default="auto",
        metavar="MODEL",
        help=choice,
    )
    keep_rows_help = "let the file hold training rows, for more accuracy"
    add("--keep-rows", action="store_true", help=keep_rows_help)
    add_training_arguments(parser)


def add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `aecoc predict` to its parser."""
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.skops", help="a model from aecoc fit")
    add("table", type=Path, metavar="TABLE", help=TABLE_HELP)
    add("--out", type=Path, required=True, metavar="FILE", help="where to save them: .csv or .xlsx")
    add("--keep", **LIST, default=[], metavar="COLUMN", help="more columns to copy, as ids are")
    add("--target", metavar="COLUMN", help="labels to score against (default: as in fit, if there)")
    top_help = "give each row's K likeliest classes, or all (default: 3, if there are over 20)"
    add("--top", type=parse_top, metavar="K", help=top_help)
    precision_help = "mark as confident as many rows as can be right this often"
    add("--precision", type=parse_fraction, metavar="0.95", help=precision_help)
    coverage_help = "list classes that hold the truth this often"
    add("--coverage", type=parse_fraction, metavar="0.9", help=coverage_help)
    add("--explain", action="store_true", help="give each row's main reasons, in words")
    add("--sort", action="store_true", help="put the likeliest of the class of interest first")
    add("--positive", metavar="LABEL", help="the class of interest (default: as in fit)")
    add_file_arguments(parser)


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `aecoc export` to its parser."""
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.skops", help="a model from aecoc fit")
    add("--out", type=Path, required=True, metavar="MODEL.onnx", help="where to save the graph")


def make_parser(with_study: bool = True) -> Parser:
    """Build the parser for `aecoc` and its subcommands.

    Without `with_study`, `reproduce` gets no flags, which saves importing the study.
    """
    parser = Parser(prog="aecoc", description="Multiclass classification with AECOC and annealing.")
    parser.add_argument("--version", action="version", version=f"aecoc {version('aecoc_nb')}")
    commands = parser.add_subparsers(
        title="commands", dest="command", required=True, metavar="COMMAND"
    )

    def command(name: str, about: str, usage: str | None = None) -> Parser:
        return commands.add_parser(name, help=about, description=about, usage=usage)

    about = "Cross-validate the models on a table, and write a report."
    add_evaluate_arguments(command("evaluate", about, "%(prog)s [TABLE ...] [flags]"))
    about = "Fit one model to all the rows, estimate how well it does, and save it."
    add_fit_arguments(command("fit", about, "%(prog)s TABLE [TABLE ...] --out MODEL.skops [flags]"))
    about = "Predict each row of a table with a saved model."
    usage = "%(prog)s MODEL.skops TABLE --out PREDICTIONS.csv [flags]"
    add_predict_arguments(command("predict", about, usage))
    about = "Write a saved model as an ONNX graph, to run it without Python."
    add_export_arguments(command("export", about, "%(prog)s MODEL.skops --out MODEL.onnx"))
    study = command("reproduce", "Run the AECOC paper's comparison again.")
    if with_study:
        from aecoc_nb._command import reproduce

        reproduce.add_arguments(study)
    return parser


def format_shared_arguments(args: argparse.Namespace) -> str:
    """Turn the parsed tables, and the flags that `evaluate` and `fit` share, back into shell text.

    A report ends with the command to run next, which must read the table as this run did.
    Flags that are at their defaults are left out.
    """
    shared = Parser()
    add_training_arguments(shared)
    words = [shlex.quote(str(path)) for path in args.tables]
    for name, default in vars(shared.parse_args([])).items():
        given = getattr(args, name)
        if given == default:
            continue
        for value in given if isinstance(given, list) else [given]:
            shown = f"{value:.15g}" if isinstance(value, float) else value
            words.append(format_as_flag(name, shown, ""))
    return " ".join(words)
