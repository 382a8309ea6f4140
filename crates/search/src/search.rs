//! The builder that sets a search up and runs it.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use metrics_core::Backend;

use crate::cancel::Cancel;
use crate::driver::{Beginning, Checkpoint, Driver, Found};
use crate::error::Error;
use crate::evaluation::{Meter, Monitor, Observer, Progress};
use crate::inference::{Fit, Minimum, assess, tidy};
use crate::model::{CostModel, Model};
use crate::noise::Noise;
use crate::plan::{Limits, Plan, automatic};
use crate::problem::{Data, Goal, Problem, Segments, Series};
use crate::stop::Stop;

/// The most threads that a search may ask for.
const MAX_THREADS: usize = 1024;
/// Assessing a fit may run this long, plus a tenth of the time limit, past that limit.
const GRACE: Duration = Duration::from_millis(50);

/// A fit of a model to a series, or the minimum of a plain cost function.
///
/// With no [`plan`](Self::plan), global searches run until their agreement and the residuals
/// leave no doubt. The same seed gives the same bits on any number of threads, unless a time limit cuts in.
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
    beginning: Beginning<'a>,
}

/// Marks a [`Search`] for the minimum of a plain cost function.
#[derive(Clone, Copy, Debug)]
pub struct Cost;

impl<'a> Search<'a> {
    /// Fits `model` to `observed`, by least squares unless told otherwise. Rows where `observed` is
    /// NaN are predicted but not scored, which suits gaps and a simulator's warm-up.
    pub fn new(model: &'a dyn Model, observed: &'a [f64]) -> Self {
        Self::with(
            model,
            Series {
                observed,
                noise: Noise::default(),
                segments: Segments::default(),
                held_out: None,
            },
        )
    }

    /// Weights each row. Only their ratios matter, and a weight of 0 or NaN drops the row.
    pub fn weights(mut self, weights: &'a [f64]) -> Self {
        self.data.noise.weights = Some(weights);
        self
    }

    /// Gives each row's known standard deviation. Rows are weighted by `1/σ²`, and standard errors
    /// are not rescaled by the residuals.
    pub fn sigma(mut self, sigma: &'a [f64]) -> Self {
        self.data.noise.sigma = Some(sigma);
        self
    }

    /// Gives the weights and the standard deviations together.
    pub fn noise(mut self, noise: Noise<'a>) -> Self {
        self.data.noise = noise;
        self
    }

    /// Says that the rows are several records, so that standard errors allow for serial correlation
    /// only within each. Outputs that a [`Goal`] scores apart are separate already.
    pub fn segments(mut self, segments: Segments) -> Self {
        self.data.segments = segments;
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
        let (problem, holdout) = self.problem()?;
        // Scoring takes one evaluation, and standard errors a few more if the budget can spare them.
        let budget = self.limits.evaluations.unwrap_or(u64::MAX);
        let free = problem.space.free.len() as u64;
        let extras = if self.model.has_derivatives() { 2 + free } else { 4 * free };
        let reserve = 1 + if budget >= 10 * extras { extras } else { 0 };
        let mut found = self.drive(&problem, &monitor, reserve)?;

        // A black box or a huge Jacobian may be slow, so they get no further runs once time is up.
        let late = monitor.is_cancelled()
            || self.limits.time.is_some() && found.account.interruption() == Some(Stop::Time);
        let slow = !self.model.has_derivatives()
            || problem.rows().max(100 * free as usize) as u64 * free > 10_000_000;
        let spent = found.account.evaluations;
        let allowance = if late && slow { spent + 1 } else { budget };
        let deadline = self
            .limits
            .time
            .and_then(|limit| monitor.began.checked_add(limit.saturating_add(limit / 10 + GRACE)));
        let probed = found.probed.take().map(|structure| problem.with_probed(structure));
        let problem = probed.as_ref().unwrap_or(&problem);
        let for_tidying = allowance.saturating_sub(1 + extras / 2);
        let mut meter =
            Meter { spent, cancellable: false, ..Meter::new(&monitor, for_tidying, deadline) };
        let others = tidy(problem, &mut found, &mut meter);
        let meter = Meter { allowance, deadline: deadline.filter(|_| slow), ..meter };
        assess(problem, holdout.as_ref(), found, others, meter)
    }

    /// Descends from the `values` of an earlier fit to the nearest least-squares minimum, with no
    /// global search. It suits data that have changed a little.
    pub fn refit(&self, values: &[f64]) -> Result<Fit, Error> {
        Search { beginning: Beginning::From(values), ..self.with_plan(Some(Plan::local())) }.run()
    }

    /// Runs the search and nothing more: no scores, standard errors or canonical form. This is the
    /// quickest way to make many small fits.
    pub fn solve(&self) -> Result<Minimum, Error> {
        self.minimum(&self.problem()?.0)
    }

    /// The rows to fit, and those held out.
    fn problem(&self) -> Result<(Problem<'a>, Option<Data>), Error> {
        let stages = self.plan.iter().flat_map(|plan| &plan.stages);
        let cuts = stages.map(|stage| &stage.goal).chain(&self.objective).flat_map(Goal::cuts);
        let (train, holdout) = self.data.split(&self.data.segments.clone().cut_at(cuts))?;
        Ok((
            Problem::new(
                self.model,
                self.data.observed.len(),
                Some(Arc::new(train)),
                self.backend,
            )?,
            holdout,
        ))
    }

    /// The same search on other observations.
    pub(crate) fn with_observed<'b>(&'b self, observed: &'b [f64]) -> Search<'b> {
        Search {
            data: Series { observed, ..self.data.clone() },
            beginning: Beginning::Fresh,
            ..self.clone()
        }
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
            beginning: Beginning::Fresh,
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
    /// unbroken run; only the round that was interrupted is run again. A model with no
    /// [identity](Model::identity) runs once more, to check that it is the same.
    pub fn resume(self, checkpoint: &'a Checkpoint) -> Self {
        Self { beginning: Beginning::Resume(checkpoint), ..self }
    }

    fn minimum(&self, problem: &Problem) -> Result<Minimum, Error> {
        let Found { values, value, account, .. } =
            self.drive(problem, &Monitor::new(self.cancel.as_ref(), self.observer), 0)?;
        Ok(Minimum { values, value, account })
    }

    /// Runs the plan, leaving `reserve` evaluations unspent.
    fn drive(&self, problem: &Problem, monitor: &Monitor, reserve: u64) -> Result<Found, Error> {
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
        match self.threads {
            None | Some(0 | 1) => driver.run(beginning),
            Some(threads) if threads == rayon::current_num_threads() => driver.run(beginning),
            Some(threads @ 2..=MAX_THREADS) => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                pool.map_err(|error| Error::Threads(error.to_string()))?
                    .install(|| driver.run(beginning))
            }
            Some(threads) => {
                Err(Error::Threads(format!("{threads} is more than the limit of {MAX_THREADS}")))
            }
        }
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
