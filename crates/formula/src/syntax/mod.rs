//! The formula language, as written.

mod builtin;
mod habits;
mod lexer;
mod own;
mod parser;
mod statements;
mod subscripts;
mod texts;
mod tree;
mod uses;

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

pub use builtin::Builtin;
pub(crate) use builtin::{Meaning, Peak};
pub(crate) use subscripts::{Subscript, Subscripted, at_level};
pub use texts::Quoted;
pub(crate) use tree::{Expr, Kind};

use crate::Error;

/// The most bytes that a formula may have.
pub const MAX_LENGTH: usize = 65_536;
/// How deep brackets, calls, signs and powers may nest.
pub const MAX_NESTING: usize = 64;

/// A parsed formula, such as `y ~ a*exp(-k*x) + c`. It does not yet know which of its names are
/// columns: [`bind`](Self::bind) settles that.
#[derive(Clone, Debug)]
pub struct Formula {
    pub(crate) text: String,
    /// The definitions that the model uses, in order.
    pub(crate) definitions: Vec<(String, Expr)>,
    /// Those, and the others.
    pub(crate) every_definition: Vec<(String, Expr)>,
    /// The statement of each of those.
    pub(crate) definition_spans: Vec<Range<usize>>,
    /// Its own functions that are never called.
    pub(crate) uncalled: Vec<String>,
    /// Whether the model uses `e` for nothing but the base of powers.
    pub(crate) only_raises_e: bool,
    /// Every defined name, used or not, with its place.
    pub(crate) defined: Vec<(String, Range<usize>)>,
    /// Each use of square brackets.
    pub(crate) subscripted: Vec<Subscripted>,
    pub(crate) response: Option<Expr>,
    pub(crate) prediction: Expr,
}

impl Formula {
    /// Reads a formula. A syntax error points at its place, and corrects the habits of other tools.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::read(text).map_err(|mut error| {
            if let Error::Text { place, .. } = &mut error {
                place.corrected = habits::corrected(text).map(Into::into);
            }
            error
        })
    }
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
