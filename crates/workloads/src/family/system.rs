//! Page faults, system calls, TLB flushes, signals and sleeps, all asked for by generated code.
//!
//! Each of them needs a system call, so each comes in several ratios to system calls, and by more
//! than one call where Linux offers a choice. A call that does nothing is the control.

use pmuscope_dataset::param;

use super::draft::Draft;
use crate::counts::Kind;
use crate::program::op::{Access, Alu, DATA, DRAWS, HOT, Op, Operand, RANDOM, Reg, Syscall, WALK};
use crate::program::{Program, hot};
use crate::recipe::{Data, Recipe};

pub(crate) const PROCESS: Reg = WALK;
pub(crate) const THREAD: Reg = RANDOM;
const POINTER: Reg = DRAWS;

/// Up to sixteen pages to fault in, and a last one to protect.
pub(crate) const SPARE_PAGES: u64 = 17;

// These constants are the same on both architectures.
pub const HANDLED_SIGNAL: i32 = libc::SIGVTALRM;
const IGNORED_SIGNAL: i32 = libc::SIGURG;
const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

pub const CLOCK_NANOSLEEP: Syscall = Syscall(230, 115);
pub const FUTEX: Syscall = Syscall(202, 98);
const GETPPID: Syscall = Syscall(110, 173);
const GETUID: Syscall = Syscall(102, 174);
pub const MADVISE: Syscall = Syscall(28, 233);
const MMAP: Syscall = Syscall(9, 222);
pub const MPROTECT: Syscall = Syscall(10, 226);
pub const MUNMAP: Syscall = Syscall(11, 215);
pub const NANOSLEEP: Syscall = Syscall(35, 101);
const RT_SIGRETURN: Syscall = Syscall(15, 139);
pub const TGKILL: Syscall = Syscall(234, 131);

macro_rules! syscall {
    ($p:expr, $call:expr $(, $argument:expr)*) => {
        $p.push(Op::Syscall($call, vec![$(Operand::from($argument)),*]))
    };
}

pub(super) fn add(draft: &mut Draft) {
    let page = draft.target.page_size;
    let mut add = |family, variant: &str, occurrences, screening, body: &dyn Fn(&mut Program)| {
        let mut recipe =
            Recipe::new(family, variant).looping(occurrences, body).screening(screening);
        if family == "mixture-system" {
            recipe = recipe.param(param::ROLE, param::ROLE_CONFIRMATION);
        }
        // The handler leaves through the kernel, and never returns to its caller.
        let unbalanced = matches!(family, "signal" | "mixture-system");
        draft.add(Recipe { data: Data::Spare, unbalanced, ..recipe });
    };
    add("syscall", "getppid", 1, true, &|p| syscall!(p, GETPPID));
    add("syscall", "getuid", 1, false, &|p| p.repeat(3, |p, _| syscall!(p, GETUID)));
    add("syscall", "madvise", 1, false, &|p| syscall!(p, MADVISE, DATA, page, libc::MADV_DONTNEED));
    add("syscall", "ignored-signal", 1, false, &|p| {
        syscall!(p, TGKILL, PROCESS, THREAD, IGNORED_SIGNAL);
    });
    // A read maps the shared zero page, so it is a fault that allocates nothing.
    for (name, access, pages) in [
        ("write-1", Access::Store, 1),
        ("write-4", Access::Store, 4),
        ("write-16", Access::Store, 16),
        ("read-2", Access::Load, 2),
        ("read-8", Access::Load, 8),
        ("read-12", Access::Load, 12),
    ] {
        add("page-fault", name, pages, pages == 16, &|p| fault(p, access, pages, page));
    }
    for pages in [1, 6] {
        add("unmap", &pages.to_string(), pages, pages == 6, &|p| map_and_unmap(p, pages, page));
    }
    for idle in [0, 1, 3, 6] {
        add("protect", &format!("{idle}-idle"), 2, false, &|p| {
            protect(p, page);
            idle_calls(p, idle);
        });
        add("signal", &format!("{idle}-idle"), 1, idle == 0, &|p| {
            signal(p);
            idle_calls(p, idle);
        });
    }
    let sleeps = [
        ("nanosleep", NANOSLEEP, 0),
        ("clock", CLOCK_NANOSLEEP, 1),
        ("clock-idle", CLOCK_NANOSLEEP, 6),
        ("futex", FUTEX, 0),
        ("futex-idle", FUTEX, 3),
    ];
    for (name, call, idle) in sleeps {
        add("sleep", name, 1, call == NANOSLEEP, &|p| {
            sleep(p, call);
            idle_calls(p, idle);
        });
    }
    for (index, (pages, signals, idle)) in [(3, 1, 2), (7, 2, 0), (5, 3, 5)].into_iter().enumerate()
    {
        add("mixture-system", &index.to_string(), 1, false, &|p| {
            fault(p, [Access::Store, Access::Load][index % 2], pages, page);
            p.repeat(signals, |p, _| signal(p));
            idle_calls(p, idle);
            if index > 0 {
                protect(p, page);
            }
            if index < 2 {
                sleep(p, NANOSLEEP);
            }
        });
    }
}

