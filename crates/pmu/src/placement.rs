//! What is known in advance about how drivers give events their counters.

use std::collections::BTreeSet;

use pmuscope_dataset::Encoding;

use crate::{Family, Pmu, SecondRegister};

const APPLE_CYCLES: u64 = 0x02;
const APPLE_INSTRUCTIONS: u64 = 0x8c;

/// An event that is known to count whenever the thread runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Control {
    /// Its raw config.
    pub config: u64,
    /// Whether the PMU has a counter for this event alone, so that it usually costs a group nothing.
    pub has_own_counter: bool,
}

impl Pmu {
    /// The event that counts retired instructions.
    pub fn instructions(&self) -> Option<Control> {
        let (config, has_own_counter) = match self.family() {
            Family::Apple => (APPLE_INSTRUCTIONS, true),
            Family::Intel => (0xc0, true),
            Family::Amd => (0xc0, false),
            Family::ArmV3 => (0x08, false),
            Family::OtherCore => (*self.named_events().get("instructions")?, false),
            _ => return None,
        };
        Some(Control { config, has_own_counter })
    }

    /// The event that counts cycles; on the software PMU, the task's clock.
    pub fn cycles(&self) -> Option<Control> {
        let named = |name| self.named_events().get(name).copied();
        let (config, has_own_counter) = match self.family() {
            Family::Apple => (APPLE_CYCLES, true),
            Family::Intel => (0x3c, true),
            Family::Amd => (0x76, false),
            Family::ArmV3 => (0x11, true),
            Family::OtherCore => (named("cpu-cycles").or_else(|| named("cycles"))?, false),
            Family::Software => (0x01, true),
            _ => return None,
        };
        Some(Control { config, has_own_counter })
    }

    /// The counters that the driver allows an event, one bit each, where its table is known.
    /// This is a hint for planning: kernels differ, and only a group that ran is known to fit.
    pub fn allowed_counters(&self, event: impl Into<Encoding>) -> Option<u32> {
        (self.family() == Family::Apple).then(|| apple_counters(event.into().config))
    }

    /// Whether an event may count on only some counters, without the driver knowing.
    ///
    /// On AMD every counter takes every event, but for those that Linux's `amd/core.c` places
    /// itself: event 0x003 from Zen on, and a table of them on family 0x15. Other cores' drivers
    /// know at most the needs of published events.
    pub fn may_hide_affinities(&self) -> bool {
        self.is_core() && self.family() != Family::Amd
    }

    /// Whether the core has enough second registers to count these events together. Like
    /// [`Self::allowed_counters`], this saves trials: the driver refuses such a group itself.
    pub fn has_registers_for(&self, events: &[Encoding]) -> bool {
        self.family() != Family::Intel || SecondRegister::suffice_for(events)
    }

    /// Orders a group so that the driver places it if any order can.
    ///
    /// Apple's gives each member in turn the lowest free counter that it allows, and never goes
    /// back. Members with the same constraint keep their order, so shuffle first to vary their counters.
    pub fn arrange(&self, events: &mut [impl Into<Encoding> + Copy]) {
        if self.family() == Family::Apple {
            arrange_for_apple(events);
        }
    }
}

/// The affinities that Linux's `apple_m1_cpu_pmu` applies to every M1 and M2 core type.
fn apple_counters(config: u64) -> u32 {
    match config {
        APPLE_CYCLES => 0b11_1111_1101,
        APPLE_INSTRUCTIONS => 0b00_1000_0010,
        0x01 | 0x96 | 0x97 | 0x9a | 0x9b | 0x9f => 0b00_1000_0000,
        0x8d..=0x90 | 0x93..=0x95 | 0x98 | 0x99 | 0x9c | 0xbf..=0xc1 => 0b00_1110_0000,
        0xc4..=0xc6 | 0xc8 | 0xca | 0xcb => 0b00_1110_0000,
        0xf5..=0xf7 | 0xfd => 0b00_0101_0100,
        0xf8 => 0b00_1111_1100,
        _ => 0b11_1111_1100,
    }
}

/// The order in which Apple's driver places all of `configs` at once, if there is one.
pub fn apple_group(configs: &[u64]) -> Option<Vec<u64>> {
    let mut group = configs.to_vec();
    arrange_for_apple(&mut group);
    first_fit_places(&group).then_some(group)
}

fn arrange_for_apple(events: &mut [impl Into<Encoding> + Copy]) {
    let mut seen = BTreeSet::new();
    let mut ranked = Vec::with_capacity(events.len());
    for &event in events.iter() {
        let config = event.into().config;
        // The first of each takes its own counter; a second competes for the rest.
        let is_first = seen.insert(config);
        let counters = apple_counters(config);
        let rank = if is_first && counters & 0b11 != 0 {
            (0, 0)
        } else {
            // {2,4,6} must precede {5,6,7}: it can do without counter 6 by going lower, and does.
            let general = counters & !0b11;
            (general.count_ones(), general)
        };
        ranked.push((rank, event));
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    events.iter_mut().zip(ranked).for_each(|(slot, (_, event))| *slot = event);
}

fn first_fit_places(configs: &[u64]) -> bool {
    let place = |used: u32, &config: &u64| {
        let free = apple_counters(config) & !used;
        (free != 0).then(|| used | 1 << free.trailing_zeros())
    };
    configs.iter().try_fold(0, place).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any_placement_exists(configs: &[u64], used: u32) -> bool {
        let Some((&config, rest)) = configs.split_first() else { return true };
        let free = apple_counters(config) & !used;
        (0..10).any(|at| free >> at & 1 == 1 && any_placement_exists(rest, used | 1 << at))
    }

    #[test]
    fn the_arranged_order_places_every_group_that_can_be_placed() {
        // One event of each class, and the most of that class that a group is tried with.
        let classes = [(0x8c, 2), (0x01, 1), (0x8d, 3), (0xf5, 3), (0xf8, 2), (0x02, 2), (0x10, 4)];
        let mut groups = vec![Vec::new()];
        for (config, most) in classes {
            let grow =
                |group: Vec<u64>| (0..=most).map(move |n| [&group, &vec![config; n][..]].concat());
            groups = groups.into_iter().flat_map(grow).filter(|group| group.len() <= 10).collect();
        }
        let mut rescued = 0;
        for mut group in groups {
            let feasible = any_placement_exists(&group, 0);
            group.reverse();
            rescued += usize::from(feasible && !first_fit_places(&group));
            assert_eq!(apple_group(&group).is_some(), feasible, "{group:x?}");
        }
        assert!(rescued > 100, "order mattered for only {rescued} groups");
    }
}
