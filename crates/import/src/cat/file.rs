//! One data-cache file of PAPI's Counter Analysis Toolkit.

use std::collections::BTreeMap;
use std::path::Path;

use pmuscope_dataset::Structure;
use pmuscope_text::{InputError, quoted};

use crate::limits;
use crate::number::parse_ungrouped;
use crate::options::DATA_CACHES;

/// PAPI 6 wrote no headings, and always these patterns in this order.
const UNLABELLED_PATTERNS: [Pattern; 6] = [
    Pattern { stride: 64, pages_per_block: Some(64) },
    Pattern { stride: 64, pages_per_block: Some(16) },
    Pattern { stride: 128, pages_per_block: Some(64) },
    Pattern { stride: 128, pages_per_block: Some(16) },
    Pattern { stride: 64, pages_per_block: None },
    Pattern { stride: 128, pages_per_block: None },
];
/// When CAT knows no cache sizes, its ladder begins so, and it prints the sum over all threads.
const DEFAULT_LADDER: [u64; 2] = [2048, 2560];

/// The order in which the pointer chase visits its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pattern {
    /// The chase is random within each block of this many pages. `None` is sequential.
    pub pages_per_block: Option<u64>,
    pub stride: u64,
}

#[derive(Debug)]
pub(super) struct Block {
    pub pattern: Pattern,
    pub rows: Vec<Size>,
    threads: u64,
}

/// One buffer size.
#[derive(Debug)]
pub(super) struct Size {
    /// For each thread.
    pub bytes: u64,
    /// Events per access: one for each thread that counted, or their mean.
    pub rates: Vec<f64>,
}

#[derive(Debug, Default)]
pub(super) struct CatFile {
    pub caches: BTreeMap<Structure, u64>,
    pub blocks: Vec<Block>,
}

impl CatFile {
    /// A summary (`.stat`) has the minimum, mean and maximum in place of a column for each thread.
    pub(super) fn read(path: &Path, is_summary: bool) -> Result<Self, InputError> {
        let text = limits::read(path, limits::OTHER_BYTES)?;
        let is_labelled = text.to_ascii_uppercase().contains("PTRN");
        let mut file = Self::default();
        for (number, line) in (1..).zip(text.lines()) {
            let line = line.trim_matches(|letter: char| letter.is_whitespace() || letter == '"');
            let outcome = match line.strip_prefix('#') {
                Some(comment) => file.read_comment(&comment.to_ascii_uppercase()),
                None if line.is_empty() => Ok(()),
                // A title above the data.
                None if file.blocks.is_empty() && !line.starts_with(char::is_numeric) => Ok(()),
                None => file.read_row(line, is_summary, is_labelled),
            };
            outcome.map_err(|cause| InputError::line(path, number, cause))?;
        }
        file.blocks.retain(|block| !block.rows.is_empty());
        if file.blocks.is_empty() {
            return Err(InputError::file(path, "it holds no rows of a buffer size and its counts"));
        }
        if !is_labelled && file.blocks.len() != UNLABELLED_PATTERNS.len() {
            return Err(InputError::file(path, NO_HEADING));
        }
        file.blocks.iter_mut().for_each(Block::divide_summed_sizes);
        Ok(file)
    }

    fn read_comment(&mut self, comment: &str) -> Result<(), String> {
        let words: Vec<_> = comment.split([' ', '\t', ',', '=', ':']).collect();
        let value = |key: &str| -> Result<Option<u64>, String> {
            let mut rest = words.iter().filter(|word| !word.is_empty());
            let Some(word) = rest.find(|word| **word == key).and_then(|_| rest.next()) else {
                return Ok(None);
            };
            let value = word.parse::<f64>().ok().filter(|value| (0.0..1e15).contains(value));
            value.map(|value| Some(value as u64)).ok_or(format!("{key} is not a number"))
        };
        if comment.trim_start().starts_with("L1:") {
            for (key, cache) in ["L1", "L2", "L3"].into_iter().zip(DATA_CACHES) {
                self.caches.extend(value(key)?.filter(|&size| size > 0).map(|size| (cache, size)));
            }
        }
        let Some(order) = value("PTRN")? else { return Ok(()) };
        let pages_per_block = match order {
            3 => Some(value("PPB")?.ok_or("the heading has no PPB")?),
            4 => None,
            _ => return Err(format!("PTRN={order} is neither 3 (random) nor 4 (sequential)")),
        };
        let stride =
            value("STRIDE")?.filter(|&bytes| bytes > 0).ok_or("the heading has no STRIDE")?;
        let threads = value("THREADCOUNT")?.unwrap_or(1).max(1);
        let pattern = Pattern { pages_per_block, stride };
        self.blocks.push(Block { pattern, rows: Vec::new(), threads });
        Ok(())
    }

    fn read_row(&mut self, line: &str, is_summary: bool, is_labelled: bool) -> Result<(), String> {
        let mut cells = line.split_whitespace();
        let size = cells.next().unwrap_or_default();
        let bytes = size.parse().ok().filter(|bytes| (1..1 << 50).contains(bytes));
        let bytes: u64 = bytes.ok_or_else(|| format!("{} is no size in bytes", quoted(size)))?;
        let rate = |cell| parse_ungrouped(cell).ok_or(format!("{} is not a number", quoted(cell)));
        let values = cells.map(rate).collect::<Result<Vec<_>, _>>()?;

        let last_size = self.blocks.last().and_then(|block| block.rows.last());
        if !is_labelled && last_size.is_none_or(|last| bytes < last.bytes) {
            let pattern = *UNLABELLED_PATTERNS.get(self.blocks.len()).ok_or(NO_HEADING)?;
            self.blocks.push(Block { pattern, rows: Vec::new(), threads: 1 });
        }
        let block = self.blocks.last_mut().ok_or(NO_HEADING)?;
        if block.rows.len() == limits::WORKLOADS {
            return Err(limits::exceeded(limits::WORKLOADS, "sizes"));
        }
        // A thread that did not count prints -1. Only one thread counts an event outside the core.
        let mut rates = match (is_summary, values.as_slice()) {
            (true, &[least, _, most]) if least < 0.0 => vec![most],
            (true, &[_, mean, _]) => vec![mean],
            (true, _) => return Err("a row of a .stat file has a size and three values".to_owned()),
            // Before August 2021, CAT printed one value for all the threads.
            (false, [_]) => values,
            (false, _) if values.len() as u64 == block.threads => values,
            (false, _) => {
                return Err(format!(
                    "there are {} values for {} threads; is the file cut short, or a summary whose \
                    name should end in .stat?",
                    values.len(),
                    block.threads
                ));
            }
        };
        rates.retain(|&rate| rate >= 0.0);
        block.rows.push(Size { bytes, rates });
        Ok(())
    }
}

const NO_HEADING: &str = "the access pattern is unknown: CAT writes a heading such as \
    `# PTRN=3, STRIDE=64, PPB=512` above each block of rows";

impl Block {
    fn divide_summed_sizes(&mut self) {
        let opening = self.rows.iter().map(|row| row.bytes).take(DEFAULT_LADDER.len());
        if opening.eq(DEFAULT_LADDER.map(|bytes| bytes * self.threads)) {
            self.rows.iter_mut().for_each(|row| row.bytes = row.bytes.div_ceil(self.threads));
        }
    }
}
