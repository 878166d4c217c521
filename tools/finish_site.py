"""Quarto's post-render hook: add downloads, anchors in code, and ranks for the search.

In a preview it runs after each page that changes, so it touches only the pages just rendered.
"""

import csv
import html
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from nbdev.doclinks import nbpath2html
from pages import (
    NBS,
    NOTEBOOKS,
    ROOT,
    extras_of,
    folder_of,
    is_guide,
    is_offered,
    is_teaching,
    title_of,
)

Record = dict[str, object]  # one entry of Quarto's search.json

# Quarto fetches jQuery and require.js for any notebook with HTML output. No page here uses them.
UNUSED_SCRIPTS = re.compile(
    r"""<script (src="https://[^"]*/(jquery|require)\.min\.js"[^>]*>|[^>]*>define\('jquery'[^<]*)</script>"""
)
TITLE_BLOCK = re.compile(r'<header id="title-block-header".*?</header>', re.DOTALL)
# As nbs/reference/_api.py writes it.
PARAMETER = re.compile(
    r'<code id="([\w.]+)\.(\w+)" class="api-name">.*?</code>(.*?)</li>', re.DOTALL
)
MAIN_ESTIMATORS = ["AutoAECOCClassifier", "AECOCClassifierCV", "AECOCClassifier"]
# A line of highlighted code that starts a class, a function or a method.
DEFINITION = re.compile(r'(?<=</a>)( {4}|)<span class="kw">(class|def)</span> (\w+)')
LINK = re.compile(r"\[([^][]+)\]\((?!#|https?:)([^)#]+)[^)]*\)")  # to a file of the project
HEADING_ANCHOR = re.compile(r"^(#+ .*) \{#([\w-]+)\}$", re.MULTILINE)
REPOSITORY = os.environ.get("AECOC_REPO_URL")
NOTEBOOK_AT = {nbpath2html(path.relative_to(NBS)).as_posix(): path for path in NOTEBOOKS}
ACCURACY_PAGE = "results/accuracy.html"


def source_line(notebook: Path) -> str:
    """Return HTML that gives a notebook's path, and how to get it in a form that runs."""
    path = notebook.relative_to(ROOT).as_posix()
    downloads = "../" * (len(notebook.relative_to(NBS).parts) - 1) + "downloads"
    archive = f'<a href="{downloads}/aecoc_nb.tar.gz" download>the source archive</a>'
    parts = [f"<code>{path}</code>"]
    if is_offered(notebook):
        needs = "only the package"
        if extras := extras_of(notebook):
            needs = f"<code>pip install '.[{','.join(extras)}]'</code>"
        parts += [
            f'<a href="{downloads}/{path}" download>Download this notebook</a>',
            f"It needs {needs}, from {archive}",
        ]
    else:
        parts += [f"This notebook runs inside {archive}, with <code>make notebooks</code>"]
    if REPOSITORY:
        parts += [f'<a href="{REPOSITORY}/blob/main/{path}">Repository</a>']
    return f'<div class="page-source">{" · ".join(parts)}</div>'


def add_anchors(text: str) -> str:
    """Give each definition in a page's code the anchor that nbs/reference/_api.py links to."""
    owner = ""

    def anchored(definition: re.Match[str]) -> str:
        nonlocal owner
        indent, keyword, name = definition.groups()
        if not indent:
            owner = name if keyword == "class" else ""
        elif owner:
            name = f"{owner}.{name}"
        else:  # a function within a function
            return definition[0]
        return f'<span id="source-{name}" class="definition"></span>{definition[0]}'

    return DEFINITION.sub(anchored, text)


def replace_local_links(markdown: str, notebook: Path) -> str:
    """Lead each link to a project file to the repository, or else replace it by the page's title."""

    def relinked(link: re.Match[str]) -> str:
        words, target = link[1], (notebook.parent / link[2]).resolve()
        if REPOSITORY:
            return f"[{words}]({REPOSITORY}/blob/main/{target.relative_to(ROOT).as_posix()})"
        if target.suffix != ".ipynb" or target == notebook or not target.exists():
            return words  # check_site.py reports a broken link, which must not stop a preview
        title = title_of(target)
        return f"*{words}*" if words.lower() == title.lower() else f"{words} (see *{title}*)"

    return HEADING_ANCHOR.sub(r'\1 <a id="\2"></a>', LINK.sub(relinked, markdown))


