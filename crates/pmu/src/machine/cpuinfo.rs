//! `/proc/cpuinfo`.

use std::collections::BTreeMap;

use crate::Kernel;
use crate::syntax::parse_number;

pub(crate) struct CpuInfo(Vec<Cpu>);

/// One processor's lines.
#[derive(Clone, Default)]
pub(crate) struct Cpu(BTreeMap<String, String>);

impl CpuInfo {
    pub(crate) fn read(kernel: &dyn Kernel) -> Self {
        let text = kernel.read_file("/proc/cpuinfo").unwrap_or_default();
        let block = |block: &str| {
            let pairs = block.lines().filter_map(|line| line.split_once(':'));
            Cpu(pairs.map(|(key, value)| (key.trim().into(), value.trim().into())).collect())
        };
        Self(text.split("\n\n").map(block).collect())
    }

    /// The processors that are online.
    pub(crate) fn numbers(&self) -> Vec<usize> {
        self.0.iter().filter_map(|cpu| cpu.get("processor").parse().ok()).collect()
    }

    /// The processor with this number, or else the first.
    pub(crate) fn cpu(&self, number: Option<usize>) -> Cpu {
        let found = self.0.iter().find(|cpu| cpu.get("processor").parse().ok() == number);
        found.filter(|_| number.is_some()).or(self.0.first()).cloned().unwrap_or_default()
    }
}

impl Cpu {
    /// Empty if the line is absent.
    pub(crate) fn get(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    /// A decimal or `0x` number.
    pub(crate) fn number(&self, key: &str) -> Option<u64> {
        parse_number(self.get(key))
    }

    pub(crate) fn has_feature(&self, feature: &str) -> bool {
        ["flags", "Features"].iter().any(|key| self.get(key).split(' ').any(|had| had == feature))
    }
}
