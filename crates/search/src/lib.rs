//! Staged model fitting and cross-validated selection.

mod cancel;
pub mod select;

pub use cancel::Cancel;
