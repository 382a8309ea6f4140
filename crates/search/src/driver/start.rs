//! One start's state in one stage. It advances alone, so threads cannot change what it finds.

use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use super::{Evaluator, Halt, Record, Stream};
use crate::optimizer::{Entry, Flow, Solver, State};
use crate::plan::Plateau;
use crate::{Stage, Stop};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    pub record: Record,
    pub stop: Option<Stop>,
    /// The first finite cost, which gives a plain cost function a scale.
    pub first: Option<f64>,
    entry: Entry,
    stream: Stream,
    state: Option<State>,
    /// The cost and the evaluation count when the start last gained enough to escape a plateau.
    mark: Option<(f64, u64)>,
    spent: Duration,
}

/// What a start is held to in a stage.
pub(crate) struct Rules<'a> {
    pub stage: &'a Stage,
    pub plateau: Option<Plateau>,
    /// The cost of a perfect score, from which a gain is measured.
    pub ideal: f64,
    /// Evaluations per round. A step that has begun may run over.
    pub quota: u64,
}

impl Start {
    pub fn new(seed: u64, stage: usize, index: usize, entry: Entry) -> Self {
        let key = Stream::seed_from_u64(seed).next_u64() ^ ((stage as u64) << 32 | index as u64);
        let stream = Stream::seed_from_u64(key);
        Self {
            record: Record::default(),
            stop: None,
            first: None,
            entry,
            stream,
            state: None,
            mark: None,
            spent: Duration::ZERO,
        }
    }

    /// Runs one round. Returns a halt that concerns the whole stage, if there was one.
    ///
    /// `evaluator` comes with the stage's limits, and this start's record in place.
    pub fn advance(
        &mut self,
        rules: &Rules,
        evaluator: &mut Evaluator,
        solver: &mut Solver,
    ) -> Option<Halt> {
        let began = rules.stage.time.map(|limit| (Instant::now(), limit));
        let own_deadline =
            began.and_then(|(began, limit)| began.checked_add(limit.saturating_sub(self.spent)));
        let stage_deadline = evaluator.deadline;
        evaluator.deadline = own_deadline.into_iter().chain(stage_deadline).min();
        evaluator.allowance = evaluator.allowance.min(rules.stage.evaluations.unwrap_or(u64::MAX));
        evaluator.grace |= own_deadline.is_some() && evaluator.record.evaluations == 0;
        // What a solver remembers came from whichever start last used this thread.
        solver.forget();

        let outcome = self.steps(rules, evaluator, solver);
        self.spent += began.map_or(Duration::ZERO, |(began, _)| began.elapsed());
        self.stop = match outcome {
            Ok(stop) => stop,
            Err(Halt::Evaluations) => (Some(evaluator.record.evaluations)
                == rules.stage.evaluations)
                .then_some(Stop::Evaluations),
            Err(Halt::Time) if evaluator.deadline != stage_deadline => Some(Stop::Time),
            Err(halt) => return Some(halt),
        };
        if self.stop.is_some() {
            self.state = None;
        }
        None
    }

    fn steps(
        &mut self,
        rules: &Rules,
        evaluator: &mut Evaluator,
        solver: &mut Solver,
    ) -> Result<Option<Stop>, Halt> {
        // Setting a start up takes time too, which thousands of them would spend after a halt.
        evaluator.check()?;
        let until = evaluator.record.evaluations + rules.quota;
        while evaluator.record.evaluations < until {
            let state = match &mut self.state {
                Some(state) => state,
                none => none.insert(rules.stage.optimizer.begin(
                    &self.entry,
                    evaluator,
                    &mut self.stream,
                )?),
            };
            let flow = state.step(evaluator, solver, &mut self.stream)?;
            self.first = self.first.or(evaluator.record.best.as_ref().map(|best| best.cost));
            if flow == Flow::Converged {
                return Ok(Some(Stop::Converged));
            }
            if self.on_plateau(rules, evaluator.record) {
                return Ok(Some(Stop::Plateau));
            }
        }
        Ok(None)
    }

    fn on_plateau(&mut self, rules: &Rules, record: &Record) -> bool {
        let Some(plateau) = rules.plateau else { return false };
        if let Some(cost) = record.handover().map(|best| best.cost)
            && self
                .mark
                .is_none_or(|(mark, _)| mark - cost > plateau.gain * (mark - rules.ideal).abs())
        {
            self.mark = Some((cost, record.evaluations));
        }
        record.evaluations - self.mark.map_or(0, |(_, at)| at) >= plateau.evaluations
    }
}
