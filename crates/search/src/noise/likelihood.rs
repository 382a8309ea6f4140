//! Kinds of noise, each as a residual whose squares sum to its deviance.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::error::Error;
use crate::names::by_name;

/// A prediction within this share of the edge of what is possible is past where the deviance is
/// exact. From there its root goes on in a line, so that a descent can find its way back.
const EDGE: f64 = 1e-9;
/// Tukey's bisquare gives no weight beyond this many deviations, and keeps 95% of the efficiency of
/// least squares on normal noise.
pub(crate) const BISQUARE: f64 = 4.685;

/// The kind of noise that a fit assumes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Likelihood {
    /// Of one size, which gives least squares.
    #[default]
    Normal,
    /// In proportion to the prediction. The observations must all have one sign.
    Proportional,
    /// That of counts. With weights, the observations are rates and the weights their exposures.
    Poisson,
    /// That of shares, with the numbers of trials as the weights.
    Binomial,
    /// Normal but for outliers, which may be a third of the rows.
    Robust,
}

impl Likelihood {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Normal, Self::Proportional, Self::Poisson, Self::Binomial, Self::Robust];

    /// The name used in flags and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Proportional => "proportional",
            Self::Poisson => "poisson",
            Self::Binomial => "binomial",
            Self::Robust => "robust",
        }
    }

    /// The variance of a row of unit weight, up to a common factor.
    pub fn variance(self, predicted: f64) -> f64 {
        match self {
            Self::Normal | Self::Robust => 1.0,
            Self::Proportional => predicted * predicted,
            Self::Poisson => predicted.max(0.0),
            Self::Binomial => (predicted * (1.0 - predicted)).max(0.0),
        }
    }

    /// The least and greatest observation that there can be.
    pub fn limits(self) -> (f64, f64) {
        match self {
            Self::Poisson => (0.0, f64::INFINITY),
            Self::Binomial => (0.0, 1.0),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    /// The values that a `predicted` one could stand for, if that is uncertain by `reach`. Counts and
    /// shares are surer where they vary less, so their interval is lopsided, as Wilson's is.
    pub fn interval(self, predicted: f64, reach: f64) -> (f64, f64) {
        let ratio = reach * reach / self.variance(predicted);
        if !self.is_of_counts() || !ratio.is_finite() {
            return (predicted - reach, predicted + reach);
        }
        let shrink = if self == Self::Binomial { 1.0 + ratio } else { 1.0 };
        let (centre, reach) = (predicted + 0.5 * ratio, reach.hypot(0.5 * ratio));
        ((centre - reach) / shrink, (centre + reach) / shrink)
    }

    /// Whether the prediction alone sets the variance.
    pub(crate) fn is_of_counts(self) -> bool {
        matches!(self, Self::Poisson | Self::Binomial)
    }

    /// The rule that an observation breaks, if any. `sign` is that of most of them.
    pub(super) fn broken_rule(self, y: f64, sign: f64, has_weights: bool) -> Option<&'static str> {
        match self {
            Self::Proportional if y * sign <= 0.0 && sign > 0.0 => {
                Some("above zero, as the noise is in proportion to it")
            }
            Self::Proportional if y * sign <= 0.0 => {
                Some("below zero like the others, as the noise is in proportion to it")
            }
            Self::Poisson if y < 0.0 => Some("a count, and so not negative"),
            Self::Binomial if !(0.0..=1.0).contains(&y) => {
                Some("a share from 0 to 1, with the trials as weights")
            }
            Self::Binomial if !has_weights && y != 0.0 && y != 1.0 => {
                Some("0 or 1, unless the trials are given as weights")
            }
            _ => None,
        }
    }

    /// A prediction moved within what is possible, and at least `counts` from its edge.
    fn within(self, y: f64, predicted: f64, weight: f64, counts: f64) -> f64 {
        match self {
            Self::Normal | Self::Robust => predicted,
            Self::Proportional => y * (predicted / y).max(counts),
            Self::Poisson => predicted.max((counts / weight).max(EDGE * y)),
            Self::Binomial => {
                let edge = counts / (weight + 1.0);
                predicted.clamp(edge, 1.0 - edge)
            }
        }
    }
}

impl fmt::Display for Likelihood {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Likelihood {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name("kind of noise", &Self::ALL, text)
    }
}

/// A likelihood with all that it needs to score a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowLoss {
    pub likelihood: Likelihood,
    /// The deviation of a row of unit weight, by which a robust fit tells outliers.
    pub scale: f64,
    /// How many rows are fitted.
    pub rows: usize,
}

impl RowLoss {
    pub fn new(likelihood: Likelihood, rows: usize) -> Self {
        Self { likelihood, scale: 1.0, rows }
    }

