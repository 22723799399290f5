//! Huge and endless files are refused, with 1 GiB of memory.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use flate2::write::GzEncoder;

use crate::binary::stdout;
use crate::scratch::{Scratch, printed};

#[track_caller]
fn assert_refused(here: &Scratch, line: &str, status: i32, file: &str) {
    let said = printed(here.shell("ulimit -d 1048576 &&", line).output().unwrap(), status);
    let is_clear = said.contains("more than the limit") || said.contains("not a plain file");
    assert!(is_clear && said.contains(file), "{line}: {said}");
}

fn packed(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn an_endless_file_is_refused_by_every_option_that_takes_a_file() {
    let here = Scratch::imported();
    let gem5 = "--gem5 FILE --gem5-kernel FILE --gem5-bootloader FILE --gem5-collect FILE";
    for (line, status) in [
        ("import table --workloads FILE --counts c.csv --out new", 1),
        ("import table --workloads w.csv --counts FILE --out new", 1),
        ("compare run --mapping FILE", 1),
        ("export run --names FILE", 1),
        ("collect --config FILE --out new", 2),
        ("collect --source valgrind --events @FILE --out new", 2),
        ("collect --source valgrind --exclude @FILE --out new", 2),
        ("collect --source valgrind --events mapping:FILE --out new", 2),
        (&format!("collect --source gem5 {gem5} --out new"), 1),
    ] {
        assert_refused(&here, &line.replace("FILE", "/dev/zero"), status, "/dev/zero");
    }
    // These two take the event or the workload from the file's name.
    for (line, name) in [("cat", "L1.data.reads"), ("perf-stat --workloads w.csv", "w1.txt")] {
        symlink("/dev/zero", here.path(name)).unwrap();
        assert_refused(&here, &format!("import {line} {name} --out new"), 1, name);
    }
    assert!(!here.path("new").exists());
}

#[test]
fn counts_that_unpack_to_gigabytes_or_to_millions_of_rows_are_refused() {
    let here = Scratch::imported();
    let rows = packed(&"w1,0,0\n".repeat(1 << 17));
    for (name, members) in [("counts", 5000), ("counts", 20), ("times", 5000)] {
        let (name, sound) = (format!("run/data/table/{name}/00000.csv.gz"), here.snapshot("run"));
        here.write(&name, [packed("workload,repeat,0x06\n"), rows.repeat(members)].concat());
        assert_refused(&here, "analyze run", 1, &name);
        assert_refused(&here, "merge run --out merged", 1, &name);
        sound
            .iter()
            .for_each(|(path, bytes)| fs::write(here.path("run").join(path), bytes).unwrap());
    }
}

#[test]
fn any_file_of_a_run_folder_is_refused_if_it_is_huge_or_endless() {
    let replacements: [fn(&Path); 3] = [
        |path| symlink("/dev/zero", path).unwrap(),
        |path| drop(stdout(Command::new("mkfifo").arg(path))),
        |path| fs::File::create(path).unwrap().set_len(3 << 30).unwrap(),
    ];
    for name in [
        "data/table/dataset.json",
        "data/table/workloads.csv",
        "data/table/status.csv",
        "data/table/determinism.csv",
        "data/table/counts/00000.csv.gz",
        "data/table/times/00000.csv.gz",
        "mappings/table.chosen.json",
    ] {
        let (here, name) = (Scratch::imported(), format!("run/{name}"));
        here.write(&name, "");
        for replace in replacements {
            fs::remove_file(here.path(&name)).unwrap();
            replace(&here.path(&name));
            assert_refused(&here, "analyze run", 1, &name);
        }
    }
}
