//! A fit's values on the rows of a table.

use std::borrow::Cow;
use std::io::{self, Write};

use table::{Column, Table};

use crate::advice::{Note, Remarks};
use crate::error::Result;
use crate::text::printable;

const HEADING: &str = "predicted";

/// A fit's values on the rows of a table.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Prediction<'a> {
    /// One value for each row, in the table's order. It is NaN where the model has none.
    pub values: Vec<f64>,
    /// What to know about the values.
    pub notes: Remarks<Note>,
    #[serde(skip)]
    pub(super) table: Cow<'a, Table>,
    /// The numbers of the columns that the formula names, and of the time axis, ascending.
    #[serde(skip)]
    pub(super) columns: Vec<usize>,
}

impl Prediction<'_> {
    /// Writes the time, the formula's columns and the values as CSV.
    pub fn write_csv(&self, out: impl Write) -> Result<()> {
        // The bare error lets a closed pipe be told from a failure.
        let bare = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        };
        let columns =
            Vec::from_iter(self.columns.iter().map(|number| &self.table.columns()[number - 1]));
        let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        let names = columns.iter().map(|column| heading(&column.name()));
        writer.write_record(names.chain([HEADING.into()])).map_err(bare)?;
        let mut cells = Vec::new();
        for (row, &predicted) in self.values.iter().enumerate() {
            cells.clear();
            for column in &columns {
                cells.push(Cell::of(column, row)?);
            }
            cells.push(if predicted.is_nan() { Cell::Missing } else { Cell::Number(predicted) });
            writer.serialize(&cells).map_err(bare)?;
        }
        Ok(writer.flush()?)
    }
}

impl std::fmt::Display for Prediction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut csv = Vec::new();
        self.write_csv(&mut csv).map_err(|_| std::fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(&csv))
    }
}

#[derive(serde::Serialize)]
#[serde(untagged)]
enum Cell {
    Missing,
    Number(f64),
    Text(String),
}

impl Cell {
    fn of(column: &Column, row: usize) -> Result<Self> {
        if let Some(labels) = column.labels() {
            return Ok(labels.get(row).map_or(Self::Missing, |text| Self::Text(inert(text))));
        }
        Ok(match column.values()?[row] {
            value if value.is_nan() => Self::Missing,
            value if column.holds_dates() => Self::Text(column.display(value)),
            value => Self::Number(value),
        })
    }
}

/// Text that a spreadsheet will not run.
fn inert(text: &str) -> String {
    match printable(text) {
        text if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
        text => text,
    }
}

/// A column's name as such text, which differs from [`HEADING`].
fn heading(name: &str) -> String {
    match inert(name) {
        name if name.eq_ignore_ascii_case(HEADING) => format!("{name} (input)"),
        name => name,
    }
}
