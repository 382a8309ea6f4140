//! One start's state in one stage. It advances alone, so threads cannot change what it finds.

use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::evaluation::{Evaluator, Halt, Record};
use crate::optimizer::{Entry, Findings, Plateau, Precedent, State, Workspace};
use crate::plan::Stage;
use crate::problem::Stream;
use crate::stop::Stop;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    pub record: Record,
    pub evaluations: u64,
    pub stop: Option<Stop>,
    /// The first finite cost, which gives a plain cost function a scale.
    pub first: Option<f64>,
    pub findings: Option<Findings>,
    entry: Entry,
    precedent: Option<Precedent>,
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
    pub fn new(
        seed: u64,
        stage: usize,
        index: usize,
        entry: Entry,
        precedent: Option<Precedent>,
    ) -> Self {
        let key = Stream::seed_from_u64(seed).next_u64() ^ ((stage as u64) << 32 | index as u64);
        let stream = Stream::seed_from_u64(key);
        Self {
            record: Record::default(),
            evaluations: 0,
            stop: None,
            first: None,
            findings: None,
            entry,
            precedent,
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
        workspace: &mut Workspace,
    ) -> Option<Halt> {
        let began = rules.stage.time.map(|limit| (Instant::now(), limit));
        let own_deadline =
            began.and_then(|(began, limit)| began.checked_add(limit.saturating_sub(self.spent)));
        let stage_deadline = evaluator.meter.deadline;
        evaluator.meter.deadline = own_deadline.into_iter().chain(stage_deadline).min();
        evaluator.meter.allowance =
            evaluator.meter.allowance.min(rules.stage.evaluations.unwrap_or(u64::MAX));
        evaluator.meter.grace |= own_deadline.is_some() && evaluator.meter.spent == 0;
        // What a solver remembers came from whichever start last used this thread.
        workspace.solver.forget();

        let ended = self.steps(rules, evaluator, workspace);
        self.spent += began.map_or(Duration::ZERO, |(began, _)| began.elapsed());
        self.stop = match ended {
            Ok(stop) => stop,
            Err(Halt::Evaluations) => (Some(evaluator.meter.spent) == rules.stage.evaluations)
                .then_some(Stop::Evaluations),
            Err(Halt::Time) if evaluator.meter.deadline != stage_deadline => Some(Stop::Time),
            Err(halt) => return Some(halt),
        };
        if self.stop.is_some() {
            self.findings = self.state.take().and_then(State::findings);
        }
        None
    }

    fn steps(
        &mut self,
        rules: &Rules,
        evaluator: &mut Evaluator,
        workspace: &mut Workspace,
    ) -> Result<Option<Stop>, Halt> {
        // Setting a start up takes time too, which thousands of them would spend after a halt.
        evaluator.meter.check()?;
        let until = evaluator.meter.spent + rules.quota;
        while evaluator.meter.spent < until {
            let state = match &mut self.state {
                Some(state) => state,
                none => none.insert(State::begin(
                    rules.stage.optimizer,
                    &self.entry,
                    self.precedent,
                    evaluator,
                    &mut self.stream,
                )?),
            };
            let flow = state.step(evaluator, workspace, &mut self.stream)?;
            self.first = self.first.or(evaluator.record.best.as_ref().map(|best| best.cost));
            if flow.is_break() {
                return Ok(flow.break_value());
            }
            if self.on_plateau(rules, evaluator.record, evaluator.meter.spent) {
                return Ok(Some(Stop::Plateau));
            }
        }
        Ok(None)
    }

    fn on_plateau(&mut self, rules: &Rules, record: &Record, spent: u64) -> bool {
        let Some(plateau) = rules.plateau else { return false };
        if let Some(cost) = record.handover().map(|best| best.cost)
            && self
                .mark
                .is_none_or(|(mark, _)| mark - cost > plateau.gain * (mark - rules.ideal).abs())
        {
            self.mark = Some((cost, spent));
        }
        spent - self.mark.map_or(0, |(_, at)| at) >= plateau.evaluations
    }
}
