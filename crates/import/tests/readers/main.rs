//! Each reader, from files to the run folder that it writes.

mod cat;
mod perf_stat;
mod perf_stat_lines;
mod perf_stat_recorded;
mod properties;
mod scratch;
mod table;
