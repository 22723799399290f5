//! Turns a [`Program`] into machine code, and tallies each instruction as it is emitted.
//!
//! Code and counts come from the same pass, so they cannot drift apart.

// `dynasm!` calls `into` on every register number.
#![allow(clippy::useless_conversion)]

mod aarch64;
mod code;
mod x86_64;

pub use self::code::Assembled;
use self::code::Code;
use crate::Arch;
use crate::program::Program;
use crate::program::op::{COUNT, DATA, HOT};

pub fn assemble(arch: Arch, program: &Program) -> Assembled {
    match arch {
        Arch::X86_64 => Code::assemble(program, x86_64::TRAP_BYTE, x86_64::lower),
        Arch::Aarch64 => Code::assemble(program, aarch64::TRAP_BYTE, aarch64::lower),
    }
}

/// Aims the `Op::JumpOut` at the start of `code` at a target `distance` bytes from that start.
#[inline]
pub(crate) fn aim_jump(arch: Arch, code: &mut [u8], distance: i64) {
    match arch {
        Arch::X86_64 => code[1..5].copy_from_slice(&(distance as i32 - 5).to_le_bytes()),
        Arch::Aarch64 => {
            let branch = 0x1400_0000 | ((distance / 4) as u32 & 0x03ff_ffff);
            code[..4].copy_from_slice(&branch.to_le_bytes());
        }
    }
}

/// The names of the registers that hold the footprint, the hot lines and the iterations left.
pub(crate) fn role_registers(arch: Arch) -> [String; 3] {
    [DATA, HOT, COUNT].map(|reg| match arch {
        Arch::X86_64 => format!("r{}", x86_64::number(reg)),
        Arch::Aarch64 => format!("x{}", aarch64::number(reg)),
    })
}

/// How far a direct jump can go.
pub(crate) fn jump_range(arch: Arch) -> u64 {
    match arch {
        Arch::X86_64 => 1 << 31,
        Arch::Aarch64 => 1 << 27,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Arch::{Aarch64, X86_64};
    use crate::program::op::Float::*;
    use crate::program::op::Precision::*;
    use crate::program::op::Width::*;
    use crate::program::op::{Access, Op};

    #[test]
    fn directly_encoded_instructions_match_the_gnu_assembler() {
        let float = |operation, precision, width| Op::Float(operation, precision, width, 3);
        #[rustfmt::skip]
        let cases = [
            (X86_64, float(Add, Single, Scalar), "f3410f58de", "addss xmm3, xmm14"),
            (X86_64, float(Divide, Double, Scalar), "f2410f5edf", "divsd xmm3, xmm15"),
            (X86_64, float(Multiply, Single, V128), "410f59de", "mulps xmm3, xmm14"),
            (X86_64, float(Add, Double, V128), "66410f58de", "addpd xmm3, xmm14"),
            (X86_64, float(Fma, Single, Scalar), "c4c261b9de", "vfmadd231ss xmm3, xmm3, xmm14"),
            (X86_64, float(Fma, Double, V128), "c4c2e1b8de", "vfmadd231pd xmm3, xmm3, xmm14"),
            (X86_64, float(Multiply, Double, V256), "c4c16559de", "vmulpd ymm3, ymm3, ymm14"),
            (X86_64, float(Fma, Single, V256), "c4c265b8de", "vfmadd231ps ymm3, ymm3, ymm14"),
            (X86_64, float(Add, Single, V512), "62d1644858de", "vaddps zmm3, zmm3, zmm14"),
            (X86_64, float(Multiply, Double, V512), "62d1e54859de", "vmulpd zmm3, zmm3, zmm14"),
            (X86_64, float(Fma, Double, V512), "62d2e548b8de", "vfmadd231pd zmm3, zmm3, zmm14"),
            (Aarch64, float(Add, Single, Scalar), "732a3e1e", "fadd s19, s19, s30"),
            (Aarch64, float(Multiply, Double, Scalar), "730a7e1e", "fmul d19, d19, d30"),
            (Aarch64, float(Divide, Single, Scalar), "731a3f1e", "fdiv s19, s19, s31"),
            (Aarch64, float(Fma, Double, Scalar), "734e5e1f", "fmadd d19, d19, d30, d19"),
            (Aarch64, float(Add, Double, V128), "73d67e4e", "fadd v19.2d, v19.2d, v30.2d"),
            (Aarch64, float(Multiply, Single, V128), "73de3e6e", "fmul v19.4s, v19.4s, v30.4s"),
            (Aarch64, float(Divide, Double, V128), "73fe7f6e", "fdiv v19.2d, v19.2d, v31.2d"),
            (Aarch64, float(Fma, Single, V128), "73ce3e4e", "fmla v19.4s, v19.4s, v30.4s"),
            (Aarch64, Op::Memory(Access::Prefetch, HOT, 1088), "802282f9", "prfm pldl1keep, [x20, 1088]"),
            (Aarch64, Op::Memory(Access::Flush, HOT, 0), "347e0bd5", "dc civac, x20"),
        ];
        for (arch, op, expected, instruction) in cases {
            let bytes = assemble(arch, &Program::fragment(|p| p.push(op))).bytes;
            let hex: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            assert_eq!(hex.concat(), expected, "{instruction}");
        }
    }
}
