//! The registers that Intel's driver loads from `config1`.

use std::collections::BTreeSet;

use pmuscope_dataset::Encoding;

/// A register that narrows what an event counts. The driver picks it by the event's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SecondRegister {
    /// Its field in the PMU's `format/`.
    pub field: &'static str,
    /// Its numbers, as `MSRIndex` in perf's tables gives them.
    pub addresses: &'static [&'static str],
}

const OFFCORE: SecondRegister =
    SecondRegister { field: "offcore_rsp", addresses: &["0x1a6", "0x1a7"] };
const SNOOP: SecondRegister =
    SecondRegister { field: "snoop_rsp", addresses: &["0x1328", "0x1329"] };
const LOAD_LATENCY: SecondRegister = SecondRegister { field: "ldlat", addresses: &["0x3F6"] };
const FRONT_END: SecondRegister = SecondRegister { field: "frontend", addresses: &["0x3F7"] };

impl SecondRegister {
    /// The register that takes this event's `config1` on an Intel core; `None` if it has no `config1`.
    pub fn of(encoding: Encoding) -> Option<Self> {
        (encoding.config1 != 0).then_some(match encoding.config & 0xff {
            0x2a | 0x2b | 0xb7 | 0xbb => OFFCORE,
            0x27 => SNOOP,
            0x0b | 0xcd | 0xd0 => LOAD_LATENCY,
            _ => FRONT_END,
        })
    }

    /// Whether an Intel core has enough registers to count these events together. Events that load
    /// the same value share one.
    pub fn suffice_for(encodings: &[Encoding]) -> bool {
        [OFFCORE, SNOOP, LOAD_LATENCY, FRONT_END].into_iter().all(|register| {
            let users = encodings.iter().filter(|&&encoding| Self::of(encoding) == Some(register));
            let values: BTreeSet<_> = users.map(|encoding| encoding.config1).collect();
            values.len() <= register.addresses.len()
        })
    }
}
