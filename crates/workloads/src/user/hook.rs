//! Calls into the user's shared object. Nothing can make that safe, so only workers do it.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::path::Path;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustix::thread::{sched_getaffinity, sched_setaffinity};

use super::statement::{MOST_BEHAVIOURS, Statement};

type Describe = unsafe extern "C" fn(unsafe extern "C" fn(*const c_char, f64));

thread_local! {
    /// What `pmuscope_describe` has stated so far.
    static STATED: RefCell<Vec<(String, f64)>> = const { RefCell::new(Vec::new()) };
}

/// The functions of a shared object, as `include/pmuscope.h` declares them.
///
/// The object is never unloaded, since threads that it started may still be running its code.
#[derive(Clone, Copy)]
pub struct Hook {
    setup: unsafe extern "C" fn(),
    run: unsafe extern "C" fn(u64),
    describe: Option<Describe>,
    iterations: Option<unsafe extern "C" fn() -> u64>,
}

impl Hook {
    /// Why this build can load no shared object, if it cannot.
    pub const UNSUPPORTED: Option<&str> = match cfg!(target_feature = "crt-static") {
        true => Some("a static build cannot load shared objects; use `pmuscope` itself"),
        false => None,
    };

    /// Loads the object, which runs its constructors.
    pub fn open(path: &Path) -> Result<Self, String> {
        if let Some(reason) = Self::UNSUPPORTED {
            return Err(reason.to_owned());
        }
        let lacks = |function: &str| {
            format!(
                "it does not export `{function}`; it must not be static, and in C++ needs extern \"C\""
            )
        };
        // SAFETY: the user vouches for the object and for the types of its functions. If they are
        // wrong, only this worker is harmed. They stay valid, as the library is never dropped.
        keeping_cpu(|| unsafe {
            // Binding every symbol now keeps the dynamic linker out of the counts.
            let library = Library::open(Some(path), RTLD_NOW | RTLD_LOCAL);
            let library = ManuallyDrop::new(library.map_err(|cause| cause.to_string())?);
            Ok(Self {
                setup: *library.get(b"setup").map_err(|_| lacks("void setup(void)"))?,
                run: *library.get(b"run").map_err(|_| lacks("void run(uint64_t n)"))?,
                describe: library.get(b"pmuscope_describe").ok().map(|symbol| *symbol),
                iterations: library.get(b"pmuscope_iterations").ok().map(|symbol| *symbol),
            })
        })
    }

    /// What the object says of itself, or what is wrong with that.
    pub fn statement(&self) -> Result<Statement, String> {
        // SAFETY: as in `open`.
        let iterations = unsafe {
            if let Some(describe) = self.describe {
                describe(state);
            }
            self.iterations.map(|iterations| iterations())
        };
        Statement::new(STATED.take(), iterations)
    }

    /// Calls `setup()`.
    pub fn setup(&self) {
        // SAFETY: as in `open`.
        keeping_cpu(|| unsafe { (self.setup)() });
    }

    /// Calls `run(iterations)`.
    #[inline]
    pub fn run(&self, iterations: u64) {
        // SAFETY: as in `open`.
        unsafe { (self.run)(iterations) }
    }
}

/// Benchmarks like to pin themselves, but the counters belong to the CPU that was chosen.
fn keeping_cpu<T>(call: impl FnOnce() -> T) -> T {
    let allowed = sched_getaffinity(None);
    let result = call();
    let _ = allowed.and_then(|allowed| sched_setaffinity(None, &allowed));
    result
}

/// # Safety
///
/// `behaviour` must be null or a C string.
unsafe extern "C" fn state(behaviour: *const c_char, count: f64) {
    // SAFETY: the caller promises a C string.
    let name = if behaviour.is_null() { c"" } else { unsafe { CStr::from_ptr(behaviour) } };
    STATED.with_borrow_mut(|stated| {
        // One too many shows the mistake, and a loop that never ends must not fill the memory.
        if stated.len() <= MOST_BEHAVIOURS {
            stated.push((name.to_string_lossy().into_owned(), count));
        }
    });
}
