//! The builder that sets a search up and runs it.

mod groups;
mod reweigh;
mod run;
mod shared;
mod sift;

use std::time::Duration;

pub use groups::GroupSearch;
use metrics_core::Backend;
pub use run::on_threads;

use crate::cancel::Cancel;
use crate::driver::{Beginning, Checkpoint};
use crate::error::Error;
use crate::evaluation::{Observer, Progress};
use crate::inference::{Errors, Fit, Intervals, Minimum};
use crate::model::{CostModel, Model};
use crate::noise::{Likelihood, Noise};
use crate::plan::{Limits, Plan};
use crate::problem::{Goal, Problem, Segments, Series};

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
    errors: Errors,
    intervals: Option<Intervals>,
    level: f64,
}

/// Marks a [`Search`] for the minimum of a plain cost function.
#[derive(Clone, Copy, Debug)]
pub struct Cost;

impl<'a> Search<'a> {
    /// Fits `model` to `observed`, by least squares unless told otherwise. Rows where `observed` is
    /// NaN are predicted but not scored, which suits gaps and a simulator's warm-up.
    pub fn new(model: &'a dyn Model, observed: &'a [f64]) -> Self {
        Self::with(model, Series::new(observed))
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

    /// Fits under another kind of noise than normal. The plan must end on a squared error.
    ///
    /// ```
    /// use search::{Likelihood, Parameter, Search};
    ///
    /// let level = search::from_fn([Parameter::new("level", 0.0..=100.0)], |p, out| out.fill(p[0]));
    /// let observed = [5.1, 4.9, 60.0, 5.0, 5.2, 4.8];
    /// let fit = Search::new(&level, &observed).likelihood(Likelihood::Robust).run()?;
    /// assert!((fit.values()[0] - 5.0).abs() < 1e-6 && fit.outliers == [2]);
    /// # Ok::<(), search::Error>(())
    /// ```
    pub fn likelihood(mut self, likelihood: Likelihood) -> Self {
        self.data.noise.likelihood = likelihood;
        self
    }

    /// What the standard errors take the noise to be.
    pub fn errors(self, errors: Errors) -> Self {
        Self { errors, ..self }
    }

    /// How intervals are found. The default, `None`, is by profiles where they are cheap.
    pub fn intervals(self, intervals: impl Into<Option<Intervals>>) -> Self {
        Self { intervals: intervals.into(), ..self }
    }

    /// The share of intervals that should hold the truth. The default is 0.95.
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// Says that the rows are in order of these times, within each [segment](Self::segments). Errors
    /// then allow for noise that is correlated in time, and rows of one time are repeats.
    pub fn times(mut self, times: &'a [f64]) -> Self {
        self.data.times = Some(times);
        self
    }

    /// Gives the weights, the standard deviations and the likelihood together.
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

    /// Descends from the `values` of an earlier fit to the nearest least-squares minimum, with no
    /// global search. It suits data that have changed a little. Its intervals are linear by default.
    pub fn refit(&self, values: &[f64]) -> Result<Fit, Error> {
        let intervals = self.intervals.or(Some(Intervals::Linear));
        Search {
            beginning: Beginning::From(values),
            intervals,
            ..self.with_plan(Some(Plan::local()))
        }
        .run()
    }

    /// Runs the search and nothing more: no scores, standard errors or canonical form. This is the
    /// quickest way to make many small fits.
    pub fn solve(&self) -> Result<Minimum, Error> {
        if let Some(minimum) = self.solve_shared()? {
            return Ok(minimum);
        }
        Ok(self.find(&self.problem()?.0, &self.monitor(), 0)?.0.into())
    }

    /// The same search on other observations, for its scores alone.
    pub(crate) fn with_observed<'b>(&'b self, observed: &'b [f64]) -> Search<'b> {
        Search {
            data: Series { observed, ..self.data.clone() },
            beginning: Beginning::Fresh,
            errors: Errors::Independent,
            intervals: Some(Intervals::Linear),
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
        let problem = Problem::new(self.model, 1, None, self.backend)?;
        Ok(self.drive(&problem, &self.monitor(), 0)?.into())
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
            errors: Errors::Auto,
            intervals: None,
            level: 0.95,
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
