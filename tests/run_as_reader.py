"""Run notebooks for test_guides.py. Each line of stdin is one's cells, and of stdout its error.

A cell is its code, and whether the page shows it. One run answers for both the page and its
download. The cells that the page shows see only each other's names and `__future__` imports. Those
that it hides see all names, and also the packages of a notebook's kernel, whose folder is the
argument.
"""

import codeop
import gc
import json
import linecache
import multiprocessing
import sys
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stdout
from io import StringIO
from tempfile import TemporaryDirectory
from types import ModuleType

Cells = list[tuple[str, bool]]


class Kernel:
    """Names, and a compiler that remembers `__future__` imports, as a notebook's kernel does."""

    def __init__(self, names: dict[str, object]) -> None:
        self.names, self.compile = names, codeop.Compile()

    def execute(self, source: str, label: str) -> None:
        linecache.cache[label] = (len(source), None, source.splitlines(keepends=True), label)
        exec(self.compile(source + "\n", label, "exec"), self.names)


def run(cells: Cells, kernel_packages: str) -> None:
    page = sys.modules["page"] = ModuleType("page")  # dataclasses look their module up
    shown, hidden = Kernel(vars(page)), Kernel({})
    for number, (source, is_shown) in enumerate(cells, start=1):
        label = f"code cell {number}"
        if is_shown:
            shown.execute(source, label)
        else:
            hidden.names |= shown.names
            sys.path.append(kernel_packages)
            hidden.execute(source, label)
            sys.path.remove(kernel_packages)


def error_of(cells: Cells, kernel_packages: str) -> str:
    """The last output and the traceback from running the cells in an empty folder, or an empty text."""
    warnings.simplefilter("error", FutureWarning)
    with TemporaryDirectory() as empty, chdir(empty), redirect_stdout(StringIO()) as printed:
        try:
            run(cells, kernel_packages)
        except Exception:
            return printed.getvalue()[-1000:] + traceback.format_exc()
    return ""


if __name__ == "__main__":
    # Importing takes longer than running most pages, so each is forked after it.
    import matplotlib.pyplot  # noqa: F401

    import aecoc_nb._command.commands

    # On a busy machine the command's fits would move to workers. scikit-learn sends those the warning
    # filters, which name IPython's classes, and here, unlike in a notebook, they cannot import it.
    aecoc_nb._command.workers.MIN_SECONDS_FOR_WORKERS = float("inf")

    gc.freeze()
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    for line in sys.stdin:
        with ProcessPoolExecutor(1, context) as process:
            error = process.submit(error_of, json.loads(line), sys.argv[1]).result()
        print(json.dumps(error), flush=True)
