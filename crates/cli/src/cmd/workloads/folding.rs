//! Shortens the unrolled runs of a listing.

use super::disassembly::Instruction;

/// Two copies are shown, so that the reader sees what changes from one to the next.
const COPIES_SHOWN: usize = 2;
/// Hiding fewer instructions than this would save nothing.
const FEWEST_HIDDEN: usize = 6;
const LONGEST_COPY: usize = 48;

#[derive(Debug, PartialEq)]
pub(super) enum Row<'a> {
    Shown(&'a Instruction),
    /// The last `length` instructions follow so many more `times`.
    Folded {
        length: usize,
        times: usize,
        is_exact: bool,
    },
}

pub(super) fn fold(code: &[Instruction]) -> Vec<Row<'_>> {
    let shapes: Vec<_> = code.iter().map(shape).collect();
    let (mut rows, mut at) = (Vec::new(), 0);
    while at < code.len() {
        let further_copies = |length: usize| {
            let mut copies = shapes[at..].chunks_exact(length).peekable();
            let first = copies.peek().copied();
            copies.take_while(|copy| Some(*copy) == first).count().saturating_sub(COPIES_SHOWN)
        };
        let runs = (1..=LONGEST_COPY).rev().map(|length| (length, further_copies(length)));
        let runs = runs.filter(|(length, times)| *times > 1 && length * times >= FEWEST_HIDDEN);
        let Some((length, times)) = runs.max_by_key(|(length, times)| length * times) else {
            rows.push(Row::Shown(&code[at]));
            at += 1;
            continue;
        };
        let run = &code[at..][..length * (COPIES_SHOWN + times)];
        let is_exact = run.iter().zip(&run[length..]).all(|(one, next)| one.text == next.text);
        rows.extend(run[..length * COPIES_SHOWN].iter().map(Row::Shown));
        rows.push(Row::Folded { length, times, is_exact });
        at += run.len();
    }
    rows
}

/// What copies have in common: all but the choice of registers and numbers.
fn shape(instruction: &Instruction) -> (&str, Option<usize>, f64) {
    let mnemonic = instruction.text.split(' ').next().unwrap_or_default();
    // On x86-64 a load and a store are both `mov`, so the place of the address counts too.
    let address = instruction.text.split(',').position(|operand| operand.contains('['));
    (mnemonic, address, instruction.rate)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(texts: impl IntoIterator<Item = String>) -> Vec<Instruction> {
        let instruction = |(offset, text)| Instruction { offset, text, rate: 1.0 };
        texts.into_iter().enumerate().map(instruction).collect()
    }

    #[test]
    fn a_run_of_pairs_is_folded_and_what_follows_it_is_kept() {
        let pairs = (0..10).flat_map(|n| [format!("mov rax, [r14+{n}]"), "mov [r14], rax".into()]);
        let code = code(pairs.chain(["ret".to_owned()]));
        let rows = fold(&code);
        assert_eq!(rows[4], Row::Folded { length: 2, times: 8, is_exact: false });
        assert_eq!(rows[5..], [Row::Shown(&code[20])]);
    }

    #[test]
    fn folding_accounts_for_every_instruction() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let text = |_| if random.u8(..8) == 0 { "add" } else { "nop" }.to_owned();
            let code = code((0..60).map(text));
            let mut unfolded = Vec::new();
            for row in fold(&code) {
                match row {
                    Row::Shown(instruction) => unfolded.push(&instruction.text),
                    Row::Folded { length, times, .. } => {
                        unfolded.extend(unfolded[unfolded.len() - length..].repeat(times));
                    }
                }
            }
            assert!(code.iter().map(|instruction| &instruction.text).eq(unfolded));
        }
    }
}
