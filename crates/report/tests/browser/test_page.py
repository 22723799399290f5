"""What a reader does with the report."""

import csv
import gzip
import re
import shlex
import statistics

import pytest
from parts import chart, fact, listed, open_event
from playwright.sync_api import expect
from recordings import CHECKOUT

MISSES = "#event/apple_firestorm_pmu/0xbf"


def test_the_first_screen_answers_the_question_with_a_line_to_copy(open_report):
    page = open_report("hybrid", permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator(".pmu").first).to_contain_text("real hardware counters")
    expect(page.locator("#overview .warning")).to_contain_text("partial")
    answer = page.locator(".questions tr", has_text="L1 data-cache misses").first
    expect(answer).to_be_in_viewport()
    answer.get_by_role("button").click()
    expect(answer.get_by_role("button")).to_have_text("Copied")
    line = page.evaluate("navigator.clipboard.readText()")
    assert line.startswith("taskset -c 4-7 perf stat -e apple_firestorm_pmu/event=0xbf/")


def test_a_partial_run_says_not_found_yet_and_what_is_to_come(open_report):
    page = open_report("hybrid")
    whole, partial = (page.locator(".questions").nth(place) for place in range(2))
    expect(whole).not_to_contain_text("yet")
    expect(partial.locator("tr", has_text="Instruction-TLB")).to_contain_text("Not found yet")
    expect(page.locator("#overview .warning")).to_contain_text("not every event")
    guide = page.locator(".guide", has_text="apple_icestorm_pmu")
    expect(guide).not_to_contain_text(re.compile("cannot measure|not measurable", re.IGNORECASE))
    open_event(page, "apple_icestorm_pmu", "0xe1")
    expect(page.get_by_role("alert")).to_contain_text("may not have reached it yet")


def test_search_filters_and_sorting_work_together(open_report):
    page = open_report("hybrid")
    page.fill("#search", "MISS l1 data")
    expect(listed(page)).to_have_text(["0xbf", "0xe1", "0xbf"])
    page.select_option("#pmu-filter", "apple_firestorm_pmu")
    expect(listed(page)).to_have_text(["0xbf", "0xe1"])
    for _ in range(2):
        page.get_by_role("button", name="Event").click()
    expect(listed(page)).to_have_text(["0xe1", "0xbf"])
    page.select_option("#verdict-filter", "unmeasured")
    expect(page.locator("#event-pager")).to_contain_text("No events match")
    page.fill("#search", "")
    expect(listed(page)).to_have_text(["0x1e"])


def test_the_topic_filter_lists_the_events_of_one_topic(open_report):
    page = open_report("hybrid")
    page.select_option("#topic-filter", "cache")
    expect(listed(page).first).to_be_visible()
    topics = page.locator("#event-table tbody td:nth-child(4)").all_inner_texts()
    assert set(topics) == {"cache"}
    assert "0xbf" in listed(page).all_inner_texts()


def test_an_event_opens_and_closes_by_keyboard_alone(open_report):
    page = open_report("hybrid")
    page.keyboard.press("/")
    page.keyboard.type("0xbf")
    page.keyboard.press("Enter")
    expect(page.locator("#event-title")).to_contain_text("0xbf counts loads that miss")
    assert page.url.endswith(MISSES + "?q=0xbf")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#event-table a:focus")).to_have_text("0xbf")
    assert page.url.endswith("#events?q=0xbf")


def test_an_events_link_shows_its_curves_knees_rivals_and_aliases(open_report):
    page = open_report("hybrid", MISSES, color_scheme="dark")
    footprint = chart(page, "Data footprint")
    [ladder] = footprint["traces"]
    assert ladder["y"] == pytest.approx([float(size > 32768) for size in ladder["x"]], abs=0.021)
    assert 0 < max(ladder["error_y"]["array"]) < 0.035
    assert [note["text"] for note in footprint["layout"]["annotations"]] == [
        "L1D 32 KiB",
        "L2 1 MiB",
    ]
    names = [trace["name"] for trace in chart(page, "Measured against predicted")["traces"]]
    assert names == ["held out", "never fitted", "rules out a rival"]
    expect(page.locator("dialog tbody td")).to_have_text(["loads", "chase/64", "20,000", "0"])
    page.locator("dialog").get_by_role("link", name="0xe1").click()
    expect(page.locator("#event-title")).to_contain_text("0xe1")


