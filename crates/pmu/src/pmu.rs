//! A PMU as sysfs describes it.

use std::collections::BTreeMap;

use pmuscope_dataset::{Encoding, Generic, PerfPmu};

use crate::machine::{CpuInfo, core_types};
use crate::syntax::Layout;
use crate::{Error, Family, Field, Kernel, ranges};

pub(crate) const DEVICES: &str = "/sys/bus/event_source/devices";
/// Not an event: it makes a counter the upper half of its neighbour.
pub(crate) const AMD_MERGE: u64 = 0xfff;

/// A source of events that `perf_event_open` knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pmu {
    name: String,
    pub(crate) pmu_type: u32,
    family: Family,
    format: BTreeMap<String, String>,
    cpus: Option<Vec<usize>>,
    /// The CPU to open on, if cores share this unit.
    pub(crate) shared_on: Option<usize>,
    named_events: BTreeMap<String, u64>,
    pub(crate) offers_precise_samples: bool,
    pub(crate) is_armv8_1: bool,
    /// Whether the machine has other core PMUs too.
    is_one_of_several: bool,
}

impl Pmu {
    /// Every PMU of the machine: core PMUs first, then by name.
    pub fn all(kernel: &dyn Kernel) -> Vec<Self> {
        let cpuinfo = CpuInfo::read(kernel);
        let mut pmus: Vec<Self> = kernel
            .names(DEVICES)
            .iter()
            .filter_map(|name| Self::read(kernel, name, &cpuinfo))
            .collect();
        // Containers may hide sysfs, but the software PMU's number is part of the kernel's ABI.
        if !pmus.iter().any(|pmu| pmu.family == Family::Software) {
            pmus.push(Self::software());
        }
        pmus.sort_by_key(|pmu| !pmu.is_core());
        let cores = pmus.iter().filter(|pmu| pmu.is_core()).count();
        pmus[..cores].iter_mut().for_each(|pmu| pmu.is_one_of_several = cores > 1);
        pmus
    }

    /// The PMU with this name in sysfs.
    pub fn named(kernel: &dyn Kernel, name: &str) -> Result<Self, Error> {
        let all = Self::all(kernel);
        let present = all.iter().map(|pmu| pmu.name.clone()).collect();
        let found = all.into_iter().find(|pmu| pmu.name == name);
        found.ok_or_else(|| Error::UnknownPmu { name: name.to_owned(), present })
    }

    pub(crate) fn software() -> Self {
        Self::bare("software", perf_event_open_sys::bindings::PERF_TYPE_SOFTWARE)
    }

    fn bare(name: &str, pmu_type: u32) -> Self {
        Self {
            name: name.to_owned(),
            pmu_type,
            family: Family::of_kernel_pmu(name),
            format: BTreeMap::new(),
            cpus: None,
            shared_on: None,
            named_events: BTreeMap::new(),
            offers_precise_samples: false,
            is_armv8_1: false,
            is_one_of_several: false,
        }
    }

    fn read(kernel: &dyn Kernel, name: &str, cpuinfo: &CpuInfo) -> Option<Self> {
        let path = |file: &str| format!("{DEVICES}/{name}/{file}");
        let cpu_list = |file| ranges::parse(&kernel.value(&path(file))?);
        let files = |folder: &str| -> BTreeMap<String, String> {
            let with_text = |file| Some((kernel.value(&path(&format!("{folder}/{file}")))?, file));
            let files = kernel.names(&path(folder)).into_iter().filter_map(with_text);
            files.map(|(text, file)| (file, text)).collect()
        };
        let mut pmu = Self::bare(name, kernel.number(&path("type"))?);
        pmu.format = files("format");
        pmu.cpus = cpu_list("cpus");
        pmu.shared_on = cpu_list("cpumask").and_then(|cpus| cpus.first().copied());
        let cpu = cpuinfo.cpu(pmu.cpus.as_ref().and_then(|cpus| cpus.first().copied()));
        if pmu.shared_on.is_none() {
            pmu.family = Family::of(name, pmu.cpus.is_some(), &cpu);
        }
        pmu.named_events = files("events")
            .into_iter()
            .filter(|(name, _)| !name.contains('.'))
            .filter_map(|(name, terms)| Some((name, pmu.config_of_terms(&terms)?)))
            .collect();
        pmu.offers_precise_samples = kernel.number(&path("caps/max_precise")).unwrap_or(0) > 0;
        pmu.is_armv8_1 = cpu.has_feature("atomics") || cpu.has_feature("asimdrdm");
        Some(pmu)
    }

    /// Its name in sysfs, such as `cpu_core`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Which driver serves it.
    pub fn family(&self) -> Family {
        self.family
    }

    /// Whether it counts what a CPU core does.
    pub fn is_core(&self) -> bool {
        self.family.is_core()
    }

    /// Whether cores share it, so that it counts for no one task.
    pub fn is_shared(&self) -> bool {
        self.shared_on.is_some()
    }

    /// The `type` and `config` that open an event. Like perf, it names the PMU of a generic event
    /// only where there is a choice, since older kernels refuse that.
    pub(crate) fn attributes(&self, config: u64) -> (u32, u64) {
        let choice = if self.is_one_of_several { u64::from(self.pmu_type) << 32 } else { 0 };
        match Generic::behind(config).and_then(Generic::attributes) {
            Some((pmu_type, config)) => (pmu_type, choice | config),
            None => (self.pmu_type, config),
        }
    }

