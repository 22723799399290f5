//! Ways into the kernel whose own instructions do not depend on what the kernel then does.

use std::arch::naked_asm;

/// The places in a run at which it can be disturbed.
pub(super) const SLOTS: usize = 32;

/// Makes a system call, and returns the address of the code that follows it.
///
/// That code restores the stack, so it can also serve as the handler of a signal that the call
/// sends. Delivering the signal then executes not one instruction more.
///
/// # Safety
///
/// The system call must be one that is safe to make with these arguments.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_kernel(
    first: i64,
    second: i64,
    third: i64,
    number: i64,
) -> usize {
    // Neither a system call nor the delivery of a signal changes the registers that hold the copies.
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "mov rax, rcx",
        "mov r8, rsp",
        "syscall",
        "2:",
        "mov rsp, r8",
        "lea rax, [rip + 2b]",
        "ret"
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "mov x8, x3",
        "mov x9, sp",
        "mov x10, x29",
        "mov x11, x30",
        "svc #0",
        "2:",
        "mov sp, x9",
        "mov x29, x10",
        "mov x30, x11",
        "adr x0, 2b",
        "ret",
    );
}

/// Jumps into a row of system-call instructions, so that each further call is one instruction.
///
/// # Safety
///
/// `null` must be open on /dev/null, and `times` at most [`SLOTS`].
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_kernel_repeatedly(null: i32, times: usize) {
    // Reading no bytes returns 0, which is the number of `read` for the next instruction.
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "lea r8, [rip + 2f]", "sub r8, rsi", "sub r8, rsi",
        "xor eax, eax", "xor esi, esi", "xor edx, edx", "jmp r8",
        ".rept {slots}", "syscall", ".endr", "2:", "ret",
        slots = const SLOTS,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "adr x9, 2f", "sub x9, x9, x1, lsl #2", "mov x8, #{getppid}", "br x9",
        ".rept {slots}", "svc #0", ".endr", "2:", "ret",
        slots = const SLOTS, getppid = const libc::SYS_getppid,
    );
}
