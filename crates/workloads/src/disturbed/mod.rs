//! A fixed workload into which signals, page faults, system calls and preemption can be injected.
//!
//! A disturbance is chosen by data alone: which page a store goes to, which signal number is sent.
//! So every run executes the same user-mode instructions, apart from the system-call instructions
//! that it is asked to add, and an exact counter gives every run the same count.
#![allow(unsafe_code)]

mod entry;
mod work;

use std::fs::File;
use std::hint::black_box;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, mem, ptr, thread};

use memmap2::{Advice, MmapMut};
use pmuscope_dataset::Disturbance;

use self::entry::SLOTS;
use crate::host;

/// How often the rival thread's timer interrupts a run that is to be preempted.
const RIVAL_NAP: Duration = Duration::from_micros(40);

/// The arguments of a system call, then its number.
type Call = [i64; 4];

/// Owns a signal's handler for good, so it belongs in a process of its own, on one pinned thread.
pub struct Disturbed {
    signal: i64,
    null: File,
    /// Signals go to the thread that made it.
    _on_one_thread: std::marker::PhantomData<*const ()>,
}

/// One prepared run.
pub struct DisturbedRun<'a> {
    owner: &'a Disturbed,
    calls: [Call; SLOTS],
    /// One page for each slot. Those that have not been touched will fault.
    pages: MmapMut,
    extra_calls: usize,
}

impl Disturbed {
    /// The most disturbances that one run can take.
    pub const MOST: usize = SLOTS;

    /// Installs the handler, and unblocks every signal on this thread.
    pub fn new() -> io::Result<Self> {
        let signal = libc::SIGRTMAX() - 5;
        // SAFETY: `getpid` takes no arguments and changes nothing.
        let after_the_call = unsafe { entry::call_kernel(0, 0, 0, libc::SYS_getpid) };
        // SAFETY: zeros are a valid `sigaction` with an empty mask. The handler is the code that
        // follows the system call, which is the only place where this thread is sent the signal.
        // It never returns to the kernel, so the signal must not be blocked on delivery.
        let failed = unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            (action.sa_sigaction, action.sa_flags) = (after_the_call, libc::SA_NODEFER);
            libc::sigaction(signal, &action, ptr::null_mut()) != 0
                || libc::sigprocmask(libc::SIG_SETMASK, &action.sa_mask, ptr::null_mut()) != 0
        };
        if failed {
            return Err(io::Error::last_os_error());
        }
        let null = File::open("/dev/null")?;
        Ok(Self { signal: signal.into(), null, _on_one_thread: std::marker::PhantomData })
    }

    /// Prepares a run with `times` disturbances, and has `count` count it. Also returns how many
    /// happened: for preemption, that is up to the scheduler.
    pub fn with_run<T>(
        &self,
        disturbance: Disturbance,
        times: usize,
        count: impl FnOnce(&mut DisturbedRun) -> T,
    ) -> io::Result<(T, u64)> {
        let mut run = self.prepare(disturbance, times.min(SLOTS))?;
        if disturbance != Disturbance::Preemption {
            return Ok((count(&mut run), times.min(SLOTS) as u64));
        }
        let (has_started, is_over) = (AtomicBool::new(false), AtomicBool::new(false));
        thread::scope(|scope| {
            // The scope waits for the rival, which must therefore stop even if `count` panics.
            let _stop = SetOnDrop(&is_over);
            // It inherits this thread's one CPU.
            thread::Builder::new().spawn_scoped(scope, || {
                has_started.store(true, Ordering::Relaxed);
                while !is_over.load(Ordering::Relaxed) {
                    thread::sleep(RIVAL_NAP);
                }
            })?;
            while !has_started.load(Ordering::Relaxed) {
                thread::yield_now();
            }
            let switches = || host::switches().iter().sum::<u64>();
            let before = switches();
            let counted = count(&mut run);
            Ok((counted, switches() - before))
        })
    }

    fn prepare(&self, disturbance: Disturbance, times: usize) -> io::Result<DisturbedRun<'_>> {
        let times_of = |kind| if disturbance == kind { times } else { 0 };
        let process = i64::from(std::process::id());
        let thread = i64::from(rustix::thread::gettid().as_raw_nonzero().get());
        // Signal 0 is checked, but never sent.
        let mut calls = [[process, thread, 0, libc::SYS_tgkill]; SLOTS];
        calls[..times_of(Disturbance::Signals)].fill([
            process,
            thread,
            self.signal,
            libc::SYS_tgkill,
        ]);
        // A scheduler that will not preempt for the rival's sake lets it in here.
        calls[..times_of(Disturbance::Preemption)].fill([0, 0, 0, libc::SYS_sched_yield]);

        let page_size = host::page_size() as usize;
        let mut pages = MmapMut::map_anon(SLOTS * page_size)?;
        // A kernel without huge pages refuses the advice, and does not need it.
        let _ = pages.advise(Advice::NoHugePage);
        for page in pages.chunks_mut(page_size).skip(times_of(Disturbance::PageFaults)) {
            page[0] = 1;
        }
        let extra_calls = times_of(Disturbance::SystemCalls);
        Ok(DisturbedRun { owner: self, calls, pages, extra_calls })
    }
}

impl DisturbedRun<'_> {
    /// Does the work, with its disturbances. Its pages fault only the first time.
    #[inline(never)]
    pub fn run(&mut self) {
        let page_size = self.pages.len() / SLOTS;
        for (page, &[first, second, third, number]) in
            self.pages.chunks_mut(page_size).zip(&self.calls)
        {
            page[0] = black_box(work::mixture()) as u8;
            // SAFETY: the call yields, or sends this thread no signal or the one with our handler.
            unsafe { entry::call_kernel(first, second, third, number) };
        }
        // SAFETY: the descriptor is /dev/null, and `prepare` allowed at most `SLOTS` calls.
        unsafe { entry::call_kernel_repeatedly(self.owner.null.as_raw_fd(), self.extra_calls) };
    }
}

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "the counter broke"]
    fn a_panic_while_counting_is_not_left_waiting_for_the_rival_thread() {
        let broken = |_: &mut DisturbedRun| panic!("the counter broke");
        let _ = Disturbed::new().unwrap().with_run(Disturbance::Preemption, 1, broken);
    }
}
