//! The parameters' errors, and those of whatever follows from them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The degrees of freedom of an error that is known, and not estimated.
pub(crate) const KNOWN: f64 = 1e9;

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
    /// Its part in each source that all parameters have. With its `own` parts, their squares sum to 1.
    pub parts: Vec<f64>,
    /// For a parameter of one among many groups: that group, and the parts in sources that only its
    /// parameters have.
    pub own: Option<(usize, Vec<f64>)>,
}

impl Loadings {
    /// Those of a parameter whose error has these parts, and so many degrees of `freedom`.
    pub(crate) fn new(
        mut parts: Vec<f64>,
        mut own: Option<(usize, Vec<f64>)>,
        freedom: f64,
    ) -> Option<Self> {
        let size = length(parts.iter().chain(own.iter().flat_map(|own| &own.1)).copied());
        for part in parts.iter_mut().chain(own.iter_mut().flat_map(|own| &mut own.1)) {
            *part /= size.max(f64::MIN_POSITIVE);
        }
        size.is_finite().then_some(Self { error: StandardError { size, freedom }, parts, own })
    }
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
        let (a, b) = (self.row(a)?, self.row(b)?);
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let within = a.own.as_ref().zip(b.own.as_ref()).filter(|(a, b)| a.0 == b.0);
        Some(
            (dot(&a.parts, &b.parts) + within.map_or(0.0, |(a, b)| dot(&a.1, &b.1)))
                .clamp(-1.0, 1.0),
        )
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
        let (mut total, mut by_group, mut effects) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (parameter, slope) in slopes.into_iter().filter(|&(_, slope)| slope != 0.0) {
            let Loadings { error, parts, own } = self.row(parameter)?;
            let size = slope * error.size;
            let add = |total: &mut Vec<f64>, parts: &[f64]| {
                total.resize(total.len().max(parts.len()), 0.0);
                total.iter_mut().zip(parts).for_each(|(total, part)| *total += size * part);
            };
            add(&mut total, parts);
            own.iter().for_each(|(group, parts)| add(by_group.entry(group).or_default(), parts));
            effects.push(StandardError { size, ..*error });
        }
        let size = length(total.iter().chain(by_group.values().flatten()).copied());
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
pub(crate) fn length(parts: impl Iterator<Item = f64> + Clone) -> f64 {
    let unit = parts.clone().fold(f64::MIN_POSITIVE, |most, part| most.max(part.abs()));
    unit * parts.map(|part| (part / unit).powi(2)).sum::<f64>().sqrt()
}

/// Student's t at one level of confidence.
#[derive(Clone, Debug)]
pub struct Confidence {
    level: f64,
}

thread_local! {
    /// The quantiles worked out so far, by level and degrees of freedom. Each takes as long as a small fit.
    static QUANTILES: RefCell<BTreeMap<(u64, u32), f64>> = RefCell::default();
}

impl Confidence {
    /// `None` unless `level` is between 0 and 1.
    pub fn new(level: f64) -> Option<Self> {
        (level > 0.0 && level < 1.0).then_some(Self { level })
    }

    /// The share of intervals that should hold the truth.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// How many standard errors of this many degrees of `freedom` an interval reaches.
    pub fn quantile(&self, freedom: f64) -> f64 {
        /// Past this, the first term of t's expansion about the normal is exact to eight digits.
        const MANY: f64 = 1e4;
        // Eleven bits of the degrees are plenty, and keep whole numbers up to 2,048.
        let key = ((freedom.clamp(1.0, KNOWN) as f32).to_bits() + 0x1000) & !0x1fff;
        let (freedom, share) = (f64::from(f32::from_bits(key)), 0.5 * (1.0 + self.level));
        let quantile = || match StudentsT::new(0.0, 1.0, freedom) {
            Ok(student) if freedom < MANY => student.inverse_cdf(share),
            _ => {
                let normal = Normal::standard().inverse_cdf(share);
                normal + (normal.powi(3) + normal) / (4.0 * freedom)
            }
        };
        QUANTILES.with_borrow_mut(|known| {
            *known.entry((self.level.to_bits(), key)).or_insert_with(quantile)
        })
    }

    /// The interval about `value`.
    pub fn interval(&self, value: f64, error: StandardError) -> (f64, f64) {
        let reach = self.quantile(error.freedom) * error.size;
        (value - reach, value + reach)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_those_of_the_tables() {
        let confidence = Confidence::new(0.95).unwrap();
        for (freedom, t) in
            [(1.0, 12.706205), (13.0, 2.160369), (1000.0, 1.962339), (KNOWN, 1.959964)]
        {
            assert!((confidence.quantile(freedom) - t).abs() < 1e-6, "{freedom}");
        }
    }
}