def test_the_page_shows_the_counts_that_were_recorded(open_report):
    repeats = {}
    for path in (CHECKOUT / "datasets/valgrind/data/valgrind/counts").glob("*.csv.gz"):
        with gzip.open(path, "rt") as file:
            for row in csv.DictReader(file):
                if row.get("cache.D1mr"):
                    repeats.setdefault(row["workload"], []).append(float(row["cache.D1mr"]))
    page = open_report("first-run", "#event/valgrind/cache.D1mr")
    expect(page.locator("dialog .toolbar")).to_contain_text("simulated")
    page.get_by_text("Counts on every workload").click()
    rows = page.locator("dialog details tbody tr")
    expect(rows.first).to_be_visible()
    cells = [text.split("\t") for text in rows.all_inner_texts()]
    shown = {name: float(count.replace(",", "")) for name, count, *_ in cells if name in repeats}
    # Cancelling the overhead can leave a count below zero, which the analysis reads as zero.
    recorded = {name: max(0, statistics.median(counts)) for name, counts in repeats.items()}
    assert len(shown) > 100
    assert shown == pytest.approx(recorded, rel=0.006, abs=0.5)


def test_the_heat_map_keeps_a_cluster_together_and_finds_its_behaviour(open_report):
    page = open_report("hybrid", "#heat-map")
    host = page.locator(".heat").first
    expect(host.locator(".main-svg").first).to_be_attached()
    z, layout = host.evaluate("(host) => [host.data[0].z, host.layout]")
    events, behaviours = layout["yaxis"]["ticktext"], layout["xaxis"]["ticktext"]
    row = events.index("0xbf")
    assert events[row + 1] == "0xe1"
    assert behaviours[z[row].index(max(z[row]))] == "l1d_load_misses"


def test_the_main_tables_need_no_scripts(open_report):
    page = open_report("hybrid", java_script_enabled=False)
    page.locator(".questions").first.get_by_role("link", name="0xbf").first.click()
    expect(page.locator("tr:target")).to_contain_text("l1d_load_misses")
    expect(page.locator("tr:target")).to_be_in_viewport()
    expect(page.locator("#capacities").get_by_text("32 KiB").first).to_be_visible()
    expect(page.locator("#core-types tbody tr").first).to_contain_text("0x9b")
    expect(page.locator("#search")).to_be_hidden()


def test_the_page_follows_the_colour_scheme_and_fits_a_phone(open_report):
    page = open_report("hybrid", MISSES, viewport={"width": 390, "height": 800})
    assert chart(page, "Data footprint")["layout"]["paper_bgcolor"] == "#ffffff"
    page.emulate_media(color_scheme="dark")
    expect(page.locator("dialog .main-svg").first).to_have_css(
        "background-color", "rgb(23, 27, 35)"
    )
    page.keyboard.press("Escape")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_imported_names_stay_text(open_report, report):
    with open(report("awkward") / "events.csv") as file:
        names = [row["event"].removeprefix("'") for row in csv.DictReader(file)]
    assert len(names) == 5
    page = open_report("awkward")
    expect(listed(page)).to_have_text(names)
    for index, name in enumerate(names):
        page.locator(".tiles a").nth(index).click()
        expect(page.locator("#event-title code")).to_have_text(name)
        words = shlex.split(page.locator("dialog .command code").inner_text())
        assert words == ["perf", "stat", "-e", name, "--", "./your-program"]
        chart(page, "Where it is most active")
        expect(page.locator("dialog .legendtext", has_text="<a href=").first).to_be_attached()
        assert page.locator("svg a").count() == 0
        expect(fact(page, "Note")).to_have_text(name)
        page.keyboard.press("Escape")
    page.locator(".heat").scroll_into_view_if_needed()
    expect(page.locator(".heat .ytick", has_text="<img")).to_be_attached()
    assert page.locator("img, svg a").count() == 0
    assert page.evaluate("window.escaped") is None


def test_twenty_thousand_active_events_fit_in_twenty_megabytes(open_report, report):
    assert (report("large") / "index.html").stat().st_size < 20_000_000
    page = open_report("large")
    page.locator(".totals a").first.click()
    page.select_option("#verdict-filter", "")
    expect(page.locator("#event-pager")).to_contain_text("of 65,536 events")
    with open(report("large") / "events.csv") as file:
        active = [row["event"] for row in csv.DictReader(file) if row["verdict"] != "silent"]
    assert len(active) == 20_000
    code, mask = int(active[-1], 16) % 256, int(active[-1], 16) // 256
    page.fill("#search", f"cpu/event={code},umask={mask:#x}/u")
    listed(page).first.click()
    expect(page.locator("#event-title code")).to_have_text(active[-1])
    assert chart(page, "Where it is most active")["traces"][0]["x"]
    page.keyboard.press("Escape")

    space = page.locator(".space")
    space.scroll_into_view_if_needed()
    expect(space.locator(".main-svg").first).to_be_attached()
    assert (
        space.evaluate("(host) => host.data[0].z.flat().filter((rank) => rank < 4).length")
        == 20_000
    )
