//! What Linux would say of a machine with a model core.

use std::cell::RefCell;

use pmuscope_dataset::Structure::{self, *};

use super::description::{Core, Identity};
use crate::kernel::{CPUS, StandIn, Unit};
use crate::machines::{self, AMD, APPLE, ARM, INTEL};
use crate::silicon::Silicon;

impl Core {
    /// A kernel with this core behind its PMU. The seed chooses the noise.
    pub fn boot(&self, seed: u64) -> StandIn {
        let named = |unit| Unit { name: self.pmu, ..unit };
        let event = |bits| ("format/event", bits);
        let mut machine = match self.identity {
            Identity::Intel(model) => {
                let cpus = (self.pmu == "cpu_core").then_some(&CPUS[..]);
                let format = [event("config:0-7"), ("format/umask", "config:8-15,40-47")];
                let format = if self.pmu == "cpu_core" { format } else { machines::X86_FORMAT };
                let mut machine = machines::x86("GenuineIntel", 6, model);
                machine.cpuid.extend(self.intel_tlb_leaves());
                machine.pmu(Unit { cpus, ..named(INTEL) }, &format)
            }
            Identity::Amd(model) => {
                let mut machine = machines::x86("AuthenticAMD", 25, model);
                machine.cpuid.extend(self.amd_tlb_leaves());
                machine.pmu(AMD, &machines::AMD_FORMAT)
            }
            Identity::Apple(part) => {
                machines::arm64(0x61, |_| part).pmu(APPLE, &[event("config:0-7")])
            }
            Identity::Arm(part) => {
                machines::arm64(0x41, |_| part).pmu(named(ARM), &[event("config:0-15")])
            }
        };
        machine.silicon = Some(RefCell::new(Silicon::new(self, seed)));
        self.state_caches(machine.cpu_field("model name", &format!("Model of {}", self.name)))
    }

    fn state_caches(&self, mut machine: StandIn) -> StandIn {
        let caches =
            [(L1d, 1, "Data"), (L1i, 1, "Instruction"), (L2, 2, "Unified"), (L3, 3, "Unified")];
        for (index, (structure, level, kind)) in caches.into_iter().enumerate() {
            let Some(bytes) = self.stated.get(&structure) else { continue };
            let (level, size) = (level.to_string(), format!("{}K", bytes >> 10));
            let files = [("level", &*level), ("type", kind), ("size", &size)];
            let line_size = (structure == L1d).then_some(("coherency_line_size", "64"));
            for (file, text) in files.into_iter().chain(line_size) {
                for cpu in CPUS {
                    let path =
                        format!("/sys/devices/system/cpu/cpu{cpu}/cache/index{index}/{file}");
                    machine = machine.file(&path, text);
                }
            }
        }
        machine
    }

    fn entries(&self, tlb: Structure) -> u32 {
        self.stated[&tlb] as u32
    }

    /// Leaf 0x18 gives each TLB's level and kind. Here each has one way, for 4 KiB pages.
    fn intel_tlb_leaves(&self) -> Vec<((u32, u32), [u32; 4])> {
        let tlbs = [(Dtlb, 1, 4), (DtlbStore, 1, 5), (Itlb, 1, 2), (Stlb, 2, 3)];
        let leaves = (1..).zip(tlbs).map(|(subleaf, (tlb, level, kind))| {
            ((0x18, subleaf), [0, 1 << 16 | 1, self.entries(tlb), level << 5 | kind])
        });
        leaves
            .chain([((0, 0), [0x20, 0, 0, 0]), ((0x18, 0), [tlbs.len() as u32, 0, 0, 0])])
            .collect()
    }

    fn amd_tlb_leaves(&self) -> [((u32, u32), [u32; 4]); 4] {
        let name = u32::from_le_bytes;
        let both = |data, code| [0, self.entries(data) << 16 | self.entries(code), 0, 0];
        [
            ((0, 0), [0x10, name(*b"Auth"), name(*b"cAMD"), name(*b"enti")]),
            ((0x8000_0000, 0), [0x8000_0020, 0, 0, 0]),
            ((0x8000_0005, 0), both(Dtlb, Itlb)),
            ((0x8000_0006, 0), both(Stlb, StlbFetch)),
        ]
    }
}
