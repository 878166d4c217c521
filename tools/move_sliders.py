"""Move every slider of a built site in headless Chromium, at a desktop's width and at a phone's.

Fails if the mouse, a finger or the keyboard cannot move a figure, if a frame cannot be drawn, or
if no still picture shows where scripts are off. CHROMIUM names the browser, as in browse_site.py.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from browse_site import DESKTOP, PHONE, QuietHandler
from playwright.sync_api import Browser, Locator, sync_playwright

FIGURE = "figure.aecoc-slider"
CAN_BE_DRAWN = "image => image.decode().then(() => true, () => false)"
DRAG_STEPS = 10
Point = dict[str, float]


def point_along(slider: Locator, fraction: float) -> Point:
    """Return the point of the screen that lies a fraction of the way along a slider."""
    box = slider.bounding_box()
    return {"x": box["x"] + fraction * box["width"], "y": box["y"] + box["height"] / 2}


def move_by_mouse(slider: Locator) -> None:
    mouse = slider.page.mouse
    mouse.move(**point_along(slider, 0.01))
    mouse.down()
    mouse.move(**point_along(slider, 0.999), steps=DRAG_STEPS)
    mouse.up()


def move_by_touch(slider: Locator) -> None:
    """Playwright can only tap, so the drag goes through Chromium's own protocol."""
    send = partial(
        slider.page.context.new_cdp_session(slider.page).send, "Input.dispatchTouchEvent"
    )
    send({"type": "touchStart", "touchPoints": [point_along(slider, 0.01)]})
    for step in range(1, DRAG_STEPS + 1):
        send({"type": "touchMove", "touchPoints": [point_along(slider, step / DRAG_STEPS)]})
    send({"type": "touchEnd", "touchPoints": []})


def move_by_keyboard(slider: Locator) -> None:
    for _ in range(int(slider.get_attribute("max"))):
        slider.press("ArrowRight")


def moving_problems(figure: Locator) -> Iterator[str]:
    """Take a figure from its first frame to its last in each way, and then draw every frame."""
    slider, image = figure.get_by_role("slider"), figure.locator("img")
    slider.wait_for()
    figure.scroll_into_view_if_needed()
    last = slider.get_attribute("max")
    if not slider.evaluate("slider => slider.labels[0]?.textContent.trim()"):
        yield "a slider has no label"
    if figure.bounding_box()["height"] > figure.page.viewport_size["height"]:
        yield "a figure and its slider do not fit on the screen together"

    for move in (move_by_mouse, move_by_touch, move_by_keyboard):
        slider.fill("0")
        slider.hover()  # waits until the page has stopped scrolling
        picture, text = image.screenshot(), figure.inner_text()
        slider.hover()
        move(slider)
        if slider.input_value() != last:
            yield f"{move.__name__} ends at frame {slider.input_value()} of {last}"
        if image.screenshot() == picture or figure.inner_text() == text:
            yield f"{move.__name__} does not change both the picture and its text"

    for frame in range(int(last) + 1):
        slider.fill(str(frame))
        if not image.evaluate(CAN_BE_DRAWN):
            yield f"frame {frame} cannot be drawn"


def still_problems(figure: Locator) -> Iterator[str]:
    image = figure.locator("img")
    if not (image.is_visible() and image.evaluate("image => image.naturalWidth")):
        yield "there is no still picture"
    if not figure.locator("figcaption").inner_text().strip():
        yield "there is no caption"
    if figure.get_by_role("slider").count():
        yield "a slider shows, and cannot work"


def page_problems(browser: Browser, url: str) -> Iterator[str]:
    for screen in (DESKTOP, PHONE):
        for has_scripts, inspect in [(True, moving_problems), (False, still_problems)]:
            page = browser.new_page(
                viewport=screen, has_touch=True, java_script_enabled=has_scripts
            )
            page.goto(url)
            where = f"at {screen['width']} px, with scripts {'on' if has_scripts else 'off'}"
            for figure in page.locator(FIGURE).all():
                yield from (f"{where}, {problem}" for problem in inspect(figure))
            page.close()


def problems(site: Path, browser_path: str) -> list[str]:
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))
    Thread(target=server.serve_forever, daemon=True).start()
    pages = [path for path in site.rglob("*.html") if b'class="aecoc-slider' in path.read_bytes()]
    names = sorted(path.relative_to(site).as_posix() for path in pages)
    found = [] if names else [f"{site} has no sliders"]

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path)
        for name in names:
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            found += [f"{name}: {problem}" for problem in page_problems(browser, url)]
    print(f"Moved the sliders of {len(names)} pages at two widths.")
    return found


if __name__ == "__main__":
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not chromium:
        sys.exit("This check needs Chromium. Install it, or set CHROMIUM to its path or Chrome's.")
    sys.exit("\n".join(problems(Path(sys.argv[1]), chromium)) or 0)
