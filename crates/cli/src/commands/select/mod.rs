//! `stagefit select`: chooses among formulas by cross-validation, and refits the winner.

mod report;

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use formula::Formula;
use search::Cancel;
use search::select::{Combine, Fold, LossFloor, Rule};

use super::input::Input;
use super::keep::Keep;
use crate::contest::{Contest, Standings};
use crate::flags::{Budget, GridAxis, ModelText, ParameterFlags};
use crate::output::{self, Bar, Outputs};
use crate::plot;
use crate::problem::{ColumnFlags, Data};
use crate::report::{FitReport, Fitted};
use report::{Method, Report};

const EXAMPLES: &str = "\
Examples:
  stagefit select record.csv --model 'c + sines(x, {k})' --grid k=1..8 --plot select.svg
  stagefit select decay.csv --model 'a*exp(-k*x)' 'a/(1 + k*x)' 'a*exp(-(k*x)^b)' --out fit.json
  stagefit select flows.csv --model 'flow ~ c + a*lag(rain, {k})' --grid k=0..10 --race

Each formula is fitted with a block of rows left out, and scored on that block. The formula with
the least error wins. Within its grid, the choice has the fewest parameters whose error cannot be
told from the least. Folds that cannot change the choice are skipped.";

/// Choose among formulas by cross-validated error, and refit the winner
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Select {
    /// Formulas, or @FILE for each; `{k}` takes each value of --grid k=...
    #[arg(long = "model", value_name = "FORMULA", required = true, num_args = 1..)]
    models: Vec<ModelText>,

    /// Values for `{NAME}`: k=1..8 (with both ends), k=1,2,5, k=0..1:11 or k=0.01..10:4:log
    #[arg(long, value_name = "NAME=VALUES")]
    grid: Vec<GridAxis>,

    /// The number of blocks of rows [default: 10]
    #[arg(long, value_name = "N")]
    folds: Option<usize>,

    /// Rows on each side of a block that are not fitted either [default: a fifth of a block]
    #[arg(long, value_name = "ROWS")]
    gap: Option<usize>,

    /// Drop formulas that are unlikely to win: much less work, but no longer exact
    #[arg(long)]
    race: bool,

    /// Choose the least error, even if a grid value with fewer parameters is as good within the noise
    #[arg(long)]
    least_error: bool,

    #[command(flatten)]
    columns: ColumnFlags,

    #[command(flatten)]
    parameters: ParameterFlags,

    /// Save the winner's fit, for `stagefit predict`
    #[arg(long, value_name = "FIT.json")]
    out: Option<PathBuf>,

    /// Draw each formula's error and the winner's fit as SVG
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

impl Select {
    pub fn run(self) -> anyhow::Result<()> {
        let inputs = self.models.iter().filter_map(ModelText::path).chain([&*self.input.file]);
        let keep = Keep::check(Outputs::beside(inputs), self.out.as_deref(), self.plot.as_deref())?;
        let templates = self.models.iter().map(ModelText::read).collect::<Result<Vec<_>, _>>()?;
        let filled = GridAxis::fill(&self.grid, &templates)?;
        let formulas =
            filled.iter().map(|f| Formula::parse(&f.text)).collect::<Result<Vec<_>, _>>()?;
        self.budget.start_threads()?;
        let table = self.input.read()?;
        let data = Data::new(&table, &self.columns, &formulas)?;
        let contest = Contest::new(&data, &formulas, &self.parameters.combined()?)?;
        let (folds, gap) = contest.folds(self.folds, self.gap)?;

        let (cancel, bar) = (output::cancel_on_interrupt()?, Bar::on_terminal());
        let selection = search::Select::new(&contest.problems, &folds, LossFloor::ZERO)
            .combine(Combine::PoolRows)
            .rule(if self.race { Rule::Race } else { Rule::Exact })
            .threads(self.budget.threads().unwrap_or(0))
            .cancel(&cancel)
            .observer(|progress| {
                let (run, total) = (progress.folds_run, progress.folds_total);
                bar.iter().for_each(|bar| {
                    bar.show(run as f64 / total as f64, || format!("fold {run} of at most {total}"))
                });
            })
            .run(|problem, fold| contest.loss(problem, (fold.train, fold.test), &self.budget))?;
        let mut standings = Standings::new(&selection, contest.rows.len());
        if !self.least_error {
            let templates = Vec::from_iter(filled.iter().map(|formula| formula.template));
            standings.prefer_simple(
                &contest.sizes,
                &templates,
                contest.rounding,
                &cancel,
                |formula, fold| {
                    let Fold { train, test } = &folds[fold];
                    contest.loss(&contest.problems[formula], (train, test), &self.budget)
                },
            );
        }
        drop(bar);

        let problem = &contest.problems[standings.chosen];
        let model = problem.model(None).map_err(|error| problem.explain(error))?;
        // After Ctrl-C the winner still needs its fit; before, Ctrl-C may cut that short.
        let cancelled = cancel.is_cancelled();
        let interrupt = if cancelled { Cancel::new() } else { cancel };
        let refit = self.budget.limit(data.weigh(model.search())).cancel(&interrupt).run();
        let fit = refit
            .map_err(|error| data.explain(error))
            .with_context(|| format!("cannot refit `{}`", problem.formula))?;
        let fitted = Fitted { problem, model: &model, held_out: &[], objective: None, fit: &fit };
        let method = Method {
            rows: contest.rows.len(),
            folds: folds.len(),
            gap,
            exact: selection.exact && !cancelled,
            cancelled,
        };
        let report = Report::new(&filled, &standings, method, FitReport::new(&fitted));
        let kept = keep.write(&fitted, || plot::selection(&filled, &standings, &fitted));
        kept.and(output::print(&report, self.json))
    }
}
