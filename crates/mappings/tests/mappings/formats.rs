use pmuscope_dataset::{EventId, Metadata};
use pmuscope_mappings::Table;

use crate::fixture::{codes, folder_of, names_the_file, open, read};

#[test]
fn a_csv_reads_the_same_however_it_was_saved() {
    let clean = read("code,name,formula\n0x8d,A,branches\n0xbf,B,\n").unwrap();
    assert_eq!(codes(&clean), ["A=0x8d", "B=0xbf"]);
    for text in [
        "\u{feff}Code;Name;Formula\r\n0X8D;A;Branches\r\n;;\r\nrbf;B\r\n",
        "Events of the M1, first try\n\nname\tformula\tcode\nA\tbranches + 3\t141\nB\t\t0xBF",
        "# no header\n0x8d, A, branches\n0xbf, B\n",
        "code,name,formula\r0x8d,A,branches\rcode,name,formula\r0xbf,B,,,\r",
    ] {
        assert_eq!(read(text).unwrap().entries(), clean.entries(), "{text}");
    }
    let utf16 = "\u{feff}0x8d,A,branches\n0xbf,B\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(utf16.collect::<Vec<_>>()).unwrap().entries(), clean.entries());
}

#[test]
fn windows_1252_may_stand_in_a_remark_but_not_in_a_name() {
    let table = read(b"Caf\xe9\ncode,name,remark\n# \xe9,,\n0x8d,A,d\xe9j\xe0\n").unwrap();
    assert_eq!(codes(&table), ["A=0x8d"]);
    let message = read(b"0x8d,CAF\xc9\n").unwrap_err().to_string();
    assert!(message.contains("save the file as UTF-8"), "{message}");
}

#[test]
fn a_code_may_be_perf_terms_or_a_simulators_name() {
    let table =
        read("code,name\n\"event=0xb7,umask=1,cmask=2,offcore_rsp=0x11\",A\ncache.Ir,B\n").unwrap();
    assert_eq!(codes(&table), ["A=0x20001b7_0x11", "B=cache.Ir"]);
    assert_eq!(codes(&read("0x1B7_0x11,A\n").unwrap()), ["A=0x1b7_0x11"]);
}

#[test]
fn optional_behaviours_may_be_listed_with_commas() {
    let table = read("code;name;formula;may_include\n1;A;loads;atomics, prefetches\n").unwrap();
    let listed = &table.entries()[0].expected.as_ref().unwrap().may_include;
    assert_eq!(listed.iter().map(|one| one.name()).collect::<Vec<_>>(), ["atomics", "prefetches"]);
}

