"""Reloading, links, Back and the keyboard, on every screen."""

import re

import pytest
from parts import listed
from playwright.sync_api import expect


def table_state(page):
    return page.evaluate(
        """() => ({
          address: location.href,
          controls: [...document.getElementById("filters").elements].map(({ value }) => value),
          order: document.querySelector("#event-table [aria-sort]").outerHTML,
          rows: document.querySelector("#event-table tbody").textContent,
          pager: document.getElementById("event-pager").textContent,
        })"""
    )


def arrange_table(page):
    page.select_option("#verdict-filter", "unexplained")
    page.fill("#search", "active")
    for _ in range(2):
        page.get_by_role("button", name="Workloads").click()
    page.locator("#event-pager").get_by_role("button", name="Next").click()
    expect(page.locator("#event-pager")).to_contain_text("26–50")


def test_the_filter_the_order_and_the_page_survive_a_reload(visit):
    page = visit("m1")
    arrange_table(page)
    page.get_by_role("link", name="Capacities").click()
    expect(page).to_have_url(re.compile(r"#capacities\?"))
    before = table_state(page)
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert table_state(page) == before


def test_back_and_close_both_return_to_the_table_as_it_was(visit):
    page = visit("m1")
    arrange_table(page)
    link = page.locator("#event-table tbody a").nth(12)
    link.scroll_into_view_if_needed()
    before = table_state(page), page.evaluate("scrollY")
    close = page.get_by_role("button", name="Close")
    for leave in (page.go_back, close.click):
        link.click()
        page.locator("dialog").get_by_role("button", name="Next").click()
        leave()
        expect(page.locator("dialog")).to_be_hidden()
        assert (table_state(page), page.evaluate("scrollY")) == before
        # Either way the event is the next step of the history, not the last.
        page.go_forward()
        expect(page.locator("dialog")).to_be_visible()
        page.go_back()
        expect(page.locator("dialog")).to_be_hidden()


def test_a_link_straight_to_an_event_has_the_table_behind_it(open_report):
    page = open_report("hybrid", "#event/apple_firestorm_pmu/rbf?topic=cache")
    expect(page.locator("#event-title")).to_contain_text("0xbf")
    page.locator("dialog").get_by_role("link", name="0xe1").click()
    expect(page.locator("#event-title")).to_contain_text("0xe1")
    page.go_back()
    expect(page.locator("#topic-filter")).to_have_value("cache")
    expect(page.locator("#event-table a:focus")).to_have_text("0xe1")


def test_a_link_to_an_event_that_the_run_lacks_gets_a_message(visit):
    page = visit("first-run")
    for place, message in [
        ("valgrind/0x999", "This run has no event 0x999"),
        ("cpu/0x01", "no PMU called cpu, only software, valgrind"),
        ("valgrind/%e", "This run has no event"),
    ]:
        page.evaluate("(place) => { location.hash = `event/${place}` }", place)
        expect(page.get_by_text(message)).to_be_in_viewport()
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog")).to_be_hidden()


def expect_visible_focus(page, within):
    focused = page.locator(f"{within} :focus")
    expect(focused).to_be_in_viewport()
    expect(focused).to_have_css("outline-style", "solid")
    return focused


@pytest.mark.parametrize("way_out", ["Escape", "Back"])
def test_the_focus_enters_an_event_and_returns_to_its_row(visit, way_out):
    page = visit("first-run")
    page.keyboard.press("/")
    page.keyboard.type("identified")
    second = listed(page).nth(1).inner_text()
    page.keyboard.press("Enter")
    expect(expect_visible_focus(page, "dialog")).to_have_id("event-title")
    for _ in range(2):
        page.keyboard.press("Shift+Tab")
    expect(expect_visible_focus(page, "dialog")).to_have_text("Next")
    page.keyboard.press("Enter")
    expect(page.locator("#event-title code")).to_have_text(second)
    expect(expect_visible_focus(page, "dialog")).to_have_text("Next")
    if way_out == "Back":
        page.go_back()
    else:
        page.keyboard.press(way_out)
    expect(expect_visible_focus(page, "#event-table")).to_have_text(second)


def test_the_focus_stays_on_a_button_that_has_turned_to_the_last_page(visit):
    page = visit("m1")
    page.select_option("#verdict-filter", "unexplained")
    page.locator("#event-pager").get_by_role("button", name="Next").focus()
    for _ in range(12):
        page.keyboard.press("Enter")
    expect(page.locator("#event-pager :focus")).to_be_disabled()
