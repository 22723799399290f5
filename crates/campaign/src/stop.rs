//! SIGINT, SIGTERM, SIGHUP and the time limit, turned into an error that every loop can pass up.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Instant;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::Error;

const STOPPING: [(i32, &str); 3] = [(SIGINT, "SIGINT"), (SIGTERM, "SIGTERM"), (SIGHUP, "SIGHUP")];

/// The number of the last stopping signal, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// A handler cannot be taken back, so between collections it acts as the default one would.
static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IS_REGISTERED: Mutex<bool> = Mutex::new(false);

/// While this lives, a signal only makes [`check`] fail.
#[must_use]
pub struct CaughtSignals(());

pub fn catch_signals() -> Result<CaughtSignals, Error> {
    RECEIVED.store(0, Ordering::SeqCst);
    IS_IDLE.store(false, Ordering::SeqCst);
    let mut is_registered = IS_REGISTERED.lock().unwrap_or_else(PoisonError::into_inner);
    if !std::mem::replace(&mut *is_registered, true) {
        register().map_err(Error::io("catch signals"))?;
    }
    Ok(CaughtSignals(()))
}

fn register() -> std::io::Result<()> {
    // Under `nohup` a hangup must stay ignored.
    for (signal, _) in
        STOPPING.into_iter().filter(|(signal, _)| *signal != SIGHUP || !is_ignored(SIGHUP))
    {
        flag::register_conditional_default(signal, Arc::clone(&IS_IDLE))?;
        flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)?;
    }
    // With a handler, a file-size limit is a write error like any full disk.
    flag::register(SIGXFSZ, Arc::default()).map(drop)
}

fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

impl Drop for CaughtSignals {
    fn drop(&mut self) {
        IS_IDLE.store(true, Ordering::SeqCst);
    }
}

/// Fails with [`Error::Stopped`] once a signal has arrived. It is cheap enough for any loop.
pub fn check() -> Result<(), Error> {
    let received = RECEIVED.load(Ordering::Relaxed);
    match STOPPING.iter().find(|(signal, _)| *signal as usize == received) {
        Some((_, name)) => Err(Error::Stopped(name)),
        None => Ok(()),
    }
}

/// Fails with [`Error::Stopped`] once `--time-limit` has run out.
pub fn check_deadline(deadline: Option<Instant>) -> Result<(), Error> {
    match deadline {
        Some(deadline) if Instant::now() >= deadline => Err(Error::Stopped("the time limit")),
        _ => Ok(()),
    }
}
