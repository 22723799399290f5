//! Runs the user's program in the foreground, as `perf stat` does.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::fs::{FileType, SeekFrom, fstat, seek};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::Error;

/// These end the program and not us, so that what it did until then is still reported.
const PASSED_ON: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// A command with its arguments. From its first run on, this process outlives the usual signals.
pub struct Program {
    words: Vec<OsString>,
    /// Where standard input stood at first, if it is a file.
    input_start: Option<u64>,
    signals: Option<SignalsInfo<WithRawSiginfo>>,
}

/// How one run ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    pub status: u8,
    /// Whether a signal ended it, or asked us to stop. It is then not run again.
    pub is_final: bool,
}

impl Program {
    /// `words` begin with the program's name.
    pub fn new(words: Vec<OsString>) -> Self {
        let input_start = seek(io::stdin(), SeekFrom::Current(0)).ok();
        Self { words, input_start, signals: None }
    }

    /// Whether a later run may find its standard input used up.
    pub(crate) fn reads_a_pipe(&self) -> bool {
        let kind = fstat(io::stdin()).map(|file| FileType::from_raw_mode(file.st_mode));
        matches!(kind, Ok(FileType::Fifo | FileType::Socket))
    }

    /// Fails as starting it would, unless it is an executable file.
    pub(crate) fn find(&self) -> Result<(), Error> {
        let name = self.words.first().cloned().unwrap_or_default();
        let is_there = name.as_encoded_bytes().contains(&b'/') && Path::new(&name).exists();
        let errno = if is_there { Errno::ACCESS } else { Errno::NOENT };
        which::which(&name).map(drop).map_err(|_| self.cannot_start(errno.into()))
    }

    fn cannot_start(&self, cause: io::Error) -> Error {
        let program = self.words.first().map(|name| name.display().to_string());
        Error::Start { program: program.unwrap_or_default(), cause }
    }

    /// Runs it to its end, under `launcher` if that is not empty.
    pub(crate) fn run(&mut self, launcher: &[OsString], is_muted: bool) -> Result<Ending, Error> {
        let mut words = launcher.iter().chain(&self.words);
        let mut command = Command::new(words.next().cloned().unwrap_or_default());
        command.args(words);
        if let Some(start) = self.input_start {
            // If this fails, the run is no worse off than with a pipe.
            let _ = seek(io::stdin(), SeekFrom::Start(start));
        }
        if is_muted {
            command.stdout(Stdio::null()).stderr(Stdio::null());
            if io::stdin().is_terminal() {
                command.stdin(Stdio::null());
            }
        }
        let mut signals = self.signals.take().map_or_else(catch, Ok).map_err(Error::Wait)?;
        let mut child = command.spawn().map_err(|cause| self.cannot_start(cause))?;
        let mut is_stopped = false;
        let status = loop {
            let caught: Vec<_> = signals.wait().collect();
            for signal in caught.iter().filter(|signal| signal.si_signo != SIGCHLD) {
                is_stopped = true;
                // A terminal sends its own to the whole foreground, and so to the program.
                let is_ours_alone = signal.si_code != libc::SI_KERNEL || signal.si_signo == SIGHUP;
                if let Some(signal) =
                    Signal::from_named_raw(signal.si_signo).filter(|_| is_ours_alone)
                {
                    let _ = kill_process(Pid::from_child(&child), signal);
                }
            }
            if let Some(status) = child.try_wait().map_err(Error::Wait)? {
                break status;
            }
        };
        self.signals = Some(signals);
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(Ending {
            status: code.unwrap_or(1) as u8,
            is_final: is_stopped || status.signal().is_some(),
        })
    }
}

/// A signal that is ignored, as under `nohup`, must stay so: with a handler here, the program would
/// begin with the default action.
fn catch() -> io::Result<SignalsInfo<WithRawSiginfo>> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    let caught = PASSED_ON.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
    SignalsInfo::new(caught.chain([SIGCHLD]))
}
