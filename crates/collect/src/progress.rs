//! Progress on standard error: a bar on a terminal, and plain timestamped lines in a log.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::output::unit_for;

/// Often enough to show life, and few enough lines to read after a night.
const LOG_INTERVAL: Duration = Duration::from_secs(20);
const BAR: &str = "{msg} [{wide_bar}] {human_pos}/{human_len} {prefix}, {eta} left";

/// Shows one stage at a time. Threads may share it.
pub(crate) struct Progress {
    is_terminal: bool,
    stage: Mutex<Stage>,
}

struct Stage {
    bar: ProgressBar,
    logged: Instant,
}

impl Progress {
    pub(crate) fn new() -> Self {
        // indicatif draws nothing on a pipe, a file or a dumb terminal.
        let is_terminal = !indicatif::ProgressDrawTarget::stderr().is_hidden();
        let stage = Stage { bar: ProgressBar::hidden(), logged: Instant::now() };
        Self { is_terminal, stage: Mutex::new(stage) }
    }

    /// Ends the current stage and begins one of `total` steps, such as ("cpu: screening", 256, "events").
    pub(crate) fn start(&self, title: impl Display, total: u64, unit: &'static str) {
        self.finish();
        let unit = unit_for(total, unit);
        let style = ProgressStyle::with_template(BAR).expect("the template is a constant");
        let bar = ProgressBar::new(total)
            .with_style(style.progress_chars("=> "))
            .with_prefix(unit)
            .with_message(title.to_string());
        bar.tick();
        if !self.is_terminal {
            self.note(format_args!("{title}: {total} {unit}"));
        }
        *self.stage() = Stage { bar, logged: Instant::now() };
    }

    pub(crate) fn advance(&self, steps: u64) {
        let mut stage = self.stage();
        stage.bar.inc(steps);
        if !self.is_terminal && stage.logged.elapsed() >= LOG_INTERVAL {
            stage.logged = Instant::now();
            let bar = &stage.bar;
            log(format_args!(
                "{}: {} of {} {}, about {} left",
                bar.message(),
                bar.position(),
                bar.length().unwrap_or_default(),
                bar.prefix(),
                HumanDuration(bar.eta())
            ));
        }
    }

    /// Takes the bar off the screen.
    pub(crate) fn finish(&self) {
        self.stage().bar.finish_and_clear();
    }

    pub(crate) fn note(&self, message: impl Display) {
        if self.is_terminal {
            let _ = self.stage().bar.suspend(|| writeln!(io::stderr(), "{message}"));
        } else {
            message.to_string().lines().for_each(log);
        }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.note(format_args!("warning: {message}"));
    }

    fn stage(&self) -> std::sync::MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}

/// A log that can no longer be written is no reason to stop measuring.
fn log(line: impl Display) {
    let line = format!("{} {line}\n", humantime::format_rfc3339_seconds(SystemTime::now()));
    let _ = io::stderr().write_all(line.as_bytes());
}
