//! The analysis, blind, on counts that this project did not make up.

mod apple_m1;
#[path = "../binary/mod.rs"]
mod binary;
mod ladders;
mod papi_cat;
mod run;
mod valgrind;
