//! The rules that decide which fold to run next.

mod exact;
mod full_grid;
mod race;

use serde::Serialize;

use super::ledger::{Ledger, Task};

/// Which folds a selection runs. Under each rule, the thread count never changes the winner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// Drops a setting once it cannot win, and so returns the full grid's winner.
    #[default]
    Exact,
    /// Drops a setting once it is unlikely to win. Much less work, but the winner may differ.
    Race,
    /// Runs every fold of every setting that does not fail.
    FullGrid,
}

impl Rule {
    pub(super) fn schedule(self, ledger: &Ledger) -> Box<dyn Schedule> {
        match self {
            Self::Exact => Box::new(exact::LeastLossFirst::new(ledger)),
            Self::Race => Box::new(race::Race::new(ledger)),
            Self::FullGrid => Box::new(full_grid::FullGrid::default()),
        }
    }
}

/// A rule in progress.
pub trait Schedule: Send {
    /// The task to start now. `None` means wait for a running task, or stop if there is none.
    fn next(&mut self, ledger: &Ledger) -> Option<Task>;

    /// Takes note of a task that `ledger` has just recorded.
    fn finished(&mut self, _ledger: &Ledger, _task: Task) {}

    /// The loss above which `task` may stop.
    fn stop_above(&self, _ledger: &Ledger, _task: Task) -> f64 {
        f64::INFINITY
    }
}
