//! Runs a plan's stages in rounds. All decisions fall between rounds, in the order of the starts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use super::crew::Crew;
use super::standings::{agreeing, ranking, value};
use super::start::{Rules, Start};
use super::{Checkpoint, Halt, Judge, Monitor, Problem, Progress, check_goal, probe};
use crate::optimizer::Entry;
use crate::{Agreement, Error, Goal, Plan, Stage, StageSummary, Stop, Structure};

/// Limits on a whole search.
#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub evaluations: Option<u64>,
    pub time: Option<Duration>,
    pub target: Option<(Goal, f64)>,
}

/// Where a plan ended.
pub(crate) struct Outcome {
    pub values: Vec<f64>,
    /// The value there of the last goal that scored it.
    pub value: f64,
    pub reached_target: bool,
    pub stages: Vec<StageSummary>,
    pub evaluations: u64,
    pub agreement: Option<Agreement>,
    pub checkpoint: Option<Checkpoint>,
    pub probed: Option<Structure>,
    /// The stage that the point comes from, if its goal ignores the prediction's scale.
    pub unscaled: Option<Stage>,
}

pub(crate) struct Driver<'a> {
    pub problem: &'a Problem<'a>,
    pub plan: &'a Plan,
    pub limits: &'a Limits,
    pub monitor: &'a Monitor<'a>,
    pub seed: u64,
    pub parallel: bool,
}

