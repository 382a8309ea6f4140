//! Streams the rows into columns, and tells them from the notes and totals below.

mod builder;
mod parallel;
mod totals;

use std::io::Read;

use super::error::excerpt;
use super::layout::{Head, HeadLine, Layout};
use super::text::{Blocks, Fields, Line, Lines, Splitter};
use super::{DecimalMark, Error, Format, Kind, Options, Separator, Table, cell};
use builder::ColumnBuilder;

const SUMMARY_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

/// The most fields that a row may leave off. It keeps memory in proportion to the input.
const MAX_OMITTED: usize = 32;

pub fn read(
    head: &Head,
    blocks: &mut Blocks<impl Read>,
    layout: &Layout,
    options: &Options,
) -> Result<Table, Error> {
    let new_column = |&kind: &Kind| ColumnBuilder::new(kind, layout.decimal, options);
    let columns = layout.kinds.iter().map(new_column).collect();
    let mut body = Body::new(layout, options, columns, head.next_line);
    let mut splitter = Splitter::new(layout.separator);
    for line in head.lines[layout.first_row..].iter().map(HeadLine::line) {
        body.take(line, splitter.split(line.text))?;
    }
    body.take_block(&head.rest)?;
    body.take_blocks(blocks)?;
    match head.lines.last().map(HeadLine::line) {
        Some(Line { number, text }) if body.rows == 0 => {
            Err(Error::NoRows { line: number, text: excerpt(text) })
        }
        _ => Ok(body.finish()),
    }
}

/// Maps rows to lines of the file.
#[derive(Debug)]
pub struct RowLines {
    /// The first row and line of each run of rows on consecutive lines.
    runs: Vec<(usize, usize)>,
    pub rows_per_line: usize,
}

impl RowLines {
    pub fn line(&self, row: usize) -> usize {
        let row = row / self.rows_per_line;
        let (first_row, first_line) = self.runs[self.runs.partition_point(|run| run.0 <= row) - 1];
        first_line + row - first_row
    }

    fn push(&mut self, row: usize, line: usize) {
        if self.runs.last().is_none_or(|run| line - run.1 != row - run.0) {
            self.runs.push((row, line));
        }
    }
}

struct Body<'a> {
    layout: &'a Layout,
    options: &'a Options,
    columns: Vec<ColumnBuilder<'a>>,
    rows: usize,
    next_line: usize,
    row_lines: RowLines,
    trailer: Option<Trailer>,
    /// The error for a short row that is allowed only if it is the last.
    short_row: Option<Error>,
}

/// Lines that are not data. They are an error if rows follow.
struct Trailer {
    first: usize,
    last: usize,
    text: String,
}

impl<'a> Body<'a> {
    fn new(
        layout: &'a Layout,
        options: &'a Options,
        columns: Vec<ColumnBuilder<'a>>,
        next_line: usize,
    ) -> Self {
        let row_lines = RowLines { runs: Vec::new(), rows_per_line: 1 };
        Self {
            layout,
            options,
            columns,
            rows: 0,
            next_line,
            row_lines,
            trailer: None,
            short_row: None,
        }
    }

    fn take_block(&mut self, block: &[u8]) -> Result<(), Error> {
        let mut splitter = Splitter::new(self.layout.separator);
        let mut lines = Lines { rest: block, number: self.next_line };
        while let Some(line) = lines.next()? {
            if line.comment().is_none() && !line.is_blank() {
                self.take(line, splitter.split(line.text))?;
            }
        }
        self.next_line = lines.number;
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
            (column.kind().is_value() || column.kind() == Kind::Month)
                && !text.last().is_some_and(u8::is_ascii_digit)
                && self.kind(text) == Kind::Text
                && !String::from_utf8_lossy(text).contains(char::is_numeric)
                && fast_float2::parse::<f64, _>(text).is_err()
        };
        let Some(first) = cells().next() else { return false };
        let label = first.0.strip_suffix(b":").unwrap_or(first.0);
        let mut values = cells().filter(|(_, column)| column.kind().is_value()).peekable();
        is_label(first)
            || SUMMARY_LABELS.iter().any(|word| label.eq_ignore_ascii_case(word.as_bytes()))
            || !first.1.kind().is_value() && values.peek().is_some() && values.all(is_label)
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

    fn finish(self) -> Table {
        let builders = self.columns.into_iter().zip(&self.layout.headings).zip(1..);
        let mut columns: Vec<_> =
            builders.map(|((column, heading), number)| column.finish(heading, number)).collect();
        // Separators at the ends of the lines do not make columns.
        while columns.pop_if(|c| c.heading.is_empty() && c.kind == Kind::Empty).is_some() {}
        let format = Format {
            separator: self.layout.separator,
            decimal: self.layout.decimal.unwrap_or(DecimalMark::Point),
            header: self.layout.header_line,
            trailer: self.trailer.map(|trailer| trailer.first..=trailer.last),
            year_by_month: false,
        };
        let mut table =
            Table { columns, rows: self.rows, row_lines: self.row_lines, time: None, format };
        totals::drop_unlabelled(&mut table);
        table
    }
}

pub fn width_error(line: Line, found: usize, expected: usize, separator: Separator) -> Error {
    let advice = match separator {
        Separator::Space => {
            "fixed-width columns with blanks cannot be split at spaces, so give every row one entry for each column, with NA for no value"
        }
        Separator::Comma if found > expected => {
            "a comma inside a number or text needs quotes around the field"
        }
        _ => "give every row one field for each column, left empty for no value",
    };
    Error::Width { line: line.number, found, expected, text: excerpt(line.text), advice }
}
