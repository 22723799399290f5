"""Photographs a report for the README: its first screen beside one event's page.

scripts/regenerate-reports
scripts/python-env python scripts/report_picture.py reports/valgrind/index.html \
    valgrind/cache.D1mr docs/report.png
"""

import argparse
import base64
from pathlib import Path

from playwright.sync_api import Browser
from report_browser import address, chromium, load

WIDTH, HEIGHT, GAP = 1120, 900, 16


def photograph(browser: Browser, url: str, dark: bool) -> str:
    """Returns the screen, once every chart on it is drawn, as an HTML image."""
    page = browser.new_page(
        viewport={"width": WIDTH, "height": HEIGHT}, color_scheme="dark" if dark else "light"
    )
    load(page, url)
    if "#event/" in url:
        page.wait_for_selector("dialog .cards > :last-child .main-svg")
    picture = base64.b64encode(page.screenshot()).decode()
    return f'<img src="data:image/png;base64,{picture}" style="border-radius:12px">'


def main() -> None:
    parser = argparse.ArgumentParser(description="Photograph a report for the README.")
    parser.add_argument("report", type=Path, help="an index.html")
    parser.add_argument("event", help="PMU/EVENT")
    parser.add_argument("picture", type=Path, help="the PNG file to write")
    arguments = parser.parse_args()

    url = address(arguments.report)
    with chromium() as browser:
        overview = photograph(browser, url, dark=False)
        event = photograph(browser, f"{url}#event/{arguments.event}", dark=True)
        sheet = browser.new_page(viewport={"width": 2 * WIDTH + GAP, "height": HEIGHT})
        sheet.set_content(f'<body style="margin:0;display:flex;gap:{GAP}px">{overview}{event}')
        sheet.screenshot(path=arguments.picture, omit_background=True)


if __name__ == "__main__":
    main()
