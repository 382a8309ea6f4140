//! All that a search remembers between rounds.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::quorum;
use super::standings::{agreeing, distinct_ends, findings, ranking, value};
use super::start::Start;
use super::summary::{Agreement, StageSummary};
use crate::error::Failure;
use crate::evaluation::Candidate;
use crate::method::Optimizer;
use crate::model::{Structure, Term};
use crate::optimizer::{Findings, RIVAL};
use crate::plan::Stage;
use crate::problem::Problem;
use crate::stop::Stop;

/// The most ends of other searches that are kept as rivals.
const MOST_RIVALS: usize = 4;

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
    /// What was found in the residuals of the first entrant.
    pub(super) findings: Option<Findings>,
    /// The state of the plan's check, if that was what was cancelled.
    pub(super) check: Option<Box<Checkpoint>>,
}

impl Checkpoint {
    pub(super) fn structure(&self) -> Option<Structure> {
        let (terms, remainder) = self.probed.clone().filter(|(terms, _)| !terms.is_empty())?;
        Some(Structure { terms, remainder: Some(remainder), ..Structure::default() })
    }

    /// Keeps what the stage found in its best fit's residuals, with the other minima that came close.
    /// A polish leaves them true, and any other stage may not.
    fn keep_findings(&mut self, stage: &Stage, problem: &Problem, starts: &[Start]) {
        if stage.optimizer == Optimizer::LeastSquares {
            return;
        }
        self.findings = findings(problem, stage, starts).filter(|_| !stage.sampled).cloned();
        let Some(findings) = &mut self.findings else { return };
        let ends = distinct_ends(starts);
        let is_close =
            |end: &&&Candidate| 2.0 * problem.spare_rows() * (end.cost / ends[0].cost).ln() < RIVAL;
        let close = ends.iter().skip(1).take(MOST_RIVALS).filter(is_close);
        findings.rivals.extend(close.map(|end| end.values.clone()));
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
        let agreement = quorum::agreement(problem, stage, self);
        let starts = std::mem::take(&mut self.starts);
        self.keep_findings(stage, problem, &starts);
        let mut order = ranking(&starts);
        if let Some(agreement) = agreement {
            let agreed: Vec<usize> = agreeing(problem, stage, &starts).collect();
            // Examining a sample's fit on all rows adds no search to those that agreed on it.
            let only_confirms = stage.weighs_evidence
                && agreement.searches == 1
                && self.findings.as_ref().is_some_and(|findings| !findings.followed);
            let earlier = self.agreement.filter(|earlier| only_confirms && earlier.is_enough());
            self.agreement = earlier.or(Some(agreement));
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
