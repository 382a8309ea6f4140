//! Turns a formula into a model that fits itself to data, from no starting values. The package is
//! `stagefit-formula`, and it re-exports [`search`].
//!
//! ```
//! use formula::Formula;
//!
//! let x: Vec<f64> = (0..200).map(|i| 0.1 * f64::from(i)).collect();
//! let y: Vec<f64> = x.iter().map(|x| 20.0 + 3.0 * (-0.2 * x).exp() * (4.5 * x + 1.0).sin()).collect();
//!
//! let formula = Formula::parse("y ~ c + a*exp(-k*x)*sin(w*x + p)")?;
//! let model = formula.bind().column("x", &x).column("y", &y).build()?;
//! let fit = model.search().run()?;
//!
//! assert!((fit.parameter("w").unwrap().value - 4.5).abs() < 1e-9);
//!
//! // To predict on other rows, bind the same formula to those.
//! let later = formula.bind().column("x", &[200.0]).build_without_response()?;
//! assert!((later.predict(&fit.values())?[0] - 20.0).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A name is a column if it is bound to one, and otherwise a parameter. The language has:
//!
//! | | |
//! |---|---|
//! | Statements | `response ~ model`, after any `name = expression`; `;` or a new line ends each |
//! | Arithmetic | `+ - * / ^` (or `**`), `pi`, and backticks around odd names |
//! | Functions | `sin cos tan atan tanh exp ln log log10 sqrt abs min max` |
//! | Along the rows | `leaky(u, decay)`, `lag(u, rows)`, `smooth(u, rows)` |
//! | Shorthand | `sines(x, count)`, `waves(x, period, ...)`, `pulse(t, phase, sharpness)`, `net(units, input, ...)` |
//!
//! `log` is natural. `leaky` is `F[i] = decay·F[i−1] + u[i]` from 0, and `smooth` is a centred mean.
//! `sines` adds sinusoids with parameters `amp1`, `freq1` (in cycles), `phase1` and so on, and `waves`
//! does so for known periods. `pulse` is `exp(sharpness·(cos(2π(t − phase)) − 1))`. `net` adds tanh
//! units over standardized inputs, with parameters `out1`, `bias1`, `w1_1` and so on. No shorthand
//! includes a constant term.
//!
//! [`FormulaModel::search`] gives a [`search::Search`], which takes plans, weights, seeds and budgets.

mod analysis;
mod binding;
mod error;
mod evaluate;
mod graph;
mod lower;
mod math;
mod missing;
mod model;
mod objective;
mod syntax;

pub use binding::{Binding, Standardization};
pub use error::{Error, Place};
pub use model::FormulaModel;
pub use objective::objective;
pub use search;
pub use syntax::{Formula, MAX_LENGTH, MAX_NESTING};
