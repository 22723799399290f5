//! The interpreter and the declared counts come from one description by two different ways.

use pmuscope_testbed::trace::{Access, Branch, Effect, Instruction, Processor, Traced, WrongPath};
use pmuscope_workloads::{Arch, Catalogue, Feature, Preset, Target};

const BEHAVIOURS: [&str; 6] =
    ["instructions", "loads", "stores", "branches_taken", "branches_conditional", "syscalls"];

#[derive(Default)]
struct Counter([u64; BEHAVIOURS.len()]);

impl Processor for Counter {
    fn retire(&mut self, instruction: &Instruction) -> Option<WrongPath> {
        let effect = instruction.effect;
        let others = [
            matches!(effect, Effect::Memory(Access::Load, ..)),
            matches!(effect, Effect::Memory(Access::Store | Access::NonTemporalStore, ..)),
            matches!(effect, Effect::Branch(_, _, true)),
            matches!(effect, Effect::Branch(Branch::Conditional, ..)),
            matches!(effect, Effect::System(_)),
        ];
        self.0[0] += u64::from(instruction.count);
        self.0[1..].iter_mut().zip(others).for_each(|(count, is_one)| *count += u64::from(is_one));
        None
    }

    fn speculate(&mut self, _: &Instruction) {
        unreachable!("it never guesses");
    }
}

#[test]
fn a_traced_window_does_what_its_row_declares_on_both_architectures() {
    for arch in [Arch::X86_64, Arch::Aarch64] {
        let mut target = Target::new(arch, Preset::Tiny);
        target.features.extend([Feature::Avx2, Feature::Fma, Feature::Aes, Feature::Lse]);
        for entry in Catalogue::new(&target).unwrap().entries() {
            let mut traced = Traced::new(entry);
            traced.warm(&mut Counter::default());
            let [short, long] = [1, 2].map(|times| {
                let mut counter = Counter::default();
                traced.run(times * entry.iterations(), &mut counter);
                counter.0
            });
            for (index, behaviour) in BEHAVIOURS.into_iter().enumerate() {
                if let Some(declared) = entry.workload().count(behaviour) {
                    let traced = (long[index] - short[index]) as f64;
                    assert_eq!(traced, declared, "{behaviour} of {} on {arch}", entry.name());
                }
            }
        }
    }
}
