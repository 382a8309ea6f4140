//! All that a search remembers between rounds.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::standings::{agreeing, ranking, value};
use super::start::Start;
use super::summary::{Agreement, StageSummary};
use crate::error::Failure;
use crate::evaluation::Candidate;
use crate::model::{Structure, Term};
use crate::plan::Stage;
use crate::problem::Problem;
use crate::stop::Stop;

/// A cancelled search's state, from which [`Search::resume`](crate::Search::resume) goes on.
///
/// It can be serialized, for the same version of this crate. The format must keep every bit of a
/// number: `serde_json` needs its `float_roundtrip` feature.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// A hash of the search, and the point whose prediction went into it.
    pub(super) fingerprint: (u64, Vec<f64>),
    pub(super) stage: usize,
    /// The points that the stage before handed over, best first.
    pub(super) entrants: Vec<Vec<f64>>,
    /// The stage that the first entrant comes from, its value there, and whether it met the target.
    pub(super) scored_in: usize,
    pub(super) value: f64,
    pub(super) reached_target: bool,
    pub(super) starts: Vec<Start>,
    pub(super) rounds: u64,
    pub(super) evaluations: u64,
    /// The count of evaluations when this stage began.
    pub(super) earlier: u64,
    pub(super) history: Vec<(u64, f64)>,
    /// Each stage that has ended, with its place in the plan.
    pub(super) summaries: Vec<(usize, StageSummary)>,
    pub(super) agreement: Option<Agreement>,
    /// The terms and remainder that a probe found, once it has run.
    pub(super) probed: Option<(Vec<Term>, Vec<usize>)>,
    pub(super) failure: Option<Failure>,
}

impl Checkpoint {
    pub(super) fn structure(&self) -> Option<Structure> {
        let (terms, remainder) = self.probed.clone().filter(|(terms, _)| !terms.is_empty())?;
        Some(Structure { terms, remainder: Some(remainder), ..Structure::default() })
    }

    /// Sums the stage up, and lines its starts up for the next.
    pub(super) fn hand_over(
        &mut self,
        stage: &Stage,
        problem: &Problem,
        stop: Stop,
        winner: Option<usize>,
        began: Instant,
    ) {
        let starts = std::mem::take(&mut self.starts);
        let mut order = ranking(&starts);
        if let Some(needed) = stage.agree {
            let agreed: Vec<usize> = agreeing(problem, stage, &starts).collect();
            let searches = starts.iter().filter(|start| start.stop.is_some()).count();
            self.agreement = Some(Agreement { agreed: agreed.len(), searches, needed });
            // Equal fits go on once, and the earliest stands for them: it may be the user's own start.
            order.retain(|index| !agreed.contains(index));
            order.splice(0..0, agreed.first().copied());
        }
        let points = |pick: fn(&Start) -> Option<&Candidate>, order: &[usize]| -> Vec<Vec<f64>> {
            order.iter().filter_map(|&index| Some(pick(&starts[index])?.values.clone())).collect()
        };
        let entrants = match winner {
            Some(index) => points(|start| start.record.best.as_ref(), &[index]),
            None => points(|start| start.record.handover(), &order),
        };
        if let Some(best) =
            winner.or(order.first().copied()).and_then(|index| starts[index].record.best.as_ref())
        {
            self.scored_in = self.stage;
            (self.entrants, self.value, self.reached_target) =
                (entrants, value(problem, stage, best.cost), winner.is_some());
        }
        self.failure = starts.iter().find_map(|start| start.record.failure.clone());
        self.summaries.push((
            self.stage,
            StageSummary {
                goal: stage.goal.clone(),
                objective: stage.goal.to_string(),
                optimizer: stage.optimizer,
                starts: starts.len(),
                evaluations: self.evaluations - self.earlier,
                seconds: began.elapsed().as_secs_f64(),
                best: self.history.last().map(|&(_, best)| best),
                stop,
                history: std::mem::take(&mut self.history),
            },
        ));
        (self.earlier, self.rounds) = (self.evaluations, 0);
    }
}
