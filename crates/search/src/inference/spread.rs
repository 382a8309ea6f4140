//! How far a new observation lies from the curve.

use serde::Serialize;

use super::covariance::StandardError;
use super::fit::Along;
use crate::noise::Likelihood;

/// The size of the noise on a new row.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// What the variance is a multiple of.
    pub likelihood: Likelihood,
    /// Whether an observation times its weight is a whole number.
    pub is_whole: bool,
    /// What the size runs along.
    pub along: Along,
    /// Places along that, ascending, each with the size there on a row of unit weight. There is at
    /// least one, and one alone holds everywhere.
    pub knots: Vec<(f64, f64)>,
    /// The degrees of freedom of those sizes.
    pub freedom: f64,
}

impl Spread {
    /// On a row with this prediction, weight, and value of any input or group that it runs along.
    pub fn at(&self, predicted: f64, weight: f64, input: f64) -> StandardError {
        let (knots, place) = match self.along {
            Along::Prediction => (&self.knots[..], predicted.abs()),
            Along::Input(_) | Along::Group => (&self.knots[..], input),
            Along::Weight => (&self.knots[..], weight),
        };
        let line = |a: (f64, f64), b: (f64, f64)| a.1 + (b.1 - a.1) * (place - a.0) / (b.0 - a.0);
        // Beyond the fitted rows, noise that grew goes on growing, and noise that shrank does not.
        let beyond = |end: (f64, f64)| line(end, knots[knots.len() / 2]).max(end.1);
        let size = match (knots, knots.partition_point(|knot| knot.0 < place)) {
            ([], _) => f64::NAN,
            ([first, ..], 0) => beyond(*first),
            ([.., last], after) if after == knots.len() => beyond(*last),
            (_, after) => line(knots[after - 1], knots[after]),
        };
        let size = size * (self.likelihood.variance(predicted) / weight).sqrt();
        StandardError { size, freedom: self.freedom }
    }

    /// The observations within `reach` of this prediction, on a row of this `weight`.
    pub fn interval(&self, predicted: f64, reach: f64, weight: f64) -> (f64, f64) {
        let (least, most) = self.likelihood.limits();
        let end = |end: f64| if self.is_whole { (end * weight).round() / weight } else { end };
        let (low, high) = (end(predicted - reach).max(least), end(predicted + reach).min(most));
        (low.min(predicted), high.max(predicted))
    }
}
