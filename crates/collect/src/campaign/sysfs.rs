//! Machines for tests of what is chosen, not of what is counted: every event counts the same.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use pmuscope_pmu::{Descriptor, Errno, Kernel, Request};

pub(crate) struct Sysfs {
    files: BTreeMap<String, String>,
    pub allowed_cpus: Vec<usize>,
    denies: bool,
    /// The members of each group, and how often it has been read.
    groups: RefCell<Vec<(usize, u64)>>,
}

impl Sysfs {
    pub(crate) fn without_core_pmu() -> Self {
        Self::new("vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 1\nstepping\t: 1\n")
    }

    pub(crate) fn zen3() -> Self {
        Self::without_core_pmu().with(
            "cpu",
            &[
                ("type", "4"),
                ("format/event", "config:0-7,32-35"),
                ("format/umask", "config:8-15"),
                ("format/edge", "config:18"),
                ("events/instructions", "event=0xc0"),
            ],
        )
    }

    pub(crate) fn m1() -> Self {
        let event = ("format/event", "config:0-7");
        Self::new("CPU implementer\t: 0x61\nCPU part\t: 0x023\n")
            .with("apple_icestorm_pmu", &[("type", "8"), ("cpus", "0-1"), event])
            .with("apple_firestorm_pmu", &[("type", "9"), ("cpus", "2-3"), event])
    }

    /// As Debian ships it: only root may count.
    pub(crate) fn paranoid(mut self) -> Self {
        self.files.insert("/proc/sys/kernel/perf_event_paranoid".to_owned(), "3\n".to_owned());
        Self { denies: true, ..self }
    }

    fn new(cpu: &str) -> Self {
        let cpuinfo = (0..4).map(|number| format!("processor\t: {number}\n{cpu}\n")).collect();
        let files = BTreeMap::from([("/proc/cpuinfo".to_owned(), cpuinfo)]);
        Self { files, allowed_cpus: vec![0, 1, 2, 3], denies: false, groups: RefCell::default() }
            .with("software", &[("type", "1")])
    }

    fn with(mut self, pmu: &str, files: &[(&str, &str)]) -> Self {
        for (name, text) in files {
            self.files
                .insert(format!("/sys/bus/event_source/devices/{pmu}/{name}"), format!("{text}\n"));
        }
        self
    }
}

impl Kernel for Sysfs {
    fn read_file(&self, path: &str) -> io::Result<String> {
        self.files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        let below = self.files.keys().filter_map(|file| file.strip_prefix(path)?.strip_prefix('/'));
        let names: BTreeSet<_> = below.filter_map(|rest| rest.split('/').next()).collect();
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    fn open(&self, _: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        if self.denies {
            return Err(Errno::ACCESS);
        }
        let mut groups = self.groups.borrow_mut();
        if let Some(Descriptor(leader)) = leader {
            groups[leader as usize].0 += 1;
        }
        groups.push((1, 0));
        Ok(Descriptor(groups.len() as i32 - 1))
    }

    fn set_enabled(&self, _: Descriptor, _: bool) -> Result<(), Errno> {
        Ok(())
    }

    fn read(&self, Descriptor(leader): Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let (members, reads) = &mut self.groups.borrow_mut()[leader as usize];
        *reads += 1;
        words.fill(*reads * 1000);
        words[0] = *members as u64;
        Ok(3 + *members)
    }

    fn close(&self, _: Descriptor) {}

    fn allowed_cpus(&self) -> Vec<usize> {
        self.allowed_cpus.clone()
    }

    fn set_allowed_cpus(&self, _: &[usize]) -> Result<(), Errno> {
        Ok(())
    }
}
