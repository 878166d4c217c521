"""Fail if a built site has a broken link, an equation that KaTeX cannot render, or untested code."""

import ast
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nbdev.doclinks import nbpath2html
from pages import NBS, NOTEBOOKS, as_shown, is_internal, is_offered, is_shown, sources

RENDER = """
const katex = require(process.argv[1]);
for (const [page, tex, displayMode] of JSON.parse(require("fs").readFileSync(0, "utf8")))
  try { katex.renderToString(tex, {displayMode, strict: false}); }
  catch (error) { console.log(`${page}: ${error.message}`); }
"""
UNSEEN_MATHS = re.compile(r"\$\$|\$[^$]*\\[a-zA-Z]+[^$]*\$")  # left as text by a Markdown slip
NEXT_LINK = re.compile(r'<link href="([^"]+)" rel="next">')
LINK_TO_A_FILE = re.compile(r"\]\((?!#|https?:)([^)]+)\)")


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.ids: set[str] = set()
        self.links: list[str] = []
        self.equations: list[tuple[str, bool]] = []
        self.prose: list[str] = []
        self.cells: list[str] = []
        self.is_in_cell = False
        self.maths_class: str | None = None
        self.code_depth = 0
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        self.ids.add(values.get("id", ""))
        self.links += [values[name] for name in ("href", "src") if name in values]
        self.maths_class = values["class"] if "math" in values.get("class", "").split() else None
        self.code_depth += tag in ("code", "script", "style")
        if "cell-code" in values.get("class", "").split():
            self.cells.append("")
            self.is_in_cell = True

    def handle_endtag(self, tag: str) -> None:
        self.maths_class = None
        self.is_in_cell &= tag != "pre"
        self.code_depth -= tag in ("code", "script", "style")

    def handle_data(self, data: str) -> None:
        if self.maths_class:
            self.equations.append((data, "display" in self.maths_class))
        elif self.is_in_cell:
            self.cells[-1] += data
        elif not self.code_depth:
            self.prose.append(data)


def code_problems(notebook: Path, page: Page) -> Iterator[str]:
    """A reader copies the page's code, so it must be what tests/test_guides.py runs as shown."""
    tested = "\n".join(as_shown(cell) for cell in sources(notebook, "code") if is_shown(cell))
    copied = "\n".join(page.cells)
    try:
        compile(copied, notebook.name, "exec")
    except SyntaxError as error:
        yield f"{notebook.name}: the page's code is not one script: {error}"
        return
    if ast.dump(ast.parse(copied)) != ast.dump(ast.parse(tested)):
        yield f"{notebook.name}: the page's code is not the code that the tests run"


def next_problems(site: Path) -> Iterator[str]:
    """Follow "Next" from the first page. It must reach all the book, and none of the internals."""
    visited, path = set(), site / "index.html"
    while path.resolve() not in visited:
        visited.add(path.resolve())
        if link := NEXT_LINK.search(path.read_text("utf-8")):
            path = path.parent / link[1]
    for notebook in NOTEBOOKS:
        is_visited = (site / nbpath2html(notebook.relative_to(NBS))).resolve() in visited
        if is_visited == is_internal(notebook):
            yield f'"Next" {"leads into" if is_visited else "never reaches"} {notebook.name}'


def download_problems(site: Path) -> Iterator[str]:
    for notebook in site.glob("downloads/**/*.ipynb"):
        for link in LINK_TO_A_FILE.findall("\n".join(sources(notebook, "markdown"))):
            yield f"the download {notebook.name} links to {link}, which its reader does not have"


def problems(site: Path) -> list[str]:
    pages = {path.resolve(): Page(path) for path in site.rglob("*.html")}
    found = [] if pages else [f"{site} has no pages"]
    for path, page in pages.items():
        for link in set(page.links):
            url = urlsplit(link)
            if url.scheme or url.netloc:
                continue
            folder = site if url.path.startswith("/") else path.parent
            target = (folder / unquote(url.path).lstrip("/")).resolve() if url.path else path
            if not target.exists() or (
                target in pages and unquote(url.fragment) not in pages[target].ids
            ):
                found.append(f"{path.name}: broken link {link}")
        found += [
            f"{path.name}: raw maths {text[:80]!r}"
            for text in page.prose
            if UNSEEN_MATHS.search(text)
        ]
    for notebook in filter(is_offered, NOTEBOOKS):
        path = site / nbpath2html(notebook.relative_to(NBS))
        found += code_problems(notebook, pages[path.resolve()])
    found += download_problems(site)
    found += next_problems(site)
    equations = [
        (path.name, *equation) for path, page in pages.items() for equation in page.equations
    ]
    katex = (site / "katex/katex.min.js").resolve()
    rendered = subprocess.run(
        ["node", "-e", RENDER, katex],
        input=json.dumps(equations),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    print(f"Checked {len(pages)} pages and {len(equations)} equations.")
    return found + rendered.stdout.splitlines()


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or 0)
