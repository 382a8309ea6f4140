//! Fits one formula to a table.

mod alternatives;
mod digits;
mod doubts;
mod fitted;
mod heading;
mod noise;
mod origin;
mod parameters;
mod report;
mod text;

pub use alternatives::Alternative;
pub(crate) use fitted::Fitted;
use formula::{Formula, FormulaModel};
pub(crate) use heading::Heading;
pub use heading::Time;
pub use noise::Noise;
pub(crate) use origin::{Placed, Placing};
pub use parameters::{Covariance, Derived, Estimate};
pub use report::{Check, Fit, StageReport, Surrogates};
use search::{Agreement, Errors, Goal, Intervals, Likelihood, Objective, Plan, Search};
use table::Table;

use crate::advice::{Note, Warning};
use crate::error::Result;
use crate::job::{Job, Spent, Staging};
use crate::problem::{Data, Holdout, Problem};
use crate::saved::{SavedFit, confidence};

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
    pub(crate) formula: String,
    holdout: Vec<Holdout>,
    pub(crate) start: Vec<(String, f64)>,
    objective: Option<Objective>,
    stages: Vec<Goal>,
    staging: Staging,
    plan: Option<Plan>,
    surrogates: usize,
    pub(crate) likelihood: Likelihood,
    pub(crate) errors: Errors,
    pub(crate) intervals: Option<Intervals>,
    pub(crate) level: Option<f64>,
}

impl FitTask {
    /// Whether it asks for the default search on all rows, and nothing more.
    pub(crate) fn is_default_search(&self) -> bool {
        let Self { holdout, objective, stages, staging, plan, surrogates, .. } = self;
        let has_plan = plan.is_some() || !stages.is_empty() || staging.alone(None).is_some();
        holdout.is_empty() && objective.is_none() && !has_plan && *surrogates == 0
    }
}

impl Job<'_, FitTask> {
    /// Keeps rows out of every part of the fit, and scores it on them. Each call adds more.
    pub fn holdout(mut self, rows: impl Into<Option<Holdout>>) -> Self {
        self.task.holdout.extend(rows.into());
        self
    }

    /// Begins the first search from a saved fit, with each of its parameters that the formula has.
    /// A parameter's own start comes first, and a value beyond its bounds is moved within them.
    pub fn start(mut self, fit: &SavedFit) -> Self {
        self.task.start = fit.values().map(|(name, value)| (name.into(), value)).collect();
        self
    }

    /// What the final fit optimizes, such as [`objective("mae")`](crate::objective).
    pub fn objective(mut self, objective: impl Into<Option<Objective>>) -> Self {
        self.task.objective = objective.into();
        self
    }

    /// Fits under another kind of noise than normal, such as that of counts, or with outliers.
    pub fn noise(mut self, likelihood: Likelihood) -> Self {
        self.task.likelihood = likelihood;
        self
    }

    /// What the standard errors take the noise to be. By default, it is what the residuals show.
    pub fn errors(mut self, errors: Errors) -> Self {
        self.task.errors = errors;
        self
    }

    /// How intervals are found. The default is by profiles where they are cheap.
    pub fn intervals(mut self, intervals: impl Into<Option<Intervals>>) -> Self {
        self.task.intervals = intervals.into();
        self
    }

    /// The share of intervals that should hold the truth. The default is 0.95.
    pub fn level(mut self, level: impl Into<Option<f64>>) -> Self {
        self.task.level = level.into();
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
        self.task.level.map(confidence).transpose()?;
        let formula = [Formula::parse(&self.task.formula)?];
        self.on_long_table(&formula, |job| {
            job.fit(&Data::new(job.table, &job.roles, &formula)?, &formula[0], None, ready)
        })
    }

    /// Fits the `formula` to these `data`, with no search if its values were `found` already.
    pub(crate) fn fit(
        &self,
        data: &Data,
        formula: &Formula,
        found: Option<(&[f64], Option<Agreement>)>,
        ready: impl FnOnce(&Fit),
    ) -> Result<Fit> {
        let FitTask { holdout, objective, staging, surrogates, .. } = &self.task;
        let problem = Problem::started(data, formula, self.parameters.clone(), &self.task.start)?;
        let held_out = Holdout::union(holdout, data)?;
        let steps = 1 + surrogates;
        let run = |model: &FormulaModel, spent| {
            let search = self.search(model, data, spent);
            let refit = found.and_then(|(values, agreement)| {
                let mut fit = search.refit(values).ok()?;
                fit.account.agreement = agreement;
                (!fit.warnings.contains(&search::Warning::Unchecked)).then_some(Ok(fit))
            });
            let found =
                refit.unwrap_or_else(|| self.observed(search, (0, steps), |search| search.run()));
            found.map_err(|error| problem.explain(model, error))
        };
        let Placed { moved, model, fit: found } =
            Placing::new(&problem, held_out.as_deref(), run).fit()?;
        let shifted = moved.as_ref().map(|moved| problem.of(moved)).transpose()?;
        let fitted = Fitted {
            problem: shifted.as_ref().unwrap_or(&problem),
            model: &model,
            held_out: held_out.as_deref().unwrap_or_default(),
            objective: objective.as_ref(),
            fit: &found,
            is_moved: moved.is_some(),
            has_budget: self.has_budget(),
        };
        let mut fit = Fit::new(&fitted, self.dialect)?;
        let unmet =
            self.task.intervals.filter(|&asked| fit.intervals.is_some_and(|own| own != asked));
        fit.notes.extend(unmet.map(Note::LinearInstead));
        ready(&fit);
        let test = |search: Search| self.test(fitted.problem, &search, &found);
        let search = self.search(&model, data, Spent::default());
        match (*surrogates > 0).then(|| self.observed(search, (1, steps), test)) {
            Some(Ok(test)) => fit.add_surrogates(test),
            Some(Err(reason)) => fit.warnings.extend([Warning::SurrogatesNotRun(reason)]),
            None => {}
        }
        let is_unused = staging.keep.is_some() && fit.stages.len() == 1;
        fit.warnings.extend(is_unused.then_some(Warning::KeepUnused));
        Ok(fit)
    }

    fn search<'s>(&self, model: &'s FormulaModel, data: &'s Data, spent: Spent) -> Search<'s> {
        let FitTask { objective, stages, staging, plan, .. } = &self.task;
        let plan = plan.clone().or_else(|| staging.staged(stages));
        let plan = plan.or_else(|| staging.alone(objective.as_ref()));
        let search =
            plan.into_iter().fold(self.prepare_after(model.search(), data, spent), Search::plan);
        let FitTask { likelihood, errors, intervals, level, .. } = self.task;
        let search = search.likelihood(likelihood).errors(errors).intervals(intervals);
        let search = level.into_iter().fold(search, Search::level);
        objective.iter().cloned().fold(search, Search::objective)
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
