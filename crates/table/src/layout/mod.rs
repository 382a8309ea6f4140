//! Works out a table's layout from its first lines.
//!
//! Each separator is tried in turn. The one that puts the most text into numbers and dates, in
//! rows of one width under a header of that width, is the file's.

mod head;
mod header;
mod numbered;
mod sample;
mod width;

pub use head::Head;
pub use width::width_error;

use crate::cell::number;
use crate::choice::{DecimalMark, Separator};
use crate::error::{Error, excerpt};
use crate::kind::Kind;
use crate::limits::MAX_COLUMNS;
use crate::options::Options;
use head::HeadLine;
use header::Header;
use sample::Sample;

/// How to read the rows.
pub struct Layout {
    pub separator: Separator,
    /// `None` if no number has shown it.
    pub decimal: Option<DecimalMark>,
    pub header_line: Option<usize>,
    /// The line below any titles, header and units.
    pub first_line: usize,
    pub headings: Vec<String>,
    pub kinds: Vec<Kind>,
}

impl Layout {
    pub fn detect(head: &Head, options: &Options) -> Result<Self, Error> {
        match Self::of_lines(&head.lines, options) {
            // Every row may have a label such as `#2`.
            Err(Error::NoRows { .. }) if !head.labelled.is_empty() => {
                let mut lines = [&head.lines[..], &head.labelled].concat();
                lines.sort_by_key(|line| line.number);
                Self::of_lines(&lines, options)
            }
            layout => layout,
        }
    }

    fn of_lines(head: &[HeadLine], options: &Options) -> Result<Self, Error> {
        let last = head.last().ok_or(Error::Empty)?;
        let is_possible = |&&separator: &&Separator| match options.separator {
            Some(given) => separator == given,
            None if separator == Separator::Space => true,
            None => head.iter().any(|line| line.text.contains(&separator.byte())),
        };
        let mut best: Option<(usize, Sample, Header)> = None;
        for &separator in Separator::ALL.iter().filter(is_possible) {
            let Some(sample) = Sample::new(head, separator, options) else { continue };
            if best.is_some() && sample.leaves_lines_unsplit() {
                continue;
            }
            let header = Header::find(&sample, options);
            // A header's word counts for much: text such as `Site 12 north` also splits at spaces.
            let score = sample.value_bytes() * if header.fits(&sample) { 4 } else { 1 };
            if best.as_ref().is_none_or(|(best, ..)| score > *best) {
                best = Some((score, sample, header));
            }
        }
        let no_rows = || Error::NoRows { line: last.number, text: excerpt(&last.text) };
        let (_, sample, header) = best.ok_or_else(no_rows)?;
        header.check(&sample)?;
        if header.line.is_none() && options.header.is_none() {
            numbered::check(&sample, header.first_row)?;
        }

        let Header { line: header_line, first_row, mut headings } = header;
        let width = sample.kinds.len().max(headings.len());
        if width > MAX_COLUMNS {
            return Err(Error::TooManyColumns { line: head[sample.first_clean].number });
        }
        let decimal = match options.decimal {
            None => decimal_mark(&sample, first_row)?,
            given => given,
        };
        let above = head[..first_row].last().map(|line| line.number).max(header_line);
        let first_line = above.map_or(1, |line| line + 1);
        let mut kinds = sample.kinds;
        kinds.resize(width, Kind::Empty);
        headings.resize(width, String::new());
        Ok(Self { separator: sample.separator, decimal, header_line, first_line, headings, kinds })
    }
}

/// The mark that most numbers need, among those that only one mark can read.
fn decimal_mark(sample: &Sample, first_row: usize) -> Result<Option<DecimalMark>, Error> {
    let (mut points, mut commas, mut either) = (0, 0, None);
    for row in &sample.rows[first_row..] {
        let cells = row.cells.iter().zip(&sample.kinds).filter(|(_, kind)| **kind == Kind::Number);
        for (cell, _) in cells {
            let read = |mark| number::parse(&cell.text, Some(mark));
            match (read(DecimalMark::Point), read(DecimalMark::Comma)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                (a, b) if a != b => either = either.or(Some((row.line.number, &cell.text))),
                _ => {}
            }
        }
    }
    match either {
        _ if commas > points => Ok(Some(DecimalMark::Comma)),
        _ if points > 0 => Ok(Some(DecimalMark::Point)),
        // Semicolons come with decimal commas, where 1.234 is over a thousand.
        Some((line, text)) if sample.separator == Separator::Semicolon => {
            Err(Error::DecimalMark { line, text: excerpt(text) })
        }
        _ => Ok(None),
    }
}
