//! Machine code as text. The decoders share nothing with the generator, so they also check it.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use pmuscope_workloads::{Arch, Listing, Piece};
use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Operand};

/// Stands for bytes that the decoder does not know.
const UNKNOWN: &str = "(unknown)";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Instruction {
    pub offset: usize,
    /// Branch targets are offsets too.
    pub text: String,
    /// How often it retires in one pass through its listing.
    pub rate: f64,
}

pub(super) fn disassemble(arch: Arch, listing: &Listing) -> Vec<Instruction> {
    let mut code = Vec::new();
    for piece in &listing.pieces {
        let decoded = match arch {
            Arch::X86_64 => x86_64(piece),
            Arch::Aarch64 => aarch64(piece),
        };
        code.extend(decoded.into_iter().map(|(offset, text)| {
            let text = match text.split_once(' ') {
                Some((jump, _)) if piece.jumps_on => format!("{jump} <the next line>"),
                _ => text,
            };
            Instruction { offset, text, rate: piece.rate }
        }));
    }
    code
}

fn x86_64(piece: &Piece) -> Vec<(usize, String)> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    let decoder = Decoder::with_ip(64, &piece.bytes, piece.offset as u64, DecoderOptions::NONE);
    let describe = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        match instruction.is_invalid() {
            true => text += UNKNOWN,
            false => formatter.format(&instruction, &mut text),
        }
        (instruction.ip() as usize, text)
    };
    decoder.into_iter().map(describe).collect()
}

fn aarch64(piece: &Piece) -> Vec<(usize, String)> {
    let describe = |offset: usize, word: &[u8]| {
        let instruction = InstDecoder::default().decode(&mut U8Reader::new(word)).ok()?;
        let mut text = instruction.to_string();
        for operand in &instruction.operands {
            if let Operand::PCOffset(distance) = operand {
                let target = format!("{:#x}", offset as i64 + distance);
                text = text.replace(&operand.to_string(), &target);
            }
        }
        Some(text)
    };
    let words = (piece.offset..).step_by(4).zip(piece.bytes.chunks(4));
    words.map(|(at, word)| (at, describe(at, word).unwrap_or(UNKNOWN.to_owned()))).collect()
}

#[cfg(test)]
mod tests {
    use pmuscope_workloads::{Catalogue, Feature, Preset, Purpose, Target};

    use super::*;

    #[test]
    fn every_workload_has_a_purpose_and_shows_as_many_instructions_as_it_declares() {
        use Feature::*;
        for arch in [Arch::X86_64, Arch::Aarch64] {
            let mut target = Target::new(arch, Preset::Hardware);
            target.features.extend([Avx2, Avx512, Fma, Aes, Lse, HugePages]);
            for entry in Catalogue::new(&target).unwrap().entries() {
                let (row, listings) = (entry.workload(), entry.listings());
                assert!(Purpose::of(&row.family).is_some(), "{} has no purpose", row.family);
                let code: Vec<_> = listings.iter().flat_map(|l| disassemble(arch, l)).collect();
                assert!(code.iter().all(|line| line.text != UNKNOWN), "{arch} {}", row.name);
                // A signal's handler is not part of the loop, and a ring's lines repeat.
                if row.count("signals") == Some(0.0) && row.footprint.code_lines == Some(0) {
                    let shown: f64 = code.iter().map(|line| line.rate).sum();
                    let declared = row.count("instructions").unwrap() / entry.iterations() as f64;
                    assert!((shown - declared).abs() < 1e-3, "{arch} {}: {shown}", row.name);
                }
            }
        }
    }
}
