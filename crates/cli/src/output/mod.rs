//! What every command prints: one report on stdout, as text or JSON, or one error on stderr.

mod descriptor;
mod file;

mod progress;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;
use stagefit::{Dialect, printable};

pub use file::{Destination, Outputs};
pub use progress::Watch;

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
    let is_closed_pipe =
        |error: &anyhow::Error| match (error.downcast_ref::<io::Error>(), error.downcast_ref()) {
            (Some(io), _) | (_, Some(stagefit::Error::Io(io))) => {
                io.kind() == ErrorKind::BrokenPipe
            }
            _ => false,
        };
    let failure = result.err().filter(|error| !is_closed_pipe(error));
    if let Some(error) = &failure {
        let causes =
            error.chain().map(|cause| match (cause.downcast_ref(), cause.downcast_ref()) {
                (Some(error), _) => stagefit::Error::message(error, FLAGS),
                (_, Some(error)) => stagefit::table::Error::message(error, FLAGS),
                _ => cause.to_string(),
            });
        // If stderr is closed too, the exit status is all that can be said.
        let _ = writeln!(io::stderr(), "error: {}", printable(&Vec::from_iter(causes).join(": ")));
    }
    if progress::was_interrupted() {
        progress::INTERRUPTED.into()
    } else {
        u8::from(failure.is_some()).into()
    }
}
