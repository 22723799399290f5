use pmuscope_pmu::{Host, Kernel};
use pmuscope_prerequisites::{program, require};

use crate::collector::Collector;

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
