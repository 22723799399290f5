use pmuscope_pmu::{Error, EventSpace, Family, Pmu};
use pmuscope_testbed::{StandIn, Unit, machines};

fn space(machine: &StandIn, pmu: &str) -> Result<EventSpace, Error> {
    EventSpace::of(machine, &Pmu::named(machine, pmu).unwrap())
}

#[test]
fn each_apple_core_type_has_256_ids_and_its_own_cpus() {
    let m1 = machines::m1();
    for (name, cpu) in [("apple_icestorm_pmu", 1), ("apple_firestorm_pmu", 3)] {
        let pmu = Pmu::named(&m1, name).unwrap();
        assert_eq!((pmu.family(), pmu.choose_cpu(&m1, None)), (Family::Apple, Ok(cpu)));
        assert_eq!(space(&m1, name).unwrap().first_stage(&[0x102]), Vec::from_iter(0..256));
        assert!(matches!(pmu.check(0x102), Err(Error::UnknownBits { mask: 0xff, .. })));
    }
    let wrong = Pmu::named(&m1, "apple_firestorm_pmu").unwrap().choose_cpu(&m1, Some(0));
    assert!(wrong.unwrap_err().to_string().contains("choose one of 2-3"));
}

#[test]
fn intel_leaves_out_event_zero_even_where_sysfs_or_a_table_names_it() {
    let machine = machines::alder_lake();
    let core = space(&machine, "cpu_core").unwrap();
    assert_eq!((core.size(), core.all().len()), (255 * 256, 255 * 256));
    let first = core.first_stage(&[0x0300, 0x81d0, 0x0400_04a3]);
    assert!(core.all().iter().chain(&first).all(|config| config & 0xff != 0 && *config <= 0xffff));
    assert!(first.contains(&0x4f2e) && first.contains(&0x81d0));
    assert_eq!(first.len(), 255 * 10 + 2);
    assert_eq!(space(&machine, "cpu_atom").unwrap().first_stage(&[]).len(), 255 * 10 + 1);
}

#[test]
fn a_sysfs_event_that_needs_a_second_register_has_no_raw_config() {
    let core = Pmu::named(&machines::alder_lake(), "cpu_core").unwrap();
    assert_eq!(
        Vec::from_iter(core.named_events().keys()),
        ["branch-instructions", "cache-references", "instructions", "slots"]
    );
    assert!(matches!(core.encode("offcore_rsp", 1), Err(Error::OutsideConfig { .. })));
    assert!(matches!(core.encode("umask", 256), Err(Error::ValueTooWide { bits: 8, .. })));
    assert!(core.encode("mask", 1).unwrap_err().to_string().contains("cmask, edge, event"));
}

#[test]
fn amd_has_twelve_bit_events_without_merge() {
    let machine = machines::zen3();
    let all = space(&machine, "cpu").unwrap().all();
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
    let (code, published) = (0x1_0000_008e, [0x1_0000_1f8e]);
    let second = space.second_stage(&published, &[code | 0x0100, code | 0xff00]);
    let mut both = space.first_stage(&published);
    both.retain(|config| config & !0xff00 == code);
    assert_eq!(both.len(), 11);
    both.extend(second);
    both.sort_unstable();
    assert_eq!(both, Vec::from_iter((0..256).map(|mask| code | mask << 8)));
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
        assert_eq!(space.all(), Vec::from_iter((0..ids).filter(|&id| id != 0x1e)));
        assert!(space.second_stage(&[], &[0x08]).is_empty());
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
    assert_eq!(space(&machine, "small").unwrap().all(), [0, 1, 2, 3, 256, 257, 258, 259]);
    for name in ["large", "plain"] {
        assert!(space(&machine, name).unwrap_err().to_string().contains("--events"));
    }
}

#[test]
fn an_unknown_name_lists_the_pmus_that_are_present() {
    let message = Pmu::named(&machines::alder_lake(), "cpu").unwrap_err().to_string();
    assert!(message.ends_with("cpu_atom, cpu_core, software"), "{message}");
}
