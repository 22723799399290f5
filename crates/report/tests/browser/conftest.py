"""Opens reports in headless Chromium. Any console error or request fails the test."""

import functools
import shutil

import pytest
import recordings
from playwright.sync_api import expect, sync_playwright

# Waiting longer costs nothing when a test passes, and a loaded machine is slow.
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """Gives the folder of a report, which is written on first use."""
    # The space and the quote must survive in a line to paste.
    root = tmp_path_factory.mktemp("reports") / "Jo's runs"
    root.mkdir()
    return functools.cache(lambda name: recordings.write(name, root))


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need `chromium` on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def complaints():
    return []


@pytest.fixture(autouse=True)
def no_complaints(complaints):
    yield
    heard, complaints[:] = list(complaints), []
    assert heard == []


@pytest.fixture(scope="session")
def load(browser, report, complaints):
    def load_page(name, fragment="", **options):
        url = (report(name) / "index.html").as_uri()
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("request", lambda sent: sent.is_navigation_request() or complaints.append(sent.url))
        page.goto(url + fragment)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("body[data-ready]")
        return page

    return load_page


@pytest.fixture
def open_report(load):
    """Opens a page for one test."""
    pages = []

    def open_page(name, fragment="", **options):
        pages.append(load(name, fragment, **options))
        return pages[-1]

    yield open_page
    for page in pages:
        page.close()


@pytest.fixture(scope="session")
def kept_page(load):
    return functools.cache(lambda name, screen: load(name, **SCREENS[screen]))


@pytest.fixture(params=[f"{screen}-{scheme}" for screen in SCREENS for scheme in ("light", "dark")])
def visit(request, kept_page):
    """Shows a report on each screen, in each scheme. Tests share pages, since loading one is slow."""
    screen, scheme = request.param.split("-")
    pages = []

    def show(name):
        pages.append(kept_page(name, screen))
        pages[-1].emulate_media(color_scheme=scheme)
        return pages[-1]

    yield show
    for page in pages:
        reset(page)


def reset(page):
    """Closes any event, and goes back to the whole table in its usual order, and to the top."""
    if page.evaluate("document.querySelector('dialog').open"):
        page.keyboard.press("Escape")
        page.wait_for_function("() => !document.querySelector('dialog').open")
    page.evaluate(
        """() => new Promise((done) => {
          document.activeElement.blur();
          document.getElementById("filters").reset();
          document.getElementById("filters").dispatchEvent(new Event("input"));
          addEventListener("hashchange", done, { once: true });
          location.hash = `overview?test=${performance.now()}`;
        }).then(() => scrollTo(0, 0))"""
    )
