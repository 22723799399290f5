//! How busy the other threads of the measured core were. They share its caches, TLBs and predictors.

use pmuscope_pmu::Kernel;

use crate::sweep::Sweep;

/// Below this share, a sibling is only serving interrupts.
const NOTABLY_BUSY: f64 = 0.1;
/// `/proc/stat` counts in ticks of 10 ms, and a share of fewer than this is mostly rounding.
const FEWEST_TICKS: u64 = 20;

/// The ticks of each SMT sibling since boot.
pub(super) struct Usage(Vec<Ticks>);

struct Ticks {
    busy: u64,
    all: u64,
}

impl Usage {
    pub(crate) fn read(kernel: &dyn Kernel, cpu: usize) -> Self {
        let siblings = |cpu: usize| {
            let path = format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
            kernel.read_file(&path).ok()
        };
        let core = siblings(cpu).filter(|list| list.contains([',', '-']));
        let stat = core.as_ref().and_then(|_| kernel.read_file("/proc/stat").ok());
        let usage = |line: &str| {
            let mut words = line.split_whitespace();
            let other: usize = words.next()?.strip_prefix("cpu")?.parse().ok()?;
            // User, nice, system, idle, iowait, irq, softirq and steal. Guest time is part of user.
            let ticks: Vec<u64> = words.take(8).map_while(|word| word.parse().ok()).collect();
            let (all, idle) = (ticks.iter().sum::<u64>(), ticks.get(3)? + ticks.get(4)?);
            (other != cpu && siblings(other) == core).then_some(Ticks { busy: all - idle, all })
        };
        Self(stat.unwrap_or_default().lines().filter_map(usage).collect())
    }

    /// The busiest sibling's share of the time since `earlier`.
    fn busy_since(&self, earlier: &Self) -> Option<f64> {
        let share = |(now, then): (&Ticks, &Ticks)| {
            let (busy, all) =
                (now.busy.saturating_sub(then.busy), now.all.saturating_sub(then.all));
            (all >= FEWEST_TICKS).then(|| (busy as f64 / all as f64).min(1.0))
        };
        let is_comparable = self.0.len() == earlier.0.len();
        self.0.iter().zip(&earlier.0).filter(|_| is_comparable).filter_map(share).reduce(f64::max)
    }
}

impl Sweep<'_> {
    pub(super) fn report_sibling(&mut self, before: Usage) {
        let now = Usage::read(self.brief.kernel, self.brief.setup.counters.cpu);
        let Some(busy) = now.busy_since(&before) else { return };
        let recorded = &mut self.recording.metadata_mut().quality.sibling_busy;
        *recorded = Some(recorded.unwrap_or(0.0).max(busy));
        if busy > NOTABLY_BUSY {
            self.warn(
                "The measured core's SMT sibling was busy, so caches, TLBs and predictors may \
                 look smaller than they are. Keep the sibling idle, or choose another --cpu.",
            );
        }
    }
}
