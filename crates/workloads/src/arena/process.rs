//! What the operating-system workloads need from the process that runs them.

use std::sync::Mutex;
use std::{fs, io, mem, ptr};

use super::region::Region;
use crate::family::system;
use crate::{Arch, Error, isa};

/// The handler outlives every arena, because a signal's disposition belongs to the whole process.
static HANDLER: Mutex<Option<Region>> = Mutex::new(None);

/// Installs the generated handler for [`system::HANDLED_SIGNAL`], and unblocks that signal.
pub(super) fn handle_signal(page_size: u64) -> Result<(), Error> {
    let mut handler = HANDLER.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let region = match &mut *handler {
        Some(region) => region,
        empty => {
            let code = isa::assemble(Arch::HOST, &system::signal_handler()).bytes;
            let mut region = Region::new(page_size, page_size)?;
            region.bytes()?[..code.len()].copy_from_slice(&code);
            region.seal(code.len(), Some(0..code.len()))?;
            empty.insert(region)
        }
    };
    // SAFETY: zero is a valid `sigaction` and `sigset_t`. The handler is never unmapped, and does
    // nothing but return from the signal.
    let status = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = region.address() as libc::sighandler_t;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        let mut signals: libc::sigset_t = mem::zeroed();
        libc::sigaddset(&raw mut signals, system::HANDLED_SIGNAL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const signals, ptr::null_mut());
        libc::sigaction(system::HANDLED_SIGNAL, &raw const action, ptr::null_mut())
    };
    if status != 0 {
        return Err(Error::System { action: "handle a signal", cause: io::Error::last_os_error() });
    }
    Ok(())
}

/// Whether the hardware checks this thread's return addresses.
pub(super) fn has_shadow_stack() -> bool {
    if cfg!(target_arch = "aarch64") {
        const PR_GET_SHADOW_STACK_STATUS: libc::c_int = 74;
        let mut status = 0_u64;
        // SAFETY: the call writes one word to `status`, or fails.
        unsafe { libc::prctl(PR_GET_SHADOW_STACK_STATUS, &raw mut status, 0_u64, 0_u64, 0_u64) };
        return status & 1 == 1;
    }
    let status = fs::read_to_string("/proc/thread-self/status").unwrap_or_default();
    status.lines().any(|line| line.starts_with("x86_Thread_features:") && line.contains("shstk"))
}
