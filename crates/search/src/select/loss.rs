//! What a fold's loss means.

use std::fmt::Display;

use serde::Serialize;

/// The least that one fold's loss can be. Folds not yet run are assumed to score this well.
///
/// A loss below the floor is an error, but a fold that is skipped cannot be checked: the floor must
/// follow from the definition of the loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LossFloor(pub f64);

impl LossFloor {
    /// For counts of errors, and for squared or absolute errors.
    pub const ZERO: Self = Self(0.0);

    /// For a loss with no bound, such as a negative log-density. Only a race can then skip folds.
    pub const NONE: Self = Self(f64::NEG_INFINITY);
}

/// How the losses of a setting's folds make one loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Combine {
    /// Each loss is a sum over the fold's test rows, and every row counts equally: `Σ loss / Σ rows`.
    PoolRows,
    /// Each loss is a sum over the fold's test rows, and every fold counts equally: the mean of
    /// `loss / rows`.
    AverageRates,
    /// Each loss scores its fold as a whole, as −CC does, and every fold counts equally: the mean
    /// of `loss`.
    AverageScores,
}

/// What a fold may return: a number, or a `Result` of one.
pub trait IntoLoss {
    /// The loss, or why there is none.
    fn into_loss(self) -> Result<f64, String>;
}

macro_rules! numbers_are_losses {
    ($($number:ty),*) => {$(
        impl IntoLoss for $number {
            fn into_loss(self) -> Result<f64, String> {
                Ok(self as f64)
            }
        }
    )*};
}

numbers_are_losses!(f64, f32, usize, u64, u32, i64, i32);

impl<T: IntoLoss, E: Display> IntoLoss for Result<T, E> {
    fn into_loss(self) -> Result<f64, String> {
        self.map_err(|error| error.to_string())?.into_loss()
    }
}
