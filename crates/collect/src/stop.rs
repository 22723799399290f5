//! SIGINT, SIGTERM and the time limit, turned into an error that every loop can pass up.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use crate::Error;

const STOPPING: [(i32, &str); 2] = [(SIGINT, "SIGINT"), (SIGTERM, "SIGTERM")];

/// The number of the last stopping signal, or 0.
static RECEIVED: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

/// From now on a signal only makes [`check`] fail.
pub(crate) fn catch_signals() -> Result<(), Error> {
    let received = RECEIVED.get_or_init(Arc::default);
    let register = || {
        for (signal, _) in STOPPING {
            signal_hook::flag::register_usize(signal, Arc::clone(received), signal as usize)?;
        }
        // With a handler, a file-size limit is a write error like any full disk.
        signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
    };
    register().map_err(Error::io("catch signals"))
}

/// Fails with [`Error::Stopped`] once a signal has arrived. It costs one load.
pub(crate) fn check() -> Result<(), Error> {
    let received = RECEIVED.get().map_or(0, |signal| signal.load(Ordering::Relaxed));
    match STOPPING.iter().find(|(signal, _)| *signal as usize == received) {
        Some((_, name)) => Err(Error::Stopped(name)),
        None => Ok(()),
    }
}

/// Fails with [`Error::Stopped`] once `--time-limit` has run out.
pub(crate) fn check_deadline(deadline: Option<Instant>) -> Result<(), Error> {
    match deadline {
        Some(deadline) if Instant::now() >= deadline => Err(Error::Stopped("the time limit")),
        _ => Ok(()),
    }
}
