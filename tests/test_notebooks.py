"""The notebooks run, and the reference, the README and the sidebar are up to date."""

import json
import multiprocessing
import re
import runpy
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from notebook_runner import run_notebook

from tools.pages import CHAPTERS, NOTEBOOKS, ROOT, folder_of, is_offered, sources

# Importing these takes longer than running most notebooks, so each run is forked after it.
SLOW_IMPORTS = ["nbdev.test", "matplotlib.pyplot", "aecoc_nb._command.commands"]


def short_name(notebook):
    return notebook.relative_to(ROOT / "nbs").with_suffix("").as_posix()


def test_notebooks_are_found():
    assert {notebook.parent.name for notebook in NOTEBOOKS} > {"guides", *CHAPTERS}


def needs_the_checkout(notebook):
    """test_guides.py runs the others, as a reader would, and so without the optional data."""
    return not is_offered(notebook) or "AECOC_DATA_DIR" in "".join(sources(notebook, "code"))


@pytest.mark.parametrize("notebook", [*filter(needs_the_checkout, NOTEBOOKS)], ids=short_name)
def test_inline_checks(notebook):
    """Each notebook runs alone, in a process of its own."""
    method = "forkserver" if sys.platform == "linux" else "spawn"
    context = multiprocessing.get_context(method)
    context.set_forkserver_preload(SLOW_IMPORTS)
    with ProcessPoolExecutor(1, context) as process:
        passed, report = process.submit(run_notebook, notebook).result()
    assert passed, report


def reference_cells():
    """The code and the stored Markdown of each cell that writes a part of the reference."""
    for notebook in sorted(ROOT.glob("nbs/reference/*.ipynb")):
        for cell in json.loads(notebook.read_text("utf-8"))["cells"]:
            for output in cell.get("outputs", []):
                yield "".join(cell["source"]), "".join(output["data"]["text/markdown"])


def test_the_reference_shows_todays_docstrings():
    helpers = runpy.run_path(ROOT / "nbs/reference/_api.py")
    for source, stored in reference_cells():
        assert eval(source.splitlines()[-1], helpers).data == stored, "run `make outputs`"


def test_the_reference_has_every_public_name():
    shown = set(re.findall(r"^```python\n(\w+)\(", "".join(t for _, t in reference_cells()), re.M))
    recorded = (ROOT / "tests/public_api.txt").read_text()
    assert set(re.findall(r"^aecoc_nb\.(?:[a-z_]+\.)?(\w+)\(", recorded, re.M)) <= shown


def test_readme_is_the_index_page():
    text, pictures = runpy.run_path(ROOT / "tools/readme.py")["render"]()
    assert text == (ROOT / "README.md").read_text("utf-8"), "run `make export`"
    assert pictures == {path: (ROOT / path).read_bytes() for path in pictures}
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (ROOT / link).exists(), link


def test_every_folder_is_a_section_of_the_sidebar():
    listed = re.findall(r"([\w/]+)/\*", (ROOT / "nbs/sidebar.yml").read_text("utf-8"))
    folders = {notebook.parent.relative_to(ROOT / "nbs").as_posix() for notebook in NOTEBOOKS}
    assert sorted(listed) == sorted(folders - {"."})


def test_next_leads_through_the_whole_book_before_any_internals():
    listed = re.findall(r"([\w/]+)/\*", (ROOT / "nbs/sidebar.yml").read_text("utf-8"))
    last_pages = {folder_of(notebook): notebook for notebook in NOTEBOOKS}
    chapters = [chapter for chapter in CHAPTERS if chapter in last_pages]
    assert listed[: len(chapters) + 1] == ["guides", *chapters]
    assert all(last_pages[chapter].stem.endswith("_summary") for chapter in chapters)


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=short_name)
def test_first_cell_is_only_the_title(notebook):
    """nbdev silently leaves anything else in that cell off the site."""
    first = "".join(json.loads(notebook.read_text("utf-8"))["cells"][0]["source"])
    assert re.fullmatch(r"# .+\n\n> .+", first)
