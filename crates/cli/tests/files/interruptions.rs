//! A kill or a full disk loses nothing, and does not stand in the way of repeating the command.
//!
//! `PMUSCOPE_KILLS=100` makes more kills than the usual few.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::scratch::{CONTRAST, IMPORT, Scratch, Snapshot, printed};

/// One way to cut a command short.
enum Interruption {
    /// This long after its first draft appears.
    Kill(Duration),
    /// No file may be larger than this many blocks.
    FullDisk(u32),
}

/// Kills that are spread over the time for which `line` writes, and disks of two sizes.
fn interruptions(here: &Scratch, line: &str, draft: &str) -> Vec<Interruption> {
    let mut child = start_writing(here, line, draft);
    let began = Instant::now();
    assert!(child.wait().unwrap().success(), "{line}");
    let (writing, mut random) = (began.elapsed(), fastrand::Rng::with_seed(1));
    let kills = std::env::var("PMUSCOPE_KILLS").map_or(6, |kills| kills.parse().unwrap());
    let kills = (0..kills).map(|_| Interruption::Kill(writing.mul_f64(random.f64())));
    kills.chain([0, 1].map(Interruption::FullDisk)).collect()
}

fn start_writing(here: &Scratch, line: &str, draft: &str) -> std::process::Child {
    let mut command = here.shell("", line);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !here.path(draft).exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(100));
    }
    child
}

impl Interruption {
    fn strike(&self, here: &Scratch, line: &str, draft: &str) {
        match self {
            Self::Kill(delay) => {
                let mut child = start_writing(here, line, draft);
                std::thread::sleep(*delay);
                child.kill().and_then(|()| child.wait()).unwrap();
            }
            Self::FullDisk(blocks) => {
                let limit = format!("ulimit -f {blocks} && trap '' XFSZ &&");
                let said = printed(here.shell(&limit, line).output().unwrap(), 1);
                assert!(said.contains("make room, then repeat the command"), "{said}");
            }
        }
    }
}

#[test]
fn an_import_is_whole_or_absent() {
    let (here, line, draft) = (Scratch::new(), format!("{IMPORT} --out run"), "run/.staging");
    here.write_tables(1, 600);
    let interruptions = interruptions(&here, &line, draft);
    let whole = here.snapshot("run");
    for interruption in interruptions {
        fs::remove_dir_all(here.path("run")).unwrap();
        interruption.strike(&here, &line, draft);
        let mut left = here.snapshot("run");
        left.retain(|path, _| !path.starts_with(".staging"));
        assert!(left.is_empty() || left == whole, "{:?}", left.keys());
        here.run(&line, 0);
        assert_eq!(here.snapshot("run"), whole);
    }
}

#[test]
fn each_file_of_an_export_is_the_old_one_or_the_new() {
    let (here, draft) = (Scratch::imported(), "out/table/.events.json.tmp");
    let (old_line, line) = ("export run --out out", "export run --out out --names names.csv");
    here.write("names.csv", "code,name\n6,MY_LOADS\n");
    here.write("out/table/notes.txt", "mine");
    let interruptions = interruptions(&here, line, draft);
    let new = here.snapshot("out");
    for interruption in interruptions {
        here.run(old_line, 0);
        let old = here.snapshot("out");
        assert_ne!(old, new);
        interruption.strike(&here, line, draft);
        let left = here.snapshot("out");
        for path in new.keys().filter(|path| !path.ends_with(".pmuscope-files")) {
            assert!([&old[path], &new[path]].contains(&&left[path]), "{}", path.display());
        }
        here.run(line, 0);
        assert_eq!(here.snapshot("out"), new);
    }
}

#[test]
fn a_table_of_measurements_is_whole_or_absent() {
    let here = Scratch::new();
    here.write_tables(1, 200);
    here.run(&format!("{IMPORT} --out run"), 0);
    for format in ["csv", "parquet"] {
        let line = format!("export run --format {format} --out out");
        let draft = format!("out/.measurements.{format}.tmp");
        let table = || fs::read(here.path(&format!("out/measurements.{format}"))).ok();
        let interruptions = interruptions(&here, &line, &draft);
        let whole = table().unwrap();
        for interruption in interruptions {
            fs::remove_dir_all(here.path("out")).unwrap();
            interruption.strike(&here, &line, &draft);
            assert!(table().is_none_or(|left| left == whole));
            here.run(&line, 0);
            assert!(table().unwrap() == whole && !here.path(&draft).exists());
        }
    }
}

#[test]
fn a_contrast_keeps_every_earlier_result() {
    let Some(here) = Scratch::counting() else { return };
    let (line, draft) = (format!("{CONTRAST} --out out"), "out/.contrast.csv.tmp");
    let results = || -> Snapshot {
        let mut files = here.snapshot("out");
        files.retain(|path, _| !path.file_name().unwrap().as_encoded_bytes().starts_with(b"."));
        files
    };
    let copies = |of: &Vec<u8>, files: &Snapshot| files.values().filter(|text| *text == of).count();
    for interruption in interruptions(&here, &line, draft) {
        let before = results();
        interruption.strike(&here, &line, draft);
        here.run(&line, 0);
        let after = results();
        assert!(before.values().all(|text| copies(text, &after) >= copies(text, &before)));
        assert!(after.len() >= before.len() + 3, "{:?}", after.keys());
    }
}
