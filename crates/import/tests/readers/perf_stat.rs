use pmuscope_dataset::{Caveat, Status};
use pmuscope_import::{Options, read_perf_stat};

use crate::scratch::{Imported, Scratch, perf_stat, refusal};

pub(crate) fn block(lines: &str) -> String {
    format!(
        "\n Performance counter stats for './job':\n\n{lines}\n\n  0.512000000 seconds time elapsed\n\n  0.400000000 seconds user\n"
    )
}

#[test]
fn plain_text_groups_digits_in_any_locale() {
    for (large, small, time) in [
        ("1,234,567", "12,345", "1,002.50"),
        ("1.234.567", "12.345", "1.002,50"),
        ("1\u{202f}234\u{202f}567", "12\u{202f}345", "1\u{202f}002,50"),
        ("1 234 567", "12 345", "1 002,50"),
        ("12,34,567", "12\u{2019}345", "1002.50"),
    ] {
        let lines = format!(
            "  {large}      cycles:u   # 1,2 GHz\n  {small}      r01c2:u\n  {time} msec task-clock"
        );
        let imported = perf_stat(block(&lines)).unwrap();
        let counts = ["cycles:u", "0x1c2", "task-clock"].map(|event| imported.count(event));
        assert_eq!(counts, [1_234_567.0, 12_345.0, 1002.5]);
        assert_eq!(imported.sizes(), [("cpu", 2), ("software", 1)]);
    }
}

#[test]
fn a_multiplexed_count_is_an_estimate_and_under_a_tenth_of_the_run_is_unknown() {
    let imported = perf_stat(block(
        "  500  exact    ( +-  1.22% )\n  600  scaled   ( +-  1.22% )  (10.00%)\n\
        \x20 700  brief    #  0.5 insn per cycle\n                #  0.2 stalled cycles per insn  (9.99%)\n\
        \x20 800  whole\n  TopdownL1 (cpu_core)  # 20.0 % tma_backend_bound\n  # 3.0 % tma_retiring  (4.00%)\n\
        \x20 <not counted>  never  (0.00%)\n  <not supported>  absent",
    ))
    .unwrap();
    assert_eq!((imported.count("exact"), imported.status("exact").caveat), (500.0, None));
    assert_eq!((imported.count("whole"), imported.status("whole").caveat), (800.0, None));
    assert_eq!(imported.count("scaled"), 600.0);
    assert_eq!(imported.status("scaled").caveat, Some(Caveat::Estimated));
    let statuses = ["brief", "never", "absent"].map(|event| imported.status(event).status);
    assert_eq!(statuses, [Status::Unscheduled, Status::Unscheduled, Status::Refused]);
    assert_eq!(imported.counts.len(), 3);
}

#[test]
fn intervals_and_cpus_add_up_and_a_summary_is_not_counted_twice() {
    let plain = "#  time CPU counts unit events\n 0.100000000 CPU0 1,000 cycles\n 0.100000000 CPU1 20 cycles\n\
        \x200.200000000 CPU0 3 cycles\n 0.200000000 CPU1 <not counted> cycles\n";
    let separated = " 0.100000000,S0-D0-C0,2,1020,,cycles,5,100.00,,\n 0.200000000,S0-D0-C0,2,3,,cycles,5,100.00,,\n\
        \x20summary,S0-D0-C0,2,1023,,cycles,10,100.00,,\n";
    for text in [format!("{plain}{}", block("CPU0 1,003 cycles\nCPU1 20 cycles")), separated.into()]
    {
        assert_eq!(perf_stat(text).unwrap().count("cycles"), 1023.0);
    }
}

#[test]
fn a_thread_whose_name_has_spaces_is_part_of_the_total() {
    let lines = "  java-100  1,000  cycles\n  GC Thread#0-101  20  cycles\n  C2 a b-102  3  cycles";
    assert_eq!(perf_stat(block(lines)).unwrap().count("cycles"), 1023.0);
}

#[test]
fn an_interval_without_a_counter_makes_the_total_unknown() {
    let imported =
        perf_stat("0.100000000,9,,cycles,5,100.00\n0.200000000,<not counted>,,cycles,0,0.00\n");
    assert_eq!(imported.unwrap().status("cycles").status, Status::Unscheduled);
}

#[test]
fn appended_runs_are_repeats() {
    for text in [
        block("  7  cycles") + &block("  9  cycles"),
        "# started on Monday\n\n7;;cycles;5;100,00;;\n# started on Monday\n\n9;;cycles;5;100,00;;\n".into(),
        "0.100000000,3,,cycles,5,100.00\n0.200000000,4,,cycles,5,100.00\n0.100000100,9,,cycles,5,100.00\n".into(),
        "# started on Monday\n0.050000000,7,,cycles,5,100.00\n# started on Monday\n0.060000000,9,,cycles,5,100.00\n".into(),
        "# started on Monday\n0.050000000,7,,cycles,5,100.00\n# started on Monday\n9,,cycles,5,100.00\n".into(),
        block("  job-100  3  cycles\n  job-101  4  cycles") + &block("  job-200  9  cycles"),
    ] {
        assert_eq!(perf_stat(text).unwrap().repeats("cycles", "job"), [Some(7.0), Some(9.0)]);
    }
}

