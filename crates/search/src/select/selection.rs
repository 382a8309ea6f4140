//! What a selection reports, while it runs and afterwards.

use std::time::Duration;

use serde::Serialize;

use super::{Combine, Rule};

/// The winner, and the work that found it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Selection {
    /// The winner's index among the settings. Of equal losses, the lowest index wins.
    pub best: usize,
    /// The winner's loss over all folds.
    pub loss: f64,
    /// Whether the full grid is sure to have the same winner: not after a race or a cancellation.
    pub exact: bool,
    /// Whether the selection was cancelled before its rule had finished.
    pub cancelled: bool,
    /// The rule that chose the folds.
    pub rule: Rule,
    /// How the folds' losses were made one.
    pub combine: Combine,
    /// The folds that were run, over all settings.
    pub folds_run: usize,
    /// Settings times folds.
    pub folds_total: usize,
    /// One entry for each setting, in their order.
    pub candidates: Vec<Candidate>,
}

impl Selection {
    /// The share of the full grid's folds that were skipped.
    pub fn folds_saved(&self) -> f64 {
        1.0 - self.folds_run as f64 / self.folds_total as f64
    }

    /// The time spent in folds, summed over threads.
    pub fn time(&self) -> Duration {
        self.candidates.iter().map(Candidate::time).sum()
    }

    /// The settings that were seen to fail, by index, each with its reason.
    pub fn failures(&self) -> impl Iterator<Item = (usize, &str)> {
        self.candidates.iter().enumerate().filter_map(|(index, c)| match &c.outcome {
            Outcome::Failed { reason, .. } => Some((index, reason.as_str())),
            _ => None,
        })
    }
}

impl std::fmt::Display for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { best, loss, folds_run, folds_total, .. } = self;
        write!(
            f,
            "setting {best} has the least loss, {loss:?}, after {folds_run} of {folds_total} folds"
        )
    }
}

/// What became of one setting.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its loss, or why it has none.
    pub outcome: Outcome,
    /// The folds that it ran, in the order that they ended.
    pub folds: Vec<FoldRun>,
}

impl Candidate {
    /// Its loss, if it ran every fold to the end.
    pub fn loss(&self) -> Option<f64> {
        match self.outcome {
            Outcome::Finished { loss } => Some(loss),
            _ => None,
        }
    }

    /// The time spent in its folds.
    pub fn time(&self) -> Duration {
        self.folds.iter().map(|run| run.time).sum()
    }
}

/// How far a setting got.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It ran every fold to the end.
    Finished {
        /// Its loss over all folds.
        loss: f64,
    },
    /// It was dropped early, or the selection was cancelled.
    Unfinished {
        /// Its loss if all the remaining folds were at the floor.
        at_least: f64,
    },
    /// A fold returned an error, NaN or infinity.
    Failed {
        /// The index of that fold.
        fold: usize,
        /// The error's message.
        reason: String,
    },
}

/// One setting's run on one fold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FoldRun {
    /// The fold's index.
    pub fold: usize,
    /// The loss, or `None` if the fold failed or went past [`stop_above`](super::Trial::stop_above).
    pub loss: Option<f64>,
    /// How long it took.
    pub time: Duration,
}

/// The state of a selection just after a fold has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The index of the setting that was tried.
    pub setting: usize,
    /// Its run.
    pub run: FoldRun,
    /// The folds run so far, over all settings.
    pub folds_run: usize,
    /// Settings times folds. Most selections end well before this.
    pub folds_total: usize,
    /// The index and loss of the best finished setting.
    pub best: Option<(usize, f64)>,
}
