//! The part that runs inside gem5, as Linux's only process.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ffi::CStr;
use std::{env, fs, io, ptr, slice};

use pmuscope_measure::{Counters, Lineup, Reads, Sample, Tally, Windows, window};
use pmuscope_pmu::{GroupOptions, Host, Pmu, Privilege, ReadMode};
use pmuscope_workloads::{Arena, Catalogue, Entry, Loaded, Subject};
use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::protocol::{Description, Greeting, Profile, REPLY_FILE, Reply, Request, Setup};
use crate::{initramfs, m5op};

/// The host gets only the message.
type Error = Box<dyn std::error::Error>;

/// Never returns if this process was started by the guest's `/init`.
pub fn serve_if_guest() {
    let is_ours = || env::args_os().eq([initramfs::PROGRAM]);
    if cfg!(target_arch = "aarch64") && std::process::id() == 1 && is_ours() {
        let Err(error) = serve();
        loop {
            send(&Err::<(), _>(error.to_string()));
        }
    }
}

fn serve() -> Result<Infallible, Error> {
    let setup: Setup = exchange(Greeting { version: env!("CARGO_PKG_VERSION").to_owned() })?;
    mount(c"proc", c"/proc")?;
    mount(c"sysfs", c"/sys")?;
    // Starting and stopping a group takes ten times the instructions of a window, and empties
    // the small caches. Kernels before 5.17 lack this switch, and are read by system call.
    let _ = fs::write("/proc/sys/kernel/perf_user_access", "1");

    let pmu = (Pmu::all(&Host).into_iter().find(Pmu::is_core))
        .ok_or("Linux found no PMU; the kernel needs CONFIG_ARM_PMU and CONFIG_HW_PERF_EVENTS")?;
    let privilege = if setup.include_kernel { Privilege::UserAndKernel } else { Privilege::User };
    let options = GroupOptions::new(privilege, ReadMode::User);
    let counters = pmuscope_measure::Setup { pmu: pmu.name().to_owned(), cpu: 0, options };
    let mut guest = Guest {
        catalogue: Catalogue::new(&setup.target)?,
        arena: Arena::new(&setup.target)?,
        screening: BTreeMap::new(),
        counters: Counters::new(&Host, &counters)?,
    };
    let mut request = exchange(Description {
        machine: pmuscope_pmu::identify(&Host, 0),
        perf: pmu.record(),
        named_events: pmu.named_events().clone(),
    })?;
    loop {
        request = exchange(match request {
            Request::Arrange(arrangement) => Reply::Arranged(guest.counters.arrange(&arrangement)?),
            Request::Screen { lineup, workloads } => guest.screen(&lineup, &workloads)?,
            Request::Profile(profile) => guest.profile(&profile)?,
        })?;
    }
}

fn send(reply: &Result<impl Serialize, String>) {
    m5op::write_file(REPLY_FILE, &serde_json::to_vec(reply).expect("replies are plain data"));
    m5op::pause();
}

fn exchange<T: DeserializeOwned>(reply: impl Serialize) -> Result<T, String> {
    send(&Ok(reply));
    serde_json::from_slice(&m5op::read_file()).map_err(|_| mismatch("protocol"))
}

#[allow(unsafe_code)]
fn mount(kind: &CStr, place: &CStr) -> Result<(), Error> {
    fs::create_dir_all(place.to_str()?)?;
    // SAFETY: the three strings end in NUL, and these file systems take no data.
    match unsafe { libc::mount(kind.as_ptr(), place.as_ptr(), kind.as_ptr(), 0, ptr::null()) } {
        0 => Ok(()),
        _ => Err(format!("cannot mount {place:?}: {}", io::Error::last_os_error()).into()),
    }
}

