//! Tells the header from titles above it, units below it, and the first rows.

use super::sample::{Row, Sample};
use super::width::width_error;
use crate::cell;
use crate::choice::Separator;
use crate::error::{Error, excerpt};
use crate::kind::Kind;
use crate::options::Options;
use crate::text::Splitter;

const UNITS: &str = "s ms sec seconds min minutes h hr hours d days yr years m metres meters mm cm km \
    nm ft feet in g grams mg kg l ml molar k kelvin c degc degrees v volts mv pa hpa hz ppm percent utc \
    ts rn";

pub struct Header {
    pub line: Option<usize>,
    pub headings: Vec<String>,
    /// The index in the sample of the first row of data.
    pub first_row: usize,
}

impl Header {
    pub fn find(sample: &Sample, options: &Options) -> Self {
        let Sample { rows, first_clean, .. } = sample;
        let width = sample.kinds.len();
        let at = |index: usize, first_row| Self {
            line: Some(rows[index].line.number),
            headings: headings(&rows[index].line.text, sample),
            first_row,
        };
        let is_words = |row: &Row| row.values() == 0 && row.cells.iter().any(|cell| cell.is_word());
        if let Some(1..) = options.header {
            return at(0, 1 + rows[1..].iter().take_while(|row| is_words(row)).count());
        }

        // Rows with a bad cell or the wrong width may stand before the first clean one. They are
        // data, to be read or refused, and must not pass for titles.
        let above = &rows[..*first_clean];
        let starts_as_data = |row: &&Row| {
            let has_value_in_place = row.cells.first().is_some_and(|cell| cell.kind.is_value());
            let is_blank = !row.cells.iter().any(|cell| cell.is_word()) && row.values() == 0;
            is_blank || has_value_in_place && row.cells.len() * 2 >= width
        };
        let first_row = first_clean - above.iter().rev().take_while(starts_as_data).count();
        let unheaded = Self { line: None, headings: Vec::new(), first_row };
        if options.header == Some(0) {
            return unheaded;
        }

        if let Some(words) = above.iter().rposition(is_words) {
            // Units stand under the names, and a logger adds a line on how each value was taken.
            let last = &rows[words];
            let has_units_below = |&index: &usize| {
                let (names, units) = (&rows[index], &rows[index + 1]);
                is_words(names)
                    && is_words(units)
                    && is_units(units)
                    && (is_units(last) || units.filled_len() >= last.filled_len())
                    && names.line.number + words - index == last.line.number
                    && names.filled_len() >= units.filled_len().max(last.filled_len())
                    && at(index, 0).fits(sample)
            };
            let names = (words.saturating_sub(2)..words).find(has_units_below).unwrap_or(words);
            let has_no_units =
                width > 1 && rows[words + 1].cells.iter().all(|cell| cell.text == b"-");
            let header = at(names, words + 1 + usize::from(has_no_units));
            let is_last = words + 1 == first_row;
            // A title can be as wide as a header. It shows by the real header standing below it.
            let heads_rows = rows[words].filled_len() > 1
                && rows[words].line.number + 1 == rows[words + 1].line.number;
            if header.fits(sample) && (is_last || heads_rows) && !is_title(&rows[words], width) {
                return header;
            }
            let is_delimited = sample.separator != Separator::Space;
            if is_last && is_delimited && rows[words].filled_len() > 1 {
                return header;
            }
        }
        // Some names are numbers, as in `site,2019,2020`, or `,0,1` from a data frame.
        if first_row > 0
            && rows[first_row - 1].cells.len() == width
            && !is_words(&rows[first_row - 1])
        {
            return at(first_row - 1, first_row);
        }
        if is_numbered(&rows[first_row]) {
            return at(first_row, first_row + 1);
        }
        let comment = rows[first_row].line.comment_above.as_ref();
        let commented = comment.map(|(line, text)| Self {
            line: Some(*line),
            headings: headings(text, sample),
            first_row,
        });
        // A comment such as `#a1,2.5` is a row, as a name for a column of labels has no digits.
        let is_row = |names: &[String]| {
            sample.kinds[0] == Kind::Text
                && names[0].contains(|c: char| c.is_ascii_digit())
                && names.iter().any(|name| cell::kind(name.as_bytes(), &[]).is_value())
        };
        let is_header = |header: &Self| header.headings.len() == width && !is_row(&header.headings);
        commented.filter(is_header).unwrap_or(unheaded)
    }

