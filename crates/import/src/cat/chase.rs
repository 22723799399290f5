//! What CAT's pointer chase does, in pmuscope's terms.

use pmuscope_dataset::{Workload, param};

use super::file::Pattern;

/// CAT prints events per access to six decimals. At this many accesses those are whole counts.
pub(super) const ACCESSES: f64 = 1e6;
/// On Ice Lake, prefetchers hide over half the L2 misses of a chase that is random within 16 pages,
/// and none within 256. Stream prefetchers follow a few dozen pages at once.
const PAGES_THAT_DEFEAT_PREFETCHERS: u64 = 64;
/// Random, but within so few pages that a prefetcher helps.
const PATTERN_LOCAL: &str = "local";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Read,
    /// CAT's writes load each element and store it back, so it is the load that misses.
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Chase {
    pub access: Access,
    pub pattern: Pattern,
    pub bytes: u64,
}

impl Chase {
    pub(super) fn workload(self, line_size: u64) -> Workload {
        let Pattern { pages_per_block, stride } = self.pattern;
        let (access, stores) = match self.access {
            Access::Read => ("reads", 0.0),
            Access::Update => ("writes", ACCESSES),
        };
        let order = self.order();
        let block = pages_per_block.map(|pages| format!("_ppb{pages}")).unwrap_or_default();
        let family = format!("{access}_{order}{block}_stride{stride}");
        let mut workload = Workload::new(format!("{family}.{}", self.bytes), family);
        workload.set_count("loads", ACCESSES);
        workload.set_count("stores", stores);
        workload.set_param(param::DATA_LOADS, ACCESSES);
        workload.set_param(param::DATA_STORES, 0);
        workload.set_param(param::DATA_UPDATES, stores);
        workload.set_param(param::PATTERN, order);
        workload.set_param(param::STRIDE, stride);
        workload.set_param("bytes", self.bytes);
        // A stride of two lines touches half the lines, but can use only half of each cache's sets,
        // so it overflows a cache at the same buffer size.
        workload.footprint.data_lines = Some(self.bytes.div_ceil(line_size));
        workload
    }

    fn order(self) -> &'static str {
        match self.pattern.pages_per_block {
            None => param::PATTERN_SEQUENTIAL,
            Some(pages) if pages < PAGES_THAT_DEFEAT_PREFETCHERS => PATTERN_LOCAL,
            Some(_) => param::PATTERN_RANDOM,
        }
    }
}

/// The limits of what these chases can show.
pub(super) fn notes(chases: &[Chase]) -> Vec<String> {
    let exercised = if chases.iter().any(|chase| chase.access == Access::Update) {
        "Only loads, and stores to the lines just loaded, were exercised: an event may also count \
        store misses, instruction fetches or other work that CAT's pointer chase never does."
    } else {
        "Only loads were exercised: an event may also count stores, instruction fetches or other \
        work that CAT's pointer chase never does."
    };
    let mut notes = vec![
        exercised.to_owned(),
        "CAT records events per access; the counts here are per million accesses.".to_owned(),
    ];
    if chases.iter().all(|chase| chase.order() != param::PATTERN_RANDOM) {
        notes.push(format!(
            "Prefetchers can follow every pattern in these files, so misses are unknown. Run CAT \
            with MAX_PPB of {PAGES_THAT_DEFEAT_PREFETCHERS} or more."
        ));
    }
    notes
}
