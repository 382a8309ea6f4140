//! The judgements made in reading a table, for any report that rests on them.

use std::fmt;

/// Something that was reshaped, left out or taken one of two ways.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)] // The fields are plain from their names.
pub enum Note {
    /// Each line held a year's twelve months, and became twelve rows.
    YearByMonth,
    /// Lines below the rows, such as totals and notes, are not data.
    LeftOut { first: usize, last: usize },
    /// The last row has a sum of the others, but was kept as that could be chance.
    PossibleTotals { line: usize },
    /// These lines begin with `#`, and were read as rows with a label such as `#2`.
    HashLabels { lines: Vec<usize> },
    /// These comments look like rows, and were left out.
    CommentedRows { lines: Vec<usize> },
    /// A number, such as -99.99, was read as missing.
    FillValue { column: String, value: f64 },
    /// Two names of groups, such as 0.5 and 0.50, are one number, and were kept apart.
    SameNumber { column: String, names: [String; 2] },
    /// Times of day were counted on past midnight, first on this line.
    PastMidnight { column: String, line: usize },
    /// Times of day fall as they would at midnight, but were kept as written.
    TimesAsWritten { column: String, line: usize },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::YearByMonth => {
                write!(f, "each line holds a year's 12 months, which were read as one series")
            }
            Self::LeftOut { first, last } if first == last => {
                write!(f, "line {first} is not data, and was left out")
            }
            Self::LeftOut { first, last } => {
                write!(f, "lines {first} to {last} are not data, and were left out")
            }
            Self::PossibleTotals { line } => write!(
                f,
                "line {line} has a sum of the rows above, which could be chance, so it was read \
                 as data; remove it if it holds totals"
            ),
            Self::HashLabels { lines } => write!(
                f,
                "the # on {} was read as part of a row's label; a space after it makes a comment",
                listed(lines)
            ),
            Self::CommentedRows { lines } => write!(
                f,
                "what is commented out on {} looks like data, and was left out",
                listed(lines)
            ),
            Self::FillValue { column, value } => {
                write!(f, "{} in `{column}` was read as missing", fill_value(*value))
            }
            Self::SameNumber { column, names: [a, b] } => write!(
                f,
                "`{a}` and `{b}` in `{column}` name two groups; write them alike if they are one"
            ),
            Self::PastMidnight { column, line } => {
                write!(f, "`{column}` is past midnight on line {line}, and its time runs on")
            }
            Self::TimesAsWritten { column, line } => write!(
                f,
                "`{column}` falls back on line {line}, but does not run like a clock, so its times \
                 were kept as written; add a column of dates if they are on several days"
            ),
        }
    }
}

/// A fill value as a file would have it, so with an exponent if it is huge.
pub(crate) fn fill_value(value: f64) -> String {
    if value.abs() < 1e9 { format!("{value}") } else { format!("{value:e}") }
}

/// `line 3` or `lines 3, 6`.
fn listed(lines: &[usize]) -> String {
    format!(
        "line{} {}",
        if lines.len() == 1 { "" } else { "s" },
        list(lines.iter().map(usize::to_string))
    )
}

/// The first few of `items`, and a count of the rest.
pub(crate) fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 20;
    let hidden = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if hidden == 0 { shown } else { format!("{shown} and {hidden} more") }
}
