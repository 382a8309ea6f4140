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
//! | Statements | `response ~ model`, with any `name = expression` or `name(u, v) = expression`; `;` or a new line ends each |
//! | Arithmetic | `+ - * / ^` (or `**`), `pi`, and backticks around odd names |
//! | Conditions | `< <= > >= == !=`, `and`, `or`, `not` and `if(test, a, b)`; `site == "Brest"` on a [column of text](Binding::text_column) |
//! | Groups | `ec50[compound]` is a parameter for each of a column's [levels](Binding::levels), and `ec50["Bentazone"]` is one of them |
//! | Functions | Elementary and special ones, shorthand such as `sines`, and row operators such as `lag`: see [`Builtin::all`] |
//!
//! [`FormulaModel::search`] gives a [`search::Search`], which takes plans, weights, seeds and budgets.

mod analysis;
mod binding;
mod derived;
mod error;
mod evaluate;
mod graph;
mod groups;
mod lower;
mod math;
mod mend;
mod missing;
mod model;
mod objective;
mod origin;
mod syntax;

pub use binding::{Binding, Standardization};
pub use derived::Derived;
pub use error::{Error, Place};
pub use groups::FormulaGroups;
pub use model::FormulaModel;
pub use objective::{constant, objective};
pub use origin::Origins;
pub use search;
pub use syntax::{Builtin, Formula, MAX_LENGTH, MAX_NESTING, Quoted};
