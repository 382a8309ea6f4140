//! `stagefit fit`: a formula to a table.

use std::path::PathBuf;

use clap::{Args, value_parser};
use formula::Formula;
use search::{Cancel, Fit, Objective, Search};

use super::input::Input;
use super::keep::Keep;
use crate::flags::{Budget, Holdout, ModelText, ParameterFlags, PlanFlags, Stages};
use crate::output::{self, Bar, Outputs};
use crate::plot;
use crate::problem::{ColumnFlags, Data, Problem};
use crate::report::{FitReport, Fitted};

const EXAMPLES: &str = "\
Examples:
  stagefit fit decay.csv --model 'y ~ a*exp(-k*x) + c'
  stagefit fit nino34.data --model 'c + sines(x, 6)' --holdout 20% --plot fit.svg
  stagefit fit co2.csv --y average --model 't = x - 2000; c + a*t + b*t^2 + waves(t, 1, 0.5)'
  stagefit fit tides.csv --y 'Level (m)' --model 'c + waves(x, 12.4206, 12, 23.9345, 25.8193)'
  stagefit fit flows.csv --model 'flow ~ c + a*leaky(rain, d)' --param d=0..1 --out fit.json
  stagefit fit nino34.csv --model 'c + sines(x, 6)' --stages emc,cc,rmse --starts 64 --keep 4

Formulas:
  A name is a column if the table has one of that name, and otherwise a parameter. Backticks quote
  odd names. `y ~` may be left out, and `name = expression;` defines an intermediate.
    + - * / ^ pi  sin cos tan atan tanh exp ln log log10 sqrt abs min max
    sines(x, n)                 n sinusoids of free frequency
    waves(x, period, ...)       known periods, in the units of x
    pulse(t, phase, sharpness)  one pulse for each unit of t
    net(n, input, ...)          n tanh units
    leaky(u, decay), lag(u, n), smooth(u, n)   along the rows

COL is a column's name, or its number from 1. Dates count in years for monthly rows, days for daily
rows and hours for finer ones. Ctrl-C reports and saves the best fit so far.";

/// Fit a formula to a table; no starting values are needed
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct FitCommand {
    /// The formula, such as 'y ~ a*exp(-k*x) + c', or @FILE to read it from a file
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    model: ModelText,

    #[command(flatten)]
    columns: ColumnFlags,

    #[command(flatten)]
    parameters: ParameterFlags,

    /// Keep rows out of the fit and score it on them: a range of x such as 1940..1970, without its
    /// end, or the last share of the rows, such as 20%
    #[arg(long, value_name = "ROWS", allow_hyphen_values = true)]
    holdout: Option<Holdout>,

    /// Repeat the fit on N random series with the data's spectrum, and rank it among them
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=10_000))]
    surrogates: Option<u16>,

    /// Save the fit, for `stagefit predict`
    #[arg(long, value_name = "FIT.json")]
    out: Option<PathBuf>,

    /// Draw the data, the model, the residuals and the search as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// What the final fit optimizes: a metric, or an expression to minimize such as
    /// 'rmse + (slope-1)^2' [default: least squares]
    #[arg(long, value_name = "EXPR", value_parser = formula::objective, allow_hyphen_values = true)]
    objective: Option<Objective>,

    /// Objectives to optimize in turn, such as emc,cc,rmse [default: search until fits agree]
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    stages: Option<Stages>,

    #[command(flatten)]
    plan: PlanFlags,

    #[command(flatten)]
    budget: Budget,

    #[command(flatten)]
    input: Input,
}

impl FitCommand {
    pub fn run(self) -> anyhow::Result<()> {
        let outputs = Outputs::beside(self.model.path().into_iter().chain([&*self.input.file]));
        let keep = Keep::check(outputs, self.out.as_deref(), self.plot.as_deref())?;
        let (formula, given) = (Formula::parse(&self.model.read()?)?, self.parameters.combined()?);
        self.budget.start_threads()?;
        let table = self.input.read()?;
        let data = Data::new(&table, &self.columns, std::slice::from_ref(&formula))?;
        let problem = Problem::new(&data, &formula, given)?;
        let held_out = self.holdout.as_ref().map(|holdout| holdout.rows(&data)).transpose()?;
        let model = problem.model(held_out.as_deref()).map_err(|error| problem.explain(error))?;

        let (cancel, bar) = (output::cancel_on_interrupt()?, Bar::on_terminal());
        let searches = 1 + usize::from(self.surrogates.unwrap_or(0));
        let observer = |progress: &search::Progress| {
            bar.iter().for_each(|bar| {
                bar.show_search(progress, self.budget.share_done(progress), searches)
            });
        };
        let mut search = self.planned(data.weigh(model.search())).cancel(&cancel);
        if bar.is_some() {
            search = search.observer(&observer);
        }
        let fit = search.run().map_err(|error| data.explain(error))?;

        let fitted = Fitted {
            problem: &problem,
            model: &model,
            held_out: held_out.as_deref().unwrap_or(&[]),
            objective: self.objective.as_ref(),
            fit: &fit,
        };
        // Saved before the surrogates, which take many times as long.
        let kept = keep.write(&fitted, || plot::fit(&fitted));
        let mut report = FitReport::new(&fitted);
        if let Some(count) = self.surrogates {
            match surrogates(&problem, &search, &fit, count.into(), &cancel) {
                Ok(test) => report.add_surrogates(test),
                Err(reason) => {
                    report.warn(format!("the test against surrogates was not run: {reason}"))
                }
            }
        }
        if self.plan.keep.is_some() && fit.account.stages.len() == 1 {
            report.warn("--keep had no effect, as only one stage ran; list another in --stages");
        }
        drop(bar);
        kept.and(output::print(&report, self.json))
    }

    fn planned<'a>(&self, mut search: Search<'a>) -> Search<'a> {
        let staged = self.stages.as_ref().and_then(|stages| self.plan.staged(stages));
        if let Some(plan) = staged.or_else(|| self.plan.alone(self.objective.as_ref())) {
            search = search.plan(plan);
        }
        if let Some(objective) = &self.objective {
            search = search.objective(objective.clone());
        }
        self.budget.limit(search)
    }
}

/// The fit's rank among surrogates, or why it has none.
fn surrogates(
    problem: &Problem,
    search: &Search,
    fit: &Fit,
    count: usize,
    cancel: &Cancel,
) -> Result<search::Surrogates, String> {
    const CANCELLED: &str = "it was cancelled";
    if problem.reads_response() {
        return Err("the formula reads its own response, which a surrogate would replace".into());
    }
    let spacing = problem.data.rows.check_even_steps(None);
    let spacing = spacing.map_err(|error| error.message(output::FLAGS));
    spacing.map_err(|error| format!("a spectrum needs evenly spaced rows; {error}"))?;
    match search.surrogates(fit, count) {
        Ok(test) if !test.scores.is_empty() => Ok(test),
        Err(search::Error::Surrogates(reason)) => Err(reason),
        Err(error) if !cancel.is_cancelled() => Err(problem.data.explain(error).to_string()),
        _ => Err(CANCELLED.into()),
    }
}
