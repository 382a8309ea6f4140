//! Scores a model against data.

mod aligned;
mod backend;

pub use aligned::AlignedVec;
pub use backend::{Backend, UnknownBackend, Vectorized};
