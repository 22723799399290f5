"""What the page opens with, on every screen."""

import shlex

from parts import fact, open_event
from playwright.sync_api import expect
from recordings import NO_PMU

QUESTIONS = [
    "L1 data-cache misses",
    "L1 instruction-cache misses",
    "L2 misses",
    "Data-TLB misses",
    "Instruction-TLB misses",
    "Page walks",
    "Branch mispredicts",
]


def question(page, title):
    return page.locator("#overview tr", has_text=title).first


def test_the_page_opens_with_the_seven_questions(visit):
    page = visit("first-run")
    first_card = page.locator("#overview .card").first
    expect(first_card.locator("tbody th")).to_contain_text(QUESTIONS)
    on_first_screen = QUESTIONS if page.viewport_size["width"] > 1000 else QUESTIONS[:1]
    expect(question(page, on_first_screen[-1])).to_be_in_viewport()
    expect(question(page, QUESTIONS[0]).locator("td")).to_contain_text(
        ["cache.D1mr", "exact error 0%", "pmuscope stat"]
    )
    expect(question(visit("m1"), QUESTIONS[0])).to_contain_text("Not exercised")


def test_an_approximate_recipe_looks_different_and_says_how_it_differs(visit):
    page = visit("gem5")
    exact, rough = (question(page, title) for title in (QUESTIONS[4], QUESTIONS[6]))
    expect(rough).to_contain_text("approximate error")
    expect(rough).to_contain_text("Also counts")
    expect(exact.locator(".recipe")).to_have_css("font-style", "normal")
    expect(rough.locator(".recipe")).to_have_css("font-style", "italic")


def test_a_run_with_no_pmu_says_so_and_why_its_counters_are_simulated(visit):
    page = visit("first-run")
    warning = page.get_by_text("This machine has no hardware PMU")
    expect(warning).to_be_in_viewport()
    expect(warning).to_contain_text("so simulated counters")
    expect(warning).to_contain_text(NO_PMU, ignore_case=True)
    expect(visit("gem5").get_by_text("no hardware PMU")).to_have_count(0)


def test_an_import_is_not_titled_with_its_format(visit):
    expect(visit("m1").locator("h1")).to_have_text("Imported counts of 255 events")


def test_a_simulated_event_has_a_line_for_its_source_or_the_reason_for_none(visit, report):
    page = visit("first-run")
    open_event(page, "valgrind", "cache.D1mr")
    line = fact(page, "Count it").locator("code").inner_text()
    folder = str(report("first-run").parent)
    assert shlex.split(line) == ["pmuscope", "stat", folder, "--", "./your-program"]

    page = visit("gem5")
    open_event(page, "armv8_pmuv3", "0x02")
    expect(fact(page, "Count it")).to_contain_text("perf stat -e armv8_pmuv3/event=0x02/u")
    expect(fact(page, "Count it")).to_contain_text("inside the simulated machine")
    open_event(page, "gem5-stats", "system.cpu.commit.branchMispredicts")
    expect(fact(page, "Count it")).to_contain_text("stats.txt")


def test_each_outcome_of_a_comparison_is_defined_where_it_is_shown(visit):
    page = visit("m1")
    expect(page.locator("#comparison summary")).to_contain_text(
        [
            "undocumented The event counts something, but the table does not list it",
            "reproduced The formula that was found gives the counts",
            "consistent It follows the behaviour",
            "not exercised No workload is known",
        ]
    )
    open_event(page, "table", "0x8d")
    expect(fact(page, "Published")).to_contain_text("The formula that was found gives the counts")
