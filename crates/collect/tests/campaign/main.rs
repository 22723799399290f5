//! `pmuscope-collect` as a user runs it: refused, interrupted, starved and resumed.

mod collector;
mod damage;
mod interruptions;
mod limits;
mod refusals;
mod valgrind;
mod workers;
