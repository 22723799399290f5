//! What the commands do to the user's files, and what they make of folders that are not whole.

#[path = "../binary/mod.rs"]
mod binary;
mod damage;
mod edits;
mod interruptions;
mod leaks;
mod limits;
mod measurements;
mod scratch;
