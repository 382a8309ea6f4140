//! Where a row came from, for messages.

use std::fmt;

use serde::Serialize;

/// Where the user can find a row. It displays as `line 5` or `row 3`, and serializes as
/// `{"line": 5}` or `{"row": 3}`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// A line of a file, counted from 1.
    Line(usize),
    /// An index into arrays, counted from 0.
    Row(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

/// Maps rows to lines of the file.
#[derive(Clone, Debug)]
pub struct RowLines {
    /// The first row and line of each run of rows on consecutive lines.
    pub runs: Vec<(usize, usize)>,
    pub rows_per_line: usize,
}

impl RowLines {
    pub fn new() -> Self {
        Self { runs: Vec::new(), rows_per_line: 1 }
    }

    pub fn line(&self, row: usize) -> usize {
        let row = row / self.rows_per_line;
        let (first_row, first_line) = self.runs[self.runs.partition_point(|run| run.0 <= row) - 1];
        first_line + row - first_row
    }

    #[inline]
    pub fn push(&mut self, row: usize, line: usize) {
        if self.runs.last().is_none_or(|run| line != run.1 + row - run.0) {
            self.runs.push((row, line));
        }
    }
}
