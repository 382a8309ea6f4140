//! What every command prints: one report on stdout, as text or JSON, or one error on stderr.

mod descriptor;
mod file;

mod progress;

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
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
    if !json {
        return print_text(report);
    }
    write(|out| {
        serde_json::to_writer_pretty(&mut *out, report)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(out))
    })
}

/// The same for one that is only text.
pub fn print_text(report: &impl Display) -> anyhow::Result<()> {
    write(|out| write!(out, "{report}"))
}

/// The report of a million groups is written as it is made.
fn write(fill: impl FnOnce(&mut BufWriter<Printable>) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, Printable(io::stdout().lock()));
    fill(&mut out).and_then(|()| out.flush()).context("cannot write to standard output")
}

/// Standard output for whole pieces of text, without any character that could steer a terminal.
struct Printable(StdoutLock<'static>);

impl Write for Printable {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.write_all(printable(&String::from_utf8_lossy(text)).as_bytes()).map(|()| text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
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