#[test]
fn a_doubtful_file_is_refused_with_its_place_and_cause() {
    for (text, cause) in [
        ("code,name\n\n0x01,A\n\n8d,B\n", "line 5: write the code 8d as 0x8d"),
        ("code,name\n010,A\n", "line 2: write the code 010 as 0x010"),
        ("code,name\n0x1ffffffffffffffff,A\n", "line 2: the code"),
        ("code,name\n,A\n", "line 2: it has no code"),
        ("code,name,formula\nevent=1,umask=2,A\n", "line 2: the name"),
        ("code,name\n1,\"A\n2,B\n", "line 2: a quote that opens here"),
        ("code,name,formula\n1,A,loads - stores\n", "line 2: cannot read the term"),
        ("code,name,remark\n1,A,\"odd\n2,B,\n", "line 2: a quote that opens here"),
        ("code,name,umask\n0x24,A,1\n", "line 1: put umask in the code"),
        ("code,name,Invert\n0x24,A,1\n", "line 1: put invert in the code"),
        ("code,name,code\n1,A,2\n", "two columns are called code"),
        ("0x01,A\ncode,name\n0x02,B\n", "line 1: an event stands above the header"),
        ("code,name\n1,A\nname,code\nB,2\n", "line 3: this header has other columns"),
        ("code,name\n", "it lists no core events"),
        ("", "expected the header"),
        ("\u{1f}\0\0", "it is not text"),
        ("[{\"EventName\": \"A\",]", "line 1 column"),
        (r#"[{"EventName": "A", "EventCode": "zz"}]"#, "entry 1 (A): EventCode is \"zz\""),
        (r#"[{"EventName": "A", "EventCode": "1", "UMask": "0x10000"}]"#, "does not fit"),
        (r#"[{"EventName": "A"}]"#, "it has no EventCode"),
        (r#"[{"EventName": "A", "EventCode": "", "UMask": "1"}]"#, "it has no EventCode"),
        (r#"[{"ArchStdEvent": "NO_SUCH"}]"#, "defines this ArchStdEvent"),
        ("<plist><dict/></plist>", "no system.cpu.events"),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(names_the_file(&message) && message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn an_endless_file_is_refused() {
    assert!(open("/dev/zero").unwrap_err().to_string().contains("limit of 64 MiB"));
}

#[test]
fn a_wide_code_is_split_on_x86_and_whole_on_arm() {
    let wide = r#"[{"EventName": "WIDE", "EventCode": "0x1c7"}]"#;
    let masked = r#"[{"EventName": "MASKED", "EventCode": "0x24", "UMask": "0x1"}]"#;
    let tree = folder_of(&[
        ("x/a.json", wide),
        ("x/b.json", masked),
        ("amdzen9/a.json", wide),
        ("arm/a.json", wide),
    ]);
    let first = |path: &str| codes(&open(tree.path().join(path)).unwrap()).remove(0);
    assert_eq!(first("x"), "WIDE=0x1000000c7");
    assert_eq!(first("amdzen9/a.json"), "WIDE=0x1000000c7");
    assert_eq!(first("arm"), "WIDE=0x1c7");
}

#[test]
fn a_core_takes_standard_events_from_its_architecture_and_is_found_by_the_mapfile() {
    let tree = folder_of(&[
        ("mapfile.csv", "# a comment\n0x00000000410fd0c0,v1,arm/core,core\n"),
        ("recommended.json", r#"[{"EventName": "Own_Event", "EventCode": "0x9999"}]"#),
        ("sbsa.json", r#"[{"MetricName": "retiring", "MetricExpr": "1"}]"#),
        (
            "arm/core/a.json",
            r#"[{"ArchStdEvent": "OWN_EVENT"}, {"ArchStdEvent": "Retiring"}, {"ArchStdEvent": "br_retired"}]"#,
        ),
    ]);
    let mut metadata = Metadata::default();
    metadata.machine.cpuid = "0x00000000413fd0c1".to_owned();
    let table = Table::open_for(tree.path(), &metadata).unwrap();
    assert_eq!(codes(&table), ["Own_Event=0x9999", "BR_RETIRED=0x21"]);

    metadata.machine.cpuid = "0x00000000410fd030".to_owned();
    let message = Table::open_for(tree.path(), &metadata).unwrap_err().to_string();
    assert!(message.contains("no line for 0x00000000410fd030"), "{message}");
}

#[test]
fn sysfs_events_are_encoded_by_the_pmus_own_format() {
    let pmu = folder_of(&[
        ("type", "4\n"),
        ("format/event", "config:0-7,32-35\n"),
        ("format/umask", "config:8-15\n"),
        ("format/inv", "config:23\n"),
        ("format/ldlat", "config1:0-15\n"),
        ("events/wide", "event=0x1c7,inv\n"),
        ("events/wide.scale", "2.3e-10\n"),
        ("events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"),
        ("events/open", "event=0x1,umask=?\n"),
    ]);
    for path in [pmu.path().to_owned(), pmu.path().join("events")] {
        let table = open(path).unwrap();
        assert_eq!(codes(&table), ["mem-loads=0x1cd_0x3", "wide=0x1008000c7"]);
        assert_eq!(table.events(), ["0x1cd_0x3", "0x1008000c7"].map(EventId::new));
    }
    let copy = folder_of(&[("copy/stall_backend_mem", "event=0x4005\n")]);
    assert_eq!(codes(&open(copy.path().join("copy")).unwrap()), ["stall_backend_mem=0x4005"]);
}

#[test]
fn a_kpep_database_reads_the_same_as_xml_and_as_binary() {
    let xml = "<?xml version=\"1.0\"?><plist version=\"1.0\"><dict><key>system</key><dict>
        <key>cpu</key><dict><key>events</key><dict>
          <key>FIXED_CYCLES</key><dict><key>fixed_counter</key><integer>0</integer></dict>
          <key>FIXED_INSTRUCTIONS</key><dict><key>fixed_counter</key><integer>1</integer>
            <key>fallback</key><string>INST_ALL</string></dict>
          <key>INST_ALL</key><dict><key>number</key><integer>140</integer></dict>
          <key>WIDE</key><dict><key>number</key><integer>1443</integer>
            <key>counters_mask</key><integer>224</integer></dict>
        </dict></dict></dict></dict></plist>";
    let mut binary = Vec::new();
    plist::Value::from_reader_xml(xml.as_bytes()).unwrap().to_writer_binary(&mut binary).unwrap();
    for bytes in [xml.as_bytes(), &binary] {
        let expected =
            ["FIXED_CYCLES=0x02", "FIXED_INSTRUCTIONS=0x8c", "INST_ALL=0x8c", "WIDE=0x5a3"];
        assert_eq!(codes(&read(bytes).unwrap()), expected);
    }
}

fn recorded_on(cpuid: &str) -> Metadata {
    let mut metadata = Metadata::default();
    metadata.machine.cpuid = cpuid.to_owned();
    metadata
}

#[test]
fn the_runs_cpu_decides_the_encoding_wherever_the_table_lies() {
    let wide = r#"[{"EventName": "A", "EventCode": "0x1c9"}]"#;
    let tree = folder_of(&[
        ("branch.json", wide),
        ("amd-notes/a.json", wide),
        ("terms.csv", "event=0x1c9,A\n"),
        ("string.csv", "cpu/event=0x1c9/u,A\n"),
        ("events/A", "event=0x1c9\n"),
    ]);
    for path in ["branch.json", "amd-notes", "terms.csv", "string.csv", "events"] {
        for (cpuid, code) in [("authenticamd-25-61", "A=0x1000000c9"), ("0x410FD0C0", "A=0x1c9")] {
            let table = Table::open_for(tree.path().join(path), &recorded_on(cpuid)).unwrap();
            assert_eq!(codes(&table), [code], "{path}");
        }
    }
}

#[test]
fn a_cpu_is_found_in_a_mapfile_however_it_is_spelled() {
    let tree = folder_of(&[
        ("mapfile.csv", "GenuineIntel-6-5E,v1,core,core\nGenuineIntel-6-55-[01234],v1,core,core\n"),
        ("core/e.json", r#"[{"EventName": "BR", "EventCode": "0xc4"}]"#),
    ]);
    for cpuid in ["GenuineIntel-6-5e", "genuineintel-6-5E-3", "GenuineIntel-06-0x5e"] {
        assert_eq!(codes(&Table::open_for(tree.path(), &recorded_on(cpuid)).unwrap()), ["BR=0xc4"]);
    }
    let error = Table::open_for(tree.path(), &recorded_on("GenuineIntel-6-55")).unwrap_err();
    assert!(error.to_string().contains("need a stepping"), "{error}");
}

#[test]
fn an_intel_macs_database_has_the_upper_bits_of_a_config_in_other() {
    let event = |name, other| {
        format!(
            "<key>{name}</key><dict><key>number</key><integer>14</integer><key>umask</key>\
        <integer>1</integer><key>other</key><integer>{other}</integer></dict>"
        )
    };
    let table = read(format!(
        "<plist><dict><key>system</key><dict><key>cpu</key><dict><key>events</key><dict>{}{}\
        <key>FIXED</key><dict><key>fixed_counter</key><integer>0</integer></dict>\
        </dict></dict></dict></dict></plist>",
        event("STALLS", 467),
        event("ANY", 83)
    ));
    assert_eq!(codes(&table.unwrap()), ["STALLS=0x180010e", "ANY=0x10e", "FIXED=0xc0"]);
}
