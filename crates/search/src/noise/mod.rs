//! What is known of the noise, and how a fit counts each row's error.

mod growth;
mod likelihood;
mod loss;

pub(crate) use growth::Growth;
pub use likelihood::Likelihood;
pub(crate) use likelihood::{BISQUARE, RowLoss, bisquare_pulls};
pub use loss::Loss;

use crate::error::Error;
use crate::model::RowList;

/// The size of each row's noise, as far as it is known. The default is one unknown size.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Noise<'a> {
    /// Relative weights. Only their ratios matter, and a weight of 0 or NaN drops the row.
    pub weights: Option<&'a [f64]>,
    /// Known standard deviations. Standard errors are then not rescaled by the residuals.
    pub sigma: Option<&'a [f64]>,
    /// How the variance follows the prediction, and whether there are outliers.
    pub likelihood: Likelihood,
}

impl<'a> Noise<'a> {
    /// Noise with these weights and known standard deviations.
    pub fn new(weights: Option<&'a [f64]>, sigma: Option<&'a [f64]>) -> Self {
        Self { weights, sigma, likelihood: Likelihood::Normal }
    }

    /// The same, of another kind than normal.
    pub fn likelihood(self, likelihood: Likelihood) -> Self {
        Self { likelihood, ..self }
    }

    /// A row's weight in a fit. Unless it is above zero, the row is left out.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
            / self.sigma.map_or(1.0, |sigma| sigma[row].powi(2))
    }

    /// The weights of the fitted `rows`, unless they are all 1.
    pub(crate) fn weights_of(&self, rows: &RowList) -> Option<Vec<f64>> {
        // Beside known errors, the weights' common factor would pass for a smaller noise.
        let mean = self.sigma.and(self.weights).map_or(1.0, |weights| {
            rows.iter().map(|&row| weights[row]).sum::<f64>() / rows.len() as f64
        });
        self.weights
            .or(self.sigma)
            .map(|_| (0..rows.len()).map(|at| self.weight(rows.at(at)) / mean).collect())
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
        check("sigma", self.sigma, "finite and positive", |s| s > 0.0 && (s * s).is_normal())?;
        let kind = self.likelihood;
        if matches!(kind, Likelihood::Normal | Likelihood::Robust) {
            return Ok(());
        } else if self.sigma.is_some() {
            let problem =
                format!("{kind} noise takes its size from the prediction, and so no sigma");
            return Err(Error::Plan(problem));
        }
        let used =
            || (0..observed.len()).filter(|&row| !observed[row].is_nan() && self.weight(row) > 0.0);
        let sign = used().map(|row| observed[row].signum()).sum::<f64>().signum();
        used().try_for_each(|row| {
            let (value, has_weights) = (observed[row], self.weights.is_some());
            let rule = kind.broken_rule(value, sign, has_weights);
            rule.map_or(Ok(()), |rule| Err(Error::Value { what: "observed", row, value, rule }))
        })
    }
}
