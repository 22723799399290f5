"""The parts of a page that many tests look at."""

import csv

from playwright.sync_api import expect


def listed(page):
    return page.locator("#event-table tbody th code")


def fact(page, name):
    """One of the facts on the open event's page."""
    return page.locator(f'dialog dt:text-is("{name}") + dd')


def open_event(page, pmu, event):
    page.evaluate(
        "(parts) => { location.hash = `event/${parts.map(encodeURIComponent).join('/')}` }",
        [pmu, event],
    )
    expect(page.locator("#event-title")).to_contain_text(event)


def chart(page, title):
    """The traces and layout of a chart on the open event's page."""
    host = page.locator(f'dialog .chart[aria-label="{title}"]')
    host.scroll_into_view_if_needed()
    expect(host.locator(".main-svg").first).to_be_attached()
    return host.evaluate("(host) => ({ traces: host.data, layout: host.layout })")


def rows(path):
    with open(path) as file:
        return list(csv.DictReader(file))
