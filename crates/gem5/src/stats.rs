//! gem5's `stats.txt`: one block for each dump, with lines of `name value [shares] # text (unit)`.

use std::collections::{BTreeSet, HashMap};

const BEGIN: &str = "---------- Begin Simulation Statistics";
const END: &str = "---------- End Simulation Statistics";

/// The units of things that add up over time. A statistic without a unit is judged by its values.
const ADDITIVE_UNITS: [&str; 6] = ["Count", "Cycle", "Tick", "Byte", "Bit", "Unspecified"];
const SUMMARIES: [&str; 6] = ["mean", "gmean", "stdev", "min_value", "max_value", "bucket_size"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of gem5's stats.txt {problem}")]
pub(super) struct StatsError {
    line: usize,
    problem: &'static str,
}

/// Why subtracting one window's value from another's would not give a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum NotACount {
    #[error("it describes the host, not the simulated machine")]
    Host,
    #[error("it is a ratio, an average or a level, not a count")]
    Ratio,
    #[error("it summarises a distribution, and is not a count")]
    Summary,
    #[error("it is a histogram bucket, whose bounds change from window to window")]
    Bucket,
    #[error("it never fell between windows, so it is a running total or a setting")]
    NeverReset,
}

/// The values of one dump, by statistic. gem5 leaves out many that are zero.
#[derive(Clone, Debug, Default)]
pub(super) struct Dump(Vec<f64>);

impl Dump {
    pub(super) fn value(&self, statistic: usize) -> f64 {
        self.0.get(statistic).copied().unwrap_or(0.0)
    }
}

struct Statistic {
    name: String,
    flaw: Option<NotACount>,
    last: f64,
    /// Whether it has been above zero in every dump, and has never gone down.
    only_grows: bool,
}

/// Reads dumps, and learns from them which statistics there are and which of those are counts.
#[derive(Default)]
pub(super) struct Statistics {
    all: Vec<Statistic>,
    numbers: HashMap<String, usize>,
    dumps: usize,
    lines: usize,
}

impl Statistics {
    /// Reads whole blocks, which follow those of earlier calls.
    pub(super) fn read(&mut self, text: &str) -> Result<Vec<Dump>, StatsError> {
        let mut dumps = Vec::new();
        let mut open: Option<Dump> = None;
        for line in text.lines() {
            self.lines += 1;
            if line.starts_with(BEGIN) {
                if open.replace(Dump::default()).is_some() {
                    return Err(self.error("begins a block inside another"));
                }
            } else if line.starts_with(END) {
                let dump = open.take().ok_or(self.error("ends a block that never began"))?;
                self.follow(&dump);
                dumps.push(dump);
            } else if !line.trim().is_empty() {
                let dump = open.as_mut().ok_or(self.error("is outside any block"))?;
                self.read_line(line, dump)?;
            }
        }
        match open {
            Some(_) => Err(self.error("ends in the middle of a block; is the disk full?")),
            None => Ok(dumps),
        }
    }

    /// After a restart of gem5 its running totals start again, which is not a reset.
    pub(super) fn restart(&mut self) {
        self.all.iter_mut().for_each(|statistic| statistic.last = 0.0);
    }

    /// Every statistic so far, by name: its number in a [`Dump`], or why it is of no use.
    pub(super) fn verdicts(&self) -> Vec<(&str, Result<usize, NotACount>)> {
        // Only histograms, which rescale themselves, have a geometric mean.
        let histograms: BTreeSet<_> = self
            .all
            .iter()
            .filter_map(|statistic| statistic.name.strip_suffix("::gmean"))
            .collect();
        let is_bucket = |name: &str| {
            name.rsplit_once("::").is_some_and(|(whole, part)| {
                histograms.contains(whole) && !["samples", "total"].contains(&part)
            })
        };
        let verdicts = self.all.iter().enumerate().map(|(number, statistic)| {
            let flaw = (statistic.flaw)
                .or(is_bucket(&statistic.name).then_some(NotACount::Bucket))
                .or(statistic.only_grows.then_some(NotACount::NeverReset));
            (statistic.name.as_str(), flaw.map_or(Ok(number), Err))
        });
        let mut verdicts: Vec<_> = verdicts.collect();
        verdicts.sort_by_key(|(name, _)| *name);
        verdicts
    }

    fn read_line(&mut self, line: &str, dump: &mut Dump) -> Result<(), StatsError> {
        let (fields, description) = line.split_once(" # ").unwrap_or((line, ""));
        let mut fields = fields.split_whitespace();
        let (Some(name), Some(value)) = (fields.next(), fields.next()) else {
            return Err(self.error("has no value"));
        };
        // Some distributions print all their buckets on one line, between bars.
        let value = if value.starts_with('|') { Ok(f64::NAN) } else { value.parse::<f64>() };
        let value = value.map_err(|_| self.error("has a value that is not a number"))?;

        let number = self.numbers.get(name).copied().unwrap_or_else(|| self.add(name, description));
        if value.fract() != 0.0 {
            self.all[number].flaw.get_or_insert(NotACount::Ratio);
        }
        dump.0.resize(dump.0.len().max(number + 1), 0.0);
        dump.0[number] = value;
        Ok(())
    }

    fn add(&mut self, name: &str, description: &str) -> usize {
        let flaw = if name.starts_with("host") {
            Some(NotACount::Host)
        } else if name.rsplit_once("::").is_some_and(|(_, part)| SUMMARIES.contains(&part)) {
            Some(NotACount::Summary)
        } else {
            unit(description)
                .filter(|unit| !ADDITIVE_UNITS.contains(unit))
                .map(|_| NotACount::Ratio)
        };
        let only_grows = self.dumps == 0;
        self.all.push(Statistic { name: name.to_owned(), flaw, last: 0.0, only_grows });
        self.numbers.insert(name.to_owned(), self.all.len() - 1);
        self.all.len() - 1
    }

