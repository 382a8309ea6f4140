//! A fit's values on the rows of a table.

use std::borrow::Cow;
use std::io::Write;

use table::{Column, Table};

use crate::advice::{Note, Remarks};
use crate::error::Result;
use crate::text::{bare, inert};

const HEADING: &str = "predicted";

/// A fit's values on the rows of a table.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Prediction<'a> {
    /// One value for each row, in the table's order. It is NaN where the model has none.
    pub values: Vec<f64>,
    /// The interval for each value, if intervals were asked for.
    pub interval: Option<Band>,
    /// The interval for a new observation on each row.
    pub prediction_interval: Option<Band>,
    /// The column that the values are of, if they were solved for and not predicted.
    pub solved: Option<String>,
    /// What to know about the values.
    pub notes: Remarks<Note>,
    #[serde(skip)]
    pub(super) table: Cow<'a, Table>,
    /// The numbers of the columns that the formula names, and of the time axis, ascending.
    #[serde(skip)]
    pub(super) columns: Vec<usize>,
    /// Those among them that name groups.
    #[serde(skip)]
    pub(super) labels: Vec<usize>,
}

/// An interval on each row. An end is NaN where there is none, and infinite where it is open.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Band {
    /// The lower ends.
    pub lower: Vec<f64>,
    /// The upper ends.
    pub upper: Vec<f64>,
}

impl Band {
    pub(super) fn missing(rows: usize) -> Self {
        Self { lower: vec![f64::NAN; rows], upper: vec![f64::NAN; rows] }
    }
}

impl Prediction<'_> {
    /// Each result's heading and values.
    fn results(&self) -> Vec<(String, &[f64])> {
        let mut results =
            vec![(self.solved.as_deref().map_or(HEADING.into(), inert), &self.values[..])];
        for (prefix, band) in [("", &self.interval), ("prediction_", &self.prediction_interval)] {
            let Some(Band { lower, upper }) = band else { continue };
            results.extend([
                (format!("{prefix}lower"), &lower[..]),
                (format!("{prefix}upper"), upper),
            ]);
        }
        results
    }

    /// Writes the time, the formula's columns, the values and any intervals as CSV.
    pub fn write_csv(&self, out: impl Write) -> Result<()> {
        let columns =
            Vec::from_iter(self.columns.iter().map(|number| &self.table.columns()[number - 1]));
        let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        let results = self.results();
        let names = columns.iter().map(|column| match inert(&column.name()) {
            name if results.iter().any(|own| name.eq_ignore_ascii_case(&own.0)) => {
                format!("{name} (input)")
            }
            name => name,
        });
        writer.write_record(names.chain(results.iter().map(|own| own.0.clone()))).map_err(bare)?;
        let mut cells = Vec::new();
        for row in 0..self.values.len() {
            cells.clear();
            for column in &columns {
                cells.push(Cell::of(column, row, self.labels.contains(&column.number()))?);
            }
            cells.extend(results.iter().map(|(_, values)| match values[row] {
                value if value.is_nan() => Cell::Missing,
                value => Cell::Number(value),
            }));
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
    fn of(column: &Column, row: usize, is_label: bool) -> Result<Self> {
        if let Some(labels) = if is_label { Some(column.categories()?) } else { column.labels() } {
            return Ok(labels.get(row).map_or(Self::Missing, |text| Self::Text(inert(text))));
        }
        Ok(match column.values()?[row] {
            value if value.is_nan() => Self::Missing,
            value if column.holds_dates() => Self::Text(column.display(value)),
            value => Self::Number(value),
        })
    }
}
