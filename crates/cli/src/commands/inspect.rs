//! `stagefit inspect`: how a file was read.

use clap::Args;

use crate::flags::Input;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  stagefit inspect nino34.long.data
  stagefit inspect tides.csv --time-unit days --date-order day-first
  stagefit inspect flows.txt --missing -1 --json";

/// Show how a file is read: its columns, time axis and missing values
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: Input,
}

impl Inspect {
    pub fn run(self) -> anyhow::Result<()> {
        output::print(&stagefit::inspect(&self.input.read()?, output::FLAGS), self.json)
    }
}
