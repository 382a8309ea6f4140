//! Checks a plan's fit against that of the default plan.

use serde::Serialize;

use super::checkpoint::Checkpoint;
use super::summary::{Agreement, StageSummary};
use super::{Driver, Found};
use crate::error::Error;
use crate::evaluation::{Goals, Scorer};
use crate::plan::{Limits, automatic};
use crate::problem::Goal;
use crate::stop::Stop;

/// The default plan's fit replaces another only if it is better by this share of the goal's value.
const BETTER: f64 = 1e-4;
/// Other goals than least squares resolve errors this many times larger, since a correlation holds
/// only their squares.
const COARSER: f64 = 100.0;

/// The default plan's run after another plan, whose stages may have ended in the wrong basin.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The stages that it ran.
    pub stages: Vec<StageSummary>,
    /// How many of its searches reached its best fit.
    pub agreement: Option<Agreement>,
    /// The value at which the checked plan ended, if this found a better fit and replaced it.
    pub replaced: Option<f64>,
}

impl Check {
    /// Whether enough searches agreed for their fit to be trusted.
    pub fn is_settled(&self) -> bool {
        self.agreement.is_none_or(|agreement| agreement.is_enough())
    }
}

impl Driver<'_> {
    /// Runs the default plan on what is left of the budget, and keeps the better fit. `state` is
    /// where the plan's own stages ended.
    pub(super) fn cross_check(&self, mut state: Checkpoint) -> Result<Found, Error> {
        let goal = &self.plan.stages[state.scored_in].goal;
        let plan = &automatic(self.problem, Some(goal), &Limits::default());
        let (checker, evaluations) =
            (Driver { plan, checked: Some(self.plan), ..*self }, state.evaluations);
        let fresh = || Checkpoint { evaluations, earlier: evaluations, ..Checkpoint::default() };
        let mut inner = state.check.take().map_or_else(fresh, |inner| *inner);
        let resumable = checker.advance(&mut inner)?;
        state.evaluations = inner.evaluations;
        let checkpoint =
            resumable.map(|inner| Checkpoint { check: Some(Box::new(inner)), ..state.clone() });
        let mut found = self.conclude(state, checkpoint)?;
        let Ok(other) = checker.conclude(inner, None) else { return Ok(found) };

        let last = other.account.stages.last();
        let is_comparable = last.is_some_and(|last| last.goal == *goal && last.best.is_some());
        let gain = goal.sign() * (found.value - other.value);
        let floor = BETTER * found.value.abs() + self.rounding(goal)?;
        let replaced = (is_comparable && gain > floor).then_some(found.value);
        let is_cancelled = last.is_some_and(|last| last.stop == Stop::Cancelled);
        let Found { values, value, account, probed, unscaled, findings } = other;
        if replaced.is_some() {
            (found.values, found.value, found.probed, found.unscaled) =
                (values, value, probed, unscaled);
        }
        if is_comparable && gain >= -floor && !is_cancelled {
            found.findings = findings;
        }
        found.account.reached_target |= account.reached_target && replaced.is_some();
        found.account.check =
            Some(Check { stages: account.stages, agreement: account.agreement, replaced });
        Ok(found)
    }

    /// The most by which the goal's value differs between exact fits, on the scale of the data.
    fn rounding(&self, goal: &Goal) -> Result<f64, Error> {
        // A plain cost has no scale to go by.
        let Some(data) = &self.problem.data else { return Ok(0.0) };
        let scorer = Scorer::new(self.problem, Goals { own: Some(goal), ..Goals::default() })?;
        let cost = |error: f64| {
            let errors = [error, -error].into_iter().cycle();
            let predicted = Vec::from_iter(data.observed.iter().zip(errors).map(|(y, e)| y + e));
            scorer.costs(self.problem, &predicted, |_| ()).own
        };
        let error = data.rmse(data.noise_floor());
        let change =
            cost(if goal.is_squared_error() { error } else { COARSER * error }) - cost(0.0);
        Ok(if change.is_finite() { change.abs() } else { 0.0 })
    }
}
