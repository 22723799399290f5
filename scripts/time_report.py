"""Times a report in headless Chromium: until it can be searched, and until a chart is drawn.

scripts/python-env python scripts/time_report.py DIR/report/index.html
"""

import argparse
import statistics
import time
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import Browser
from report_browser import address, chromium, load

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
    load(page, url)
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

    url = address(arguments.report)
    with chromium() as browser:
        visits = [visit(browser, url) for _ in range(arguments.visits)]
    for stage, times in zip(STAGES, zip(*visits, strict=True), strict=True):
        elapsed, cpu = (statistics.median(clock) for clock in zip(*times, strict=True))
        print(f"{stage}: {elapsed:.2f} s elapsed, {cpu:.2f} s of CPU")


if __name__ == "__main__":
    main()