    fn follow(&mut self, dump: &Dump) {
        self.dumps += 1;
        for (number, statistic) in self.all.iter_mut().enumerate() {
            let value = dump.value(number);
            statistic.only_grows &= value > 0.0 && value >= statistic.last;
            statistic.last = value;
        }
    }

    fn error(&self, problem: &'static str) -> StatsError {
        StatsError { line: self.lines, problem }
    }
}

/// The last word of a description, if it is a unit: `(Count)` or `((Tick/Count))`.
fn unit(description: &str) -> Option<&str> {
    let unit = description.split_whitespace().next_back()?.strip_prefix('(')?.strip_suffix(')')?;
    unit.starts_with(|first: char| first == '(' || first.is_ascii_uppercase()).then_some(unit)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn block(lines: &str) -> String {
        format!("\n{BEGIN} ----------\n{lines}\n\n{END}   ----------\n")
    }

    fn verdict(statistics: &Statistics, name: &str) -> Result<usize, NotACount> {
        statistics.verdicts().into_iter().find(|(found, _)| *found == name).unwrap().1
    }

    #[test]
    fn a_statistic_that_is_left_out_is_zero() {
        let mut statistics = Statistics::default();
        let text = block("a.hits   7   # hits (Count)")
            + &block("a.misses::cpu.data 12 40.00% 100.00% # misses (read+write) (Count)");
        let dumps = statistics.read(&text).unwrap();
        let column = |name| {
            let number = verdict(&statistics, name).unwrap();
            dumps.iter().map(|dump| dump.value(number)).collect::<Vec<_>>()
        };
        assert_eq!(column("a.hits"), [7.0, 0.0]);
        assert_eq!(column("a.misses::cpu.data"), [0.0, 12.0]);
    }

    #[test]
    fn only_what_adds_up_within_a_window_is_a_count() {
        let lines = |total: u32, count: u32, level: &str| {
            block(&format!(
                "simInsts {total} # instructions (Count)\n\
                 clock 500 # period (Tick)\n\
                 hostMemory {count} # bytes (Byte)\n\
                 cpi {count} # cycles each ((Cycle/Count))\n\
                 missRate {count} # share (Ratio)\n\
                 accuracy {level} # mislabelled (Count)\n\
                 delay::max_value {count} # delay (Tick)\n\
                 delay::0-9 {count} # fixed bucket (Tick)\n\
                 walk::gmean 3 # latency (Tick)\n\
                 walk::0-4095 {count} # latency (Tick)\n\
                 walk::samples {count} # latency (Tick)\n\
                 oneLine | 1 50% | 1 50% # buckets (Count)\n\
                 misses::total {count} # misses (Count)\n\
                 bare {count}"
            ))
        };
        let mut statistics = Statistics::default();
        statistics.read(&lines(100, 20, "1")).unwrap();
        statistics.restart();
        statistics.read(&(lines(90, 20, "nan") + &lines(110, 10, "1"))).unwrap();
        for (name, flaw) in [
            ("simInsts", NotACount::NeverReset),
            ("clock", NotACount::NeverReset),
            ("hostMemory", NotACount::Host),
            ("cpi", NotACount::Ratio),
            ("missRate", NotACount::Ratio),
            ("accuracy", NotACount::Ratio),
            ("oneLine", NotACount::Ratio),
            ("delay::max_value", NotACount::Summary),
            ("walk::0-4095", NotACount::Bucket),
        ] {
            assert_eq!(verdict(&statistics, name), Err(flaw), "{name}");
        }
        for name in ["delay::0-9", "walk::samples", "misses::total", "bare"] {
            assert!(verdict(&statistics, name).is_ok(), "{name}");
        }
    }

    #[test]
    fn a_count_that_appears_only_in_the_last_window_is_not_a_running_total() {
        let mut statistics = Statistics::default();
        statistics.read(&(block("early 0") + &block("early 4\nlate 4"))).unwrap();
        assert!(statistics.verdicts().iter().all(|(_, verdict)| verdict.is_ok()));
    }

    #[test]
    fn damage_is_reported_with_its_line() {
        for (text, line) in [
            (block("a 1\nb"), 4),
            (block("a one"), 3),
            (format!("{BEGIN}\na 1\n"), 2),
            (format!("{BEGIN}\n{BEGIN}\n"), 2),
            (format!("{END}\n"), 1),
            ("a 1".to_owned(), 1),
        ] {
            assert_eq!(Statistics::default().read(&text).unwrap_err().line, line, "{text}");
        }
    }

    proptest! {
        #[test]
        fn any_values_come_back(
            values in prop::collection::vec(prop::collection::vec(0u64..1 << 50, 5), 1..6),
            ending in "\r?\n",
        ) {
            let lines = |row: &Vec<u64>| {
                let lines = row.iter().enumerate().map(|(n, value)| format!("s{n} {value} # (Count)\n"));
                block(&lines.collect::<String>()).replace('\n', &ending)
            };
            let dumps = Statistics::default().read(&values.iter().map(lines).collect::<String>());
            let read = |dump: &Dump| (0..5).map(|n| dump.value(n) as u64).collect::<Vec<_>>();
            prop_assert_eq!(dumps.unwrap().iter().map(read).collect::<Vec<_>>(), values);
        }

        #[test]
        fn no_text_causes_a_panic(lines in "[a-c0-9 #():|.é\n-]{0,80}") {
            let mut statistics = Statistics::default();
            let _ = statistics.read(&block(&lines));
            statistics.verdicts();
        }
    }
}
