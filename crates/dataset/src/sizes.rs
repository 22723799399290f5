//! Sizes as people and sysfs write them.

use std::collections::BTreeMap;

use crate::Structure;

/// More than any CPU lists.
const MOST_CACHES: usize = 16;

/// Reads `49152`, `48K`, `48 KiB` or `1.25MB`. Units are powers of two, and a size is under 8 TiB.
pub fn parse_size(text: &str) -> Option<u64> {
    let size = parse_size::Config::new().with_binary().parse_size(text.trim()).ok();
    size.filter(|size| (1..1 << 43).contains(size))
}

/// The bytes in each cache that sysfs lists for `cpu`, and in a line of its L1 data cache.
///
/// `read` gives the text of a one-value file without its line end, by its absolute path.
pub fn sysfs_caches(
    cpu: usize,
    read: impl Fn(&str) -> Option<String>,
) -> (BTreeMap<Structure, u64>, Option<u64>) {
    let (mut capacities, mut line_size) = (BTreeMap::new(), None);
    for index in 0..MOST_CACHES {
        let folder = format!("/sys/devices/system/cpu/cpu{cpu}/cache/index{index}");
        let field = |name| read(&format!("{folder}/{name}")).unwrap_or_default();
        let structure = match (field("level").as_str(), field("type").as_str()) {
            ("1", "Instruction") => Structure::L1i,
            ("1", "Data" | "Unified") => Structure::L1d,
            ("2", "Data" | "Unified") => Structure::L2,
            ("3", "Data" | "Unified") => Structure::L3,
            _ => continue,
        };
        capacities.extend(parse_size(&field("size")).map(|size| (structure, size)));
        if structure == Structure::L1d {
            line_size = field("coherency_line_size").parse().ok();
        }
    }
    (capacities, line_size.filter(|size| [32, 64, 128, 256].contains(size)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_with_no_size_is_left_out() {
        let files = [
            ("index0/level", "1"),
            ("index0/type", "Data"),
            ("index0/size", "48K"),
            ("index0/coherency_line_size", "128"),
            ("index2/level", "2"),
            ("index2/type", "Unified"),
        ];
        let read = |path: &str| {
            let name = path.strip_prefix("/sys/devices/system/cpu/cpu3/cache/")?;
            Some(files.iter().find(|file| file.0 == name)?.1.to_owned())
        };
        assert_eq!(sysfs_caches(3, read), ([(Structure::L1d, 48 << 10)].into(), Some(128)));
    }
}
