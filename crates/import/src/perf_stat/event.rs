//! What perf's name for an event says about it.

use crate::event_name::perf_raw;

const SOFTWARE_EVENTS: [&str; 18] = [
    "alignment-faults",
    "bpf-output",
    "cgroup-switches",
    "context-switches",
    "cpu-clock",
    "cpu-migrations",
    "cs",
    "dummy",
    "duration_time",
    "emulation-faults",
    "faults",
    "major-faults",
    "migrations",
    "minor-faults",
    "page-faults",
    "system_time",
    "task-clock",
    "user_time",
];
const MODIFIERS: &str = "ukhIGHpPSDWebRX";

/// The parts of `pmu/body/modifiers`, `body:modifiers` or `body [pmu]`.
#[derive(Debug, PartialEq)]
pub(super) struct EventName<'a> {
    pmu: Option<&'a str>,
    body: &'a str,
    modifiers: &'a str,
}

impl<'a> EventName<'a> {
    pub(super) fn new(name: &'a str) -> Self {
        let bracketed = name.strip_suffix(']').and_then(|name| name.rsplit_once(" ["));
        let (pmu, body, outer) =
            match (bracketed, name.splitn(3, '/').collect::<Vec<_>>().as_slice()) {
                (Some((body, pmu)), _) => (Some(pmu), body, ""),
                (None, &[pmu, body, modifiers]) if !pmu.contains(':') => {
                    (Some(pmu), body, modifiers)
                }
                _ => (None, name, ""),
            };
        let inner = body.rsplit_once(':');
        match inner
            .filter(|(_, modifiers)| modifiers.chars().all(|letter| MODIFIERS.contains(letter)))
        {
            Some((body, modifiers)) => Self { pmu, body, modifiers },
            None => Self { pmu, body, modifiers: outer.trim_start_matches(':') },
        }
    }

    /// The PMU that counts it; `None` for a core event that names none.
    pub(super) fn pmu(&self) -> Option<&'a str> {
        let is_known_event = |name: &str| SOFTWARE_EVENTS.contains(&name);
        match self.pmu {
            // `page-faults/period=1/` gives terms to an event, not to a PMU.
            Some(event) if is_known_event(event) => Some("software"),
            Some(event) if event.contains('-') || ["cycles", "instructions"].contains(&event) => {
                None
            }
            Some(pmu) => Some(pmu),
            None if is_known_event(self.body) => Some("software"),
            None if self.body.starts_with("mem:") => Some("breakpoint"),
            // libpfm writes a unit mask after a colon too, but in capitals.
            None if self.body.contains(':') && !self.body.starts_with(char::is_uppercase) => {
                Some("tracepoint")
            }
            None => None,
        }
    }

    /// The config of `r01c2` or `cpu/r01c2/`. perf itself adds `:u` for an unprivileged user; any
    /// other modifier makes it a different event.
    pub(super) fn config(&self) -> Option<u64> {
        perf_raw(self.body).filter(|_| matches!(self.modifiers, "" | "u"))
    }

    pub(super) fn includes_kernel(&self) -> bool {
        self.modifiers.contains('k') || !self.modifiers.contains(['u', 'h'])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_pmu_and_raw_config() {
        for (name, pmu, config) in [
            ("cycles:u", None, None),
            ("r01c2:u", None, Some(0x1c2)),
            ("r01c2:k", None, None),
            ("cpu_atom/r3c/", Some("cpu_atom"), Some(0x3c)),
            ("cpu_core/r3c:u/", Some("cpu_core"), Some(0x3c)),
            ("cpu/event=0x24,umask=0x21/u", Some("cpu"), None),
            ("cycles [cpu_core]", Some("cpu_core"), None),
            ("cycles/period=1000/", None, None),
            ("page-faults:u", Some("software"), None),
            ("syscalls:sys_enter_read", Some("tracepoint"), None),
            ("mem:0x1000/8:w", Some("breakpoint"), None),
        ] {
            let parsed = EventName::new(name);
            assert_eq!((parsed.pmu(), parsed.config()), (pmu, config), "{name}");
        }
    }
}
