//! Keeps a start's best points.

use serde::{Deserialize, Serialize};

use super::meter::Halt;
use super::scorer::{Costs, Scorer};
use crate::error::Failure;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub values: Vec<f64>,
    /// Always finite. For least squares it is the RMSE, whichever squared error the stage names.
    pub cost: f64,
}

/// What one start has found in one stage.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub best: Option<Candidate>,
    /// The best point for the next stage's goal, if the scorer looks ahead.
    pub ahead: Option<Candidate>,
    /// Why the first candidate with no score had none.
    pub failure: Option<Failure>,
}

impl Record {
    /// The point that goes on to the next stage.
    pub fn handover(&self) -> Option<&Candidate> {
        self.ahead.as_ref().or(self.best.as_ref())
    }

    pub fn fail(&mut self, reason: impl FnOnce() -> Option<Failure>) {
        if self.failure.is_none() && self.best.is_none() {
            self.failure = reason();
        }
    }

    /// Keeps a scored point for each goal on which it is the best.
    pub(super) fn offer(
        &mut self,
        values: &[f64],
        costs: Costs,
        scorer: &Scorer,
    ) -> Result<(), Halt> {
        keep(&mut self.best, values, costs.own, false);
        if scorer.looks_ahead && costs.own.is_finite() {
            keep(&mut self.ahead, values, costs.next, false);
        }
        let reached = scorer.check_targets(costs);
        if reached == Err(Halt::SearchTarget) {
            self.replace(values, costs.own);
        }
        reached
    }

    /// Makes a point the best, whatever its cost.
    pub(super) fn replace(&mut self, values: &[f64], cost: f64) {
        keep(&mut self.best, values, cost, true);
    }
}

fn keep(slot: &mut Option<Candidate>, values: &[f64], cost: f64, regardless: bool) {
    match slot {
        Some(best) if cost < best.cost || regardless => {
            best.values.copy_from_slice(values);
            best.cost = cost;
        }
        None if cost.is_finite() => *slot = Some(Candidate { values: values.to_vec(), cost }),
        _ => {}
    }
}
