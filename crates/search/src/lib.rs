//! Staged model fitting and cross-validated selection.

mod cancel;

pub use cancel::Cancel;
