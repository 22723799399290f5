use pmuscope_dataset::Encoding;
use pmuscope_pmu::{Error, EventSpace, Family, Pmu};
use pmuscope_testbed::{StandIn, Unit, machines};

fn space(machine: &StandIn, pmu: &str) -> Result<EventSpace, Error> {
    EventSpace::of(machine, &Pmu::named(machine, pmu).unwrap())
}

const OFFCORE: Encoding = Encoding { config: 0x012a, config1: 0x10001 };

fn plain(configs: impl IntoIterator<Item = u64>) -> Vec<Encoding> {
    configs.into_iter().map(Encoding::from).collect()
}

#[test]
fn each_apple_core_type_has_256_ids_and_its_own_cpus() {
    let m1 = machines::m1();
    for (name, cpu) in [("apple_icestorm_pmu", 1), ("apple_firestorm_pmu", 3)] {
        let pmu = Pmu::named(&m1, name).unwrap();
        assert_eq!((pmu.family(), pmu.choose_cpu(&m1, None)), (Family::Apple, Ok(cpu)));
        assert_eq!(space(&m1, name).unwrap().first_stage(&[0x102.into(), OFFCORE]), plain(0..256));
        assert!(matches!(
            pmu.check(0x102),
            Err(Error::UnknownBits { mask: Encoding { config: 0xff, config1: 0 }, .. })
        ));
    }
    let wrong = Pmu::named(&m1, "apple_firestorm_pmu").unwrap().choose_cpu(&m1, Some(0));
    assert!(wrong.unwrap_err().to_string().contains("choose one of 2-3"));
}

#[test]
fn intel_leaves_out_event_zero_even_where_sysfs_or_a_table_names_it() {
    let machine = machines::alder_lake();
    let core = space(&machine, "cpu_core").unwrap();
    assert_eq!((core.size(), core.all(&[]).len()), (255 * 256, 255 * 256));
    let first = core.first_stage(&plain([0x0300, 0x81d0]));
    assert!(core.all(&[]).iter().chain(&first).all(|event| event.config & 0xff != 0));
    assert!(first.contains(&0x4f2e.into()) && first.contains(&0x81d0.into()));
    assert_eq!(first.len(), 255 * 10 + 2);
    assert_eq!(space(&machine, "cpu_atom").unwrap().first_stage(&[]).len(), 255 * 10 + 1);
}

#[test]
fn a_published_event_is_swept_whole_unless_the_driver_would_drop_some_of_its_bits() {
    let (stalls, inverted, second_byte) = (0x0400_04a3, 0x0180_01b1, 0x0100_0000_2011);
    let mut published = plain([stalls, inverted, second_byte]);
    published.push(OFFCORE);
    let swept = |machine: StandIn| {
        let space = space(&machine, "cpu_core").unwrap();
        let (first, all) = (space.first_stage(&published), space.all(&published));
        assert!(first.is_sorted() && first.iter().all(|event| all.binary_search(event).is_ok()));
        published.iter().map(|event| first.contains(event)).collect::<Vec<_>>()
    };
    assert_eq!(swept(machines::alder_lake()), [true, false, false, true]);
    let newer = machines::alder_lake()
        .pmu_file("cpu_core", "format/inv", "config:23")
        .pmu_file("cpu_core", "format/umask", "config:8-15,40-47")
        .pmu_file("cpu_core", "format/offcore_rsp", "config1:0-15");
    assert_eq!(swept(newer), [true, true, true, false]);
}

#[test]
fn only_a_plain_code_and_its_first_mask_byte_are_a_unit_mask() {
    let machine = machines::alder_lake().pmu_file("cpu_core", "format/umask", "config:8-15,40-47");
    let (pmu, space) =
        (Pmu::named(&machine, "cpu_core").unwrap(), space(&machine, "cpu_core").unwrap());
    let in_cycles = pmu.with_counter_mask(0x04a3.into(), 1).unwrap();
    assert_eq!(in_cycles, 0x0100_04a3.into());
    assert_eq!(space.unit_mask_of(0x04a3.into()), Some((0xa3, 4)));
    for other in [in_cycles, OFFCORE, 0x0100_0000_2011.into(), 0x0300.into()] {
        assert_eq!(space.unit_mask_of(other), None, "{other}");
    }
    assert_eq!(space.second_stage(&[], &[in_cycles]), space.second_stage(&[], &plain([0xa3])));
    assert_eq!(space.second_stage(&[], &[OFFCORE]), []);

    assert_eq!(pmu.with_counter_mask(in_cycles, 1), None);
    assert_eq!(pmu.with_counter_mask(0x04_01c3.into(), 1), None, "it has an edge");
    let apple = Pmu::named(&machines::m1(), "apple_firestorm_pmu").unwrap();
    assert_eq!(apple.with_counter_mask(0x8c.into(), 1), None);
}

