use std::fmt;

use serde::{Deserialize, Serialize};

/// A sweep's work, in events for each of its passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub screen: usize,
    pub profile: usize,
    pub fingerprint: usize,
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passes =
            [(self.screen, "screen"), (self.profile, "profile"), (self.fingerprint, "fingerprint")];
        let due = passes.iter().filter(|(events, _)| *events > 0);
        let phrases: Vec<_> =
            due.map(|(events, pass)| format!("about {events} to {pass}")).collect();
        f.pad(&if phrases.is_empty() { "the last checks".to_owned() } else { phrases.join(", ") })
    }
}
