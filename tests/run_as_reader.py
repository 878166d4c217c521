"""Run a notebook's code cells, given as JSON on stdin, for test_guides.py.

One run answers for both the page and its download. The cells that the page shows see only each
other's names. Those that it hides see all names, and also the packages of a notebook's kernel,
whose folder is the argument.
"""

import codeop
import json
import linecache
import re
import sys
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


if __name__ == "__main__":
    run(json.load(sys.stdin), sys.argv[1])
