use pmuscope_dataset::EventId;

use crate::pmu::Pmu;

/// The fragment of an event's own link: `event/cpu/0x02`.
pub(super) fn anchor(pmu: &Pmu, event: &EventId) -> String {
    let encode = |text: &str| -> String {
        let piece = |byte: u8| match byte {
            _ if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) => {
                char::from(byte).to_string()
            }
            _ => format!("%{byte:02X}"),
        };
        text.bytes().map(piece).collect()
    };
    format!("event/{}/{}", encode(pmu.name()), encode(&event.to_string()))
}
