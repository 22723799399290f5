//! Calls into the user's shared object. Nothing can make that safe, so it happens in a worker.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

pub(super) struct Hook {
    run: unsafe extern "C" fn(u64),
    _library: Library,
}

impl Hook {
    /// Loads the object and calls its `setup()`.
    pub(crate) fn load(path: &Path) -> Result<Self, String> {
        let lacks = |function: &str| {
            format!(
                "it does not export `{function}`; it must not be static, and in C++ needs extern \"C\""
            )
        };
        // SAFETY: the user vouches for the object and for the types of its two functions. If they
        // are wrong, only this worker is harmed. `run` is never called after the library is dropped.
        unsafe {
            // Binding every symbol now keeps the dynamic linker out of the counts.
            let library = Library::open(Some(path), RTLD_NOW | RTLD_LOCAL)
                .map_err(|cause| cause.to_string())?;
            let setup = *library
                .get::<unsafe extern "C" fn()>(b"setup")
                .map_err(|_| lacks("void setup(void)"))?;
            let run = *library.get(b"run").map_err(|_| lacks("void run(uint64_t n)"))?;
            setup();
            Ok(Self { run, _library: library })
        }
    }

    #[inline]
    pub(crate) fn run(&self, iterations: u64) {
        // SAFETY: as in `load`.
        unsafe { (self.run)(iterations) }
    }
}

/// While this lives, standard input and output are /dev/null. The real ones carry the worker's
/// requests and replies, which the object's own `printf` must not get into.
pub(super) struct Silence([OwnedFd; 2]);

impl Silence {
    pub(crate) fn new() -> io::Result<Self> {
        let real =
            [io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?];
        let null = File::options().read(true).write(true).open("/dev/null")?;
        redirect([&null, &null]);
        Ok(Self(real))
    }
}

impl Drop for Silence {
    fn drop(&mut self) {
        redirect(self.0.each_ref());
    }
}

fn redirect([input, output]: [&impl AsRawFd; 2]) {
    // SAFETY: both descriptors are open, and so 0 and 1 stay open. A null stream flushes them all.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::dup2(input.as_raw_fd(), libc::STDIN_FILENO);
        libc::dup2(output.as_raw_fd(), libc::STDOUT_FILENO);
    }
}
