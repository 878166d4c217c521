"""Open every page of a built site in headless Chromium, at a desktop's width and at a phone's.

Fails on a script error, a request to another host, anything that browse_page.js finds, or a
search that does not put the reference first. CHROMIUM names the browser, if it is not on the PATH.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from playwright.sync_api import Page, Route, sync_playwright

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
INSPECT = Path(__file__).with_name("browse_page.js").read_text("utf-8")
FIRST_RESULTS = {  # how the address of each query's first result must end
    "AECOCClassifier": "/aecocclassifier.html",
    "AECOCClassifierCV": "/aecocclassifiercv.html",
    "ECOCClassifier": "/ecocclassifier.html",
    "class_weight": ".class_weight",
    "n_prototypes": "#AnnealedPrototypeClassifier.n_prototypes",
    "read_table": "#read_table",
}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *message: object) -> None:
        pass


def page_problems(page: Page, url: str) -> Iterator[str]:
    page.set_viewport_size(DESKTOP)
    page.goto(url)
    for screen in (DESKTOP, PHONE):
        page.set_viewport_size(screen)
        yield from (f"at {screen['width']} px, {problem}" for problem in page.evaluate(INSPECT))


def search_problems(page: Page, address: str) -> Iterator[str]:
    page.set_viewport_size(DESKTOP)
    for query, ending in FIRST_RESULTS.items():
        page.goto(address)
        page.locator("#quarto-search input").first.fill(query)
        link = page.locator("a.search-result-link").first.evaluate("a => [a.pathname, a.hash]")
        if "/reference/" not in link[0] or not (
            link[0].endswith(ending) or link[1].endswith(ending)
        ):
            yield f"searching for {query} first finds {''.join(link)}"


def problems(site: Path, browser_path: str) -> list[str]:
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))
    Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/"
    names = sorted(path.relative_to(site).as_posix() for path in site.rglob("*.html"))
    found = [] if names else [f"{site} has no pages"]

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page()

        def report(problem: object) -> None:
            found.append(f"{page.url.removeprefix(address)}: {problem}")

        def refuse(route: Route) -> None:
            report(f"asks another host for {route.request.url}")
            route.abort()

        page.route(lambda url: not url.startswith(address), refuse)
        page.on("pageerror", lambda error: report(f"script error: {error}"))
        page.on("response", lambda reply: reply.status >= 400 and report(f"no {reply.url}"))
        for name in names:
            for problem in page_problems(page, address + name):
                report(problem)
        found += search_problems(page, address)
    print(f"Opened {len(names)} pages at two widths.")
    return found


if __name__ == "__main__":
    browser = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not browser:
        sys.exit("This check needs Chromium. Install it, or set CHROMIUM to its path or Chrome's.")
    sys.exit("\n".join(problems(Path(sys.argv[1]), browser)) or 0)
