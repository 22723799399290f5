"""Times a report in headless Chromium: until it can be searched, and until a chart is drawn.

scripts/python-env python scripts/time_report.py DIR/report/index.html
"""

import argparse
import shutil
import statistics
import time
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

STAGES = ["load until usable", "first search", "first chart"]


def visit(browser: Browser, url: str) -> list[tuple[float, float]]:
    """The elapsed seconds of each stage, and the CPU seconds of the page's process."""
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def clocks() -> tuple[float, float]:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return time.monotonic(), next(m["value"] for m in metrics if m["name"] == "ProcessTime")

    marks = [(time.monotonic(), 0.0)]
    page.set_default_timeout(300_000)
    page.goto(url)
    page.wait_for_selector("body[data-ready]")
    marks.append(clocks())
    page.fill("#search", "identified")
    marks.append(clocks())
    page.keyboard.press("Enter")
    page.wait_for_selector("dialog .main-svg")
    marks.append(clocks())
    page.close()
    return [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(marks)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a report in headless Chromium.")
    parser.add_argument("report", type=Path, help="an index.html with an identified event")
    parser.add_argument("--visits", type=int, default=3)
    arguments = parser.parse_args()
    chromium = shutil.which("chromium")
    if chromium is None or not arguments.report.is_file():
        parser.error(f"needs `chromium` on PATH, and {arguments.report}")

    url = arguments.report.resolve().as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        visits = [visit(browser, url) for _ in range(arguments.visits)]
    for stage, times in zip(STAGES, zip(*visits, strict=True), strict=True):
        elapsed, cpu = (statistics.median(clock) for clock in zip(*times, strict=True))
        print(f"{stage}: {elapsed:.2f} s elapsed, {cpu:.2f} s of CPU")


if __name__ == "__main__":
    main()
