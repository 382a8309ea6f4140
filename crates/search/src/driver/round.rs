//! Spreads a round's starts over threads.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use rayon::prelude::*;

use super::start::{Rules, Start};
use super::{Evaluator, Halt, Judge, Monitor, Problem, Worker};
use crate::optimizer::Solver;

pub(crate) struct Crew<'a> {
    pub problem: &'a Problem<'a>,
    pub judge: &'a Judge,
    monitor: &'a Monitor<'a>,
    began: Instant,
    deadline: Option<Instant>,
    parallel: bool,
    /// Made on demand, so there are never more than threads.
    idle: Mutex<Vec<(Worker<'a>, Solver)>>,
}

impl<'a> Crew<'a> {
    pub fn new(
        problem: &'a Problem,
        judge: &'a Judge,
        monitor: &'a Monitor,
        deadline: Option<Instant>,
        parallel: bool,
    ) -> Self {
        Self {
            problem,
            judge,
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
            let (mut worker, mut solver) =
                idle.unwrap_or_else(|| (Worker::new(self.problem), Solver::default()));
            let mut record = std::mem::take(&mut start.record);
            let before = record.evaluations;
            let mut evaluator = Evaluator {
                problem: self.problem,
                judge: self.judge,
                monitor: self.monitor,
                worker: &mut worker,
                record: &mut record,
                allowance: before.saturating_add(
                    each.min(budget.saturating_sub(each.saturating_mul(place as u64))),
                ),
                deadline: self.deadline,
                grace: first_stage && index == 0 && before == 0,
            };
            let halt = start.advance(rules, &mut evaluator, &mut solver);
            start.record = record;
            lock().push((worker, solver));
            (start.record.evaluations - before, halt.map(|halt| (index, halt)))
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
