//! The threads. Each takes a task under one lock, runs it outside the lock, and records it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::ledger::{Ledger, Report, Task};
use super::rules::Schedule;
use super::{Fold, Progress, SelectError, Trial};
use crate::cancel::Cancel;
use crate::error::MAX_THREADS;

pub type Observer<'a> = Box<dyn FnMut(&Progress) + Send + 'a>;
type LossOfSetting<'a> = dyn Fn(usize, &Trial<'_>) -> Result<f64, String> + Sync + 'a;

pub struct Workers<'a> {
    pub folds: &'a [Fold],
    pub loss: &'a LossOfSetting<'a>,
    pub cancel: &'a Cancel,
}

/// Why no more tasks may start.
enum Halt {
    Cancelled,
    Error(SelectError),
    Panic(Box<dyn Any + Send>),
}

struct State<'l, 'o> {
    ledger: &'l mut Ledger,
    schedule: Box<dyn Schedule>,
    observer: Option<Observer<'o>>,
    running: usize,
    asleep: usize,
    halt: Option<Halt>,
}

impl Workers<'_> {
    /// Runs the schedule to its end, and returns whether it was cancelled first.
    pub fn run(
        &self,
        threads: usize,
        ledger: &mut Ledger,
        schedule: Box<dyn Schedule>,
        observer: Option<Observer<'_>>,
    ) -> Result<bool, SelectError> {
        let threads = threads.min(ledger.settings() * ledger.folds()).min(MAX_THREADS);
        let state =
            Mutex::new(State { ledger, schedule, observer, running: 0, asleep: 0, halt: None });
        let changed = Condvar::new();
        let worker = || {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.work(&state, &changed))) {
                lock(&state).halt = Some(Halt::Panic(panic));
            }
            changed.notify_all();
        };
        thread::scope(|scope| {
            for _ in 1..threads {
                // Fewer threads give the same answer, so running out of them is no error.
                if thread::Builder::new().spawn_scoped(scope, worker).is_err() {
                    break;
                }
            }
            worker();
        });
        match state.into_inner().unwrap_or_else(PoisonError::into_inner).halt {
            None => Ok(false),
            Some(Halt::Cancelled) => Ok(true),
            Some(Halt::Error(error)) => Err(error),
            Some(Halt::Panic(panic)) => resume_unwind(panic),
        }
    }

    fn work(&self, shared: &Mutex<State<'_, '_>>, changed: &Condvar) {
        let mut state = lock(shared);
        while state.halt.is_none() {
            let State { ledger, schedule, .. } = &mut *state;
            match schedule.next(ledger) {
                Some(_) if self.cancel.is_cancelled() => state.halt = Some(Halt::Cancelled),
                Some(task) => {
                    let limit = schedule.stop_above(ledger, task);
                    ledger.start(task);
                    state.running += 1;
                    if state.asleep > 0 {
                        changed.notify_one();
                    }
                    drop(state);
                    let (report, time) = self.attempt(task, limit);
                    state = lock(shared);
                    if matches!(report, Report::Failure(_)) && self.cancel.is_cancelled() {
                        // The fold gave up when asked to, which says nothing of its setting.
                        state.halt.get_or_insert(Halt::Cancelled);
                        return;
                    }
                    state.finish(task, report, time);
                }
                None if state.running == 0 => return,
                None => {
                    state.asleep += 1;
                    state = changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                    state.asleep -= 1;
                }
            }
        }
    }

    fn attempt(&self, task: Task, limit: f64) -> (Report, Duration) {
        let trial = Trial::new(task.fold, &self.folds[task.fold], limit);
        let start = Instant::now();
        let report = match (self.loss)(task.setting, &trial) {
            Ok(loss) if trial.may_have_stopped(loss) => Report::Above(limit),
            Ok(loss) if loss.is_finite() => Report::Loss(loss),
            Ok(loss) => Report::Failure(format!("the loss is {loss}")),
            Err(reason) => Report::Failure(reason),
        };
        (report, start.elapsed())
    }
}

impl State<'_, '_> {
    fn finish(&mut self, task: Task, report: Report, time: Duration) {
        self.running -= 1;
        if matches!(self.halt, Some(Halt::Error(_) | Halt::Panic(_))) {
            return;
        }
        match self.ledger.record(task, report, time) {
            Ok(progress) => {
                self.schedule.finished(self.ledger, task);
                if let Some(observer) = &mut self.observer {
                    observer(&progress);
                }
            }
            Err(error) => self.halt = Some(Halt::Error(error)),
        }
    }
}

/// Only a panicking observer poisons the lock, and it leaves the state whole.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
