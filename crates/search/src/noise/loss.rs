//! How a goal counts each row's error.

use std::borrow::Cow;
use std::f64::consts::FRAC_PI_2;

/// How a goal counts a row's error, where standard errors can be worked out for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// By its square.
    Squared,
    /// By its size.
    Absolute,
}

impl Loss {
    /// Each row's pull on a fit that determines `rank` parameters. Least squares on the pulls gives
    /// that fit's errors.
    pub(crate) fn influence(self, residual: &[f64], rank: usize) -> Cow<'_, [f64]> {
        match self {
            Self::Absolute if residual.len() > rank => signed_influence(residual, rank).into(),
            _ => residual.into(),
        }
    }

    /// The variance of a row's pull under normal noise of unit variance.
    pub(crate) fn normal_variance(self) -> f64 {
        match self {
            Self::Squared => 1.0,
            Self::Absolute => FRAC_PI_2,
        }
    }
}

/// A residual's sign, over twice the noise's density at zero, so that an outlier counts once.
fn signed_influence(residual: &[f64], rank: usize) -> Vec<f64> {
    // Such a fit passes through one row per parameter, and those rows say nothing of the density.
    let mut sizes = Vec::from_iter(residual.iter().map(|value| value.abs()));
    sizes.sort_unstable_by(f64::total_cmp);
    let sizes = &sizes[rank..];
    let count = sizes.len() as f64;
    let place = ((2.0 * count.powf(-1.0 / 3.0)).min(0.7) * count) as usize;
    let pull = sizes[place] * (count + 1.0) / (place + 1) as f64;
    residual
        .iter()
        .map(|&value| if value.abs() < sizes[0] { 0.0 } else { pull.copysign(value) })
        .collect()
}
