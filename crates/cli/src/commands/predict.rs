//! `stagefit predict`: a saved fit on new rows.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use stagefit::{SavedFit, printable};

use crate::flags::{Input, level};
use crate::output::Outputs;

const EXAMPLES: &str = "\
Examples:
  stagefit predict fit.json new-rows.csv > predicted.csv
  seq 2025 0.25 2030 | stagefit predict fit.json - --intervals
  stagefit predict standards.json unknowns.csv --solve conc

FILE needs the columns that the formula reads. Dates go on the scale of the fit, and a formula that
runs along the rows carries on from the fitted ones.";

/// Apply a saved fit to the rows of a table, and write CSV
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Predict {
    /// A fit saved by `stagefit fit --out`
    #[arg(value_name = "FIT.json")]
    fit: PathBuf,

    /// The column that `x` stands for [default: the one of the same name, or the time axis]
    #[arg(long, value_name = "COL")]
    x: Option<String>,

    /// Add intervals for the curve (lower, upper) and for a new observation (prediction_lower,
    /// prediction_upper)
    #[arg(long)]
    intervals: bool,

    /// Find this input from the observed response, with its interval
    #[arg(long, value_name = "COL")]
    solve: Option<String>,

    /// The share of intervals that should hold the truth; implies --intervals [default: the fit's]
    #[arg(long, value_name = "SHARE", value_parser = level)]
    level: Option<f64>,

    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    input: Input,
}

impl Predict {
    pub fn run(self) -> anyhow::Result<()> {
        let out = Outputs::beside([&*self.fit, &*self.input.file]).file(self.out.as_deref())?;
        let saved = File::open(&self.fit).map_err(Into::into).and_then(SavedFit::read);
        let saved = saved.with_context(|| format!("cannot read {}", self.fit.display()))?;
        let table = self.input.read_with(&saved.reading(&self.input.options())?)?;
        let (x, level) = (self.x.as_deref(), self.level);
        let prediction = match &self.solve {
            Some(column) => saved.solve(&table, column, x, level),
            None if self.intervals || level.is_some() => saved.bands(&table, x, level),
            None => saved.predict(&table, x),
        }?;
        for note in prediction.notes.messages() {
            let _ = writeln!(io::stderr(), "note: {}", printable(&note));
        }
        match out {
            Some(out) => out.write(|file| Ok(prediction.write_csv(file)?)),
            None => {
                prediction.write_csv(io::stdout().lock()).context("cannot write to standard output")
            }
        }
    }
}
