//! No line of `perf stat` is dropped or misjudged, in any mode or version.

use pmuscope_dataset::{Caveat, Status};

use crate::perf_stat::block;
use crate::scratch::{perf_stat, refusal};

#[test]
fn a_thread_may_have_any_name_in_any_format() {
    let names = [
        "Thread-1 (work)",
        "[gfx] upload",
        "GC Thread#0",
        "#1",
        "7 zip",
        "123",
        "",
        "a,b;c",
        "{\"x\"}",
        "S0",
        "a-1 2 b",
        "kworker/u8:2-events_unbound",
    ];
    for pattern in [
        "  NAME-ID      1,000      r00c0",
        "  0.100000000 NAME-ID      1,000      r00c0    # 1.0 M/sec",
        "NAME-ID,1000,,r00c0,5,100.00,,",
        "0.100000000;NAME-ID;1000;;r00c0;5;100,00;;",
        r#"{"thread" : "NAME-ID", "counter-value" : "1000.000000", "event" : "r00c0", "pcnt-running" : 100.00}"#,
    ] {
        let line =
            |(id, name): (u32, &str)| pattern.replace("ID", &id.to_string()).replace("NAME", name);
        let text = (100..).zip(names).map(line).collect::<Vec<_>>().join("\n");
        let imported =
            perf_stat(if pattern.starts_with("  NAME") { block(&text) } else { text }).unwrap();
        assert_eq!((imported.count("0xc0"), &*imported.warnings), (12_000.0, ""), "{pattern}");
    }
}

#[test]
fn every_version_s_mark_of_multiplexing_is_seen() {
    for mark in [
        "[25.00%]",
        "(25.00%) \0",
        "#  2.000 GHz   [25.00%]",
        "# 175.000 M/sec  (scaled from 25.00%)",
        "( +-  0.40% ) [25,00%]",
        "(25.00%)  ( +-  0.40% )",
        "# 0.75 insns per cycle\nSCOPE     # 0.10 stalled cycles per insn [25.00%]",
        "# 0.75 insn per cycle\nSCOPE      (25.00%)",
    ] {
        for scope in ["", "CPU0", "S0-D0-C1   2", "GC Thread#0-7"] {
            let mark = mark.replace("SCOPE", scope);
            let brief = mark.replace("25", " 4");
            let lines = format!(
                "{scope}   8,000   r01c2   {mark}\n{scope}   0   LLC-load-misses   {brief}"
            );
            let imported = perf_stat(block(&lines)).unwrap();
            assert_eq!((imported.count("0x1c2"), &*imported.warnings), (8000.0, ""), "{lines}");
            assert_eq!(imported.status("0x1c2").caveat, Some(Caveat::Estimated), "{lines}");
            assert_eq!(imported.status("LLC-load-misses").status, Status::Unscheduled, "{lines}");
        }
    }
}

#[test]
fn less_usual_output_is_read_without_a_warning() {
    let table =
        "\n\n  # Table of individual measurements:\n  0.31000 (+0.01000) #\n\n  # Final result:";
    for text in [
        block("  5000  raw 0xc0"),
        block(&format!("  5,000  r00c0  ( +-  0.40% ){table}")),
        block("S0-D0-C0   2,000  r00c0\nS0-D0-L3-ID1  4  3,000  r00c0"),
        block("  5,000 MHz r00c0"),
        "     5,000      r00c0\n       900      branches\n".to_owned(),
        "5000@@@@r00c0@@5@@100.01@@@@\n".to_owned(),
        "\u{1b}[H\u{1b}[2J\n# time counts\n 1.000000000 2,000 r00c0\n\u{1b}[H\u{1b}[2J# time counts\n\
        working...     2.000000000 3,000 r00c0\n".to_owned(),
        "{\n \"counter-value\": \"5000\",\n \"event\": \"r00c0\",\n \"pcnt-running\": 100\n}\n".to_owned(),
    ] {
        let imported = perf_stat(&text).unwrap();
        assert_eq!((imported.count("0xc0"), &*imported.warnings), (5000.0, ""), "{text}");
    }
    let clock = perf_stat(block("  1000.123456  task-clock (msec)  # 0.9 CPUs utilized")).unwrap();
    assert_eq!(
        (clock.count("task-clock"), &*clock.status("task-clock").detail),
        (1000.123456, "in msec")
    );
}

