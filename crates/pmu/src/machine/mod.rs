//! Who the machine says it is.

mod arm;
mod capacities;
mod core_types;
mod cpuinfo;
mod platform;

use pmuscope_dataset::{Machine, Metadata, Source, sysfs_caches};

pub(crate) use core_types::core_types;
pub(crate) use cpuinfo::{Cpu, CpuInfo};
pub(crate) use platform::Platform;

use crate::{Kernel, Pmu, ranges};

/// The identity of the machine, as seen from one CPU.
pub fn identify(kernel: &dyn Kernel, cpu: usize) -> Machine {
    let info = CpuInfo::read(kernel).cpu(Some(cpu));
    let mut machine = Machine { arch: std::env::consts::ARCH.to_owned(), ..Machine::default() };
    if let Some(midr) = arm::midr(kernel, cpu, &info) {
        machine.arch = "aarch64".to_owned();
        machine.cpuid = format!("{midr:#018x}");
        machine.cpu_model = arm::core_name(arm::implementer_and_part(midr));
    } else if let (Some(family), Some(model)) = (info.number("cpu family"), info.number("model")) {
        let (vendor, stepping) = (info.get("vendor_id"), info.number("stepping").unwrap_or(0));
        machine.arch = "x86_64".to_owned();
        machine.cpuid = format!("{vendor}-{family}-{model:X}-{stepping:X}");
        machine.cpu_model = info.get("model name").to_owned();
        machine.microcode = info.get("microcode").to_owned();
    }
    machine.kernel = kernel.value("/proc/sys/kernel/osrelease").unwrap_or_default();
    machine.hypervisor = Platform::detect(kernel).name().to_owned();
    machine.page_size = Some(kernel.page_size());
    machine.line_size = sysfs_caches(cpu, |path| kernel.value(path)).1;
    machine
}

/// A new dataset's metadata for `pmu` on `cpu`: the machine, its reported capacities, the PMU's
/// format, whether an emulator makes up the counts, and a note on each other type of core that the
/// PMU serves.
pub fn metadata(kernel: &dyn Kernel, pmu: &Pmu, cpu: usize) -> Metadata {
    let mut metadata = Metadata::new(pmu.name(), Source::Perf);
    metadata.machine = identify(kernel, cpu);
    metadata.reported = capacities::reported_capacities(kernel, cpu);
    let mut record = pmu.record();
    if pmu.is_core() {
        let cpus = pmu.cpus().map_or_else(|| CpuInfo::read(kernel).numbers(), <[usize]>::to_vec);
        let mut others = core_types(kernel, &cpus);
        let swept = others.extract_if(.., |kind| kind.cpus.contains(&cpu)).next();
        if let Some(swept) = swept.filter(|_| !others.is_empty()) {
            metadata.add_notes(others.iter().map(|other| other.note(pmu.name(), &swept)));
            record.cpus = Some(ranges::print(&swept.cpus));
        }
    }
    metadata.perf = Some(record);
    metadata.simulated = pmu.is_core() && Platform::detect(kernel).is_emulated();
    metadata
}
