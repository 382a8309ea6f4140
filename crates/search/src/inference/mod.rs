//! What a search returns, and the account of how far to trust it.

pub(crate) mod alternatives;
mod assess;
mod canonical;
mod case;
mod cosines;
mod covariance;
mod dispersion;
mod doubts;
mod fit;
pub(crate) mod flaws;
pub(crate) mod forms;
mod gaps;
mod intervals;
mod linear;
mod sample;
mod scale;
mod scatter;
mod significance;
mod spread;
mod statistics;
mod tidy;
mod uncertainty;
mod warning;

pub use alternatives::Alternative;
pub(crate) use assess::{Assessed, assess};
pub(crate) use case::Case;
pub use case::{Errors, Intervals};
pub use covariance::{Confidence, Covariance, Loadings, StandardError};
pub(crate) use covariance::{KNOWN, length};
pub(crate) use doubts::{no_skill, on_bounds};
pub use fit::{Along, Estimate, Fit, Holdout, Minimum, Serial, Statistics, Uneven};
pub use spread::Spread;
pub(crate) use statistics::{criteria, is_overdispersed};
pub(crate) use tidy::{examine, tidy};
pub use warning::Warning;
