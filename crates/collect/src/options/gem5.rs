//! The `--gem5*` flags.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use pmuscope_dataset::Structure;
use pmuscope_gem5::Machine;

use super::valgrind::parse_size;

/// The default sizes are small, to keep ladders short, and all different, so that no knee hides another.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct Gem5Options {
    /// The gem5 binary, built for Arm
    #[arg(long, value_name = "FILE")]
    gem5: Option<PathBuf>,
    /// An AArch64 Linux kernel: vmlinux, Image or Image.gz
    #[arg(long, value_name = "FILE")]
    gem5_kernel: Option<PathBuf>,
    /// gem5's boot loader for the VExpress_GEM5_V1 board, boot.arm64
    #[arg(long, value_name = "FILE")]
    gem5_bootloader: Option<PathBuf>,
    /// A static AArch64 pmuscope-collect, from the same source as this program
    #[arg(long, value_name = "FILE")]
    gem5_collect: Option<PathBuf>,
    /// The CPU model to measure
    #[arg(long, value_name = "MODEL", default_value = "timing")]
    #[arg(value_parser = ["atomic", "timing", "minor", "o3"])]
    gem5_cpu: String,
    /// The prefetcher of the L1 data cache and the L2 cache
    #[arg(long, value_name = "KIND", default_value = "none")]
    #[arg(value_parser = ["none", "stride", "tagged"])]
    gem5_prefetcher: String,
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
    gem5_checkpoints: Option<PathBuf>,
    /// Give up if Linux has not booted after this long
    #[arg(long, value_name = "DURATION", default_value = "30m")]
    #[arg(value_parser = humantime::parse_duration)]
    gem5_boot_timeout: Duration,
}

impl Gem5Options {
    pub(crate) fn machine(&self) -> Machine {
        Machine {
            cpu: self.gem5_cpu.clone(),
            prefetcher: self.gem5_prefetcher.clone(),
            capacities: BTreeMap::from([
                (Structure::L1d, self.gem5_l1d),
                (Structure::L1i, self.gem5_l1i),
                (Structure::L2, self.gem5_l2),
                (Structure::Dtlb, self.gem5_dtlb),
                (Structure::Itlb, self.gem5_itlb),
                (Structure::Stlb, self.gem5_stlb),
            ]),
            gem5: self.gem5.clone(),
            kernel: self.gem5_kernel.clone(),
            bootloader: self.gem5_bootloader.clone(),
            collect: self.gem5_collect.clone(),
            checkpoints: self.gem5_checkpoints.clone(),
            boot_timeout: self.gem5_boot_timeout,
        }
    }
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
