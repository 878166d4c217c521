"""A matplotlib figure that moves with a slider, in a notebook or on a page with no kernel.

Every frame is drawn in advance. Where scripts do not run, one of them shows as a still picture.
"""

import base64
import gzip
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from io import BytesIO

import matplotlib.pyplot as plt
from jinja2 import Template
from matplotlib.figure import Figure

PIXELS_PER_INCH = 100  # on the page, and in the still picture
COORDINATES = re.compile(r' (?:d|x|y)="[^"]*"')  # of a path or a marker, in points
LATER_DECIMALS = re.compile(r"(?<=\.\d)\d+")  # a tenth of a point is finer than a pixel


@dataclass(repr=False)
class Slider:
    """A moving figure, which a notebook shows when it is the last value of a cell."""

    label: str
    html: str

    def _repr_html_(self) -> str:
        """Return the figure with its own style and script."""
        return self.html

    def __repr__(self) -> str:
        return f"<A figure with a slider: {self.label}>"


def make_slider(
    figure: Figure,
    draw: Callable[[float], str],
    values: Iterable[float],
    *,
    start: int = 0,
    label: str,
    alt: str,
    caption: str,
) -> Slider:
    """Turn a figure into one that moves through `values`, and close it.

    The figure holds whatever stays still, and its axes' limits are kept. `draw(value)` adds what
    moves, and returns a line of text to show under the slider. `start` is the position in `values`
    of the first frame shown, which is also the still picture.
    """
    values = list(values)
    if not 0 <= start < len(values):
        raise ValueError(f"start must be a position among the {len(values)} values; got {start}.")
    plt.close(figure)  # or a notebook would show it a second time
    _freeze_layout(figure)

    frames, readouts = [], []
    for position, value in enumerate(values):
        with _removing_new_artists(figure):
            readouts.append(draw(value))
            frames.append(_render_svg(figure))
            if position == start:
                still = _render_png(figure)

    template = files(__package__).joinpath("slider.html").read_text("utf-8")
    width, height = (figure.get_size_inches() * PIXELS_PER_INCH).round().astype(int)
    html = Template(template, autoescape=True).render(
        still=base64.b64encode(still).decode(),
        packed=base64.b64encode(_pack(frames, readouts)).decode(),
        readouts=readouts,
        start=start,
        width=width,
        height=height,
        label=label,
        alt=alt,
        caption=caption,
    )
    return Slider(label, html)


def _freeze_layout(figure: Figure) -> None:
    """Fix the places and the limits of the axes, so that they do not shift between frames."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for ax in figure.axes:
        ax.autoscale(False)


@contextmanager
def _removing_new_artists(figure: Figure) -> Iterator[None]:
    """On leaving, remove whatever was drawn on the figure's axes since entering."""
    before = {artist for ax in figure.axes for artist in ax.get_children()}
    yield
    for ax in figure.axes:
        for artist in set(ax.get_children()) - before:
            artist.remove()


def _render_png(figure: Figure) -> bytes:
    """Return the whole figure as a PNG file."""
    file = BytesIO()
    with plt.rc_context({"savefig.bbox": "standard"}):
        figure.savefig(file, format="png", dpi=PIXELS_PER_INCH)
    return file.getvalue()


def _render_svg(figure: Figure) -> str:
    """Return the whole figure as SVG with rounded coordinates, the same text at every run."""
    file = BytesIO()
    with plt.rc_context({"savefig.bbox": "standard", "svg.hashsalt": "slider"}):
        figure.savefig(file, format="svg", metadata={"Date": None})
    return COORDINATES.sub(lambda found: LATER_DECIMALS.sub("", found[0]), file.getvalue().decode())


def _pack(frames: list[str], readouts: list[str]) -> bytes:
    """Compress SVG frames for slider.html. They share most of their tags, so each is stored once."""
    numbers: dict[str, int] = {}
    numbered_frames = [
        [numbers.setdefault(tag, len(numbers)) for tag in frame.split("<")] for frame in frames
    ]
    contents = {"tags": list(numbers), "frames": numbered_frames, "readouts": readouts}
    return gzip.compress(json.dumps(contents, separators=(",", ":")).encode(), mtime=0)
