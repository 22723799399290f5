//! What an event may count beside a behaviour and still come close to measuring it.

use pmuscope_dataset::{Behaviour, Effect, Kind, Knowledge, Outcome, Structure};

/// Accesses that cores count in different ways, and that programs make few of.
const ODD_ACCESSES: [&str; 9] = [
    "atomics",
    "prefetches",
    "nt_loads",
    "nt_stores",
    "cache_flushes",
    "line_splits",
    "line_split_loads",
    "line_split_stores",
    "page_splits",
];

pub(super) const TABLE_WALKS: &str = "table walks";
pub(super) const UNNAMED: &str = "something more in large footprints";
pub(super) const WRONG_PATHS: &str = "work on mispredicted paths";
pub(super) const BRANCH_TARGETS: &str = "misses of the branch-target buffer";

/// What to call a behaviour that an event counts beside the wanted one, if it is only a side
/// effect. Another kind of access, or another level, is not.
pub(super) fn side_effect(other: &Behaviour, wanted: &Behaviour) -> Option<&'static str> {
    let (effect, theirs) = (other.effect(), wanted.effect());
    let is_a_cache = theirs.is_some_and(|effect| effect.structure.is_cache());
    let is_estimated = matches!(wanted.knowledge(), Knowledge::Capacity | Knowledge::Probability);
    if other.is_within(wanted) {
        return None;
    }
    match (effect, other.knowledge(), other.name()) {
        (Some(Effect { structure: Structure::Btb, .. }), ..) => {
            Some(if is_a_cache { WRONG_PATHS } else { BRANCH_TARGETS })
        }
        (Some(effect), ..) if is_a_cache && !effect.structure.is_cache() => Some(TABLE_WALKS),
        (Some(Effect { kind: Kind::Prefetch, .. }), ..) | (.., "prefetches") => {
            Some("software prefetches")
        }
        (Some(Effect { outcome: Outcome::Writeback, .. }), ..) if is_a_cache => Some("write-backs"),
        (.., "hardware_prefetches") => Some("hardware prefetches"),
        (_, Knowledge::Probability, _) if wanted.knowledge() != Knowledge::Probability => {
            Some(WRONG_PATHS)
        }
        (.., "aliased_loads" | "memory_order_violations") => Some("replayed loads"),
        (_, Knowledge::Nominal, _) => Some(WRONG_PATHS),
        (_, Knowledge::System, _) => Some("entries into the kernel"),
        (.., name) if is_estimated && ODD_ACCESSES.contains(&name) => {
            Some("some atomic, split or uncached accesses")
        }
        _ => None,
    }
}
