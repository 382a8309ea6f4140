//! `stagefit predict`: a saved fit on new rows.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use super::input::Input;
use crate::output::{Outputs, printable};
use crate::saved::{Prediction, SavedFit};

const EXAMPLES: &str = "\
Examples:
  stagefit predict fit.json new-rows.csv > predicted.csv
  seq 2025 0.25 2030 | stagefit predict fit.json -

FILE needs the columns that the formula reads. Dates go on the scale of the fit, and `leaky`, `lag`
and `smooth` carry on from the fitted rows.";

const HEADING: &str = "predicted";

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
        let table = self.input.read_with(&saved.reading(&self.input.reading.options())?)?;
        let prediction = saved.predict(&table, self.x.as_deref())?;
        for note in &prediction.notes {
            let _ = writeln!(io::stderr(), "note: {}", printable(note));
        }
        match out {
            Some(out) => out.write(|file| write_csv(&prediction, file)),
            None => write_csv(&prediction, &mut io::stdout().lock())
                .context("cannot write to standard output"),
        }
    }
}

fn write_csv(
    Prediction { columns, values, .. }: &Prediction,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    // The bare error lets a closed pipe be told from a failure.
    let bare = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
    let names = columns.iter().map(|column| heading(&column.name()));
    writer.write_record(names.chain([HEADING.into()])).map_err(bare)?;
    let inputs = columns.iter().map(|column| column.values()).collect::<Result<Vec<_>, _>>()?;
    let mut cells = Vec::new();
    for (row, &predicted) in values.iter().enumerate() {
        cells.clear();
        cells.extend(columns.iter().zip(&inputs).map(|(column, values)| match values[row] {
            value if value.is_nan() => Cell::Missing,
            value if column.holds_dates() => Cell::Date(column.display(value)),
            value => Cell::Number(value),
        }));
        cells.push(if predicted.is_nan() { Cell::Missing } else { Cell::Number(predicted) });
        writer.serialize(&cells).map_err(bare)?;
    }
    Ok(writer.flush()?)
}

#[derive(serde::Serialize)]
#[serde(untagged)]
enum Cell {
    Missing,
    Number(f64),
    Date(String),
}

/// A column's name as text that a spreadsheet will not run, and that differs from [`HEADING`].
fn heading(name: &str) -> String {
    match printable(name) {
        name if name.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{name}"),
        name if name.eq_ignore_ascii_case(HEADING) => format!("{name} (input)"),
        name => name,
    }
}
