//! The guest's only file system: one tiny `/init` in a cpio archive.
//!
//! `/init` asks for the checkpoint. Each time that is restored, it copies gem5's `readfile` to
//! `/collect` and executes it. It is not `pmuscope-collect` itself so that the checkpoint outlives
//! new builds of that program.

use std::io::Cursor;

use cpio::NewcBuilder;
use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use super::elf;
use super::m5op::{self, Op};

/// The name under which `/init` runs the program that it fetched.
pub(super) const PROGRAM: &str = "/collect";

/// Where `/init` is loaded. Any page above `vm.mmap_min_addr` would do.
const BASE: u64 = 0x40_0000;

/// The bytes fetched at a time. Each page of the buffer costs a simulated page fault.
const CHUNK: u32 = 0x8000;

/// The archive, in the `newc` format that Linux unpacks.
pub(super) fn build() -> Vec<u8> {
    let files = [
        (NewcBuilder::new("dev").mode(0o040_755), Vec::new()),
        (NewcBuilder::new("dev/console").mode(0o020_600).rdev_major(5).rdev_minor(1), Vec::new()),
        (NewcBuilder::new("init").mode(0o100_755), init()),
    ];
    let files = files.into_iter().map(|(header, contents)| (header, Cursor::new(contents)));
    cpio::write_cpio(files, Vec::new()).expect("it is all in memory")
}

fn init() -> Vec<u8> {
    const OPENAT: u32 = 56;
    const CLOSE: u32 = 57;
    const WRITE: u32 = 64;
    const EXIT: u32 = 93;
    const EXECVE: u32 = 221;
    const CREATE_FOR_WRITING: u32 = 0o101;

    let mut code = VecAssembler::<Aarch64Relocation>::new(0);
    dynasm!(code
        ; .arch aarch64
        // gem5 cannot take a page fault for the guest, so touch the buffer, on the stack, first.
        ; movz x19, CHUNK
        ; mov x20, sp
        ; sub x20, x20, x19
        ; mov sp, x20
        ; movz x0, 0
        ; touch:
        ; str xzr, [x20, x0]
        ; add x0, x0, 8
        ; cmp x0, x19
        ; b.lo <touch

        ; movz x0, 0
        ; movz x1, 0
        ; .u32 m5op::encode(Op::Checkpoint)

        // The path is absolute, so the directory in x0 does not matter.
        ; adr x1, >path
        ; movz x2, CREATE_FOR_WRITING
        ; movz x3, 0o755
        ; movz x8, OPENAT
        ; svc 0
        ; mov x21, x0
        ; movz x22, 0
        ; copy:
        ; mov x0, x20
        ; mov x1, x19
        ; mov x2, x22
        ; .u32 m5op::encode(Op::ReadFile)
        ; cbz x0, >run
        ; add x22, x22, x0
        ; mov x2, x0
        ; mov x1, x20
        ; mov x0, x21
        ; movz x8, WRITE
        ; svc 0
        ; b <copy

        ; run:
        ; mov x0, x21
        ; movz x8, CLOSE
        ; svc 0
        ; adr x0, >path
        ; stp x0, xzr, [sp]
        ; mov x1, sp
        ; movz x2, 0
        ; movz x8, EXECVE
        ; svc 0
        // Linux panics when init exits, and the host reports that.
        ; movz x8, EXIT
        ; svc 0
        ; path:
        ; .bytes PROGRAM.bytes().chain([0])
    );
    elf::executable(BASE, &code.finalize().expect("every label above is defined"), 0, &[])
}
