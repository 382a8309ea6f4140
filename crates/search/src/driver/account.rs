use metrics_core::Backend;
use serde::Serialize;

use super::check::Check;
use super::checkpoint::Checkpoint;
use super::summary::{Agreement, StageSummary};
use crate::method::Optimizer;
use crate::output;
use crate::stop::Stop;

/// What a search spent, and why it stopped.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Account {
    /// The stages that ran, in order.
    pub stages: Vec<StageSummary>,
    /// Every run of the model, finite differences and the final scoring included. A set of exact
    /// derivatives counts as one.
    pub evaluations: u64,
    /// Wall-clock time.
    pub seconds: f64,
    /// The SIMD backend that did the sums.
    #[serde(serialize_with = "output::as_text")]
    pub backend: Backend,
    /// How many independent searches reached the best fit, if a stage waited for them to agree.
    pub agreement: Option<Agreement>,
    /// Whether the search ended on its [target](crate::Search::target).
    pub reached_target: bool,
    /// The default plan's run, if it [checked](crate::Plan::checked) another plan's fit.
    pub check: Option<Check>,
    /// The state to resume from, if the search was cancelled.
    #[serde(skip)]
    pub checkpoint: Option<Checkpoint>,
}

impl Account {
    /// The limit or cancellation that cut the search short. A scouting stage is meant to be cut.
    pub fn interruption(&self) -> Option<Stop> {
        let searches = |(at, stage): &(usize, &StageSummary)| {
            self.agreement.is_some() && (*at == 0 || stage.optimizer == Optimizer::Redraw)
        };
        let searching = self.stages.iter().enumerate().filter(searches).map(|(_, stage)| stage);
        // A check takes only what is left of the budget, but it can be cancelled.
        let checking = self.check.iter().flat_map(|check| &check.stages);
        let cancelled = checking.filter(|stage| stage.stop == Stop::Cancelled);
        let mut stops =
            cancelled.chain(self.stages.last()).chain(searching).map(|stage| stage.stop);
        stops.find(|stop| matches!(stop, Stop::Evaluations | Stop::Time | Stop::Cancelled))
    }
}
