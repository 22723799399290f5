//! Fits formulas to each event's counts, and turns them round into recipes for each behaviour.
//!
//! A [`Design`] holds the behaviours as columns over the workloads, and [`explain`] gives one
//! event's verdict from its counts alone. `pmuscope_analysis::analyze` runs both on a dataset.

mod clock;
mod column;
mod completion;
mod design;
mod explanation;
mod fit;
mod folds;
mod identify;
mod meaning;
mod model;
mod nnls;
mod qualifier;
mod recipe;
mod related;
mod target;
pub mod threshold;
mod users;
mod verdict;

pub use column::Addend;
pub use completion::complete;
pub use design::Design;
pub use explanation::Explanation;
pub use meaning::meaning_without_formula;
pub use recipe::{Cookbook, find_recipes, find_users_recipes};
pub use target::Target;
pub use users::revise;
pub use verdict::explain;
