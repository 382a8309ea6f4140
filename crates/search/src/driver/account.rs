use metrics_core::Backend;
use serde::Serialize;

use super::checkpoint::Checkpoint;
use super::summary::{Agreement, StageSummary};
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
    /// The state to resume from, if the search was cancelled.
    #[serde(skip)]
    pub checkpoint: Option<Checkpoint>,
}

impl Account {
    /// The limit or cancellation that cut the search short. A scouting stage is meant to be cut.
    pub fn interruption(&self) -> Option<Stop> {
        let searching = self.stages.first().filter(|_| self.agreement.is_some());
        let mut stops =
            [self.stages.last(), searching].into_iter().flatten().map(|stage| stage.stop);
        stops.find(|stop| matches!(stop, Stop::Evaluations | Stop::Time | Stop::Cancelled))
    }
}
