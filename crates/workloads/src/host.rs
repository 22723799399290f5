//! Describes the machine that this process runs on.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use pmuscope_dataset::{Structure, sysfs_caches};

use crate::scale::well_beyond;
use crate::{Arch, Feature, Preset, Target};

impl Target {
    /// This machine, and for [`Preset::Hardware`] the caches that Linux reports for `cpu`.
    ///
    /// The other presets leave [`reported`](Self::reported) empty, for the simulated capacities.
    pub fn host(preset: Preset, cpu: usize) -> Self {
        let mut target = Self::new(Arch::HOST, preset);
        target.page_size = page_size();
        target.features = features();
        let (reported, line_size) = sysfs_caches(cpu, |path| read(Path::new(path)));
        if preset == Preset::Hardware {
            target.reported = reported;
            target.line_size = line_size.unwrap_or(target.line_size);
        }
        // A share of the total, not of what is free, so that a resumed run gets the same catalogue.
        let total = rustix::system::sysinfo();
        let total = total.totalram * u64::from(total.mem_unit);
        let allowed = (total / 4).min(cgroup_limit().map_or(u64::MAX, |limit| limit / 2));
        let outgrowing = target.reported.get(&Structure::L3).and_then(|&l3| well_beyond(l3).last());
        let wanted = target.memory_limit.max(outgrowing.unwrap_or(0).next_power_of_two());
        target.memory_limit = wanted.min(1 << allowed.max(1).ilog2());
        target
    }
}

/// Not rustix's, which crashes under Valgrind: the auxiliary vector that it reads is Valgrind's own.
#[allow(unsafe_code)]
pub(crate) fn page_size() -> u64 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

/// How often this thread has given up its CPU, and how often it has been preempted.
#[allow(unsafe_code)]
pub(crate) fn switches() -> [u64; 2] {
    // SAFETY: zeros are a valid `rusage`, and `getrusage` only writes to it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage);
        [usage.ru_nvcsw as u64, usage.ru_nivcsw as u64]
    }
}

pub(crate) fn features() -> BTreeSet<Feature> {
    let huge_pages = read(Path::new("/sys/kernel/mm/transparent_hugepage/enabled"))
        .is_some_and(|modes| !modes.contains("[never]"));
    #[cfg(target_arch = "x86_64")]
    let found = [
        (Feature::Avx2, is_x86_feature_detected!("avx2")),
        (Feature::Avx512, is_x86_feature_detected!("avx512f")),
        (Feature::Fma, is_x86_feature_detected!("fma")),
        (Feature::Aes, is_x86_feature_detected!("aes")),
    ];
    #[cfg(target_arch = "aarch64")]
    let found = [
        (Feature::Fma, true),
        (Feature::Aes, std::arch::is_aarch64_feature_detected!("aes")),
        (Feature::Lse, std::arch::is_aarch64_feature_detected!("lse")),
    ];
    let found = found.into_iter().chain([(Feature::HugePages, huge_pages)]);
    found.filter_map(|(feature, present)| present.then_some(feature)).collect()
}

/// The tightest memory limit on this process's control group and its ancestors.
fn cgroup_limit() -> Option<u64> {
    tightest_limit(&read(Path::new("/proc/self/cgroup"))?, Path::new("/sys/fs/cgroup"))
}

fn tightest_limit(memberships: &str, mount: &Path) -> Option<u64> {
    let limits = memberships.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, files) = match controllers {
            "" => (mount.to_owned(), &["memory.max", "memory.high"][..]),
            "memory" => (mount.join("memory"), &["memory.limit_in_bytes"][..]),
            _ => return None,
        };
        Path::new(group.trim_start_matches('/'))
            .ancestors()
            .flat_map(|group| files.iter().map(move |file| group.join(file)))
            .filter_map(|file| read(&root.join(file))?.parse().ok())
            .min()
    });
    limits.min()
}

fn read(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok().map(|text| text.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(root: &Path, files: &[(&str, &str)]) {
        for (name, text) in files {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
    }

    #[test]
    fn a_parent_group_can_set_the_memory_limit() {
        let mount = tempfile::tempdir().unwrap();
        write(mount.path(), &[("job/memory.max", "1000"), ("job/step/memory.max", "max")]);
        assert_eq!(tightest_limit("0::/job/step", mount.path()), Some(1000));
        assert_eq!(tightest_limit("0::/other", mount.path()), None);
    }
}
