//! Surviving the signal that a forbidden counter read raises.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{Ordering, compiler_fence};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use super::arch;

/// x86 raises the first and AArch64 the second; emulators choose freely.
const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGILL];

/// Handlers belong to the whole process, so only one guard may exist at a time.
static TURN: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    Reading,
    Faulted,
}

thread_local! {
    // Constant and without a destructor, so that a signal handler may touch it.
    static STATE: Cell<State> = const { Cell::new(State::Idle) };
}

/// While it lives, counter reads may be attempted. It restores the previous handlers.
pub(crate) struct FaultGuard {
    previous: [libc::sigaction; 2],
    _turn: MutexGuard<'static, ()>,
}

impl FaultGuard {
    pub(crate) fn install() -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let previous = SIGNALS.map(|signal| {
            // SAFETY: zeroes are a valid `sigaction`, both pointers are to live values, and the
            // handler has the signature that SA_SIGINFO asks for.
            unsafe {
                let (mut action, mut previous): (libc::sigaction, _) = mem::zeroed();
                action.sa_sigaction = on_fault as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO;
                libc::sigaction(signal, &action, &mut previous);
                previous
            }
        });
        Self { previous, _turn: turn }
    }

    /// The result of `read`, unless it faulted. Nothing in it may fault but counter reads.
    pub(crate) fn attempt<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        STATE.set(State::Reading);
        compiler_fence(Ordering::SeqCst);
        let value = read();
        compiler_fence(Ordering::SeqCst);
        (STATE.replace(State::Idle) == State::Reading).then_some(value)
    }
}

impl Drop for FaultGuard {
    fn drop(&mut self) {
        for (&signal, previous) in SIGNALS.iter().zip(&self.previous) {
            // SAFETY: this is the action that the kernel returned for this signal.
            unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
        }
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t` and `ucontext_t`, which nothing else uses while
    // the handler runs. `signal` and `raise` are async-signal-safe.
    unsafe {
        let was_sent_by_a_process = (*info).si_code <= 0;
        if STATE.get() == State::Idle || was_sent_by_a_process {
            // Not our read: let the signal end the process, as it would have.
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        } else {
            STATE.set(State::Faulted);
            arch::skip_read(&mut *context.cast());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forbidden_read_is_survived_and_the_next_attempt_starts_afresh() {
        let guard = FaultGuard::install();
        // No x86 has 4,096 fixed counters, and Linux never opens Apple's registers to user space.
        let absent = arch::candidates().into_iter().rev().nth(1).unwrap();
        assert_eq!(guard.attempt(|| (absent.read)(absent.index)), None);
        assert_eq!(guard.attempt(|| 7), Some(7));
    }
}
