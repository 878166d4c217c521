"""What kind of page each notebook is. The site's build and the tests both ask here."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NBS = ROOT / "nbs"
NOTEBOOKS = sorted(path for path in NBS.rglob("*.ipynb") if "checkpoint" not in path.name)
CHAPTERS = ("aecoc", "annealing", "together", "auto", "codes")
HIDDEN = re.compile(r"^# ?\| (hide|exporti?|default_exp .*|echo: false|include: false)$", re.M)
EXPORTED = re.compile(r"^# ?\| exports$", re.M)
MAX_UNFOLDED_LINES = 30  # about a screen; a formula's own function is shorter
MAX_NAMES_IN_SUMMARY = 3
DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)


def folder_of(notebook: Path) -> str:
    return notebook.parent.relative_to(NBS).as_posix()


def sources(notebook: Path, cell_type: str) -> list[str]:
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == cell_type]


def is_shown(cell: str) -> bool:
    """Return whether a code cell is on its page, folded or not."""
    return not HIDDEN.search(cell)


def as_shown(cell: str) -> str:
    """Return a cell's code with each numpydoc docstring cut to its summary, as nbs/docstrings.lua does."""

    def shorten(docstring: re.Match[str]) -> str:
        is_long = re.search(r"\n\s*Parameters\n\s*---", docstring[1])
        return f'"{docstring[1].splitlines()[0]}"' if is_long else docstring[0]

    return DOCSTRING.sub(shorten, cell)


def make_fold_directives(cell: str, notebook: Path) -> str:
    """Return the directives that fold a cell on the site, if it is a lesson's long library code.

    A page that builds a paper from scratch is read for its code, and so has it all in view.
    """
    is_lesson = is_teaching(notebook) and not notebook.stem.endswith("from_scratch")
    if not (is_lesson and EXPORTED.search(cell)) or "code-fold:" in cell:
        return ""
    code = EXPORTED.sub("", as_shown(cell)).strip()
    if len(code.splitlines()) <= MAX_UNFOLDED_LINES:
        return ""
    names = re.findall(r"^(?:def|class) (\w+)", code, re.M)
    listed = ", ".join(names[:MAX_NAMES_IN_SUMMARY]) + ", …" * (len(names) > MAX_NAMES_IN_SUMMARY)
    return f'#| code-fold: true\n#| code-summary: "The library\'s code: {listed}"\n'


def title_of(notebook: Path) -> str:
    return sources(notebook, "markdown")[0].splitlines()[0].removeprefix("# ")


def extras_of(notebook: Path) -> tuple[str, ...]:
    """Return the package's extras that a page asks for, by giving the command to install them."""
    asked = re.findall(r"pip install '\.\[(\w+)\]'", "\n".join(sources(notebook, "markdown")))
    return tuple(sorted(set(asked)))


def is_teaching(notebook: Path) -> bool:
    return notebook.stem in ("introduction", "preliminaries") or folder_of(notebook) in CHAPTERS


def is_guide(notebook: Path) -> bool:
    return folder_of(notebook) == "guides"


def is_internal(notebook: Path) -> bool:
    """Return whether a page is about how the package is built."""
    return folder_of(notebook) not in (".", "guides", *CHAPTERS, "results", "reference")


def is_offered(notebook: Path) -> bool:
    """Return whether a page is offered for download, and so must run alone, with its extras."""
    return (is_teaching(notebook) or is_guide(notebook)) and bool(sources(notebook, "code"))
