//! Fits one formula to a table.

mod digits;
mod doubts;
mod fitted;
mod report;
mod text;

pub(crate) use fitted::Fitted;
use formula::Formula;
pub use report::{Estimate, Fit, StageReport, Surrogates, Time};
use search::{Goal, Objective, Plan, Search};
use table::Table;

use crate::advice::Warning;
use crate::error::Result;
use crate::job::{Job, Staging};
use crate::problem::{Data, Holdout, Problem};

/// Fits `formula` to `table` by least squares, with independent searches that need no starts.
///
/// ```
/// use stagefit::{Holdout, Metric, Parameter, Table};
///
/// let x = Vec::from_iter((0..50).map(f64::from));
/// let y = Vec::from_iter(x.iter().map(|x| 3.0 * (0.4 * x).sin()));
/// let table = Table::from_columns([("x", x), ("y", y)])?;
///
/// let fit = stagefit::fit(&table, "a*sin(w*x)")
///     .parameter(Parameter::new("w", 0.0..=1.0))
///     .stages([Metric::Emc, Metric::Cc, Metric::Rmse])
///     .holdout(Holdout::Percent(20.0))
///     .run()?;
/// assert!(fit.holdout.unwrap().get(Metric::Rmse).unwrap() < 1e-9);
/// # Ok::<(), stagefit::Error>(())
/// ```
pub fn fit<'a>(table: &'a Table, formula: impl Into<String>) -> Job<'a, FitTask> {
    Job::new(table, FitTask { formula: formula.into(), ..FitTask::default() })
}

/// Marks a [`Job`] as a [`fit()`].
#[derive(Clone, Debug, Default)]
pub struct FitTask {
    formula: String,
    holdout: Option<Holdout>,
    objective: Option<Objective>,
    stages: Vec<Goal>,
    staging: Staging,
    plan: Option<Plan>,
    surrogates: usize,
}

impl Job<'_, FitTask> {
    /// Keeps rows out of every part of the fit, and scores it on them.
    pub fn holdout(mut self, rows: impl Into<Option<Holdout>>) -> Self {
        self.task.holdout = rows.into();
        self
    }

    /// What the final fit optimizes, such as [`objective("mae")`](crate::objective).
    pub fn objective(mut self, objective: impl Into<Option<Objective>>) -> Self {
        self.task.objective = objective.into();
        self
    }

    /// Optimizes these metrics or objectives in turn, in place of the default plan.
    pub fn stages(mut self, goals: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        self.task.stages = goals.into_iter().map(Into::into).collect();
        self
    }

    /// How the stages are run.
    pub fn staging(mut self, staging: Staging) -> Self {
        self.task.staging = staging;
        self
    }

    /// Runs exactly this plan, whatever the stages are.
    pub fn plan(mut self, plan: Plan) -> Self {
        self.task.plan = Some(plan);
        self
    }

    /// Repeats the fit on this many random series with the data's spectrum, and ranks it among them.
    pub fn surrogates(mut self, count: usize) -> Self {
        self.task.surrogates = count;
        self
    }

    /// Runs the search, and assesses what it found.
    pub fn run(&self) -> Result<Fit> {
        self.run_with(|_| ())
    }

    /// The same, and shows `ready` the fit before any surrogates, which take many times as long.
    pub fn run_with(&self, ready: impl FnOnce(&Fit)) -> Result<Fit> {
        let FitTask { holdout, objective, stages, staging, surrogates, .. } = &self.task;
        let formula = Formula::parse(&self.task.formula)?;
        let data = Data::new(self.table, &self.roles, std::slice::from_ref(&formula))?;
        let problem = Problem::new(&data, &formula, self.parameters.clone())?;
        let held_out = holdout.as_ref().map(|holdout| holdout.rows(&data)).transpose()?;
        let model = problem.model(held_out.as_deref())?;

        let (objective, plan) = (objective.as_ref(), self.task.plan.clone());
        let plan = plan.or_else(|| staging.staged(stages)).or_else(|| staging.alone(objective));
        let search = plan.into_iter().fold(self.prepare(model.search(), &data), Search::plan);
        let search = objective.cloned().into_iter().fold(search, Search::objective);
        self.observed(search, 1 + surrogates, |search| {
            let found = search.run().map_err(|error| data.explain(error))?;
            let held_out = held_out.as_deref().unwrap_or_default();
            let fitted =
                Fitted { problem: &problem, model: &model, held_out, objective, fit: &found };
            let mut fit = Fit::new(&fitted, self.dialect)?;
            ready(&fit);
            match (*surrogates > 0).then(|| self.test(&problem, &search, &found)) {
                Some(Ok(test)) => fit.add_surrogates(test),
                Some(Err(reason)) => fit.warnings.extend([Warning::SurrogatesNotRun(reason)]),
                None => {}
            }
            fit.warnings.extend(
                (staging.keep.is_some() && fit.stages.len() == 1).then_some(Warning::KeepUnused),
            );
            Ok(fit)
        })
    }

    /// The fit's rank among surrogates, or why it has none.
    fn test(
        &self,
        problem: &Problem,
        search: &Search,
        fit: &search::Fit,
    ) -> Result<search::Surrogates, String> {
        if problem.reads_response() {
            return Err(
                "the formula reads its own response, which a surrogate would replace".into()
            );
        }
        if let Err(error) = problem.data.rows.check_even_steps(None) {
            return Err(format!(
                "a spectrum needs evenly spaced rows; {}",
                error.message(self.dialect)
            ));
        }
        match search.surrogates(fit, self.task.surrogates) {
            Ok(test) if !test.scores.is_empty() => Ok(test),
            Err(search::Error::Surrogates(reason)) => Err(reason),
            Err(error) if !self.is_cancelled() => {
                Err(problem.data.explain(error).message(self.dialect))
            }
            _ => Err("it was cancelled".into()),
        }
    }
}
