use pmuscope_pmu::{Host, Kernel};
use pmuscope_prerequisites::{program, require};

use crate::collector::{Collector, IN_NAMESPACES};

#[test]
fn a_sweep_keeps_to_the_cpus_that_it_was_given() {
    let (Some(collector), Some(_)) = (Collector::software(2), program("taskset")) else { return };
    let allowed = Host.allowed_cpus();
    if !require(allowed.len() > 1, "two CPUs") {
        return;
    }
    let (given, other) = (allowed[0].to_string(), allowed[1].to_string());
    let confined = ["taskset", "--cpu-list", &given];
    collector.run_under(&confined, &["--cpu", &other]).assert(1, &format!("choose one of {given}"));
    collector.run_under(&confined, &[]).assert(0, &format!("on CPU {given},"));
    collector.assert_complete();
}

#[test]
fn no_workload_outgrows_half_of_a_cgroups_memory() {
    let Some(collector) = Collector::software_in_namespaces(1) else { return };
    // The limit is only stated, on a file system that no other process sees.
    let script = r#"mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory &&
        echo 134217728 | tee memory.max >memory/memory.limit_in_bytes && exec "$@""#;
    let limited = [&IN_NAMESPACES[..], &["sh", "-c", script, "sh"]].concat();
    // Only the catalogue matters here, so the one event is one that the kernel refuses.
    collector.run_under(&limited, &["--workloads=load-*", "--events=0xffff"]).assert(0, "");
    let pages =
        collector.dataset().workloads.iter().filter_map(|row| row.footprint.data_pages).max();
    let bytes = pages.unwrap() * rustix::param::page_size() as u64;
    assert!((16 << 20..=65 << 20).contains(&bytes), "{bytes}");
}
