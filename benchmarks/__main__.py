"""Run benchmarks on one BLAS thread, and store each table in benchmarks/results.

    python -m benchmarks [NAME ...]

Those on real data read it from AECOC_DATA_DIR, and are skipped without it.
"""

import json
import os
import platform
import sys
from importlib import import_module, metadata
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

# This also loads every BLAS, so that the limit below reaches them all.
from aecoc_nb._study.reproduce import get_processor_name

FOLDER = Path(__file__).parent
SHARED_MODULES = ("common", "peers", "text_peers")
NAMES = sorted(path.stem for path in FOLDER.glob("[a-z]*.py") if path.stem not in SHARED_MODULES)


def describe_machine() -> str:
    """Return a line that names the CPU and the versions of Python and the libraries."""
    packages = ", ".join(f"{p} {metadata.version(p)}" for p in ("numpy", "scipy", "scikit-learn"))
    hardware = f"{get_processor_name()}, {os.cpu_count()} cores"
    return f"{hardware}; Python {platform.python_version()}, {packages}"


def record_machine(name: str) -> None:
    """Note in machines.json that a benchmark was measured on this machine."""
    path = FOLDER / "results" / "machines.json"
    machines = json.loads(path.read_text()) if path.exists() else {}
    machines[name] = describe_machine()
    path.write_text(json.dumps(machines, indent=1, sort_keys=True) + "\n")


def main(names: list[str]) -> int:
    """Run the named benchmarks, or all of them, store their tables, and return the exit status."""
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark named {', '.join(unknown)}. Choose from: {', '.join(NAMES)}.")
    skipped = 0
    for name in names or NAMES:
        print(f"\n== {name}", flush=True)
        try:
            with threadpool_limits(1):
                table: pd.DataFrame = import_module(f"benchmarks.{name}").run()
        except FileNotFoundError as error:
            print(f"Skipped: {error}")
            skipped += 1
            continue
        table.to_csv(FOLDER / "results" / f"{name}.csv", index=False, float_format="%.5g")
        record_machine(name)
        print(table.to_string(index=False, float_format="{:.4g}".format))
    return int(skipped == len(names or NAMES))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
