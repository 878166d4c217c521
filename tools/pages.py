"""What kind of page each notebook is. The site's build and the tests both ask here."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[1]
NBS = ROOT / "nbs"
NOTEBOOKS = sorted(path for path in NBS.rglob("*.ipynb") if "checkpoint" not in path.name)
CHAPTERS = ("aecoc", "annealing", "together", "auto", "codes")


def folder_of(notebook: Path) -> str:
    return notebook.parent.relative_to(NBS).as_posix()


def sources(notebook: Path, cell_type: str) -> list[str]:
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == cell_type]


def is_teaching(notebook: Path) -> bool:
    return notebook.stem == "introduction" or folder_of(notebook) in CHAPTERS


def is_guide(notebook: Path) -> bool:
    return folder_of(notebook) == "guides"


def is_offered(notebook: Path) -> bool:
    """Whether it is offered for download, and so must run alone on a plain install."""
    return (is_teaching(notebook) or is_guide(notebook)) and bool(sources(notebook, "code"))
