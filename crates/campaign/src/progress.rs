//! Progress on standard error: a bar on a terminal, and plain timestamped lines in a log.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};

use crate::output::unit_for;

/// Often enough to show life, and few enough lines to read after a night.
const LOG_INTERVAL: Duration = Duration::from_secs(20);
const BAR: &str = "{msg} [{wide_bar}] {human_pos}/{human_len} {prefix}, {time_left} left in all";

/// Shows one stage at a time. Threads may share it.
pub struct Progress {
    is_terminal: bool,
    stage: Mutex<Stage>,
    outlook: Arc<Mutex<Outlook>>,
}

/// What comes after the stage in hand.
#[derive(Default)]
struct Outlook {
    /// When the source expects to have finished.
    source_ends: Option<Instant>,
    later_sources: Duration,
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
        Self { is_terminal, stage: Mutex::new(stage), outlook: Arc::default() }
    }
}

impl Progress {
    /// Ends the current stage and begins one of `total` steps, such as ("cpu: screening", 256, "events").
    pub fn start(&self, title: impl Display, total: u64, unit: &'static str) {
        self.finish();
        let unit = unit_for(total, unit);
        let style = ProgressStyle::with_template(BAR).expect("the template is a constant");
        let outlook = self.outlook.clone();
        let show_time_left = move |state: &ProgressState, text: &mut dyn fmt::Write| {
            let _ = text.write_str(&lock(&outlook).time_left(state.elapsed(), state.pos(), total));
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

    pub(crate) fn begin_source(&self, later_sources: Duration) {
        *lock(&self.outlook) = Outlook { source_ends: None, later_sources };
    }

    /// Says how long the source still needs, the stage in hand included.
    pub fn expect(&self, time: Duration) {
        lock(&self.outlook).source_ends = Instant::now().checked_add(time);
    }

    /// Whether the whole run is expected to end within this time.
    pub(crate) fn ends_within(&self, time: Duration) -> bool {
        let outlook = lock(&self.outlook);
        outlook.source_ends.is_some_and(|end| end + outlook.later_sources < Instant::now() + time)
    }

    pub fn advance(&self, steps: u64) {
        let mut stage = self.stage();
        stage.bar.inc(steps);
        if !self.is_terminal && stage.logged.elapsed() >= LOG_INTERVAL {
            stage.logged = Instant::now();
            let bar = &stage.bar;
            let total = bar.length().unwrap_or_default();
            log(format_args!(
                "{}: {} of {} {}, about {} left in all",
                bar.message(),
                bar.position(),
                total,
                bar.prefix(),
                lock(&self.outlook).time_left(bar.elapsed(), bar.position(), total)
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

    fn stage(&self) -> MutexGuard<'_, Stage> {
        lock(&self.stage)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Outlook {
    /// Of the whole run. The stage goes on at its mean rate: indicatif's own estimate knows only
    /// the last few seconds, so one slow workload would turn minutes into hours.
    fn time_left(&self, elapsed: Duration, done: u64, total: u64) -> String {
        let seconds = elapsed.as_secs_f64() * total.saturating_sub(done) as f64 / done as f64;
        let source = self.source_ends.map(|end| end.saturating_duration_since(Instant::now()));
        match Duration::try_from_secs_f64(seconds).ok().max(source) {
            Some(left) => HumanDuration(left.saturating_add(self.later_sources)).to_string(),
            None => "an unknown time".to_owned(),
        }
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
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
        assert_eq!(Outlook::default().time_left(five_minutes, 100, 400), "15 minutes");
        assert_eq!(Outlook::default().time_left(five_minutes, 0, 400), "an unknown time");
    }

    #[test]
    fn the_time_left_includes_later_stages_and_sources() {
        let minutes = |count: u64| Duration::from_secs(60 * count);
        let outlook =
            Outlook { source_ends: Some(Instant::now() + minutes(20)), later_sources: minutes(10) };
        assert_eq!(outlook.time_left(minutes(5), 100, 400), "30 minutes");
        assert_eq!(outlook.time_left(minutes(10), 100, 400), "40 minutes");
    }
}
