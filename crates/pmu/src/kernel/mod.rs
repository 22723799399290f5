//! The one seam between pmuscope and Linux: system calls, sysfs and procfs.

mod host;
mod mapping;

use std::io;

pub use host::Host;
pub use mapping::Mapping;
pub(crate) use mapping::page_size;
pub use rustix::io::Errno;

/// Everything this crate asks of the operating system. [`Host`] is the real one; tests stand in
/// for kernels that they cannot boot.
pub trait Kernel {
    /// The text of a file, by its absolute path under `/sys` or `/proc`.
    fn read_file(&self, path: &str) -> io::Result<String>;

    /// The names in a folder, in any order.
    fn list_folder(&self, path: &str) -> io::Result<Vec<String>>;

    /// `perf_event_open`. The read format is always a group with both times.
    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno>;

    /// Enables or disables this one event, and with a leader therefore its group.
    fn set_enabled(&self, event: Descriptor, enabled: bool) -> Result<(), Errno>;

    /// Reads a group as member count, time enabled, time running, then one value per member.
    /// Returns the number of words, which is 0 for an event in error state.
    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno>;

    /// Closes an event that [`Self::open`] returned.
    fn close(&self, event: Descriptor);

    /// The CPUs that the calling thread may run on, in ascending order.
    fn allowed_cpus(&self) -> Vec<usize>;

    /// Confines the calling thread to `cpus`.
    fn set_allowed_cpus(&self, cpus: &[usize]) -> Result<(), Errno>;

    /// How often the calling thread has been switched out against its will.
    fn preemptions(&self) -> u64 {
        0
    }

    /// Maps an event's control page, followed by `data_pages` pages of ring buffer.
    fn map(&self, _event: Descriptor, _data_pages: usize) -> Result<Mapping, Errno> {
        Err(Errno::NODEV)
    }

    /// The bytes in a page of the workloads' memory.
    fn page_size(&self) -> u64 {
        page_size() as u64
    }

    /// The x86 `cpuid` instruction, as `[eax, ebx, ecx, edx]`.
    fn cpuid(&self, _leaf: u32, _subleaf: u32) -> Option<[u32; 4]> {
        None
    }
}

impl dyn Kernel + '_ {
    /// A one-value file without its line end, if it can be read.
    pub(crate) fn value(&self, path: &str) -> Option<String> {
        let text = self.read_file(path).ok()?;
        Some(text.trim_matches(|c: char| c.is_whitespace() || c == '\0').to_owned())
    }

    pub(crate) fn number<T: std::str::FromStr>(&self, path: &str) -> Option<T> {
        self.value(path)?.parse().ok()
    }

    /// The sorted names in a folder; none if it is absent.
    pub(crate) fn names(&self, path: &str) -> Vec<String> {
        let mut names = self.list_folder(path).unwrap_or_default();
        names.sort();
        names
    }
}

/// An open event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Descriptor(pub i32);

/// The arguments of `perf_event_open` that pmuscope uses, named as in `perf_event_attr`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The number in the PMU's `type` file.
    pub pmu_type: u32,
    /// Selects the event.
    pub config: u64,
    /// Also a breakpoint's address.
    pub config1: u64,
    /// Also a breakpoint's length.
    pub config2: u64,
    /// The accesses that a breakpoint watches.
    pub bp_type: u32,
    /// Whether it opens stopped.
    pub disabled: bool,
    /// Whether it starts when its task calls `exec`.
    pub enable_on_exec: bool,
    /// Whether it follows its task's descendants.
    pub inherit: bool,
    /// Leaves out kernel mode.
    pub exclude_kernel: bool,
    /// Leaves out the hypervisor.
    pub exclude_hv: bool,
    /// Leaves out the virtual machines that the task runs.
    pub exclude_guest: bool,
    /// How closely a sample must follow its cause, from 0 to 3.
    pub precise_ip: u8,
    /// If not 0, the event writes a snapshot of its group after this many counts.
    pub sample_period: u64,
    /// Stands for the call's `pid` and `cpu`.
    pub target: Target,
}

/// Whose events are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// The calling thread, on whichever CPU it runs.
    #[default]
    ThisThread,
    /// A process that has not called `exec` yet, and its descendants. Counting starts at `exec`.
    Child(u32),
    /// Everything on one CPU, which is the only way to open a unit that cores share.
    Cpu(usize),
}

/// Keeps the calling thread on chosen CPUs until it is dropped.
#[must_use]
pub struct Pinned<'k> {
    kernel: &'k dyn Kernel,
    before: Vec<usize>,
}

impl<'k> Pinned<'k> {
    /// Moves the calling thread to `cpu`.
    pub fn to(kernel: &'k dyn Kernel, cpu: usize) -> Result<Self, crate::Error> {
        Self::among(kernel, &[cpu])
    }

    /// Confines the calling thread to `cpus`, of which there is at least one.
    pub fn among(kernel: &'k dyn Kernel, cpus: &[usize]) -> Result<Self, crate::Error> {
        let (before, cpu) = (kernel.allowed_cpus(), cpus[0]);
        kernel.set_allowed_cpus(cpus).map_err(|errno| crate::Error::Pin { cpu, errno })?;
        Ok(Self { kernel, before })
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        // If those CPUs have gone offline, staying pinned is harmless.
        let _ = self.kernel.set_allowed_cpus(&self.before);
    }
}
