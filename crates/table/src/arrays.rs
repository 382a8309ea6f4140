//! Makes a table from arrays.

use std::collections::HashSet;
use std::sync::OnceLock;

use crate::column::Column;
use crate::error::Error;
use crate::kind::Kind;
use crate::labels::Cells;
use crate::place::{Place, RowLines};
use crate::table::Table;

impl Table {
    /// A table of named arrays, in which NaN is a missing value.
    ///
    /// The numbers are taken exactly as given: none is a fill value, a total or a date. The arrays
    /// must be of one length, not empty, free of infinities, and have different names.
    pub fn from_columns(
        arrays: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<f64>>)>,
    ) -> Result<Self, Error> {
        let columns =
            Vec::from_iter(arrays.into_iter().zip(1..).map(|((name, values), number)| {
                Column::new(name.into(), number, Kind::Number, values.into())
            }));
        let rows = columns.first().map_or(0, |first| first.values.len());
        let mut names = HashSet::new();
        for column in &columns {
            let (name, found) = (column.name(), column.values.len());
            if found != rows {
                return Err(Error::Length { name, found, expected: rows });
            }
            if let Some(row) = column.values.iter().position(|value| value.is_infinite()) {
                return Err(Error::Infinite { name, place: Place::Row(row) });
            }
            if let Some(name) = names.replace(name) {
                return Err(Error::RepeatedName { name });
            }
        }
        if rows == 0 {
            return Err(Error::NoValues);
        }
        let mut row_lines = RowLines::new();
        row_lines.push(0, 0);
        let (missing_words, notes) = (Vec::new(), Vec::new());
        let has_row_labels = OnceLock::new();
        Ok(Self {
            columns,
            rows,
            row_lines,
            time: None,
            format: None,
            missing_words,
            notes,
            has_row_labels,
        })
    }

    /// The table with one more column, of text, in which an empty text is a missing value.
    pub fn with_text(
        mut self,
        name: impl Into<String>,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        let (name, mut cells, mut found) = (name.into(), Cells::default(), 0);
        for text in texts {
            cells.push(text.as_ref().as_bytes());
            found += 1;
        }
        if found != self.rows {
            return Err(Error::Length { name, found, expected: self.rows });
        } else if self.named(&name)?.is_some() {
            return Err(Error::RepeatedName { name });
        }
        self.columns.push(Column::of_text(name, self.columns.len() + 1, cells));
        Ok(self)
    }
}
