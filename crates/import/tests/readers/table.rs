use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use pmuscope_dataset::Status;

use crate::scratch::{refusal, table};

const WORKLOADS: &str = "workload,family,param_stride,data_lines,loads,stores\n\
    hit,chase,64,16,1000,\nmiss,chase,0.5,4096,2000.5,0\n";
const COUNTS: &str = "workload,repeat,0x02,0xbf\nhit,0,12345,0\nhit,1,1.5,\nmiss,0,1234567,-3\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn columns_take_their_roles_and_an_empty_cell_is_unknown() {
    let imported = table(WORKLOADS, COUNTS).unwrap();
    assert_eq!(imported.repeats("0x02", "hit"), [Some(12345.0), Some(1.5)]);
    assert_eq!(imported.repeats("0xbf", "hit"), [Some(0.0), None]);
    let (hit, miss) = (imported.workload("hit"), imported.workload("miss"));
    assert_eq!((hit.count("stores"), miss.count("stores")), (None, Some(0.0)));
    assert_eq!((miss.family.as_str(), miss.number("stride")), ("chase", Some(0.5)));
    assert_eq!((miss.footprint.data_lines, miss.known.len()), (Some(4096), 2));
}

#[test]
fn counts_as_people_save_them_read_as_clean_ones() {
    let clean = table(WORKLOADS, COUNTS).unwrap().counts;
    let utf16 = format!("\u{feff}{}", COUNTS.replace(',', "\t"));
    let saved: [Vec<u8>; _] = [
        "\u{feff}Workload;Repeat;0X2;RBF\r\nHIT;0;12.345;0\r\n;;;\r\nhit;1;1,5;NA\r\nMiss;0;1.234.567;-3".into(),
        "Workload, counts\nsep=,\n\nworkload,repeat,r02,rbf,,\nhit,0,\"12,345\",0,,\nhit,1,1.5,,,\n# late\nmiss,0,1.234567E+06,-3,,\n".into(),
        ",workload,0xBF,0x02\r0,miss,-3,1 234 567\r1, hit , 0 ,12345\r2,hit,#N/A,1.5\r".into(),
        "count\tevent\tworkload\trepeat\n1.5\t0x02\thit\t1\n12345\tr2\thit\t0\n0\trbf\thit\t0\n-3\t0xBF\tmiss\t0\n1234567\t0x2\tmiss\t0\n".into(),
        "workload,event,count\nhit,0x02,12345\nhit,0x02,1.5\nhit,0xbf,0\nworkload,event,count\nmiss,0x02,1234567\nmiss,0xbf,-3\n".into(),
        "workload,note,0x02,0xbf\nhit,,12345,0\nhit,odd,1.5,\nmiss,fine,1234567,-3\n".into(),
        "workload,0x02,0xbf,note\nhit,12345,0,\nhit,1.5,,\nmiss,1234567,-3,\"two\nlines\"\n".into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        gzip(COUNTS.as_bytes()),
        b"workload;0x02;0xbf;R\xe9sum\xe9\nhit;12\xa0345;0;d\xe9j\xe0\nhit;1,5;\x96;d\xe9j\xe0\nmiss;1\x92234\x92567;-3;\n".into(),
    ];
    for (index, counts) in saved.iter().enumerate() {
        assert_eq!(table(WORKLOADS, counts).unwrap().counts, clean, "file {index}");
    }
}

#[test]
fn workloads_as_people_save_them_read_as_clean_ones() {
    let saved =
        b"Caf\xe9 run;;;;;;\n\nWORKLOAD;Family;Param Stride;Data lines;LOADS;Stores;Remark\n\
        hit;chase;64;16;1.000;n/a;fits\nmiss;chase;0,5;4.096;2.000,5;0;too big\n";
    let (clean, saved) = (table(WORKLOADS, COUNTS).unwrap(), table(saved, COUNTS).unwrap());
    assert_eq!(saved.datasets[0].workloads, clean.datasets[0].workloads);
    assert!(saved.warnings.contains("skipped \"Remark\""), "{}", saved.warnings);
}

