//! Linux perf_event for pmuscope: discovery, encoding, group reads and diagnosis.
//!
//! Everything reaches the operating system through [`Kernel`], of which [`Host`] is the real one.
//!
//! ```
//! use pmuscope_pmu::{EventSpace, Group, GroupOptions, Host, Pmu};
//!
//! let software = Pmu::named(&Host, "software")?;
//! assert_eq!(EventSpace::of(&Host, &software)?.size(), 12);
//!
//! let page_faults = 0x02;
//! match Group::open(&Host, &software, &[page_faults], &GroupOptions::default()) {
//!     Ok(mut group) => {
//!         let reading = group.measure(|| drop(std::hint::black_box(vec![1u8; 1 << 24])))?;
//!         assert!(reading.is_complete() && reading.counts[0] > 0);
//!     }
//!     Err(refusal) => eprintln!("this user may not count: {refusal}"),
//! }
//! # Ok::<(), pmuscope_pmu::Error>(())
//! ```

#![allow(unsafe_code)]

mod access;
mod counters;
mod diagnosis;
mod error;
mod family;
mod field;
mod group;
mod kernel;
mod machine;
mod placement;
mod pmu;
mod probe;
mod ranges;
mod registers;
mod second_register;
mod space;
pub mod syntax;
mod tracefs;

pub use access::Access;
pub use counters::{CounterProbe, CounterSurvey, ProbeStage, ReadableCounter};
pub use diagnosis::{Diagnosis, Permissions, PmuReport, Problem, Severity};
pub use error::{Error, Refusal};
pub use family::Family;
pub use field::Field;
pub use group::{Group, GroupOptions, Privilege, ReadMode, Reading, Samples};
pub use kernel::{Descriptor, Errno, Host, Kernel, Mapping, Pinned, Request, Target};
pub use machine::{identify, metadata};
pub use placement::{Control, apple_group};
pub use pmu::Pmu;
pub use second_register::SecondRegister;
pub use space::EventSpace;
pub use tracefs::tracepoints;
