//! How a table was read.

use std::fmt;

use serde::Serialize;
use table::{Column, DecimalMark, Dialect, Kind, Separator, Table, TimeScale};

use crate::advice::{Note, Remarks};
use crate::text::{self, Align, Grid, count, number};

/// Describes a table's columns, time axis and missing values. `dialect` writes the options that
/// would settle a column's problem.
pub fn inspect(table: &Table, dialect: Dialect) -> Inspection {
    let (columns, format, x) =
        (Vec::from_iter(table.columns()), table.format(), table.x(None).ok());
    Inspection {
        rows: table.rows(),
        columns: columns
            .iter()
            .map(|column| ColumnSummary::new(column, table.rows(), dialect))
            .collect(),
        first_line: format.map(|_| table.line(0)),
        last_line: format.map(|_| table.line(table.rows() - 1)),
        header_line: format.and_then(|format| format.header),
        separator: format.map(|format| format.separator),
        decimal: format.map(|format| format.decimal),
        time: table.time().and_then(TimeSummary::new),
        x: x.map(Column::name),
        y: table.y(None, x).ok().map(Column::name),
        notes: Remarks::notes(table.notes(&columns), dialect),
    }
}

/// The result of [`inspect()`]. Its fields are the keys of its JSON. Arrays have no lines or marks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Inspection {
    pub rows: usize,
    pub columns: Vec<ColumnSummary>,
    pub first_line: Option<usize>,
    pub last_line: Option<usize>,
    pub header_line: Option<usize>,
    pub separator: Option<Separator>,
    pub decimal: Option<DecimalMark>,
    pub time: Option<TimeSummary>,
    /// The column that `x` stands for by default.
    pub x: Option<String>,
    /// The same for `y`.
    pub y: Option<String>,
    pub notes: Remarks<Note>,
}

/// One column's values, in brief.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub struct ColumnSummary {
    pub name: String,
    pub kind: Kind,
    pub present: usize,
    pub missing: usize,
    pub mean: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Why its values cannot be used.
    pub problem: Option<String>,
}

/// The time axis, with its first and last date.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub struct TimeSummary {
    pub column: String,
    #[serde(flatten)]
    pub scale: TimeScale,
    pub first: String,
    pub last: String,
}

impl ColumnSummary {
    fn new(column: &Column, rows: usize, dialect: Dialect) -> Self {
        let present = rows - column.missing();
        let values = column.values().ok().filter(|_| present > 0);
        let range = values.and(column.range());
        // Scaling by a power of two is exact, and keeps the sum in range.
        let mean = |values: &[f64]| {
            let scale = present.next_power_of_two() as f64;
            let sum: f64 = values.iter().filter(|v| !v.is_nan()).map(|value| value / scale).sum();
            sum / present as f64 * scale
        };
        Self {
            name: column.name(),
            kind: column.kind(),
            present,
            missing: column.missing(),
            mean: values.map(mean),
            min: range.map(|(min, _)| min),
            max: range.map(|(_, max)| max),
            problem: column.fault().map(|fault| fault.message(dialect)),
        }
    }
}

impl TimeSummary {
    fn new(column: &Column) -> Option<Self> {
        let (first, last) = column.values().ok().and(column.range())?;
        Some(Self {
            column: column.name(),
            scale: column.time_scale()?,
            first: column.display(first),
            last: column.display(last),
        })
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", count(self.rows, "row"))?;
        if let (Some(first), Some(last), Some(separator)) =
            (self.first_line, self.last_line, self.separator)
        {
            let header = self
                .header_line
                .map_or("no header".into(), |line| format!("header on line {line}"));
            let commas =
                if self.decimal == Some(DecimalMark::Comma) { ", decimal commas" } else { "" };
            write!(f, " on lines {first} to {last}, {header}, {separator}-separated{commas}")?;
        }
        writeln!(f)?;
        if let Some(TimeSummary { column, scale, first, last }) = &self.time {
            writeln!(f, "Time: `{column}`, {first} to {last}, in {scale}")?;
        }
        let default =
            |name: &Option<String>| name.as_ref().map_or("none".into(), |n| format!("`{n}`"));
        writeln!(f, "Default x: {}; default y: {}\n", default(&self.x), default(&self.y))?;

        use Align::{Left, Right};
        let mut grid = Grid::new([Right, Left, Left, Right, Right, Right, Right, Right]);
        grid.row(["#", "name", "kind", "present", "missing", "mean", "min", "max"]);
        for (column, place) in self.columns.iter().zip(1..) {
            let labels = [place.to_string(), column.name.clone(), column.kind.name().into()];
            let counts = [column.present, column.missing].map(|count| count.to_string());
            let figures =
                [column.mean, column.min, column.max].map(|v| v.map_or("".into(), number));
            grid.row(labels.into_iter().chain(counts).chain(figures));
        }
        write!(f, "{grid}")?;

        // Text is no problem until a command asks for its numbers.
        let not_text = self.columns.iter().filter(|column| column.kind != Kind::Text);
        let problems: Vec<String> = not_text
            .filter_map(|column| Some(format!("`{}`: {}", column.name, column.problem.as_ref()?)))
            .collect();
        self.notes.write(f, "Notes")?;
        text::write_list(f, "Columns that cannot be used yet", &problems)
    }
}
