//! Small tables, each built to tempt the analysis into one kind of mistake.

mod leads;
mod levels;
mod recipes;
mod table;
mod users;
mod verdicts;
