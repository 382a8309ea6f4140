//! What is known of the noise, and how a fit counts each row's error.

use std::borrow::Cow;
use std::f64::consts::FRAC_PI_2;

use crate::error::Error;

/// The size of each row's noise, as far as it is known. The default is one unknown size.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Noise<'a> {
    /// Relative weights. Only their ratios matter, and a weight of 0 or NaN drops the row.
    pub weights: Option<&'a [f64]>,
    /// Known standard deviations. Standard errors are then not rescaled by the residuals.
    pub sigma: Option<&'a [f64]>,
}

impl<'a> Noise<'a> {
    /// Noise with these weights and known standard deviations.
    pub fn new(weights: Option<&'a [f64]>, sigma: Option<&'a [f64]>) -> Self {
        Self { weights, sigma }
    }

    /// A row's weight in a fit. Unless it is above zero, the row is left out.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
            / self.sigma.map_or(1.0, |sigma| sigma[row].powi(2))
    }

    /// The weights of the fitted `rows`, unless they are all 1.
    pub(crate) fn weights_of(&self, rows: &[usize]) -> Option<Vec<f64>> {
        // Beside known errors, the weights' common factor would pass for a smaller noise.
        let mean = self.sigma.and(self.weights).map_or(1.0, |weights| {
            rows.iter().map(|&row| weights[row]).sum::<f64>() / rows.len() as f64
        });
        self.weights
            .or(self.sigma)
            .map(|_| rows.iter().map(|&row| self.weight(row) / mean).collect())
    }

    pub(crate) fn check(&self, observed: &[f64]) -> Result<(), Error> {
        let check = |what, series: Option<&[f64]>, rule, valid: fn(f64) -> bool| match series {
            Some(series) if series.len() != observed.len() => {
                Err(Error::Length { what, found: series.len(), expected: observed.len() })
            }
            Some(series) => match series.iter().position(|&value| !value.is_nan() && !valid(value))
            {
                Some(row) => Err(Error::Value { what, row, value: series[row], rule }),
                None => Ok(()),
            },
            None => Ok(()),
        };
        check("observed", Some(observed), "finite", f64::is_finite)?;
        check("weights", self.weights, "finite and not negative", |w| w.is_finite() && w >= 0.0)?;
        check("sigma", self.sigma, "finite and positive", |s| s > 0.0 && (s * s).is_normal())
    }
}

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