#[test]
fn old_separated_output_hides_multiplexing_so_a_hardware_count_is_an_estimate() {
    for text in ["5000,cycles\n3,faults\n", "5000,,cycles,0.12%\n3,,faults,0.00%\n"] {
        let imported = perf_stat(text).unwrap();
        assert_eq!((imported.count("cycles"), imported.count("faults")), (5000.0, 3.0));
        let caveats = ["cycles", "faults"].map(|event| imported.status(event).caveat);
        assert_eq!((caveats, &*imported.warnings), ([Some(Caveat::Estimated), None], ""));
    }
}

#[test]
fn runs_that_were_appended_in_different_ways_are_all_read() {
    for text in [
        block("  7  cycles") + "9,,cycles,5,100.00,,\n",
        "7;;cycles;5;100.00\n9,,cycles,5,100.00\n".to_owned(),
        "0.100000000,7,,cycles,5,100.00\n9,,cycles,5,100.00\n".to_owned(),
        "a-1,7,,cycles,5,100.00\na-1,1,,cs,5,100.00\na-2,9,,cycles,5,100.00\n".to_owned(),
        [(1, 7), (2, 9)]
            .map(|(id, n)| {
                format!("Performance counter stats for process id '{id}':\n {n} cycles\n")
            })
            .concat(),
    ] {
        assert_eq!(
            perf_stat(&text).unwrap().repeats("cycles", "job"),
            [Some(7.0), Some(9.0)],
            "{text}"
        );
    }
}

#[test]
fn a_sum_that_lacks_a_line_is_unknown() {
    for text in [
        "CPU0,7,,cycles,5,100.00\nok=1CPU1,9,,cycles,5,100.00\nCPU0,1,,cs,5,100.00\n".to_owned(),
        "0.100000000,7,,cycles,5,100.00\n0.100000000,1,,cs,5,100.00\n0.200000000,0,,cs,5,100.00\n"
            .to_owned(),
        block("CPU0  1  cs\nCPU0  7  cycles\nCPU1  9,0x0  cycles"),
    ] {
        let imported = perf_stat(&text).unwrap();
        assert_eq!(imported.status("cycles").status, Status::Unscheduled, "{text}");
        assert_eq!(imported.count("cs"), 1.0);
        assert!(imported.warnings.contains("missing for \"cycles\""), "{}", imported.warnings);
    }
}

#[test]
fn a_refusal_names_the_true_cause() {
    let commands = [1, 2].map(|size| block("  7  cycles").replace("job", &format!("job {size}")));
    for (text, cause) in [
        (commands.concat(), "different commands (\"./job 1\", \"./job 2\")"),
        ("1000000,,cycles,5,100.00\n30000000,,cycles,5,100.00\n".into(), "30 times apart"),
        (block("  %  tma_retiring %  tma_backend_bound\n   40.0    35.5"), "metrics, not counts"),
        (
            "Performance counter statistics:\n\n  9,000  cpu-cycles  # 1.0 GHz\n".into(),
            "simpleperf, not",
        ),
        (
            "| Event | Counter | HWThread 0 |\n| INSTR | FIXC0 | 5 |\n".into(),
            "`pmuscope import table`",
        ),
        ("     5,000      my_event\n".into(), "\"Performance counter stats for ...\" is missing"),
        ("# started on Monday\n\n".into(), "printed no counts"),
        ("  1.000100000   500   page-faults   web.slice\n".into(), "cgroup (-G"),
        (block("  7  cycles\n  <not counted>  cs   /   (0.00%)"), "cgroup (-G"),
        ("7,,cycles,,5,100.00\n7,,cycles,1000,5,100.00\n".into(), "line 2: counts for each cgroup"),
        (
            r#"{"counter-value" : "1", "event" : "cs", "cgroup" : "a", "pcnt-running" : 100.00}"#
                .into(),
            "cgroup (-G",
        ),
        (block("CPU0  7  cpu/event=0x3c,percore=1/"), "whole core's count"),
    ] {
        let message = refusal(perf_stat(&text));
        assert!(message.contains(cause) && !message.contains("-o FILE"), "{text}: {message}");
    }
}
