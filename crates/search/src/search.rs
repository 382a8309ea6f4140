//! The builder that sets a search up and runs it.

use std::borrow::Cow;
use std::time::Duration;

use metrics_core::{Backend, Metric};

use crate::engine::{Driver, Limits, Monitor, Observer, Outcome, Problem};
use crate::fit::{Budget, Noise, assess, tidy};
use crate::plan::automatic;
use crate::{
    Account, Cancel, Checkpoint, CostModel, Error, Fit, Goal, Minimum, Model, Plan, Progress,
    Series, Stop, Warning,
};

/// The most threads that a search may ask for.
const MAX_THREADS: usize = 1024;
/// Assessing a fit may run this long, plus a tenth of the time limit, past that limit.
const GRACE: Duration = Duration::from_millis(50);

/// A fit of a model to a series, or the minimum of a plain cost function.
///
/// With no [`plan`](Self::plan), independent global searches run until enough of them agree. The
/// same seed gives the same bits on any number of threads, unless a time limit cuts in.
#[derive(Clone)]
pub struct Search<'a, D = Series<'a>> {
    model: &'a dyn Model,
    pub(crate) data: D,
    plan: Option<Plan>,
    objective: Option<Goal>,
    limits: Limits,
    pub(crate) seed: u64,
    threads: Option<usize>,
    backend: Backend,
    cancel: Option<Cancel>,
    observer: Option<Observer<'a>>,
    resume: Option<&'a Checkpoint>,
}

/// Marks a [`Search`] for the minimum of a plain cost function.
#[derive(Clone, Copy, Debug)]
pub struct Cost;

impl<'a> Search<'a> {
    /// Fits `model` to `observed`, by least squares unless told otherwise. Rows where `observed` is
    /// NaN are predicted but not scored, which suits gaps and a simulator's warm-up.
    pub fn new(model: &'a dyn Model, observed: &'a [f64]) -> Self {
        Self::with(model, Series { observed, weights: None, sigma: None, held_out: None })
    }

    /// Weights each row. Only their ratios matter, and a weight of 0 or NaN drops the row.
    pub fn weights(mut self, weights: &'a [f64]) -> Self {
        self.data.weights = Some(weights);
        self
    }

    /// Gives each row's known standard deviation. Rows are weighted by `1/σ²`, and standard errors
    /// are not rescaled by the residuals.
    pub fn sigma(mut self, sigma: &'a [f64]) -> Self {
        self.data.sigma = Some(sigma);
        self
    }

    /// Keeps these rows out of every part of the fit, and scores the result on them.
    pub fn holdout(
        mut self,
        rows: impl IntoIterator<Item = usize, IntoIter: DoubleEndedIterator>,
    ) -> Self {
        self.data.held_out = Some(rows.into_iter().collect());
        self
    }

    /// Makes the final fit optimize `goal`, by adding a stage if the plan ends on another.
    pub fn objective(self, goal: impl Into<Goal>) -> Self {
        Self { objective: Some(goal.into()), ..self }
    }

    /// Ends the whole search as soon as `goal` is at least as good as `value`, in any stage.
    pub fn target(mut self, goal: impl Into<Goal>, value: f64) -> Self {
        self.limits.target = Some((goal.into(), value));
        self
    }

    /// Runs the search, and assesses what it found.
    pub fn run(&self) -> Result<Fit, Error> {
        let monitor = Monitor::new(self.cancel.as_ref(), self.observer);
        let (train, holdout) = self.data.split()?;
        let problem =
            Problem::new(self.model, self.data.observed.len(), Some(train), self.backend)?;
        // Scoring takes one evaluation, and standard errors a few more if the budget can spare them.
        let budget = self.limits.evaluations.unwrap_or(u64::MAX);
        let free = problem.space.free.len() as u64;
        let extras = if self.model.has_derivatives() { 2 + free } else { 4 * free };
        let reserve = 1 + if budget >= 10 * extras { extras } else { 0 };
        let (mut outcome, mut account) = self.drive(&problem, &monitor, reserve)?;

        // A black box or a huge Jacobian may be slow, so they get no further runs once time is up.
        let late = monitor.is_cancelled()
            || self.limits.time.is_some() && account.interruption() == Some(Stop::Time);
        let slow = !self.model.has_derivatives()
            || problem.rows().max(100 * free as usize) as u64 * free > 10_000_000;
        let evaluations = if late && slow { account.evaluations + 1 } else { budget };
        let deadline = self
            .limits
            .time
            .and_then(|limit| monitor.began.checked_add(limit.saturating_add(limit / 10 + GRACE)));
        let probed = outcome.probed.take().map(|structure| problem.with_probed(structure));
        let problem = probed.as_ref().unwrap_or(&problem);
        tidy(
            problem,
            &mut outcome,
            Budget { evaluations: evaluations.saturating_sub(1 + extras / 2), deadline },
            &mut account,
        );
        let absolute =
            account.stages.last().is_some_and(|stage| stage.objective == Metric::Mae.name());
        let noise = Noise { known: self.data.sigma.is_some(), absolute };
        let mut fit = assess(
            problem,
            holdout.as_ref(),
            noise,
            &outcome.values,
            Budget { evaluations, deadline: deadline.filter(|_| slow) },
            account,
        )?;
        fit.warnings.extend(outcome.unscaled.map(|_| Warning::Unscaled));
        fit.account.seconds = monitor.began.elapsed().as_secs_f64();
        Ok(fit)
    }

