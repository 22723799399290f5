//! The `--gem5*` flags, and the simulated machine that they describe.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use pmuscope_dataset::Structure;

use crate::source::valgrind::geometry::parse_size;

/// The default sizes are small, to keep ladders short, and all different, so that no knee hides another.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct Gem5Options {
    /// The gem5 binary, built for Arm
    #[arg(long, value_name = "FILE")]
    pub gem5: Option<PathBuf>,
    /// An AArch64 Linux kernel: vmlinux, Image or Image.gz
    #[arg(long, value_name = "FILE")]
    pub gem5_kernel: Option<PathBuf>,
    /// gem5's boot loader for the VExpress_GEM5_V1 board, boot.arm64
    #[arg(long, value_name = "FILE")]
    pub gem5_bootloader: Option<PathBuf>,
    /// A static AArch64 pmuscope-collect, from the same source as this program
    #[arg(long, value_name = "FILE")]
    pub gem5_collect: Option<PathBuf>,
    /// The CPU model to measure
    #[arg(long, value_name = "MODEL", default_value = "timing")]
    gem5_cpu: CpuModel,
    /// The prefetcher of the L1 data cache and the L2 cache
    #[arg(long, value_name = "KIND", default_value = "none")]
    gem5_prefetcher: Prefetcher,
    /// The size of the L1 data cache
    #[arg(long, value_name = "SIZE", default_value = "16K", value_parser = cache_size)]
    gem5_l1d: u64,
    /// The size of the L1 instruction cache
    #[arg(long, value_name = "SIZE", default_value = "8K", value_parser = cache_size)]
    gem5_l1i: u64,
    /// The size of the L2 cache
    #[arg(long, value_name = "SIZE", default_value = "128K", value_parser = cache_size)]
    gem5_l2: u64,
    /// The entries of the data TLB
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = tlb_entries())]
    gem5_dtlb: u64,
    /// The entries of the instruction TLB
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = tlb_entries())]
    gem5_itlb: u64,
    /// The entries of the second-level TLB
    #[arg(long, value_name = "N", default_value_t = 96, value_parser = tlb_entries())]
    gem5_stlb: u64,
    /// Where the booted machine is kept [default: ~/.cache/pmuscope/gem5]
    #[arg(long, value_name = "DIR")]
    pub gem5_checkpoints: Option<PathBuf>,
    /// Give up if Linux has not booted after this long
    #[arg(long, value_name = "DURATION", default_value = "30m")]
    #[arg(value_parser = humantime::parse_duration)]
    pub gem5_boot_timeout: Duration,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum CpuModel {
    Atomic,
    Timing,
    Minor,
    O3,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Prefetcher {
    None,
    Stride,
    Tagged,
}

impl Gem5Options {
    pub(super) fn capacities(&self) -> BTreeMap<Structure, u64> {
        BTreeMap::from([
            (Structure::L1d, self.gem5_l1d),
            (Structure::L1i, self.gem5_l1i),
            (Structure::L2, self.gem5_l2),
            (Structure::Dtlb, self.gem5_dtlb),
            (Structure::Itlb, self.gem5_itlb),
            (Structure::Stlb, self.gem5_stlb),
        ])
    }

    pub(super) fn cpu_model(&self) -> String {
        name(&self.gem5_cpu)
    }

    /// Roughly, for one pass with the default sizes.
    pub(super) fn time_per_workload(&self) -> Duration {
        Duration::from_millis(match self.gem5_cpu {
            CpuModel::Atomic | CpuModel::Timing => 450,
            CpuModel::Minor | CpuModel::O3 => 750,
        })
    }

    pub(super) fn describe(&self) -> String {
        let capacities = self.capacities().into_iter();
        let sizes: Vec<_> = capacities
            .map(|(structure, size)| format!("{structure} {}", structure.describe(size)))
            .collect();
        let prefetcher = name(&self.gem5_prefetcher);
        format!("{} CPU, prefetcher {prefetcher}; {}", self.cpu_model(), sizes.join(", "))
    }

    /// The options of `machine.py` that shape the machine, without their dashes.
    pub(super) fn machine(&self) -> Vec<(&'static str, String)> {
        let mut machine =
            vec![("cpu", self.cpu_model()), ("prefetcher", name(&self.gem5_prefetcher))];
        let capacities = self.capacities().into_iter();
        machine.extend(capacities.map(|(structure, size)| (structure.name(), size.to_string())));
        machine
    }
}

fn name(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

fn tlb_entries() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(8..=4096)
}

/// gem5 needs a power of two of sets, so any odd factor has to become the ways.
fn cache_size(text: &str) -> Result<u64, String> {
    (parse_size(text).ok())
        .filter(|size| *size <= 16 << 20 && size >> size.trailing_zeros() < 16)
        .ok_or_else(|| {
            "write a power of two times 1 to 15, from 4K to 16M, such as 32K or 48K".to_owned()
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_caches_that_gem5_can_build_are_accepted() {
        assert_eq!(cache_size("48KiB"), Ok(48 << 10));
        assert_eq!(cache_size("1M"), Ok(1 << 20));
        assert_eq!(cache_size("8192"), Ok(8192));
        for text in ["", "K", "0", "1K", "17K", "4608", "1G", "32M", "-4K", "99999999999999999M"] {
            assert!(cache_size(text).is_err(), "{text}");
        }
    }
}