    /// The signed root of a row's deviance, and its slope by the prediction.
    pub fn root(self, y: f64, predicted: f64, weight: f64) -> (f64, f64) {
        let near = self.likelihood.within(y, predicted, weight, EDGE);
        let half = match self.likelihood {
            Likelihood::Proportional => divergence(1.0, y / near),
            Likelihood::Poisson => divergence(y, near),
            Likelihood::Binomial => divergence(y, near) + divergence(1.0 - y, 1.0 - near),
            Likelihood::Normal => 0.5 * (y - near).powi(2),
            Likelihood::Robust => {
                let factor = weight.sqrt() / self.scale;
                let distance = ((y - predicted) * factor).clamp(-BISQUARE, BISQUARE);
                let share = (distance / BISQUARE).powi(2);
                let shrink = (1.0 - share + share * share / 3.0).sqrt();
                return (distance * shrink, -factor * (1.0 - share).powi(2) / shrink);
            }
        };
        let root = (2.0 * weight * half).sqrt().copysign(y - near);
        let precision = weight / self.likelihood.variance(near);
        let is_at_edge = <[f64; 2]>::from(self.likelihood.limits()).contains(&y);
        let slope = match root {
            0.0 => -precision.sqrt(),
            // The line passes through zero where an empty row is predicted to be empty.
            _ if is_at_edge && near != predicted && (near - y).abs() < 0.5 => root / (near - y),
            _ => precision * (near - y) / root,
        };
        (root + slope * (predicted - near), slope)
    }

    /// The weight under which least squares is like this loss near `predicted`. An outlier's is zero.
    pub fn weight(self, y: f64, predicted: f64, weight: f64) -> f64 {
        // A rate that the fit puts on its edge is as uncertain as one count among all the rows makes it.
        let is_on_edge = self.likelihood.is_of_counts()
            && weight * self.likelihood.variance(predicted) < 100.0 * EDGE;
        self.weight_within(
            y,
            predicted,
            weight,
            if is_on_edge { 1.0 / (self.rows + 1) as f64 } else { EDGE },
        )
    }

    /// The same for a search, in which a row that is predicted to be empty must not outweigh the rest.
    pub fn search_weight(self, y: f64, predicted: f64, weight: f64) -> f64 {
        self.weight_within(y, predicted, weight, 0.5)
    }

    fn weight_within(self, y: f64, predicted: f64, weight: f64, counts: f64) -> f64 {
        let is_outlier = (y - predicted).abs() * weight.sqrt() >= BISQUARE * self.scale;
        match self.likelihood {
            Likelihood::Robust if is_outlier => 0.0,
            other => weight / other.variance(other.within(y, predicted, weight, counts)),
        }
    }
}

/// Each row's pull on a bisquare fit, and the mean curvature of that loss. `scale` is in the
/// residuals' units. Least squares on the pulls gives that fit's errors.
pub(crate) fn bisquare_pulls(residual: &[f64], scale: f64) -> (Vec<f64>, f64) {
    let share = |value: f64| (value / (BISQUARE * scale)).powi(2).min(1.0);
    let bends = residual.iter().map(|&value| (1.0 - share(value)) * (1.0 - 5.0 * share(value)));
    let curvature = (bends.sum::<f64>() / residual.len() as f64).max(0.1);
    let pull = |&value: &f64| value * (1.0 - share(value)).powi(2) / curvature;
    (residual.iter().map(pull).collect(), curvature)
}

/// `y·ln(y/m) − y + m`, without its cancellation where the two are close.
fn divergence(y: f64, m: f64) -> f64 {
    let excess = (m - y) / y;
    if y == 0.0 {
        m
    } else if excess.abs() < 1e-2 {
        y * excess.powi(2) * (2..10).rev().fold(0.0, |sum, k| f64::from(k).recip() - excess * sum)
    } else {
        y * (y / m).ln() - y + m
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_root_has_the_slope_that_it_states() {
        for likelihood in Likelihood::ALL {
            let loss = RowLoss { likelihood, scale: 0.2, rows: 1 };
            for (y, predicted) in [(0.3, 0.3), (0.3, 0.301), (0.3, 0.6), (1.0, 0.2), (0.5, -0.1)] {
                let root = |predicted| loss.root(y, predicted, 3.0).0;
                let expected = (root(predicted + 1e-6) - root(predicted - 1e-6)) / 2e-6;
                let slope = loss.root(y, predicted, 3.0).1;
                assert!(
                    (slope - expected).abs() <= 1e-6 * expected.abs(),
                    "{likelihood} {predicted}"
                );
            }
        }
    }
}
