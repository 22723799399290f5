//! Turns other tools' measurements into a run folder.
