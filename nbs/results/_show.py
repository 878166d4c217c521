"""How the pages of this folder show the study's stored results."""

import json
from io import BytesIO
from pathlib import Path

import pandas as pd
from IPython.display import HTML, Image, Markdown
from matplotlib.figure import Figure


def provenance(run_json: Path) -> Markdown:
    "A sentence on how stored results were made."
    run = json.loads(run_json.read_text())
    versions = ", ".join(f"{name} {number}" for name, number in run["versions"].items())
    return Markdown(
        f"`{run['command']}` ran {run['trials']:,} trials on {len(run['sources'])} data sets "
        f"in {run['seconds']:.0f} s ({run['cores']} cores, {run['hardware']}; {versions})."
    )


def show_table(table: pd.DataFrame, index: bool = True, folded_under: str = "") -> HTML:
    text = table.to_html(index=index, border=0, classes="table table-sm small", justify="left")
    if folded_under:
        text = f"<details><summary>{folded_under}</summary>{text}</details>"
    return HTML(text)


def show_figure(figure: Figure, dpi: int = 100) -> Image:
    png = BytesIO()
    figure.savefig(png, format="png", dpi=dpi)
    return Image(png.getvalue())
