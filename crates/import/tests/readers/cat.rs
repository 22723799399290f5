use pmuscope_dataset::{Structure, param};
use pmuscope_import::{Options, read_cat};

use crate::scratch::{Imported, cat, refusal};

const RAW: &str = "# Core: 0 1\n# L1:32768 L2:1048576 L3:4194304\n\
    # PTRN=3, STRIDE=128, PPB=512.000000, ThreadCount=2\n16384 0.000100 0.000300\n65536 1.000000 0.998000\n\
    # PTRN=3, STRIDE=256, PPB=16.000000, ThreadCount=2\n65536 0.500000 -1.000000\n\
    # PTRN=4, STRIDE=128, PPB=0.500000, ThreadCount=2\n65536 0.010000 0.020000\n";
const SUMMARY: &str = "# PTRN=3, STRIDE=128, PPB=512.000000, ThreadCount=2\n\
    16384 0.000010 2.5e-05 0.000040\n65536 -1.000000 -0.1 0.800000\n";
const RANDOM: &str = "reads_random_ppb512_stride128.65536";

#[test]
fn each_thread_of_a_raw_file_is_a_repeat() {
    let imported = cat(&[("L2:MISS.data.reads", RAW)]).unwrap();
    assert_eq!(imported.repeats("L2:MISS", RANDOM), [Some(1e6), Some(998_000.0)]);
    assert_eq!(imported.repeats("L2:MISS", "reads_local_ppb16_stride256.65536"), [Some(5e5)]);
    let metadata = &imported.datasets[0].metadata;
    assert_eq!(metadata.reported[&Structure::L3], 4 << 20);
    assert_eq!(metadata.machine.line_size, Some(128));
    assert!(metadata.notes[0].starts_with("Only loads were exercised"));
}

#[test]
fn only_large_blocks_are_random_and_stride_does_not_change_the_footprint() {
    let imported = cat(&[("e.data.reads", RAW)]).unwrap();
    for (name, pattern) in [
        (RANDOM, "random"),
        ("reads_local_ppb16_stride256.65536", "local"),
        ("reads_sequential_stride128.65536", "sequential"),
    ] {
        let workload = imported.workload(name);
        assert_eq!(workload.param(param::PATTERN), Some(pattern));
        assert_eq!(workload.footprint.data_lines, Some(512));
    }
}

#[test]
fn a_summary_gives_its_mean_or_the_one_thread_that_counted() {
    let imported = cat(&[("a.b.data.reads.stat", SUMMARY)]).unwrap();
    assert_eq!(imported.repeats("a.b", "reads_random_ppb512_stride128.16384"), [Some(25.0)]);
    assert_eq!(imported.repeats("a.b", RANDOM), [Some(8e5)]);
    assert!(imported.warnings.contains("--caches"));
}

#[test]
fn writes_load_each_line_and_store_it_back() {
    let imported = cat(&[("e.data.writes", RAW), ("e.data.reads", RAW)]).unwrap();
    assert_eq!(imported.sizes(), [("cat", 1)]);
    let writes = imported.workload("writes_random_ppb512_stride128.65536");
    assert_eq!((writes.count("loads"), writes.count("stores")), (Some(1e6), Some(1e6)));
    let steps = [param::DATA_LOADS, param::DATA_UPDATES, param::DATA_STORES];
    assert_eq!(steps.map(|name| writes.number(name)), [Some(1e6), Some(1e6), Some(0.0)]);
    assert_eq!(imported.workload(RANDOM).count("stores"), Some(0.0));
}

#[test]
fn latencies_and_the_summaries_of_raw_files_are_skipped() {
    let files =
        [("e.data.reads.stat", SUMMARY), ("e.data.reads", RAW), ("cat::latencies.data.reads", RAW)];
    let imported = cat(&files).unwrap();
    assert_eq!(imported.counts, cat(&files[1..2]).unwrap().counts);
    assert_eq!(imported.warnings.matches("skipped").count(), 2);
}

#[test]
fn sizes_that_cat_summed_over_its_threads_are_divided() {
    let text = "#\n# PTRN=4, STRIDE=64, PPB=0.5, ThreadCount=2\n4096 0 0\n5120 0 0\n6144 0 1\n";
    let imported = cat(&[("e.data.reads", text)]).unwrap();
    assert_eq!(imported.repeats("e", "reads_sequential_stride64.3072"), [Some(0.0), Some(1e6)]);
}

#[test]
fn the_six_blocks_of_a_file_without_headings_take_their_fixed_order() {
    let text: String = (1..=6).map(|block| format!("1024 0\n4096 0.{block}\n")).collect();
    let imported = cat(&[("e.data.reads", &text)]).unwrap();
    assert_eq!(imported.repeats("e", "reads_random_ppb64_stride128.4096"), [Some(3e5)]);
    assert_eq!(imported.repeats("e", "reads_sequential_stride128.4096"), [Some(6e5)]);
}

#[test]
fn doubtful_files_are_refused_with_their_line_and_cause() {
    let other_machine = RAW.replace("L1:32768", "L1:49152");
    let cases: [(&[(&str, &str)], &str); _] = [
        (&[("e.branch", RAW)], "only CAT's data-cache files"),
        (&[("e.data.reads", SUMMARY)], "line 2: there are 3 values for 2 threads"),
        (&[("e.data.reads.stat", RAW)], "line 4: a row of a .stat file has a size and three"),
        (&[("e.data.reads", "# PTRN=5, STRIDE=64\n")], "line 1: PTRN=5 is neither"),
        (&[("e.data.reads", "# PTRN=4, STRIDE=64\n64 nan\n")], "line 2: \"nan\" is not a number"),
        (&[("e.data.reads", "1024 0.5\n")], "the access pattern is unknown"),
        (&[("a.data.reads", RAW), ("b.data.reads", &other_machine)], "cache sizes differ"),
    ];
    for (files, expected) in cases {
        let message = refusal(cat(files));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
#[ignore = "needs ../shared/data/papi-cat"]
fn the_ice_lake_recording_reads_as_its_file_says() {
    const EVENT: &str = "L2_RQSTS_DEMAND_DATA_RD_MISS";
    let name = format!("papi-cat/{EVENT}.data.reads.stat");
    let path = pmuscope_prerequisites::reference_data(&name);
    let imported = Imported::new(read_cat(&[path], &Options::default())).unwrap();
    assert_eq!(imported.datasets[0].workloads.len(), 6 * 40);
    assert_eq!(imported.repeats(EVENT, "reads_random_ppb256_stride64.6144"), [Some(77.0)]);
    assert_eq!(imported.repeats(EVENT, "reads_random_ppb256_stride128.1585608"), [Some(585_162.0)]);
}
