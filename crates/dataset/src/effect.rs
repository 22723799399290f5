//! The fields of a capacity behaviour: `l2_store_misses` is a miss, in the L2, by a store.

use crate::Structure;

/// What happens to one kind of access in one structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub structure: Structure,
    pub kind: Kind,
    pub outcome: Outcome,
}

/// An access that the program cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Fetch,
}

/// The kind of access that has an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Demand(Access),
    /// A software prefetch.
    Prefetch,
    /// The total over kinds.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Hit,
    Miss,
    Fill,
    Writeback,
}

impl Effect {
    pub fn miss(structure: Structure, access: Access) -> Self {
        Self { structure, kind: Kind::Demand(access), outcome: Outcome::Miss }
    }

    /// Whether it happens once for each load that misses some level. A hit in the L2 does.
    pub fn follows_load_misses(self) -> bool {
        match (self.kind, self.outcome) {
            (Kind::Demand(Access::Load) | Kind::Any, Outcome::Miss) | (_, Outcome::Fill) => true,
            (Kind::Demand(Access::Load), Outcome::Hit) => self.structure > Structure::L1d,
            _ => false,
        }
    }
}
