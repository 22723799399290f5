//! A diagnosis for a person to read.

use std::io::{self, Write};

use pmuscope_pmu::{Diagnosis, PmuReport};

use crate::output::wrap;

/// The width of the left column, which the longest PMU names fill.
const LABEL: usize = 24;

pub(super) fn write(out: &mut dyn Write, diagnosis: &Diagnosis) -> io::Result<()> {
    section(out, "Machine", &machine(diagnosis))?;
    section(out, "Permissions", &permissions(diagnosis))?;
    let pmus: Vec<_> =
        diagnosis.pmus.iter().map(|pmu| (pmu.name.as_str(), describe(pmu))).collect();
    section(out, "PMUs", &pmus)?;
    for problem in &diagnosis.problems {
        writeln!(out, "{:9}{}", format!("{}:", problem.severity), wrap(&problem.cause, 9))?;
        writeln!(out, "  fix:   {}\n", wrap(&problem.fix, 9))?;
    }
    let ready: Vec<_> =
        diagnosis.usable_core_pmus().iter().map(|pmu| pmu.name().to_owned()).collect();
    match (ready.is_empty(), diagnosis.permissions.can_count_user) {
        (false, _) => writeln!(out, "Ready to sweep {}.", ready.join(" and ")),
        (true, true) => writeln!(out, "No core PMU can be swept; software events can."),
        (true, false) => writeln!(out, "No perf event can be counted."),
    }
}

fn section(out: &mut dyn Write, title: &str, rows: &[(&str, String)]) -> io::Result<()> {
    writeln!(out, "{title}")?;
    for (label, value) in rows {
        writeln!(out, "  {label:LABEL$} {}", wrap(value, LABEL + 3))?;
    }
    writeln!(out)
}

fn machine(diagnosis: &Diagnosis) -> Vec<(&'static str, String)> {
    let machine = &diagnosis.machine;
    let switch =
        |state: Option<bool>| state.map_or("not available", |on| if on { "on" } else { "off" });
    let hypervisor = Some(machine.hypervisor.as_str()).filter(|name| !name.is_empty());
    let pages =
        machine.page_size.map_or("unknown".to_owned(), |size| format!("{} KiB", size >> 10));
    vec![
        ("CPU", format!("{} ({})", machine.cpu_model, machine.cpuid)),
        ("kernel", format!("Linux {} on {}", machine.kernel, machine.arch)),
        ("hypervisor", hypervisor.unwrap_or("none detected").to_owned()),
        ("SMT", switch(diagnosis.smt).to_owned()),
        ("NMI watchdog", switch(diagnosis.nmi_watchdog).to_owned()),
        ("page size", pages),
        ("huge pages", diagnosis.huge_pages.as_deref().unwrap_or("not available").to_owned()),
    ]
}

fn permissions(diagnosis: &Diagnosis) -> Vec<(&'static str, String)> {
    let granted = &diagnosis.permissions;
    let yes_no = |is: bool| if is { "yes" } else { "no" }.to_owned();
    let capability = |held: bool| match held && granted.in_user_namespace {
        true => "only inside a user namespace, which does not count".to_owned(),
        false => yes_no(held),
    };
    vec![
        ("perf_event_paranoid", granted.paranoid.map_or("unknown".to_owned(), |n| n.to_string())),
        ("CAP_PERFMON", capability(granted.cap_perfmon)),
        ("CAP_SYS_ADMIN", capability(granted.cap_sys_admin)),
        ("seccomp filter", yes_no(granted.seccomp)),
        ("can count user mode", yes_no(granted.can_count_user)),
        ("can count kernel mode", yes_no(granted.can_count_kernel)),
    ]
}

fn describe(pmu: &PmuReport) -> String {
    let state = match (pmu.usable, pmu.is_core) {
        (Some(true), true) => "core PMU, counts",
        (Some(true), false) => "opens",
        (Some(false), true) => "core PMU, not usable",
        (Some(false), false) => "not usable",
        (None, _) => "not tried",
    };
    let mut parts = vec![state.to_owned()];
    parts.push(pmu.cpus.as_ref().map_or("all CPUs".to_owned(), |cpus| format!("CPUs {cpus}")));
    if let (Some(general @ 1..), Some(fixed)) = (pmu.counters, pmu.fixed_counters) {
        parts.push(format!("{general} general and {fixed} fixed counters usable"));
        parts.push(format!("read {}", if pmu.user_reads { "directly" } else { "by system call" }));
    }
    parts.push(match pmu.events {
        Some(events) => format!("{events} IDs ({})", pmu.event_space),
        None => "no default events".to_owned(),
    });
    parts.join("; ")
}