/// Returns from the signal at once. Being generated, its instructions are known too.
pub fn signal_handler() -> Program {
    Program::fragment(write_handler)
}

fn write_handler(p: &mut Program) {
    p.push(Op::DropReturnAddress);
    syscall!(p, RT_SIGRETURN);
}

fn signal(p: &mut Program) {
    syscall!(p, TGKILL, PROCESS, THREAD, HANDLED_SIGNAL);
    p.declare(Kind::Signals, 1.0);
    // This copy is never reached: it is here to be counted.
    p.aside(write_handler);
}

fn idle_calls(p: &mut Program, calls: u64) {
    p.repeat(calls, |p, _| syscall!(p, GETPPID));
}

fn touch(p: &mut Program, access: Access, base: Reg, pages: u64, page: u64) {
    p.repeat(pages, |p, index| p.push(Op::Memory(access, base, (index * page) as i32)));
    p.declare(Kind::PageFaults, pages as f64);
}

fn fault(p: &mut Program, access: Access, pages: u64, page: u64) {
    touch(p, access, DATA, pages, page);
    syscall!(p, MADVISE, DATA, pages * page, libc::MADV_DONTNEED);
    p.declare(Kind::TlbFlushes, 1.0);
}

fn map_and_unmap(p: &mut Program, pages: u64, page: u64) {
    syscall!(p, MMAP, 0, pages * page, READ_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
    p.push(Op::SyscallResult(POINTER));
    touch(p, Access::Store, POINTER, pages, page);
    syscall!(p, MUNMAP, POINTER, pages * page);
    p.declare(Kind::TlbFlushes, 1.0);
}

fn protect(p: &mut Program, page: u64) {
    p.push(Op::Alu(Alu::Add, POINTER, DATA, ((SPARE_PAGES - 1) * page).into()));
    for protection in [libc::PROT_READ, READ_WRITE] {
        // So that the flush has an entry to drop, with no fault to bring it back.
        p.push(Op::Memory(Access::Load, POINTER, 0));
        syscall!(p, MPROTECT, POINTER, page, protection);
        p.declare(Kind::TlbFlushes, 1.0);
    }
}

fn sleep(p: &mut Program, call: Syscall) {
    p.push(Op::Alu(Alu::Add, POINTER, HOT, hot::TIMEOUT.into()));
    match call {
        NANOSLEEP => syscall!(p, call, POINTER, 0),
        CLOCK_NANOSLEEP => syscall!(p, call, libc::CLOCK_MONOTONIC, 0, POINTER, 0),
        // It waits on the timeout's own seconds, which are zero and stay so.
        _ => syscall!(p, call, POINTER, libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG, 0, POINTER),
    }
    p.declare(Kind::ContextSwitches, 1.0);
}