#[test]
fn doubtful_counts_are_refused_with_their_line_and_cause() {
    for (counts, expected) in [
        ("workload;0x02\r\n\r\nhit;1.234\r\n", "line 3: \"1.234\" in column \"0x02\" is ambiguous"),
        ("workload;a;b;c\nhit;1,5;2.5;1,234\n", "line 2: \"1,234\" in column \"c\" is ambiguous"),
        ("workload,0x02\nhit,1,5\n", "line 2: the header has 2 columns, but this row has 3"),
        (
            "title\nworkload,a,b\nhit,1,2\nmiss,1",
            "line 4: the header has 3 columns, but this row has 2",
        ),
        ("workload,a,,b\nhit,1,2,3\n", "line 2: column 3 has a value, but no name"),
        ("workload,0x02\nhit,12O\n", "line 2: \"12O\" in column \"0x02\" is not a number"),
        ("workload,a\nhit,l2\nmiss,12\n", "line 2: \"l2\" in column \"a\" is not a number"),
        ("workload,0x02\nhit,inf\n", "line 2: \"inf\" in column \"0x02\" is not a number"),
        ("workload,0x02\nhit,1e300\n", "line 2: 1e300 is more than a 64-bit counter"),
        ("workload,0xbf,rBF\nhit,1,2\n", "line 1: columns 2 and 3 are both event 0xbf"),
        (
            "workload,repeat,a\nhit,0,1\nhit,0,2\n",
            "line 3: repeat 0 of workload \"hit\" appears twice",
        ),
        ("workload,event,repeat,count\nhit,a,0,0\nhit,A,0,2\n", "line 3: repeat 0 of workload"),
        ("workload,repeat,a\nhit,-1,1\n", "line 2: repeat \"-1\" is not a whole number"),
        ("workload,a\nhit,1\nTotal,1\n", "line 3: workload \"Total\" is not in"),
        ("workload,event,value\nhit,a,1\n", "line 1: there is a column `event`, but none `count`"),
        ("workload,a\nhit,1\nworkload,a,b\nmiss,1,2\n", "line 3: the header has 2 columns"),
        ("workload,a,note\nhit,1,\"odd\nhit,2,\nmiss,3,\n", "line 2: a quote that opens here"),
        ("workload,a\n", "line 1: there are no rows"),
        ("name,a\nhit,1\n", "column `workload`"),
        ("PK\x03\x04", "save the sheet as CSV"),
        ("\n\n", "it is empty"),
    ] {
        let message = refusal(table(WORKLOADS, counts));
        assert!(message.contains("c.csv") && message.contains(expected), "{message}");
    }
}

#[test]
fn doubtful_workloads_are_refused_with_their_line_and_cause() {
    for (workloads, expected) in [
        ("workload,mine\nhit,10\nmiss,1O\n", "line 3: \"1O\" in column \"mine\" is not a number"),
        ("workload,loads\nhit,many\n", "line 2: \"many\" in column \"loads\" is not a number"),
        ("workload,loads\nhit,-1\n", "line 2: \"-1\" in column \"loads\" is not a count"),
        (
            "workload,data_lines\nhit,1.5\n",
            "line 2: \"1.5\" in column \"data_lines\" is not a whole",
        ),
        ("workload,loads\nhit,1\nhit,2\n", "line 3: workload \"hit\" appears twice"),
        ("workload,loads,Loads\nhit,1,2\n", "line 1: columns 2 and 3 are both loads"),
        ("workload,param_data_loads\nhit,10\nmiss,1O\n", "line 3: \"1O\" in column"),
        (COUNTS, "are the two files swapped?"),
    ] {
        let message = refusal(table(workloads, COUNTS));
        assert!(message.contains("w.csv") && message.contains(expected), "{message}");
    }
}

