//! Every other kind of access, on a few footprints for each level of the memory hierarchy.
//!
//! An event for misses would equal any kind of access that only ever missed, so each kind both
//! hits and misses. Pairs of these families differ in one thing only:
//!
//! - updates and a mix of loads and stores tell write-backs from store misses;
//! - several loads to a line tell missing loads from line fills;
//! - parallel chases tell misses from the cycles spent waiting for them;
//! - streams in address order tell demand from prefetch.

use pmuscope_dataset::param;

use super::data_ladders::stream;
use super::draft::Draft;
use crate::counts::Kind;
use crate::interleaving::Interleaving;
use crate::program::op::{Access, Alu, DATA, Op, T0, WALK, Width};
use crate::recipe::{Data, Recipe};
use crate::scale::steps;
use crate::visit::Visit;
use crate::walk::{Layout, Walk};
use crate::{Arch, Feature, Preset};

pub(super) fn add(draft: &mut Draft) {
    let target = draft.target;
    let plateaus = draft.data.plateaus();
    let lse = draft.on(Arch::Aarch64, Feature::Lse);
    let words = target.line_size / 8;
    for (level, plateau) in plateaus.iter().enumerate() {
        // Other families already hit the L1 cache with most kinds of access.
        for (index, &lines) in plateau.iter().enumerate().take(if level == 0 { 1 } else { 3 }) {
            let walk = Walk::packed(target, lines);
            let screening = index == 0 && level + 1 == plateaus.len();
            draft.add(stream("update", walk, Visit::Update));
            draft.add(mix(walk).screening(screening));
            let vector = [Access::LoadVector, Access::StoreVector][(level + index) % 2];
            draft.add(stream("simd-packed", walk, Visit::Once(vector(Width::V128))));
            draft.add(stream("atomic-packed", walk, Visit::Once(Access::AtomicAdd)).needs(lse));
            let prefetch = stream("prefetch-packed", walk, Visit::Once(Access::Prefetch));
            draft.add(prefetch.screening(screening));
            let chains = [8, 4, 8][index].min(lines);
            draft.add(Recipe::new("load-parallel", lines).chasing(walk, chains, 1 + index as u64));
            let loads = [4, 2, 8][index].min(words);
            let several = stream("load-several", walk, Visit::Loads(loads));
            draft.add(several.param(param::LOADS_PER_LINE, loads));
            draft.add(sequential(draft, lines, target.line_size).screening(screening));
        }
    }
    add_paged(draft);
    if let Some(&lines) = plateaus.get(1).and_then(|plateau| plateau.last()) {
        for stride in [8, 16, 32, 128, 256].into_iter().filter(|&bytes| bytes != target.line_size) {
            draft.add(sequential(draft, lines, stride));
        }
    }
    add_non_temporal(draft, &plateaus[0]);
}

fn add_non_temporal(draft: &mut Draft, footprints: &[u64]) {
    let target = draft.target;
    if draft.is_arm() && target.preset == Preset::Valgrind {
        let note = "Non-temporal workloads were skipped: Valgrind cannot decode LDNP and STNP.";
        return draft.notes.push(note.to_owned());
    }
    for &lines in footprints {
        let loads =
            ("non-temporal-load", Access::LoadNonTemporal, draft.on(Arch::X86_64, Feature::Avx2));
        for (family, access, feature) in
            [loads, ("non-temporal-store", Access::StoreNonTemporal, None)]
        {
            let recipe = stream(family, Walk::packed(target, lines), Visit::Once(access));
            let recipe = recipe.param(param::PATTERN, param::PATTERN_NON_TEMPORAL);
            draft.add(recipe.needs(feature).screening(lines == footprints[0]));
        }
    }
}

/// Accesses that miss each level of TLB.
fn add_paged(draft: &mut Draft) {
    let ([first, second], most) = (draft.data.tlbs, draft.data.most_pages);
    let (target, layout) = (draft.target, draft.data.staggered);
    let paged = |family, pages, access| {
        stream(family, Walk::new(target, layout, pages), Visit::Once(access))
    };
    for pages in steps(first.high * 3 / 2, most.min(second.low / 2)).take(3) {
        draft.add(paged("prefetch-paged", pages, Access::Prefetch));
    }
    let far: Vec<_> = steps(second.high * 3 / 2, most).take(3).collect();
    let others = [
        ("simd-paged", Access::LoadVector(Width::V128), None),
        ("simd-paged", Access::StoreVector(Width::V128), None),
        ("atomic-paged", Access::AtomicAdd, draft.on(Arch::Aarch64, Feature::Lse)),
    ];
    for (&pages, (family, access, feature)) in far.iter().zip(others) {
        draft.add(paged("prefetch-paged", pages, Access::Prefetch).screening(pages == far[0]));
        draft.add(paged(family, pages, access).needs(feature));
    }
}

/// Mostly loads, which then do most of the evicting of the lines that the stores made dirty.
fn mix(walk: Walk) -> Recipe {
    let visit = |is_store| if is_store { Visit::STORE } else { Visit::LOAD };
    let visits = Interleaving::sparse(&walk).steps().map(visit).collect();
    let mut recipe = Recipe::new("load-store-mix", walk.lines).visiting(walk, visits);
    recipe.occurrences /= 2.0;
    recipe
}

/// Loads `stride` bytes apart, in address order, over a span of `lines`.
fn sequential(draft: &Draft, lines: u64, stride: u64) -> Recipe {
    let line = draft.target.line_size;
    let step = stride.max(line);
    let walk = Walk::new(draft.target, Layout::Strided(step), (lines * line / step).max(1));
    let visits = (1..=8).rfind(|&visits| walk.lines.is_multiple_of(visits)).unwrap_or(1);
    let (family, variant) =
        if stride == line { ("load-sequential", lines) } else { ("load-stride", stride) };
    let recipe = Recipe::new(family, variant).looping(visits, |p| {
        p.push(Op::Alu(Alu::Add, T0, DATA, WALK.into()));
        p.repeat(visits * step / stride, |p, load| {
            p.push(Op::Memory(Access::Load, T0, (load * stride) as i32));
        });
        p.declare(Kind::DataLoads, visits as f64);
        p.alu(Alu::Add, WALK, visits * step);
        p.push(Op::Wrap(WALK, walk.span().into()));
    });
    Recipe { data: Data::Streamed(walk), ..recipe }
        .param(param::PATTERN, param::PATTERN_SEQUENTIAL)
        .param(param::STRIDE, stride)
        .param(param::LOADS_PER_LINE, step / stride)
}
