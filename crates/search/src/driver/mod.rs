//! Runs a plan's stages in rounds. All decisions fall between rounds, in the order of the starts.

mod account;
mod check;
mod checkpoint;
mod fingerprint;
mod quorum;
mod round;
mod standings;
mod start;
mod summary;

use std::time::{Duration, Instant};

pub use account::Account;
pub use check::Check;
pub use checkpoint::Checkpoint;
use metrics_core::Metric;
use round::Pool;
use standings::{precedent, ranking, value};
use start::{Rules, Start};
pub use summary::{Agreement, StageSummary};

use crate::error::Error;
use crate::evaluation::{Goals, Halt, Meter, Monitor, Progress, Scorer};
use crate::model::Structure;
use crate::optimizer::{Entry, Findings, probe};
use crate::plan::{Limits, Plan, Stage};
use crate::problem::{Goal, Problem};
use crate::stop::Stop;

/// Once many searches have run, this share of them run at once. Rounds would otherwise cost more
/// than the searches in them.
const SHARE_AT_ONCE: usize = 16;

/// Where a plan ended.
pub(crate) struct Found {
    pub values: Vec<f64>,
    /// The value there of the last goal that scored it.
    pub value: f64,
    pub account: Account,
    pub probed: Option<Structure>,
    /// The goal that the point comes from, if it ignores the prediction's scale.
    pub unscaled: Option<Goal>,
    /// What a search found in the point's residuals.
    pub findings: Option<Findings>,
}

#[derive(Clone, Copy)]
pub(crate) struct Driver<'a> {
    pub problem: &'a Problem<'a>,
    pub plan: &'a Plan,
    pub limits: &'a Limits,
    pub monitor: &'a Monitor<'a>,
    pub seed: u64,
    pub parallel: bool,
    /// The plan that this one checks, as whose last stage its progress is shown.
    pub checked: Option<&'a Plan>,
}

