//! Whatever is written in a supported way is read back, and no damage causes a panic.

use pmuscope_import::{Options, read_cat, read_perf_stat, read_table};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::scratch::{Scratch, cat, perf_stat, table};

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// A thousands separator and a decimal mark.
fn locale() -> impl Strategy<Value = (&'static str, &'static str)> {
    select(&[("", "."), ("", ","), (",", "."), (".", ","), ("\u{202f}", ","), ("'", ".")])
}

/// Counts of every length, since the short ones are the ambiguous ones.
fn count() -> impl Strategy<Value = u64> {
    (0..1_u64 << 40, 0..40).prop_map(|(count, shift)| count >> shift)
}

fn grouped(count: u64, separator: &str) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{}{separator}{:03}", grouped(count / 1000, separator), count % 1000),
    }
}

fn damage() -> impl Strategy<Value = Vec<(Index, usize, &'static str)>> {
    let pieces = select(&[
        "",
        ",",
        ";",
        ".",
        "\n",
        "\r",
        "\"",
        " ",
        "#",
        "/",
        ":",
        "{",
        "}",
        "%)",
        "(",
        "é",
        "\0",
        "-",
        "0",
        "1e99",
        "99999999999999999999",
        "<not counted>",
        "workload",
        "PTRN=3",
        "S0",
    ]);
    vec((any::<Index>(), 0..6_usize, pieces), 1..6)
}

