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


def run_as_reader(cells, tmp_path, extras=()):
    """Run the cells in a new process and an empty folder. Those that the page hides run apart."""
    packages = link_install("aecoc_nb", extras, tmp_path / "packages")
    kernel = link_install("ipython", [], tmp_path / "kernel")
    (empty := tmp_path / "empty").mkdir()
    environment = os.environ | {"PYTHONPATH": str(packages), "MPLBACKEND": "agg"}
    environment.pop("AECOC_DATA_DIR", None)
    return subprocess.run(
        [sys.executable, "-S", "-P", READER, kernel],
        input=json.dumps(cells),
        cwd=empty,
        env=environment,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("notebook", [*filter(is_offered, NOTEBOOKS)], ids=short_name)
def test_the_download_and_the_visible_code_run(notebook, tmp_path):
    """A page may ask for an extra, by giving the command that installs it."""
    extras = re.findall(r"pip install '\.\[(\w+)\]'", "\n".join(sources(notebook, "markdown")))
    result = run_as_reader(sources(notebook, "code"), tmp_path, extras)
    assert result.returncode == 0, result.stderr


def test_the_landing_pages_visible_code_runs(tmp_path):
    cells = [cell for cell in sources(LANDING_PAGE, "code") if not HIDDEN.search(cell)]
    assert cells
    result = run_as_reader(cells, tmp_path)
    assert result.returncode == 0, result.stderr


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
def test_what_would_fail_for_a_reader_fails_here(cells, error, tmp_path):
    assert error in run_as_reader(cells, tmp_path).stderr


@pytest.mark.parametrize("guide", [LANDING_PAGE, *filter(is_guide, NOTEBOOKS)], ids=short_name)
def test_guides_use_only_the_public_api(guide):
    assert not re.findall(r"aecoc_nb\._\w+", "\n".join(sources(guide, "code")))
