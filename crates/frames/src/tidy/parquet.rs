//! The table of measurements as Parquet.
//!
//! A column is a series of pages, and every event has pages of its own. Only those of `event` and
//! `count` differ from one event to the next, so the others are encoded once and written many times.

use std::io::Write;

use polars::prelude::*;
use polars_parquet::write::{
    CompressedPage, CompressionOptions, DynIter, DynStreamingIterator, Encoding, FileWriter,
    StatisticsOptions, Version, WriteOptions, array_to_columns, compress,
    fallible_streaming_iterator,
};

use super::sink::{COUNT, EVENT, Rows, Sink};
use crate::batch::REPEAT;

/// Readers unpack a group at once, and the writer keeps a record of each until the file ends.
const ROWS_IN_A_GROUP: usize = 1 << 18;
/// Views of text are Polars' own; other readers know the older layout better.
const LAYOUT: CompatLevel = CompatLevel::oldest();

pub(super) struct ParquetSink<'a> {
    file: FileWriter<&'a mut dyn Write>,
    workloads: DataFrame,
    /// The pages of each column: for `event` and `count` those of the group so far, else those of one event.
    pages: Vec<Vec<CompressedPage>>,
    /// How many events and rows the group has so far.
    events: usize,
    rows: usize,
}

impl<'a> ParquetSink<'a> {
    pub(super) fn new(out: &'a mut dyn Write, schema: &Schema) -> PolarsResult<Self> {
        let options = WriteOptions {
            statistics: StatisticsOptions::empty(),
            version: Version::V1,
            compression: CompressionOptions::Snappy,
            data_page_size: None,
        };
        Ok(Self {
            file: FileWriter::try_new(out, schema.to_arrow(LAYOUT), options)?,
            workloads: DataFrame::empty(),
            pages: schema.iter().map(|_| Vec::new()).collect(),
            events: 0,
            rows: 0,
        })
    }

    fn append(&mut self, column: Column, encoding: Encoding) -> PolarsResult<()> {
        let index = self.file.schema().try_index_of(column.name())?;
        let (kind, options) = (&self.file.parquet_schema().fields()[index], self.file.options());
        let array = column.rechunk_to_arrow(LAYOUT);
        for page in
            array_to_columns(array, kind.clone(), options, &[encoding])?.into_iter().flatten()
        {
            self.pages[index].push(compress(page?, Vec::new(), options.compression)?);
        }
        Ok(())
    }

    fn end_group(&mut self) -> PolarsResult<()> {
        if self.rows == 0 {
            return Ok(());
        }
        let own = [EVENT, COUNT].map(|name| self.file.schema().index_of(name));
        let events = self.events;
        let columns = self.pages.iter().enumerate().map(|(index, pages)| {
            let copies = if own.contains(&Some(index)) { 1 } else { events };
            let is_dictionary = |page: &CompressedPage| matches!(page, CompressedPage::Dict(_));
            let (dictionary, data) = pages.split_at(pages.partition_point(is_dictionary));
            let all = dictionary.iter().chain(std::iter::repeat_n(data, copies).flatten());
            let all = fallible_streaming_iterator::convert(all.map(PolarsResult::Ok));
            Ok(DynStreamingIterator::new(all))
        });
        self.file.write(self.rows as u64, DynIter::new(columns))?;
        own.into_iter().flatten().for_each(|index| self.pages[index].clear());
        (self.events, self.rows) = (0, 0);
        Ok(())
    }
}

impl Sink for ParquetSink<'_> {
    fn start_dataset(&mut self, workloads: &DataFrame) -> PolarsResult<()> {
        self.workloads = workloads.clone();
        Ok(())
    }

    fn start_rows(&mut self, rows: &Rows) -> PolarsResult<()> {
        self.end_group()?;
        self.pages.iter_mut().for_each(Vec::clear);
        let table = self.workloads.take(&IdxCa::from_slice(PlSmallStr::EMPTY, &rows.workloads))?;
        for column in table.hstack(&[Column::new(REPEAT.into(), &rows.repeats)])?.into_columns() {
            let has_dictionary = !column.dtype().is_bool();
            self.append(
                column,
                if has_dictionary { Encoding::RleDictionary } else { Encoding::Plain },
            )?;
        }
        Ok(())
    }

    fn write_event(&mut self, event: &str, counts: &[f64]) -> PolarsResult<()> {
        if counts.is_empty() {
            return Ok(());
        }
        let known = counts.iter().map(|count| count.is_finite().then_some(*count));
        let known: Float64Chunked = known.collect_ca(COUNT.into());
        let name = StringChunked::full(EVENT.into(), event, counts.len());
        self.append(name.into_column(), Encoding::Plain)?;
        self.append(known.into_column(), Encoding::Plain)?;
        self.events += 1;
        self.rows += counts.len();
        if self.rows >= ROWS_IN_A_GROUP { self.end_group() } else { Ok(()) }
    }

    fn finish(&mut self) -> PolarsResult<()> {
        self.end_group()?;
        self.file.end(None).map(drop)
    }
}
