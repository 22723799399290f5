use crate::Behaviour;

/// One of the seven questions that nearly every user comes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Question {
    /// What is asked for, as a heading.
    pub title: &'static str,
    answers: &'static [&'static str],
}

impl Question {
    /// The seven, in the order of every summary.
    pub const SEVEN: [Self; 7] = [
        Self::new("L1 data-cache misses", &["l1d_load_misses", "l1d_misses", "l1d_fills"]),
        Self::new("L1 instruction-cache misses", &["l1i_misses"]),
        Self::new("L2 misses", &["l2_load_misses", "l2_misses"]),
        Self::new("Data-TLB misses", &["dtlb_load_misses", "dtlb_misses"]),
        Self::new("Instruction-TLB misses", &["itlb_misses"]),
        Self::new("Page walks", &["stlb_load_misses", "page_walks"]),
        Self::new("Branch mispredicts", &["mispredicts", "mispredicts_conditional"]),
    ];

    /// Asked only of a core that has an L3.
    pub const L3: Self = Self::new("L3 misses", &["l3_load_misses", "l3_misses"]);

    /// The seven, with the L3's after the L2's if there is one.
    pub fn all(has_l3: bool) -> impl Iterator<Item = Self> {
        let (caches, rest) = Self::SEVEN.split_at(3);
        caches.iter().copied().chain(has_l3.then_some(Self::L3)).chain(rest.iter().copied())
    }

    const fn new(title: &'static str, answers: &'static [&'static str]) -> Self {
        Self { title, answers }
    }

    /// The behaviours whose recipes answer it, the preferred one first.
    pub fn behaviours(self) -> impl Iterator<Item = Behaviour> + Clone {
        self.answers.iter().copied().map(Behaviour::new)
    }
}
