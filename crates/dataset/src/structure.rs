use serde::{Deserialize, Serialize};

/// A cache, TLB or branch-target buffer whose capacity can be measured.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Structure {
    /// A small data cache in front of the L1, on a core with four data levels.
    L0d,
    /// The L1 data cache.
    L1d,
    /// The L1 instruction cache.
    L1i,
    /// The second-level cache.
    L2,
    /// The third-level cache.
    L3,
    /// The first-level data TLB.
    Dtlb,
    /// The first-level instruction TLB.
    Itlb,
    /// The second-level TLB.
    Stlb,
    /// A first-level TLB that serves only stores.
    DtlbStore,
    /// A second-level TLB that serves only instruction fetches.
    StlbFetch,
    /// The branch-target buffer.
    Btb,
}

impl Structure {
    /// Its name in `dataset.json` and `geometry.csv`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it holds lines of memory, and not entries.
    pub fn is_cache(self) -> bool {
        matches!(self, Self::L0d | Self::L1d | Self::L1i | Self::L2 | Self::L3)
    }

    /// The unit of its capacity.
    pub fn unit(self) -> &'static str {
        if self.is_cache() { "bytes" } else { "entries" }
    }

    /// A capacity as people write it: "48 KiB" or "64 entries".
    pub fn describe(self, capacity: u64) -> String {
        if !self.is_cache() {
            return format!("{capacity} entries");
        }
        let (scale, unit) = if capacity < 1 << 20 { (1 << 10, "KiB") } else { (1 << 20, "MiB") };
        format!("{} {unit}", (capacity as f64 / f64::from(scale) * 100.0).round() / 100.0)
    }
}
