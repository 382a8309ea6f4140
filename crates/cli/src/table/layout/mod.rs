//! Works out a table's layout from its first lines.
//!
//! Each separator is tried in turn. The one that puts the most text into numbers and dates, in
//! rows of one width under a header of that width, is the file's.

mod header;
mod sample;

use std::io::Read;

use clap::ValueEnum;

use super::cell::number;
use super::error::excerpt;
use super::text::{Blocks, Line, Lines};
use super::{DecimalMark, Error, Kind, MAX_COLUMNS, Options, Separator};
use header::Header;
use sample::Sample;

/// The lines looked at, not counting comments and blank lines.
const HEAD_LINES: usize = 200;
/// Fewer lines are looked at if they are long.
const HEAD_BYTES: usize = 4 << 20;

/// A line kept from the start of the file.
pub struct HeadLine {
    number: usize,
    text: Vec<u8>,
    /// The nearest comment with any words, if only comments and blank lines stand between.
    comment_above: Option<(usize, Vec<u8>)>,
}

impl HeadLine {
    pub fn line(&self) -> Line<'_> {
        Line { number: self.number, text: &self.text }
    }
}

/// The lines that the layout is judged by.
pub struct Head {
    pub lines: Vec<HeadLine>,
    /// What follows them in their last block.
    pub rest: Vec<u8>,
    /// The number of the line that starts `rest`.
    pub next_line: usize,
}

impl Head {
    /// Reads the first lines, from `--header` on if that is given.
    pub fn read(blocks: &mut Blocks<impl Read>, options: &Options) -> Result<Self, Error> {
        let mut head = Self { lines: Vec::new(), rest: Vec::new(), next_line: 1 };
        let (mut bytes, mut comment_above) = (0, None);
        'blocks: while let Some(block) = blocks.next()? {
            let mut lines = Lines { rest: &block, number: head.next_line };
            while let Some(line) = lines.next()? {
                head.next_line = lines.number;
                if options.header.is_some_and(|header| line.number < header) || line.is_blank() {
                    continue;
                }
                let text = match line.comment() {
                    None => line.text,
                    Some(names) if options.header == Some(line.number) => names,
                    Some(comment) => {
                        if comment.iter().any(u8::is_ascii_alphabetic) {
                            comment_above = Some((line.number, comment.to_vec()));
                        }
                        continue;
                    }
                };
                bytes += text.len();
                let comment_above = comment_above.take();
                head.lines.push(HeadLine { number: line.number, text: text.into(), comment_above });
                if head.lines.len() == HEAD_LINES || bytes >= HEAD_BYTES {
                    head.rest = lines.rest.into();
                    break 'blocks;
                }
            }
        }
        match options.header {
            Some(line @ 1..) if head.lines.first().is_none_or(|first| first.number != line) => {
                Err(Error::NoHeader { line })
            }
            _ => Ok(head),
        }
    }
}

/// How to read the rows.
pub struct Layout {
    pub separator: Separator,
    /// `None` if no number has shown it.
    pub decimal: Option<DecimalMark>,
    pub header_line: Option<usize>,
    /// The first row's index in the head.
    pub first_row: usize,
    pub headings: Vec<String>,
    pub kinds: Vec<Kind>,
}

impl Layout {
    pub fn detect(head: &[HeadLine], options: &Options) -> Result<Self, Error> {
        let last = head.last().ok_or(Error::Empty)?;
        let is_possible = |&&separator: &&Separator| match options.separator {
            Some(given) => separator == given,
            None if separator == Separator::Space => true,
            None => head.iter().any(|line| line.text.contains(&separator.byte())),
        };
        let mut best: Option<(usize, Sample, Header)> = None;
        for &separator in Separator::value_variants().iter().filter(is_possible) {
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

        let Header { line: header_line, first_row, mut headings } = header;
        let width = sample.kinds.len().max(headings.len());
        if width > MAX_COLUMNS {
            return Err(Error::TooManyColumns { line: head[sample.first_clean].number });
        }
        let decimal = match options.decimal {
            None => decimal_mark(&sample, first_row)?,
            given => given,
        };
        let mut kinds = sample.kinds;
        kinds.resize(width, Kind::Empty);
        headings.resize(width, String::new());
        Ok(Self { separator: sample.separator, decimal, header_line, first_row, headings, kinds })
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
