"""Fail if a built site has a broken internal link, or an equation that KaTeX cannot render."""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

RENDER = """
const katex = require(process.argv[1]);
for (const [page, tex, displayMode] of JSON.parse(require("fs").readFileSync(0, "utf8")))
  try { katex.renderToString(tex, {displayMode, strict: false}); }
  catch (error) { console.log(`${page}: ${error.message}`); }
"""
UNSEEN_MATHS = re.compile(r"\$\$|\$[^$]*\\[a-zA-Z]+[^$]*\$")  # left as text by a Markdown slip


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.ids: set[str] = set()
        self.links: list[str] = []
        self.equations: list[tuple[str, bool]] = []
        self.prose: list[str] = []
        self.maths_class: str | None = None
        self.code_depth = 0
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        self.ids.add(values.get("id", ""))
        self.links += [values[name] for name in ("href", "src") if name in values]
        self.maths_class = values["class"] if "math" in values.get("class", "").split() else None
        self.code_depth += tag in ("code", "script", "style")

    def handle_endtag(self, tag: str) -> None:
        self.maths_class = None
        self.code_depth -= tag in ("code", "script", "style")

    def handle_data(self, data: str) -> None:
        if self.maths_class:
            self.equations.append((data, "display" in self.maths_class))
        elif not self.code_depth:
            self.prose.append(data)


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
