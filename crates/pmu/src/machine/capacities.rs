//! The cache and TLB sizes that the system states. They name the knees; they do not replace them.

use std::collections::BTreeMap;

use pmuscope_dataset::{Structure, sysfs_caches};
use raw_cpuid::{CpuId, CpuIdReader, CpuIdResult, DatType};

use super::{CpuInfo, arm};
use crate::{Kernel, Pinned};

/// Caches in bytes and, on x86, TLBs in entries for the smallest pages, as seen from `cpu`.
pub(super) fn reported_capacities(kernel: &dyn Kernel, cpu: usize) -> BTreeMap<Structure, u64> {
    let info = CpuInfo::read(kernel).cpu(Some(cpu));
    let mut sizes = BTreeMap::new();
    sizes.extend(arm::midr(kernel, cpu, &info).into_iter().flat_map(apple_caches));
    sizes.extend(sysfs_caches(cpu, |path| kernel.value(path)).0);
    // The cores of a hybrid processor answer `cpuid` differently.
    if let Ok(_pinned) = Pinned::to(kernel, cpu) {
        let cpuid = CpuId::with_cpuid_reader(|leaf, subleaf| {
            let [eax, ebx, ecx, edx] = kernel.cpuid(leaf, subleaf).unwrap_or_default();
            CpuIdResult { eax, ebx, ecx, edx }
        });
        sizes.extend(intel_tlbs(&cpuid));
        sizes.extend(amd_tlbs(&cpuid, kernel).into_iter().flatten());
    }
    sizes.retain(|_, size| *size > 0);
    sizes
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

/// Cores before Ice Lake do not list them.
fn intel_tlbs(cpuid: &CpuId<impl CpuIdReader>) -> BTreeMap<Structure, u64> {
    let mut sizes = BTreeMap::new();
    let tlbs = cpuid.get_deterministic_address_translation_info().into_iter().flatten();
    // A second-level TLB comes in two halves, both of which hold small pages.
    for tlb in tlbs.filter(|tlb| tlb.has_4k_entries()) {
        let structure = match (tlb.cache_level(), tlb.cache_type()) {
            (1, DatType::DataTLB | DatType::LoadOnly) => Structure::Dtlb,
            (1, DatType::InstructionTLB) => Structure::Itlb,
            (1, DatType::StoreOnly) => Structure::DtlbStore,
            (2, DatType::DataTLB | DatType::UnifiedTLB) => Structure::Stlb,
            _ => continue,
        };
        *sizes.entry(structure).or_default() += u64::from(tlb.ways()) * u64::from(tlb.sets());
    }
    sizes
}

fn amd_tlbs(cpuid: &CpuId<impl CpuIdReader>, kernel: &dyn Kernel) -> Option<[(Structure, u64); 4]> {
    let (first, second) =
        (cpuid.get_l1_cache_and_tlb_info()?, cpuid.get_l2_l3_cache_and_tlb_info()?);
    let (dtlb, itlb) = (first.dtlb_4k_size().into(), first.itlb_4k_size().into());
    let (stlb, stlb_fetch) = (u64::from(second.dtlb_4k_size()), u64::from(second.itlb_4k_size()));
    // From Zen 5 on, a flag that raw-cpuid lacks says that the second level is stated in units of 32
    // entries. A hypervisor may hide the flag, but no second level is smaller than its first.
    let flagged = cpuid.get_extended_feature_identification_2().is_some()
        && kernel.cpuid(0x8000_0021, 0).is_some_and(|[eax, ..]| eax >> 14 & 1 == 1);
    let unit = if flagged || (stlb <= 2 * dtlb && stlb_fetch <= itlb) { 32 } else { 1 };
    Some([
        (Structure::Dtlb, dtlb),
        (Structure::Itlb, itlb),
        (Structure::Stlb, stlb * unit),
        (Structure::StlbFetch, stlb_fetch * unit),
    ])
}
