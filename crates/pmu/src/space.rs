//! The event IDs that are swept when the user names none.

use std::collections::BTreeSet;

use pmuscope_dataset::Encoding;

use crate::pmu::AMD_MERGE;
use crate::{Error, Family, Field, Kernel, Pmu, tracepoints};

/// Not an event: it counts the overflows of the neighbouring counter.
const ARM_CHAIN: u64 = 0x1e;
/// About a million IDs. Sweeping more on a PMU of which nothing is known should be a choice.
const MOST_UNKNOWN_BITS: u32 = 20;
/// Unit masks are mostly sets of bits, so an event that counts at all counts with one of these.
const FIRST_MASKS: [u64; 10] = [0x00, 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0xff];

/// A PMU's default events: its codes, on x86 each with 256 unit masks, and the published events
/// that add other bits to one of those codes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventSpace {
    /// Encoded, with a unit mask of 0.
    codes: Vec<u64>,
    unit_mask: Option<Field>,
    /// The bits of a config that hold its code.
    code_bits: u64,
    /// The bits that the driver passes on. It drops any other, and counts what is left.
    format_bits: Encoding,
    named: Vec<Encoding>,
    description: String,
}

impl EventSpace {
    /// The default space of `pmu`, or why it has none.
    pub fn of(kernel: &dyn Kernel, pmu: &Pmu) -> Result<Self, Error> {
        let none = |reason: &str| Error::NoDefaultSpace {
            pmu: pmu.name().to_owned(),
            reason: reason.to_owned(),
        };
        let event = pmu.field("event").filter(|field| field.config_mask() != 0);
        let codes = |field: Field, bits: u32, except: Option<u64>| -> Vec<u64> {
            let values = (0..1 << bits.min(field.bits())).filter(|&value| Some(value) != except);
            values.filter_map(|value| field.encode(value)).collect()
        };
        // Recent Intel cores have a second mask byte, which only extends a few published events.
        let masks = Some(Field::in_config(0xff00));
        let (codes, unit_mask, description) = match (pmu.family(), event) {
            (Family::Apple, Some(event)) => (codes(event, 8, None), None, "8-bit events".into()),
            // Event 0 holds pseudo-encodings: fixed counters, topdown metrics and a placeholder.
            (Family::Intel, Some(event)) => {
                (codes(event, 8, Some(0)), masks, "events 0x01-0xff with 256 unit masks".into())
            }
            (Family::Amd, Some(event)) => {
                let description = "12-bit events except 0xfff, with 256 unit masks";
                (codes(event, 12, Some(AMD_MERGE)), masks, description.into())
            }
            (Family::ArmV3, Some(event)) => {
                let bits = arm_event_bits(pmu).min(event.bits());
                let description = format!("{bits}-bit events except CHAIN");
                (codes(event, bits, Some(ARM_CHAIN)), None, description)
            }
            (Family::Software, _) => ((0..=11).collect(), None, "events 0-11".into()),
            (Family::Tracepoint, _) => {
                let ids: BTreeSet<u64> = tracepoints(kernel).into_values().collect();
                if ids.is_empty() {
                    return Err(none(
                        "its IDs are listed in tracefs, which cannot be read (that takes root, and \
                         `mount -t tracefs tracefs /sys/kernel/tracing`)",
                    ));
                }
                (ids.into_iter().collect(), None, "every tracepoint in tracefs".into())
            }
            (Family::Breakpoint, _) => return Err(none("its events are addresses, not IDs")),
            _ if ["kprobe", "uprobe"].contains(&pmu.name()) => {
                return Err(none("its events are places in code, not IDs"));
            }
            _ => {
                let all = Field::in_config(pmu.mask().config);
                if all.bits() > MOST_UNKNOWN_BITS {
                    let bits = all.bits();
                    return Err(none(&format!("its {bits} bits allow more than a million IDs")));
                }
                (codes(all, all.bits(), None), None, format!("all {} format bits", all.bits()))
            }
        };
        let named = pmu.named_events().values().map(|&config| config.into()).collect();
        let code_bits = unit_mask.and(event).map_or(u64::MAX, Field::config_mask);
        Ok(Self { codes, unit_mask, code_bits, format_bits: pmu.mask(), named, description })
    }

