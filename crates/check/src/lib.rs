//! Checks that events count what their names say.
//!
//! A [`Plan`] finds each event's PMU, and adds the few other events that show the knees. Once its
//! sweeps have been recorded and analysed, it holds each event against what is published of it.
//!
//! ```
//! use pmuscope_check::{Plan, Request};
//! use pmuscope_pmu::Host;
//!
//! let plan = Plan::new(&Host, &Request { events: vec!["faults".into()], ..Request::default() })?;
//! assert_eq!(plan.sweeps[0].pmu(), "software");
//! assert_eq!(plan.sweeps[0].specs(), ["0x02"]);
//! # Ok::<(), pmuscope_campaign::Error>(())
//! ```

mod judging;
mod plan;
mod unit;
mod witnesses;

pub use judging::{Checked, Checklist, Claim};
pub use plan::{Plan, Request, Sweep};
