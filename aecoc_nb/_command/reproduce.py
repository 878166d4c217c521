"""The `aecoc reproduce` command: its flags, its messages and its record of a run."""

import argparse
import json
import os
from pathlib import Path
from time import perf_counter

import joblib
from sklearn.utils import Bunch

from aecoc_nb._base.inputs import check_number
from aecoc_nb._command.study_report import wrap_lines, write_report
from aecoc_nb._study import reproduce
from aecoc_nb.datasets import _DATASETS, _DatasetLoader, _explain_how_to_supply


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `aecoc reproduce` to an argument parser."""
    add = parser.add_argument
    where = "a folder of NAME.csv.gz files (default: AECOC_DATA_DIR); other sets come from OpenML"
    add("--data-dir", type=Path, metavar="DIR", help=where)
    names = f"from {', '.join(_DATASETS.index)} (default: the paper's 15, or all with --beyond)"
    add("--datasets", action="extend", nargs="+", metavar="NAME", help=names)
    beyond = "run the part past the paper instead: today's classifiers, and accuracy against d"
    add("--beyond", action="store_true", help=beyond)
    jobs = "processes to use (default: -1, one for each core)"
    add("--jobs", "--n-jobs", "-j", type=int, default=-1, metavar="N", help=jobs)
    add("--seed", type=int, default=0, metavar="N", help="for folds and models (default: 0)")
    out = "where results are kept, and resumed from (default: %(default)s)"
    add("--out", type=Path, default="aecoc-results/study", metavar="FOLDER", help=out)


def parse_dataset_names(args: argparse.Namespace) -> list[str]:
    """Return the names of the data sets that the flags ask for, in the paper's order."""
    if args.datasets is None:
        return list(_DATASETS.index if args.beyond else _DATASETS.index[_DATASETS.in_paper])
    names = " ".join(args.datasets).lower().replace(",", " ").split()
    unknown = [name for name in names if name not in _DATASETS.index]
    if unknown or not names:
        got = ", ".join(map(repr, unknown or args.datasets))
        raise ValueError(f"--datasets got {got}. Choose from {', '.join(_DATASETS.index)}.")
    return [name for name in _DATASETS.index if name in names]


def describe_missing_datasets(datasets: dict[str, Bunch], missing: dict[str, str]) -> list[str]:
    """Return notes on which data sets were skipped and why, and which bundled ones were used."""
    notes = []
    for reason in dict.fromkeys(missing.values()):
        names = [name for name in missing if missing[name] == reason]
        notes.append(f"Skipped {', '.join(names)}: {reason}. {_explain_how_to_supply(*names)}")
    if bundled := [name for name, bunch in datasets.items() if bunch.source == "scikit-learn"]:
        notes.append(f"Using the copies bundled with scikit-learn for: {', '.join(bundled)}.")
    if "digits" in datasets:
        notes.append("digits is only the test part of optdigits, and has no published figure.")
    return notes


def format_command_line(args: argparse.Namespace, has_folder: bool) -> str:
    """Return the command that repeats a run of the study, without any local paths."""
    flags = ["--data-dir DIR"] if has_folder else []
    flags += ["--beyond"] if args.beyond else []
    flags += ["--datasets", *parse_dataset_names(args)] if args.datasets else []
    return " ".join(["aecoc reproduce", *flags, f"--jobs {args.jobs} --seed {args.seed}"])


def run_reproduce(args: argparse.Namespace) -> int:
    """Run the study that the flags ask for, print and save its report, and return the exit status."""
    started = perf_counter()
    names = parse_dataset_names(args)
    loader = _DatasetLoader(args.data_dir)
    check_number("--seed", args.seed, 0, reproduce.N_SEEDS - 1, integer=True)
    if args.jobs != -1:
        check_number("--jobs, unless it is -1,", args.jobs, 1, integer=True)

    print(f"Loading {len(names)} data set(s) from {loader.folder or 'OpenML'}.", flush=True)
    datasets, missing = loader.load_all(names)
    notes = describe_missing_datasets(datasets, missing)
    if not datasets:
        raise ValueError(wrap_lines("No data set could be loaded.", *notes))
    for note in notes:
        print(wrap_lines(note))

    folder = args.out / ("beyond" if args.beyond else "paper")
    try:
        (folder / "trials").mkdir(parents=True, exist_ok=True)
        folds, failures, n_reused = reproduce.run(
            datasets, folder.resolve() / "trials", args.beyond, args.seed, args.jobs
        )
        if folds.empty:
            print(wrap_lines(*failures))
            return 1
        report = "\n\n".join([write_report(folds, folder), *map(wrap_lines, failures)])
        record = reproduce.describe_environment() | {
            "command": format_command_line(args, loader.folder is not None),
            "cores": joblib.cpu_count(),
            "seconds": round(perf_counter() - started, 1),
            "trials": len(folds),
            "trials_reused": n_reused,
            "sources": {name: bunch.source for name, bunch in datasets.items()},
            "skipped": list(missing),
            "failures": failures,
        }
        (folder / "run.json").write_text(json.dumps(record, indent=1) + "\n")
        (folder / "report.txt").write_text(report + "\n" + wrap_lines("", *notes), "utf-8")
    except OSError as error:
        raise ValueError(f"Cannot write to {folder}: {error}. Choose another --out.") from error
    except KeyboardInterrupt:
        print("\nInterrupted. Finished trials are kept: run the same command to resume.")
        return 130

    print(f"\n{report}\n")
    if missing:
        print(wrap_lines(f"Skipped, for the reasons given at the start: {', '.join(missing)}."))
    print(f"Tables and figures are in {folder}{os.sep}")
    return 1 if failures else 0