    /// The CPUs on which it counts, unless it counts on all.
    pub(crate) fn cpus(&self) -> Option<&[usize]> {
        self.cpus.as_deref()
    }

    /// Intel's hybrid driver keeps the PMU of a core type that has gone offline, with no CPUs.
    pub(crate) fn is_offline(&self) -> bool {
        self.cpus().is_some_and(<[usize]>::is_empty)
    }

    /// The CPU to measure on, which is `wanted` if one is given.
    ///
    /// Otherwise it is the last one of the biggest core type, since the first tends to serve
    /// interrupts. A unit that cores share gets the CPU that it is opened on: the last may be in
    /// another socket.
    pub fn choose_cpu(&self, kernel: &dyn Kernel, wanted: Option<usize>) -> Result<usize, Error> {
        let mut usable = kernel.allowed_cpus();
        usable.retain(|cpu| self.cpus().is_none_or(|cpus| cpus.contains(cpu)));
        if wanted.is_none() && self.is_core() {
            usable = core_types(kernel, &usable).pop().map_or(usable, |biggest| biggest.cpus);
        }
        let pmu = self.name.clone();
        match (wanted, usable.last()) {
            (_, None) if self.is_offline() => Err(Error::Offline { pmu }),
            (_, None) => Err(Error::NoCpu { pmu, cpus: ranges::print(self.cpus().unwrap_or(&[])) }),
            (None, Some(&last)) => {
                Ok(self.shared_on.filter(|cpu| usable.contains(cpu)).unwrap_or(last))
            }
            (Some(cpu), _) if usable.contains(&cpu) => Ok(cpu),
            (Some(cpu), _) => Err(Error::WrongCpu { pmu, cpu, usable: ranges::print(&usable) }),
        }
    }

    /// The events that sysfs names, as far as `config` alone selects them.
    pub fn named_events(&self) -> &BTreeMap<String, u64> {
        &self.named_events
    }

    /// A field of `format/`. `config` and `config1` always are, and stand for whole words.
    pub fn field(&self, name: &str) -> Option<Field> {
        match self.format.get(name) {
            Some(text) => Field::parse(text),
            None if matches!(name, "config" | "config1") => Field::parse(&format!("{name}:0-63")),
            None => None,
        }
    }

    /// The bits that select an event; all of them without a `format/`.
    pub(crate) fn mask(&self) -> Encoding {
        if self.format.is_empty() {
            return Encoding { config: u64::MAX, config1: u64::MAX };
        }
        let fields = self.format.values().filter_map(|text| Field::parse(text));
        fields.fold(Encoding::default(), |mask, field| Encoding {
            config: mask.config | field.config_mask(),
            config1: mask.config1 | field.config1_mask(),
        })
    }

    /// The bits that give field `name` this value.
    pub fn encode(&self, name: &str, value: u64) -> Result<Encoding, Error> {
        let (pmu, field) = (self.name.clone(), name.to_owned());
        let Some(layout) = self.field(name) else {
            let present = self.format.keys().cloned().collect();
            return Err(Error::UnknownField { pmu, field, present });
        };
        if layout.config_mask() | layout.config1_mask() == 0 && value != 0 {
            return Err(Error::OutsideConfig { pmu, field });
        }
        let bits = layout.encode(value).ok_or(Error::ValueTooWide {
            pmu,
            field,
            value,
            bits: layout.bits(),
        })?;
        Ok(Encoding { config: bits & layout.config_mask(), config1: bits & layout.config1_mask() })
    }

    /// The event that counts the cycles in which `event` occurs at least `threshold` times.
    ///
    /// `None` if the PMU has no counter mask, or if `event` already sets one, an edge or an inversion.
    pub fn with_counter_mask(&self, event: Encoding, threshold: u64) -> Option<Encoding> {
        let mut conditions =
            ["cmask", "edge", "inv", "eq"].into_iter().filter_map(|name| self.field(name));
        if conditions.any(|field| event.config & field.config_mask() != 0) {
            return None;
        }
        let bits = self.encode("cmask", threshold).ok()?;
        Some(Encoding { config: event.config | bits.config, config1: event.config1 | bits.config1 })
    }

    /// Rejects an event that the kernel would accept but that does not mean what it says.
    pub fn check(&self, event: impl Into<Encoding>) -> Result<(), Error> {
        let (event, mask) = (event.into(), self.mask());
        if self.is_core() && Generic::behind(event.config).is_some() {
            return Ok(());
        }
        if !event.lies_within(mask) {
            return Err(Error::UnknownBits { pmu: self.name.clone(), event, mask });
        }
        let config = event.config;
        let code = self.field("event").map(|field| field.decode(config));
        if self.family == Family::Amd && code == Some(AMD_MERGE) {
            let reason = "0xfff merges a counter with its neighbour, and would corrupt it";
            return Err(Error::Reserved { pmu: self.name.clone(), config, reason });
        }
        Ok(())
    }

    /// What a run folder records about it.
    pub fn record(&self) -> PerfPmu {
        let (format, cpus) = (self.format.clone(), self.cpus().map(ranges::print));
        PerfPmu { format, cpus, is_core: self.is_core(), ..PerfPmu::default() }
    }

    /// Reads a file of `events/`, such as `event=0x3c,umask=0x01,any`.
    fn config_of_terms(&self, terms: &str) -> Option<u64> {
        let layout = Layout::new(self.format.iter().map(|(name, bits)| (&**name, &**bits)));
        let encoding = layout.encode_terms(terms).ok()?;
        (encoding.config1 == 0).then_some(encoding.config)
    }
}
