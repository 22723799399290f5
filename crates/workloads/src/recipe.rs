//! The one description of a workload, from which its code and its known counts both follow.

use pmuscope_dataset::Knowledge::{Nominal, Probability};
use pmuscope_dataset::{Behaviour, Footprint, Workload, param};

use crate::chain::Chain;
use crate::counts::{Counts, Kind};
use crate::program::Program;
use crate::program::op::{Op, Reg};
use crate::reordering::Reordering;
use crate::visit::{Visit, write_visits};
use crate::walk::Walk;
use crate::{Arch, Feature, isa};

/// The memory that [`DATA`](crate::program::op::DATA) points to.
#[derive(Clone, Debug, Default)]
pub enum Data {
    #[default]
    None,
    /// Each line holds the offset of the next, for `chains` chases in registers 0, 1 and so on.
    Chase { walk: Walk, chains: u64 },
    /// Addresses are computed in registers, and each iteration makes these visits.
    Visited { walk: Walk, visits: Vec<Visit> },
    /// Addresses are computed in registers, in an order that changes from lap to lap.
    Reordered { order: Reordering, visit: Visit },
    /// A packed footprint that the loop streams through in address order.
    Streamed(Walk),
    /// A footprint that only wrong paths touch.
    Speculated(Walk),
    /// A few pages for the operating system to fault in, drop and protect.
    Spare,
}

