"""The notebooks run, and the reference, the README and the sidebar are up to date."""

import base64
import json
import multiprocessing
import re
import runpy
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from notebook_runner import run_notebook

from tools.pages import (
    CHAPTERS,
    NOTEBOOKS,
    ROOT,
    is_offered,
    is_shown,
    make_fold_directives,
    sources,
)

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


def visible_parts(notebook):
    """Yield what a notebook's page shows, in order: text as Markdown, and pictures as bytes."""
    for cell in json.loads(notebook.read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            yield source
        elif is_shown(source):
            yield f"```python\n{source}\n```"
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if "image/png" in data:
                yield "!" + re.search(r"fig-alt: (.+)", source)[1]
                yield base64.b64decode(data["image/png"])
            else:
                yield "".join(data.get("text/markdown") or output["text"])


def tokens(markdown):
    """Split Markdown into words and signs, without what Quarto and nbs/readme.lua may change."""
    markdown = re.sub(r"<!--.*?-->|\(index_files/\S+\)|(?<=\]\()nbs/", "", markdown)
    markdown = re.sub(r"\(downloads/\S+\)", " from the site", markdown)
    return re.findall(r"""\w+|[^\w\s'’"“”\[\]\\-]""", markdown)


def test_readme_is_the_index_page():
    """nbdev-readme needs Quarto, so this compares the words and pictures, and does not render."""
    readme = (ROOT / "README.md").read_text("utf-8")
    parts = list(visible_parts(ROOT / "nbs/index.ipynb"))
    text = "\n".join(part for part in parts if isinstance(part, str))
    assert tokens(readme) == tokens(text), "run `nbdev-readme`"

    pictures = [ROOT / path for path in re.findall(r"\((index_files/\S+)\)", readme)]
    assert [path.read_bytes() for path in pictures] == [p for p in parts if isinstance(p, bytes)]
    assert set(pictures) == set(ROOT.glob("index_files/figure-commonmark/*")), "one is unused"


def test_the_readmes_links_work_in_the_repository():
    links = re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / "README.md").read_text("utf-8"))
    assert links
    assert [link for link in links if not (ROOT / link).exists()] == []


def test_every_notebook_is_in_the_sidebar_once():
    sidebar = (ROOT / "nbs/sidebar.yml").read_text("utf-8")
    patterns = re.findall(r"[\w/]+(?:\.ipynb|/\*)", sidebar)
    listed = [path for pattern in patterns for path in (ROOT / "nbs").glob(pattern)]
    assert sorted(path for path in listed if path.suffix == ".ipynb") == NOTEBOOKS


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapters_core_runs_from_its_first_page_to_its_summary(chapter):
    sidebar = (ROOT / "nbs/sidebar.yml").read_text("utf-8")
    core = rf'"Core"\s+- {chapter}/01_\S+(\s+- \S+)*_summary\.ipynb\s+- text: "Optional'
    assert re.search(core, sidebar)


def test_the_site_folds_only_a_lessons_long_library_code():
    lesson = ROOT / "nbs/auto/06_trees.ipynb"
    short = "# | exports\ndef grow():\n    pass\n"
    long = short + "    pass\n" * 30
    assert "code-fold: true" in make_fold_directives(long, lesson)
    assert "grow" in make_fold_directives(long, lesson)
    for cell in (short, long.removeprefix("# | exports"), "# | code-fold: false\n" + long):
        assert not make_fold_directives(cell, lesson)
    for page in ("aecoc/01_from_scratch", "auto/internals/01_rows"):
        assert not make_fold_directives(long, ROOT / f"nbs/{page}.ipynb")


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=short_name)
def test_first_cell_is_only_the_title(notebook):
    """nbdev silently leaves anything else in that cell off the site."""
    first = "".join(json.loads(notebook.read_text("utf-8"))["cells"][0]["source"])
    assert re.fullmatch(r"# .+\n\n> .+", first)
