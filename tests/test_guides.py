"""The guides and the teaching pages run from an empty folder, after a plain install."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

from aecoc_nb._auto.fitting import estimate_base_footprint
from tools.pages import (
    NBS,
    NOTEBOOKS,
    ROOT,
    as_shown,
    extras_of,
    is_guide,
    is_offered,
    is_shown,
    sources,
)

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
        marked = [(as_shown(cell), is_shown(cell)) for cell in cells]
        print(json.dumps(marked), file=readers[extras].stdin, flush=True)
        return json.loads(readers[extras].stdout.readline())

    yield error_of
    for reader in readers.values():
        reader.communicate()


@pytest.mark.parametrize("notebook", [*filter(is_offered, NOTEBOOKS)], ids=short_name)
def test_the_download_and_the_visible_code_run(notebook, error_as_reader):
    """tools/check_site.py confirms that the built page shows just the code that is run here."""
    error = error_as_reader(sources(notebook, "code"), extras_of(notebook))
    assert not error, error


def test_the_landing_pages_visible_code_runs(error_as_reader):
    cells = [*filter(is_shown, sources(LANDING_PAGE, "code"))]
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
        (
            [
                "# | export\nfrom __future__ import annotations",
                "def f(x: Later): ...\nf.__annotations__",
            ],
            "name 'Later' is not defined",
        ),
        (["x = 1", "# | hide\ny = 2", "# | hide\nassert x == y"], "AssertionError"),
        (["# | echo: false\nopen('README.md')"], "FileNotFoundError"),
    ],
)
def test_what_would_fail_for_a_reader_fails_here(cells, error, error_as_reader):
    assert error in error_as_reader(cells)


@pytest.mark.parametrize("guide", [LANDING_PAGE, *filter(is_guide, NOTEBOOKS)], ids=short_name)
def test_guides_use_only_the_public_api(guide):
    assert not re.findall(r"aecoc_nb\._\w+", "\n".join(sources(guide, "code")))


@pytest.mark.parametrize(("n_features", "a_feature", "a_class"), [(100, 24, 24), (1000, 40, 96)])
def test_the_limits_guide_gives_the_bytes_that_a_row_takes(n_features, a_feature, a_class):
    text = "".join(sources(*NBS.glob("guides/*limits*"), "markdown"))
    assert f"${a_feature}D + {a_class}C$" in text
    sizes = np.full(10, 100_000)
    X = np.broadcast_to(0.0, (sizes.sum(), n_features))
    measured = estimate_base_footprint(X, sizes, n_features).gigabytes * 1e9 / len(X)
    assert measured == pytest.approx(a_feature * n_features + a_class * len(sizes), rel=1e-3)


@pytest.mark.parametrize("name", ["banking77", "banking77-10shot", "clinc150"])
def test_the_routing_guide_quotes_the_stored_results(name):
    def read(benchmark, model):
        table = pd.read_csv(ROOT / f"benchmarks/results/{benchmark}.csv")
        return table[(table.dataset == name) & (table.model == model)].iloc[0]

    routed, encoded = read("routing", "full"), read("text_model", "Auto with the encoder")
    figures = [read("many_classes", "Auto").accuracy, routed.taken / routed.tested]
    figures += [encoded.accuracy, encoded.taken / encoded.tested]
    guide = (NBS / "guides/05_routing.ipynb").read_text("utf-8")
    assert " | ".join(f"{figure:.0%}" for figure in figures) in guide


def test_the_advice_on_couplings_follows_the_stored_results():
    """It is in nbs/codes/03_coupling.ipynb, which must run without those results."""
    results = pd.read_csv(ROOT / "benchmarks/results/coupling.csv")
    times = results.groupby("decoder")["microseconds_a_row"].median()
    assert (times.idxmin(), times.idxmax()) == ("coupling", "kl_coupling")

    has_many_classes = results["dataset"].isin(["letter", "plants_margin"])
    of_many = results[has_many_classes].groupby("decoder")["log_loss"].mean()
    assert (of_many.idxmin(), of_many.idxmax()) == ("quadratic_coupling", "kl_coupling")
    of_few = results[~has_many_classes].groupby("decoder")["log_loss"].mean()
    assert of_few["coupling"] < of_few.min() + 0.01

    gain_of_temperature = (results["log_loss_without_temperature"] - results["log_loss"]).mean()
    assert gain_of_temperature > np.ptp(results.groupby("decoder")["log_loss"].mean())