#[test]
fn a_column_that_tells_rows_apart_does_not_turn_them_into_repeats() {
    for (counts, expected) in [
        (
            "workload,cpu,event,count\nhit,0,a,1\nhit,1,a,2\n",
            "line 3: column \"cpu\" tells this row",
        ),
        ("workload,event,count,mode,repeat\nhit,a,1,user,0\nhit,a,2,kernel,0\n", "column \"mode\""),
        ("workload,event_name,count\nhit,cycles,5\nhit,instructions,7000\n", "call it `event`"),
        ("workload,event_name,count\nhit,cycles,5\nmiss,instructions,7\n", "none `event`"),
        ("workload,machine,a\nhit,big,1\nhit,small,2\n", "line 3: column \"machine\""),
        ("workload,threads,a\nhit,1,1\nhit,8,2\n", "line 3: column \"threads\""),
    ] {
        let message = refusal(table(WORKLOADS, counts));
        assert!(message.contains(expected), "{message}");
    }
    for counts in [
        "workload,host,event,count,note\nhit,x,a,1,cold\nhit,x,a,2,\n",
        "workload,run,event,count\nhit,2,a,2\nhit,1,a,1\n",
        "workload,repeat,time,event,count\nhit,0,9:00,a,1\nhit,1,9:05,a,2\n",
    ] {
        assert_eq!(table(WORKLOADS, counts).unwrap().repeats("a", "hit"), [Some(1.0), Some(2.0)]);
    }
}

#[test]
fn a_column_of_pmus_gives_a_dataset_for_each() {
    for counts in [
        "workload,pmu,event,count\nhit,cpu_core,0x02,5\nhit,cpu_atom,0x02,7000\n",
        "workload,PMU,0x02\nhit,cpu_core,5\nhit,cpu_atom,7000\n",
    ] {
        let imported = table(WORKLOADS, counts).unwrap();
        assert_eq!(imported.sizes(), [("cpu_atom", 1), ("cpu_core", 1)]);
        assert_eq!(imported.repeats("0x02", "hit"), [Some(7000.0), Some(5.0)]);
    }
}

#[test]
fn a_name_that_is_not_utf_8_is_refused_and_not_changed() {
    let (workloads, counts) = (WORKLOADS.as_bytes(), COUNTS.as_bytes());
    for (workloads, counts) in [
        (&b"workload,loads\ncaf\xe9,1\n"[..], counts),
        (b"workload,gr\xf6\xdfe\nhit,1\n", counts),
        (workloads, b"workload,d\xe9fauts\nhit,1\n"),
        (workloads, b"workload,event,count\nhit,d\xe9fauts,1\n"),
    ] {
        assert!(refusal(table(workloads, counts)).contains("save the file as UTF-8"));
    }
}

#[test]
fn a_gzip_file_that_is_cut_short_is_refused() {
    let whole = gzip(COUNTS.as_bytes());
    assert!(refusal(table(WORKLOADS, &whole[..whole.len() - 6])).contains("cut short"));
}

#[test]
fn a_workload_without_counts_is_left_out_and_an_event_without_counts_is_unmeasured() {
    let imported = table(WORKLOADS, "workload,a,b\nhit,1,\n").unwrap();
    assert_eq!(imported.datasets[0].workloads.len(), 1);
    assert!(imported.warnings.contains("lack of counts: \"miss\""));
    assert_eq!(imported.status("b").status, Status::Unscheduled);
}

fn sweep(events: usize, count: impl Fn(usize) -> usize) -> String {
    let header: String = (0..events).map(|event| format!(",{event:#x}")).collect();
    let row: String = (0..events).map(|event| format!(",{}", count(event))).collect();
    format!("workload{header}\nhit{row}\nmiss{row}\n")
}

#[test]
fn a_sweep_of_65536_events_stores_only_the_active_ones_in_small_batches() {
    let imported =
        table(WORKLOADS, sweep(65_536, |event| event * usize::from(event % 64 == 1))).unwrap();
    assert_eq!(imported.sizes(), [("table", 65_536)]);
    assert_eq!(imported.datasets[0].batches().unwrap().len(), 4);
    assert_eq!(imported.repeats("0xffc1", "miss"), [Some(65_473.0)]);
    assert_eq!(imported.status("0xffff").status, Status::Silent);
}

#[test]
fn input_beyond_a_limit_is_refused_with_the_limit() {
    assert!(refusal(table(WORKLOADS, sweep(262_145, |_| 0))).contains("more than 262144 events"));
    let long_name = format!("workload,{}\nhit,1\n", "x".repeat(1001));
    assert!(refusal(table(WORKLOADS, long_name)).contains("limit of 1000 bytes"));
}
