//! How far a running job has got.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use search::Search;

use super::Job;
use crate::text::number;

/// A running job's state, as its observer sees it. It displays as one short line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The share of the work that is done, from 0 to 1. Many jobs end early.
    pub share: f64,
    /// The search or fold that is running, from 1, or the groups that are done.
    pub step: usize,
    /// The most searches, folds or groups that the job may take.
    pub steps: usize,
    /// The state of the running search, unless the steps are folds or groups.
    pub search: Option<search::Progress>,
    are_groups: bool,
}

impl Progress {
    pub(crate) fn of_folds(step: usize, steps: usize) -> Self {
        Self { share: step as f64 / steps as f64, step, steps, search: None, are_groups: false }
    }

    pub(crate) fn of_groups(done: usize, groups: usize) -> Self {
        Self { are_groups: true, ..Self::of_folds(done, groups) }
    }
}

impl<Task> Job<'_, Task> {
    /// Runs `work` with a `search` that reports to the observer, as each of `steps` in turn.
    /// Some may be `done` already.
    pub(crate) fn observed<R>(
        &self,
        search: Search,
        (done, steps): (usize, usize),
        work: impl FnOnce(Search) -> R,
    ) -> R {
        let Self { observer: Some(observer), time, evaluations, .. } = *self else {
            return work(search);
        };
        let begun = AtomicUsize::new(done);
        work(search.observer(&|state| {
            let is_new = usize::from(state.stage == 0 && state.evaluations == 0);
            let step = (begun.fetch_add(is_new, Relaxed) + is_new).clamp(1, steps);
            let time = time.map(|limit| state.elapsed.div_duration_f64(limit));
            let evaluations = evaluations.map(|limit| state.evaluations as f64 / limit as f64);
            let stages = state.stage as f64 / state.stages as f64;
            let within = time.into_iter().chain(evaluations).fold(stages, f64::max).min(1.0);
            let share = (step as f64 - 1.0 + within) / steps as f64;
            observer(&Progress {
                share,
                step,
                steps,
                search: Some(state.clone()),
                are_groups: false,
            });
        }))
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, steps, .. } = self;
        let Some(search::Progress { stage, stages, objective, best, evaluations, .. }) =
            &self.search
        else {
            return match self.are_groups {
                true => write!(f, "{step} of {steps} groups"),
                false => write!(f, "fold {step} of at most {steps}"),
            };
        };
        if *steps > 1 {
            write!(f, "run {step} of {steps}, ")?;
        }
        let best = best.map_or(String::new(), |best| format!(" {}", number(best)));
        write!(f, "stage {} of {stages}: {objective}{best}, {evaluations} evaluations", stage + 1)
    }
}
