//! The work between two disturbances. Its counts need not be known, only always the same.

use std::hint::black_box;

/// With all the slots, a run is long enough for timer interrupts to land inside it.
const STEPS: usize = 512;

/// Loads, stores, branches of every kind, calls, arithmetic and floating point.
///
/// It has no atomics: where they are a loop of exclusives, an interrupt makes the loop repeat.
#[inline(never)]
pub(super) fn mixture() -> u64 {
    let operations: [fn(u64) -> u64; 2] = black_box([multiply, divide]);
    let mut table = black_box([0_u64; 64]);
    let mut lanes = black_box([1.0_f32; 4]);
    let mut state: u64 = black_box(1);
    for _ in 0..STEPS {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let cell = &mut table[(state >> 58) as usize];
        *cell = operations[(state >> 57) as usize & 1](*cell ^ state);
        if state >> 56 & 1 == 1 {
            lanes = black_box(lanes).map(|lane| lane * 0.5 + 1.0);
        }
    }
    black_box((&table, &lanes));
    state
}

fn multiply(value: u64) -> u64 {
    value.wrapping_mul(value | 1)
}

fn divide(value: u64) -> u64 {
    value / (value >> 40 | 1)
}
