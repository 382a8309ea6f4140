//! Why there is no score. Rows count from 0.

use std::fmt;

use crate::Metric;

/// Input that cannot be scored, or a request that makes no sense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model or the weights are not as long as the data.
    #[error("lengths differ: {found} in {series}, {expected} in data")]
    LengthMismatch {
        /// The series whose length is wrong.
        series: Series,
        /// Its length.
        found: usize,
        /// The length of the data.
        expected: usize,
    },
    /// The series are empty.
    #[error("there are no rows to score")]
    Empty,
    /// Skipping left no row.
    #[error("there are no rows to score: all {skipped} were skipped")]
    AllSkipped {
        /// How many rows were skipped.
        skipped: usize,
    },
    /// A row that counts holds NaN or an infinity.
    #[error("{series}[{row}] is not a finite number")]
    NotFinite {
        /// The series that holds it.
        series: Series,
        /// The first such row.
        row: usize,
    },
    /// A weight is below zero.
    #[error("weights[{row}] is negative")]
    NegativeWeight {
        /// The first such row.
        row: usize,
    },
    /// Every weight is zero.
    #[error("weights sum to zero")]
    ZeroWeights,
    /// The input is sound, but the one metric asked for has no value on it.
    #[error(transparent)]
    Undefined(#[from] Undefined),
    /// The metric cannot be an objective by itself.
    #[error(
        "`{0}` has no direction, so it cannot be an objective alone; \
         minimize its distance from a target, as in `(slope-1)^2` or `bias^2`"
    )]
    NoDirection(Metric),
    /// A sum of terms is empty, or has a weight or target that is not finite.
    #[error("an objective needs at least one term, and finite weights and targets")]
    BadTerms,
    /// The metric needs the means before it can visit the rows.
    #[error("`{0}` needs two passes over the rows, so it cannot be accumulated in chunks")]
    TwoPass(Metric),
}

/// Why a metric or an objective has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Undefined {
    /// The metric divides by the spread of the model.
    #[error("model is constant")]
    ConstantModel,
    /// The metric divides by the spread of the data.
    #[error("data is constant")]
    ConstantData,
    /// The metric divides by both spreads.
    #[error("model and data are both constant")]
    BothConstant,
    /// The metric divides by the size of the model.
    #[error("model is all zero")]
    ZeroModel,
    /// The metric divides by the size of the data.
    #[error("data is all zero")]
    ZeroData,
    /// EMC has nothing to match.
    #[error("model and data have no excursion on the same row")]
    NoSharedExcursion,
    /// A relative error divides by each observation.
    #[error("data[{row}] is zero")]
    ZeroObservation {
        /// The first such row.
        row: usize,
    },
    /// KGE divides by the mean of the data, which is zero to within rounding.
    #[error("data has a mean of zero")]
    ZeroMean,
    /// The value exists, but is beyond the range of `f64`.
    #[error("value is too large to represent")]
    Overflow,
    /// An objective came out as NaN or an infinity.
    #[error("objective is not a finite number")]
    NotFinite,
    /// The metric was not in the set that was scored.
    #[error("`{0}` was not among the metrics requested")]
    NotRequested(Metric),
}

/// One of the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Series {
    /// The predicted values.
    Model,
    /// The observed values.
    Data,
    /// The weights.
    Weights,
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Model => "model",
            Self::Data => "data",
            Self::Weights => "weights",
        })
    }
}

#[inline(always)]
pub(crate) fn same_length(series: Series, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected { Ok(()) } else { Err(Error::LengthMismatch { series, found, expected }) }
}
