//! Counts evaluations, and refuses those past a limit.

use std::time::Instant;

use super::monitor::Monitor;

/// Why an optimizer must return at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    Evaluations,
    Time,
    Cancelled,
    StageTarget,
    SearchTarget,
    /// The model contradicted the structure that a probe inferred.
    Misled,
    /// The model failed for good, and the monitor has its error.
    Fatal,
}

#[derive(Clone, Copy)]
pub(crate) struct Meter<'m> {
    pub monitor: &'m Monitor<'m>,
    pub spent: u64,
    /// The count at which evaluations are refused.
    pub allowance: u64,
    pub deadline: Option<Instant>,
    /// Whether cancellation stops the work. A cancelled search's best point is still assessed.
    pub cancellable: bool,
    /// Whether the next evaluation runs even if time is up, so that there is something to return.
    pub grace: bool,
}

impl<'m> Meter<'m> {
    pub fn new(monitor: &'m Monitor, allowance: u64, deadline: Option<Instant>) -> Self {
        Self { monitor, spent: 0, allowance, deadline, cancellable: true, grace: false }
    }

    /// Whether another evaluation may run.
    pub fn check(&self) -> Result<(), Halt> {
        if self.monitor.fatal.get().is_some() {
            Err(Halt::Fatal)
        } else if self.spent >= self.allowance {
            Err(Halt::Evaluations)
        } else if !self.grace && self.cancellable && self.monitor.is_cancelled() {
            Err(Halt::Cancelled)
        } else if !self.grace && self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Halt::Time)
        } else {
            Ok(())
        }
    }

    /// Pays for one evaluation: one prediction, or one set of exact derivatives.
    pub fn charge(&mut self) -> Result<(), Halt> {
        self.charge_up_to(1).map(drop)
    }

    /// Pays for as many of `wanted` evaluations as the allowance covers, and returns how many.
    pub fn charge_up_to(&mut self, wanted: usize) -> Result<usize, Halt> {
        self.check()?;
        let count = (self.allowance - self.spent).min(wanted as u64);
        self.grace = false;
        self.spent += count;
        self.monitor.tick(count);
        Ok(count as usize)
    }
}
