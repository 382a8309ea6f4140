//! Measures which list of stages reaches a target soonest.

use std::fmt;

use formula::Formula;
use search::{Goal, Metric, PlanRuns, Quartiles};
use serde::Serialize;
use table::Table;

use crate::advice::{Note, Remarks, Warning};
use crate::error::{Error, Result, ensure};
use crate::job::{Job, Staging};
use crate::plot;
use crate::problem::{Data, Problem};
use crate::text::Align::{Left, Right};
use crate::text::{Grid, as_text, count, number, seconds};

/// Runs several lists of stages on one formula, over the same seeds and to the same target.
pub fn compare<'a>(table: &'a Table, formula: impl Into<String>) -> Job<'a, CompareTask> {
    let (plans, staging, target) = Default::default();
    Job::new(table, CompareTask { formula: formula.into(), plans, staging, seeds: 10, target })
}

/// Marks a [`Job`] as a [`compare()`].
#[derive(Clone, Debug)]
pub struct CompareTask {
    formula: String,
    plans: Vec<(String, Vec<Goal>)>,
    staging: Staging,
    seeds: usize,
    target: Option<(Metric, f64)>,
}

impl Job<'_, CompareTask> {
    /// Adds a list of stages under a name. An empty list is the default plan.
    pub fn stages(
        mut self,
        name: impl Into<String>,
        goals: impl IntoIterator<Item = impl Into<Goal>>,
    ) -> Self {
        self.task.plans.push((name.into(), goals.into_iter().map(Into::into).collect()));
        self
    }

    /// How every list is run.
    pub fn staging(mut self, staging: Staging) -> Self {
        self.task.staging = staging;
        self
    }

    /// Runs each list with this many seeds. The default is 10.
    pub fn seeds(mut self, seeds: usize) -> Self {
        self.task.seeds = seeds;
        self
    }

    /// What every run must reach. The default is a CC that explains 95% as much variance as the
    /// default plan's fit.
    pub fn target(mut self, target: impl Into<Option<(Metric, f64)>>) -> Self {
        self.task.target = target.into();
        self
    }

    /// Runs every list with every seed, one run at a time.
    pub fn run(&self) -> Result<Comparison> {
        let formula = [Formula::parse(&self.task.formula)?];
        self.on_long_table(&formula, |job| job.compare(&formula[0]))
    }

    fn compare(&self, formula: &Formula) -> Result<Comparison> {
        let CompareTask { plans, staging, seeds, target, .. } = &self.task;
        let is_staged = plans.iter().any(|(_, goals)| !goals.is_empty());
        ensure!(is_staged || *staging == Staging::default(), Error::DefaultPlanIsFixed);
        let data = Data::new(self.table, &self.roles, std::slice::from_ref(formula))?;
        let problem = Problem::new(&data, formula, self.parameters.clone())?;
        let model = problem.model(None)?;

        let searches = plans.len().saturating_mul(*seeds).saturating_add(target.is_none().into());
        let runs =
            self.observed(self.prepare(model.search(), &data), (0, searches.max(1)), |search| {
                let mut compare = search::Compare::new(search).seeds(*seeds as u64);
                for (name, goals) in plans {
                    compare = match staging.staged(goals) {
                        Some(plan) => compare.plan(name, plan),
                        None => compare.default_plan(name),
                    };
                }
                target
                    .iter()
                    .fold(compare, |compare, &(metric, value)| compare.target(metric, value))
                    .run()
            });
        let runs = runs.map_err(|error| data.explain(error))?;
        ensure!(runs.plans.iter().any(|plan| !plan.runs.is_empty()), Error::Cancelled);

        let mut warnings =
            Vec::from_iter(self.is_cancelled().then_some(Warning::ComparisonCancelled));
        warnings.extend(
            runs.plans.iter().all(|plan| plan.reached() == 0.0).then_some(Warning::TargetMissed),
        );
        Ok(Comparison {
            model: formula.to_string(),
            target: Target { metric: runs.target.0, value: runs.target.1 },
            plans: runs.plans.iter().map(PlanSummary::new).collect(),
            notes: Remarks::notes(problem.notes(), self.dialect),
            warnings: Remarks::warnings(warnings, self.dialect),
            runs,
        })
    }
}

/// The result of a [`compare()`]. Its public fields are the keys of its JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The formula.
    pub model: String,
    /// What every run had to reach.
    pub target: Target,
    /// Each list of stages, in the order given.
    pub plans: Vec<PlanSummary>,
    /// What to know about the data.
    pub notes: Remarks<Note>,
    /// Reasons for doubt.
    pub warnings: Remarks<Warning>,
    #[serde(skip)]
    runs: search::Comparison,
}

/// An in-sample score to reach.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Target {
    #[serde(serialize_with = "as_text")]
    pub metric: Metric,
    pub value: f64,
}

/// One list's runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlanSummary {
    /// The list's name.
    pub stages: String,
    /// The runs that ended.
    pub runs: usize,
    /// Those that reached the target.
    pub reached: usize,
    /// The same, as a share.
    pub share: f64,
    /// Evaluations to the target.
    pub evaluations: Spread,
    /// Time to the target.
    pub seconds: Spread,
}

/// What it took to reach the target. A quartile that falls among the runs that missed is `None`.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Spread {
    pub lower_quartile: Option<f64>,
    pub median: Option<f64>,
    pub upper_quartile: Option<f64>,
}

impl Comparison {
    /// The share of runs at the target, by evaluations and by time, as SVG.
    pub fn plot(&self) -> Result<String> {
        plot::comparison(&self.model, &self.runs)
    }
}

impl PlanSummary {
    fn new(plan: &PlanRuns) -> Self {
        let spread = |[lower_quartile, median, upper_quartile]: Quartiles| Spread {
            lower_quartile,
            median,
            upper_quartile,
        };
        Self {
            stages: plan.name.clone(),
            runs: plan.runs.len(),
            reached: plan.runs.iter().filter(|run| run.reached).count(),
            share: plan.reached(),
            evaluations: spread(plan.evaluations()),
            seconds: spread(plan.seconds()),
        }
    }
}

impl Spread {
    fn cells(&self, write: fn(f64) -> String) -> [String; 2] {
        let cell = |quartile: Option<f64>| quartile.map_or("never".into(), write);
        let range = |lower| format!("{} to {}", write(lower), cell(self.upper_quartile));
        [cell(self.median), self.lower_quartile.map_or(String::new(), range)]
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Model     {}", self.model.replace('\n', "\n          "))?;
        writeln!(
            f,
            "Target    {} of {} or better, in-sample\n",
            self.target.metric,
            number(self.target.value)
        )?;
        let mut grid = Grid::new([Left, Right, Right, Left, Right, Left]);
        grid.row(["stages", "reached", "evaluations", "middle half", "time", "middle half"]);
        for plan in &self.plans {
            let head = [plan.stages.clone(), format!("{} of {}", plan.reached, plan.runs)];
            let evaluations = plan.evaluations.cells(|evaluations| format!("{evaluations:.0}"));
            grid.row([head, evaluations, plan.seconds.cells(seconds)].concat());
        }
        let seeds = self.plans.first().map_or(0, |plan| plan.runs);
        writeln!(
            f,
            "{grid}  Medians over {}. A run that missed counts as endless.",
            count(seeds, "seed")
        )?;
        self.notes.write(f, "Notes")?;
        self.warnings.write(f, "Warnings")
    }
}
