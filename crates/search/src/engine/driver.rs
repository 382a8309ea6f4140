//! Runs a plan's stages in rounds. All decisions fall between rounds, in the order of the starts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use metrics_core::Metric;
use serde::{Deserialize, Serialize};

use super::crew::Crew;
use super::evaluator::Candidate;
use super::start::{Rules, Start};
use super::{Halt, Judge, Monitor, Problem, Progress, check_goal, probe};
use crate::optimizer::Entry;
use crate::{Agreement, Error, Goal, Plan, Stage, StageSummary, Stop, Structure, Term};

/// Searches agree when their costs differ by less than this fraction.
const AGREEMENT: f64 = 1e-5;

/// Limits on a whole search.
#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub evaluations: Option<u64>,
    pub time: Option<Duration>,
    pub target: Option<(Goal, f64)>,
}

/// A cancelled search's state, from which [`Search::resume`](crate::Search::resume) goes on.
///
/// It can be serialized, for the same version of this crate. The format must keep every bit of a
/// number: `serde_json` needs its `float_roundtrip` feature.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    fingerprint: u64,
    stage: usize,
    /// The points that the stage before handed over, best first.
    entrants: Vec<Vec<f64>>,
    /// The first entrant's value, and whether it met the search's target.
    value: f64,
    reached_target: bool,
    starts: Vec<Start>,
    rounds: u64,
    evaluations: u64,
    /// The count of evaluations when this stage began.
    earlier: u64,
    history: Vec<(u64, f64)>,
    summaries: Vec<StageSummary>,
    agreement: Option<Agreement>,
    /// The terms and remainder that a probe found, once it has run.
    probed: Option<(Vec<Term>, Vec<usize>)>,
    failure: Option<String>,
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
    /// Whether the search was cut short in a stage that ignores the prediction's scale.
    pub unscaled: bool,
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
        let (mut checkpoint, mut unscaled) = (None, false);
        while let Some(stage) = self.plan.stages.get(state.stage) {
            let settled = state.agreement.is_some_and(|agreement| agreement.is_enough());
            let ends_search =
                !(stage.fallback && settled) && self.stage(stage, &mut state, &mut checkpoint)?;
            state.stage += 1;
            if ends_search {
                unscaled = stage.goal.ignores_scale()
                    && self.plan.stages.last().is_some_and(|last| !last.goal.ignores_scale());
                break;
            }
        }
        let probed = state.structure();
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
        self.hand_over(stage, whole, state, stop, winner, began);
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
                if (spent && finished > 0) || finished == available {
                    return Ok(Stop::Disagreed);
                }
                // The first search runs alone, since it may be the only one that the budget allows.
                width = (1 + finished)
                    .min((needed - agreed).max(2))
                    .min(1 + (left / (4 * rules.quota)) as usize);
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
            if stage.race && state.rounds >= 4 && state.rounds.is_power_of_two() {
                let halved = stage.starts >> (state.rounds.ilog2() - 1);
                for index in ranking(&state.starts)
                    .into_iter()
                    .skip(halved.max(next.map_or(1, |next| next.starts)))
                {
                    state.starts[index].stop.get_or_insert(Stop::Outrun);
                }
            }
        }
    }

    /// Sums the stage up, and lines its starts up for the next.
    fn hand_over(
        &self,
        stage: &Stage,
        problem: &Problem,
        state: &mut Checkpoint,
        stop: Stop,
        winner: Option<usize>,
        began: Instant,
    ) {
        let starts = std::mem::take(&mut state.starts);
        let mut order = ranking(&starts);
        if let Some(needed) = stage.agree {
            let agreed: Vec<usize> = agreeing(problem, stage, &starts).collect();
            let searches = starts.iter().filter(|start| start.stop.is_some()).count();
            state.agreement = Some(Agreement { agreed: agreed.len(), searches, needed });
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
            (state.entrants, state.value, state.reached_target) =
                (entrants, value(problem, stage, best.cost), winner.is_some());
        }
        state.failure = starts.iter().find_map(|start| start.record.failure.clone());
        state.summaries.push(StageSummary {
            objective: stage.goal.to_string(),
            optimizer: stage.optimizer,
            starts: starts.len(),
            evaluations: state.evaluations - state.earlier,
            seconds: began.elapsed().as_secs_f64(),
            best: state.history.last().map(|&(_, best)| best),
            stop,
            history: std::mem::take(&mut state.history),
        });
        (state.earlier, state.rounds) = (state.evaluations, 0);
    }
}

impl Checkpoint {
    fn structure(&self) -> Option<Structure> {
        let (terms, remainder) = self.probed.clone().filter(|(terms, _)| !terms.is_empty())?;
        Some(Structure { terms, remainder: Some(remainder), ..Structure::default() })
    }
}

/// The starts by the cost of what they would hand over. Ties go to the lower index.
fn ranking(starts: &[Start]) -> Vec<usize> {
    let cost =
        |index: usize| starts[index].record.handover().map_or(f64::INFINITY, |best| best.cost);
    let mut order: Vec<usize> = (0..starts.len()).collect();
    order.sort_by(|&a, &b| cost(a).total_cmp(&cost(b)));
    order
}

/// The finished starts that match the best cost of any start.
fn agreeing(problem: &Problem, stage: &Stage, starts: &[Start]) -> impl Iterator<Item = usize> {
    let cost = |start: &Start| start.record.best.as_ref().map_or(f64::NAN, |best| best.cost);
    let best = starts.iter().map(cost).fold(f64::INFINITY, f64::min);
    let slack = if stage.optimizer.needs_residuals() {
        problem.data().rmse(problem.data().noise_floor())
    } else {
        1e-10
            * starts
                .iter()
                .filter_map(|start| Some(start.first? - best))
                .fold(f64::INFINITY, f64::min)
    };
    (0..starts.len()).filter(move |&index| {
        starts[index].stop.is_some()
            && cost(&starts[index]) <= best + AGREEMENT * best.abs() + slack
    })
}

/// A recorded cost as the value of the stage's goal.
fn value(problem: &Problem, stage: &Stage, cost: f64) -> f64 {
    if !stage.optimizer.needs_residuals() {
        return stage.goal.sign() * cost;
    }
    let relative = cost / problem.data().rmse(problem.data().variation);
    match stage.goal.metric() {
        Some(Metric::Mse) => (cost * cost).min(f64::MAX),
        Some(Metric::Nrmse) => relative,
        Some(Metric::Nse) => 1.0 - relative * relative,
        _ => cost,
    }
}
