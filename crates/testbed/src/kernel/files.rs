//! Puts a machine together: its PMUs, and the files that describe them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use pmuscope_pmu::syntax::Generic;
use pmuscope_pmu::{Errno, Request};

use super::{Meaning, StandIn, State, Unit};

const DEVICES: &str = "/sys/bus/event_source/devices";
const CPUINFO: &str = "/proc/cpuinfo";
pub(crate) const CPUS: [usize; 4] = [0, 1, 2, 3];
pub(crate) const SOFTWARE: Unit = Unit { allowed: |_| 0xffff, ..Unit::new("software", 1) };

impl StandIn {
    /// Four CPUs with these lines in `/proc/cpuinfo`, and no PMU but the kernel's `software`.
    pub fn new(cpuinfo: impl Fn(usize) -> String) -> Self {
        let state = RefCell::new(State { cpus: CPUS.to_vec(), ..State::default() });
        let (cpuid, wiring) = (BTreeMap::new(), BTreeMap::new());
        let machine = Self { units: Vec::new(), cpuid, wiring, silicon: None, state };
        let cpuinfo = CPUS.map(|cpu| format!("processor\t: {cpu}\n{}\n", cpuinfo(cpu)));
        machine.file(CPUINFO, &cpuinfo.join("\n")).pmu(SOFTWARE, &[])
    }

    /// Adds a line about every CPU to `/proc/cpuinfo`.
    pub fn cpu_field(self, name: &str, value: &str) -> Self {
        let before = self.state.borrow().files[CPUINFO].clone();
        let after =
            before.trim_end().split("\n\n").map(|cpu| format!("{cpu}\n{name}\t: {value}\n"));
        let after = after.collect::<Vec<_>>().join("\n");
        self.file(CPUINFO, &after)
    }

    /// Adds or replaces a file.
    pub fn file(self, path: &str, text: &str) -> Self {
        self.state.borrow_mut().files.insert(path.to_owned(), format!("{text}\n"));
        self
    }

    /// Adds or replaces a file in a PMU's folder.
    pub fn pmu_file(self, pmu: &str, file: &str, text: &str) -> Self {
        self.file(&format!("{DEVICES}/{pmu}/{file}"), text)
    }

    /// Adds a PMU, with further files for its folder.
    pub fn pmu(mut self, unit: Unit, files: &[(&str, &str)]) -> Self {
        self.units.push(unit);
        if let Some([first, .., last]) = unit.cpus {
            self = self.pmu_file(unit.name, "cpus", &format!("{first}-{last}"));
        }
        let typed = self.pmu_file(unit.name, "type", &unit.pmu_type.to_string());
        files.iter().fold(typed, |machine, (file, text)| machine.pmu_file(unit.name, file, text))
    }

    /// Has its driver open these configs for these of perf's generic events. It refuses the others.
    pub fn wired<'a>(mut self, events: impl IntoIterator<Item = (&'a str, u64)>) -> Self {
        let attributes = |name| Generic::named(name).and_then(Generic::attributes).expect(name);
        self.wiring.extend(events.into_iter().map(|(name, config)| (attributes(name), config)));
        self
    }

    /// Gives these counters to the watchdog or another user.
    pub fn holding(self, counters: u32) -> Self {
        self.state.borrow_mut().taken = counters;
        self
    }

    /// Replaces every PMU's reasons to refuse an event.
    pub fn refusing(mut self, refuses: fn(&Request) -> Option<Errno>) -> Self {
        self.units.iter_mut().for_each(|unit| unit.refuses = refuses);
        self
    }

    /// Replaces what every PMU's events count.
    pub fn counting(mut self, meaning: fn(u64, u32) -> Meaning) -> Self {
        self.units.iter_mut().for_each(|unit| unit.meaning = meaning);
        self
    }
}
