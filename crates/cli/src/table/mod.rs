//! Reads a table from text, as agencies publish it and as people save or type it.
//!
//! One pass goes through these steps:
//!
//! 1. `text` cuts the input into lines and the lines into fields.
//! 2. `layout` looks at the first lines for the separator, the header and the columns' kinds.
//! 3. `body` streams the rows into columns, reading each cell with `cell`.
//! 4. `time` unfolds year-by-month tables and finds the time axis; `sentinel` finds fill values.
//!
//! A fault in the table's shape fails the read. A fault in one column is kept with that column,
//! and is an error only for a caller who asks for its values.
//!
//! ```
//! use stagefit::table::{Options, Table};
//!
//! let table = Table::read("Month;Flow\n2020-01;1,5\n2020-02;NA\n".as_bytes(), &Options::default())?;
//! assert_eq!(table.column("flow")?.values()?[0], 1.5);
//! assert_eq!(table.x(None)?.name(), "Month");
//! # Ok::<(), stagefit::table::Error>(())
//! ```

mod body;
mod cell;
mod column;
mod error;
mod layout;
mod lookup;
mod options;
mod sentinel;
mod text;
mod time;

use std::io::Read;
use std::ops::RangeInclusive;

pub use column::{Column, Kind};
pub use error::{Error, Fault};
pub use options::{DateOrder, DecimalMark, Options, Separator};
pub(crate) use time::median_step;
pub use time::{TimeScale, TimeUnit};

use body::RowLines;
use layout::{Head, Layout};
use text::Blocks;

/// The longest line, in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The most columns in a table.
pub const MAX_COLUMNS: usize = 10_000;
/// The most cells in a table. Each takes eight bytes.
pub const MAX_CELLS: usize = 1_000_000_000;

/// Columns of equal length, with a record of how they were read.
#[derive(Debug)]
pub struct Table {
    columns: Vec<Column>,
    rows: usize,
    row_lines: RowLines,
    time: Option<usize>,
    format: Format,
}

/// How a file was laid out.
#[derive(Debug, Clone)]
pub struct Format {
    /// What stands between fields.
    pub separator: Separator,
    /// What stands before a number's fraction.
    pub decimal: DecimalMark,
    /// The line that names the columns.
    pub header: Option<usize>,
    /// Lines below the rows that are not data, such as totals and notes.
    pub trailer: Option<RangeInclusive<usize>>,
    /// Whether each line held a year's twelve months, and became twelve rows.
    pub year_by_month: bool,
}

impl Table {
    /// Reads UTF-8 text, or UTF-16 with a byte-order mark. Long input is read on rayon's threads.
    pub fn read(input: impl Read, options: &Options) -> Result<Self, Error> {
        let mut blocks = Blocks::new(input);
        let head = Head::read(&mut blocks, options)?;
        let layout = Layout::detect(&head.lines, options)?;
        let mut table = body::read(&head, &mut blocks, &layout, options)?;
        time::unfold_months(&mut table);
        for column in &mut table.columns {
            sentinel::mark_missing(column, options, &table.row_lines);
        }
        time::find_axis(&mut table, options);
        Ok(table)
    }

    /// The number of rows, which is at least one.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The file's columns in order, then the time axis if it was joined from several of them.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The time axis, if the table has one.
    pub fn time(&self) -> Option<&Column> {
        self.time.map(|index| &self.columns[index])
    }

    /// The line of the file, counted from 1, that holds `row`, counted from 0.
    pub fn line(&self, row: usize) -> usize {
        self.row_lines.line(row)
    }

    /// How the file was laid out.
    pub fn format(&self) -> &Format {
        &self.format
    }
}
