"""Everything is in reach, on every screen."""

from parts import chart, open_event
from playwright.sync_api import expect

LONG_NAME = "system.l2.ReadSharedReq.accesses::cpu.data"

OVERFLOWING = """(root) => [root, ...root.querySelectorAll(".scroll, .card, nav")]
  .filter((box) => box.checkVisibility() && box.scrollWidth > box.clientWidth + 1)
  .map((box) => box.textContent.trim().slice(0, 60))"""

BROKEN_WORDS = """(root) => {
  const [walker, range, broken] = [document.createTreeWalker(root, 4), new Range(), []];
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (text.parentElement.closest("svg") || !text.parentElement.checkVisibility()) continue;
    for (const { 0: word, index } of text.data.matchAll(/[A-Za-z0-9]{2,}/g)) {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (range.getClientRects().length > 1) broken.push(word);
    }
  }
  return broken;
}"""


def test_close_is_in_reach_at_the_end_of_an_event(visit):
    page = visit("gem5")
    open_event(page, "gem5-stats", LONG_NAME)
    page.get_by_text("Counts on every workload").scroll_into_view_if_needed()
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)


def test_no_table_overflows(visit):
    for name in ("first-run", "m1", "gem5"):
        page = visit(name)
        assert page.locator("html").evaluate(OVERFLOWING) == []
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    open_event(page, "gem5-stats", LONG_NAME)
    expect(page.get_by_text("Counts on every workload")).to_be_attached()
    assert page.locator("dialog").evaluate(OVERFLOWING) == []


def test_no_word_breaks_in_the_middle(visit):
    page = visit("gem5")
    assert page.locator("main").evaluate(BROKEN_WORDS) == []
    open_event(page, "gem5-stats", LONG_NAME)
    assert page.locator("dialog").evaluate(BROKEN_WORDS) == []


def test_a_chart_lets_the_page_scroll(visit):
    page = visit("first-run")
    open_event(page, "valgrind", "cache.D1mr")
    chart(page, "Measured against predicted")
    box = page.locator("dialog .nsewdrag").first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    start = page.evaluate("document.querySelector('dialog').scrollTop")
    if page.evaluate("navigator.maxTouchPoints"):
        finger = page.context.new_cdp_session(page)
        path = [("touchStart", 0), *(("touchMove", up) for up in (30, 60, 90))]
        for kind, up in path:
            touch = {"type": kind, "touchPoints": [{"x": x, "y": y - up}]}
            finger.send("Input.dispatchTouchEvent", touch)
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.move(x, y)
        page.mouse.wheel(0, 90)
    page.wait_for_function("(at) => document.querySelector('dialog').scrollTop > at", arg=start)
