//! Makes a table from arrays.

use std::collections::HashSet;

use crate::column::Column;
use crate::error::Error;
use crate::kind::Kind;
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
        Ok(Self { columns, rows, row_lines, time: None, format: None, missing_words, notes })
    }
}
