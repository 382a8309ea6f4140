//! What a search returns, and the account of how far to trust it.

mod alternatives;
mod assess;
mod canonical;
mod case;
mod cosines;
mod covariance;
mod dispersion;
mod doubts;
mod fit;
mod flaws;
mod forms;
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
pub use fit::{Along, Estimate, Fit, Holdout, Minimum, Serial, Statistics, Uneven};
pub use spread::Spread;
pub(crate) use tidy::{examine, tidy};
pub use warning::Warning;