impl Driver<'_> {
    pub fn run(&self, resume: Option<&Checkpoint>) -> Result<Outcome, Error> {
        self.check()?;
        let fingerprint =
            if resume.is_some() || self.monitor.cancel.is_some() { self.fingerprint() } else { 0 };
        let mut state =
            resume.cloned().unwrap_or(Checkpoint { fingerprint, ..Checkpoint::default() });
        if state.fingerprint != fingerprint {
            return Err(Error::Checkpoint);
        }
        let mut checkpoint = None;
        while let Some(stage) = self.plan.stages.get(state.stage) {
            let settled = state.agreement.is_some_and(|agreement| agreement.is_enough());
            let ends_search =
                !(stage.fallback && settled) && self.stage(stage, &mut state, &mut checkpoint)?;
            state.stage += 1;
            if ends_search {
                break;
            }
        }
        let probed = state.structure();
        let unscaled = self
            .plan
            .stages
            .get(state.scored_in)
            .filter(|stage| stage.goal.ignores_scale())
            .cloned();
        let Checkpoint {
            entrants,
            value,
            reached_target,
            summaries,
            evaluations,
            agreement,
            failure,
            ..
        } = state;
        let values = entrants
            .into_iter()
            .next()
            .ok_or(Error::NoFiniteCost { evaluations, reason: failure })?;
        Ok(Outcome {
            values,
            value,
            reached_target,
            stages: summaries,
            evaluations,
            agreement,
            checkpoint,
            probed,
            unscaled,
        })
    }

    fn check(&self) -> Result<(), Error> {
        if self.plan.stages.is_empty() {
            return Err(Error::Plan("a plan needs at least one stage".into()));
        }
        for stage in &self.plan.stages {
            stage.check()?;
            check_goal(self.problem, &stage.goal)?;
        }
        self.limits.target.iter().try_for_each(|(goal, _)| check_goal(self.problem, goal))
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let stages: Vec<_> =
            self.plan.stages.iter().map(|s| (s.goal.to_string(), s.optimizer, s.starts)).collect();
        let parameters = self.problem.model.parameters();
        format!("{} {} {stages:?} {parameters:?}", env!("CARGO_PKG_VERSION"), self.seed)
            .hash(&mut hasher);
        self.problem
            .data
            .iter()
            .flat_map(|data| data.scaled.iter())
            .for_each(|y| hasher.write_u64(y.to_bits()));
        hasher.finish()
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
                let (found, spent) = probe(
                    whole,
                    self.monitor,
                    self.seed,
                    budget.saturating_sub(state.evaluations) / 4,
                    deadline,
                );
                state.evaluations += spent;
                state.probed = found;
            }
            let probed = state.structure().map(|structure| whole.with_probed(structure));
            let problem = probed.as_ref().unwrap_or(whole);
            // A sample's scores are not the series' own, so they can meet no target.
            let judge = Judge::new(
                problem,
                stage,
                next,
                self.limits.target.as_ref().filter(|_| !stage.sampled),
            )?;
            let mut crew = Crew::new(problem, &judge, self.monitor, deadline, self.parallel);
            match self.rounds(stage, next, &mut crew, budget, state, checkpoint) {
                Ok(stop) => break (stop, None),
                Err((_, Halt::Misled)) => {
                    (state.probed, state.starts, state.rounds) =
                        (Some(Default::default()), Vec::new(), 0)
                }
                Err((_, Halt::Evaluations)) => break (Stop::Evaluations, None),
                Err((_, Halt::Time)) => break (Stop::Time, None),
                Err((_, Halt::Cancelled)) => break (Stop::Cancelled, None),
                Err((_, Halt::StageTarget)) => break (Stop::Target, None),
                Err((index, Halt::SearchTarget)) => break (Stop::Target, Some(index)),
            }
        };
        state.hand_over(stage, whole, stop, winner, began);
        Ok(stop == Stop::Cancelled || winner.is_some() || state.entrants.is_empty())
    }

    /// Advances the stage's starts until it ends. A halt comes with the start that met it.
    fn rounds(
        &self,
        stage: &Stage,
        next: Option<&Stage>,
        crew: &mut Crew,
        budget: u64,
        state: &mut Checkpoint,
        checkpoint: &mut Option<Checkpoint>,
    ) -> Result<Stop, (usize, Halt)> {
        let problem = crew.problem;
        let free = problem.space.free.len() as u64;
        let watched = next.filter(|_| crew.judge.looks_ahead).unwrap_or(stage);
        let rules = Rules {
            stage,
            plateau: stage.plateau.or(stage.optimizer.plateau(free, next.is_some())),
            ideal: if stage.optimizer.needs_residuals() {
                0.0
            } else if stage.goal.ignores_scale() {
                -1.0
            } else {
                watched.goal.sign().min(0.0)
            },
            quota: stage.optimizer.quota(free),
        };
        let available =
            if state.stage == 0 { stage.starts } else { stage.starts.min(state.entrants.len()) };
        loop {
            self.monitor.round(|| Progress {
                stage: state.stage,
                stages: self.plan.stages.len(),
                objective: stage.goal.to_string(),
                best: state.history.last().map(|&(_, best)| best),
                evaluations: state.evaluations,
                elapsed: Duration::ZERO,
            });
            let left = budget.saturating_sub(state.evaluations);
            let running = state.starts.iter().filter(|start| start.stop.is_none()).count();
            let finished = state.starts.len() - running;
            let mut width = available;
            if let Some(needed) = stage.agree {
                let agreed = agreeing(problem, stage, &state.starts).count();
                if agreed >= needed {
                    return Ok(Stop::Agreed);
                }
                let spent =
                    stage.give_up.is_some_and(|limit| state.evaluations - state.earlier >= limit);
                let barren = agreed == 0 && finished >= needed && state.history.is_empty();
                if (spent && finished > 0) || barren || finished == available {
                    return Ok(Stop::Disagreed);
                }
                // The first search runs alone, since it may be the only one that the budget allows.
                // Once searches disagree, an even number of them keeps two threads busy.
                let wanted = (1 + finished).min(needed - agreed);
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
            for index in (state.starts.len()..available).take(width.saturating_sub(running)) {
                let entry =
                    state.entrants.get(index).cloned().map_or(Entry::Fresh(index), Entry::From);
                state.starts.push(Start::new(self.seed, state.stage, index, entry));
            }

            let (spent, halt) =
                crew.round(&rules, &mut state.starts, left, state.entrants.is_empty());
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
                    .max((used.max(crew.time_used()) * heats) as u32);
                for index in
                    ranking(&state.starts).into_iter().skip((stage.starts >> halvings).max(keep))
                {
                    state.starts[index].stop.get_or_insert(Stop::Outrun);
                }
            }
        }
    }
}
