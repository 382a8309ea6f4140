//! `stagefit select`: chooses among formulas by cross-validation, and refits the winner.

use std::path::PathBuf;

use clap::Args;
use stagefit::Errors;

use crate::flags::{GridAxis, ModelText, SearchFlags};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  stagefit select record.csv --model 'c + sines(x, {k})' --grid k=1..8 --plot select.svg
  stagefit select decay.csv --model 'a*exp(-k*x)' 'a/(1 + k*x)' 'a*exp(-(k*x)^b)' --out fit.json
  stagefit select flows.csv --model 'flow ~ c + a*lag(rain, {k})' --grid k=0..10 --race
  stagefit select wells.csv --model 'a[well]*exp(-k*x)' 'a[well]*exp(-k[well]*x)'



Each formula is fitted with a block of rows left out, and scored on that block. The formula with
the least error wins. Within its grid, and among formulas nested in it, the choice has the fewest
parameters whose error cannot be told from the least. A few rows at each end are always fitted, so
that no block is an extrapolation. Folds that cannot change the choice are skipped.";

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

    /// Choose the least error, even if a grid value or nested formula with fewer parameters is as good within the noise
    #[arg(long)]
    least_error: bool,

    /// auto allows for the noise that the residuals show; independent gives the textbook errors and F tests
    #[arg(long, value_name = "KIND", default_value_t)]
    errors: Errors,

    /// Save the winner's fit, for `stagefit predict`
    #[arg(long, value_name = "FIT.json")]
    out: Option<PathBuf>,

    #[command(flatten)]
    search: SearchFlags,
}

impl Select {
    pub fn run(self) -> anyhow::Result<()> {
        let files = self.search.files(
            self.models.iter().filter_map(ModelText::path),
            self.out.as_deref(),
            None,
        )?;
        let formulas = self.models.iter().map(ModelText::read).collect::<Result<Vec<_>, _>>()?;
        let table = self.search.table(&formulas, &[])?;
        let job = stagefit::select(&table, formulas)
            .folds(self.folds)
            .gap(self.gap)
            .race(self.race)
            .least_error(self.least_error)
            .errors(self.errors);
        let job = self.grid.into_iter().fold(job, |job, axis| job.grid(axis.name, axis.values));
        let selection = self.search.run(job, |job| job.run())?;
        let written = files.write(Some(&selection.fit), || selection.plot());
        written.and(output::print(&selection, self.search.json))
    }
}
