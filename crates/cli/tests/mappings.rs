//! `compare`, `export` and `diff`, and the lines that they give to the real `perf`.

mod binary;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use pmuscope_prerequisites::{program, reference_data, require};
use tempfile::TempDir;

use crate::binary::{pmuscope_in, records};

/// Runs a command line that has no quoted words, and checks its exit status.
fn pmuscope(folder: &Path, line: &str, status: i32) -> String {
    let output = pmuscope_in(folder, line).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert_eq!(output.status.code(), Some(status), "{line}\n{stdout}{stderr}");
    if status == 0 { stdout } else { stdout + &stderr }
}

fn shell(folder: &Path, line: &str) -> Output {
    Command::new("sh").args(["-c", line]).env("LC_ALL", "C").current_dir(folder).output().unwrap()
}

/// One column of a CSV file, by another.
fn column(path: &Path, key: &str, value: &str) -> BTreeMap<String, String> {
    records(path, key).into_iter().map(|(key, row)| (key, row[value].clone())).collect()
}

/// Imports a run whose events count loads, stores, branches and nothing, in the order of `events`.
fn import(folder: &Path, out: &str, events: &str) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut workloads = "workload,loads,stores,branches,branches_conditional\n".to_owned();
    let mut counts = format!("workload,repeat,{events}\n");
    for index in 0..60 {
        let [loads, stores, branches] =
            [(); 3].map(|()| random.u32(0..3) * random.u32(5_000..50_000));
        workloads += &format!("w{index},{loads},{stores},{branches},{}\n", branches * (index % 2));
        for repeat in 0..3 {
            counts += &format!("w{index},{repeat},{loads},{stores},{branches},0\n");
        }
    }
    fs::write(folder.join("w.csv"), workloads).unwrap();
    fs::write(folder.join("c.csv"), counts).unwrap();
    let cpu = "--cpuid 0x00000000410fd0c0";
    pmuscope(
        folder,
        &format!("import table --workloads w.csv --counts c.csv {cpu} --out {out}"),
        0,
    );
}

fn imported() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    import(folder.path(), "run", "0x06,0x07,0x21,0x99");
    folder
}

#[test]
fn compare_leads_with_the_totals_and_fails_only_when_asked() {
    let folder = imported();
    let here = folder.path();
    assert!(
        pmuscope(here, "compare run --fail-on contradicted,missing", 0)
            .starts_with("3 reproduced of")
    );

    let table =
        "code,name,formula\n6,=RIGHT,loads\n7,WRONG,loads\n0x99,DEAD,stores\n1,ABSENT,loads\n";
    fs::write(here.join("mine.csv"), table).unwrap();
    assert!(
        pmuscope(here, "compare run --mapping mine.csv", 0).contains("0x07 WRONG: expected loads")
    );
    let comparison = here.join("run/report/comparison.csv");
    let outcomes = column(&comparison, "event", "outcome").into_values().collect::<Vec<_>>();
    assert_eq!(outcomes, ["not measured", "reproduced", "contradicted", "undocumented", "missing"]);
    assert!(!column(&comparison, "event", "name")["0x06"].starts_with('='));
    assert!(fs::read_to_string(here.join("run/report/index.html")).unwrap().contains("WRONG"));

    let failure =
        pmuscope(here, "compare run --mapping mine.csv --fail-on contradicted,missing", 1);
    assert!(failure.contains("1 contradicted, 1 missing (--fail-on)"), "{failure}");
    pmuscope(here, "compare run --mapping mine.csv --fail-on not-exercised", 0);
    pmuscope(here, "compare run --fail-on wrong", 2);
    assert!(pmuscope(here, "compare run --mapping zen9", 1).contains("amd-zen3"));
    assert!(pmuscope(here, "compare run --pmu cpu", 1).contains("it has table"));
}

#[test]
fn an_export_checks_one_run_against_another() {
    let folder = imported();
    let here = folder.path();
    fs::write(here.join("names.csv"), "code,name\n0x06,MY_LOADS\n").unwrap();
    let printed = pmuscope(here, "export run --format perf-json --names names.csv", 0);
    let printed: Vec<BTreeMap<String, String>> = serde_json::from_str(&printed).unwrap();
    let names: Vec<_> = printed.iter().map(|event| &event["EventName"]).collect();
    assert_eq!(names, ["MY_LOADS", "STORES_07", "BRANCHES_21"]);
    let mapfile = fs::read_to_string(here.join("run/export/table/mapfile.csv")).unwrap();
    assert_eq!(mapfile, "0x00000000410fd0c0,v1,arm/part-d0c,core\n");

    assert!(
        pmuscope(here, "compare run --mapping run/export/table", 0)
            .starts_with("3 reproduced of 3")
    );
    import(here, "swapped", "0x07,0x06,0x21,0x99");
    assert!(
        pmuscope(here, "compare swapped --mapping run/export/table", 0).contains("2 contradicted")
    );
}

