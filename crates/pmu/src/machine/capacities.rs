//! The cache and TLB sizes that the system states. They name the knees; they do not replace them.

use std::collections::BTreeMap;

use pmuscope_dataset::Structure;

use super::{CPUS, CpuInfo, arm};
use crate::{Kernel, Pinned};

/// Caches in bytes and, on x86, TLBs in entries for the smallest pages, as seen from `cpu`.
pub(super) fn reported_capacities(kernel: &dyn Kernel, cpu: usize) -> BTreeMap<Structure, u64> {
    let info = CpuInfo::read(kernel).cpu(Some(cpu));
    let mut sizes = BTreeMap::new();
    sizes.extend(arm::midr(kernel, cpu, &info).into_iter().flat_map(apple_caches));
    sizes.extend(sysfs_caches(kernel, cpu));
    // The cores of a hybrid processor answer `cpuid` differently.
    if let Ok(_pinned) = Pinned::to(kernel, cpu) {
        sizes.extend(match info.get("vendor_id") {
            "GenuineIntel" => intel_tlbs(kernel),
            "AuthenticAMD" | "HygonGenuine" => amd_tlbs(kernel).unwrap_or_default(),
            _ => Vec::new(),
        });
    }
    sizes.retain(|_, size| *size > 0);
    sizes
}

pub(super) fn line_size(kernel: &dyn Kernel, cpu: usize) -> Option<u64> {
    let size = kernel.number(&format!("{CPUS}/cpu{cpu}/cache/index0/coherency_line_size"));
    size.filter(|size: &u64| size.is_power_of_two())
}

fn sysfs_caches(kernel: &dyn Kernel, cpu: usize) -> Vec<(Structure, u64)> {
    let folder = format!("{CPUS}/cpu{cpu}/cache");
    let cache = |index: String| {
        let value = |file| kernel.value(&format!("{folder}/{index}/{file}"));
        let structure = match (value("level")?.as_str(), value("type")?.as_str()) {
            ("1", "Instruction") => Structure::L1i,
            (_, "Instruction") => return None,
            ("1", _) => Structure::L1d,
            ("2", _) => Structure::L2,
            ("3", _) => Structure::L3,
            _ => return None,
        };
        let kibibytes: u64 = value("size")?.strip_suffix('K')?.parse().ok()?;
        Some((structure, kibibytes.checked_mul(1024)?))
    };
    kernel.names(&folder).into_iter().filter_map(cache).collect()
}

/// Older device trees leave Apple's caches out of sysfs. These are the sizes of the newer ones.
fn apple_caches(midr: u64) -> Vec<(Structure, u64)> {
    let (l1i, l1d, l2) = match arm::implementer_and_part(midr) {
        (0x61, 0x022 | 0x024 | 0x028 | 0x032 | 0x034 | 0x038) => (128, 64, 4),
        (0x61, 0x023 | 0x025 | 0x029) => (192, 128, 12),
        (0x61, 0x033 | 0x035 | 0x039) => (192, 128, 16),
        _ => return Vec::new(),
    };
    vec![(Structure::L1i, l1i << 10), (Structure::L1d, l1d << 10), (Structure::L2, l2 << 20)]
}

/// Leaf 0x18 lists one TLB per subleaf. Cores before Ice Lake do not have it.
fn intel_tlbs(kernel: &dyn Kernel) -> Vec<(Structure, u64)> {
    const LEAF: u32 = 0x18;
    if kernel.cpuid(0, 0).is_none_or(|[highest, ..]| highest < LEAF) {
        return Vec::new();
    }
    let last = kernel.cpuid(LEAF, 0).map_or(0, |[last, ..]| last.min(64));
    let mut sizes = BTreeMap::new();
    for [_, ebx, sets, edx] in (0..=last).filter_map(|subleaf| kernel.cpuid(LEAF, subleaf)) {
        let (holds_4k_pages, ways) = (ebx & 1 == 1, ebx >> 16);
        let structure = match (edx >> 5 & 7, edx & 0x1f) {
            (1, 1 | 4) => Structure::Dtlb,
            (1, 2) => Structure::Itlb,
            (1, 5) => Structure::DtlbStore,
            (2, 1 | 3) => Structure::Stlb,
            _ => continue,
        };
        // A second-level TLB comes in two halves, both of which hold small pages.
        if holds_4k_pages {
            *sizes.entry(structure).or_default() += u64::from(ways) * u64::from(sets);
        }
    }
    sizes.into_iter().collect()
}

fn amd_tlbs(kernel: &dyn Kernel) -> Option<Vec<(Structure, u64)>> {
    let [highest, ..] = kernel.cpuid(0x8000_0000, 0)?;
    let leaf = |leaf| kernel.cpuid(leaf, 0).filter(|_| leaf <= highest);
    let (first, second) = (leaf(0x8000_0005)?[1], leaf(0x8000_0006)?[1]);
    // From Zen 5 on, a flag says that the second level is stated in units of 32 entries. A
    // hypervisor may hide the flag, but no second level is smaller than its first.
    let flagged = leaf(0x8000_0021).is_some_and(|[eax, ..]| eax >> 14 & 1 == 1);
    let (dtlb, itlb) = (first >> 16 & 0xff, first & 0xff);
    let (stlb, stlb_fetch) = (second >> 16 & 0xfff, second & 0xfff);
    let unit = if flagged || (stlb <= 2 * dtlb && stlb_fetch <= itlb) { 32 } else { 1 };
    let sizes = [
        (Structure::Dtlb, dtlb),
        (Structure::Itlb, itlb),
        (Structure::Stlb, stlb * unit),
        (Structure::StlbFetch, stlb_fetch * unit),
    ];
    Some(sizes.into_iter().map(|(structure, entries)| (structure, entries.into())).collect())
}
