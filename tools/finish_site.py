"""Add to a rendered site what Quarto does not: the downloads, and search entries for parameters."""

import html
import json
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]

# Quarto fetches jQuery and require.js for any notebook with HTML output. No page here uses them.
UNUSED_SCRIPTS = re.compile(
    r"""<script (src="https://[^"]*/(jquery|require)\.min\.js"[^>]*>|[^>]*>define\('jquery'[^<]*)</script>"""
)
# As nbs/reference/_api.py writes it.
PARAMETER = re.compile(r'<code id="(\w+)\.(\w+)" class="api-name">.*?</code>(.*?)</li>', re.DOTALL)


def copy_notebooks(site: Path) -> None:
    for notebook in ROOT.glob("nbs/**/*.ipynb"):
        if ".ipynb_checkpoints" not in notebook.parts:
            copy = site / "downloads" / notebook.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(notebook, copy)


def parameter_records(page: Path) -> Iterator[dict[str, str]]:
    """A record's title is the bare name, since the search puts an exact match first."""
    for owner, name, description in PARAMETER.findall(page.read_text("utf-8")):
        # The query sets it apart from the page's own record, under which it would be folded away.
        link = f"reference/{page.name}?parameter={name}#{owner}.{name}"
        text = html.unescape(re.sub(r"<[^>]+>", "", description))
        yield {"objectID": link, "href": link, "title": name, "section": owner, "text": name + text}


def finish(site: Path) -> None:
    for page in site.rglob("*.html"):
        page.write_text(UNUSED_SCRIPTS.sub("", page.read_text("utf-8")), "utf-8")
    copy_notebooks(site)
    records = json.loads((site / "search.json").read_text("utf-8"))
    for page in sorted(site.glob("reference/*.html")):
        records += parameter_records(page)
    (site / "search.json").write_text(json.dumps(records), "utf-8")


if __name__ == "__main__":
    finish(Path(sys.argv[1]))
