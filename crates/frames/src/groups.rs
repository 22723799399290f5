//! Polars' grouping, as lists of lines.

use polars::prelude::*;

/// The lines of `table` that share each value of the column `key`, in order of first appearance.
pub(crate) fn group_lines(table: &DataFrame, key: &str) -> PolarsResult<Vec<Vec<usize>>> {
    // One thread, since files are read side by side.
    let grouped = table.group_by_with_series(vec![table.column(key)?.clone()], false, true)?;
    let groups = grouped.get_groups().iter().filter(|group| !group.is_empty());
    let lines = |group: GroupsIndicator| match group {
        GroupsIndicator::Idx((_, all)) => all.iter().map(|&line| line as usize).collect(),
        GroupsIndicator::Slice([first, len]) => (first as usize..(first + len) as usize).collect(),
    };
    Ok(groups.map(lines).collect())
}
