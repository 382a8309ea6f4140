//! Takes lines one by one, and tells the rows from comments and from the notes below them.

use super::builder::ColumnBuilder;
use super::comments::{Comment, Purpose};
use crate::cell;
use crate::choice::Separator;
use crate::error::{Error, excerpt};
use crate::kind::Kind;
use crate::layout::{Layout, width_error};
use crate::options::Options;
use crate::place::RowLines;
use crate::text::{Fields, Line, Lines, Splitter};

const SUMMARY_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

/// The most fields that a row may leave off. It keeps memory in proportion to the input.
const MAX_OMITTED: usize = 32;

pub struct Body<'a> {
    pub layout: &'a Layout,
    pub options: &'a Options,
    pub columns: Vec<ColumnBuilder<'a>>,
    pub rows: usize,
    pub next_line: usize,
    pub row_lines: RowLines,
    pub comments: Vec<Comment>,
    pub trailer: Option<Trailer>,
    /// The error for a short row that is allowed only if it is the last.
    pub short_row: Option<Error>,
}

/// Lines that are not data. They are an error if rows follow.
pub struct Trailer {
    pub first: usize,
    pub last: usize,
    text: String,
}

impl<'a> Body<'a> {
    pub fn new(layout: &'a Layout, options: &'a Options, columns: Vec<ColumnBuilder<'a>>) -> Self {
        Self {
            layout,
            options,
            columns,
            rows: 0,
            next_line: 0,
            row_lines: RowLines::new(),
            comments: Vec::new(),
            trailer: None,
            short_row: None,
        }
    }

    pub fn take_block(&mut self, block: &[u8]) -> Result<(), Error> {
        let mut splitter = Splitter::new(self.layout.separator);
        let mut lines = Lines { rest: block, number: self.next_line };
        while let Some(line) = lines.next()? {
            if line.comment().is_none() && !line.is_blank() {
                self.take(line, splitter.split(line.text))?;
            } else {
                self.take_comment_or_blank(line, &mut splitter)?;
            }
        }
        self.next_line = lines.number;
        Ok(())
    }

    /// Most such lines are passed over, but a few are rows.
    #[cold]
    fn take_comment_or_blank(&mut self, line: Line, splitter: &mut Splitter) -> Result<(), Error> {
        let Some(comment) = line.comment() else {
            // With one column, CSV writers put `""` for a missing value, lest it be a blank line.
            let is_lone = self.layout.kinds[1..].iter().all(|&kind| kind == Kind::Empty);
            if is_lone && line.text.contains(&b'"') && self.trailer.is_none() {
                self.push_row(line, splitter.split(b""))?;
            }
            return Ok(());
        };
        let purpose = Purpose::of(line, comment, self.layout, self.options, splitter);
        self.comments.push(Comment { line: line.number, row: self.rows, purpose });
        if purpose == Purpose::LabelledRow {
            self.take(line, splitter.split(line.text))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn take(&mut self, line: Line, fields: Fields) -> Result<(), Error> {
        if fields.len() != self.columns.len() {
            self.take_other_width(line, fields)
        } else if fields.get(0).last().is_some_and(u8::is_ascii_digit) || !self.is_note(fields) {
            self.push_row(line, fields)
        } else {
            self.push_note(line);
            Ok(())
        }
    }

    /// Whether a line of the table's width is a total, a note or another header.
    fn is_note(&self, fields: Fields) -> bool {
        let cells = || fields.iter().zip(&self.columns).filter(|(text, _)| !text.is_empty());
        let is_label = |(text, column): (&[u8], &ColumnBuilder)| {
            (column.holds_values() || column.kind() == Kind::Month)
                && !text.last().is_some_and(u8::is_ascii_digit)
                && self.kind(text) == Kind::Text
                && !String::from_utf8_lossy(text).contains(char::is_numeric)
                && fast_float2::parse::<f64, _>(text).is_err()
        };
        let Some(first) = cells().next() else { return false };
        let label = first.0.strip_suffix(b":").unwrap_or(first.0);
        let mut values = cells().filter(|(_, column)| column.holds_values()).peekable();
        is_label(first)
            || SUMMARY_LABELS.iter().any(|word| label.eq_ignore_ascii_case(word.as_bytes()))
            || !first.1.holds_values() && values.peek().is_some() && values.all(is_label)
    }

    fn take_other_width(&mut self, line: Line, fields: Fields) -> Result<(), Error> {
        let (found, width) = (fields.filled_len(), self.columns.len());
        let separator = self.layout.separator;
        let fitting = || {
            let cells = fields.iter().zip(&self.columns);
            cells.filter(|(text, c)| c.kind().is_value() && self.kind(text) == c.kind()).count()
        };
        // A row may have spare separators, or stop short of columns that hold no numbers.
        let lacks_nothing = width <= fields.len() + MAX_OMITTED
            && self.columns.iter().skip(fields.len()).all(|c| !c.kind().is_value());
        if found <= width && lacks_nothing && (separator != Separator::Space || fitting() > 0) {
            if self.is_note(fields) {
                self.push_note(line);
                return Ok(());
            }
            return self.push_row(line, fields);
        }
        if separator == Separator::Space && found < width {
            // In fixed columns, a wide negative number touches the one before it.
            let parted = String::from_utf8_lossy(line.text).replace('-', " -");
            let mut splitter = Splitter::new(separator);
            let parted = splitter.split(parted.as_bytes());
            if parted.len() == width && parted.iter().all(|text| self.kind(text) == Kind::Number) {
                return self.push_row(line, parted);
            }
        }
        let values = fields.iter().filter(|text| self.kind(text).is_value()).count();
        let starts_as_row = self.kind(fields.get(0)) == self.columns[0].kind();
        let is_row = match separator {
            _ if found < 2 || values == 0 => false,
            Separator::Space => values * 2 > found || starts_as_row && fitting() > 1,
            _ => values > 1 || starts_as_row,
        };
        if !is_row || self.is_note(fields) {
            self.push_note(line);
            return Ok(());
        }
        let error = width_error(line, fields.len(), width, separator);
        // The last line of a table of years by months stops at the present month.
        let starts_with_year = matches!(fields.get(0), [b'1' | b'2', _, _, b'0'..=b'9']);
        if width == 13 && found < width && starts_with_year {
            self.push_row(line, fields)?;
            self.short_row = Some(error);
            return Ok(());
        }
        Err(self.interruption().unwrap_or(error))
    }

    #[inline(always)]
    fn push_row(&mut self, line: Line, fields: Fields) -> Result<(), Error> {
        if (self.trailer.is_some() || self.short_row.is_some())
            && let Some(error) = self.interruption()
        {
            return Err(error);
        }

        for (index, column) in self.columns.iter_mut().enumerate() {
            column.push(fields.get(index), line.number);
        }
        self.row_lines.push(self.rows, line.number);
        self.rows += 1;
        Ok(())
    }

    fn push_note(&mut self, line: Line) {
        let new = || Trailer { first: line.number, last: 0, text: excerpt(line.text) };
        self.trailer.get_or_insert_with(new).last = line.number;
    }

    /// The error for finding a row after what seemed to be the table's end.
    fn interruption(&mut self) -> Option<Error> {
        let note = |Trailer { first, text, .. }| Error::Interrupted { line: first, text };
        self.short_row.take().or_else(|| self.trailer.take().map(note))
    }

    fn kind(&self, text: &[u8]) -> Kind {
        cell::kind(text, &self.options.missing)
    }
}
