"""How the pages of this folder, and the landing page, read and show the stored results."""

import json
from collections.abc import Callable, Mapping
from io import BytesIO
from pathlib import Path

import pandas as pd
from IPython.display import HTML, Image, Markdown
from matplotlib.figure import Figure

from aecoc_nb._study.findings import pivot_scores
from aecoc_nb._study.published import load_published_accuracy

RESULTS = Path(__file__).parents[2] / "benchmarks/results"
Format = str | Callable[[float], str]


def stored(name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / f"{name}.csv")


def pivot(table: pd.DataFrame, values: str, index: str, columns: str) -> pd.DataFrame:
    "Means, in the order in which they were stored."
    means = table.pivot_table(values, index, columns, sort=False)
    return means.rename_axis(index=None, columns=None)


def machine(*benchmarks: str) -> Markdown:
    machines = json.loads((RESULTS / "machines.json").read_text())
    used = sorted({machines[name] for name in benchmarks})
    return Markdown(f"Measured on: {'. Also on: '.join(used)}.")


def beside_published() -> tuple[pd.Series, pd.Series]:
    "AECOC's accuracy on each of the paper's sets: ours, and the published one."
    ours = pivot_scores(stored("study/paper/folds"), ["AECOC"])["AECOC"]
    return ours, load_published_accuracy("table2")["AECOC"][ours.index]


def provenance(part: str) -> Markdown:
    "A sentence on how a part of the study was run."
    run = json.loads((RESULTS / "study" / part / "run.json").read_text())
    versions = ", ".join(f"{name} {number}" for name, number in run["versions"].items())
    return Markdown(
        f"`{run['command']}` ran {run['trials']:,} trials on {len(run['sources'])} data sets "
        f"in {run['seconds']:.0f} s ({run['cores']} cores, {run['hardware']}; {versions})."
    )


def significant(value: float) -> str:
    "Three significant figures, and never an exponent."
    return f"{value:,.0f}" if value >= 100 else f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")


def times(ratio: float) -> str:
    "A peer's time over ours, in words."
    if 0.95 < ratio < 1.05:
        return "level"
    factor = max(ratio, 1 / ratio)
    return f"{factor:,.{0 if factor >= 10 else 1}f}× {'faster' if ratio > 1 else 'slower'}"


def show_table(
    table: pd.DataFrame,
    caption: str,
    formats: Mapping[str, Format] | Format = "{:.3f}",
    folded: bool = False,
) -> HTML:
    "`formats` is a template or a function, for all the floats or by column. Gaps stay blank."
    by_column = formats if isinstance(formats, Mapping) else dict.fromkeys(table, formats)

    def as_text(column: pd.Series) -> pd.Series:
        form = by_column.get(column.name, "{:.3f}") if column.dtype.kind == "f" else "{}"
        as_words = form.format if isinstance(form, str) else form
        return column.map(as_words, na_action="ignore").fillna("")

    cells = table.apply(as_text).rename_axis(index=None, columns=None)
    text = cells.to_html(border=0, classes="table table-sm small", justify="left")
    if folded:
        return HTML(f"<details><summary>{caption}</summary>{text}</details>")
    return HTML(text.replace("<thead>", f"<caption>{caption}</caption><thead>", 1))


def show_figure(figure: Figure, dpi: int = 100) -> Image:
    png = BytesIO()
    figure.savefig(png, format="png", dpi=dpi)
    return Image(png.getvalue())
