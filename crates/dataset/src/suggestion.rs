//! The names to offer in place of a mistyped one.

const MOST: usize = 5;
/// A name is near if this share of its letters needs no edit...
const NEAR: f64 = 0.5;
/// ...and if it is not this much further off than the nearest.
const MARGIN: f64 = 0.15;

/// The few of `known` that most resemble `typed`, the nearest first. Letter case and the kind of
/// punctuation make no difference, and a name that contains `typed` is near.
pub fn nearest_names<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let plain = |name: &str| name.to_lowercase().replace(['-', '.', ':', '/'], "_");
    let typed = plain(typed);
    let likeness = |name: &str| {
        let name = plain(name);
        let score = strsim::normalized_damerau_levenshtein(&typed, &name);
        if name.contains(&typed) { (1.0 + score) / 2.0 } else { score }
    };
    // The distance takes time in proportion to both lengths.
    let known = known.into_iter().filter(|name| typed.len() <= 2 * name.len());
    let mut scored: Vec<_> = known.map(|name| (likeness(name), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup_by_key(|(_, name)| *name);
    let floor = scored.first().map_or(NEAR, |(best, _)| NEAR.max(best - MARGIN));
    let near = scored.into_iter().take_while(|(score, _)| *score >= floor);
    near.map(|(_, name)| name).take(MOST).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_or_a_part_finds_the_name_and_nonsense_finds_none() {
        let known = ["cycles", "page-faults", "minor-faults", "MEM_LOAD_RETIRED.L1_MISS"];
        assert_eq!(nearest_names("page_fualts", known), ["page-faults"]);
        assert_eq!(nearest_names("l1_miss", known), ["MEM_LOAD_RETIRED.L1_MISS"]);
        assert!(nearest_names("zzzzzz", known).is_empty());
    }
}
