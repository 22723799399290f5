//! Machines made of sysfs files and a few rules. Scheduling is only a head count here; the
//! planner's tests model the drivers in full.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use pmuscope_pmu::{Descriptor, Errno, Kernel, Request};

const DEVICES: &str = "/sys/bus/event_source/devices";
const SOFTWARE: u32 = 1;
const X86_FORMAT: [(&str, &str); 4] = [
    ("umask", "config:8-15"),
    ("edge", "config:18"),
    ("cmask", "config:24-31"),
    ("offcore_rsp", "config1:0-63"),
];

pub(crate) struct StandIn {
    files: BTreeMap<String, String>,
    pub cpuid: BTreeMap<(u32, u32), [u32; 4]>,
    /// General counters that are free. A larger group opens, but never runs.
    pub counters: usize,
    /// Events that have a counter of their own.
    pub fixed: Vec<u64>,
    pub refuse: fn(&Request) -> Option<Errno>,
    pub counts: fn(u64) -> bool,
    pub allowed: RefCell<Vec<usize>>,
    /// Every event that opened, with its leader and the windows that it has seen.
    pub opened: RefCell<Vec<(Request, Descriptor, u64)>>,
}

impl StandIn {
    pub(crate) fn with_cpuinfo(cpuinfo: &str) -> Self {
        let machine = Self {
            files: BTreeMap::new(),
            cpuid: BTreeMap::new(),
            counters: 6,
            fixed: Vec::new(),
            refuse: |_| None,
            counts: |_| true,
            allowed: RefCell::new(vec![0, 1, 2, 3]),
            opened: RefCell::default(),
        };
        machine.file("/proc/cpuinfo", cpuinfo).pmu("software", SOFTWARE, None, &[])
    }

    pub(crate) fn m1() -> Self {
        let part = |cpu| if cpu < 2 { "0x022" } else { "0x023" };
        let cpuinfo: Vec<_> = (0..4).map(|cpu| arm_cpuinfo(cpu, "0x61", part(cpu), "fp")).collect();
        let format = [("event", "config:0-7")];
        let mut machine = Self::with_cpuinfo(&cpuinfo.join("\n"))
            .pmu("apple_icestorm_pmu", 8, Some("0-1"), &format)
            .pmu("apple_firestorm_pmu", 9, Some("2-3"), &format);
        (machine.counters, machine.fixed) = (8, vec![0x02, 0x8c]);
        machine.refuse =
            |r| (r.pmu_type != SOFTWARE && !r.exclude_guest).then_some(Errno::OPNOTSUPP);
        machine
    }

    pub(crate) fn alder_lake(flags: &str) -> Self {
        let format = [&X86_FORMAT[..], &[("event", "config:0-7")]].concat();
        let mut machine = Self::with_cpuinfo(&x86_cpuinfo("GenuineIntel", 6, 151, flags))
            .pmu("cpu_core", 4, Some("0-1"), &format)
            .pmu("cpu_atom", 10, Some("2-3"), &format)
            .pmu_file("cpu_core", "events/slots", "event=0x00,umask=0x4")
            .pmu_file("cpu_core", "events/cache-references", "event=0x2e,umask=0x4f")
            .pmu_file("cpu_core", "events/mem-loads", "event=0xcd,umask=0x1,offcore_rsp=3")
            .pmu_file("cpu_core", "caps/max_precise", "3");
        machine.fixed = vec![0x3c, 0xc0];
        machine
    }

    pub(crate) fn zen3(flags: &str) -> Self {
        let format = [&X86_FORMAT[..3], &[("event", "config:0-7,32-35")]].concat();
        Self::with_cpuinfo(&x86_cpuinfo("AuthenticAMD", 25, 33, flags)).pmu("cpu", 4, None, &format)
    }

    pub(crate) fn arm_without_pmu(features: &str) -> Self {
        Self::with_cpuinfo(&arm_cpuinfo(0, "0x41", "0xd0c", features))
    }

    pub(crate) fn arm(features: &str) -> Self {
        let format = [("event", "config:0-15"), ("rdpmc", "config1:1")];
        Self::arm_without_pmu(features).pmu("armv8_pmuv3_0", 8, Some("0-3"), &format)
    }

    pub(crate) fn file(mut self, path: &str, text: &str) -> Self {
        self.files.insert(path.to_owned(), format!("{text}\n"));
        self
    }

    pub(crate) fn pmu_file(self, pmu: &str, file: &str, text: &str) -> Self {
        self.file(&format!("{DEVICES}/{pmu}/{file}"), text)
    }

    pub(crate) fn pmu(
        mut self,
        name: &str,
        number: u32,
        cpus: Option<&str>,
        format: &[(&str, &str)],
    ) -> Self {
        for (field, bits) in format {
            self = self.pmu_file(name, &format!("format/{field}"), bits);
        }
        if let Some(cpus) = cpus {
            self = self.pmu_file(name, "cpus", cpus);
        }
        self.pmu_file(name, "type", &number.to_string())
    }
}

fn arm_cpuinfo(cpu: usize, implementer: &str, part: &str, features: &str) -> String {
    format!(
        "processor\t: {cpu}\nFeatures\t: {features}\nCPU implementer\t: {implementer}\n\
         CPU variant\t: 0x1\nCPU part\t: {part}\nCPU revision\t: 1\n"
    )
}

fn x86_cpuinfo(vendor: &str, family: u32, model: u32, flags: &str) -> String {
    format!(
        "processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n\
         model name\t: Test\nstepping\t: 2\nmicrocode\t: 0x2c\nflags\t\t: fpu {flags}\n"
    )
}

impl Kernel for StandIn {
    fn read_file(&self, path: &str) -> io::Result<String> {
        self.files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        let child = |file: &String| {
            Some(file.strip_prefix(path)?.strip_prefix('/')?.split('/').next()?.to_owned())
        };
        Ok(self.files.keys().filter_map(child).collect::<BTreeSet<_>>().into_iter().collect())
    }

    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        if let Some(errno) = (self.refuse)(request) {
            return Err(errno);
        }
        let mut opened = self.opened.borrow_mut();
        let event = Descriptor(opened.len() as i32);
        opened.push((*request, leader.unwrap_or(event), 0));
        Ok(event)
    }

    fn set_enabled(&self, event: Descriptor, enabled: bool) -> Result<(), Errno> {
        self.opened.borrow_mut()[event.0 as usize].2 += u64::from(enabled);
        Ok(())
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let opened = self.opened.borrow();
        let members = opened.iter().filter(|event| event.1 == leader);
        let configs: Vec<u64> = members.map(|event| event.0.config).collect();
        let on_fixed = self.fixed.iter().filter(|config| configs.contains(config)).count();
        let enabled = 1000 * opened[leader.0 as usize].2;
        let running = if configs.len() - on_fixed <= self.counters { enabled } else { 0 };
        let counts = configs.iter().map(|&config| running * u64::from((self.counts)(config)));
        let read: Vec<_> =
            [configs.len() as u64, enabled, running].into_iter().chain(counts).collect();
        words.copy_from_slice(&read);
        Ok(read.len())
    }

    fn close(&self, _event: Descriptor) {}

    fn allowed_cpus(&self) -> Vec<usize> {
        self.allowed.borrow().clone()
    }

    fn set_allowed_cpus(&self, cpus: &[usize]) -> Result<(), Errno> {
        self.allowed.replace(cpus.to_vec());
        Ok(())
    }

    fn cpuid(&self, leaf: u32, subleaf: u32) -> Option<[u32; 4]> {
        self.cpuid.get(&(leaf, subleaf)).copied()
    }
}
