//! The parameters' errors, and those of whatever follows from them.

use std::collections::BTreeMap;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The degrees of freedom of an error that is known, and not estimated.
pub(super) const KNOWN: f64 = 1e9;

/// The parameters' covariance, as each one's parts in independent sources of error. Unlike the matrix,
/// these keep their digits where parameters are nearly collinear.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Covariance {
    /// For each parameter, unless it has no standard error.
    pub parameters: Vec<Option<Loadings>>,
}

/// One parameter's row of a [`Covariance`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Loadings {
    /// Its standard error.
    pub error: StandardError,
    /// Its part in each source. Their squares sum to 1.
    pub parts: Vec<f64>,
}

/// A standard error, and how well it is itself known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct StandardError {
    /// The error.
    pub size: f64,
    /// Its degrees of freedom, which need not be whole.
    pub freedom: f64,
}

impl Covariance {
    fn row(&self, parameter: usize) -> Option<&Loadings> {
        self.parameters.get(parameter)?.as_ref()
    }

    /// A parameter's standard error, if it has one.
    pub fn error(&self, parameter: usize) -> Option<StandardError> {
        Some(self.row(parameter)?.error)
    }

    /// The correlation of two parameters, if both have standard errors.
    pub fn correlation(&self, a: usize, b: usize) -> Option<f64> {
        let products = self.row(a)?.parts.iter().zip(&self.row(b)?.parts).map(|(a, b)| a * b);
        Some(products.sum::<f64>().clamp(-1.0, 1.0))
    }

    /// Their covariance.
    pub fn between(&self, a: usize, b: usize) -> Option<f64> {
        Some(self.correlation(a, b)? * self.error(a)?.size * self.error(b)?.size)
    }

    /// The linearized error of a value with these `slopes` by the parameters. `None` if it rests on
    /// one that has no error.
    pub fn error_of(
        &self,
        slopes: impl IntoIterator<Item = (usize, f64)>,
    ) -> Option<StandardError> {
        let (mut total, mut effects) = (Vec::new(), Vec::new());
        for (parameter, slope) in slopes.into_iter().filter(|&(_, slope)| slope != 0.0) {
            let Loadings { error, parts } = self.row(parameter)?;
            let size = slope * error.size;
            total.resize(parts.len(), 0.0);
            total.iter_mut().zip(parts).for_each(|(total, part)| *total += size * part);
            effects.push(StandardError { size, ..*error });
        }
        let size = length(total.iter().copied());
        size.is_finite().then(|| StandardError { size, ..StandardError::of_sum(&effects) })
    }
}

impl StandardError {
    /// The error of a sum of independent values. Their errors tend to be estimated from the same
    /// residuals, so the sum has no more degrees of freedom than its terms.
    pub fn of_sum(terms: &[Self]) -> Self {
        let size = length(terms.iter().map(|term| term.size));
        let doubt: f64 = terms.iter().map(|term| (term.size / size).powi(2) / term.freedom).sum();
        Self { size, freedom: if doubt > 0.0 { doubt.recip() } else { KNOWN } }
    }
}

/// A vector's length, where its squares may overflow.
fn length(parts: impl Iterator<Item = f64> + Clone) -> f64 {
    let unit = parts.clone().fold(f64::MIN_POSITIVE, |most, part| most.max(part.abs()));
    unit * parts.map(|part| (part / unit).powi(2)).sum::<f64>().sqrt()
}

/// Student's t at one level of confidence. It keeps the quantiles that it has worked out.
#[derive(Clone, Debug)]
pub struct Confidence {
    level: f64,
    quantiles: BTreeMap<u32, f64>,
}

impl Confidence {
    /// `None` unless `level` is between 0 and 1.
    pub fn new(level: f64) -> Option<Self> {
        (level > 0.0 && level < 1.0).then(|| Self { level, quantiles: BTreeMap::new() })
    }

    /// The share of intervals that should hold the truth.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// How many standard errors of this many degrees of `freedom` an interval reaches.
    pub fn quantile(&mut self, freedom: f64) -> f64 {
        /// Past this, the first term of t's expansion about the normal is exact to eight digits.
        const MANY: f64 = 1e4;
        // Eleven bits of the degrees are plenty, and keep whole numbers up to 2,048.
        let key = ((freedom.clamp(1.0, KNOWN) as f32).to_bits() + 0x1000) & !0x1fff;
        let (freedom, share) = (f64::from(f32::from_bits(key)), 0.5 * (1.0 + self.level));
        *self.quantiles.entry(key).or_insert_with(|| match StudentsT::new(0.0, 1.0, freedom) {
            Ok(student) if freedom < MANY => student.inverse_cdf(share),
            _ => {
                let normal = Normal::standard().inverse_cdf(share);
                normal + (normal.powi(3) + normal) / (4.0 * freedom)
            }
        })
    }

    /// The interval about `value`.
    pub fn interval(&mut self, value: f64, error: StandardError) -> (f64, f64) {
        let reach = self.quantile(error.freedom) * error.size;
        (value - reach, value + reach)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_those_of_the_tables() {
        let mut confidence = Confidence::new(0.95).unwrap();
        for (freedom, t) in
            [(1.0, 12.706205), (13.0, 2.160369), (1000.0, 1.962339), (KNOWN, 1.959964)]
        {
            assert!((confidence.quantile(freedom) - t).abs() < 1e-6, "{freedom}");
        }
    }
}
