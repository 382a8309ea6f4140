use std::fmt;

use serde::{Deserialize, Serialize};

use crate::method::Optimizer;
use crate::problem::Goal;
use crate::stop::Stop;

/// What one stage spent, and why it stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StageSummary {
    /// The stage's goal.
    #[serde(skip, default = "Goal::cost")]
    pub goal: Goal,
    /// The same, as text.
    pub objective: String,
    /// Its optimizer.
    pub optimizer: Optimizer,
    /// How many starts entered.
    pub starts: usize,
    /// Evaluations over all starts.
    pub evaluations: u64,
    /// Wall-clock time.
    pub seconds: f64,
    /// The goal's best value, if any candidate had one.
    pub best: Option<f64>,
    /// Why the stage ended, or else why its best start did.
    pub stop: Stop,
    /// After each round, the search's evaluations so far and the stage's best value.
    pub history: Vec<(u64, f64)>,
}

/// Evidence that a fit is the global one. It is never a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Agreement {
    /// Searches that ended at the best value.
    pub agreed: usize,
    /// Searches that ran to their end.
    pub searches: usize,
    /// How many the stage waited for.
    pub needed: usize,
}

impl Agreement {
    /// Whether as many agreed as the stage waited for.
    pub fn is_enough(&self) -> bool {
        self.agreed >= self.needed
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} searches agreed", self.agreed, self.searches)
    }
}
