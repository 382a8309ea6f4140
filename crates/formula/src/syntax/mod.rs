//! The formula language, as written.

mod builtin;
mod habits;
mod lexer;
mod own;
mod parser;

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

pub use builtin::Builtin;
pub(crate) use builtin::{Meaning, Peak};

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
    /// Its own functions that are never called.
    pub(crate) uncalled: Vec<String>,
    /// Whether the model uses `e` for nothing but the base of powers.
    pub(crate) only_raises_e: bool,
    /// Every defined name, used or not, with its place.
    pub(crate) defined: Vec<(String, Range<usize>)>,
    pub(crate) response: Option<Expr>,
    pub(crate) prediction: Expr,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Number(f64),
    Name(String),
    /// Terms, each with whether it is subtracted.
    Sum(Vec<(bool, Expr)>),
    /// Factors, each with whether it divides.
    Product(Vec<(bool, Expr)>),
    /// A function, or `^`.
    Call(Meaning, Vec<Expr>),
}

enum Statement {
    Definition { name: String, span: Range<usize>, value: Expr },
    Model { response: Option<Expr>, prediction: Expr },
}

impl Expr {
    /// Visits this expression and all within it, in the order written.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            Kind::Number(_) | Kind::Name(_) => {}
            Kind::Sum(operands) | Kind::Product(operands) => {
                operands.iter().for_each(|(_, operand)| operand.walk(visit))
            }
            Kind::Call(_, arguments) => arguments.iter().for_each(|argument| argument.walk(visit)),
        }
    }

    /// Whether it needs no rows, and adds no parameters.
    pub fn is_arithmetic(&self) -> bool {
        let mut is = true;
        self.walk(&mut |expr| {
            is &= !matches!(expr.kind, Kind::Call(call, _) if !call.takes_numbers())
        });
        is
    }

    pub fn name(&self) -> Option<&str> {
        if let Kind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn names(&self) -> Vec<(&str, &Range<usize>)> {
        let mut names = Vec::new();
        self.walk(&mut |expr| {
            if let Kind::Name(name) = &expr.kind {
                names.push((name.as_str(), &expr.span));
            }
        });
        names
    }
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

    fn read(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_LENGTH {
            return Err(Error::TooLarge(format!(
                "it has {} bytes, and the limit is {MAX_LENGTH}",
                text.len()
            )));
        }
        let (mut definitions, mut defined, mut model) = (Vec::new(), Vec::new(), None);
        let mut seen: HashSet<String> = HashSet::new();
        let (statements, functions) = parser::statements(text)?;
        for statement in statements {
            match statement {
                Statement::Model { prediction: Expr { span, .. }, .. } if model.is_some() => {
                    return Err(Error::at(
                        text,
                        span,
                        "there is a model already; to go on over a line, end that line with the operator",
                    ));
                }
                Statement::Definition { name, span, value } => {
                    seen.extend(value.names().into_iter().map(|(name, _)| name.into()));
                    if !seen.insert(name.clone()) {
                        return Err(Error::at(
                            text,
                            span,
                            format!("`{name}` is already in use, so it cannot be defined here"),
                        ));
                    }
                    defined.push((name.clone(), span));
                    definitions.push((name, value));
                }
                Statement::Model { response, prediction } => {
                    let names = response.iter().chain([&prediction]).flat_map(Expr::names);
                    seen.extend(names.map(|(name, _)| name.into()));
                    model = Some((response, prediction));
                }
            }
        }
        let Some((response, prediction)) = model else {
            let (span, problem) = match defined.pop() {
                Some((name, span)) => (
                    span,
                    format!("`=` only defines a name; to fit `{name}`, write `{name} ~ ...`"),
                ),
                None if !functions.is_empty() => {
                    (0..0, "this only defines a function; the model is written `y ~ ...`".into())
                }
                None => (0..0, "the formula is empty".into()),
            };
            return Err(Error::at(text, span, problem));
        };
        let uncalled = functions.into_iter().filter(|own| !own.is_called).map(|own| own.name);
        let mut formula = Self {
            text: text.into(),
            every_definition: definitions.clone(),
            definitions,
            uncalled: uncalled.collect(),
            only_raises_e: false,
            defined,
            response,
            prediction,
        };
        let used: HashSet<String> = formula
            .reach(formula.response.iter().chain([&formula.prediction]))
            .into_iter()
            .map(Into::into)
            .collect();
        formula.definitions.retain(|(name, _)| used.contains(name));
        formula.only_raises_e = formula.only_raises("e");
        Ok(formula)
    }

    /// The columns of the left side, or `y` if it was left out.
    pub fn response_names(&self) -> Vec<&str> {
        self.response.as_ref().map_or(vec!["y"], |response| self.open_names(response))
    }

    /// The names on the right side that must be columns or parameters. Those that shorthand such
    /// as `sines` adds are not among them.
    pub fn input_names(&self) -> Vec<&str> {
        self.open_names(&self.prediction)
    }

    /// Whether a left side is written.
    pub fn has_response(&self) -> bool {
        self.response.is_some()
    }

    /// The left side as written, or `y` if it was left out.
    pub fn response_text(&self) -> &str {
        self.response.as_ref().map_or("y", |response| &self.text[response.span.clone()])
    }

    /// Whether the formula calls the function `name`.
    pub fn calls(&self, name: &str) -> bool {
        Builtin::all()
            .any(|known| known.name == name && self.has_call(|call| call == known.meaning))
    }

    /// The column on the left side, if that is all there is.
    pub fn plain_response(&self) -> Option<&str> {
        self.response.as_ref().map_or(Some("y"), Expr::name)
    }

    /// The name on the right side, if that is all there is.
    pub fn plain_prediction(&self) -> Option<&str> {
        self.prediction.name()
    }

    /// Whether `name` is Euler's number, provided that it is neither a column nor given bounds or a
    /// start. That is so for an `e` that is only raised to powers.
    pub fn may_be_euler(&self, name: &str) -> bool {
        name == "e" && self.only_raises_e
    }

    /// Whether `name` is the base of a power.
    pub fn raises(&self, name: &str) -> bool {
        self.powers_of(name) > 0
    }

    fn powers_of(&self, name: &str) -> usize {
        let powers = self.calls_of(|call| call == Meaning::Power).into_iter();
        powers
            .filter(
                |call| matches!(&call.kind, Kind::Call(_, both) if both[0].name() == Some(name)),
            )
            .count()
    }

    fn only_raises(&self, name: &str) -> bool {
        let uses = self.statements().flat_map(Expr::names).filter(|used| used.0 == name).count();
        uses == self.powers_of(name) && self.defined.iter().all(|defined| defined.0 != name)
    }

    /// Whether the formula has a sine, a cosine or shorthand for them.
    pub fn oscillates(&self) -> bool {
        self.has_call(Meaning::oscillates)
    }

    /// Whether the formula carries a state on from its first row, as `leaky` does.
    pub fn has_state(&self) -> bool {
        self.has_call(|call| call == Meaning::Leaky)
    }

    /// Whether the formula uses `leaky`, `lag` or `smooth`, which take the rows to be in order and
    /// evenly spaced.
    pub fn depends_on_row_order(&self) -> bool {
        self.has_call(Meaning::runs_along_rows)
    }

    /// The columns that hold the observations, and so must be hidden on held-out rows. Of several on
    /// the left side, those that the right side reads only in place are inputs, as `x` is in `y/x ~ x`.
    pub(crate) fn observation_names(&self) -> Vec<&str> {
        let (mut names, carried) =
            (self.response_names(), self.reach(self.calls_of(Meaning::runs_along_rows)));
        if names.len() > 1 {
            names.retain(|name| carried.contains(name));
        }
        names
    }

    pub(crate) fn has_call(&self, wanted: impl Fn(Meaning) -> bool) -> bool {
        !self.calls_of(wanted).is_empty()
    }

    pub(crate) fn calls_of(&self, wanted: impl Fn(Meaning) -> bool) -> Vec<&Expr> {
        let mut calls = Vec::new();
        for expr in self.statements() {
            expr.walk(&mut |expr| {
                calls.extend(
                    matches!(expr.kind, Kind::Call(call, _) if wanted(call)).then_some(expr),
                )
            });
        }
        calls
    }

    /// The model's two sides, after the definitions that they use.
    fn statements(&self) -> impl Iterator<Item = &Expr> {
        let definitions = self.definitions.iter().map(|(_, value)| value);
        definitions.chain(&self.response).chain([&self.prediction])
    }

    fn open_names<'a>(&'a self, expr: &'a Expr) -> Vec<&'a str> {
        let defined: HashSet<&str> = self.defined.iter().map(|(name, _)| name.as_str()).collect();
        self.reach([expr]).into_iter().filter(|name| !defined.contains(name)).collect()
    }

    /// Every name that the expressions use, directly or through definitions, in the order written.
    pub(crate) fn reach<'a>(&'a self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<&'a str> {
        let mut uses = Vec::from_iter(exprs.into_iter().flat_map(Expr::names));
        let mut reached: HashSet<&str> = uses.iter().map(|&(name, _)| name).collect();
        for (name, value) in self.definitions.iter().rev() {
            if reached.contains(name.as_str()) {
                reached.extend(value.names().into_iter().map(|(name, _)| name));
                uses.extend(value.names());
            }
        }
        uses.sort_by_key(|(_, span)| span.start);
        uses.into_iter().map(|(name, _)| name).filter(|name| reached.remove(name)).collect()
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
