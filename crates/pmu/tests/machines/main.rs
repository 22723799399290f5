//! Machines that cannot be booted here, behind the `Kernel` seam.

mod core_types;
mod diagnosis;
mod identity;
mod requests;
mod spaces;
