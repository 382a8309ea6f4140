use std::sync::atomic::{AtomicBool, Ordering};

use super::Fold;

/// The fold that a setting is to be tried on.
#[derive(Debug)]
pub struct Trial<'a> {
    /// The fold's place in the list of folds.
    pub index: usize,
    /// The rows to learn from.
    pub train: &'a [usize],
    /// The rows to measure the loss on.
    pub test: &'a [usize],
    limit: f64,
    limit_was_read: AtomicBool,
}

impl<'a> Trial<'a> {
    pub(super) fn new(index: usize, fold: &'a Fold, limit: f64) -> Self {
        let limit_was_read = AtomicBool::new(false);
        Self { index, train: &fold.train, test: &fold.test, limit, limit_was_read }
    }

    /// The loss on this fold above which the setting cannot win.
    ///
    /// Once the loss is sure to end above this, the trial may stop and return any number above it.
    /// It is infinite until some setting has finished, and under every rule but
    /// [`Rule::Exact`](super::Rule::Exact).
    pub fn stop_above(&self) -> f64 {
        self.limit_was_read.store(true, Ordering::Relaxed);
        self.limit
    }

    /// Whether `loss` may come from only part of the fold.
    pub(super) fn may_have_stopped(&self, loss: f64) -> bool {
        loss > self.limit && self.limit_was_read.load(Ordering::Relaxed)
    }
}