    /// Whether there is a name for each column that holds anything.
    pub fn fits(&self, sample: &Sample) -> bool {
        let filled =
            sample.kinds.iter().rposition(|&kind| kind != Kind::Empty).map_or(0, |i| i + 1);
        match sample.separator {
            Separator::Space => self.headings.len() == sample.kinds.len(),
            _ => self.headings.len() >= filled,
        }
    }

    /// Refuses a header with too few names, and a table that would be passed over as a title.
    pub fn check(&self, sample: &Sample) -> Result<(), Error> {
        const TABLE_ROWS: usize = 5;

        if self.line.is_some() && !self.fits(sample) {
            let row = &sample.rows[sample.first_clean];
            let (found, expected) = (row.cells.len(), self.headings.len());
            return Err(width_error(row.line.line(), found, expected, sample.separator));
        }
        let above = &sample.rows[..self.first_row];
        let is_numbers = |row: &Row| row.values() >= 2 && row.values() * 3 >= row.cells.len() * 2;
        match above.iter().rposition(is_numbers) {
            Some(last) if above.iter().filter(|row| is_numbers(row)).count() >= TABLE_ROWS => {
                let line = sample.rows[last + 1].line;
                Err(Error::Interrupted { line: line.number, text: excerpt(&line.text) })
            }
            _ => Ok(()),
        }
    }
}

/// Splits a header line into names, one a column if it can.
fn headings(line: &[u8], sample: &Sample) -> Vec<String> {
    let tidy = |name: &[u8]| {
        String::from_utf8_lossy(name).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let mut names: Vec<String> =
        Splitter::new(sample.separator).split(line).iter().map(tidy).collect();
    let width = sample.kinds.len();
    if sample.separator == Separator::Space && names.len() > width {
        // Names with spaces in them are set apart by wider gaps.
        let line = String::from_utf8_lossy(line).replace('\t', "  ");
        let spaced = line.split("  ").map(|name| tidy(name.as_bytes()));
        let spaced: Vec<String> = spaced.filter(|name| !name.is_empty()).collect();
        return if spaced.len() == width { spaced } else { names };
    }
    if names.len() + 1 == width {
        let date = sample.kinds.windows(2).position(|pair| pair == [Kind::Time, Kind::TimeOfDay]);
        if let Some(date) = date.filter(|_| sample.separator == Separator::Space) {
            // One name stands over a date and its time.
            names.insert(date + 1, String::new());
        } else if has_row_labels(line, names.len(), sample) {
            names.insert(0, String::new());
        }
    }
    names
}

/// Whether the rows start with labels, which R and pandas leave out of the `header`.
fn has_row_labels(header: &[u8], names: usize, sample: &Sample) -> bool {
    let rows = &sample.rows[sample.first_clean..];
    let first = &rows[0].line.text;
    let label = |row: &Row| str::from_utf8(&row.cells.first()?.text).ok()?.parse::<u64>().ok();
    let labels = || rows.iter().filter(|row| row.cells.len() == names + 1).map(label);
    let counts_rows = matches!(label(&rows[0]), Some(0 | 1)) && labels().is_sorted_by(|a, b| a < b);
    let is_aligned = header.starts_with(b" ") && header.len() == first.len();
    let is_quoted = header.starts_with(b"\"") && first.starts_with(b"\"");
    // Between commas, a spare field is as likely to come from a decimal comma.
    first.starts_with(b"\"1\"")
        || names > 1
            && sample.separator != Separator::Comma
            && !sample.kinds.contains(&Kind::Empty)
            && (counts_rows || is_aligned || is_quoted)
}

/// A spreadsheet pads a title with separators to the table's width.
fn is_title(row: &Row, width: usize) -> bool {
    width > 1 && row.filled_len() == 1
}

fn is_units(row: &Row) -> bool {
    let is_unit = |text: &[u8]| {
        text.first().is_none_or(|first| b"([-0123456789".contains(first))
            || text.len() <= 10 && text.iter().any(|byte| b"/%^".contains(byte) || !byte.is_ascii())
            || text.to_ascii_lowercase().starts_with(b"deg ")
            || UNITS.split(' ').any(|unit| text.eq_ignore_ascii_case(unit.as_bytes()))
    };
    row.cells.iter().filter(|cell| is_unit(&cell.text)).count() * 2 > row.cells.len()
}

fn is_numbered(row: &Row) -> bool {
    let [corner, names @ ..] = &row.cells[..] else { return false };
    corner.text.is_empty()
        && names.len() > 1
        && names.iter().enumerate().all(|(index, name)| name.text == index.to_string().as_bytes())
}
