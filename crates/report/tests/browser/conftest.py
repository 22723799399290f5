"""Opens reports in headless Chromium. Any console error or request fails the test."""

import functools
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CHECKOUT = Path(__file__).parents[4]
BUILD = CHECKOUT / "target/debug"

# Waiting longer costs nothing when a test passes, and a loaded machine is slow.
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """Writes a report on first use: that of the Valgrind recording, or one of made-up findings."""
    root = tmp_path_factory.mktemp("reports")

    @functools.cache
    def folder(name):
        if name != "valgrind":
            subprocess.run([BUILD / "examples/synthetic_pages", root, name], check=True)
            return root / name
        shutil.copytree(CHECKOUT / "datasets/valgrind/data", root / "run/data")
        subprocess.run([BUILD / "pmuscope", "analyze", root / "run"], check=True)
        return root / "run/report"

    return folder


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need `chromium` on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, report):
    complaints, contexts = [], []

    def open_page(name, fragment="", **options):
        url = (report(name) / "index.html").as_uri()
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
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
