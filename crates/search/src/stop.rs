use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a stage ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The optimizer could find no better point nearby.
    Converged,
    /// Least squares took all of its steps, and was still gaining.
    StepLimit,
    /// Least squares saw a slope, yet steps along it had ceased to help: the model has a kink,
    /// is noisy, or has wrong derivatives.
    Stalled,
    /// The model, its derivatives or the next step were not finite.
    NotFinite,
    /// Gains slowed.
    Plateau,
    /// Enough independent searches reached the same best value.
    Agreed,
    /// The stage used all of its searches, and too few agreed.
    Disagreed,
    /// Searches of a long series' sample left only noise in it, so all the rows must decide.
    Quiet,
    /// The target was reached.
    Target,
    /// The start fell behind in a race.
    Outrun,
    /// The evaluation budget ran out.
    Evaluations,
    /// The time ran out.
    Time,
    /// The caller cancelled.
    Cancelled,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Converged => "converged",
            Self::StepLimit => "step limit",
            Self::Stalled => "stalled",
            Self::NotFinite => "not finite",
            Self::Plateau => "plateau",
            Self::Agreed => "searches agreed",
            Self::Disagreed => "search limit",
            Self::Quiet => "only noise left",
            Self::Target => "target reached",
            Self::Outrun => "outrun",
            Self::Evaluations => "evaluation limit",
            Self::Time => "time limit",
            Self::Cancelled => "cancelled",
        })
    }
}