#[test]
fn the_measured_program_s_output_is_never_taken_for_counts() {
    let chatter = "42 done\n3,4,5,6,7\n1,,name,2,3\n{\"result\": 1}\n10 items took 5 1.25\n";
    for counts in [
        block("  7  cycles\n  8  branches"),
        "7,,cycles,5,100.00,,\n8,,branches,5,100.00,,\n,,,,,0.2,stalled cycles per insn\n".into(),
        ["7\", \"event\" : \"cycles", "8\", \"event\" : \"branches"]
            .map(|middle| format!("ok{{\"counter-value\" : \"{middle}\", \"pcnt-running\" : 100.00, \"metric-value\" : -nan}}\n"))
            .concat(),
    ] {
        let imported = perf_stat(format!("{chatter}{counts}{chatter}")).unwrap();
        assert_eq!(imported.sizes(), [("cpu", 2)]);
        assert_eq!((imported.count("cycles"), imported.count("branches")), (7.0, 8.0));
    }
}

#[test]
fn text_copied_from_a_terminal_or_a_web_page_is_read() {
    let text = block("  \u{1b}[1;32m1 234\u{1b}[m  cycles").replace(' ', "\u{a0}");
    assert_eq!(perf_stat(text).unwrap().count("cycles"), 1234.0);
}

#[test]
fn a_counter_line_that_is_spoiled_is_reported() {
    for spoiled in [
        "sum=4260,,branches,5,100.00,,",
        "60,,branc",
        ",,branches,5,100.00,,",
        "n/a,,branches,5,100.00",
        "6,ms.,cs,5,100.00",
    ] {
        let imported = perf_stat(format!("7,,cycles,5,100.00,,\n{spoiled}")).unwrap();
        assert_eq!(imported.sizes(), [("cpu", 1)]);
        assert!(imported.warnings.contains("job.txt, line 2: skipped"), "{}", imported.warnings);
    }
}

#[test]
fn a_config_counted_with_and_without_the_kernel_is_two_events() {
    let imported = perf_stat("9,,r3c,5,100.00\n7,,r3c:u,5,100.00\n").unwrap();
    assert_eq!((imported.count("0x3c"), imported.count("r3c:u")), (9.0, 7.0));
    let imported = perf_stat("9,,r3c,5,100.00\n7,,rc0:u,5,100.00\n").unwrap();
    assert_eq!((imported.count("0x3c"), imported.count("rc0:u")), (9.0, 7.0));
}

#[test]
fn files_without_usable_counts_are_refused() {
    assert!(refusal(perf_stat("hello\n")).contains("perf stat -o FILE"));
    assert!(refusal(perf_stat("7,,cycles,web,5,100.00\n")).contains("line 1"));
    let mixed = "1.5,msec,task-clock,5,100.00\n1500000,,task-clock,5,100.00\n";
    assert!(refusal(perf_stat(mixed)).contains("line 2: task-clock has the unit"));
}

#[test]
fn a_file_s_stem_names_its_workload() {
    let scratch = Scratch::new();
    let workloads = scratch.file("w.csv", "workload,loads\nadd.64,1\nadd,2\n");
    let import = |names: &[&str]| {
        let file = |name: &&str| scratch.file(name, format!("{},,cycles,5,100.00\n", name.len()));
        let files: Vec<_> = names.iter().map(file).chain([workloads.clone()]).collect();
        Imported::new(read_perf_stat(&workloads, &files, &Options::default()))
    };
    let imported = import(&["add.64.txt", "add.64", "ADD.csv"]).unwrap();
    assert_eq!(imported.repeats("cycles", "add.64"), [Some(10.0), Some(6.0)]);
    assert_eq!(imported.repeats("cycles", "add"), [Some(7.0)]);
    assert!(refusal(import(&["sub.txt"])).contains("workload \"sub\" is not in"));
}

#[test]
fn the_spellings_of_one_event_are_joined_and_its_modes_kept_apart() {
    let scratch = Scratch::new();
    let options = Options { cpuid: Some("GenuineIntel-6-5E".to_owned()), ..Options::default() };
    let lines =
        ["r5381d0:u", "cpu/event=0xd0,umask=0x81/u", "cpu/r81d0:uH/", "r81d0:k", "A.b:u", "a.B:u"];
    let text: String =
        (1..).zip(lines).map(|(n, event)| format!("{n};;{event};5;100.00\n")).collect();
    let workloads = scratch.file("w.csv", "workload,loads\njob,1\n");
    let imported =
        Imported::new(read_perf_stat(&workloads, &[scratch.file("job", text)], &options)).unwrap();
    assert_eq!(imported.sizes(), [("cpu", 3)]);
    assert_eq!(imported.repeats("0x81d0", "job").iter().flatten().sum::<f64>(), 6.0);
    assert_eq!(imported.repeats("r81d0:k", "job")[0], Some(4.0));
    assert!(!imported.datasets[0].metadata.includes_kernel);
}
