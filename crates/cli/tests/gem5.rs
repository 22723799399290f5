//! The gem5 recordings, analysed afresh and judged against what the simulator is known to count.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pmuscope_dataset::{
    EventFinding, EventId, Findings, Qualifier, Question, RunFolder, Topic, Verdict,
};
use pmuscope_mappings::{Outcome, Table, compare};

struct Recording {
    perf: Findings,
    statistics: Findings,
}

static TIMING: LazyLock<Recording> = LazyLock::new(|| Recording::analyse("gem5-timing"));
static O3: LazyLock<Recording> = LazyLock::new(|| Recording::analyse("gem5-o3"));
/// The O3 core's statistics, recorded before there were flushes, reordered chases and the like.
static FIRST_O3: LazyLock<Findings> = LazyLock::new(|| {
    let folder = RunFolder::open(&datasets().join("gem5-o3-first-catalogue")).unwrap();
    pmuscope_analysis::analyze(&folder.dataset("gem5-stats").unwrap()).unwrap()
});

impl Recording {
    fn analyse(name: &str) -> Self {
        let folder = RunFolder::open(&datasets().join(name)).unwrap();
        let analyse = |pmu| pmuscope_analysis::analyze(&folder.dataset(pmu).unwrap()).unwrap();
        Self { perf: analyse("armv8_pmuv3"), statistics: analyse("gem5-stats") }
    }
}

fn datasets() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets")
}

fn finding<'f>(findings: &'f Findings, event: &str) -> &'f EventFinding {
    findings.event(&EventId::new(event)).unwrap_or_else(|| panic!("{event} was not recorded"))
}

/// The event's main behaviour starts with `behaviour`, and its verdict is one of `verdicts`.
fn assert_follows(findings: &Findings, event: &str, behaviour: &str, verdicts: &[Verdict]) {
    let found = finding(findings, event);
    let is_right = found.behaviour.as_ref().is_some_and(|main| main.name().starts_with(behaviour));
    assert!(
        is_right && verdicts.contains(&found.verdict),
        "{}: {event} is {} as {:?}, not {behaviour}",
        findings.metadata.machine.cpu_model,
        found.verdict,
        found.formula.as_ref().map(ToString::to_string),
    );
}

const EXACTLY: &[Verdict] = &[Verdict::Identified];
const AT_LEAST_RELATED: &[Verdict] = &[Verdict::Identified, Verdict::Related];

#[test]
fn the_architectural_events_are_found_through_perf() {
    for Recording { perf, .. } in [&*TIMING, &*O3] {
        assert_follows(perf, "0x02", "itlb_misses", EXACTLY);
        assert_follows(perf, "0x21", "branches", EXACTLY);
        // These count micro-operations, and the predictor also misses in its target buffer.
        assert_follows(perf, "0x06", "loads", AT_LEAST_RELATED);
        assert_follows(perf, "0x07", "stores", AT_LEAST_RELATED);
        assert_follows(perf, "0x10", "mispredicts", AT_LEAST_RELATED);
        assert_follows(perf, "0x05", "dtlb_", AT_LEAST_RELATED);
    }
    assert_follows(&TIMING.perf, "0x08", "instructions", EXACTLY);
    // O3 leaves NOPs out.
    assert_follows(&O3.perf, "0x08", "instructions", &[Verdict::Related]);
}

#[test]
fn predicted_branches_are_speculative_only_on_the_out_of_order_core() {
    let is_speculative = |recording: &Recording, event| {
        finding(&recording.perf, event).qualifiers.contains(&Qualifier::Speculative)
    };
    assert!(is_speculative(&O3, "0x12"));
    assert!(!is_speculative(&O3, "0x21"));
    assert!(!is_speculative(&TIMING, "0x12"));
}

#[test]
fn the_cache_refill_events_that_gem5_does_not_wire_are_missing() {
    let table = Table::built_in("arm-pmuv3").unwrap();
    for recording in [&*TIMING, &*O3] {
        let rows = compare(&recording.perf, &table).rows;
        let outcome = |name| rows.iter().find(|row| row.name == name).unwrap().outcome;
        for name in ["L1I_CACHE_REFILL", "L1D_CACHE_REFILL", "L2D_CACHE_REFILL"] {
            assert_eq!(outcome(name), Outcome::Missing, "{name}");
        }
        assert_eq!(outcome("BR_RETIRED"), Outcome::Reproduced);
    }
}

#[test]
fn cache_misses_and_capacities_are_found_among_the_statistics_despite_the_prefetcher() {
    assert_eq!(O3.statistics.metadata.settings["gem5-prefetcher"], "stride");
    for Recording { statistics, .. } in [&*TIMING, &*O3] {
        for (statistic, behaviour) in [
            ("system.l1d.ReadReq.mshrMisses::total", "l1d_load_misses"),
            ("system.l1d.WriteReq.mshrMisses::total", "l1d_store_misses"),
            ("system.l1i.demandMisses::total", "l1i_misses"),
            ("system.l2.ReadSharedReq.misses::cpu.data", "l2_load_misses"),
            ("system.l2.demandMisses::cpu.inst", "l2_fetch_misses"),
        ] {
            assert_follows(statistics, statistic, behaviour, AT_LEAST_RELATED);
        }
        assert_eq!(statistics.metadata.reported.len(), 6);
        for &structure in statistics.metadata.reported.keys() {
            let found = statistics.capacities.iter().find(|found| found.structure == structure);
            let ratio =
                found.unwrap().capacity as f64 / statistics.metadata.reported[&structure] as f64;
            assert!((0.75..=1.25).contains(&ratio), "{structure}: {ratio}");
        }
    }
}

