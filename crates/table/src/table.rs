//! The table, and the record of how it was read.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::choice::{DecimalMark, Separator};
use crate::column::Column;
use crate::note::Note;
use crate::place::{Place, RowLines};
use crate::scale::TimeScale;

/// Columns of equal length, with a record of how they were read.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    pub(crate) row_lines: RowLines,
    /// The index of the time axis.
    pub(crate) time: Option<usize>,
    /// `None` for arrays.
    pub(crate) format: Option<Format>,
    pub(crate) missing_words: Vec<String>,
    /// The notes that concern every column.
    pub(crate) notes: Vec<Note>,
    /// Whether the first column could number the rows. Finding out takes a pass over them.
    pub(crate) has_row_labels: OnceLock<bool>,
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
}

impl Table {
    /// The number of rows, which is at least one.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns in order, then the time axis if it was joined from several of them.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The time axis, if the table has dates or years.
    pub fn time(&self) -> Option<&Column> {
        self.time.map(|index| &self.columns[index])
    }

    /// The table with its dates on `scale`. It is copied only if they are on another.
    pub fn on_time_scale(&self, scale: TimeScale) -> Cow<'_, Self> {
        let (mut table, convert) = (Cow::Borrowed(self), scale.converter());
        for (index, column) in self.columns.iter().enumerate() {
            let Some(own) = column.scale.filter(|&own| own != scale) else { continue };
            let column = &mut table.to_mut().columns[index];
            column.values.iter_mut().for_each(|value| *value = convert(own.seconds(*value)));
            column.scale = Some(scale);
        }
        table
    }

    /// Where the user can find `row`, which is counted from 0.
    pub fn place(&self, row: usize) -> Place {
        if self.format.is_some() { Place::Line(self.line(row)) } else { Place::Row(row) }
    }

    /// The number in [`place`](Self::place): a file's line from 1, or `row` itself for arrays.
    pub fn line(&self, row: usize) -> usize {
        self.row_lines.line(row)
    }

    /// How the file was laid out, or `None` for arrays.
    pub fn format(&self) -> Option<&Format> {
        self.format.as_ref()
    }

    /// Whether the columns were given names, by a header or with the arrays.
    pub fn has_header(&self) -> bool {
        self.format().is_none_or(|format| format.header.is_some())
    }

    /// The [`Options::missing`](crate::Options::missing) that it was read with.
    pub fn missing_words(&self) -> &[String] {
        &self.missing_words
    }

    /// The judgements made in reading the table, and in reading the `used` columns.
    pub fn notes(&self, used: &[&Column]) -> Vec<Note> {
        self.notes.iter().chain(used.iter().flat_map(|column| &column.notes)).cloned().collect()
    }
}
