//! What every command prints: one report on stdout, as text or JSON, or one error on stderr.

mod descriptor;
mod file;
mod grid;
mod progress;
mod scores;
mod text;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;
use table::Dialect;

pub use file::{Destination, Outputs};
pub use grid::{Align, Grid};
pub use progress::{Bar, cancel_on_interrupt};
pub use scores::ScoreBlock;
pub use text::{count, number, printable, rounded, seconds, significant, write_list};

/// Writes an option as its flag, such as `--date-order day-first`.
pub const FLAGS: Dialect =
    Dialect(|option, value| format!("--{} {value}", option.replace('_', "-")).trim_end().into());

/// Writes `report` to stdout. Its text ends with a line break.
pub fn print(report: &(impl Display + Serialize), json: bool) -> anyhow::Result<()> {
    let text = if json { serde_json::to_string_pretty(report)? + "\n" } else { report.to_string() };
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(printable(&text).as_bytes()).and_then(|()| stdout.flush());
    written.context("cannot write to standard output")
}

/// Prints a command's error, if any, and gives its exit status.
///
/// A closed pipe means that the reader has all that it wants, so that is a success.
pub fn finish(result: anyhow::Result<()>) -> ExitCode {
    let is_closed_pipe = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
    };
    match result {
        Err(error) if !is_closed_pipe(&error) => {
            let causes = error.chain().map(|cause| match cause.downcast_ref::<table::Error>() {
                Some(cause) => cause.message(FLAGS),
                None => cause.to_string(),
            });
            let message = Vec::from_iter(causes).join(": ");
            // If stderr is closed too, the exit status is all that can be said.
            let _ = writeln!(io::stderr(), "error: {}", printable(&message));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
