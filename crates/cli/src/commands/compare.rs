//! `stagefit compare`: which list of stages reaches a target soonest.

use std::fmt;
use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, value_parser};
use formula::Formula;
use search::{Comparison, Metric, PlanRuns, Quartiles};
use serde::Serialize;

use super::input::Input;
use crate::flags::{Budget, ModelText, ParameterFlags, PlanFlags, Stages, assignment, constant};
use crate::output::Align::{Left, Right};
use crate::output::{self, Bar, Grid, Outputs, count, number, seconds};
use crate::plot;
use crate::problem::{ColumnFlags, Data, Problem};

const EXAMPLES: &str = "\
Examples:
  stagefit compare nino34.csv --model 'c + sines(x, 3)' --stages rmse --stages emc,cc
  stagefit compare plant.csv --model 'PE ~ c + net(3, AT, V)' --stages default --stages composite \\
      --optimizer cma-es --target rmse=4.6 --seeds 20 --plot compare.svg

Every list of stages gets the same optimizer, starts, seeds and limits. `default` is the default
plan, which chooses its own optimizers and starts.";

/// Measure which list of stages reaches a target soonest, over many seeds
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// The formula, such as 'y ~ a*exp(-k*x) + c', or @FILE to read it from a file
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    model: ModelText,

    /// A list of objectives such as emc,cc, or `default`; give one for each plan
    #[arg(long, value_name = "LIST", required = true, allow_hyphen_values = true)]
    stages: Vec<Stages>,

    /// Run each plan with this many seeds
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u16).range(1..=10_000))]
    seeds: u16,

    /// What every run must reach, such as rmse=0.5 [default: a CC that explains 95% as much
    /// variance as the default plan's fit]
    #[arg(long, value_name = "METRIC=VALUE", value_parser = target)]
    target: Option<(Metric, f64)>,

    #[command(flatten)]
    plan: PlanFlags,

    #[command(flatten)]
    columns: ColumnFlags,

    #[command(flatten)]
    parameters: ParameterFlags,

    /// Draw the share of runs at the target, by evaluations and by time, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    budget: Budget,

    #[command(flatten)]
    input: Input,
}

impl Compare {
    pub fn run(self) -> anyhow::Result<()> {
        let mut outputs = Outputs::beside(self.model.path().into_iter().chain([&*self.input.file]));
        let plot = outputs.plot(self.plot.as_deref())?;
        let plans = Vec::from_iter(self.stages.iter().map(|stages| self.plan.staged(stages)));
        ensure!(
            !self.plan.is_given() || plans.iter().any(Option::is_some),
            "the default plan takes no --optimizer, --starts, --keep or --scout-time; add a list \
             such as --stages rmse"
        );
        let (formula, given) = (Formula::parse(&self.model.read()?)?, self.parameters.combined()?);
        self.budget.start_threads()?;
        let table = self.input.read()?;
        let data = Data::new(&table, &self.columns, std::slice::from_ref(&formula))?;
        let problem = Problem::new(&data, &formula, given)?;
        let model = problem.model(None).map_err(|error| problem.explain(error))?;

        let (cancel, bar) = (output::cancel_on_interrupt()?, Bar::on_terminal());
        let searches = plans.len() * usize::from(self.seeds) + usize::from(self.target.is_none());
        let observer = |progress: &search::Progress| {
            bar.iter().for_each(|bar| {
                bar.show_search(progress, self.budget.share_done(progress), searches)
            });
        };
        let mut search = self.budget.limit(data.weigh(model.search())).cancel(&cancel);
        if bar.is_some() {
            search = search.observer(&observer);
        }
        let mut compare = search::Compare::new(search).seeds(self.seeds.into());
        for (Stages { name, .. }, plan) in self.stages.iter().zip(plans) {
            compare = match plan {
                Some(plan) => compare.plan(name, plan),
                None => compare.default_plan(name),
            };
        }
        if let Some((metric, value)) = self.target {
            compare = compare.target(metric, value);
        }
        let comparison = compare.run().map_err(|error| data.explain(error))?;
        drop(bar);
        ensure!(
            comparison.plans.iter().any(|plan| !plan.runs.is_empty()),
            "cancelled before any run had ended"
        );

        let draw = || plot::comparison(&formula.to_string(), &comparison);
        let drawn =
            plot.map_or(Ok(()), |file| file.write(|out| Ok(out.write_all(draw()?.as_bytes())?)));
        drawn.and(output::print(
            &Report::new(&problem, &comparison, cancel.is_cancelled()),
            self.json,
        ))
    }
}

fn target(text: &str) -> anyhow::Result<(Metric, f64)> {
    let (metric, value) = assignment(text, "METRIC=VALUE, such as cc=0.9")?;
    Ok((metric.trim_end_matches(['<', '>', ' ']).parse()?, constant(value)?))
}

#[derive(Serialize)]
struct Report {
    model: String,
    target: Target,
    plans: Vec<PlanSummary>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Target {
    metric: &'static str,
    value: f64,
}

#[derive(Serialize)]
struct PlanSummary {
    stages: String,
    runs: usize,
    reached: usize,
    share: f64,
    evaluations: Spread,
    seconds: Spread,
}

/// What it took to reach the target. A quartile that falls among the runs that missed is `None`.
#[derive(Serialize)]
struct Spread {
    lower_quartile: Option<f64>,
    median: Option<f64>,
    upper_quartile: Option<f64>,
}

impl Report {
    fn new(problem: &Problem, comparison: &Comparison, cancelled: bool) -> Self {
        let spread = |[lower_quartile, median, upper_quartile]: Quartiles| Spread {
            lower_quartile,
            median,
            upper_quartile,
        };
        let summary = |plan: &PlanRuns| PlanSummary {
            stages: plan.name.clone(),
            runs: plan.runs.len(),
            reached: plan.runs.iter().filter(|run| run.reached).count(),
            share: plan.reached(),
            evaluations: spread(plan.evaluations()),
            seconds: spread(plan.seconds()),
        };
        let warnings = [
            (cancelled, "the comparison was cancelled; these are the runs that had ended"),
            (
                comparison.plans.iter().all(|plan| plan.reached() == 0.0),
                "no run reached the target; give an easier --target, or more --starts",
            ),
        ];
        Self {
            model: problem.formula.to_string(),
            target: Target { metric: comparison.target.0.name(), value: comparison.target.1 },
            plans: comparison.plans.iter().map(summary).collect(),
            notes: problem.notes(),
            warnings: warnings
                .into_iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, text)| text.into())
                .collect(),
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

impl fmt::Display for Report {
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
        output::write_list(f, "Notes", &self.notes)?;
        output::write_list(f, "Warnings", &self.warnings)
    }
}
