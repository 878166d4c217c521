"""Add to a rendered site what Quarto does not: the downloads, and what the search ranks by."""

import html
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from nbdev.doclinks import nbpath2html
from pages import NBS, NOTEBOOKS, ROOT, folder_of, is_guide, is_offered, is_teaching

Record = dict[str, object]  # one entry of Quarto's search.json

# Quarto fetches jQuery and require.js for any notebook with HTML output. No page here uses them.
UNUSED_SCRIPTS = re.compile(
    r"""<script (src="https://[^"]*/(jquery|require)\.min\.js"[^>]*>|[^>]*>define\('jquery'[^<]*)</script>"""
)
TITLE_BLOCK = re.compile(r'<header id="title-block-header".*?</header>', re.DOTALL)
# As nbs/reference/_api.py writes it.
PARAMETER = re.compile(r'<code id="(\w+)\.(\w+)" class="api-name">.*?</code>(.*?)</li>', re.DOTALL)
MAIN_ESTIMATORS = ["AutoAECOCClassifier", "AECOCClassifierCV", "AECOCClassifier"]


def source_line(notebook: Path) -> str:
    """The notebook's path, and how to get it in a form that runs."""
    path = notebook.relative_to(ROOT).as_posix()
    downloads = "../" * (len(notebook.relative_to(NBS).parts) - 1) + "downloads"
    archive = f'<a href="{downloads}/aecoc_nb.tar.gz" download>the source archive</a>'
    parts = [f"<code>{path}</code>"]
    if is_offered(notebook):
        parts += [
            f'<a href="{downloads}/{path}" download>Download this notebook</a>',
            f"It needs only the package, from {archive}",
        ]
    else:
        parts += [f"This notebook runs inside {archive}, with <code>make notebooks</code>"]
    if repository := os.environ.get("AECOC_REPO_URL"):
        parts += [f'<a href="{repository}/blob/main/{path}">Repository</a>']
    return f'<div class="page-source">{" · ".join(parts)}</div>'


def finish_page(page: Path, notebook: Path) -> None:
    text = UNUSED_SCRIPTS.sub("", page.read_text("utf-8"))
    end = TITLE_BLOCK.search(text).end()
    page.write_text(text[:end] + source_line(notebook) + text[end:], "utf-8")


def parameter_records(page: Path, address: str) -> Iterator[Record]:
    """A record's title is the bare name, since the search puts an exact match first."""
    for owner, name, description in PARAMETER.findall(page.read_text("utf-8")):
        link = f"{address}#{owner}.{name}"
        text = html.unescape(re.sub(r"<[^>]+>", "", description))
        yield {"objectID": link, "href": link, "title": name, "section": owner, "text": name + text}


def search_rank(notebook: Path) -> Record:
    """The kind of page, and its place among those of its kind, for nbs/search.html."""
    name = notebook.stem.partition("_")[2]
    if is_guide(notebook) or notebook.stem == "index":
        return {"kind": "guide", "place": 0 if is_guide(notebook) else 1}
    if folder_of(notebook) == "reference" and name in MAIN_ESTIMATORS:
        return {"kind": "main estimator", "place": MAIN_ESTIMATORS.index(name)}
    if folder_of(notebook) in ("reference", "results"):
        return {"kind": folder_of(notebook), "place": 0}
    return {"kind": "teaching" if is_teaching(notebook) else "internals", "place": 0}


def finish(site: Path) -> None:
    records = json.loads((site / "search.json").read_text("utf-8"))
    ranks = {}
    for notebook in NOTEBOOKS:
        address = nbpath2html(notebook.relative_to(NBS)).as_posix()
        finish_page(site / address, notebook)
        records += parameter_records(site / address, address)
        ranks[address] = search_rank(notebook)
        if is_offered(notebook):
            copy = site / "downloads" / notebook.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(notebook, copy)
    ranked = [record | ranks[record["href"].partition("#")[0]] for record in records]
    (site / "search.json").write_text(json.dumps(ranked), "utf-8")


if __name__ == "__main__":
    finish(Path(sys.argv[1]))
