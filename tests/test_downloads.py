"""Notebooks, as the site offers them for download, run in a real Jupyter kernel.

test_guides.py runs the code of every download. This adds what only a kernel shows: that the file
is a valid notebook, and that its pictures and tables appear.
"""

import sys
from importlib import import_module

import nbformat
import pytest
from nbclient import NotebookClient

from tools.pages import NBS, ROOT, is_offered

SAMPLES = ["aecoc/01_from_scratch", "codes/01_coding", "guides/14_extending"]


def count_displays(notebook, kind):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return sum(kind in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_download_runs_in_a_kernel_and_shows_what_its_page_does(name, tmp_path, monkeypatch):
    page, download = NBS / f"{name}.ipynb", tmp_path / "download.ipynb"
    assert is_offered(page)
    monkeypatch.setattr(sys, "path", [str(ROOT / "tools"), *sys.path])
    import_module("finish_site").write_download(page, download)

    for variable in ("AECOC_DATA_DIR", "MPLBACKEND"):  # a reader has set neither
        monkeypatch.delenv(variable, raising=False)
    for variable in ("JUPYTER_DATA_DIR", "IPYTHONDIR"):  # so that the kernel is this Python's
        monkeypatch.setenv(variable, str(tmp_path / variable))
    notebook = nbformat.read(download, as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=300, kernel_name="python3").execute(cwd=tmp_path)

    stored = nbformat.read(page, as_version=4)
    for kind in ("image/png", "text/html"):
        assert count_displays(notebook, kind) == count_displays(stored, kind), kind
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
