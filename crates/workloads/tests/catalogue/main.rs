//! What catalogues declare, for machines of either architecture. Nothing is run.

mod cores;
mod documented;
mod identifiability;
mod silicon;

use std::collections::BTreeSet;

use pmuscope_dataset::Structure::{Dtlb, Itlb, L1d, L1i, L2, L3, Stlb};
use pmuscope_dataset::{Behaviour, Knowledge, Workload};
use pmuscope_workloads::{Arch, Catalogue, Error, Feature, Preset, Target};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

const FEATURES: [Feature; 6] =
    [Feature::Avx2, Feature::Avx512, Feature::Fma, Feature::Aes, Feature::Lse, Feature::HugePages];

fn rows(target: &Target) -> Vec<Workload> {
    Catalogue::new(target).unwrap().entries().iter().map(|entry| entry.workload().clone()).collect()
}

prop_compose! {
    /// Includes machines that misreport wildly, such as an L2 that is smaller than the L1.
    fn any_target()(
        arch in select(vec![Arch::X86_64, Arch::Aarch64]),
        preset in select(vec![Preset::Hardware, Preset::Valgrind, Preset::Tiny]),
        page_size in select(vec![4096, 16384, 65536]),
        line_size in select(vec![32, 64, 128, 256]),
        features in subsequence(FEATURES.to_vec(), 0..=6),
        structures in subsequence(vec![L1d, L1i, L2, L3, Dtlb, Itlb, Stlb], 0..=7),
        sizes in prop::collection::vec((1..16_u64, 0..28_u32), 7),
        memory in 10..22_u32,
        seed: u64,
    ) -> Target {
        let mut target = Target::new(arch, preset);
        (target.page_size, target.line_size, target.seed) = (page_size, line_size, seed);
        target.features = features.into_iter().collect();
        let sizes = sizes.into_iter().map(|(odd, bits)| odd << bits);
        target.reported = structures.into_iter().zip(sizes).collect();
        target.memory_limit = page_size << memory;
        target
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        max_shrink_iters: 0,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_machine_gets_a_consistent_catalogue_within_its_memory(target in any_target()) {
        let vocabulary: BTreeSet<_> = Behaviour::built_in().collect();
        let kinds = |wanted| vocabulary.iter().filter(move |b| b.knowledge() == wanted);
        let whole_numbers: Vec<_> = kinds(Knowledge::Exact).chain(kinds(Knowledge::System)).collect();
        let sums: Vec<_> = whole_numbers.iter().map(|whole| (whole, whole.parts())).collect();
        let mut names = BTreeSet::new();
        for row in rows(&target) {
            let count = |behaviour: &Behaviour| row.count(behaviour.name());
            prop_assert!(names.insert(row.name.clone()), "{} is there twice", row.name);
            prop_assert!(row.known.keys().all(|name| vocabulary.contains(name)), "{}", row.name);
            for (whole, parts) in &sums {
                prop_assert!(count(whole).is_none_or(|n| n.fract() == 0.0), "{} {whole}", row.name);
                if let Some(sum) = parts.iter().map(count).sum::<Option<f64>>().filter(|_| !parts.is_empty()) {
                    prop_assert_eq!(count(whole), Some(sum), "{} {}", row.name, whole);
                }
            }
            let pages = row.footprint.data_pages.unwrap_or(0) + row.footprint.code_pages.unwrap();
            prop_assert!(pages * target.page_size <= target.memory_limit, "{}", row.name);
        }
    }
}

#[test]
fn a_catalogue_depends_only_on_its_target() {
    let mut target = Target::new(Arch::Aarch64, Preset::Tiny);
    let first = rows(&target);
    assert_eq!(first, rows(&target));
    target.seed += 1;
    let changed = first.iter().zip(rows(&target)).filter(|(before, after)| *before != after);
    assert!(changed.filter(|(before, _)| before.is_confirmation()).count() >= 20);
}

#[test]
fn valgrind_ladders_bracket_every_size_from_half_to_one_and_a_half_times_the_stated() {
    for page_size in [4096, 16384] {
        let mut target = Target::new(Arch::Aarch64, Preset::Valgrind);
        target.page_size = page_size;
        let workloads = rows(&target);
        let stated = [(L1d, 512), (L1i, 512), (L2, 16384), (Dtlb, 64), (Itlb, 64), (Stlb, 1536)];
        for (structure, size) in stated {
            for eighths in 4..=12 {
                identifiability::assert_brackets(
                    &workloads,
                    structure,
                    size * eighths / 8,
                    "Valgrind",
                );
            }
        }
    }
}

#[test]
fn what_a_machine_lacks_is_skipped_with_a_note() {
    let mut target = Target::new(Arch::X86_64, Preset::Hardware);
    let plain = Catalogue::new(&target).unwrap();
    assert!(plain.get("fp-512-single-add").is_none());
    assert!(plain.notes().iter().any(|note| note.contains("AVX-512") && note.contains("fp-512")));
    target.features = FEATURES.into();
    let full = Catalogue::new(&target).unwrap();
    assert!(full.get("fp-512-single-add").is_some());
    assert_eq!(full.notes(), [] as [&str; 0]);
    target.memory_limit = 16 << 20;
    let short = Catalogue::new(&target).unwrap();
    assert!(short.notes().iter().any(|note| note.starts_with("Footprints stop at 8 MiB")));
}

#[test]
fn non_temporal_pairs_are_left_out_only_where_valgrind_would_die_of_them() {
    for (arch, preset, is_skipped) in [
        (Arch::Aarch64, Preset::Valgrind, true),
        (Arch::Aarch64, Preset::Tiny, false),
        (Arch::X86_64, Preset::Valgrind, false),
    ] {
        let catalogue = Catalogue::new(&Target::new(arch, preset)).unwrap();
        let mut rows = catalogue.entries().iter().map(|entry| entry.workload());
        assert_eq!(rows.all(|row| !row.family.starts_with("non-temporal")), is_skipped);
        assert_eq!(catalogue.notes().iter().any(|note| note.contains("LDNP")), is_skipped);
    }
}

#[test]
fn an_impossible_machine_is_an_error() {
    let changes: [fn(&mut Target); 4] = [
        |target| target.page_size = 5000,
        |target| target.line_size = 0,
        |target| target.memory_limit = 1,
        |target| _ = target.reported.insert(L2, 0),
    ];
    for change in changes {
        let mut target = Target::new(Arch::X86_64, Preset::Hardware);
        change(&mut target);
        assert!(matches!(Catalogue::new(&target), Err(Error::InvalidTarget(_))));
    }
}