    /// The number of its codes, times that of their unit masks.
    pub fn size(&self) -> usize {
        self.codes.len() << self.unit_mask.map_or(0, Field::bits)
    }

    /// A few words on what it holds.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Whether there is a second stage.
    pub fn is_staged(&self) -> bool {
        self.unit_mask.is_some()
    }

    /// Every code with every unit mask, and the known events as in [`Self::first_stage`], in
    /// ascending order.
    pub fn all(&self, published: &[Encoding]) -> Vec<Encoding> {
        self.with_known(self.with_masks(&self.codes, 0..=0xff), published)
    }

    /// What to try first, in ascending order. On x86 that is every event code with the masks 0,
    /// 0xff and each single bit, and those of sysfs's and the `published` events that it
    /// [`admits`](Self::admits). Elsewhere it is everything.
    pub fn first_stage(&self, published: &[Encoding]) -> Vec<Encoding> {
        self.with_known(self.with_masks(&self.codes, FIRST_MASKS.into_iter()), published)
    }

    /// The masks that the first stage left out, for the codes of the events that `responded`.
    pub fn second_stage(&self, published: &[Encoding], responded: &[Encoding]) -> Vec<Encoding> {
        // An event that counts through its second register says nothing of its code's plain masks.
        let telling = responded.iter().filter(|&&event| event.config1 == 0 && self.admits(event));
        let codes: BTreeSet<u64> = telling.map(|event| event.config & self.code_bits).collect();
        let tried = self.first_stage(published);
        let mut events = self.with_masks(&Vec::from_iter(codes), 0..=0xff);
        events.retain(|event| tried.binary_search(event).is_err());
        events
    }

    /// Whether the event's code lies in the space, and the PMU's format has all its bits.
    pub fn admits(&self, event: Encoding) -> bool {
        self.codes.binary_search(&(event.config & self.code_bits)).is_ok()
            && event.lies_within(self.format_bits)
    }

    /// The event's config with no mask, and its mask, if those two are all that it consists of.
    pub fn unit_mask_of(&self, event: Encoding) -> Option<(u64, u8)> {
        let field = self.unit_mask?;
        let code = event.config & !field.config_mask();
        let is_plain = event.config1 == 0 && self.codes.binary_search(&code).is_ok();
        is_plain.then(|| (code, field.decode(event.config) as u8))
    }

    fn with_known(&self, mut events: Vec<Encoding>, published: &[Encoding]) -> Vec<Encoding> {
        events.extend(self.named.iter().chain(published).filter(|&&event| self.admits(event)));
        // The stable sort only has to merge the few known events into the sorted rest.
        events.sort();
        events.dedup();
        events
    }

    fn with_masks(&self, codes: &[u64], masks: impl Iterator<Item = u64>) -> Vec<Encoding> {
        let mut configs = match self.unit_mask {
            Some(field) => (masks.filter_map(|mask| field.encode(mask)))
                .flat_map(|mask| codes.iter().map(move |code| code | mask))
                .collect(),
            None => codes.to_vec(),
        };
        configs.sort_unstable();
        configs.into_iter().map(Encoding::from).collect()
    }
}

/// The driver always advertises 16 bits, but hardware before PMUv3.1 ignores all but 10. The PMU's
/// version is hidden from user space; Armv8.1 requires PMUv3.1, and so does any event above 0x3ff.
fn arm_event_bits(pmu: &Pmu) -> u32 {
    let names_a_wide_event = pmu.named_events().values().any(|&config| config > 0x3ff);
    if pmu.is_armv8_1 || names_a_wide_event { 16 } else { 10 }
}
