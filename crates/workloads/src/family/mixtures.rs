//! Seeded random mixtures of the other workloads, which the analysis predicts but never fits.
//!
//! Every total footprint is kept clear of every knee, so that each miss count is known.

use fastrand::Rng;
use pmuscope_dataset::param;

use super::draft::Draft;
use super::{atomics, branches, splits, unaligned};
use crate::chain::Chain;
use crate::interleaving::Interleaving;
use crate::program::op::{
    Access, Alu, COUNT, Float, INT_VECTORS, Op, Precision, V0, Vector, Width,
};
use crate::program::{Program, hot};
use crate::recipe::{Data, Recipe};
use crate::scale::{Hierarchy, steps};
use crate::visit::{Visit, write_visits};
use crate::walk::Walk;
use crate::{Feature, Preset};

const MIXTURES: u64 = 24;

/// The lines and pages of the loop, its stack and its hot data, which count towards a footprint.
const OWN_LINES: u64 = 40;
const OWN_PAGES: u64 = 3;

pub(super) fn add(draft: &mut Draft) {
    let data = clear_walks(draft, &draft.data);
    let mut code = clear_walks(draft, &draft.code);
    // Generating a chain that outgrows a third level of cache takes too long.
    code.retain(|group| group[0].lines <= 4 * draft.code.caches[1].high);
    for index in 0..MIXTURES {
        let mut rng = Rng::with_seed(draft.target.seed.wrapping_mul(MIXTURES).wrapping_add(index));
        let mut recipe = Recipe::new("mixture", index).param(param::ROLE, param::ROLE_CONFIRMATION);
        // Mispredicts never meet a data footprint: a wrong path would fetch its lines early.
        let turn = index as usize / 4;
        let (walk, chain, is_random) = match index % 4 {
            0 => (None, pick(&code, turn, &mut rng), true),
            1 => (pick(&data, turn, &mut rng), None, false),
            2 => (pick(&data, turn + 3, &mut rng), None, false),
            _ if turn.is_multiple_of(2) => (None, None, true),
            _ => {
                let (walk, chain) = sharing(draft, &data, &code, &mut rng);
                (walk, chain, false)
            }
        };
        let visits = walk.map(|walk| random_visits(&walk, &mut rng)).unwrap_or_default();
        recipe = recipe.looping(2, |p| {
            walk.iter().for_each(|walk| write_visits(p, walk, &visits));
            write_arithmetic(p, &mut rng);
            write_accesses(draft, p, &mut rng);
            write_control(p, &mut rng);
            if is_random {
                let period = draft.branch_period();
                p.random_branch(period * rng.u64(15..=17) / 32, period);
                p.indirect(rng.bool(), 2 << rng.u32(..3));
            }
        });
        let least = if draft.target.preset == Preset::Tiny { 6.0 } else { 2.0 };
        recipe.occurrences = (visits.len() as f64 / 3.0).max(least);
        recipe.period = if is_random { draft.branch_period() } else { 1 };
        recipe.chain = chain.map(|walk| Chain::new(draft.target, walk, 1));
        recipe.data = walk.map_or(Data::None, |walk| Data::Visited { walk, visits });
        draft.add(recipe);
    }
}

/// The footprints that miss something and are clear of every knee, grouped by what they miss.
fn clear_walks(draft: &Draft, hierarchy: &Hierarchy) -> Vec<Vec<Walk>> {
    let packed = steps(4, hierarchy.most_lines).map(|lines| Walk::packed(draft.target, lines));
    let paged = steps(4, hierarchy.most_pages)
        .map(|pages| Walk::new(draft.target, hierarchy.staggered, pages));
    let mut walks: Vec<_> = packed.chain(paged).filter(|walk| is_clear(hierarchy, walk)).collect();
    walks.sort_by_key(|walk| hierarchy.outgrown(walk));
    let groups = walks.chunk_by(|a, b| hierarchy.outgrown(a) == hierarchy.outgrown(b));
    groups.filter(|group| hierarchy.outgrown(&group[0]) != (0, 0)).map(<[_]>::to_vec).collect()
}

fn is_clear(hierarchy: &Hierarchy, walk: &Walk) -> bool {
    let clears = |knees: &[crate::scale::Knee], size: u64, own: u64| {
        knees.iter().all(|knee| (size + own) * 5 <= knee.low * 9 / 2 || size * 2 >= knee.high * 3)
    };
    clears(&hierarchy.caches, walk.lines, OWN_LINES)
        && clears(&hierarchy.tlbs, walk.pages(), OWN_PAGES)
}

