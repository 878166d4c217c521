"""From the command line to its arguments, before anything heavy is imported."""

import argparse
import codecs
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from aecoc_nb._command.offers import DEFAULT_MODELS, MODEL_SPECS, SAVABLE
from aecoc_nb._tables.errors import as_flag

PICTURE_MODELS = ["aecoc", "annealed-aecoc", "kernel"]  # they have n_components and transform
FILE_KINDS = ["csv", "excel", "parquet", "arff", "libsvm"]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message.rstrip('.')}. See {self.prog} --help.")


def whole_number(low: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) < 2**32:  # the most for a seed
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {low} to 2^32-1")
        return int(text)

    return parse


def share(text: str) -> float:
    if not re.fullmatch(r"0?\.\d+", text) or not float(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a share between 0 and 1, such as 0.9")
    return float(text)


def cost_ratio(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < float("inf"):
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0, such as 5")


def character(text: str) -> str:
    text = {"tab": "\t", r"\t": "\t", "space": " ", r"\s+": " "}.get(text, text)
    if len(text) != 1 or not text.isascii() or text.isalnum() or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one punctuation mark, tab or space")
    return text


def encoding(text: str) -> str:
    try:
        return codecs.lookup(text).name
    except LookupError:
        raise argparse.ArgumentTypeError(f"{text!r} is not an encoding, such as cp1252") from None


def model_keys(text: str) -> list[str]:
    keys = list(MODEL_SPECS) if text == "all" else text.lower().replace(",", " ").split()
    if not keys or set(keys) - set(MODEL_SPECS):
        raise argparse.ArgumentTypeError(
            f"got {text!r}; choose from {', '.join(MODEL_SPECS)}, or all"
        )
    return keys


MANY: dict[str, Any] = {"action": "extend", "nargs": "+"}  # a flag that takes a list


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    add("--format", choices=FILE_KINDS, help="the kind of file (default: from its extension)")
    add("--sep", type=character, metavar="MARK", help="the separator: a character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="decimal mark: . or ,")
    add("--thousands", type=character, metavar="MARK", help="the mark between thousands, if any")
    add("--dates", choices=["day-first", "month-first"], help="how to read 03/04/2024")
    add("--encoding", type=encoding, metavar="NAME", help="default: UTF-8")
    add("--header", action=argparse.BooleanOptionalAction, help="whether row 1 names the columns")
    add("--header-rows", type=whole_number(1), metavar="N", help="names, then units...")
    add("--skip-rows", type=whole_number(0), metavar="N", help="title rows to skip")
    add("--sheet", metavar="NAME", help="the Excel sheet (default: the one with the table)")
    add("--missing", **MANY, metavar="VALUE", help="further values that mean missing, such as -999")


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that `evaluate` and `fit` share."""
    add_file_arguments(parser)
    add = parser.add_argument_group("columns, by name or by position from 1").add_argument
    add("--target", metavar="COLUMN", help="the labels (default: class, target, label or the last)")
    add("--groups", metavar="COLUMN", help="each row's subject, whose rows are held out together")
    add("--time", metavar="COLUMN", help="each row's date: train on earlier rows, test on later")
    add("--drop", **MANY, metavar="COLUMN", help="columns to leave out")
    add("--categorical", **MANY, metavar="COLUMN", help="columns whose numbers are categories")
    add("--numeric", **MANY, metavar="COLUMN", help="columns of numbers, though they look like ids")

    add = parser.add_argument_group("the class of interest").add_argument
    add("--positive", metavar="LABEL", help="the class to find (default: the rarer of two)")
    add("--miss-cost", type=cost_ratio, metavar="5", help="how many false alarms one miss is worth")

    add = parser.add_argument_group("training").add_argument
    add("--class-weight", choices=["balanced"], help="make every class count alike, however small")
    add("--folds", type=whole_number(2), metavar="N", help="default: 5")
    add("--seed", type=whole_number(0), default=0, metavar="N", help="default: 0")


TABLE = "CSV, TSV, Excel, Parquet, ARFF or LIBSVM"
TABLES = f"{TABLE}; several are joined by their columns' names"


def add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "tables", nargs="*", type=Path, metavar="TABLE", help=f"{TABLES} (default: the digits data)"
    )
    keys = f"from {', '.join(MODEL_SPECS)}, or all (default: {' '.join(DEFAULT_MODELS)})"
    add("--models", type=model_keys, nargs="+", metavar="MODEL", help=keys)
    drawn = "the model whose projection is drawn (default: %(default)s)"
    add("--picture", choices=PICTURE_MODELS, default="aecoc", help=drawn)
    add("--out", type=Path, default="aecoc-results", metavar="FOLDER", help="default: %(default)s")
    add("--save", choices=["csv", "json"], default="csv", help="how to save results (default: csv)")
    add_training_arguments(parser)


def add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tables", nargs="+", type=Path, metavar="TABLE", help=TABLES)
    add("--out", type=Path, required=True, metavar="MODEL.skops", help="where to save the model")
    keys = "one of %(choices)s (default: %(default)s)"
    add("--model", type=str.lower, choices=SAVABLE, default=SAVABLE[0], metavar="MODEL", help=keys)
    add(
        "--keep-rows",
        action="store_true",
        help="let the file hold training rows, for more accuracy",
    )
    add_training_arguments(parser)


def add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.skops", help="a model from aecoc fit")
    add("table", type=Path, metavar="TABLE", help=TABLE)
    add("--out", type=Path, required=True, metavar="FILE", help="where to save them: .csv or .xlsx")
    add("--keep", **MANY, default=[], metavar="COLUMN", help="more columns to copy, as ids are")
    add("--target", metavar="COLUMN", help="labels to score against (default: as in fit, if there)")
    add("--coverage", type=share, metavar="0.9", help="list classes that hold the truth this often")
    add("--explain", action="store_true", help="give each row's main reasons, in words")
    add("--sort", action="store_true", help="put the likeliest of the class of interest first")
    add("--positive", metavar="LABEL", help="the class of interest (default: as in fit)")
    add_file_arguments(parser)


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.skops", help="a model from aecoc fit")
    add("--out", type=Path, required=True, metavar="MODEL.onnx", help="where to save the graph")


def add_reproduce_arguments(parser: argparse.ArgumentParser) -> None:
    from aecoc_nb._study import reproduce

    reproduce.add_arguments(parser)


def make_parser(with_study: bool = True) -> Parser:
    """The flags of `reproduce` are the study's, which no other command needs to import."""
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
        add_reproduce_arguments(study)
    return parser


def typed_again(args: argparse.Namespace) -> str:
    """The tables, and those of the flags that `evaluate` and `fit` share which were given."""
    shared = Parser()
    add_training_arguments(shared)
    words = [shlex.quote(str(path)) for path in args.tables]
    for name, default in vars(shared.parse_args([])).items():
        given = getattr(args, name)
        if given == default:
            continue
        for value in given if isinstance(given, list) else [given]:
            words.append(as_flag(name, f"{value:.15g}" if isinstance(value, float) else value, ""))
    return " ".join(words)
