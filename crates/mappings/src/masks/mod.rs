//! Unit masks: what each bit selects, and which masks only repeat or add up others.

mod code;
mod fold;

use std::collections::BTreeMap;

use pmuscope_dataset::{Encoding, EventId, Findings, Verdict};
use pmuscope_pmu::Field;
use pmuscope_pmu::syntax::Layout;

use crate::cpu::is_x86_import;
use crate::responses::Scale;
use code::Code;
pub use code::{Combination, MaskBit, MaskedCode};
pub use fold::Fold;

/// The structure of a PMU's unit masks. Empty if the PMU has no `umask` field.
#[derive(Clone, Debug, Default)]
pub struct UnitMasks {
    /// Each active code that was measured with more than one mask.
    pub codes: Vec<MaskedCode>,
    folds: BTreeMap<EventId, Fold>,
}

impl UnitMasks {
    /// Folds the masks of every code by their measured counts.
    pub fn of(findings: &Findings) -> Self {
        let mut masks = Self::default();
        let Some(umask) = mask_field(findings) else { return masks };
        let mut by_code: BTreeMap<Encoding, Vec<_>> = BTreeMap::new();
        for found in findings.events.iter().filter(|found| found.verdict != Verdict::Unmeasured) {
            if let Some(Encoding { config, config1 }) = found.event.encoding() {
                // A counter mask or a second register makes another event, with masks of its own.
                let code = Encoding { config: config & !umask.config_mask(), config1 };
                by_code.entry(code).or_default().push((umask.decode(config), found));
            }
        }
        let scale = Scale::new(&findings.workloads);
        for (unmasked, events) in by_code {
            if events.len() > 1 && events.iter().any(|(_, found)| found.verdict.is_active()) {
                let code = Code::new(events, findings, &scale);
                masks.codes.push(code.describe(unmasked.into()));
                masks.folds.extend(code.into_folds());
            }
        }
        masks
    }

    /// `None` for an event that stands for itself.
    pub fn fold(&self, event: &EventId) -> Option<&Fold> {
        self.folds.get(event)
    }
}

/// An import has no `format/`, but every x86 core keeps its mask in the same place.
fn mask_field(findings: &Findings) -> Option<Field> {
    let usual = Layout::x86().field("umask").filter(|_| is_x86_import(&findings.metadata));
    Layout::of(&findings.metadata).field("umask").or(usual)
}
