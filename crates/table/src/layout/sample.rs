//! The first lines as one separator splits them.

use std::collections::BTreeMap;

use super::head::HeadLine;
use crate::cell;
use crate::choice::Separator;
use crate::kind::Kind;
use crate::limits::MAX_COLUMNS;
use crate::options::Options;
use crate::text::Splitter;

pub struct Sample<'a> {
    pub separator: Separator,
    /// One for each line of the head.
    pub rows: Vec<Row<'a>>,
    /// What most cells of each column hold, among the rows of the usual width.
    pub kinds: Vec<Kind>,
    /// The first row of the usual width with values, and no words where values belong.
    pub first_clean: usize,
}

pub struct Row<'a> {
    pub line: &'a HeadLine,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub text: Vec<u8>,
    pub kind: Kind,
}

impl Cell {
    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Month)
    }

    fn hides_separator(&self) -> bool {
        self.text.starts_with(b",")
            || self.is_word() && self.text.iter().any(|b| b",;|".contains(b))
    }
}

impl Row<'_> {
    pub fn values(&self) -> usize {
        self.cells.iter().filter(|cell| cell.kind.is_value()).count()
    }

    /// The number of cells up to the last that is not empty.
    pub fn filled_len(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1)
    }

    fn value_bytes(&self) -> usize {
        self.cells.iter().filter(|cell| cell.kind.is_value()).map(|cell| cell.text.len() + 1).sum()
    }
}

impl<'a> Sample<'a> {
    /// Returns `None` if `separator` gives no rows of data.
    pub fn new(head: &'a [HeadLine], separator: Separator, options: &Options) -> Option<Self> {
        let mut splitter = Splitter::new(separator);
        let read =
            |text: &[u8]| Cell { text: text.into(), kind: cell::kind(text, &options.missing) };
        let split = |line: &'a HeadLine| {
            let cells = splitter.split(&line.text).iter().take(MAX_COLUMNS + 1).map(read).collect();
            Row { line, cells }
        };
        let rows: Vec<Row> = head.iter().map(split).collect();

        let is_data = |row: &&Row| {
            let splits_well = match separator {
                _ if options.separator.is_some() => true,
                Separator::Space => {
                    row.line.text.contains(&b'"') || !row.cells.iter().any(Cell::hides_separator)
                }
                _ => row.cells.len() > 1,
            };
            splits_well && row.values() > 0 && options.header != Some(row.line.number)
        };
        // Rows count by their share of values, so that prose with a few numbers in it counts little.
        let mut weights = BTreeMap::new();
        for row in rows.iter().filter(is_data) {
            *weights.entry(row.cells.len()).or_insert(0.0) +=
                (row.values() as f64 / row.cells.len() as f64).powi(2);
        }
        let (width, _) = weights.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let usual: Vec<&Row> =
            rows.iter().filter(is_data).filter(|row| row.cells.len() == width).collect();
        let kinds: Vec<Kind> = (0..width)
            .map(|index| commonest(usual.iter().map(|row| row.cells[index].kind)))
            .collect();

        let is_clean = |row: &Row| {
            let fits = |(index, (cell, kind)): (usize, (&Cell, &Kind))| {
                !(cell.is_word() && kind.is_value())
                    || options.is_label("", index)
                        && row.values() + 1 >= kinds.iter().filter(|kind| kind.is_value()).count()
            };
            is_data(&row)
                && row.cells.len() == width
                && row.cells.iter().zip(&kinds).enumerate().all(fits)
        };
        let first_clean = rows.iter().position(is_clean)?;
        Some(Self { separator, rows, kinds, first_clean })
    }

    /// Whether this is one column only by taking lines such as `x,y` or `1,0.5` for words.
    pub fn leaves_lines_unsplit(&self) -> bool {
        let is_unsplit = |row: &Row| matches!(&row.cells[..], [cell] if cell.hides_separator());
        self.kinds.len() == 1
            && self.rows[self.first_clean.saturating_sub(1)..].iter().any(is_unsplit)
    }

    /// How much of the text lies in numbers and dates, in rows of the usual width.
    pub fn value_bytes(&self) -> usize {
        let rows = self.rows[self.first_clean..].iter();
        rows.filter(|row| row.cells.len() == self.kinds.len()).map(Row::value_bytes).sum()
    }
}

/// The commonest kind other than `Empty`. Values win a tie with text.
fn commonest(kinds: impl Iterator<Item = Kind>) -> Kind {
    let mut counts =
        [Kind::Text, Kind::Month, Kind::TimeOfDay, Kind::Time, Kind::Number].map(|kind| (kind, 0));
    for kind in kinds {
        counts.iter_mut().for_each(|(counted, count)| *count += usize::from(*counted == kind));
    }
    let seen = counts.into_iter().filter(|&(_, count)| count > 0);
    seen.max_by_key(|&(_, count)| count).map_or(Kind::Empty, |(kind, _)| kind)
}