#[test]
fn totals_ratios_and_host_statistics_get_no_formula() {
    for Recording { statistics, .. } in [&*TIMING, &*O3] {
        for name in ["simInsts", "finalTick", "hostSeconds", "hostMemory", "system.cpu.cpi"] {
            assert_eq!(finding(statistics, name).verdict, Verdict::Unmeasured, "{name}");
        }
    }
}

#[test]
fn side_effects_are_not_mistaken_for_their_causes() {
    for Recording { perf, statistics } in [&*TIMING, &*O3] {
        // Long jump chains overflow the branch-target buffer. No event of the PMU sees a cache.
        assert!(perf.capacities.iter().all(|found| !found.structure.is_cache()));
        // The kernel reads two device registers whenever it wakes from a sleep.
        let device_reads = finding(statistics, "system.l1d.ReadReq.mshrUncacheable::total");
        assert_ne!(device_reads.verdict, Verdict::Identified);
        // Every page that is faulted in is later flushed, but `protect-*` flushes without a fault.
        let flushed = finding(statistics, "system.cpu.mmu.l2_shared.flushedEntries");
        assert_ne!(flushed.verdict, Verdict::Identified);
    }
    // It counts the barrier that ends the wrong path of every mispredicted return.
    let serializing = finding(&O3.statistics, "system.cpu.rename.serializing");
    assert_ne!(serializing.verdict, Verdict::Identified);
}

#[test]
fn only_a_count_that_includes_the_prefetchers_lines_is_one_of_fills() {
    assert_follows(&FIRST_O3, "system.l1d.replacements", "l1d_fills", EXACTLY);
    // A line that comes back after a flush replaces none.
    assert_follows(&O3.statistics, "system.l1d.replacements", "l1d_fills", &[Verdict::Related]);
    let demand = "system.l2.demandAccesses::cpu.data";
    assert_follows(&O3.statistics, demand, "l1d_fills", &[Verdict::Related]);
}

#[test]
fn the_statistics_answer_all_seven_questions() {
    for statistics in [&TIMING.statistics, &O3.statistics, &FIRST_O3] {
        for question in Question::SEVEN {
            let answers = |behaviour| statistics.recipes.iter().any(|it| it.behaviour == behaviour);
            assert!(question.behaviours().any(answers), "{}", question.title);
        }
    }
}

#[test]
fn four_in_five_unexplained_statistics_have_a_lead() {
    for statistics in [&O3.statistics, &FIRST_O3] {
        let unexplained =
            || statistics.events.iter().filter(|it| it.verdict == Verdict::Unexplained);
        let with_lead = unexplained().filter(|found| !found.leads.is_empty()).count();
        assert!(5 * with_lead >= 4 * unexplained().count(), "{with_lead}");
    }
}

/// The topics of the misses, fills, walks and branches that the workloads set out to cause, by
/// their names (model-labelled). First-level accesses and hits count what loads and stores do.
fn topic_by_name(name: &str) -> Option<Topic> {
    let has = |words: &str| words.split(' ').any(|word| name.contains(word));
    let is_demand =
        has(".demand .overall .ReadReq .WriteReq .ReadSharedReq .ReadExReq .ReadCleanReq")
            && has("::cpu.data ::cpu.inst ::total");
    let is_cache = (has("system.l1d. system.l1i.") && has("isses issLatency")) || has("system.l2.");
    if has("l2.ReadReq Uncacheable") {
        None
    } else if (is_cache && is_demand) || name.ends_with(".replacements") || has(".writebacks::") {
        Some(Topic::Cache)
    } else if has("mmu.dtb. mmu.itb.") && has("isses inserts")
        || has("_walker.walks") && !has("Level")
    {
        Some(Topic::Tlb)
    } else {
        let is_kind = has("::total ::DirectCond ::DirectUncond ::Return ::CallIndirect");
        (has("branchMispred Incorrect") || has("branchPred.") && is_kind).then_some(Topic::Branch)
    }
}

#[test]
#[allow(clippy::print_stdout, reason = "`--nocapture` shows the figures")]
fn cache_tlb_and_branch_statistics_get_their_topic() {
    for statistics in [&TIMING.statistics, &O3.statistics, &FIRST_O3] {
        let active = statistics.events.iter().filter(|found| found.verdict.is_active());
        let judged: Vec<_> = active
            .filter_map(|found| Some((found, topic_by_name(&found.event.to_string())?)))
            .collect();
        let others = || judged.iter().filter(|(found, topic)| found.leads.topic != Some(*topic));
        let wrong = others().filter(|(found, _)| found.leads.topic.is_some()).count();
        let (right, all) = (judged.len() - others().count(), judged.len());
        println!("of {all} statistics, {right} have the right topic and {wrong} a wrong one");
        let names: Vec<_> =
            others().map(|(found, _)| (found.event.to_string(), found.leads.topic)).collect();
        assert!(100 * right >= 92 * all && 100 * wrong <= 2 * all, "{names:?}");
    }
}
