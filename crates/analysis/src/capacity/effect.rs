//! The parts of a capacity behaviour: `l2_store_misses` is a miss, in the L2, by a store.

use pmuscope_dataset::{Behaviour, Knowledge, Structure};

use super::traffic::Access;

/// The one total whose name does not follow the pattern.
const PAGE_WALKS: &str = "page_walks";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub structure: Structure,
    pub cause: Cause,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Demand(Access),
    Prefetch,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Hit,
    Miss,
    Fill,
    Writeback,
}

impl Effect {
    pub(crate) fn new(structure: Structure, cause: Cause, kind: Kind) -> Self {
        Self { structure, cause, kind }
    }

    pub(crate) fn miss(structure: Structure, access: Access) -> Self {
        Self::new(structure, Cause::Demand(access), Kind::Miss)
    }

    /// `None` for a behaviour that does not depend on a capacity.
    pub(crate) fn of(behaviour: &Behaviour) -> Option<Self> {
        use Structure::{Btb, Dtlb, Itlb, L0d, L1d, L1i, L2, L3, Stlb};
        if behaviour.knowledge() != Knowledge::Capacity {
            return None;
        }
        if behaviour.name() == PAGE_WALKS {
            return Some(Self::new(Stlb, Cause::Any, Kind::Miss));
        }
        let (structure, rest) = behaviour.name().split_once('_')?;
        let structure = [L0d, L1d, L1i, L2, L3, Dtlb, Itlb, Stlb, Btb]
            .into_iter()
            .find(|known| known.name() == structure)?;
        let (cause, kind) = match rest.split_once('_') {
            Some(("load", kind)) => (Cause::Demand(Access::Load), kind),
            Some(("store", kind)) => (Cause::Demand(Access::Store), kind),
            Some(("fetch", kind)) => (Cause::Demand(Access::Fetch), kind),
            Some(("prefetch", kind)) => (Cause::Prefetch, kind),
            Some(_) => return None,
            None if serves_only_fetches(structure) => (Cause::Demand(Access::Fetch), rest),
            None => (Cause::Any, rest),
        };
        let kinds = [Kind::Hit, Kind::Miss, Kind::Fill, Kind::Writeback];
        Some(Self::new(structure, cause, kinds.into_iter().find(|known| known.plural() == kind)?))
    }

    pub(crate) fn behaviour(self) -> Behaviour {
        let cause = match self.cause {
            Cause::Any if self.structure == Structure::Stlb => return Behaviour::new(PAGE_WALKS),
            _ if serves_only_fetches(self.structure) => "",
            Cause::Demand(Access::Load) => "load_",
            Cause::Demand(Access::Store) => "store_",
            Cause::Demand(Access::Fetch) => "fetch_",
            Cause::Prefetch => "prefetch_",
            Cause::Any => "",
        };
        Behaviour::new(&format!("{}_{cause}{}", self.structure, self.kind.plural()))
    }

    /// Whether it happens once for each load that misses some level. A hit in the L2 does.
    pub(crate) fn follows_load_misses(self) -> bool {
        match (self.cause, self.kind) {
            (Cause::Demand(Access::Load) | Cause::Any, Kind::Miss) | (_, Kind::Fill) => true,
            (Cause::Demand(Access::Load), Kind::Hit) => self.structure > Structure::L1d,
            _ => false,
        }
    }
}

impl Kind {
    fn plural(self) -> &'static str {
        match self {
            Self::Hit => "hits",
            Self::Miss => "misses",
            Self::Fill => "fills",
            Self::Writeback => "writebacks",
        }
    }
}

fn serves_only_fetches(structure: Structure) -> bool {
    matches!(structure, Structure::L1i | Structure::Itlb | Structure::Btb)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_capacity_behaviour_and_no_other_is_rebuilt_from_its_parts() {
        for behaviour in Behaviour::built_in().chain([Behaviour::new("l2_snoop_misses")]) {
            let expected =
                (behaviour.knowledge() == Knowledge::Capacity).then(|| behaviour.clone());
            assert_eq!(Effect::of(&behaviour).map(Effect::behaviour), expected);
        }
    }

    #[test]
    fn only_outer_hits_load_misses_and_fills_follow_load_misses() {
        let follows =
            |behaviour: &Behaviour| Effect::of(behaviour).is_some_and(Effect::follows_load_misses);
        let names: Vec<String> = Behaviour::built_in().filter(follows).map(String::from).collect();
        let expected = "l0d_load_misses l0d_fills l1d_misses l1d_load_misses l1d_fills l2_misses l2_load_hits \
                        l2_load_misses l3_misses l3_load_hits l3_load_misses dtlb_misses \
                        dtlb_load_misses page_walks stlb_load_hits stlb_load_misses";
        assert_eq!(names.join(" "), expected);
    }
}