#[test]
fn diff_lists_the_verdicts_that_changed() {
    let folder = imported();
    let here = folder.path();
    assert_eq!(
        pmuscope(here, "diff run run --fail-on-change", 0),
        "table: 0 changed, 4 unchanged\n"
    );
    import(here, "later", "0x06,0x99,0x21,0x07");
    assert_eq!(
        pmuscope(here, "diff run later", 0),
        "table: 2 changed, 2 unchanged\n\n  0x07  identified: stores -> silent\n  0x99  silent -> identified: stores\n"
    );
    pmuscope(here, "diff run later --fail-on-change", 1);
}

#[test]
fn diff_of_three_runs_is_a_table_of_events_by_runs() {
    let folder = imported();
    let here = folder.path();
    import(here, "later", "0x06,0x08,0x21,0x07");
    let lines = [
        "table: 1 changed, 2 unchanged, 2 more not in every run",
        "",
        "        run                 run                 later",
        "  0x07  identified: stores  identified: stores  silent",
        "  0x99  silent              silent              -",
        "  0x08  -                   -                   identified: stores",
    ];
    assert_eq!(Vec::from_iter(pmuscope(here, "diff run run later", 0).lines()), lines);

    let json: serde_json::Value =
        serde_json::from_str(&pmuscope(here, "diff run run later --json", 0)).unwrap();
    let table = &json["tables"][0];
    assert_eq!((&json["differs"], &table["runs"][2]["dir"]), (&true.into(), &"later".into()));
    let events = table["events"].as_array().unwrap();
    let changed = events.iter().filter(|row| row["changed"] == true).map(|row| &row["event"]);
    assert_eq!((events.len(), Vec::from_iter(changed)), (5, vec![&"0x07".into()]));
    assert!(events[4]["runs"][0].is_null() && events[4]["runs"][2]["formula"] == "stores");

    pmuscope(here, "diff run run run --fail-on-change", 0);
    pmuscope(here, "diff run run later --fail-on-change --json", 1);
    pmuscope(here, "diff run run run --pmu table --pmu table", 2);
    pmuscope(here, "diff run", 2);
}

#[test]
#[ignore = "needs ../shared/data/apple-m1"]
fn the_m1_recording_contradicts_nothing_that_apple_publishes() {
    let data = reference_data("apple-m1");
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    std::os::unix::fs::symlink(&data, here.join("data")).unwrap();
    pmuscope(
        here,
        "import table --workloads data/workloads.csv --counts data/counts.csv.gz --out m1",
        0,
    );
    pmuscope(here, "compare m1 --mapping apple-m1 --fail-on contradicted,missing,not-measured", 0);

    let outcomes = column(&here.join("m1/report/comparison.csv"), "event", "outcome");
    for (code, label) in column(&data.join("expected.csv"), "code", "verdict") {
        let allowed: &[&str] = match (code.as_str(), label.as_str()) {
            // These workloads do not state which atomics succeed. 0x84 has no formula.
            ("0xb3" | "0xb4" | "0x84", _) | (_, "not-exercised" | "cycles") => &["not exercised"],
            (_, "identifiable") => &["reproduced"],
            _ => &["consistent"],
        };
        assert!(allowed.contains(&outcomes[&code].as_str()), "{code} is {}", outcomes[&code]);
    }
}

/// The counts that a `perf stat` line prints.
fn perf_counts(folder: &Path, line: &str) -> Vec<String> {
    let output = shell(folder, &line.replacen("perf stat", "perf stat -x ';'", 1));
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{line}: {text}");
    text.lines().filter_map(|line| Some(line.split_once(';')?.0.to_owned())).collect()
}

#[test]
fn printed_lines_run_under_the_real_perf_and_count_page_faults() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    if program("perf").and(program("perl")).is_none()
        || !require(
            shell(here, "perf stat -e page-faults:u true").status.success(),
            "permission to count",
        )
    {
        return;
    }
    let workloads =
        "--workloads page-fault* --workloads syscall* --workloads nop* --workloads signal*";
    pmuscope(here, &format!("run --pmu software {workloads} --out run"), 0);
    let strings = column(&here.join("run/report/events.csv"), "event", "perf_event");
    assert_eq!(strings.len(), 12);
    for string in strings.values() {
        assert_eq!(perf_counts(here, &format!("perf stat -e {string} true")).len(), 1, "{string}");
    }

    let explanation = pmuscope(here, "explain run page_faults", 0);
    let line = explanation.lines().find(|line| line.contains("perf stat -e")).expect(&explanation);
    let line = &line[line.find("perf stat").unwrap()..];
    // Perl fills the string from user mode, and one under 2 MiB gets no huge page.
    let faults = |bytes: u64| {
        let touch = format!("perl -e '$x = \"a\"; $x x= {bytes}'");
        let count =
            |_| perf_counts(here, &line.replace("./your-program", &touch))[0].parse().unwrap();
        // Starting Perl takes a few more faults when its files are not all in memory.
        (0..5).map(count).fold(f64::INFINITY, f64::min)
    };
    let page_size = String::from_utf8(shell(here, "getconf PAGESIZE").stdout).unwrap();
    let pages = f64::from(3 << 19) / page_size.trim().parse::<f64>().unwrap();
    let extra = faults((3 << 19) + (1 << 18)) - faults(1 << 18);
    assert!((extra - pages).abs() <= 8.0, "{extra} faults for {pages} pages");
}