struct Guest {
    catalogue: Catalogue,
    arena: Arena,
    /// Built once and kept, each in its own arena: every group of IDs is screened on all of them.
    screening: BTreeMap<String, (Loaded<'static>, u64)>,
    counters: Counters<'static>,
}

impl Guest {
    fn screen(&mut self, lineup: &Lineup, workloads: &[String]) -> Result<Reply, Error> {
        for name in workloads {
            if !self.screening.contains_key(name) {
                let entry = find(&self.catalogue, name)?;
                let arena = Box::leak(Box::new(Arena::new(self.catalogue.target())?));
                self.screening.insert(name.clone(), (arena.build(entry)?, entry.iterations()));
            }
        }
        self.counters.open(slice::from_ref(lineup), Reads::Plain)?;
        let (order, mut counts) = (&lineup.orders[0], Vec::new());
        let Some(group) = self.counters.get(order) else { return Ok(Reply::Lost) };
        let mut run = || self.screening.values_mut().for_each(|(loaded, n)| loaded.run(*n));
        let time = m5op::on_cpu_under_test(|| window(group, &mut run, &mut counts))?;
        Ok(time.map_or(Reply::Lost, |_| Reply::Screened(Sample::raw(&counts, &order.positions))))
    }

    fn profile(&mut self, profile: &Profile) -> Result<Reply, Error> {
        let entry = find(&self.catalogue, &profile.workload)?;
        if entry.workload().count("instructions").map(|n| n as u64) != profile.instructions {
            return Err(mismatch(&format!("workload {}", entry.name())).into());
        }
        let loaded = match self.arena.build(entry) {
            Err(pmuscope_workloads::Error::Unavailable { reason, .. }) => {
                return Ok(Reply::Unavailable(reason));
            }
            loaded => loaded?,
        };
        // This closes any other group. In gem5, starting a second one corrupts the first.
        self.counters.open(slice::from_ref(&profile.lineup), Reads::Chosen)?;
        let order = &profile.lineup.orders[0];
        let Some(group) = self.counters.get(order) else { return Ok(Reply::Lost) };
        // Here the precise clock is a system call, whose footprint would shrink L2.
        group.ignore_clock();
        group.hold()?;
        let dumps = profile.dump_statistics;
        let mut subject = Observed { loaded, dumps, windows: 0, times: [0; 2] };
        m5op::on_cpu_under_test(|| {
            subject.warm();
            let (mut repeats, mut tally) = (Vec::new(), Tally::default());
            for _ in 0..profile.repeats {
                let mut windows = Windows::new(&Host, entry, &mut subject, &mut tally);
                windows.avoid_system_calls(last_tick);
                let Some(mut sample) = windows.difference(group, &order.positions, true)? else {
                    return Ok(Reply::Lost);
                };
                sample.nanoseconds = subject.times[0].wrapping_sub(subject.times[1]) as i64;
                repeats.push((sample, subject.windows));
            }
            Ok(Reply::Profiled(repeats, tally))
        })
    }
}

fn find<'c>(catalogue: &'c Catalogue, name: &str) -> Result<&'c Entry, String> {
    catalogue.get(name).ok_or_else(|| mismatch(&format!("workload {name}")))
}

fn mismatch(part: &str) -> String {
    format!("its {part} is not the host's; build --gem5-collect from the same source")
}

/// The coarse clock moves only on a timer tick, whose handler the statistics would count.
fn last_tick() -> u64 {
    clock_gettime(ClockId::MonotonicCoarse).tv_nsec as u64
}

/// A workload whose every window gem5 times, and dumps the statistics of if asked to.
struct Observed<'a> {
    loaded: Loaded<'a>,
    dumps: bool,
    windows: usize,
    /// Of the last two windows, in nanoseconds.
    times: [u64; 2],
}

impl Subject for Observed<'_> {
    fn run(&mut self, iterations: u64) {
        let start = m5op::nanoseconds();
        if self.dumps {
            m5op::reset_statistics();
        }
        self.loaded.run(iterations);
        if self.dumps {
            m5op::dump_statistics();
        }
        self.times = [self.times[1], m5op::nanoseconds() - start];
        self.windows += 1;
    }

    fn warm(&mut self) {
        self.loaded.warm();
    }
}
