//! A contrast on a PMU whose events compete for counters.

use pmuscope_collect::{ContrastRequest, Options, contrast};
use pmuscope_dataset::{EventId, Status};

#[test]
#[ignore = "needs QEMU's Arm PMU; .ci/steps/45-determinism runs it in a guest"]
fn screening_leaves_instructions_and_cycles_and_children_are_counted() {
    let request = ContrastRequest {
        sides: ["true", "sh -c '/bin/true; /bin/true; /bin/true'"].map(str::to_owned),
        iterations: None,
    };
    let options = Options::from_arguments(["--pmu=armv8_pmuv3", "--events=0x00-0x3f"]).unwrap();
    let sides = contrast(&request, &options).unwrap().pmus.remove(0);

    assert_eq!(Vec::from_iter(sides.pairs.keys().cloned()), [0x08, 0x11].map(EventId::raw));
    assert_eq!(sides.uncounted.len(), 62);
    assert_eq!(sides.uncounted[&EventId::raw(0x03)].status, Status::Silent);
    let instructions = &sides.pairs[&EventId::raw(0x08)];
    assert_eq!(instructions.len(), 10);
    assert!(instructions.iter().all(|[a, b]| *a > 0.0 && *b > 3.0 * a), "{instructions:?}");
}
