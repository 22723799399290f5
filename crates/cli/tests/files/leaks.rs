//! Nothing that is written names the user, the machine or their folders.

use std::fs;
use std::io::Read;

use flate2::read::GzDecoder;

use crate::scratch::{CONTRAST, Scratch, printed};

/// Every file below `folder`, unpacked, must be without the word `private`. The scratch folder's
/// own name has it.
#[track_caller]
fn assert_shareable(here: &Scratch, folder: &str) {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    // A short name could turn up in packed data by chance.
    let host = Some(host.trim()).filter(|name| name.len() > 9);
    let files = here.snapshot(folder);
    assert!(!files.is_empty());
    for (path, mut bytes) in files {
        if path.extension().is_some_and(|end| end == "gz") {
            let packed = std::mem::take(&mut bytes);
            GzDecoder::new(packed.as_slice()).read_to_end(&mut bytes).unwrap();
        }
        let text = String::from_utf8_lossy(&bytes);
        for word in ["private-", "/tmp/", "/home/"].into_iter().chain(host) {
            assert!(!text.contains(word), "{} holds {word}", path.display());
        }
    }
}

#[track_caller]
fn run_privately(here: &Scratch, line: &str) {
    let mut command = here.shell("", line);
    for name in ["USER", "LOGNAME", "HOSTNAME", "TOKEN"] {
        command.env(name, "private-value");
    }
    printed(command.output().unwrap(), 0);
}

#[test]
fn an_import_its_comparison_and_its_export_hold_no_folder() {
    let here = Scratch::new();
    here.write("private-a b/m.csv", "code,name,formula\n6,MY_LOADS,loads\n");
    let (table, out) = ("\"$PWD/private-a b/m.csv\"", "\"$PWD/private-out\"");
    let counts = "../\"${PWD##*/}\"/c.csv";
    for line in [
        format!("import table --workloads=\"$PWD/w.csv\" --counts {counts} --out {out}"),
        format!("compare {out} --mapping {table}"),
        format!("analyze {out}"),
        format!("export {out} --names {table}"),
        format!("merge {out} --out {out}/merged"),
    ] {
        run_privately(&here, &line);
    }
    assert!(here.read("private-out/report/comparison.csv").contains(",m.csv,"));
    assert_shareable(&here, "private-out");
}

#[test]
fn a_sweep_holds_no_folder() {
    let Some(here) = Scratch::counting() else { return };
    here.write("ids.txt", "2\n");
    here.write("run.toml", "pmu = 'software'\nworkloads = 'page-fault*'\n");
    let line = "run --config \"$PWD/run.toml\" --events \"5, @$PWD/ids.txt\" --out \"$PWD/run\"";
    run_privately(&here, line);
    assert!(here.read("run/data/software/dataset.json").contains("@ids.txt"));
    assert_shareable(&here, "run");
}

#[test]
fn a_contrast_names_only_the_programs_unless_it_is_asked_for_more() {
    let Some(here) = Scratch::counting() else { return };
    let line = CONTRAST.replacen("true", "\"/bin/echo --token=private-token $PWD/x\"", 1);
    run_privately(&here, &line);
    assert!(here.read("pmuscope-contrast/contrast.html").contains("A: <code>echo</code>"));
    assert_shareable(&here, "pmuscope-contrast");

    here.run(&format!("{line} --show-commands --out asked"), 0);
    assert!(here.read("asked/contrast.html").contains("/bin/echo --token=private-token"));
}

#[test]
fn what_an_older_folder_holds_goes_no_further() {
    let here = Scratch::imported();
    let name = "run/data/table/dataset.json";
    let mut metadata: serde_json::Value = serde_json::from_str(&here.read(name)).unwrap();
    metadata["command"] = "pmuscope collect --events '1, @/home/private-a b/ids' --out DIR".into();
    metadata["notes"] = ["Cannot read /home/private-user/x.so: no such file."].into();
    metadata["quality"]["failed_workloads"]["w1"] = "crashed (signal: 6; private-host: no)".into();
    here.write(name, metadata.to_string());
    let name = "run/data/table/status.csv";
    here.write(
        name,
        here.read(name).replacen("measured,", "measured,see /home/private-user/log", 1),
    );

    for line in ["analyze run", "export run", "merge run --out merged"] {
        here.run(line, 0);
    }
    assert!(here.read("run/report/index.html").contains("Cannot read x.so: no such file."));
    for folder in ["run/report", "run/export", "merged"] {
        assert_shareable(&here, folder);
    }
}
