"""Run notebooks for test_guides.py. Each line of stdin is one's cells, and of stdout its error.

One run answers for both the page and its download. The cells that the page shows see only each
other's names. Those that it hides see all names, and also the packages of a notebook's kernel,
whose folder is the argument.
"""

import codeop
import gc
import json
import linecache
import multiprocessing
import re
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stdout
from io import StringIO
from tempfile import TemporaryDirectory
from types import ModuleType

HIDDEN = re.compile(r"^# ?\| (hide|export|echo: false|include: false)$", re.MULTILINE)
DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)


def as_shown(cell: str) -> str:
    """With each numpydoc docstring cut to its summary, as nbs/docstrings.lua does."""

    def shorten(docstring: re.Match[str]) -> str:
        is_long = re.search(r"\n\s*Parameters\n\s*---", docstring[1])
        return f'"{docstring[1].splitlines()[0]}"' if is_long else docstring[0]

    return DOCSTRING.sub(shorten, cell)


def run(cells: list[str], kernel_packages: str) -> None:
    page = sys.modules["page"] = ModuleType("page")  # dataclasses look their module up
    shown_names, hidden_names = vars(page), {}
    compile_cell = codeop.Compile()  # remembers __future__ imports, as a kernel does

    def execute(source: str, number: int, names: dict[str, object]) -> None:
        label = f"code cell {number}"
        linecache.cache[label] = (len(source), None, source.splitlines(keepends=True), label)
        exec(compile_cell(source + "\n", label, "exec"), names)

    for number, cell in enumerate(cells, start=1):
        if HIDDEN.search(cell):
            hidden_names |= shown_names
            sys.path.append(kernel_packages)
            execute(cell, number, hidden_names)
            sys.path.remove(kernel_packages)
        else:
            execute(as_shown(cell), number, shown_names)


def error_of(cells: list[str], kernel_packages: str) -> str:
    """The traceback from running the cells in an empty folder, or an empty text."""
    with TemporaryDirectory() as empty, chdir(empty), redirect_stdout(StringIO()):
        try:
            run(cells, kernel_packages)
        except Exception:
            return traceback.format_exc()
    return ""


if __name__ == "__main__":
    # Importing takes longer than running most pages, so each is forked after it.
    import matplotlib.pyplot  # noqa: F401

    import aecoc_nb._command.commands  # noqa: F401

    gc.freeze()
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    for line in sys.stdin:
        with ProcessPoolExecutor(1, context) as process:
            error = process.submit(error_of, json.loads(line), sys.argv[1]).result()
        print(json.dumps(error), flush=True)
