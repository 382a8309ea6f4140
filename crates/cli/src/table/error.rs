//! What can go wrong, each with the way to put it right.

use super::{MAX_CELLS, MAX_COLUMNS, MAX_LINE_BYTES};

/// Why a table could not be read, or could not give what was asked of it.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("this is not a text table; save it as CSV in UTF-8")]
    NotText,
    #[error(
        "line {line} is longer than the limit of {MAX_LINE_BYTES} bytes, or opens a quote that is never closed"
    )]
    LongLine { line: usize },
    #[error("line {line} has more fields than the limit of {MAX_COLUMNS} columns")]
    TooManyColumns { line: usize },
    #[error("the table has more cells than the limit of {MAX_CELLS}")]
    TooManyCells,
    #[error("it is empty, or holds only comments")]
    Empty,
    #[error(
        "found no rows of numbers or dates up to line {line}, `{text}`; if the table starts lower down, give --header LINE"
    )]
    NoRows { line: usize, text: String },
    #[error("--header {line} is not a line of text above the rows")]
    NoHeader { line: usize },
    #[error("line {line} has {found} fields where the table has {expected}: `{text}`; {advice}")]
    Width { line: usize, found: usize, expected: usize, text: String, advice: &'static str },
    #[error(
        "line {line}, `{text}`, is not a row of data, yet rows stand above and below it; if the file holds two tables, save each in its own file; otherwise put # before the line, or give --header {line} if it names the columns"
    )]
    Interrupted { line: usize, text: String },
    #[error(
        "`{text}` on line {line} could have a decimal point or a thousands mark; give --decimal point or --decimal comma"
    )]
    DecimalMark { line: usize, text: String },
    #[error("there is no column `{name}`; {advice}")]
    NoColumn { name: String, advice: String },
    #[error("`{name}` could be any of columns {numbers}; give the column's number instead")]
    SeveralColumns { name: String, numbers: String },
    #[error("say which column is {role} with --{role} COL; the columns are {columns}")]
    NoDefault { role: &'static str, columns: String },
    #[error("column `{name}`: {fault}")]
    Column { name: String, fault: Fault },
}

/// Why a column's values cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
pub enum Fault {
    #[error("`{text}` on line {line} is not {expected}; {advice}")]
    Unreadable { line: usize, text: String, expected: &'static str, advice: &'static str },
    #[error(
        "`{text}` on line {line} could have the day or the month first; give --date-order day-first or --date-order month-first"
    )]
    DateOrder { line: usize, text: String },
    #[error("`{text}` on line {line} has its day and month in the other order")]
    MixedDateOrder { line: usize, text: String },
    #[error("it holds text, not numbers")]
    Text,
    #[error("the year, month and day on line {line} are not a date")]
    NoSuchDate { line: usize },
    #[error(
        "{value} on line {line} may stand for a missing value; give --missing {value} if it does, or --missing none if it is data"
    )]
    Sentinel { line: usize, value: String },
    #[error("line {line} has no value, so the rows cannot be put in order")]
    NoValue { line: usize },
    #[error("line {line} goes from {from} to {to}; sort the rows and remove repeats")]
    Unsorted { line: usize, from: String, to: String },
    #[error(
        "line {line} goes from {from} to {to}, which is not the usual step; add rows with empty values to fill any gap"
    )]
    Uneven { line: usize, from: String, to: String },
    #[error("`{text}` is not {expected}")]
    Typed { text: String, expected: &'static str },
    #[error("`{0}` could be a year or a count of time units; write {0}-01-01 or {0}.0")]
    YearOrCount(String),
}

/// The start of `text`, short enough for a message.
pub(super) fn excerpt(text: &[u8]) -> String {
    const CHARACTERS: usize = 60;
    let text = String::from_utf8_lossy(text);
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
