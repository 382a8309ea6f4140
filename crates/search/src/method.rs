//! The optimizers by name. Their workings are in `optimizer`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a stage improves its starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Optimizer {
    /// Changes one parameter at a time, by steps that span several decades, and keeps what helps.
    /// Works on any goal.
    RandomDescent,
    /// The covariance matrix adaptation evolution strategy, restarted with a growing population.
    /// Works on any goal.
    CmaEs,
    /// Bounded Levenberg-Marquardt, with linear terms solved exactly, and finite differences if the
    /// model has no derivatives. It finds the nearest minimum of a squared error.
    LeastSquares,
    /// Least squares that hops between basins, by kicking its best point and descending again.
    BasinHopping,
    /// Least squares that builds the model up, and then redraws it, one term at a time. It scans
    /// for frequencies, and hops where a term has many parameters.
    Redraw,
    /// Global least-squares searches on subsets of the rows, ranked by the stage's goal. It finds the
    /// basin of a goal that resists outliers, such as `mae`, for another optimizer to refine.
    Trimming,
    /// Newton's method on differences of the goal, to refine a fit of a long series. There any goal is
    /// nearly quadratic over a few standard errors. Where it is not, or the series is short, CMA-ES runs.
    Newton,
}

impl Optimizer {
    /// Every optimizer.
    pub const ALL: [Self; 7] = [
        Self::RandomDescent,
        Self::CmaEs,
        Self::LeastSquares,
        Self::BasinHopping,
        Self::Redraw,
        Self::Trimming,
        Self::Newton,
    ];

    /// The name used in flags and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::RandomDescent => "random-descent",
            Self::CmaEs => "cma-es",
            Self::LeastSquares => "least-squares",
            Self::BasinHopping => "basin-hopping",
            Self::Redraw => "redraw",
            Self::Trimming => "trimming",
            Self::Newton => "newton",
        }
    }

    pub(crate) fn needs_residuals(self) -> bool {
        matches!(self, Self::LeastSquares | Self::BasinHopping | Self::Redraw)
    }
}

impl fmt::Display for Optimizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
