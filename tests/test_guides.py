"""The guides and the teaching pages run from an empty folder, after a plain install."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from run_as_reader import HIDDEN

from tools.pages import NBS, NOTEBOOKS, ROOT, is_guide, is_offered, sources

LANDING_PAGE = NBS / "index.ipynb"
READER = Path(__file__).with_name("run_as_reader.py")


def short_name(notebook):
    return notebook.relative_to(NBS).with_suffix("").as_posix()


def needed(name, extras, found):
    """Add to `found` each (distribution, extra) that installing `name[extras]` would bring."""
    for extra in ["", *extras]:
        if (name, extra) not in found:
            found.add((name, extra))
            for wanted in map(Requirement, distribution(name).requires or []):
                if wanted.marker is None or wanted.marker.evaluate({"extra": extra}):
                    needed(wanted.name, wanted.extras, found)
    return found


def link_install(name, extras, folder):
    """Fill `folder` with links to what installing `name[extras]` would bring, and no more."""
    folder.mkdir()
    (folder / "aecoc_nb").symlink_to(ROOT / "aecoc_nb")
    for each, _ in needed(name, extras, set()):
        installed = distribution(each)
        for top in {path.parts[0] for path in installed.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(installed.locate_file(top))
    return folder


def start_reader(extras, folder):
    """A process that sees only what a plain install, with those extras, would bring."""
    packages = link_install("aecoc_nb", extras, folder / "packages")
    kernel = link_install("ipython", [], folder / "kernel")
    environment = os.environ | {"PYTHONPATH": str(packages), "MPLBACKEND": "agg"}
    environment.pop("AECOC_DATA_DIR", None)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-S", "-P", READER, kernel]
    return subprocess.Popen(command, cwd=folder, env=environment, **pipes)


@pytest.fixture(scope="session")
def error_as_reader(tmp_path_factory):
    """Run cells in a process and an empty folder of their own, and return any traceback."""
    readers = {}

    def error_of(cells, extras=()):
        if extras not in readers:
            readers[extras] = start_reader(extras, tmp_path_factory.mktemp("reader"))
        print(json.dumps(cells), file=readers[extras].stdin, flush=True)
        return json.loads(readers[extras].stdout.readline())

    yield error_of
    for reader in readers.values():
        reader.communicate()


@pytest.mark.parametrize("notebook", [*filter(is_offered, NOTEBOOKS)], ids=short_name)
def test_the_download_and_the_visible_code_run(notebook, error_as_reader):
    """A page may ask for an extra, by giving the command that installs it."""
    extras = re.findall(r"pip install '\.\[(\w+)\]'", "\n".join(sources(notebook, "markdown")))
    error = error_as_reader(sources(notebook, "code"), tuple(extras))
    assert not error, error


def test_the_landing_pages_visible_code_runs(error_as_reader):
    cells = [cell for cell in sources(LANDING_PAGE, "code") if not HIDDEN.search(cell)]
    assert cells
    error = error_as_reader(cells)
    assert not error, error


@pytest.mark.parametrize(
    ("cells", "error"),
    [
        (["import fastcore"], "No module named 'fastcore'"),
        (["import dask"], "No module named 'dask'"),
        (["import IPython"], "No module named 'IPython'"),
        (["# | export\nimport math", "math.pi"], "name 'math' is not defined"),
        (["x = 1", "# | hide\ny = 2", "# | hide\nassert x == y"], "AssertionError"),
        (["# | echo: false\nopen('README.md')"], "FileNotFoundError"),
    ],
)
def test_what_would_fail_for_a_reader_fails_here(cells, error, error_as_reader):
    assert error in error_as_reader(cells)


@pytest.mark.parametrize("guide", [LANDING_PAGE, *filter(is_guide, NOTEBOOKS)], ids=short_name)
def test_guides_use_only_the_public_api(guide):
    assert not re.findall(r"aecoc_nb\._\w+", "\n".join(sources(guide, "code")))
