use std::fs;

use crate::collector::{Collector, IN_NAMESPACES};

#[test]
fn a_truncated_or_corrupt_batch_is_named_and_measured_again() {
    let Some(collector) = Collector::software(2) else { return };
    collector.run(&[]).assert(0, "");
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[30] ^= 0x10, Vec::clear];
    for damage in damages {
        let mut others = collector.batches();
        let (path, mut bytes) = others.pop_first().unwrap();
        damage(&mut bytes);
        fs::write(&path, bytes).unwrap();

        collector.run(&[]).assert(0, &format!("{} is damaged", path.display()));
        collector.assert_complete();
        let now = collector.batches();
        assert!(!others.is_empty() && others.iter().all(|(path, bytes)| now[path] == *bytes));
    }
}

#[test]
fn damaged_tables_cost_no_counts() {
    let Some(collector) = Collector::software(2) else { return };
    collector.run(&[]).assert(0, "");
    let before = collector.batches();
    for table in ["status.csv", "workloads.csv"] {
        fs::write(collector.path(table), b"event,status\n\xff\0").unwrap();
    }
    collector.run(&[]).assert(0, "status.csv is damaged");
    collector.assert_complete();
    assert_eq!(collector.batches(), before);
}

/// Runs a command on a small disk that only it can see, and keeps the disk's contents in `$2`.
const ON_A_SMALL_DISK: &str = r#"
    size=$1 kept=$2 disk=$3 && shift 3
    mkdir -p "$kept" "$disk" && mount -t tmpfs -o "size=$size" none "$disk" || exit 99
    cp -r "$kept/." "$disk" && rm -r "$kept" || exit 99
    "$@"
    status=$?
    cp -r "$disk" "$kept" && exit $status"#;

#[test]
fn a_disk_that_fills_at_every_possible_write_loses_no_stored_batch() {
    let Some(mut collector) = Collector::software_in_namespaces(2) else { return };
    let (kept, disk) = (collector.out.clone(), collector.scratch.path().join("disk"));
    let mut stored = collector.batches();
    for pages in 1.. {
        let size = (pages * rustix::param::page_size()).to_string();
        let arguments = [&size, kept.to_str().unwrap(), disk.to_str().unwrap()];
        let launcher =
            [&IN_NAMESPACES[..], &["sh", "-c", ON_A_SMALL_DISK, "sh"], &arguments].concat();
        collector.out = disk.clone();
        let ending = collector.run_under(&launcher, &[]);
        collector.out = kept.clone();
        let now = collector.batches();
        assert!(
            stored.iter().all(|(path, bytes)| now.get(path) == Some(bytes)),
            "a batch was lost"
        );
        stored = now;
        if ending.status == Some(0) {
            assert!(pages > 5);
            break;
        }
        ending.assert(1, "make room, then repeat the command");
    }
    collector.assert_complete();
}

#[test]
fn a_limit_on_file_size_is_a_full_disk_too() {
    let Some(collector) = Collector::software(20) else { return };
    let limited = ["sh", "-c", r#"ulimit -f 1 && exec "$@""#, "sh"];
    collector.run_under(&limited, &[]).assert(1, "make room");
    collector.run(&[]).assert(0, "");
    collector.assert_complete();
}