def write_download(notebook: Path, copy: Path) -> None:
    contents = json.loads(notebook.read_text("utf-8"))
    for cell in contents["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = replace_local_links("".join(cell["source"]), notebook)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(json.dumps(contents, indent=1, ensure_ascii=False), "utf-8")


def write_archive(path: Path) -> None:
    """Build the package's source archive, which is how a reader of the site installs it."""
    with TemporaryDirectory() as folder:
        build = [sys.executable, "-m", "build", "-qq", "--sdist", "--outdir", folder, ROOT]
        subprocess.run(build, check=True)
        path.parent.mkdir(exist_ok=True)
        shutil.move(next(Path(folder).iterdir()), path)


def finish_page(page: Path, notebook: Path | None) -> None:
    """Add anchors to a page's code and, if it comes from a notebook, a line that names it."""
    text = add_anchors(UNUSED_SCRIPTS.sub("", page.read_text("utf-8")))
    if notebook:
        text = TITLE_BLOCK.sub(lambda title: title[0] + source_line(notebook), text, count=1)
    page.write_text(text, "utf-8")


def parameter_records(page: Path, address: str) -> Iterator[Record]:
    """Yield a search record for each parameter, titled by its bare name so that it matches exactly."""
    for owner, name, description in PARAMETER.findall(page.read_text("utf-8")):
        link = f"{address}#{owner}.{name}"
        text = html.unescape(re.sub(r"<[^>]+>", "", description))
        yield {"objectID": link, "href": link, "title": name, "section": owner, "text": name + text}


def add_peers(page: Record) -> None:
    """List the rival models in the Accuracy page's record, so that a search for one finds it."""
    with open(ROOT / "benchmarks/results/accuracy.csv", encoding="utf-8") as file:
        peers = sorted({row["model"] for row in csv.DictReader(file) if "ECOC" not in row["model"]})
    page |= {"peers": peers, "text": f"Compared with {', '.join(peers)}. {page['text']}"}


def search_rank(notebook: Path) -> Record:
    """Return the kind of page, and its place among those of its kind, for nbs/search.html."""
    name = notebook.stem.partition("_")[2]
    if is_guide(notebook) or notebook.stem == "index":
        return {"kind": "guide", "place": 0 if is_guide(notebook) else 1}
    if folder_of(notebook) == "reference" and name in MAIN_ESTIMATORS:
        return {"kind": "main estimator", "place": MAIN_ESTIMATORS.index(name)}
    if folder_of(notebook) in ("reference", "results"):
        return {"kind": folder_of(notebook), "place": 0}
    return {"kind": "teaching" if is_teaching(notebook) else "internals", "place": 0}


def update_search(site: Path, addresses: list[str]) -> None:
    """Add the given pages' parameters to Quarto's search index, and rank every record."""
    index = site / "search.json"
    records = {record["objectID"]: record for record in json.loads(index.read_text("utf-8"))}
    for address in addresses:
        for record in parameter_records(site / address, address):
            records[record["objectID"]] = record
    if ACCURACY_PAGE in addresses:
        add_peers(records[ACCURACY_PAGE])

    ranks = {address: search_rank(notebook) for address, notebook in NOTEBOOK_AT.items()}
    ranked = [
        record | ranks[address]
        for record in records.values()
        if (address := record["href"].partition("#")[0]) in ranks
    ]
    index.write_text(json.dumps(ranked), "utf-8")


def finish(site: Path, pages: list[Path]) -> None:
    """Finish the given pages of the site, with their downloads and their records in the search."""
    addresses = [page.relative_to(site).as_posix() for page in pages]
    for address in addresses:
        notebook = NOTEBOOK_AT.get(address)
        finish_page(site / address, notebook)
        if notebook and is_offered(notebook):
            write_download(notebook, site / "downloads" / notebook.relative_to(ROOT))
    update_search(site, addresses)


if __name__ == "__main__":
    site = Path(os.environ["QUARTO_PROJECT_OUTPUT_DIR"]).resolve()
    rendered = os.environ["QUARTO_PROJECT_OUTPUT_FILES"].splitlines()
    if pages := [Path(name).resolve() for name in rendered if name.endswith(".html")]:
        finish(site, pages)
    if os.environ.get("QUARTO_PROJECT_RENDER_ALL"):
        write_archive(site / "downloads/aecoc_nb.tar.gz")