/// One of the smallest walks of a group. Successive turns go through all the groups.
fn pick(groups: &[Vec<Walk>], turn: usize, rng: &mut Rng) -> Option<Walk> {
    let group = groups.get(turn.checked_rem(groups.len())?)?;
    Some(group[rng.usize(..group.len().min(3))])
}

/// A data and a code footprint that fit the shared cache and the shared TLB together.
fn sharing(
    draft: &Draft,
    data: &[Vec<Walk>],
    code: &[Vec<Walk>],
    rng: &mut Rng,
) -> (Option<Walk>, Option<Walk>) {
    let (cache, tlb) = (draft.data.caches[1], draft.data.tlbs[1]);
    let mut small = |groups: &[Vec<Walk>]| {
        let is_small = |walk: &&Walk| walk.lines * 3 <= cache.low && walk.pages() * 3 <= tlb.low;
        let walks: Vec<_> = groups.iter().flatten().filter(is_small).copied().collect();
        rng.choice(walks)
    };
    (small(data), small(code))
}

/// Visits that dirty no line, every line, or an even mix, so that write-backs can be predicted.
fn random_visits(walk: &Walk, rng: &mut Rng) -> Vec<Visit> {
    let vectors = [Access::LoadVector, Access::StoreVector].map(|access| access(Width::V128));
    let loads = [Visit::LOAD, Visit::LOAD, Visit::Once(vectors[0])];
    let stores = [Visit::STORE, Visit::STORE, Visit::Once(vectors[1])];
    let length = 5_u64.next_multiple_of(walk.regions());
    match rng.u8(..5) {
        0 => (0..length).map(|_| loads[rng.usize(..3)]).collect(),
        1 => (0..length)
            .map(|step| if step % 3 == 0 { Visit::Update } else { Visit::STORE })
            .collect(),
        _ => {
            let marked = rng.bool();
            let kinds = |is_marked| if is_marked == marked { stores } else { loads };
            Interleaving::even(walk)
                .steps()
                .map(|is_marked| kinds(is_marked)[rng.usize(..3)])
                .collect()
        }
    }
}

/// Up to `most` copies, and none at all in about half of the mixtures.
fn some(rng: &mut Rng, most: u64) -> u64 {
    if rng.bool() { rng.u64(1..=most) } else { 0 }
}

fn write_arithmetic(p: &mut Program, rng: &mut Rng) {
    p.repeat(some(rng, 12), |p, _| p.push(Op::Nop));
    for (alu, most) in [(Alu::Xor, 12), (Alu::Multiply, 4), (Alu::Divide, 1)] {
        p.repeat(some(rng, most), |p, _| p.alu(alu, V0, COUNT));
    }
    for float in [Float::Add, Float::Multiply] {
        let precision = if rng.bool() { Precision::Single } else { Precision::Double };
        let width = if rng.bool() { Width::Scalar } else { Width::V128 };
        p.repeat(some(rng, 6), |p, reg| p.push(Op::Float(float, precision, width, reg as u8)));
    }
    p.repeat(some(rng, 4), |p, reg| p.push(Op::Vector(Vector::Add, INT_VECTORS + reg as u8)));
}

fn write_accesses(draft: &Draft, p: &mut Program, rng: &mut Rng) {
    let vectors = [Access::LoadVector, Access::StoreVector].map(|access| access(Width::V128));
    for access in [Access::Load, Access::Store, Access::Prefetch].into_iter().chain(vectors) {
        p.repeat(some(rng, 6), |p, index| p.hit(access, index % 2));
    }
    if rng.u8(..4) == 0 {
        splits::write(p, Access::Load, hot::LINE_END, rng.u64(1..4));
    }
    for access in [Access::Load, Access::Store] {
        if rng.u8(..3) == 0 {
            unaligned::write(p, access, rng.u64(1..=2));
        }
    }
    if rng.u8(..3) == 0 && (!draft.is_arm() || draft.has(Feature::Lse)) {
        atomics::write_adds(p, rng.u64(1..3));
    }
    if rng.u8(..5) == 0 {
        p.push(Op::Barrier);
    }
}

fn write_control(p: &mut Program, rng: &mut Rng) {
    for taken in [true, false] {
        branches::write_fixed(p, taken, some(rng, 3));
    }
    p.repeat(some(rng, 3), |p, _| p.jump());
    p.repeat(some(rng, 2), |p, _| p.calls(1));
    p.repeat(some(rng, 1), |p, _| p.indirect(false, 1));
}
