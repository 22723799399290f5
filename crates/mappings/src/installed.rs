//! The events that the `perf` on this machine knows.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use pmuscope_dataset::Metadata;

use crate::Entry;
use crate::cpu::Architecture;
use crate::format::perf_list;

/// perf needs a second or two where it has thousands of tracepoints to list.
const PATIENCE: Duration = Duration::from_secs(10);
/// A server's listing, with every uncore unit, has a few megabytes.
const MOST_BYTES: u64 = 64 << 20;

/// The events of every core type. `None` if perf is absent, hangs or prints without end.
pub(crate) fn entries(metadata: &Metadata) -> Option<Vec<Entry>> {
    let (architecture, cpuid) = (Architecture::of(metadata), &metadata.machine.cpuid);
    let json = list("--json", cpuid)?.parse().unwrap_or_default();
    let entries = perf_list::from_json(&json, architecture);
    if !entries.is_empty() {
        return Some(entries);
    }
    Some(perf_list::from_details(&list("--details", cpuid)?, architecture))
}

/// What perf prints, whatever its exit status: a version that lacks the flag prints no event.
fn list(flag: &str, cpuid: &str) -> Option<String> {
    let mut command = Command::new("perf");
    // Left to itself, perf takes the table of the first CPU, which may be of another type.
    command.args(["list", flag]).env("PERF_CPUID", cpuid);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut perf = command.spawn().ok()?;
    let output = perf.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = sender.send(output.take(MOST_BYTES).read_to_end(&mut bytes).map(|_| bytes));
    });
    let bytes = receiver.recv_timeout(PATIENCE).ok().and_then(Result::ok);
    let _ = perf.kill();
    let _ = perf.wait();
    let bytes = bytes.filter(|bytes| (bytes.len() as u64) < MOST_BYTES)?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
