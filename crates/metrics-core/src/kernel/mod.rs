//! The loops over rows. Each is written once, over a [`Vector`], beside a plain scalar version.
//!
//! Everything that a [`Job`](job::Job) calls must be `#[inline(always)]`, and loops here avoid iterator
//! adapters that take closures: code left out of line loses the target features, and runs tens of
//! times slower with no warning.

mod chains;
mod job;
mod products;
mod rows;
mod sum;
mod summand;
pub(crate) mod terms;

pub(crate) use rows::{Group, Rows};
pub(crate) use sum::{SHORT, sum, sum_each};
pub(crate) use summand::Terms;
