//! The kernel's own events, swept blind through the real `perf_event_open`.

mod binary;

use std::collections::BTreeMap;
use std::path::Path;

use pmuscope_dataset::{EventId, RunFolder};
use pmuscope_pmu::{Access, Host, Pmu, Privilege, ReadMode, tracepoints};
use pmuscope_prerequisites::require;

use crate::binary::{Record, pmuscope, records, stdout};

/// Which modes this user may count, if any.
fn privilege(pmu: &str) -> Option<Privilege> {
    let pmu = Pmu::named(&Host, pmu).ok()?;
    let cpu = pmu.choose_cpu(&Host, None).ok()?;
    Some(Access::negotiate(&Host, &pmu, cpu, false, ReadMode::Syscall).ok()?.options.privilege)
}

fn run(out: &Path, arguments: &[&str]) -> BTreeMap<u64, Record> {
    stdout(pmuscope().arg("run").args(arguments).arg("--out").arg(out));
    let findings = records(&out.join("report/events.csv"), "event").into_iter();
    findings.map(|(event, row)| (EventId::new(&event).config().unwrap(), row)).collect()
}

fn verdict(finding: &Record) -> (&str, &str) {
    (&finding["verdict"], &finding["behaviour"])
}

#[test]
fn the_software_pmus_fault_counters_are_identified_and_its_dummy_is_silent() {
    if !require(privilege("software").is_some(), "permission to use perf_event_open") {
        return;
    }
    let out = tempfile::tempdir().unwrap();
    let findings = run(out.path(), &["--pmu", "software"]);
    assert!(findings.keys().copied().eq(0..=11));
    for config in [0x02, 0x05] {
        assert_eq!(verdict(&findings[&config]), ("identified", "page_faults"));
        assert_eq!(findings[&config]["formula"], "page_faults");
    }
    assert_ne!(findings[&0x02]["cluster"], "");
    assert_eq!(findings[&0x02]["cluster"], findings[&0x05]["cluster"]);
    assert_eq!(findings[&0x09]["verdict"], "silent");
    assert_eq!(verdict(&findings[&0x01]), ("related", "cycles"));
    // A switch happens in the kernel. A busy machine adds its own, so the count need not be exact.
    if privilege("software") == Some(Privilege::UserAndKernel) {
        let (verdict, behaviour) = verdict(&findings[&0x03]);
        assert!(["identified", "related"].contains(&verdict), "0x03 is {verdict}");
        assert_eq!(behaviour, "context_switches");
    }

    // The harness cancels, so a fault count is exact.
    let dataset = RunFolder::open(out.path()).unwrap().dataset("software").unwrap();
    let batch = dataset.batches().unwrap()[0].read().unwrap();
    let column = batch.events.iter().position(|event| event.config() == Some(0x02)).unwrap();
    for workload in &dataset.workloads {
        let Some(faults) = workload.count("page_faults") else { continue };
        let mut rows = batch.rows.iter().filter(|row| row.workload == workload.name);
        let has_failed = dataset.metadata.quality.failed_workloads.contains_key(&workload.name);
        assert!(
            has_failed || rows.any(|row| row.counts[column] == Some(faults)),
            "{}",
            workload.name
        );
    }
}

#[test]
fn tracepoints_are_identified_from_their_bare_ids() {
    let ids = tracepoints(&Host);
    let is_allowed = privilege("tracepoint") == Some(Privilege::UserAndKernel);
    if !require(is_allowed && !ids.is_empty(), "tracefs, and permission to count in the kernel") {
        return;
    }
    // The last two are not in every architecture's kernel.
    let exact = [
        ("raw_syscalls:sys_enter", "syscalls"),
        ("raw_syscalls:sys_exit", "syscalls"),
        ("signal:signal_deliver", "signals"),
        ("exceptions:page_fault_user", "page_faults"),
    ];
    let close = [("sched:sched_switch", "context_switches"), ("tlb:tlb_flush", "tlb_flushes")];
    let systems = ["ext4:", "xfs:", "writeback:", "block:", "net:", "sock:", "tcp:"];
    let first_two = |system| ids.keys().filter(move |name| name.starts_with(system)).take(2);
    let unrelated: Vec<&str> =
        systems.into_iter().flat_map(first_two).map(String::as_str).collect();
    let is_x86_only = |name: &str| name.starts_with("exceptions") || name.starts_with("tlb");
    let is_present = |(name, _): &&(&str, &str)| cfg!(target_arch = "x86_64") || !is_x86_only(name);

    let names =
        exact.iter().chain(&close).filter(is_present).map(|(name, _)| name).chain(&unrelated);
    let absent = 0xfff0;
    let spec: Vec<String> =
        names.map(|name| ids[*name]).chain([absent]).map(|id| id.to_string()).collect();
    let out = tempfile::tempdir().unwrap();
    let findings = run(out.path(), &["--pmu", "tracepoint", "--events", &spec.join(",")]);

    for (name, behaviour) in exact.iter().filter(is_present) {
        assert_eq!(verdict(&findings[&ids[*name]]), ("identified", *behaviour), "{name}");
    }
    for (name, behaviour) in close.iter().filter(is_present) {
        let (verdict, found) = verdict(&findings[&ids[*name]]);
        assert!(["identified", "related"].contains(&verdict), "{name} is {verdict}");
        assert_eq!(found, *behaviour, "{name}");
    }
    assert!(unrelated.len() >= 4);
    for name in unrelated {
        assert_ne!(findings[&ids[name]]["verdict"], "identified", "{name}");
    }
    assert_eq!(findings[&absent]["verdict"], "unmeasured");
}