/// Where a plan begins.
#[derive(Clone, Copy, Default)]
pub(crate) enum Beginning<'a> {
    #[default]
    Fresh,
    /// From the values of an earlier fit.
    From(&'a [f64]),
    Resume(&'a Checkpoint),
}

impl Driver<'_> {
    pub fn run(&self, beginning: Beginning) -> Result<Found, Error> {
        self.validate()?;
        let mut state = match beginning {
            Beginning::Fresh => Checkpoint::default(),
            Beginning::From(values) => {
                let (mut values, expected) = (values.to_vec(), self.problem.space.ranges.len());
                if values.len() != expected || !values.iter().all(|value| value.is_finite()) {
                    return Err(Error::Plan(format!("a refit needs {expected} finite values")));
                }
                self.problem.space.confine(&mut values);
                Checkpoint { entrants: vec![values], ..Checkpoint::default() }
            }
            Beginning::Resume(state)
                if state.fingerprint.0 == self.fingerprint(&state.fingerprint.1) =>
            {
                state.clone()
            }
            Beginning::Resume(_) => return Err(Error::Checkpoint),
        };
        let checkpoint = self.advance(&mut state)?;
        let is_open = checkpoint.is_none() && !state.reached_target && !state.entrants.is_empty();
        let has_basins = self.problem.data.is_some() && !self.problem.space.nonlinear.is_empty();
        let has_time = self.limits.time.is_none_or(|limit| self.monitor.began.elapsed() < limit);
        if self.plan.is_checked && is_open && has_basins && has_time {
            return self.cross_check(state);
        }
        self.conclude(state, checkpoint)
    }

    /// Runs the stages that are left. If they are cancelled, returns the state to resume from.
    fn advance(&self, state: &mut Checkpoint) -> Result<Option<Checkpoint>, Error> {
        let mut checkpoint = None;
        while let Some(stage) = self.plan.stages.get(state.stage) {
            let settled = state.agreement.is_some_and(|agreement| agreement.is_enough());
            let ends_search =
                !(stage.fallback && settled) && self.stage(stage, state, &mut checkpoint)?;
            state.stage += 1;
            if ends_search {
                break;
            }
        }
        self.monitor.check_model()?;
        Ok(checkpoint)
    }

    fn conclude(
        &self,
        mut state: Checkpoint,
        mut checkpoint: Option<Checkpoint>,
    ) -> Result<Found, Error> {
        let (stages, probed) = (&self.plan.stages, state.structure());
        if state.entrants.is_empty()
            || state.summaries.iter().all(|(_, stage)| stage.best.is_none())
        {
            return Err(Error::NoFiniteCost {
                evaluations: state.evaluations,
                reason: state.failure,
            });
        }
        let values = state.entrants.swap_remove(0);
        if let Some(checkpoint) = &mut checkpoint {
            checkpoint.fingerprint = (self.fingerprint(&values), values.clone());
            state.evaluations += u64::from(self.problem.model.identity().is_none());
        }
        // A goal cannot be serialized, so those from before a checkpoint are looked up again.
        let with_goal =
            |(at, summary): (usize, _)| StageSummary { goal: stages[at].goal.clone(), ..summary };
        let account = Account {
            stages: state.summaries.into_iter().map(with_goal).collect(),
            evaluations: state.evaluations,
            seconds: self.monitor.began.elapsed().as_secs_f64(),
            backend: self.problem.backend,
            agreement: state.agreement,
            reached_target: state.reached_target,
            check: None,
            checkpoint,
        };
        let unscaled =
            Some(&stages[state.scored_in].goal).filter(|goal| goal.ignores_scale()).cloned();
        Ok(Found {
            values,
            value: state.value,
            account,
            probed,
            unscaled,
            findings: state.findings,
        })
    }

    fn validate(&self) -> Result<(), Error> {
        if self.plan.stages.is_empty() {
            return Err(Error::Plan("a plan needs at least one stage".into()));
        }
        let Problem { data, outputs, backend, .. } = self.problem;
        let check = |goal: &Goal| goal.check_on(data.as_deref(), *outputs, *backend);
        self.plan
            .stages
            .iter()
            .try_for_each(|stage| stage.check().and_then(|()| check(&stage.goal)))?;
        self.limits.target.iter().try_for_each(|(goal, _)| check(goal))
    }

    fn scorer(
        &self,
        problem: &Problem,
        stage: &Stage,
        next: Option<&Stage>,
    ) -> Result<Scorer, Error> {
        let on_residuals = stage.optimizer.needs_residuals();
        let next = next.map(|next| &next.goal).filter(|_| !on_residuals && problem.data.is_some());
        // The error of an unscaled prediction means nothing; CC is that error once it is scaled.
        let restores_scale =
            stage.goal.ignores_scale() && next.is_some_and(|goal| !goal.ignores_scale());
        let correlation = restores_scale.then(|| Goal::from(Metric::Cc));
        let goals = Goals {
            own: Some(&stage.goal).filter(|_| !on_residuals || stage.target.is_some()),
            next: correlation.as_ref().or(next),
            stage_target: stage.target,
            // A sample's scores are not the series' own, so they can meet no target.
            search_target: self.limits.target.as_ref().filter(|_| !stage.sampled),
        };
        Scorer::new(problem, goals)
    }

    /// Runs one stage, and returns whether the search ends with it.
    fn stage(
        &self,
        stage: &Stage,
        state: &mut Checkpoint,
        checkpoint: &mut Option<Checkpoint>,
    ) -> Result<bool, Error> {
        let began = Instant::now();
        let next = self.plan.stages.get(state.stage + 1);
        let share = if next.is_some() {
            stage.share.unwrap_or(1.0 / (self.plan.stages.len() - state.stage) as f64)
        } else {
            1.0
        };
        let budget = self.limits.evaluations.map_or(u64::MAX, |total| {
            state.earlier + (total.saturating_sub(state.earlier) as f64 * share).ceil() as u64
        });
        let left = self.limits.time.map(|time| time.saturating_sub(self.monitor.began.elapsed()));
        let deadline = left.and_then(|left| began.checked_add(left.mul_f64(share.min(0.999))));
        let whole = if stage.sampled { self.problem.shortest() } else { self.problem };

        let (stop, winner) = loop {
            if stage.optimizer.needs_residuals()
                && state.probed.is_none()
                && whole.model.structure().is_none()
            {
                let allowance = budget.saturating_sub(state.evaluations) / 4;
                let (found, spent) =
                    probe(whole, Meter::new(self.monitor, allowance, deadline), self.seed);
                state.evaluations += spent;
                state.probed = found;
            }
            let probed = state.structure().map(|structure| whole.with_probed(structure));
            let problem = probed.as_ref().unwrap_or(whole);
            let scorer = self.scorer(problem, stage, next)?;
            let mut pool = Pool::new(problem, &scorer, self.monitor, deadline, self.parallel);
            match self.rounds(stage, next, &mut pool, budget, state, checkpoint) {
                Ok(stop) => break (stop, None),
                Err((_, Halt::Misled)) => {
                    (state.probed, state.starts, state.rounds) =
                        (Some(Default::default()), Vec::new(), 0)
                }
                Err((_, Halt::Evaluations)) => break (Stop::Evaluations, None),
                Err((_, Halt::Time)) => break (Stop::Time, None),
                Err((_, Halt::Cancelled | Halt::Fatal)) => break (Stop::Cancelled, None),
                Err((_, Halt::StageTarget)) => break (Stop::Target, None),
                Err((index, Halt::SearchTarget)) => break (Stop::Target, Some(index)),
            }
        };
        let probed = state.structure().map(|structure| whole.with_probed(structure));
        state.hand_over(stage, probed.as_ref().unwrap_or(whole), stop, winner, began);
        Ok(stop == Stop::Cancelled || winner.is_some() || state.entrants.is_empty())
    }

    /// Advances the stage's starts until it ends. A halt comes with the start that met it.
    fn rounds(
        &self,
        stage: &Stage,
        next: Option<&Stage>,
        pool: &mut Pool,
        budget: u64,
        state: &mut Checkpoint,
        checkpoint: &mut Option<Checkpoint>,
    ) -> Result<Stop, (usize, Halt)> {
        let problem = pool.problem;
        let watched = next.filter(|_| pool.scorer.looks_ahead).unwrap_or(stage);
        let rules = Rules {
            stage,
            plateau: stage.plateau.or(stage.optimizer.plateau(problem, next.is_some())),
            ideal: if stage.optimizer.needs_residuals() {
                0.0
            } else if stage.goal.ignores_scale() {
                -1.0
            } else {
                watched.goal.sign().min(0.0)
            },
            quota: stage.optimizer.quota(problem, next.is_some()),
        };
        // A stage that weighs evidence examines the best entrant, and then searches afresh.
        let entrants = state.entrants.len().min(if stage.weighs_evidence { 1 } else { usize::MAX });
        let is_open = state.stage == 0 || stage.weighs_evidence;
        let available = if is_open { stage.starts } else { stage.starts.min(entrants) };
        loop {
            self.monitor.round(|| Progress {
                stage: self.checked.map_or(state.stage, |plan| plan.stages.len() - 1),
                stages: self.checked.unwrap_or(self.plan).stages.len(),
                objective: stage.goal.to_string(),
                best: state.history.last().map(|&(_, best)| best),
                evaluations: state.evaluations,
                elapsed: Duration::ZERO,
            });
            let left = budget.saturating_sub(state.evaluations);
            let running = state.starts.iter().filter(|start| start.stop.is_none()).count();
            let finished = state.starts.len() - running;
            let mut width = available;
            if let Some(agreement) = quorum::agreement(problem, stage, state) {
                if let Some(stop) = quorum::stop(problem, stage, state, agreement, available) {
                    return Ok(stop);
                }
                let Agreement { agreed, needed, .. } = agreement;
                // The first search runs alone, since it may be the only one that the budget allows.
                // Once searches disagree, an even number of them keeps two threads busy.
                let wanted = (1 + finished).min(needed - agreed).max(finished / SHARE_AT_ONCE);
                width = wanted
                    .next_multiple_of(if finished > agreed { 2 } else { 1 })
                    .min(1 + (left / (8 * rules.quota)) as usize);
            } else if finished == available {
                return Ok(ranking(&state.starts)
                    .first()
                    .and_then(|&best| state.starts[best].stop)
                    .unwrap_or(Stop::Converged));
            }
            if left == 0 {
                return Err((0, Halt::Evaluations));
            }
            if self.monitor.cancel.is_some() {
                *checkpoint = Some(state.clone());
            }
            let precedent = precedent(&state.starts);
            for index in (state.starts.len()..available).take(width.saturating_sub(running)) {
                let entrant = state.entrants[..entrants].get(index).cloned();
                let entry = entrant.map_or(Entry::Fresh(index), Entry::From);
                state.starts.push(Start::new(self.seed, state.stage, index, entry, precedent));
            }

            let (spent, halt) = pool.round(&rules, &mut state.starts, left, state.stage == 0);
            state.evaluations += spent;
            state.rounds += 1;
            let best = state
                .starts
                .iter()
                .filter_map(|start| Some(start.record.best.as_ref()?.cost))
                .reduce(f64::min);
            state.history.extend(best.map(|cost| (state.evaluations, value(problem, stage, cost))));
            if !matches!(halt, Some((_, Halt::Cancelled))) {
                *checkpoint = None;
            }
            halt.map_or(Ok(()), Err)?;
            if stage.race {
                // The field halves as the work per start doubles, or sooner if the budget is short.
                let keep = next.map_or(1, |next| next.starts);
                let heats = f64::from((stage.starts / keep).max(1).ilog2() + 2);
                let used =
                    (state.evaluations - state.earlier) as f64 / (budget - state.earlier) as f64;
                let halvings = state
                    .rounds
                    .ilog2()
                    .saturating_sub(1)
                    .max((used.max(pool.time_used()) * heats) as u32);
                for index in
                    ranking(&state.starts).into_iter().skip((stage.starts >> halvings).max(keep))
                {
                    state.starts[index].stop.get_or_insert(Stop::Outrun);
                }
            }
        }
    }
}
