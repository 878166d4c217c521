"""Add to a rendered site what Quarto does not: downloads, anchors in code, and ranks for the search."""

import csv
import html
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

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


def source_line(notebook: Path) -> str:
    """The notebook's path, and how to get it in a form that runs."""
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


def with_anchors(text: str) -> str:
    """Each definition in a page's code gets the anchor that nbs/reference/_api.py links to."""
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


def standing_alone(markdown: str, notebook: Path) -> str:
    """For a reader who has no other file. A link leads to the repository, or else names its page."""

    def relinked(link: re.Match[str]) -> str:
        words, target = link[1], (notebook.parent / link[2]).resolve()
        if REPOSITORY:
            return f"[{words}]({REPOSITORY}/blob/main/{target.relative_to(ROOT).as_posix()})"
        if target.suffix != ".ipynb" or target == notebook:
            return words
        title = title_of(target)
        return f"*{words}*" if words.lower() == title.lower() else f"{words} (see *{title}*)"

    return HEADING_ANCHOR.sub(r'\1 <a id="\2"></a>', LINK.sub(relinked, markdown))


def write_download(notebook: Path, copy: Path) -> None:
    contents = json.loads(notebook.read_text("utf-8"))
    for cell in contents["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = standing_alone("".join(cell["source"]), notebook)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(json.dumps(contents, indent=1, ensure_ascii=False), "utf-8")


def finish_page(page: Path, notebook: Path) -> None:
    text = with_anchors(UNUSED_SCRIPTS.sub("", page.read_text("utf-8")))
    end = TITLE_BLOCK.search(text).end()
    page.write_text(text[:end] + source_line(notebook) + text[end:], "utf-8")


def parameter_records(page: Path, address: str) -> Iterator[Record]:
    """A record's title is the bare name, since the search puts an exact match first."""
    for owner, name, description in PARAMETER.findall(page.read_text("utf-8")):
        link = f"{address}#{owner}.{name}"
        text = html.unescape(re.sub(r"<[^>]+>", "", description))
        yield {"objectID": link, "href": link, "title": name, "section": owner, "text": name + text}


def name_the_peers(records: list[Record]) -> None:
    """Whoever searches for another model wants to know how it compares, so Accuracy lists them."""
    with open(ROOT / "benchmarks/results/accuracy.csv", encoding="utf-8") as file:
        peers = sorted({row["model"] for row in csv.DictReader(file) if "ECOC" not in row["model"]})
    [page] = [record for record in records if record["href"] == "results/accuracy.html"]
    page |= {"peers": peers, "text": f"Compared with {', '.join(peers)}. {page['text']}"}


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
            write_download(notebook, site / "downloads" / notebook.relative_to(ROOT))
    name_the_peers(records)
    ranked = [record | ranks[record["href"].partition("#")[0]] for record in records]
    (site / "search.json").write_text(json.dumps(ranked), "utf-8")


if __name__ == "__main__":
    finish(Path(sys.argv[1]))
