"""A moving figure holds every frame and a still picture. tools/move_sliders.py tries it in a browser."""

import base64
import gzip
import json
import re
from html import unescape
from io import BytesIO
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

from aecoc_nb._base.slider import make_slider

TEXTS = {"label": "Place", "alt": "A dot.", "caption": "Watch the dot."}
PLACES = [0.1234, 0.5, 0.9, 3.0]  # the last is outside the axes


def make_moving_dot(**options):
    """A red dot crosses a figure of 2 × 1 inches, whose axes run from 0 to 1."""
    figure = plt.figure(figsize=(2, 1))
    ax = figure.add_axes((0, 0, 1, 1), xmargin=0, ymargin=0)
    ax.plot([0, 1], [0, 1], "k")

    def draw(place):
        ax.plot(place, 0.5, "o", color="#ff0000", clip_on=False)
        return f"at {place} < 4"

    return make_slider(figure, draw, PLACES, **TEXTS | options)._repr_html_()


def unpack(html):
    packed = base64.b64decode(re.search('data-packed="(.*?)"', html)[1])
    contents = json.loads(gzip.decompress(packed))
    frames = ["<".join(contents["tags"][n] for n in frame) for frame in contents["frames"]]
    return frames, contents["readouts"]


def test_each_frame_has_its_own_dot_and_no_other_on_the_same_axes():
    frames, readouts = unpack(make_moving_dot())
    assert readouts == [f"at {place} < 4" for place in PLACES]
    for frame, place in zip(frames[:-1], PLACES[:-1], strict=True):
        markers = ElementTree.fromstring(frame).findall(".//{*}use")
        [dot] = [marker for marker in markers if "#ff0000" in marker.get("style", "")]
        assert_allclose(float(dot.get("x")), place * 2 * 72, atol=0.1)


def test_the_limits_do_not_follow_what_moves():
    frames, _ = unpack(make_moving_dot())
    diagonal = re.compile(r'd="M 0 72\s+L 144 0\s+"')
    assert all(diagonal.search(frame) for frame in frames)


def test_without_its_script_it_is_the_starting_frame_with_no_slider():
    html = re.sub("<script>.*</script>", "", make_moving_dot(start=2), flags=re.DOTALL)
    still = plt.imread(BytesIO(base64.b64decode(re.search('png;base64,(.*?)"', html)[1])))
    _, red_columns = np.nonzero((still[..., :3] == [1, 0, 0]).all(axis=2))
    assert_allclose(red_columns.mean() / still.shape[1], 0.9, atol=0.01)
    assert "at 0.9 < 4" in unescape(html)
    assert "<input" not in html


def test_text_stays_text():
    text = '"></script><b>bold</b>'
    html = make_moving_dot(label=text, alt=text, caption=text)
    assert "<b>" not in html
    assert html.count("</script>") == 1
    assert unescape(html).count(text) == 2  # the label is a string in the script


def test_a_second_run_stores_the_same_output_and_leaves_no_figure_open():
    open_figures = plt.get_fignums()
    assert make_moving_dot() == make_moving_dot()
    assert plt.get_fignums() == open_figures


@pytest.mark.parametrize("start", [-1, len(PLACES)])
def test_the_start_must_be_a_frame(start):
    with pytest.raises(ValueError, match="start must be a position among the 4 values"):
        make_moving_dot(start=start)
    plt.close()
