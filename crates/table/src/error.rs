//! What can go wrong, each with the way to put it right.

use std::path::PathBuf;
use std::{fmt, io};

use crate::choice::TimeUnit;
use crate::dialect::Dialect;
use crate::limits::{MAX_CELLS, MAX_COLUMNS, MAX_LINE_BYTES};
use crate::place::Place;

/// Why a table could not be made, or could not give what was asked of it.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message documents its variant.
pub enum Error {
    Io(io::Error),
    File { path: PathBuf, error: Box<Error> },
    NotText,
    LongLine { line: usize },
    TooManyColumns { line: usize },
    TooManyCells,
    Empty,
    NoRows { line: usize, text: String },
    NoHeader { line: usize },
    HeaderOrRow { line: usize, text: String },
    Width { line: usize, found: usize, expected: usize, text: String, advice: &'static str },
    Interrupted { line: usize, text: String },
    SecondTable { line: usize, is_header: bool },
    DecimalMark { line: usize, text: String },
    NoValues,
    Length { name: String, found: usize, expected: usize },
    RepeatedName { name: String },
    Infinite { name: String, place: Place },
    NoColumn { name: String, advice: String },
    SeveralColumns { name: String, numbers: String },
    NoDefault { role: &'static str, columns: String },
    Column { name: String, fault: Fault },
}

impl Error {
    /// The whole message, with any option written in `dialect`.
    pub fn message(&self, dialect: Dialect) -> String {
        let header = |line: &usize| dialect.option("header", &line.to_string());
        match self {
            Self::Io(error) => error.to_string(),
            Self::File { path, error } => {
                format!("cannot read {}: {}", path.display(), error.message(dialect))
            }
            Self::NotText => "this is not a text table; save it as CSV in UTF-8".into(),
            Self::LongLine { line } => format!(
                "line {line} is longer than the limit of {MAX_LINE_BYTES} bytes, or opens a quote \
                 that is never closed"
            ),
            Self::TooManyColumns { line } => {
                format!("line {line} has more fields than the limit of {MAX_COLUMNS} columns")
            }
            Self::TooManyCells => format!("the table has more cells than the limit of {MAX_CELLS}"),
            Self::Empty => "it is empty, or holds only comments".into(),
            Self::NoRows { line, text } => format!(
                "found no rows of numbers or dates up to line {line}, `{text}`; if the table \
                 starts lower down, give {}",
                dialect.option("header", "LINE")
            ),
            Self::NoHeader { line } => {
                format!("{} is not a line of text above the rows", header(line))
            }
            Self::HeaderOrRow { line, text } => format!(
                "line {line}, `{text}`, could name the columns or be a row of data; give {} if it \
                 names them, or {} if it is data",
                header(line),
                header(&0)
            ),
            Self::Width { line, found, expected, text, advice } => format!(
                "line {line} has {found} fields where the table has {expected}: `{text}`; {advice}"
            ),
            Self::Interrupted { line, text } => format!(
                "line {line}, `{text}`, is not a row of data, yet rows stand above and below it; \
                 if the file holds two tables, save each in its own file; otherwise put # before \
                 the line, or give {} if it names the columns",
                header(line)
            ),
            Self::SecondTable { line, is_header: true } => format!(
                "line {line} names the columns again, so the file holds two tables; save each in \
                 its own file, or give {} to read from there; if they are one, remove the line",
                header(line)
            ),
            Self::SecondTable { line, is_header: false } => format!(
                "the first column starts again below the comment on line {line}; if the file holds \
                 two tables, save each in its own file; otherwise remove the comments there"
            ),
            Self::DecimalMark { line, text } => format!(
                "`{text}` on line {line} could have a decimal point or a thousands mark; give {}",
                either_mark(dialect)
            ),
            Self::NoValues => "a table needs at least one column and one row".into(),
            Self::Length { name, found, expected } => {
                format!("column `{name}` has length {found}, but the first has length {expected}")
            }
            Self::RepeatedName { name } => {
                format!("two columns are called `{name}`; give each its own name")
            }
            Self::Infinite { name, place } => {
                format!("column `{name}` is infinite on {place}; use NaN for a missing value")
            }
            Self::NoColumn { name, advice } => format!("there is no column `{name}`; {advice}"),
            Self::SeveralColumns { name, numbers } => format!(
                "`{name}` could be any of columns {numbers}; give the column's number instead"
            ),
            Self::NoDefault { role, columns } => format!(
                "say which column is {role} with {}; the columns are {columns}",
                dialect.option(role, "COL")
            ),
            Self::Column { name, fault } => format!("column `{name}`: {}", fault.message(dialect)),
        }
    }
}

/// Why a column's values cannot be used.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message documents its variant.
pub enum Fault {
    Unreadable { line: usize, text: String, expected: &'static str, advice: Advice },
    DateOrder { line: usize, text: String },
    MixedDateOrder { line: usize, text: String },
    Text,
    NoSuchDate { line: usize },
    WhichDay { unit: TimeUnit },
    Sentinel { line: usize, value: String },
    NoValue { place: Place },
    Unsorted { place: Place, from: String, to: String },
    Uneven { place: Place, from: String, to: String },
    Typed { text: String, expected: &'static str },
    YearOrCount(String),
}

impl Fault {
    /// The whole message, with any option written in `dialect`.
    pub fn message(&self, dialect: Dialect) -> String {
        match self {
            Self::Unreadable { line, text, expected, advice } => {
                format!("`{text}` on line {line} is not {expected}; {}", advice.message(dialect))
            }
            Self::DateOrder { line, text } => format!(
                "`{text}` on line {line} could have the day or the month first; give {} or {}",
                dialect.option("date_order", "day-first"),
                dialect.option("date_order", "month-first")
            ),
            Self::MixedDateOrder { line, text } => {
                format!("`{text}` on line {line} has its day and month in the other order")
            }
            Self::Text => "it holds text, not numbers".into(),
            Self::NoSuchDate { line } => {
                format!("the year, month and day on line {line} are not a date")
            }
            Self::WhichDay { unit } => format!(
                "the record lasts a day or more, so a time of day could be on several of its days; \
                 write a number of {unit} since the midnight before the record began"
            ),
            Self::Sentinel { line, value } => format!(
                "{value} on line {line} may stand for a missing value; give {} if it does, or {} \
                 if it is data",
                dialect.option("missing", value),
                dialect.option("missing", "none")
            ),
            Self::NoValue { place } => {
                format!("{place} has no value, so the rows cannot be put in order")
            }
            Self::Unsorted { place, from, to } => {
                format!("{place} goes from {from} to {to}; sort the rows and remove repeats")
            }
            Self::Uneven { place, from, to } => format!(
                "{place} goes from {from} to {to}, which is not the usual step; add rows with \
                 empty values to fill any gap"
            ),
            Self::Typed { text, expected } => format!("`{text}` is not {expected}"),
            Self::YearOrCount(text) => format!(
                "`{text}` could be a year or a count of time units; write {text}-01-01 or {text}.0"
            ),
        }
    }
}

/// What to do about a cell that its column cannot read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message documents its variant.
pub enum Advice {
    DecimalMark,
    Infinite,
    Date,
    BareNumber,
    Correct,
}

impl Advice {
    fn message(self, dialect: Dialect) -> String {
        let missing = dialect.option("missing", "");
        match self {
            Self::DecimalMark => {
                format!("say which decimal mark the file uses with {}", either_mark(dialect))
            }
            Self::Infinite => {
                format!("it is infinite; correct it, or name it with {missing} to skip it")
            }
            Self::Date => {
                "a date must be in the calendar and have a four-digit year, as in 2024-01-31".into()
            }
            Self::BareNumber => {
                "write each number alone, with no unit or brackets and any minus sign in front"
                    .into()
            }
            Self::Correct => {
                format!("correct it, or name it with {missing} if it stands for no value")
            }
        }
    }
}

fn either_mark(dialect: Dialect) -> String {
    ["point", "comma"].map(|mark| dialect.option("decimal", mark)).join(" or ")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Dialect::PLAIN))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Dialect::PLAIN))
    }
}

// Neither has a source, since each message already holds its cause.
impl std::error::Error for Error {}
impl std::error::Error for Fault {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// The start of `text`, short enough for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const CHARACTERS: usize = 60;
    let text = String::from_utf8_lossy(text);
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
