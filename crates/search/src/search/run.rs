//! Runs a search, and has its best point assessed.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::Search;
use crate::driver::{Driver, Found};
use crate::error::{Error, MAX_THREADS};
use crate::evaluation::{Meter, Monitor};
use crate::inference::{Assessed, Case, Confidence, Fit, Minimum, assess, examine, tidy};
use crate::plan::{Limits, automatic};
use crate::problem::{Data, Goal, Problem};
use crate::stop::Stop;

/// Assessing a fit may run this long, plus a tenth of the time limit, past that limit.
const GRACE: Duration = Duration::from_millis(50);
/// How often a profile may replace the fit. One that keeps doing so follows a valley with no floor.
const MOST_REPLACEMENTS: usize = 3;

impl<'a> Search<'a> {
    /// Runs the search, and assesses what it found.
    pub fn run(&self) -> Result<Fit, Error> {
        self.run_shared()?.map_or_else(|| self.run_whole(), Ok)
    }

    /// The same, with no use of any groups that the model has.
    pub(super) fn run_whole(&self) -> Result<Fit, Error> {
        self.on_threads(|| self.search_and_assess())
    }

    fn search_and_assess(&self) -> Result<Fit, Error> {
        let confidence = confidence(self.level)?;
        let (monitor, (plain, holdout)) = (self.monitor(), self.problem()?);
        // Scoring takes one evaluation, and standard errors a few more if the budget can spare them.
        let budget = self.limits.evaluations.unwrap_or(u64::MAX);
        let free = plain.space.free.len() as u64;
        let extras = if self.model.has_derivatives() { 2 + free } else { 4 * free };
        let reserve = 1 + if budget >= 10 * extras { extras } else { 0 };
        let (mut found, mut weighing) = self.find(&plain, &monitor, reserve)?;

        // A black box or a huge Jacobian may be slow, so they get no further runs once time is up.
        let late = monitor.is_cancelled()
            || self.limits.time.is_some() && found.account.interruption() == Some(Stop::Time);
        let slow = !self.model.has_derivatives()
            || plain.rows().max(100 * free as usize) as u64 * free > 10_000_000;
        let spent = found.account.evaluations;
        let allowance = if late && slow { spent + 1 } else { budget };
        let deadline = self
            .limits
            .time
            .and_then(|limit| monitor.began.checked_add(limit.saturating_add(limit / 10 + GRACE)));
        let probed = found.probed.take().map(|structure| plain.with_probed(structure));
        let plain = probed.as_ref().unwrap_or(&plain);
        let (scored, growth) = (plain.data(), weighing.as_ref().and_then(|own| own.growth.clone()));
        let evened = growth.as_ref().map(|(_, data)| plain.with_some_rows(data.clone()));
        let plain = evened.as_ref().unwrap_or(plain);
        let for_tidying = allowance.saturating_sub(1 + extras / 2);
        let mut meter =
            Meter { spent, cancellable: false, ..Meter::new(&monitor, for_tidying, deadline) };
        let mut round = 0;
        loop {
            let working = weighing.as_ref().map(|own| plain.with_some_rows(own.data.clone()));
            let case = Case {
                plain,
                working: working.as_ref().unwrap_or(plain),
                scored,
                holdout: holdout.as_ref(),
                growth: growth.as_ref().map(|(growth, _)| *growth),
                loss: weighing.as_ref().map(|own| own.loss),
                weight_unit: scored.weight(0) / self.data.noise.weight(scored.rows.at(0)),
                errors: self.errors,
                intervals: self.intervals,
                may_replace: round < MOST_REPLACEMENTS,
                deadline,
                confidence: confidence.clone(),
                seed: self.seed,
            };
            if let Some(findings) = found.findings.as_mut().filter(|_| round > 0) {
                examine(case.working, &mut found.values.clone(), findings, &mut meter);
            }
            let others = tidy(case.working, &mut found, &mut meter);
            let mut rest = Meter { allowance, deadline: deadline.filter(|_| slow), ..meter };
            match assess(&case, &found, others, &mut rest)? {
                Assessed::Fit(fit) => return Ok(Fit { is_from_profile: round > 0, ..*fit }),
                Assessed::Better(values) => (found.values, meter.spent) = (values, rest.spent),
            }
            if let Some(own) = &mut weighing {
                own.follow(plain, &found.values, &mut meter);
            }
            round += 1;
        }
    }

    /// The rows to fit, and those held out.
    pub(super) fn problem(&self) -> Result<(Problem<'a>, Option<Data>), Error> {
        let stages = self.plan.iter().flat_map(|plan| &plan.stages);
        let cuts = stages.map(|stage| &stage.goal).chain(&self.objective).flat_map(Goal::cuts);
        let (train, holdout) = self.data.split(&self.data.segments.clone().cut_at(cuts))?;
        Ok((self.problem_on(Arc::new(train))?, holdout))
    }

    pub(super) fn problem_on(&self, data: Arc<Data>) -> Result<Problem<'a>, Error> {
        let mut problem =
            Problem::new(self.model, self.data.observed.len(), Some(data), self.backend)?;
        problem.parallel = self.threads != Some(1);
        Ok(problem)
    }
}

pub(super) fn confidence(level: f64) -> Result<Confidence, Error> {
    Confidence::new(level)
        .ok_or_else(|| Error::Plan(format!("the level must be between 0 and 1, not {level}")))
}

impl<D> Search<'_, D> {
    pub(super) fn monitor(&self) -> Monitor<'_> {
        Monitor::new(self.cancel.as_ref(), self.observer)
    }

    /// Runs the plan, leaving `reserve` evaluations unspent.
    pub(super) fn drive(
        &self,
        problem: &Problem,
        monitor: &Monitor,
        reserve: u64,
    ) -> Result<Found, Error> {
        if self.limits.evaluations.is_some_and(|limit| limit <= reserve) {
            return Err(Error::Plan(format!(
                "the search needs a budget of at least {} evaluations",
                reserve + 1
            )));
        }
        let plan = &*match (&self.plan, &self.objective) {
            (None, goal) => Cow::Owned(automatic(problem, goal.as_ref(), &self.limits)),
            (Some(plan), Some(goal)) => Cow::Owned(plan.clone().ending_on(goal)),
            (Some(plan), None) => Cow::Borrowed(plan),
        };
        let limits = Limits {
            evaluations: self.limits.evaluations.map(|limit| limit - reserve),
            ..self.limits.clone()
        };
        let driver = Driver {
            problem,
            plan,
            limits: &limits,
            monitor,
            seed: self.seed,
            parallel: self.threads != Some(1),
            checked: None,
        };
        let beginning = self.beginning;
        self.on_threads(|| driver.run(beginning))
    }

    /// Runs `work` where it has as many threads as were asked for.
    fn on_threads<R: Send>(
        &self,
        work: impl FnOnce() -> Result<R, Error> + Send,
    ) -> Result<R, Error> {
        match self.threads {
            None | Some(0 | 1) => work(),
            Some(threads) => on_threads(threads, work)?,
        }
    }
}

/// Runs `work` on a rayon pool of so many `threads`. With 0, that is the current pool.
pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> Result<R, Error> {
    if threads == 0 || threads == rayon::current_num_threads() {
        return Ok(work());
    } else if threads > MAX_THREADS {
        return Err(Error::Threads(format!("{threads} is more than the limit of {MAX_THREADS}")));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    Ok(pool.map_err(|error| Error::Threads(error.to_string()))?.install(work))
}

impl From<Found> for Minimum {
    fn from(Found { values, value, account, .. }: Found) -> Self {
        Self { values, value, account }
    }
}
