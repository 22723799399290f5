"""Finding events in the table, on every screen."""

from parts import chart, fact, listed, open_event, rows
from playwright.sync_api import expect


def search(page, texts):
    """The first events that each text finds."""
    return page.evaluate(
        """(texts) => Object.fromEntries(texts.map((text) => {
          const box = document.getElementById("search");
          box.value = text;
          box.dispatchEvent(new Event("input", { bubbles: true }));
          const found = [...document.querySelectorAll("#event-table tbody th code")];
          return [text, found.map((id) => id.textContent)];
        }))""",
        list(texts),
    )


def assert_first(page, event, texts):
    firsts = {text: found[:1] for text, found in search(page, texts).items()}
    assert firsts == {text: [event] for text in texts}


def test_any_of_perfs_spellings_finds_an_event(visit):
    page = visit("m1")
    page.fill("#search", "r8d")
    expect(listed(page).first).to_have_text("0x8d")
    spellings = (
        "R008D r0x8d 0x008D 141 r8d:uH cpu/r8d/ cpu/event=0x8d/u event=141 {r8d}:u inst_branch:u "
        "apple_firestorm_pmu/config=0x8d,period=1000/ cpu/INST_BRANCH/ r8d/name=b/ branches:u"
    )
    assert_first(page, "0x8d", [*spellings.split(), "raw 0x8d", "perf stat -e 'r8d:u' -- ls"])
    assert search(page, ["r8d00", "cpu/event=0x8d,umask=1/"]) == {
        "r8d00": [],
        "cpu/event=0x8d,umask=1/": [],
    }
    page = visit("first-run")
    assert_first(page, "0x02", ["faults", "page-faults:u", "software/config=2/"])
    assert_first(page, "cache.D1mr", ["L1-dcache-load-misses"])


def test_any_text_on_an_events_page_finds_it(visit):
    page = visit("m1")
    open_event(page, "table", "0x8d")
    texts = "\n".join(page.locator("dialog dd").all_inner_texts()).splitlines()
    texts = [text for text in texts if "×" not in text and "Copy" not in text]
    texts += chart(page, "Where it is most active")["traces"][0]["customdata"][:1]
    assert len(texts) > 4
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    page.select_option("#verdict-filter", "identified")
    assert [text for text, found in search(page, texts).items() if "0x8d" not in found] == []


def test_events_show_their_topic_and_leads_and_are_filtered_by_them(visit, report):
    events = rows(report("first-run") / "events.csv")
    page = visit("first-run")
    page.select_option("#topic-filter", "tlb")
    page.select_option("#lead-filter", "rises with dtlb_load_misses")
    wanted = [
        row["event"]
        for row in events
        if row["topic"] == "tlb" and "dtlb_load_misses" in row["responds_to"].split()
    ]
    assert "tlb.D1mr" in wanted
    assert sorted(listed(page).all_text_contents()) == sorted(wanted)
    row = page.locator("#event-table tr", has=page.get_by_role("link", name="tlb.D1mr"))
    expect(row.locator("td")).to_contain_text(["identified", "tlb", "rises with"])
    row.get_by_role("link").click()
    expect(fact(page, "Topic")).to_have_text("tlb")
