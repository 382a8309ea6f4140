//! Evaluates a graph a whole column at a time.
//!
//! Whole columns suit the row operators, and let a node keep its values until one of its own
//! parameters changes. A step in one term of a long sum then costs that term alone. A long series
//! is evaluated in windows of rows instead, whose columns stay in cache.

mod lanes;
mod program;
pub(crate) mod rows;
mod tape;

pub(crate) use lanes::LaneTape;
pub(crate) use program::{Column, Program};
pub(crate) use tape::Tape;
