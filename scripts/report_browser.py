"""Opens a report in headless Chromium, for the scripts that time and photograph it."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

# A large page on a loaded machine is slow, and waiting longer costs nothing otherwise.
PATIENCE_MS = 300_000


def address(report: Path) -> str:
    """The URL of a report. Exits if there is none."""
    if not report.is_file():
        sys.exit(f"error: {report} is not a file; `pmuscope analyze` writes a report")
    return report.resolve().as_uri()


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium")
    if program is None:
        sys.exit("error: `chromium` is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def load(page: Page, url: str) -> None:
    """Returns once the report can be searched."""
    page.set_default_timeout(PATIENCE_MS)
    page.goto(url)
    page.wait_for_selector("body[data-ready]")
