"""Quarto's pre-render hook: fold long library code, and add KaTeX and pages for plain modules.

It runs in _proc/, which is nbdev's copy of nbs/, and so leaves the repository as it is.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from pages import NBS, NOTEBOOKS, ROOT, is_teaching, make_fold_directives

KATEX = "katex@0.16.9"
TOOLS = Path(os.environ.get("AECOC_TOOLS") or ROOT / ".tools")
LINK_TO_MODULE = re.compile(r"\]\([./]+(aecoc_nb/[\w/]+)\.py")
SOURCE_PAGE = """\
---
title: "{module}.py"
description: A plain Python module, which no notebook exports
search: false
---

````python
{code}````
"""


def copy_katex(folder: Path) -> None:
    """Copy KaTeX into the site, so that the maths needs no other host. npm fetches it once."""
    files = TOOLS / KATEX / "node_modules/katex/dist"
    if not files.is_dir():
        npm = shutil.which("npm")
        if not npm:
            sys.exit(
                "The site's maths needs KaTeX, which npm fetches. Install Node.js (nodejs.org)."
            )
        subprocess.run([npm, "install", "--silent", "--prefix", TOOLS / KATEX, KATEX], check=True)

    (folder / "fonts").mkdir(parents=True, exist_ok=True)
    for path in [files / "katex.min.js", files / "katex.min.css", *files.glob("fonts/*.woff2")]:
        shutil.copy(path, folder / path.relative_to(files))


def write_source_pages(folder: Path) -> None:
    """Write a page of code for each linked module. nbs/links.lua leads the links to these pages."""
    folder.mkdir(exist_ok=True)
    notebooks = "".join(notebook.read_text("utf-8") for notebook in NOTEBOOKS)
    for module in set(LINK_TO_MODULE.findall(notebooks)):
        code = (ROOT / f"{module}.py").read_text("utf-8")
        page = folder / f"{module.replace('/', '-')}.qmd"
        page.write_text(SOURCE_PAGE.format(module=module, code=code), "utf-8")


def fold_library_code(notebook: Path, copy: Path) -> None:
    """Fold the long exported cells in nbdev's copy of a notebook, which no longer marks them."""
    directives = {
        cell["id"]: make_fold_directives("".join(cell["source"]), notebook)
        for cell in json.loads(notebook.read_text("utf-8"))["cells"]
    }
    contents = json.loads(copy.read_text("utf-8"))
    is_changed = False
    for cell in contents["cells"]:
        source = "".join(cell["source"])
        if directives.get(cell.get("id")) and "code-fold:" not in source:
            cell["source"] = (directives[cell["id"]] + source).splitlines(keepends=True)
            is_changed = True
    if is_changed:  # a preview renders a page again whenever its file is written
        copy.write_text(json.dumps(contents, indent=1), "utf-8")


# Quarto also calls this for the README, and for each page that changes during a preview.
if __name__ == "__main__" and Path.cwd().resolve() != NBS:
    for notebook in filter(is_teaching, NOTEBOOKS):
        if (copy := notebook.relative_to(NBS)).exists():
            fold_library_code(notebook, copy)
    if os.environ.get("QUARTO_PROJECT_RENDER_ALL"):
        copy_katex(Path("katex"))
        write_source_pages(Path("source"))
