//! Unit masks: what each bit selects, and which masks only repeat or add up others.

mod code;

use std::collections::BTreeMap;
use std::fmt;

use pmuscope_dataset::{EventId, Findings, Verdict};
use pmuscope_pmu::Field;

use crate::cpu::is_x86_import;
use crate::responses::Scale;
use code::Code;
use pmuscope_pmu::syntax::Layout;

/// The structure of a PMU's unit masks. Empty if the PMU has no `umask` field.
#[derive(Clone, Debug, Default)]
pub struct UnitMasks {
    /// Each active code that was measured with more than one mask.
    pub codes: Vec<MaskedCode>,
    folds: BTreeMap<EventId, Fold>,
}

/// One event code, over all its measured masks.
#[derive(Clone, Debug)]
pub struct MaskedCode {
    /// The config with no mask bit set.
    pub code: EventId,
    /// Each bit that some measured mask has.
    pub bits: Vec<MaskBit>,
    /// What setting several of them does.
    pub combination: Combination,
    /// The events that all the code's other active events are folded under.
    pub basis: Vec<EventId>,
    /// The number of those others.
    pub folded: usize,
}

/// One bit of a unit mask.
#[derive(Clone, Debug)]
pub struct MaskBit {
    /// The bit within the mask, such as 0x04.
    pub mask: u64,
    /// A phrase: what it counts alone, or what part it plays with other bits.
    pub selects: String,
}

/// What setting several bits at once does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combination {
    /// Every mask counts the sum of the basis events that it contains.
    Adds,
    /// Every mask counts the same.
    Ignored,
    /// Some mask counts less than the sum of its parts, but no less than any one of them.
    Overlaps,
    /// Some mask counts something other than its parts.
    DoesNotAdd,
    /// No measured mask contains two basis events.
    Unknown,
}

/// How an event's counts follow from those of other masks of its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fold {
    /// The same as this event's.
    Alias(EventId),
    /// An event that is listed twice counts twice.
    Sum(Vec<EventId>),
    /// Between the largest of these and their sum, as when a cycle counts if any of them occurs.
    Union(Vec<EventId>),
}

impl UnitMasks {
    /// Folds the masks of every code by their measured counts.
    pub fn of(findings: &Findings) -> Self {
        let mut masks = Self::default();
        let Some(umask) = mask_field(findings) else { return masks };
        let mut by_code: BTreeMap<u64, Vec<_>> = BTreeMap::new();
        for found in findings.events.iter().filter(|found| found.verdict != Verdict::Unmeasured) {
            if let Some(config) = found.event.config() {
                let code = config & !umask.config_mask();
                by_code.entry(code).or_default().push((umask.decode(config), found));
            }
        }
        let scale = Scale::new(&findings.workloads);
        for (config, events) in by_code {
            if events.len() > 1 && events.iter().any(|(_, found)| found.verdict.is_active()) {
                let code = Code::new(events, findings, &scale);
                masks.codes.push(code.describe(EventId::raw(config)));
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

impl Fold {
    /// The events that it is folded under; none of them is folded itself.
    pub fn basis(&self) -> &[EventId] {
        match self {
            Self::Alias(event) => std::slice::from_ref(event),
            Self::Sum(events) | Self::Union(events) => events,
        }
    }
}

impl fmt::Display for Fold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events: Vec<_> = self.basis().iter().map(EventId::to_string).collect();
        match self {
            Self::Alias(event) => write!(f, "alias of {event}"),
            Self::Sum(_) => write!(f, "sum of {}", events.join(" + ")),
            Self::Union(_) => write!(f, "overlapping union of {}", events.join(", ")),
        }
    }
}

impl fmt::Display for Combination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Adds => "masks add up",
            Self::Ignored => "the mask is ignored",
            Self::Overlaps => "masks overlap: together they count less than their sum",
            Self::DoesNotAdd => "masks do not add up",
            Self::Unknown => "no measured mask combines two events",
        })
    }
}
