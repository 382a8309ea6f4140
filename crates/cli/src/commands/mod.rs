//! The subcommands. Each turns its flags into a job, and prints the result.

mod compare;
mod fit;

mod inspect;

mod predict;
mod score;
mod select;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  stagefit fit decay.csv --model 'y ~ a*exp(-k*x) + c' --plot fit.svg --out fit.json
  stagefit predict fit.json new-rows.csv
  stagefit select record.csv --model 'c + sines(x, {k})' --grid k=1..8
  stagefit compare record.csv --model 'c + sines(x, 3)' --stages rmse --stages emc,cc
  stagefit inspect flows.csv
  stagefit score flows.csv --observed gauge --predicted model

`stagefit COMMAND --help` lists a command's flags, with more examples.";

/// Fits a formula to a table from no starting values, and says how far to trust the fit
#[derive(Debug, Parser)]
#[command(name = "stagefit", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Fit(Box<fit::FitCommand>),
    Predict(predict::Predict),
    Select(Box<select::Select>),
    Compare(Box<compare::Compare>),
    Score(score::Score),
    Inspect(inspect::Inspect),
}

impl Cli {
    /// Runs the subcommand.
    pub fn run(self) -> anyhow::Result<()> {
        match self.command {
            Command::Fit(command) => command.run(),
            Command::Predict(command) => command.run(),
            Command::Select(command) => command.run(),
            Command::Compare(command) => command.run(),
            Command::Score(command) => command.run(),
            Command::Inspect(command) => command.run(),
        }
    }
}
