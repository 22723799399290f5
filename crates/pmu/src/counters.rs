//! Which counters user space can read without the kernel's help.

use serde::Serialize;

use crate::registers::{self, FaultGuard};
use crate::{Family, Group, GroupOptions, Host, Kernel, Pinned, Pmu, Privilege, ReadMode};

const USER_ACCESS: &str = "/proc/sys/kernel/perf_user_access";

/// The result of trying every counter register of this machine.
#[derive(Clone, Debug, Serialize)]
pub struct CounterSurvey {
    /// `x86_64` or `aarch64`.
    pub arch: &'static str,
    /// Three probes for each core PMU; without one, for the software PMU.
    pub probes: Vec<CounterProbe>,
    /// The setting that decides on access.
    pub switch: String,
    /// Its value, if it exists and can be read.
    pub switch_value: Option<u32>,
    /// How access is switched on.
    pub explanation: String,
}

/// One attempt at every register.
#[derive(Clone, Debug, Serialize)]
pub struct CounterProbe {
    /// The name of the PMU.
    pub pmu: String,
    /// The CPU that was probed; `None` if the process may use none of the PMU's.
    pub cpu: Option<usize>,
    /// When the attempt was made.
    pub stage: ProbeStage,
    /// How many of the PMU's events were mapped meanwhile.
    pub mapped_events: usize,
    /// Why the events could not be mapped.
    pub obstacle: Option<String>,
    /// The registers that could be read.
    pub readable: Vec<ReadableCounter>,
    /// How many of the others were tried.
    pub faulted: usize,
}

/// When a probe is made. Linux opens the registers only while an event is mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProbeStage {
    /// No event is mapped yet.
    BeforeMapping,
    /// Two events are mapped and running.
    AfterMapping,
    /// One of them has been closed again.
    AfterUnmappingOneOfTwo,
}

/// A register that user space could read.
#[derive(Clone, Debug, Serialize)]
pub struct ReadableCounter {
    /// Such as `fixed 0` or `PMCCNTR_EL0`.
    pub name: String,
    /// On x86 the operand of `rdpmc`; on AArch64 the counter's number.
    pub index: u32,
    /// What it held.
    pub value: u64,
}

impl CounterSurvey {
    /// Handles SIGSEGV and SIGILL while it runs.
    pub fn take() -> Self {
        let kernel: &dyn Kernel = &Host;
        let mut pmus = Pmu::all(kernel);
        let has_core = pmus.iter().any(Pmu::is_core);
        pmus.retain(|pmu| if has_core { pmu.is_core() } else { pmu.family() == Family::Software });
        let (switch, path) = if cfg!(target_arch = "x86_64") {
            let name = pmus.iter().find(|pmu| pmu.is_core()).map_or("cpu", Pmu::name);
            let path = format!("{}/{name}/rdpmc", crate::pmu::DEVICES);
            (path.clone(), path)
        } else {
            ("kernel.perf_user_access".to_owned(), USER_ACCESS.to_owned())
        };
        Self {
            arch: std::env::consts::ARCH,
            probes: pmus.iter().flat_map(|pmu| probe_in_stages(kernel, pmu)).collect(),
            explanation: explain(pmus.first().map(Pmu::family), &switch),
            switch_value: kernel.number(&path),
            switch,
        }
    }
}

fn probe_in_stages(kernel: &dyn Kernel, pmu: &Pmu) -> [CounterProbe; 3] {
    let cpu = pmu.choose_cpu(kernel, None).ok();
    let _pinned = cpu.map(|cpu| Pinned::to(kernel, cpu));
    let probe = |stage, mapped_events, obstacle| {
        let (readable, faulted) = read_every_register();
        let pmu = pmu.name().to_owned();
        CounterProbe { pmu, cpu, stage, mapped_events, obstacle, readable, faulted }
    };
    let before = probe(ProbeStage::BeforeMapping, 0, None);
    let (mut events, obstacle) = match map_two_events(kernel, pmu) {
        Ok(events) => (events, None),
        Err(obstacle) => (Vec::new(), Some(obstacle)),
    };
    let after = probe(ProbeStage::AfterMapping, events.len(), obstacle.clone());
    events.pop();
    [before, after, probe(ProbeStage::AfterUnmappingOneOfTwo, events.len(), obstacle)]
}

fn map_two_events<'k>(kernel: &'k dyn Kernel, pmu: &Pmu) -> Result<Vec<Group<'k>>, String> {
    let first = pmu.instructions().or(pmu.cycles()).ok_or("no event of this PMU is known")?;
    let options = GroupOptions::new(Privilege::User, ReadMode::User);
    let map = |config| {
        let mut group = Group::open(kernel, pmu, &[config], &options)
            .map_err(|refusal| format!("no event opens ({refusal})"))?;
        if !group.is_mapped() {
            return Err("an event opens, but cannot be mapped".to_owned());
        }
        group.hold().map_err(|error| error.to_string())?;
        Ok(group)
    };
    [first, pmu.cycles().unwrap_or(first)].into_iter().map(|event| map(event.config)).collect()
}

fn read_every_register() -> (Vec<ReadableCounter>, usize) {
    let candidates = registers::candidates();
    let tried = candidates.len();
    let guard = FaultGuard::install();
    let read = |registers::Candidate { name, index, read }| {
        Some(ReadableCounter { name, index, value: guard.attempt(|| read(index))?? })
    };
    let readable: Vec<_> = candidates.into_iter().filter_map(read).collect();
    let faulted = tried - readable.len();
    (readable, faulted)
}

fn explain(family: Option<Family>, switch: &str) -> String {
    let how = if family == Some(Family::Apple) {
        "Linux's Apple driver never opens the PMC registers to user space, and has no setting for \
         it: that takes a kernel change that sets bit 30 of PMCR0. pmuscope reads them by system call."
            .to_owned()
    } else if cfg!(target_arch = "x86_64") {
        format!(
            "`rdpmc` is governed by {switch}, which only root can read: 0 forbids it, 1 (the \
             default) allows it while the process has a core event mapped, and 2 always allows it. \
             To switch it on: `echo 1 | sudo tee {switch}`."
        )
    } else {
        format!(
            "A thread may read PMUv3 counters while it runs an event that was opened with bit 1 of \
             config1 set, and only if {switch} is 1 (Linux 5.17 and later; the default is 0). To \
             switch it on: `sudo sysctl {switch}=1`."
        )
    };
    if family.is_some_and(Family::is_core) {
        return how;
    }
    format!("This machine has no core PMU; `doctor` says why. Where there is one: {how}")
}
