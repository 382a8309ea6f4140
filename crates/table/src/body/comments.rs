//! Judges the lines that begin as comments. One may be a row, or stand between two tables.

use crate::cell;
use crate::choice::Separator;
use crate::column::Column;
use crate::error::Error;
use crate::kind::Kind;
use crate::layout::Layout;
use crate::note::Note;
use crate::options::Options;
use crate::text::{Line, Splitter};

/// A line below the header that begins with a comment mark.
pub struct Comment {
    pub line: usize,
    /// The number of rows above it.
    pub row: usize,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Remark,
    /// The names of the columns, once more.
    Header,
    /// A row that someone has commented out.
    CommentedRow,
    /// A row with a label such as `#2`, in a first column of text.
    LabelledRow,
}

impl Purpose {
    /// `comment` is what follows the mark on `line`.
    pub fn of(
        line: Line,
        comment: &[u8],
        layout: &Layout,
        options: &Options,
        splitter: &mut Splitter,
    ) -> Self {
        let names = layout.headings.iter().flat_map(|name| letters(name.as_bytes()));
        if letters(comment).next().is_some() && letters(comment).eq(names) {
            return Self::Header;
        }
        let has_label = layout.kinds[0] == Kind::Text && line.may_be_labelled();
        let fields = splitter.split(if has_label { line.text } else { comment });
        let fits = fields.filled_len() <= layout.kinds.len()
            && layout.kinds.iter().skip(fields.len()).all(|kind| !kind.is_value());
        let (mut cells, mut words) = (0, 0);
        for (text, kind) in fields.iter().zip(&layout.kinds) {
            // Punctuation would pass for a missing value, but says nothing of a row.
            if kind.is_value() && letters(text).next().is_some() {
                cells += 1;
                words += usize::from(cell::kind(text, &options.missing) == Kind::Text);
            }
        }
        // A row may have a bad cell, but between spaces that is how any sentence looks.
        let may_have_words = has_label && layout.separator != Separator::Space;
        match fits && words < cells && (words == 0 || may_have_words) {
            true if has_label => Self::LabelledRow,
            true => Self::CommentedRow,
            false => Self::Remark,
        }
    }
}

fn letters(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

/// Names the lines that could have been either rows or comments.
pub fn notes(comments: &[Comment]) -> impl Iterator<Item = Note> {
    let lines = |purpose| {
        let lines = comments.iter().filter(|c| c.purpose == purpose).map(|c| c.line);
        Some(Vec::from_iter(lines)).filter(|lines| !lines.is_empty())
    };
    let labelled = lines(Purpose::LabelledRow).map(|lines| Note::HashLabels { lines });
    labelled
        .into_iter()
        .chain(lines(Purpose::CommentedRow).map(|lines| Note::CommentedRows { lines }))
}

/// Refuses a comment between rows that repeats the header, or below which x starts again.
pub fn check_one_table(comments: &[Comment], columns: &[Column], rows: usize) -> Result<(), Error> {
    let between = |purpose| {
        comments.iter().filter(move |c| c.purpose == purpose && (1..rows).contains(&c.row))
    };
    if let Some(header) = between(Purpose::Header).next() {
        return Err(Error::SecondTable { line: header.line, is_header: true });
    }
    if let [x, _, ..] = columns
        && matches!(x.kind, Kind::Number | Kind::Time)
        && between(Purpose::Remark).next().is_some()
        && let Some(row) = restart(&x.values)
        && let Some(remark) = between(Purpose::Remark).find(|remark| remark.row == row)
    {
        return Err(Error::SecondTable { line: remark.line, is_header: false });
    }
    Ok(())
}

/// The row at which `values` stop running one way, if they go back and run that way again.
fn restart(values: &[f64]) -> Option<usize> {
    // Shorter runs are common among values in no order, unless both start at the same value.
    const SHORTEST_RUN: usize = 4;

    let way = values.get(1)? - values[0];
    let run = |values: &[f64]| {
        1 + values.windows(2).take_while(|pair| (pair[1] - pair[0]) * way > 0.0).count()
    };
    let (first, rest) = values.split_at(run(values));
    let goes_back = (rest.first()? - first.last()?) * way < 0.0;
    let shortest = if rest[0] == first[0] { 2 } else { SHORTEST_RUN };
    (goes_back && first.len().min(run(rest)) >= shortest).then_some(first.len())
}
