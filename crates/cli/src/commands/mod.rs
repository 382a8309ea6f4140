//! The subcommands. Each parses its flags, builds one report and prints it.

mod input;
mod inspect;
mod score;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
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
    Score(score::Score),
    Inspect(inspect::Inspect),
}

impl Cli {
    /// Runs the subcommand.
    pub fn run(self) -> anyhow::Result<()> {
        match self.command {
            Command::Score(command) => command.run(),
            Command::Inspect(command) => command.run(),
        }
    }
}
