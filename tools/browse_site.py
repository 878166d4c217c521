"""Open every page of a built site in headless Chromium, at a desktop's width and at a phone's.

Fails on a script error, a request to another host, anything that browse_page.js finds, a search
that misses its page, or a link to source code that does not show it. CHROMIUM names the browser,
if it is not on the PATH.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Page, Route, expect, sync_playwright

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
INSPECT = Path(__file__).with_name("browse_page.js").read_text("utf-8")
MAIN_ESTIMATOR = r"/reference/(autoaecocclassifier|aecocclassifier(cv)?)\.html"
GUIDE_OR_MAIN = rf"/guides/|{MAIN_ESTIMATOR}"
FIRST_RESULTS = {  # a pattern for the address of each query's first result
    "probabilities": GUIDE_OR_MAIN,
    "LDA": GUIDE_OR_MAIN,
    "missing": GUIDE_OR_MAIN,
    "missing values": r"/guides/your_own_table\.html#missing-values$",
    "excel": r"/guides/\w+\.html#.*excel",
    "text classification": r"/guides/routing\.html",
    "CatBoost": r"/guides/migrating\.html",
    "threshold": r"/guides/\w+\.html#two-classes$",
    "partial dependence": r"#partial-dependence$",
    "time series": r"/guides/limits\.html#related-rows$",
    "sample_weight": r"#AutoAECOCClassifier\.fit\.sample_weight$",
    "save": GUIDE_OR_MAIN,
    "sparse": GUIDE_OR_MAIN,
    "predict_proba": rf"{MAIN_ESTIMATOR}#predict_proba$",
    "class_weight": rf"{MAIN_ESTIMATOR}#\w+\.class_weight$",
    "n_components": rf"{MAIN_ESTIMATOR}#\w+\.n_components$",
    "AECOCClassifier": r"/reference/aecocclassifier\.html#$",
    "AECOCClassifierCV": r"/reference/aecocclassifiercv\.html#$",
    "ECOCClassifier": r"/reference/ecocclassifier\.html#$",
    "n_prototypes": r"#AnnealedPrototypeClassifier\.n_prototypes$",
    "read_table": r"/reference/tables\.html#read_table$",
    "Cayley": r"/aecoc/stiefel\.html",
}
SOURCE_LINKS = [  # two lead to a notebook, and two to a plain module
    ("aecocclassifier", "AECOCClassifier"),
    ("aecocclassifier", "AECOCClassifier.fit"),
    ("aecocclassifier", "ScoreClassifier.predict_proba"),
    ("tables", "read_table"),
]
PEERS = ["LDA", "logistic regression", "CatBoost", "LightGBM", "random forest"]
FIRST_FEW = 4  # results that are seen without scrolling


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *message: object) -> None:
        pass


def page_problems(page: Page, url: str) -> Iterator[str]:
    page.set_viewport_size(DESKTOP)
    page.goto(url)
    for screen in (DESKTOP, PHONE):
        page.set_viewport_size(screen)
        yield from (f"at {screen['width']} px, {problem}" for problem in page.evaluate(INSPECT))


def results_for(query: str, page: Page, address: str) -> list[str]:
    page.goto(address)
    page.locator("#quarto-search input").first.fill(query)
    links = page.locator("a.search-result-link:visible")
    links.first.wait_for()
    return links.evaluate_all("links => links.map(a => a.href)")


def search_problems(page: Page, address: str) -> Iterator[str]:
    page.set_viewport_size(DESKTOP)
    for query, pattern in FIRST_RESULTS.items():
        first = urlsplit(results_for(query, page, address)[0])
        if not re.search(pattern, f"{first.path}#{first.fragment}"):
            yield f"searching for {query} first finds {first.geturl()}"
        if parse_qs(first.query) != {"q": [query]}:
            yield f"searching for {query} gives the spoiled address {first.geturl()}"
    for peer in PEERS:
        links = results_for(peer, page, address)[:FIRST_FEW]
        if not any("/results/accuracy.html" in link for link in links):
            yield f"searching for {peer} misses the Accuracy page, and finds {links}"


def source_problems(page: Page, address: str) -> Iterator[str]:
    """Follow the reference's links to definitions, which must come into view even if folded."""
    for reference_page, name in SOURCE_LINKS:
        page.goto(f"{address}reference/{reference_page}.html")
        page.locator(f'a[href$="#source-{name}"]').first.click()
        try:
            expect(page.locator("span:has(> .definition:target)")).to_be_in_viewport()
        except AssertionError:
            yield f"the link to the source of {name} does not show it"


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
        found += source_problems(page, address)
    print(f"Opened {len(names)} pages at two widths.")
    return found


if __name__ == "__main__":
    browser = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not browser:
        sys.exit("This check needs Chromium. Install it, or set CHROMIUM to its path or Chrome's.")
    sys.exit("\n".join(problems(Path(sys.argv[1]), browser)) or 0)
