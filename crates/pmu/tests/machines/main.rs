//! Machines that cannot be booted here, behind the `Kernel` seam.

mod diagnosis;
mod identity;
mod requests;
mod spaces;
