//! The functions that a formula can call, by name.

use std::fmt;

use crate::graph::{Bessel, Binary, Comparison, Function, Role};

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
    Compare(Comparison),
    And,
    Or,
    Not,
    If,
    Bessel(Bessel),
    Voigt,
    Peaks(Peak),
    Leaky,
    Lag,
    Smooth,
    Sines,
    Waves,
    Pulse,
    Net,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Peak {
    Gaussian,
    Lorentzian,
    /// A mix of the two, of one width.
    Voigt,
}

const MORE: &str = "...";

#[rustfmt::skip]
const COMPOUND: [(&str, &[&str], Option<&str>, Meaning); 21] = [
    ("tan", &["u"], None, Meaning::Tan),
    ("min", &["u", "v", MORE], None, Meaning::Fold(Binary::Min)),
    ("max", &["u", "v", MORE], None, Meaning::Fold(Binary::Max)),
    ("pow", &["u", "v"], None, Meaning::Power),
    ("atan2", &["y", "x"], None, Meaning::Fold(Binary::Atan2)),
    ("mod", &["u", "v"], None, Meaning::Fold(Binary::Mod)),
    ("if", &["test", "a", "b"], Some("a where the test holds, and b elsewhere"), Meaning::If),
    ("besselj", &["n", "u"], Some("Bessel's J of whole order n"), Meaning::Bessel(Bessel::J)),
    ("besseli", &["n", "u"], Some("the modified Bessel function I"), Meaning::Bessel(Bessel::I)),
    ("besselk", &["n", "u"], Some("the modified Bessel function K"), Meaning::Bessel(Bessel::K)),
    ("voigt", &["u", "sigma", "gamma"], Some("the Voigt profile, of unit area"), Meaning::Voigt),
    ("gaussians", &["x", "count"], Some("Gaussian peaks"), Meaning::Peaks(Peak::Gaussian)),
    ("lorentzians", &["x", "count"], Some("Lorentzian peaks"), Meaning::Peaks(Peak::Lorentzian)),
    ("voigts", &["x", "count"], Some("peaks that mix those two shapes"), Meaning::Peaks(Peak::Voigt)),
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
        !self.runs_along_rows() && !self.adds_parameters()
    }

    pub fn adds_parameters(self) -> bool {
        matches!(self, Self::Sines | Self::Waves | Self::Net | Self::Peaks(_))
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
