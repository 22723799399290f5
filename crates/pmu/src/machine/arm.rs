//! Arm's main ID register.

use super::Cpu;
use crate::Kernel;
use crate::syntax::parse_number;

pub(super) fn midr(kernel: &dyn Kernel, cpu: usize, info: &Cpu) -> Option<u64> {
    let from_sysfs = kernel
        .value(&format!("/sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1"))
        .and_then(|text| parse_number(&text));
    from_sysfs.or_else(|| {
        let field = |key, shift: u32| Some(info.number(key)? << shift);
        let model = field("CPU implementer", 24)? | 0xf << 16 | field("CPU part", 4)?;
        Some(model | field("CPU variant", 20).unwrap_or(0) | field("CPU revision", 0).unwrap_or(0))
    })
}

pub(super) fn implementer_and_part(midr: u64) -> (u64, u64) {
    (midr >> 24 & 0xff, midr >> 4 & 0xfff)
}

/// The small cores that Arm pairs with bigger ones: Cortex-A53, A35, A55, A510 and A520.
pub(super) fn is_little(model: (u64, u64)) -> bool {
    matches!(model, (0x41, 0xd03 | 0xd04 | 0xd05 | 0xd46 | 0xd80))
}

/// Linux gives Arm cores no model name.
pub(super) fn core_name(model: (u64, u64)) -> String {
    let name = match model {
        (0x41, 0xd03) => "Arm Cortex-A53",
        (0x41, 0xd04) => "Arm Cortex-A35",
        (0x41, 0xd05) => "Arm Cortex-A55",
        (0x41, 0xd07) => "Arm Cortex-A57",
        (0x41, 0xd08) => "Arm Cortex-A72",
        (0x41, 0xd09) => "Arm Cortex-A73",
        (0x41, 0xd0a) => "Arm Cortex-A75",
        (0x41, 0xd0b) => "Arm Cortex-A76",
        (0x41, 0xd0c) => "Arm Neoverse N1",
        (0x41, 0xd0d) => "Arm Cortex-A77",
        (0x41, 0xd40) => "Arm Neoverse V1",
        (0x41, 0xd41) => "Arm Cortex-A78",
        (0x41, 0xd44) => "Arm Cortex-X1",
        (0x41, 0xd46) => "Arm Cortex-A510",
        (0x41, 0xd47) => "Arm Cortex-A710",
        (0x41, 0xd48) => "Arm Cortex-X2",
        (0x41, 0xd49) => "Arm Neoverse N2",
        (0x41, 0xd4f) => "Arm Neoverse V2",
        (0x61, 0x022 | 0x024 | 0x028) => "Apple M1 Icestorm",
        (0x61, 0x023 | 0x025 | 0x029) => "Apple M1 Firestorm",
        (0x61, 0x032 | 0x034 | 0x038) => "Apple M2 Blizzard",
        (0x61, 0x033 | 0x035 | 0x039) => "Apple M2 Avalanche",
        (implementer, part) => return format!("implementer {implementer:#04x}, part {part:#05x}"),
    };
    name.to_owned()
}
