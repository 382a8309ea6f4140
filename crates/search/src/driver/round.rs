//! Spreads a round's starts over threads.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use rayon::prelude::*;

use super::start::{Rules, Start};
use crate::evaluation::{Evaluator, Halt, Meter, Monitor, Runner, Scorer};
use crate::optimizer::Workspace;
use crate::problem::Problem;

/// The threads' share of one stage.
pub(super) struct Pool<'a> {
    pub problem: &'a Problem<'a>,
    pub scorer: &'a Scorer,
    monitor: &'a Monitor<'a>,
    began: Instant,
    deadline: Option<Instant>,
    parallel: bool,
    /// Made on demand, so there are never more than threads.
    idle: Mutex<Vec<(Runner<'a>, Workspace)>>,
}

impl<'a> Pool<'a> {
    pub fn new(
        problem: &'a Problem,
        scorer: &'a Scorer,
        monitor: &'a Monitor,
        deadline: Option<Instant>,
        parallel: bool,
    ) -> Self {
        Self {
            problem,
            scorer,
            monitor,
            began: Instant::now(),
            deadline,
            parallel,
            idle: Mutex::default(),
        }
    }

    /// The share of the stage's time that has passed, or zero if it has no limit.
    pub fn time_used(&self) -> f64 {
        self.deadline.map_or(0.0, |deadline| {
            self.began.elapsed().div_duration_f64(deadline - self.began).min(1.0)
        })
    }

    /// Advances every running start, within `budget` evaluations in all. Returns what they spent,
    /// and the first start that met a halt for the whole stage.
    pub fn round(
        &self,
        rules: &Rules,
        starts: &mut [Start],
        budget: u64,
        first_stage: bool,
    ) -> (u64, Option<(usize, Halt)>) {
        let running: Vec<_> =
            starts.iter_mut().enumerate().filter(|(_, start)| start.stop.is_none()).collect();
        // Shares are fixed beforehand, so that they do not depend on which thread is quicker.
        let each = budget.div_ceil(running.len() as u64);
        let advance = |(place, (index, start)): (usize, (usize, &mut Start))| {
            let lock = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let idle = lock().pop();
            let (mut runner, mut workspace) =
                idle.unwrap_or_else(|| (Runner::new(self.problem), Workspace::default()));
            let mut record = std::mem::take(&mut start.record);
            let before = start.evaluations;
            let share = each.min(budget.saturating_sub(each.saturating_mul(place as u64)));
            let meter = Meter {
                spent: before,
                grace: first_stage && index == 0 && before == 0,
                ..Meter::new(self.monitor, before.saturating_add(share), self.deadline)
            };
            let Self { problem, scorer, .. } = *self;
            let mut evaluator =
                Evaluator { problem, meter, runner: &mut runner, scorer, record: &mut record };
            let halt = start.advance(rules, &mut evaluator, &mut workspace);
            (start.evaluations, start.record) = (evaluator.meter.spent, record);
            lock().push((runner, workspace));
            (start.evaluations - before, halt.map(|halt| (index, halt)))
        };
        let merge = |a: (u64, Option<(usize, Halt)>), b: (u64, Option<(usize, Halt)>)| {
            // A cancelled round is rerun on resuming, so cancellation outranks any other halt.
            (a.0 + b.0, if matches!(b.1, Some((_, Halt::Cancelled))) { b.1 } else { a.1.or(b.1) })
        };
        if self.parallel && running.len() > 1 {
            running
                .into_par_iter()
                .enumerate()
                .with_max_len(1)
                .map(advance)
                .reduce(|| (0, None), merge)
        } else {
            running.into_iter().enumerate().map(advance).fold((0, None), merge)
        }
    }
}
