//! What all of a search's threads share: progress reports, cancellation and a fatal error.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::cancel::Cancel;
use crate::error::Fatal;

const REPORT_EVERY: Duration = Duration::from_millis(50);

/// A running search's state, as its observer sees it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// The running stage, from 0.
    pub stage: usize,
    /// The number of stages in the plan.
    pub stages: usize,
    /// The running stage's goal.
    pub objective: String,
    /// The stage's best value as of the last round, if any candidate had one.
    pub best: Option<f64>,
    /// Evaluations so far, over all stages.
    pub evaluations: u64,
    /// Time since the search began.
    pub elapsed: Duration,
}

pub(crate) type Observer<'a> = &'a (dyn Fn(&Progress) + Sync);

pub(crate) struct Monitor<'a> {
    pub began: Instant,
    pub cancel: Option<&'a Cancel>,
    pub(super) fatal: OnceLock<Fatal>,
    observer: Option<Observer<'a>>,
    evaluations: AtomicU64,
    progress: Mutex<Progress>,
}

impl<'a> Monitor<'a> {
    pub fn new(cancel: Option<&'a Cancel>, observer: Option<Observer<'a>>) -> Self {
        Self {
            began: Instant::now(),
            cancel,
            fatal: OnceLock::new(),
            observer,
            evaluations: AtomicU64::new(0),
            progress: Mutex::default(),
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_some_and(Cancel::is_cancelled)
    }

    /// The model's error, if it has failed for good.
    pub fn check_model(&self) -> Result<(), Fatal> {
        self.fatal.get().cloned().map_or(Ok(()), Err)
    }

    /// Reports the state between two rounds.
    pub fn round(&self, describe: impl FnOnce() -> Progress) {
        if let (Some(observer), Ok(mut progress)) = (self.observer, self.progress.lock()) {
            *progress = Progress { elapsed: self.began.elapsed(), ..describe() };
            self.evaluations.store(progress.evaluations, Relaxed);
            observer(&progress);
        }
    }

    /// Counts evaluations, and reports now and then, because a slow model's rounds are long.
    pub fn tick(&self, count: u64) {
        let Some(observer) = self.observer else { return };
        let evaluations = self.evaluations.fetch_add(count, Relaxed) + count;
        let elapsed = self.began.elapsed();
        if let Ok(mut progress) = self.progress.try_lock()
            && elapsed > progress.elapsed + REPORT_EVERY
        {
            (progress.evaluations, progress.elapsed) = (evaluations, elapsed);
            observer(&progress);
        }
    }
}
