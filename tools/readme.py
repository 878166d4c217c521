"""Write README.md from the stored state of nbs/index.ipynb, with links that work in a repository."""

import base64
import json
import re
from pathlib import Path
from textwrap import indent

ROOT = Path(__file__).parents[1]
PICTURES = ["nbs/papers.png", "nbs/comparison.png"]  # in the order of the page


def render() -> tuple[str, dict[str, bytes]]:
    """The README's text, and its pictures by path."""
    parts = ["<!-- Written from nbs/index.ipynb by `make export`. -->"]
    pictures: dict[str, bytes] = {}
    for cell in json.loads((ROOT / "nbs/index.ipynb").read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            parts.append(source)
        elif not re.match(r"# ?\| (hide|echo: false)", source):
            parts.append(f"```python\n{source}\n```")
        for output in cell.get("outputs", []):
            data = {kind: "".join(value) for kind, value in output.get("data", {}).items()}
            if "image/png" in data:
                path = PICTURES[len(pictures)]
                pictures[path] = base64.b64decode(data["image/png"])
                description = re.search(r"fig-alt: (.+)", source)[1].strip('"')
                parts.append(f"![{description}]({path})")
            else:
                printed = indent("".join(output.get("text", "")).strip(), "    ")
                parts.append(data.get("text/markdown") or printed)
    text = re.sub(r"\[([^]]+)\]\(downloads/\S+\)", r"\1 from the site", "\n\n".join(parts))
    return re.sub(r"\]\(([\w/]+\.ipynb)", r"](nbs/\1", text) + "\n", pictures


if __name__ == "__main__":
    text, pictures = render()
    (ROOT / "README.md").write_text(text, "utf-8")
    for path, picture in pictures.items():
        (ROOT / path).write_bytes(picture)
