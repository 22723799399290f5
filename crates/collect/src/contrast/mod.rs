//! Which events tell two pieces of code apart.
