//! Progress on standard error: a bar on a terminal, and plain timestamped lines in a log.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};

use crate::output::unit_for;

/// Often enough to show life, and few enough lines to read after a night.
const LOG_INTERVAL: Duration = Duration::from_secs(20);
const BAR: &str = "{msg} [{wide_bar}] {human_pos}/{human_len} {prefix}, {time_left} left";

/// Shows one stage at a time. Threads may share it.
pub struct Progress {
    is_terminal: bool,
    stage: Mutex<Stage>,
}

struct Stage {
    bar: ProgressBar,
    logged: Instant,
}

impl Default for Progress {
    fn default() -> Self {
        // indicatif draws nothing on a pipe, a file or a dumb terminal.
        let is_terminal = !indicatif::ProgressDrawTarget::stderr().is_hidden();
        let stage = Stage { bar: ProgressBar::hidden(), logged: Instant::now() };
        Self { is_terminal, stage: Mutex::new(stage) }
    }
}

impl Progress {
    /// Ends the current stage and begins one of `total` steps, such as ("cpu: screening", 256, "events").
    pub fn start(&self, title: impl Display, total: u64, unit: &'static str) {
        self.finish();
        let unit = unit_for(total, unit);
        let style = ProgressStyle::with_template(BAR).expect("the template is a constant");
        let show_time_left = move |state: &ProgressState, text: &mut dyn fmt::Write| {
            let _ = text.write_str(&time_left(state.elapsed(), state.pos(), total));
        };
        let bar = ProgressBar::new(total)
            .with_style(style.progress_chars("=> ").with_key("time_left", show_time_left))
            .with_prefix(unit)
            .with_message(title.to_string());
        bar.tick();
        if !self.is_terminal {
            self.note(format_args!("{title}: {total} {unit}"));
        }
        *self.stage() = Stage { bar, logged: Instant::now() };
    }

    pub fn advance(&self, steps: u64) {
        let mut stage = self.stage();
        stage.bar.inc(steps);
        if !self.is_terminal && stage.logged.elapsed() >= LOG_INTERVAL {
            stage.logged = Instant::now();
            let bar = &stage.bar;
            let total = bar.length().unwrap_or_default();
            log(format_args!(
                "{}: {} of {} {}, about {} left",
                bar.message(),
                bar.position(),
                total,
                bar.prefix(),
                time_left(bar.elapsed(), bar.position(), total)
            ));
        }
    }

    /// Takes the bar off the screen.
    pub fn finish(&self) {
        self.stage().bar.finish_and_clear();
    }

    pub fn note(&self, message: impl Display) {
        if self.is_terminal {
            let _ = self.stage().bar.suspend(|| writeln!(io::stderr(), "{message}"));
        } else {
            message.to_string().lines().for_each(log);
        }
    }

    pub fn warn(&self, message: impl Display) {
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

/// At the whole stage's mean rate. indicatif's own estimate knows only the last few seconds, so one
/// slow workload would turn minutes into hours.
fn time_left(elapsed: Duration, done: u64, total: u64) -> String {
    let seconds = elapsed.as_secs_f64() * total.saturating_sub(done) as f64 / done as f64;
    Duration::try_from_secs_f64(seconds)
        .map_or_else(|_| "an unknown time".to_owned(), |left| HumanDuration(left).to_string())
}

/// A log that can no longer be written is no reason to stop measuring.
fn log(line: impl Display) {
    let line = format!("{} {line}\n", humantime::format_rfc3339_seconds(SystemTime::now()));
    let _ = io::stderr().write_all(line.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_mean_rate_once_there_is_one() {
        let five_minutes = Duration::from_secs(300);
        assert_eq!(time_left(five_minutes, 100, 400), "15 minutes");
        assert_eq!(time_left(five_minutes, 0, 400), "an unknown time");
    }
}
