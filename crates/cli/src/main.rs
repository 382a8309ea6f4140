//! The `stagefit` command.

use std::process::ExitCode;

use clap::Parser;
use stagefit::commands::Cli;

fn main() -> ExitCode {
    stagefit::output::finish(Cli::parse().run())
}
