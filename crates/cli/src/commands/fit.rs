//! `stagefit fit`: a formula to a table.

use std::path::PathBuf;

use clap::{Args, value_parser};
use stagefit::formula::Builtin;
use stagefit::{Errors, Holdout, Intervals, Job, Likelihood, Objective, Staging};

use crate::flags::{ModelText, PlanFlags, SearchFlags, Stages, holdout, level};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  stagefit fit decay.csv --model 'y ~ a*exp(-k*x) + c'
  stagefit fit nino34.data --model 'c + sines(x, 6)' --holdout 20% --plot fit.svg
  stagefit fit co2.csv --y average --model 't = x - 2000; c + a*t + b*t^2 + waves(t, 1, 0.5)'
  stagefit fit tides.csv --y 'Level (m)' --model 'c + waves(x, 12.4206, 12, 23.9345, 25.8193)'
  stagefit fit wells.csv --model 'od ~ a*exp(-k*hour)' --by well --table rates.csv
  stagefit fit wells.csv --model 'od ~ a[well]*exp(-k*hour)'
  stagefit fit counts.csv --model 'half_life = ln(2)/k; a*exp(-k*x) + c' --noise poisson
  stagefit fit flows.csv --model 'flow ~ c + a*leaky(rain, d)' --param d=0..1 --out fit.json
  stagefit fit nino34.csv --model 'c + sines(x, 6)' --stages emc,cc,rmse --starts 64 --keep 4

Formulas:
  A name is a column if the table has one of that name, and otherwise a parameter. Backticks quote
  odd names. `y ~` may be left out, and `name = expression;` defines an intermediate,
  or a derived value to report. `name(u, v) = expression;` defines a function. `name[COL]` is a
  parameter with a value for each group, and `name[\"text\"]` is one of those.
    + - * / ^ pi  < <= > >= == != and or not";

const CLOSING: &str = "\
COL is a column's name, or its number from 1. Dates count in years for monthly rows, days for daily
rows and hours for finer ones. Ctrl-C reports and saves the best fit so far.";

const NAMES_IN_A_LINE: usize = 16;
/// The groups that the terminal shows when a file has them all.
const SHOWN_BESIDE_A_TABLE: usize = 24;

fn after_help() -> String {
    let plain = Builtin::all().filter(|function| function.summary.is_none());
    let plain = Vec::from_iter(plain.map(|function| function.name));
    let plain = String::from_iter(
        plain.chunks(NAMES_IN_A_LINE).map(|line| format!("\n    {}", line.join(" "))),
    );
    let others = Builtin::all()
        .filter_map(|function| Some(format!("    {function:<28}{}\n", function.summary?)));
    format!("{EXAMPLES}{plain}\n{}\n{CLOSING}", String::from_iter(others))
}

/// Fit a formula to a table; no starting values are needed
#[derive(Debug, Args)]
#[command(after_help = after_help())]
pub struct FitCommand {
    /// The formula, such as 'y ~ a*exp(-k*x) + c', or @FILE to read it from a file
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    model: ModelText,

    /// Keep rows out of the fit and score it on them: a range of x such as 1940..1970, without its
    /// end, or the last share of the rows, such as 20%. May be repeated
    #[arg(long, value_name = "ROWS", value_parser = holdout, allow_hyphen_values = true)]
    holdout: Vec<Holdout>,

    /// Fit each group of rows that have one value in this column; may be repeated. With several --y
    /// columns, `--by column` makes each of them a group
    #[arg(long, value_name = "COL", num_args = 0..=1, default_missing_value = "")]
    by: Vec<String>,

    /// Write the groups' results as CSV
    #[arg(long, value_name = "FILE", requires = "by")]
    table: Option<PathBuf>,

    /// The kind of noise: normal, proportional, poisson, binomial (of shares, with the trials as
    /// --weights) or robust (against outliers)
    #[arg(long, value_name = "KIND", default_value_t)]
    noise: Likelihood,

    /// auto allows for the noise that the residuals show; independent gives the textbook errors
    #[arg(long, value_name = "KIND", default_value_t)]
    errors: Errors,

    /// profile, linear or bootstrap [default: profile where that is cheap]
    #[arg(long, value_name = "KIND")]
    intervals: Option<Intervals>,

    /// The share of intervals that should hold the truth [default: 0.95]
    #[arg(long, value_name = "SHARE", value_parser = level)]
    level: Option<f64>,

    /// Repeat the fit on N random series with the data's spectrum, and rank it among them
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=10_000))]
    surrogates: Option<u16>,

    /// Save the fit, for `stagefit predict`
    #[arg(long, value_name = "FIT.json")]
    out: Option<PathBuf>,

    /// What the final fit optimizes: a metric, or an expression to minimize such as
    /// 'rmse + (slope-1)^2' [default: least squares]
    #[arg(long, value_name = "EXPR", value_parser = stagefit::formula::objective, allow_hyphen_values = true)]
    objective: Option<Objective>,

    /// Objectives to optimize in turn, such as emc,cc,rmse [default: search until the residuals leave no doubt]
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    stages: Option<Stages>,

    /// Report the stages' own fit, even if the default search would find a better one
    #[arg(long)]
    no_check: bool,

    #[command(flatten)]
    plan: PlanFlags,

    #[command(flatten)]
    search: SearchFlags,
}

impl FitCommand {
    pub fn run(mut self) -> anyhow::Result<()> {
        let start = self.search.take_saved_start()?;
        let files =
            self.search.files(self.model.path(), self.out.as_deref(), self.table.as_deref())?;
        let formula = self.model.checked()?;
        let table = self.search.table(std::slice::from_ref(&formula), &self.by)?;
        let job = stagefit::fit(&table, formula)
            .noise(self.noise)
            .errors(self.errors)
            .intervals(self.intervals)
            .level(self.level)
            .objective(self.objective)
            .stages(self.stages.into_iter().flat_map(|stages| stages.goals))
            .staging(Staging { unchecked: self.no_check, ..self.plan.staging() })
            .surrogates(self.surrogates.unwrap_or(0).into());
        let job = self.holdout.into_iter().fold(job, Job::holdout);
        let job = start.iter().fold(job, Job::start);
        if !self.by.is_empty() {
            let groups = self.search.run(job, |job| job.run_by(&self.by))?;
            let written = files.write_groups(&groups);
            return written.and(match self.table {
                Some(_) if !self.search.json => {
                    output::print_text(&groups.abridged(SHOWN_BESIDE_A_TABLE))
                }
                _ => output::print(&groups, self.search.json),
            });
        }
        let mut written = Ok(());
        let fit = self
            .search
            .run(job, |job| job.run_with(|fit| written = files.write(Some(fit), || fit.plot())))?;
        written.and(output::print(&fit, self.search.json))
    }
}
