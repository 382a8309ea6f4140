//! The functions that a formula can call, by name.

use std::fmt;

use crate::graph::{Binary, Function, Role};

/// A function of the formula language. It displays as it is called, such as `lag(u, rows)`.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// Its name, which a formula may write in any letter case.
    pub name: &'static str,
    /// The names of its arguments. A last `...` stands for more like the one before.
    pub arguments: &'static [&'static str],
    /// What it gives, unless its name says so.
    pub summary: Option<&'static str>,
    pub(crate) meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning {
    Unary(Function),
    Tan,
    /// The operation, over all of the arguments in turn.
    Fold(Binary),
    Power,
    Leaky,
    Lag,
    Smooth,
    Sines,
    Waves,
    Pulse,
    Net,
}

const MORE: &str = "...";

#[rustfmt::skip]
const COMPOUND: [(&str, &[&str], Option<&str>, Meaning); 10] = [
    ("tan", &["u"], None, Meaning::Tan),
    ("min", &["u", "v", MORE], None, Meaning::Fold(Binary::Min)),
    ("max", &["u", "v", MORE], None, Meaning::Fold(Binary::Max)),
    ("sines", &["x", "count"], Some("sinusoids of free frequency"), Meaning::Sines),
    ("waves", &["x", "period", MORE], Some("sinusoids of known periods"), Meaning::Waves),
    ("pulse", &["t", "phase", "sharpness"], Some("one pulse for each unit of t"), Meaning::Pulse),
    ("net", &["units", "input", MORE], Some("a sum of tanh units"), Meaning::Net),
    ("leaky", &["u", "decay"], Some("a fading sum along the rows"), Meaning::Leaky),
    ("lag", &["u", "rows"], Some("u from so many rows earlier"), Meaning::Lag),
    ("smooth", &["u", "rows"], Some("the centred mean of so many rows"), Meaning::Smooth),
];

impl Builtin {
    /// Every function of the language.
    pub fn all() -> impl Iterator<Item = Self> {
        let unary = Function::NAMED
            .iter()
            .map(|&(name, function)| (name, &["u"][..], None, Meaning::Unary(function)));
        unary.chain(COMPOUND).map(|(name, arguments, summary, meaning)| Self {
            name,
            arguments,
            summary,
            meaning,
        })
    }

    pub(super) fn takes(&self, count: usize) -> bool {
        match self.arguments {
            [named @ .., MORE] => count >= named.len(),
            all => count == all.len(),
        }
    }
}

impl Meaning {
    /// Whether a row's value rests on other rows.
    pub fn runs_along_rows(self) -> bool {
        matches!(self, Self::Leaky | Self::Lag | Self::Smooth)
    }

    /// Whether it has a meaning on single numbers.
    pub fn takes_numbers(self) -> bool {
        !self.runs_along_rows() && !matches!(self, Self::Sines | Self::Waves | Self::Net)
    }

    pub fn oscillates(self) -> bool {
        matches!(self, Self::Sines | Self::Waves | Self::Pulse)
            || matches!(self, Self::Unary(function) if function.role() == Role::Wave)
    }
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}({})", self.name, self.arguments.join(", ")))
    }
}
