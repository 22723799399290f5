//! Generated x86-64 and AArch64 workloads whose counts are known.
