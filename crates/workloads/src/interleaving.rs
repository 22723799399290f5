//! Short patterns that mix loads and stores as evenly as chance would.
//!
//! Under LRU, an access evicts the line of the access some fixed number of steps before it. With
//! an ordinary repeating pattern, stores would then evict only clean lines, or only dirty ones. A
//! cyclic difference set overlaps itself equally at every shift, so no cache size is special.

use crate::walk::Walk;

/// A loop of `length` steps, some of which are marked.
#[derive(Clone, Copy)]
pub(crate) struct Interleaving {
    length: u64,
    marked: &'static [u64],
}

const SPARSE: [Interleaving; 2] = [
    Interleaving { length: 57, marked: &[0, 1, 3, 13, 32, 36, 43, 52] },
    Interleaving { length: 91, marked: &[0, 1, 3, 9, 27, 49, 56, 61, 77, 81] },
];
const EVEN: [Interleaving; 2] = [
    Interleaving { length: 15, marked: &[0, 1, 2, 4, 5, 8, 10] },
    Interleaving {
        length: 35,
        marked: &[0, 1, 3, 4, 7, 9, 11, 12, 13, 14, 16, 17, 21, 27, 28, 29, 33],
    },
];

impl Interleaving {
    /// About one step in eight, where a short pattern of that kind fits the walk.
    pub(crate) fn sparse(walk: &Walk) -> Self {
        Self::fitting(SPARSE, walk).unwrap_or_else(|| Self::even(walk))
    }

    /// About half of the steps.
    pub(crate) fn even(walk: &Walk) -> Self {
        Self::fitting(EVEN, walk).expect("a ladder's step has 1, 3, 5 or 7 regions")
    }

    /// Whether each step is marked.
    pub(crate) fn steps(self) -> impl Iterator<Item = bool> {
        (0..self.length).map(move |step| self.marked.contains(&step))
    }

    fn fitting(patterns: [Self; 2], walk: &Walk) -> Option<Self> {
        patterns.into_iter().find(|pattern| pattern.length.is_multiple_of(walk.regions()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_overlaps_itself_equally_at_every_shift() {
        for Interleaving { length, marked } in SPARSE.into_iter().chain(EVEN) {
            let overlap = |shift| {
                marked.iter().filter(|&step| marked.contains(&((step + shift) % length))).count()
            };
            assert!((2..length).all(|shift| overlap(shift) == overlap(1)), "{length} steps");
        }
    }
}
