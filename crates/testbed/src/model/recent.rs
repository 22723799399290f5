use std::collections::BTreeSet;

/// What the load and store unit remembers from one access to the next.
#[derive(Default)]
pub(super) struct Recent {
    pub fetched_line: u64,
    /// The latest store's address and length.
    pub store: (u64, u32),
    /// The latest line to miss, and when it comes.
    pub fill: (u64, u64),
    /// The pages that will fault.
    pub discarded: BTreeSet<u64>,
}
