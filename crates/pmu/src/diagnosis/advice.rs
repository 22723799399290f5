//! From facts to problems and their smallest fixes.

use super::{Diagnosis, PmuReport, Problem, Severity};
use crate::machine::Platform;
use crate::pmu::DEVICES;
use crate::probe::try_open;
use crate::{Family, Kernel, Pmu, Privilege};

pub(super) fn problems(
    kernel: &dyn Kernel,
    facts: &Diagnosis,
    platform: &Platform,
) -> Vec<Problem> {
    let cores: Vec<&PmuReport> = facts.pmus.iter().filter(|pmu| pmu.is_core).collect();
    let usable: Vec<_> = cores.iter().filter(|pmu| pmu.usable == Some(true)).collect();
    let mut problems = Vec::new();
    if cores.is_empty() {
        problems.push(no_core_pmu(kernel, facts, platform));
    }
    let swept_by_default = facts.pmus.iter().filter(|p| p.is_core || p.family == Family::Software);
    for obstacle in swept_by_default.filter_map(|pmu| pmu.obstacle.as_ref()) {
        if !problems.contains(obstacle) {
            problems.push(obstacle.clone());
        }
    }
    problems.extend(hidden_kernel_side(kernel, facts));
    problems.extend(usable.iter().filter_map(|pmu| filtering(pmu, platform)));
    if let Some(pmu) = usable.first() {
        problems.extend(comforts(kernel, facts, pmu, platform));
    }
    problems.sort_by_key(|problem| problem.severity);
    problems
}

fn no_core_pmu(kernel: &dyn Kernel, facts: &Diagnosis, platform: &Platform) -> Problem {
    let (cause, fix) = match platform {
        _ if kernel.names(DEVICES).is_empty() => (
            format!("{DEVICES} lists no PMU"),
            "Mount sysfs (`mount -t sysfs sysfs /sys`), on a kernel with CONFIG_PERF_EVENTS.",
        ),
        Platform::Gem5 => (
            "this gem5 system has no PMU in its device tree".to_owned(),
            "Attach one with pmuscope's gem5/pmuscope_pmu.py: call `pmuscope_pmu.attach(system)` \
             before `generateDtb`. See docs/gem5.md.",
        ),
        Platform::QemuEmulator => (
            "QEMU emulates no PMU for this CPU".to_owned(),
            "On AArch64, start it with `-cpu MODEL,pmu=on -icount shift=0`; on x86, with \
             `-accel kvm -cpu host`.",
        ),
        Platform::Guest(name) => (
            format!("this is a virtual machine, and its hypervisor ({name}) exposes no core PMU"),
            "Turn on its virtual PMU (QEMU: `-cpu host,pmu=on`; VMware: virtual CPU performance \
             counters), or use a bare-metal machine.",
        ),
        Platform::Metal if facts.machine.cpuid.starts_with("0x0000000061") => (
            "the kernel has no driver for this Apple core's PMU".to_owned(),
            "Use a kernel with CONFIG_APPLE_M1_CPU_PMU and a current device tree. Linux drives the \
             PMUs of M1 and M2 only.",
        ),
        Platform::Metal => (
            "the kernel found no core PMU".to_owned(),
            "`sudo dmesg | grep -iE 'perf|pmu'` says why. The kernel may be older than the CPU, or \
             the firmware may reserve the PMU or leave it out of its tables.",
        ),
    };
    Severity::Error.problem("no_core_pmu", cause, fix)
}

fn hidden_kernel_side(kernel: &dyn Kernel, facts: &Diagnosis) -> Option<Problem> {
    let software = Pmu::software();
    let refusal = try_open(kernel, &software, Privilege::UserAndKernel).err()?;
    let Problem { cause, fix, .. } =
        facts.permissions.explain(&software, refusal, Privilege::UserAndKernel);
    let cause = format!(
        "kernel-side counts are hidden, so context switches, most tracepoints and events that \
         happen only in the kernel will look silent: {cause}"
    );
    facts.permissions.can_count_user.then(|| Severity::Warning.problem("kernel_hidden", cause, fix))
}

fn filtering(pmu: &PmuReport, platform: &Platform) -> Option<Problem> {
    let Platform::Guest(hypervisor) = platform else { return None };
    let (name, dead) = (&pmu.name, pmu.dead_controls.join(", "));
    let cause = format!(
        "the hypervisor ({hypervisor}) seems to filter events of `{name}`: {dead} ran but stayed at \
         zero, so `silent` may only mean filtered"
    );
    let fix = "Lift its PMU event filter, or use an instance that has a whole socket or machine.";
    (!dead.is_empty()).then(|| Severity::Warning.problem("filtered_events", cause, fix))
}

/// What only matters once a core PMU works.
fn comforts(
    kernel: &dyn Kernel,
    facts: &Diagnosis,
    pmu: &PmuReport,
    platform: &Platform,
) -> Vec<Problem> {
    let mut notes = Vec::new();
    let mut note = |applies: bool, id, cause: &str, fix: &str| {
        notes.extend(applies.then(|| Severity::Note.problem(id, cause, fix)));
    };
    note(
        platform.is_emulated(),
        "emulated",
        "the core counters belong to an emulator's model of a CPU",
        "Results describe that model; run on hardware to learn about a CPU.",
    );
    note(
        facts.nmi_watchdog == Some(true),
        "nmi_watchdog",
        "the NMI watchdog is on and usually holds a counter, which makes groups smaller",
        "Run `sudo sysctl kernel.nmi_watchdog=0` for the length of the sweep.",
    );
    note(
        facts.smt == Some(true),
        "smt",
        "SMT is on, so work on the sibling thread shares the caches, TLBs and predictors",
        "Keep the machine idle, or run `echo off | sudo tee /sys/devices/system/cpu/smt/control`.",
    );
    note(
        facts.huge_pages.as_deref() == Some("never"),
        "huge_pages",
        "transparent huge pages are off, so workloads that need them are left out",
        "Run `echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled`.",
    );
    let user_access: Option<u32> = kernel.number("/proc/sys/kernel/perf_user_access");
    note(
        pmu.family == Family::ArmV3 && !pmu.user_reads && user_access == Some(0),
        "user_access",
        "user space may not read counters directly, so every window costs system calls",
        "Run `sudo sysctl kernel.perf_user_access=1`.",
    );
    notes
}
