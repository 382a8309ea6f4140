use std::fmt;
use std::ops::Range;

/// Why a formula cannot be read, or cannot be bound to its columns.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is at fault, at a known place.
    #[error("{problem}\n{place}")]
    Text {
        /// What is wrong.
        problem: String,
        /// Where it is.
        place: Place,
    },
    /// The formula is past one of its limits.
    #[error("the formula is too large: {0}")]
    TooLarge(String),
    /// A bound or start names something that is not one of the formula's parameters.
    #[error("`{name}` is {what}, so it cannot have bounds or a start; the parameters are: {}", parameters.join(", "))]
    NotAParameter {
        /// The name that was given.
        name: String,
        /// What it is instead.
        what: &'static str,
        /// The formula's parameters.
        parameters: Vec<String>,
    },
    /// A column that the response needs was not given.
    #[error("there is no column `{0}` for the response")]
    NoColumn(String),
    /// The groups that the formula's parameters have do not suit the rows.
    #[error("{0}")]
    Groups(String),
    /// The columns differ in length.
    #[error("column `{name}` has {found} rows, but the first column has {expected}")]
    Length {
        /// The column at fault.
        name: String,
        /// Its length.
        found: usize,
        /// The first column's length.
        expected: usize,
    },
    /// The response is not a finite number on a row that has data, as with the logarithm of zero.
    #[error("the response is not a finite number at row index {row}")]
    Response {
        /// The row, from 0.
        row: usize,
    },
    /// `leaky` would have to carry its state across a missing input.
    #[error(
        "the input of `leaky` is missing at row index {row}, so its later values are unknown; fill that row in"
    )]
    LeakyGap {
        /// The row, from 0.
        row: usize,
    },
    /// A fitted `lag` could carry a missing input to any row, so the scored rows would change with it.
    #[error(
        "the input of a fitted `lag` is missing at row index {row}; fill that row in, or fix the lag"
    )]
    LagGap {
        /// The row, from 0.
        row: usize,
    },
    /// The values given to [`FormulaModel::predict`](crate::FormulaModel::predict) are too few or too many.
    #[error("the formula has {expected} parameters, but {found} values were given")]
    Values {
        /// How many were given.
        found: usize,
        /// How many parameters there are.
        expected: usize,
    },
}

/// A stretch of a formula's text. It displays as its line, underlined.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The bytes at fault.
    pub span: Range<usize>,
    /// The whole formula as it was probably meant, if it follows the habits of another tool.
    pub corrected: Option<Box<str>>,
    line: String,
    indent: usize,
    width: usize,
}

impl Error {
    pub(crate) fn at(text: &str, span: Range<usize>, problem: impl Into<String>) -> Self {
        const CONTEXT: usize = 60;
        let visible = |c: char| if c.is_control() { ' ' } else { c };
        let before = Vec::from_iter(
            text[..span.start].chars().rev().take_while(|&c| c != '\n').take(CONTEXT),
        );
        let after = text[span.start..].chars().take_while(|&c| c != '\n').take(CONTEXT);
        let line: String = before.iter().rev().copied().chain(after.clone()).map(visible).collect();
        let width = text[span.clone()].chars().count().min(after.count()).max(1);
        Self::Text {
            problem: problem.into(),
            place: Place { span, corrected: None, line, indent: before.len(), width },
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  {}\n  {}{}", self.line, " ".repeat(self.indent), "^".repeat(self.width))?;
        self.corrected.iter().try_for_each(|text| write!(f, "\nwrite it as: {text}"))
    }
}
