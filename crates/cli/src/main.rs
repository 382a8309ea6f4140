//! The `stagefit` command: flags, progress, signals and output files around the `stagefit` library.

mod commands;
mod flags;
mod output;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    output::finish(commands::Cli::parse().run())
}
