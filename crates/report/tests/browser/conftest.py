"""Opens reports in headless Chromium. Any console error or request fails the test."""

import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CHECKOUT = Path(__file__).parents[4]
BUILD = CHECKOUT / "target/debug"

# Waiting longer costs nothing when a test passes, and a loaded machine is slow.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """A folder of reports: three of made-up findings, and one of the Valgrind recording."""
    folder = tmp_path_factory.mktemp("reports")
    generator = BUILD / "examples/synthetic_pages"
    subprocess.run([generator, folder, "hybrid", "awkward", "large"], check=True)
    shutil.copytree(CHECKOUT / "datasets/valgrind/data", folder / "run/data")
    subprocess.run([BUILD / "pmuscope", "analyze", folder / "run"], check=True)
    (folder / "run/report").rename(folder / "valgrind")
    return folder


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need `chromium` on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, reports):
    complaints, contexts = [], []

    def open_page(name, fragment="", **options):
        url = (reports / name / "index.html").as_uri()
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("request", lambda sent: sent.url == url or complaints.append(sent.url))
        page.goto(url + fragment)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
