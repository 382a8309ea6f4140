//! What a search returns, and the account of how far to trust it.

mod alternatives;
mod assess;
mod canonical;
mod fit;
mod forms;
mod gaps;
mod scale;
mod serial;
mod uncertainty;
mod warning;

pub use alternatives::Alternative;
pub(crate) use assess::{assess, tidy};
pub use fit::{Estimate, Fit, Holdout, Minimum, Serial, Statistics};
pub use warning::Warning;