    /// Runs the search and nothing more: no scores, standard errors or canonical form. This is the
    /// quickest way to make many small fits.
    pub fn solve(&self) -> Result<Minimum, Error> {
        let problem = Problem::new(
            self.model,
            self.data.observed.len(),
            Some(self.data.split()?.0),
            self.backend,
        )?;
        self.minimum(&problem)
    }

    /// The same search on other observations.
    pub(crate) fn with_observed<'b>(&'b self, observed: &'b [f64]) -> Search<'b> {
        Search { data: Series { observed, ..self.data.clone() }, resume: None, ..self.clone() }
    }

    pub(crate) fn with_plan(&self, plan: Option<Plan>) -> Self {
        Self { plan, ..self.clone() }
    }

    pub(crate) fn model(&self) -> &dyn Model {
        self.model
    }
}

impl<'a> Search<'a, Cost> {
    /// Finds the least value of a plain cost function, by CMA-ES unless given a plan. A plan's
    /// stages take [`Goal::cost`].
    ///
    /// ```
    /// use search::{Parameter, Search};
    ///
    /// let parameters = [Parameter::new("x", -5.0..=5.0), Parameter::new("n", 0.0..=9.0).integer()];
    /// let bowl = search::from_cost(parameters, |p| (p[0] - 1.5).powi(2) + (p[1] - 3.2).powi(2));
    /// let minimum = Search::minimize(&bowl).run()?;
    /// assert!((minimum.values[0] - 1.5).abs() < 1e-4 && minimum.values[1] == 3.0);
    /// # Ok::<(), search::Error>(())
    /// ```
    pub fn minimize(cost: &'a CostModel) -> Self {
        Self::with(&cost.0, Cost)
    }

    /// Ends the search as soon as the cost is `value` or less.
    pub fn target(mut self, value: f64) -> Self {
        self.limits.target = Some((Goal::cost(), value));
        self
    }

    /// Runs the search.
    pub fn run(&self) -> Result<Minimum, Error> {
        self.minimum(&Problem::new(self.model, 1, None, self.backend)?)
    }
}

impl<'a, D> Search<'a, D> {
    fn with(model: &'a dyn Model, data: D) -> Self {
        Self {
            model,
            data,
            plan: None,
            objective: None,
            limits: Limits::default(),
            seed: 0,
            threads: None,
            backend: Backend::detect(),
            cancel: None,
            observer: None,
            resume: None,
        }
    }

    /// Runs `plan` instead of the default one.
    pub fn plan(self, plan: Plan) -> Self {
        Self { plan: Some(plan), ..self }
    }

    /// Seeds every random choice. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Uses this many threads, up to 1,024. The default, 0, is rayon's current pool. With 1, the model
    /// runs on the calling thread.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Forces a SIMD backend.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Never runs the model more than this many times, over all stages and threads.
    pub fn evaluations(mut self, limit: u64) -> Self {
        self.limits.evaluations = Some(limit);
        self
    }

    /// Stops searching after this long. Scoring the best point comes on top.
    pub fn time(mut self, limit: Duration) -> Self {
        self.limits.time = Some(limit);
        self
    }

    /// Stops when `cancel` is raised, and returns the best so far with a [`Checkpoint`].
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self }
    }

    /// Calls `observer` between rounds, and several times a second during them, from any thread.
    pub fn observer(self, observer: &'a (dyn Fn(&Progress) + Sync)) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Goes on from a cancelled search with the same settings. The result equals that of an
    /// unbroken run; only the round that was interrupted is run again.
    pub fn resume(self, checkpoint: &'a Checkpoint) -> Self {
        Self { resume: Some(checkpoint), ..self }
    }

    fn minimum(&self, problem: &Problem) -> Result<Minimum, Error> {
        let (outcome, account) =
            self.drive(problem, &Monitor::new(self.cancel.as_ref(), self.observer), 0)?;
        Ok(Minimum { values: outcome.values, value: outcome.value, account })
    }

    /// Runs the plan, leaving `reserve` evaluations unspent.
    fn drive(
        &self,
        problem: &Problem,
        monitor: &Monitor,
        reserve: u64,
    ) -> Result<(Outcome, Account), Error> {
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
        };
        let resume = self.resume;
        let mut outcome = match self.threads {
            None | Some(0 | 1) => driver.run(resume),
            Some(threads @ 2..=MAX_THREADS) => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                pool.map_err(|error| Error::Threads(error.to_string()))?
                    .install(|| driver.run(resume))
            }
            Some(threads) => {
                Err(Error::Threads(format!("{threads} is more than the limit of {MAX_THREADS}")))
            }
        }?;
        let account = Account {
            stages: std::mem::take(&mut outcome.stages),
            evaluations: outcome.evaluations,
            seconds: monitor.began.elapsed().as_secs_f64(),
            backend: self.backend,
            agreement: outcome.agreement,
            reached_target: outcome.reached_target,
            checkpoint: outcome.checkpoint.take(),
        };
        Ok((outcome, account))
    }
}

impl<D> std::fmt::Debug for Search<'_, D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Search")
            .field("parameters", &self.model.parameters())
            .field("plan", &self.plan)
            .field("objective", &self.objective)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
