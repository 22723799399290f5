//! Sweeps through the test bed's stand-ins for kernels and PMUs that tests cannot boot.

mod disturbances;
mod platforms;
mod run;