impl Data {
    pub(crate) fn walk(&self) -> Option<&Walk> {
        match self {
            Self::Chase { walk, .. } | Self::Visited { walk, .. } => Some(walk),
            Self::Streamed(walk) | Self::Speculated(walk) => Some(walk),
            Self::Reordered { order, .. } => Some(&order.walk),
            Self::None | Self::Spare => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Recipe {
    pub name: String,
    pub family: &'static str,
    pub params: Vec<(&'static str, String)>,
    /// A window runs the loop, and then the chain, for the same number of iterations.
    pub program: Option<Program>,
    pub chain: Option<Chain>,
    pub data: Data,
    /// How often an iteration does what the workload is about.
    pub occurrences: f64,
    /// Counts are exact for multiples of this many iterations.
    pub period: u64,
    pub needs: Option<Feature>,
    /// Whether calls and returns do not pair up, which a shadow stack forbids.
    pub unbalanced: bool,
    pub screening: bool,
}

impl Recipe {
    pub(crate) fn new(family: &'static str, variant: impl std::fmt::Display) -> Self {
        let name = format!("{family}-{variant}");
        Self { name, family, occurrences: 1.0, period: 1, ..Self::default() }
    }

    /// Sets the loop, which does the thing of interest `occurrences` times an iteration.
    pub(crate) fn looping(mut self, occurrences: u64, body: impl FnOnce(&mut Program)) -> Self {
        self.occurrences = occurrences as f64;
        self.program = Some(Program::looping(body));
        self
    }

    /// Sets a loop that is `times` copies of one thing.
    pub(crate) fn repeating(self, times: u64, write: impl FnMut(&mut Program, u64)) -> Self {
        self.looping(times, |p| p.repeat(times, write))
    }

    /// Sets a loop in which each load gives the address of the next, in `chains` chases at once.
    pub(crate) fn chasing(mut self, walk: Walk, chains: u64, loads: u64) -> Self {
        self.data = Data::Chase { walk, chains };
        self.param(param::CHAINS, chains).repeating(loads * chains, |p, load| {
            p.push(Op::Chase(Reg((load % chains) as usize)));
            p.declare(Kind::DataLoads, 1.0);
        })
    }

    /// Sets a loop that makes `visits`, as many as a multiple of the walk's regions.
    pub(crate) fn visiting(mut self, walk: Walk, visits: Vec<Visit>) -> Self {
        self = self.looping(visits.len() as u64, |p| write_visits(p, &walk, &visits));
        self.data = Data::Visited { walk, visits };
        self
    }

    /// Sets a loop whose order changes from lap to lap. Each plain load waits for the one before.
    pub(crate) fn reordering(mut self, order: Reordering, visit: Visit) -> Self {
        self.data = Data::Reordered { order, visit };
        self = self.param(param::ORDER, param::ORDER_CHANGING);
        if visit == Visit::LOAD {
            self.param(param::CHAINS, 1).looping(order.steps(), |p| order.write_chase(p))
        } else {
            self.looping(order.steps(), |p| order.write_visits(p, visit))
        }
    }

    pub(crate) fn jumping(mut self, chain: Chain) -> Self {
        self.occurrences = chain.lines_per_iteration as f64;
        self.chain = Some(chain);
        self
    }

    pub(crate) fn param(mut self, name: &'static str, value: impl ToString) -> Self {
        self.params.push((name, value.to_string()));
        self
    }

    pub(crate) fn needs(self, feature: impl Into<Option<Feature>>) -> Self {
        Self { needs: feature.into(), ..self }
    }

    pub(crate) fn unbalanced(self) -> Self {
        Self { unbalanced: true, ..self }
    }

    pub(crate) fn screening(self, screening: bool) -> Self {
        Self { screening, ..self }
    }

    pub fn is_on_huge_pages(&self) -> bool {
        self.needs == Some(Feature::HugePages)
    }

    /// What one iteration does.
    pub(crate) fn counts(&self, arch: Arch) -> Counts {
        use Kind::*;
        let mut counts = self.chain.map(|chain| chain.counts(arch)).unwrap_or_default();
        if let Some(program) = &self.program {
            counts += &isa::assemble(arch, program).counts;
        }
        let mut unknown = Vec::new();
        if counts.enters_kernel() {
            // The kernel's own work stirs all that is not counted exactly.
            let is_estimated =
                |name| matches!(Behaviour::new(name).knowledge(), Probability | Nominal);
            unknown.extend(Kind::BEHAVIOURS.iter().filter(|it| is_estimated(it.1)).map(|it| it.0));
        }
        // Past a mispredicted conditional or indirect branch, the processor runs the loop itself.
        if counts[ConditionalMispredicts] + counts[IndirectMispredicts] > 0.0 {
            unknown.push(WrongPathBranches);
            unknown.extend((counts[Loads] > 0.0).then_some(WrongPathLoads));
        }
        if counts[Atomics] + counts[StoreExclusives] > 0.0 {
            unknown.push(StoreForwards);
        }
        if arch == Arch::X86_64 {
            counts.forget(BCond);
            counts.forget(CbzTbz);
        }
        unknown.into_iter().for_each(|kind| counts.forget(kind));
        counts
    }

    /// The row of `workloads.csv` for a window that does `counts`.
    pub(crate) fn row(&self, counts: &Counts, line_size: u64) -> Workload {
        let mut row = Workload::new(&self.name, self.family);
        // Thirds and tenths of an iteration must still add up to whole numbers.
        let known = |kind| counts.known(kind).map(|count| (count * 1e6).round() / 1e6);
        for &(kind, name) in Kind::BEHAVIOURS {
            known(kind).into_iter().for_each(|count| row.set_count(name, count));
        }
        for (kind, name) in Kind::PARAMS {
            known(kind).into_iter().for_each(|count| row.set_param(name, count));
        }
        if counts[Kind::DependentOps] > 0.0 {
            row.set_param(param::DEPENDENT_OPS, counts[Kind::DependentOps]);
        }
        let data = self.data.walk().filter(|_| !matches!(self.data, Data::Speculated(_)));
        if let Some(walk) = data {
            row.set_param(param::PATTERN, param::PATTERN_RANDOM);
            row.set_param(param::STRIDE, walk.stride());
        }
        if let Some(chain) = &self.chain {
            row.set_param(param::JUMPS_PER_LINE, chain.jumps_per_line);
            row.set_param(param::BRANCH_SITES, chain.jumps_per_line * chain.walk.lines);
        }
        self.params.iter().for_each(|(name, value)| row.set_param(name, value));
        // A stream with gaps uses only some sets, and so takes the room of its whole span.
        let lines = |walk: &Walk| match self.data {
            Data::Streamed(_) => walk.span() / line_size,
            _ => walk.lines,
        };
        row.footprint = Footprint {
            data_lines: Some(data.map_or(0, lines)),
            data_pages: (!self.is_on_huge_pages()).then(|| data.map_or(0, Walk::pages)),
            code_lines: Some(self.chain.map_or(0, |chain| chain.walk.lines)),
            code_pages: Some(self.chain.map_or(0, |chain| chain.walk.pages())),
        };
        row
    }
}
