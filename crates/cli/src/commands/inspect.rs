//! `stagefit inspect`: how a file was read.

use std::fmt;

use clap::Args;
use serde::Serialize;

use super::input::Input;
use crate::output::{self, Align, Grid, count, number};
use crate::table::{Column, DecimalMark, Kind, Separator, Table, TimeScale};

const EXAMPLES: &str = "\
Examples:
  stagefit inspect nino34.long.data
  stagefit inspect tides.csv --time-unit days --date-order day-first
  stagefit inspect flows.txt --missing -1 --json";

/// Show how a file is read: its columns, time axis and missing values
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: Input,
}

impl Inspect {
    pub fn run(self) -> anyhow::Result<()> {
        output::print(&Report::new(&self.input.read()?), self.json)
    }
}

#[derive(Serialize)]
struct Report {
    rows: usize,
    columns: Vec<ColumnSummary>,
    first_line: usize,
    last_line: usize,
    header_line: Option<usize>,
    separator: Separator,
    decimal: DecimalMark,
    time: Option<TimeSummary>,
    /// The columns that `--x` and `--y` default to.
    x: Option<String>,
    y: Option<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct ColumnSummary {
    name: String,
    kind: Kind,
    present: usize,
    missing: usize,
    mean: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
    problem: Option<String>,
}

#[derive(Serialize)]
struct TimeSummary {
    column: String,
    #[serde(flatten)]
    scale: TimeScale,
    first: String,
    last: String,
}

impl Report {
    fn new(table: &Table) -> Self {
        let columns: Vec<&Column> = table.columns().iter().collect();
        let format = table.format().expect("the table was read from text");
        let x = table.x(None).ok();
        Self {
            rows: table.rows(),
            columns: columns
                .iter()
                .map(|column| ColumnSummary::new(column, table.rows()))
                .collect(),
            first_line: table.line(0),
            last_line: table.line(table.rows() - 1),
            header_line: format.header,
            separator: format.separator,
            decimal: format.decimal,
            time: table.time().and_then(TimeSummary::new),
            x: x.map(Column::name),
            y: table.y(None, x).ok().map(Column::name),
            notes: table.notes(&columns).iter().map(ToString::to_string).collect(),
        }
    }
}

impl ColumnSummary {
    fn new(column: &Column, rows: usize) -> Self {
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
            problem: column.fault().map(|fault| fault.message(output::FLAGS)),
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

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first_line, last_line, .. } = self;
        write!(f, "{} on lines {first_line} to {last_line}, ", count(self.rows, "row"))?;
        match self.header_line {
            Some(line) => write!(f, "header on line {line}")?,
            None => write!(f, "no header")?,
        }
        write!(f, ", {}-separated", self.separator)?;
        writeln!(
            f,
            "{}",
            if self.decimal == DecimalMark::Comma { ", decimal commas" } else { "" }
        )?;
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
        output::write_list(f, "Notes", &self.notes)?;
        output::write_list(f, "Columns that cannot be used yet", &problems)
    }
}
