"""The code that a guide shows runs when it is copied out, after a plain install."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
GUIDES = [ROOT / "nbs/index.ipynb", *sorted(ROOT.glob("nbs/guides/*.ipynb"))]
UNSEEN = re.compile(r"^# \| (hide|echo: false)", re.MULTILINE)


def sources(notebook, kind):
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == kind]


def visible_code(notebook):
    return "\n".join(source for source in sources(notebook, "code") if not UNSEEN.search(source))


def needed(name, extras, found):
    """Add to `found` each (distribution, extra) that installing `name[extras]` would bring."""
    for extra in ["", *extras]:
        if (name, extra) not in found:
            found.add((name, extra))
            for wanted in map(Requirement, distribution(name).requires or []):
                if wanted.marker is None or wanted.marker.evaluate({"extra": extra}):
                    needed(wanted.name, wanted.extras, found)
    return found


def run_with_only(extras, code, folder):
    """Run `code` where Python sees links to the needed distributions, and no other."""
    packages = folder / "packages"
    packages.mkdir()
    (packages / "aecoc_nb").symlink_to(ROOT / "aecoc_nb")
    for name, _ in needed("aecoc_nb", extras, set()):
        installed = distribution(name)
        for top in {path.parts[0] for path in installed.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(installed.locate_file(top))
    environment = os.environ | {"PYTHONPATH": str(packages), "MPLBACKEND": "agg"}
    environment.pop("AECOC_DATA_DIR", None)
    command = [sys.executable, "-S", "-c", code]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("guide", [*filter(visible_code, GUIDES)], ids=lambda path: path.stem)
def test_visible_code_runs_on_a_plain_install(guide, tmp_path):
    extras = re.findall(r"pip install '\.\[(\w+)\]'", "\n".join(sources(guide, "markdown")))
    result = run_with_only(extras, visible_code(guide), tmp_path)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("module", ["fastcore", "dask"])
def test_a_plain_install_lacks_the_tools_and_extras(module, tmp_path):
    assert f"No module named '{module}'" in run_with_only([], f"import {module}", tmp_path).stderr


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_guides_use_only_the_public_api(guide):
    assert not re.findall(r"aecoc_nb\._\w+", "\n".join(sources(guide, "code")))
