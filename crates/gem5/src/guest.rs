//! The part that runs inside gem5, as Linux's only process.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;
use std::ffi::CStr;
use std::{env, fs, io, ptr};

use anyhow::{Context, Result, ensure};
use pmuscope_pmu::{Group, GroupOptions, Host, Pmu, Privilege, ReadMode};
use pmuscope_workloads::{Arena, Catalogue, Entry, Loaded};
use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{
    Description, Greeting, Profile, Profiled, REPLY_FILE, Request, Screened, Setup, Window,
};
use super::{initramfs, m5op};

/// A window that meets the timer tick this often is longer than the time between ticks.
const ATTEMPTS: usize = 3;

/// Never returns if this process was started by the guest's `/init`.
pub fn serve_if_guest() {
    let is_ours = || env::args_os().eq([initramfs::PROGRAM]);
    if cfg!(target_arch = "aarch64") && std::process::id() == 1 && is_ours() {
        let Err(error) = serve();
        loop {
            send(&Err::<(), _>(format!("{error:#}")));
        }
    }
}

fn serve() -> Result<std::convert::Infallible> {
    let setup: Setup = exchange(Greeting { version: env!("CARGO_PKG_VERSION").to_owned() })?;
    mount(c"proc", c"/proc")?;
    mount(c"sysfs", c"/sys")?;
    // Starting and stopping a group takes ten times the instructions of a window, and empties
    // the small caches. Kernels before 5.17 lack this switch, and are read by system call.
    let _ = fs::write("/proc/sys/kernel/perf_user_access", "1");

    let pmu = Pmu::all(&Host).into_iter().find(Pmu::is_core);
    let pmu = pmu
        .context("Linux found no PMU; the kernel needs CONFIG_ARM_PMU and CONFIG_HW_PERF_EVENTS")?;
    let description = Description {
        machine: pmuscope_pmu::identify(&Host, 0),
        perf: pmu.record(),
        named_events: pmu.named_events().clone(),
        cycles: pmu.cycles().map(|control| control.config),
    };
    let privilege = if setup.include_kernel { Privilege::UserAndKernel } else { Privilege::User };
    let mut guest = Guest {
        catalogue: Catalogue::new(&setup.target)?,
        arena: Arena::new(&setup.target)?,
        screening: BTreeMap::new(),
        counters: Counters {
            pmu,
            options: GroupOptions::new(privilege, ReadMode::User),
            held: None,
        },
    };
    let mut request = exchange(description)?;
    loop {
        request = match request {
            Request::Screen { events, workloads } => exchange(guest.screen(&events, &workloads)?),
            Request::Profile(profile) => exchange(guest.profile(&profile)?),
        }?;
    }
}

fn send(reply: &Result<impl Serialize, String>) {
    m5op::write_file(REPLY_FILE, &serde_json::to_vec(reply).expect("replies are plain data"));
    m5op::pause();
}

fn exchange<T: DeserializeOwned>(reply: impl Serialize) -> Result<T> {
    send(&Ok(reply));
    serde_json::from_slice(&m5op::read_file()).context("cannot read the host's request")
}

fn mount(kind: &CStr, place: &CStr) -> Result<()> {
    fs::create_dir_all(place.to_str()?)?;
    // SAFETY: the three strings end in NUL, and these file systems take no data.
    let status =
        unsafe { libc::mount(kind.as_ptr(), place.as_ptr(), kind.as_ptr(), 0, ptr::null()) };
    ensure!(status == 0, "cannot mount {place:?}: {}", io::Error::last_os_error());
    Ok(())
}

struct Guest {
    catalogue: Catalogue,
    arena: Arena,
    /// Built once and kept, each in its own arena: every group of IDs is screened on all of them.
    screening: BTreeMap<String, (Loaded<'static>, u64)>,
    counters: Counters,
}

impl Guest {
    fn screen(&mut self, events: &[u64], workloads: &[String]) -> Result<Screened> {
        for name in workloads {
            if let Slot::Vacant(slot) = self.screening.entry(name.clone()) {
                let entry = find(&self.catalogue, name)?;
                let arena = Box::leak(Box::new(Arena::new(self.catalogue.target())?));
                slot.insert((arena.build(entry)?, entry.iterations()));
            }
        }
        let group = match self.counters.hold(events)? {
            Ok(group) => group,
            Err((event, reason)) => return Ok(Screened::Refused { event, reason }),
        };
        let reading = m5op::on_cpu_under_test(|| {
            group.measure(|| self.screening.values_mut().for_each(|(loaded, n)| loaded.run(*n)))
        })?;
        Ok(if reading.is_complete() {
            Screened::Counts(reading.counts.to_vec())
        } else {
            Screened::Unscheduled
        })
    }

