//! Why events cannot be found, encoded, opened or read.

use pmuscope_dataset::Encoding;

use crate::Errno;

/// Why events cannot be found, encoded or counted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("there is no PMU named `{name}`; this machine has {}", listed(.present))]
    UnknownPmu { name: String, present: Vec<String> },
    #[error("PMU `{pmu}` has no field `{field}`; it has {}", listed(.present))]
    UnknownField { pmu: String, field: String, present: Vec<String> },
    #[error("{value:#x} does not fit the {bits}-bit field `{field}` of PMU `{pmu}`")]
    ValueTooWide { pmu: String, field: String, value: u64, bits: u32 },
    #[error(
        "field `{field}` of PMU `{pmu}` lies outside `config` and `config1`, which alone are swept"
    )]
    OutsideConfig { pmu: String, field: String },
    #[error(
        "event {event} sets bits that PMU `{pmu}` does not have (its mask is {mask}); \
         the kernel would drop them and count another event"
    )]
    UnknownBits { pmu: String, event: Encoding, mask: Encoding },
    #[error("event {config:#04x} of PMU `{pmu}` is not an event: {reason}")]
    Reserved { pmu: String, config: u64, reason: &'static str },
    #[error("PMU `{pmu}` has no default event space: {reason}. Choose events with --events")]
    NoDefaultSpace { pmu: String, reason: String },
    #[error("CPU {cpu} cannot be used for PMU `{pmu}`; choose one of {usable} with --cpu")]
    WrongCpu { pmu: String, cpu: usize, usable: String },
    #[error(
        "PMU `{pmu}` counts on CPUs {cpus}, and this process may run on none of them; \
         widen its affinity or its cpuset"
    )]
    NoCpu { pmu: String, cpus: String },
    #[error("every CPU of PMU `{pmu}` is offline; bring one online with `sudo chcpu --enable CPU`")]
    Offline { pmu: String },
    #[error("cannot move to CPU {cpu}: {errno}")]
    Pin { cpu: usize, errno: Errno },
    #[error("cannot count events of PMU `{pmu}`: {explanation}")]
    Denied { pmu: String, explanation: String },
    #[error("cannot {action} a group of events: {errno}")]
    Group { action: &'static str, errno: Errno },
}

/// The kernel would not open one member of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", meaning(*.errno))]
pub struct Refusal {
    /// Its position in the group. Every member before it had opened.
    pub member: usize,
    /// What the kernel answered.
    pub errno: Errno,
}

impl Refusal {
    pub fn is_environmental(&self) -> bool {
        [Errno::MFILE, Errno::NFILE, Errno::NOMEM, Errno::INTR, Errno::NOSYS, Errno::SRCH]
            .contains(&self.errno)
    }
}

fn meaning(errno: Errno) -> String {
    let text = match errno {
        Errno::INVAL => "EINVAL: the driver rejects the encoding, or the group does not fit",
        Errno::NOENT => "ENOENT: the PMU has no such event",
        Errno::OPNOTSUPP => "EOPNOTSUPP: the PMU cannot count in this mode",
        Errno::NXIO => "ENXIO: the event needs a register that is out of reach, as in a guest",
        Errno::ACCESS => "EACCES: not permitted at this perf_event_paranoid level",
        Errno::PERM => "EPERM: not permitted",
        Errno::NOSYS => "ENOSYS: perf_event_open is not available",
        Errno::NOSPC => "ENOSPC: no slot is free",
        Errno::BUSY => "EBUSY: something else has exclusive use of the PMU",
        Errno::NODEV => "ENODEV: the CPU lacks this feature",
        Errno::TOOBIG => "E2BIG: the group is too large to read",
        Errno::MFILE => "EMFILE: too many open files; raise `ulimit -n`",
        _ => return errno.to_string(),
    };
    text.to_owned()
}

fn listed(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
