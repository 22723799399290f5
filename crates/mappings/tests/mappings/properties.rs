use pmuscope_dataset::{EventId, Verdict};
use pmuscope_mappings::{PerfJson, perf_event};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::fixture::{AMD, INTEL, add, codes, make_core, names_the_file, open, read, run};

const SAMPLES: [&str; 4] = [
    "code,name,formula\n0x8d,A,2*loads + stores\n\"event=1,umask=2\",B,\n",
    r#"[{"EventName": "A", "EventCode": "0xB7, 0xBB", "UMask": "1", "MSRValue": "0x11"}]"#,
    r#"{"events": [{"code": 17, "name": "A"}, {"name": "B"}]}"#,
    "<plist><dict><key>system</key><dict><key>cpu</key><dict><key>events</key><dict><key>A</key>\
     <dict><key>number</key><integer>2</integer></dict></dict></dict></dict></dict></plist>",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_table_is_read_or_refused_by_name(
        sample in prop::sample::select(&SAMPLES[..]),
        as_binary: bool,
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), 0..3), 1..4),
    ) {
        let mut bytes = sample.as_bytes().to_vec();
        if let (true, Ok(plist)) = (as_binary, plist::Value::from_reader_xml(sample.as_bytes())) {
            bytes.clear();
            plist.to_writer_binary(&mut bytes).unwrap();
        }
        for (place, byte, edit) in edits {
            let place = place.index(bytes.len());
            match edit {
                0 => bytes[place] = byte,
                1 => bytes.insert(place, byte),
                _ => bytes.truncate(place + 1),
            }
        }
        match read(bytes) {
            Ok(table) => prop_assert!(!table.entries().is_empty()),
            Err(error) => prop_assert!(names_the_file(&error.to_string()), "{}", error),
        }
    }

    #[test]
    fn every_csv_style_gives_the_codes_that_were_written(
        rows in prop::collection::vec((any::<u64>(), "[G-Z][A-Z_.0-9]{0,12}", 0..4), 1..8),
        separator in "[,;\t]",
        ending in "\n|\r\n|\n\n",
        has_header: bool,
    ) {
        let mut text = if has_header { format!("Code{separator}NAME{ending}") } else { String::new() };
        for (code, name, style) in &rows {
            let code = match style {
                0 => format!("{code:#x}"),
                1 => format!("0X{code:X}"),
                2 => format!("r{code:x}"),
                _ => format!("\"{code}\""),
            };
            text += &format!("{code}{separator}{name}{ending}");
        }
        let expected: Vec<_> = rows.iter().map(|(code, name, _)| format!("{name}={code:#04x}")).collect();
        prop_assert_eq!(codes(&read(text).unwrap()), expected);
    }

    #[test]
    fn json_fields_land_on_the_bits_that_the_manuals_give(
        event in 1..0x1000u64, umask in 0..0x100u64, cmask in 0..0x100u64, edge in 0..2u64, invert in 0..2u64,
    ) {
        let entry = json!([{
            "EventName": "A", "EventCode": format!("{event:#X}"), "UMask": format!("{umask:#x}"),
            "CounterMask": cmask.to_string(), "EdgeDetect": edge, "Invert": invert.to_string(),
        }]);
        let config = event & 0xff | event >> 8 << 32 | umask << 8 | edge << 18 | invert << 23 | cmask << 24;
        prop_assert_eq!(read(entry.to_string()).unwrap().events(), [EventId::raw(config)]);
    }

    #[test]
    fn any_config_survives_an_export_and_its_perf_string(
        bits: u64,
        used in prop::sample::select(&[0xffff, 0xff84_ffff, 0xf_ff00_ffff, u64::MAX][..]),
        format in prop::sample::select(&[AMD, INTEL, &[("event", "config:0-15")], &[]][..]),
    ) {
        let id = EventId::raw(bits & used);
        let mut findings = run(&["loads"]);
        make_core(&mut findings, "", format);
        add(&mut findings, &id.to_string(), Verdict::Identified, "loads");
        let export = PerfJson::new(&findings, Default::default()).unwrap();
        prop_assert_eq!(read(json!(export.events).to_string()).unwrap().events(), [id.clone()]);

        let string = perf_event(&findings.metadata, &id).unwrap();
        let terms = string.split('/').nth(1).unwrap();
        let mut files = vec![("events/a".to_owned(), terms)];
        files.extend(format.iter().map(|(name, bits)| (format!("format/{name}"), *bits)));
        let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), *text)).collect();
        let pmu = crate::fixture::folder_of(&files);
        prop_assert_eq!(open(pmu.path()).unwrap().events(), [id]);
    }
}
