//! The analysis, blind, on counts that this project did not make up.

mod apple_m1;
mod papi_cat;
mod run;
mod valgrind;