#[test]
fn a_sysfs_event_that_needs_a_second_register_has_no_raw_config() {
    let core = Pmu::named(&machines::alder_lake(), "cpu_core").unwrap();
    assert_eq!(
        Vec::from_iter(core.named_events().keys()),
        ["branch-instructions", "cache-references", "instructions", "slots"]
    );
    assert_eq!(core.encode("offcore_rsp", 1), Ok(Encoding { config: 0, config1: 1 }));
    assert!(matches!(core.encode("umask", 256), Err(Error::ValueTooWide { bits: 8, .. })));
    assert!(core.encode("mask", 1).unwrap_err().to_string().contains("cmask, edge, event"));
}

#[test]
fn amd_has_twelve_bit_events_without_merge() {
    let machine = machines::zen3();
    let all = space(&machine, "cpu").unwrap().all(&[]);
    let all: Vec<u64> = all.iter().map(|event| event.config).collect();
    assert_eq!(all.len(), 4095 * 256);
    assert!(all.binary_search(&0x1_0000_03c7).is_ok());
    assert!(all.iter().all(|config| config & !0xf_0000_ffff == 0));
    assert!(all.iter().all(|config| config & !0xff00 != 0xf_0000_00ff));
    let pmu = Pmu::named(&machine, "cpu").unwrap();
    assert!(matches!(pmu.check(0xf_0000_01ff), Err(Error::Reserved { .. })));
    assert_eq!(pmu.check(0xfff), Ok(()), "this is event 0xff with mask 0x0f");
}

#[test]
fn the_stages_together_hold_every_mask_of_a_responding_code_exactly_once() {
    let space = space(&machines::zen3(), "cpu").unwrap();
    let (code, published) = (0x1_0000_008e, plain([0x1_0000_1f8e]));
    let second = space.second_stage(&published, &plain([code | 0x0100, code | 0xff00]));
    let mut both = space.first_stage(&published);
    both.retain(|event| event.config & !0xff00 == code);
    assert_eq!(both.len(), 11);
    both.extend(second);
    both.sort_unstable();
    assert_eq!(both, plain((0..256).map(|mask| code | mask << 8)));
}

#[test]
fn arm_has_ten_bits_before_v8_1_and_sixteen_after_but_never_chain() {
    let names_a_wide_event = machines::arm().cpu_field("Features", "fp").pmu_file(
        "armv8_pmuv3_0",
        "events/x",
        "event=0x4004",
    );
    for (machine, ids) in [
        (machines::arm().cpu_field("Features", "fp asimd"), 1024),
        (machines::arm().cpu_field("Features", "fp atomics"), 65536),
        (names_a_wide_event, 65536),
    ] {
        let space = space(&machine, "armv8_pmuv3_0").unwrap();
        assert_eq!(space.all(&[]), plain((0..ids).filter(|&id| id != 0x1e)));
        assert!(space.second_stage(&[], &plain([0x08])).is_empty());
    }
}

#[test]
fn an_unknown_pmu_is_swept_over_its_format_unless_that_is_past_a_million_ids() {
    let machine = machines::zen3()
        .pmu(
            Unit::new("small", 20),
            &[
                ("format/event", "config:0-1"),
                ("format/bank", "config:8"),
                ("format/x", "config1:0-63"),
            ],
        )
        .pmu(Unit::new("large", 21), &[("format/event", "config:0-20")])
        .pmu(Unit::new("plain", 22), &[]);
    assert_eq!(space(&machine, "small").unwrap().all(&[]), plain([0, 1, 2, 3, 256, 257, 258, 259]));
    for name in ["large", "plain"] {
        assert!(space(&machine, name).unwrap_err().to_string().contains("--events"));
    }
}

#[test]
fn an_unknown_name_lists_the_pmus_that_are_present() {
    let message = Pmu::named(&machines::alder_lake(), "cpu").unwrap_err().to_string();
    assert!(message.ends_with("cpu_atom, cpu_core, software"), "{message}");
}
