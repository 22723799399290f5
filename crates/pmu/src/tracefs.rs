//! The names of tracepoints.

use std::collections::BTreeMap;

use crate::Kernel;

/// Each tracepoint's ID by its `system:name`. Empty unless tracefs is mounted and readable.
pub fn tracepoints(kernel: &dyn Kernel) -> BTreeMap<String, u64> {
    let mut ids = BTreeMap::new();
    for root in ["/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events"] {
        // The `ftrace` system holds the tracer's own records, which are not tracepoints.
        for system in kernel.names(root).into_iter().filter(|system| system != "ftrace") {
            for name in kernel.names(&format!("{root}/{system}")) {
                if let Some(id) = kernel.number(&format!("{root}/{system}/{name}/id")) {
                    ids.insert(format!("{system}:{name}"), id);
                }
            }
        }
        if !ids.is_empty() {
            break;
        }
    }
    ids
}
