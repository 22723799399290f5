"""What an event's page and the heat map show, on every screen."""

import re

from parts import chart, fact, open_event, rows
from playwright.sync_api import expect

SYSTEM = ["page_faults", "syscalls", "signals", "context_switches", "tlb_flushes"]
CORE = ["cache", "tlb", "branch", "instructions"]


def most_active(page, pmu, event):
    open_event(page, pmu, event)
    return chart(page, "Where it is most active")["traces"][0]["customdata"]


def test_the_most_active_workloads_are_those_that_explain_the_event(visit):
    page = visit("gem5")
    for pmu, event, explaining in [
        ("armv8_pmuv3", "0x02", "fetch-"),
        ("gem5-stats", "system.cpu.branchPred.indirectBranchPred.misses", "indirect-"),
    ]:
        names = most_active(page, pmu, event)
        assert names and all(name.startswith(explaining) for name in names), names
    assert most_active(visit("first-run"), "software", "0x02")[0].startswith("page-fault")


def test_the_operating_system_does_not_outshine_the_rest_of_the_heat_map(visit, report):
    page = visit("gem5")
    host = page.locator(".heat").nth(1)
    host.scroll_into_view_if_needed()
    expect(host.locator(".main-svg").first).to_be_attached()
    heat = host.evaluate("({ data: [{ z, text }] }) => ({ z, text })")
    topics = {row["event"]: row["topic"] for row in rows(report("gem5") / "events.csv")}
    brightest = [texts[z.index(max(z))] for z, texts in zip(heat["z"], heat["text"], strict=True)]
    pairs = [re.match(r"(\S+) and (\w+)", text).groups() for text in brightest]
    of_the_core = [pair for pair in pairs if topics[pair[0]] in CORE]
    assert len(of_the_core) >= 3
    assert [pair for pair in of_the_core if pair[1] in SYSTEM] == []


def test_each_alias_has_its_scale(visit):
    page = visit("gem5")
    open_event(page, "gem5-stats", "system.memory.numWrites::total")
    expect(fact(page, "Aliases")).to_contain_text("system.memory.bytesWritten::total ×64")
    open_event(page, "gem5-stats", "system.memory.bytesWritten::total")
    expect(fact(page, "Aliases")).to_contain_text("system.memory.numWrites::total ×0.016")