fn damaged(text: &str, edits: &[(Index, usize, &str)]) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for (position, removed, piece) in edits {
        let start = position.index(bytes.len());
        bytes.splice(start..(start + removed).min(bytes.len()), piece.bytes());
    }
    bytes
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn a_table_in_any_locale_is_read_exactly_or_called_ambiguous(
        cells in vec(proptest::option::of((count(), proptest::option::of(1..1000_u32))), 1..5),
        (thousands, mark) in locale(),
        delimiter in select(&[",", ";", "\t"]),
        line_end in select(&["\n", "\r\n", "\r", "\n\n"]),
    ) {
        let write = |cell: &Option<(u64, Option<u32>)>, thousands, mark| match cell {
            None => String::new(),
            Some((whole, None)) => grouped(*whole, thousands),
            Some((whole, Some(part))) => format!("{}{mark}{part}", grouped(*whole, thousands)),
        };
        // Points that group thousands between commas would be fractions by convention.
        prop_assume!((thousands, delimiter) != (".", ","));
        let mut text = format!("Title{line_end}Workload{delimiter}Rbf{delimiter}one{line_end}");
        for cell in &cells {
            text += &format!("job{delimiter}\"{}\"{delimiter}1{line_end}", write(cell, thousands, mark));
        }
        let expected: Vec<_> = cells.iter().map(|cell| write(cell, "", ".").parse().ok()).collect();
        prop_assume!(expected.iter().any(Option::is_some));
        match table("workload,loads\njob,1\n", &text) {
            Ok(imported) => prop_assert_eq!(imported.repeats("0xbf", "job"), expected),
            Err(message) => prop_assert!(message.contains("is ambiguous"), "{}", message),
        }
    }

    #[test]
    fn perf_s_lines_in_any_format_and_locale_are_read_exactly(
        (whole, hundredths) in (count(), proptest::option::of(0..100_u32)),
        event in select(&["cycles:u", "cpu/event=0x24,umask=0x21/", "L1-dcache-loads", "a:b"]),
        percent in 10..100_u32,
        (thousands, mark) in locale(),
        format in select(&["plain", "json", ",", ";", "\t", " "]),
        (interval, variance) in (any::<bool>(), any::<bool>()),
    ) {
        let fraction = |mark| hundredths.map(|part| format!("{mark}{part:02}")).unwrap_or_default();
        let (unit, count) = (hundredths.map_or("", |_| "msec"), format!("{whole}{}", fraction(mark)));
        let (percent, spread) = (format!("{percent}{mark}25"), format!("3{mark}10"));
        let when = |present: bool, text: String| if present { text } else { String::new() };
        let text = match format {
            "plain" => format!(
                "{} {}{} {unit} {event}  # 0{mark}5 GHz {} ({percent}%)\n",
                if interval { "  1.000000001" } else { "Performance counter stats for 'job':\n" },
                grouped(whole, thousands),
                fraction(mark),
                when(variance, format!("( +- {spread}% )")),
            ),
            "json" => format!(
                "{{{}\"counter-value\" : \"{count}\", \"unit\" : \"{unit}\", \"event\" : \"{event}\", {}\
                \"event-runtime\" : 900, \"pcnt-running\" : {percent}}}\n",
                when(interval, "\"interval\" : 1.000000001, ".into()),
                when(variance, format!("\"variance\" : {spread}, ")),
            ),
            separator => format!(
                "{}{count}|{unit}|{event}|{}900|{percent}|12|GHz\n",
                when(interval, "  1.000000001|".into()),
                when(variance, format!("{spread}%|")),
            ).replace('|', separator),
        };
        let imported = perf_stat(&text).unwrap();
        let expected: f64 = format!("{whole}{}", fraction(".")).parse().unwrap();
        prop_assert_eq!(imported.count(event), expected);
        prop_assert!(imported.status(event).caveat.is_some());
    }

    #[test]
    fn every_thread_s_rate_in_a_cat_file_is_read_exactly(
        rates in vec(0..3_000_000_u32, 1..9),
        bytes in 1..1_u64 << 36,
    ) {
        let cells: String = rates.iter().map(|rate| format!(" {:.6}", f64::from(*rate) / 1e6)).collect();
        let text = format!("# PTRN=4, STRIDE=64, PPB=0.5, ThreadCount={}\n{bytes}{cells}\n", rates.len());
        let imported = cat(&[("e.data.reads", &text)]).unwrap();
        let expected: Vec<_> = rates.iter().map(|rate| Some(f64::from(*rate))).collect();
        prop_assert_eq!(imported.repeats("e", &format!("reads_sequential_stride64.{bytes}")), expected);
    }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn a_damaged_file_is_read_or_refused_by_name(edits in damage()) {
        let (scratch, options) = (Scratch::new(), Options::default());
        let file = |name, text| [scratch.file(name, damaged(text, &edits))];
        let workloads = scratch.file("w.csv", "workload,loads\njob,1\n");
        let [rows] = file("job.rows", "workload;param_a;data_lines;loads\njob;1,5;64;1.000\n");
        let [wide] = file("job.wide", "title\nworkload,repeat,0x02,rbf\njob,0,1.5,\njob,1,2,3\n");
        let [long] = file("job.long", "workload,event,repeat,count\njob,r2,0,1.5\njob,b,1,2\n");
        let chase = file("job.data.reads", "# L1:32768\n# PTRN=3, STRIDE=64, PPB=16, ThreadCount=2\n4096 0.1 -1\n5120 1 2\n");
        let plain = file("job.txt", "Performance counter stats for 'a':\n 1,234 cpu/a=1,b/u # 1 x\n # 2 y (50.00%)\n");
        let separated = file("job.csv", "1.000000001,S0,2,1,28,msec,cpu/a=1,b/,2,40%,127,100,00,0,x\n");
        let json = file("job.json", "{\"counter-value\" : \"1,5\", \"event\" : \"r1\", \"pcnt-running\" : 100,00}\n");
        for outcome in [
            read_perf_stat(&rows, &separated, &options),
            read_table(&workloads, &wide, &options),
            read_table(&workloads, &long, &options),
            read_cat(&chase, &options),
            read_perf_stat(&workloads, &plain, &options),
            read_perf_stat(&workloads, &separated, &options),
            read_perf_stat(&workloads, &json, &options),
        ] {
            let message = outcome.err().map(|error| error.to_string());
            prop_assert!(message.as_ref().is_none_or(|text| text.contains("job.")), "{:?}", message);
        }
    }
}