    fn profile(&mut self, profile: &Profile) -> Result<Profiled> {
        let entry = find(&self.catalogue, &profile.workload)?;
        let instructions = entry.workload().count("instructions").map(|count| count as u64);
        ensure!(instructions == profile.instructions, mismatch(entry.name()));
        let mut loaded = match self.arena.build(entry) {
            Err(pmuscope_workloads::Error::Unavailable { reason, .. }) => {
                return Ok(Profiled::Unavailable(reason));
            }
            loaded => loaded?,
        };
        let mut group = match profile.events.as_slice() {
            [] => None,
            events => Some(self.counters.hold(events)?.map_err(|(event, reason)| {
                anyhow::anyhow!("Linux refused event {event:#04x}: {reason}")
            })?),
        };
        m5op::on_cpu_under_test(|| {
            loaded.warm();
            // The first window also has to fetch the code that measures it.
            window(&mut loaded, entry.iterations(), group.as_deref_mut(), false)?;
            let mut windows = Vec::with_capacity(2 * ATTEMPTS * profile.repeats as usize);
            for length in (0..profile.repeats).flat_map(|_| [2, 1]) {
                for attempt in 1..=ATTEMPTS {
                    let (iterations, dump) = (length * entry.iterations(), profile.dump_statistics);
                    let mut window = window(&mut loaded, iterations, group.as_deref_mut(), dump)?;
                    window.interrupted &= attempt < ATTEMPTS && !entry.sleeps();
                    let is_done = !window.interrupted;
                    windows.push(window);
                    if is_done {
                        break;
                    }
                }
            }
            Ok(Profiled::Windows(windows))
        })
    }
}

fn find<'c>(catalogue: &'c Catalogue, name: &str) -> Result<&'c Entry> {
    catalogue.get(name).with_context(|| mismatch(name))
}

fn mismatch(workload: &str) -> String {
    format!("its workload {workload} is not the host's; build --gem5-collect from the same source")
}

/// Never inlined, so that the overhead is the same in every window and cancels.
#[inline(never)]
fn window(
    loaded: &mut Loaded,
    iterations: u64,
    group: Option<&mut Group>,
    dump_statistics: bool,
) -> Result<Window> {
    // The coarse clock moves only on a timer tick, whose handler the statistics would count.
    let tick = clock_gettime(ClockId::MonotonicCoarse);
    let mut nanoseconds = 0;
    let mut run = || {
        let start = m5op::nanoseconds();
        if dump_statistics {
            m5op::reset_statistics();
        }
        loaded.run(iterations);
        if dump_statistics {
            m5op::dump_statistics();
        }
        nanoseconds = m5op::nanoseconds() - start;
    };
    let mut counts = Vec::new();
    match group {
        Some(group) => {
            let reading = group.measure(run)?;
            counts.extend(reading.counts.iter().filter(|_| reading.is_complete()));
        }
        None => run(),
    }
    Ok(Window { counts, nanoseconds, interrupted: clock_gettime(ClockId::MonotonicCoarse) != tick })
}

/// Keeps one group running. In gem5, starting a second one corrupts the first.
struct Counters {
    pmu: Pmu,
    options: GroupOptions,
    held: Option<(Vec<u64>, Group<'static>)>,
}

impl Counters {
    /// The running group of `events`, or the event that Linux refused and why.
    fn hold(&mut self, events: &[u64]) -> Result<Result<&mut Group<'static>, (u64, String)>> {
        let held = match self.held.take() {
            Some(held) if held.0 == events => held,
            old => {
                if let Some((_, mut group)) = old {
                    group.release()?;
                }
                let mut group = match Group::open(&Host, &self.pmu, events, &self.options) {
                    // Here the precise clock is a system call, whose footprint would shrink L2.
                    Ok(group) => group.without_clock(),
                    Err(refusal) if refusal.is_environmental() => return Err(refusal.into()),
                    Err(refusal) => return Ok(Err((events[refusal.member], refusal.to_string()))),
                };
                group.hold()?;
                (events.to_vec(), group)
            }
        };
        Ok(Ok(&mut self.held.insert(held).1))
    }
}
