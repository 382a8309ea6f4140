//! Fits a formula to a table from no starting values, and says how far to trust the fit.
//!
//! ```
//! let table = stagefit::Table::from_columns([
//!     ("minute", [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]),
//!     ("level", [9.0, 5.0, 3.0, 2.0, 1.5, 1.25]),
//! ])?;
//! let fit = stagefit::fit(&table, "level ~ a*exp(-k*minute) + c").run()?;
//!
//! println!("{fit}");
//! assert!((fit.parameter("k")?.value - 2f64.ln()).abs() < 1e-9);
//! # Ok::<(), stagefit::Error>(())
//! ```
//!
//! | To | Call | And get |
//! |---|---|---|
//! | Read a file, or take arrays | [`Table::open`], [`Table::from_columns`] | [`Table`] |
//! | Fit a formula | [`fit()`] | [`Fit`] |
//! | Fit each group of rows | [`Job::run_by`] | [`Groups`] |
//! | Choose among formulas | [`select()`] | [`Selection`] |
//! | Measure which stages work best | [`compare()`] | [`Comparison`] |
//! | Score one column against another | [`score()`] | [`Scored`] |
//! | See how a file was read | [`inspect()`] | [`Inspection`] |
//! | Apply a fit to other rows | [`Fit::predict`], [`SavedFit::predict`] | [`Prediction`] |
//! | Add bands, or find an input from its response | [`SavedFit::bands`], [`SavedFit::solve`] | [`Prediction`] |
//!
//! A result displays as the command's report, and serializes as its JSON. The options that the
//! first three jobs share are the methods of [`Job`].

// The layers, from the lowest up.
mod error;
mod text;

mod advice;
mod problem;
mod scores;

mod job;
mod plot;
pub mod saved;

mod fit;

mod compare;
mod groups;
mod inspect;
mod score;
mod select;

pub use advice::{Note, Remarks, Warning};
pub use compare::{CompareTask, Comparison, PlanSummary, Spread, Target, compare};
pub use error::{Error, Result};
pub use fit::{
    Alternative, Check, Covariance, Derived, Estimate, Fit, FitTask, Noise, StageReport,
    Surrogates, Time, fit,
};
pub use formula::{self, objective};
pub use groups::{Group, Groups};
pub use inspect::{ColumnSummary, Inspection, TimeSummary, inspect};
pub use job::{Job, Progress, Staging};
pub use problem::{Holdout, Order};
pub use saved::{Band, Prediction, SavedFit};
pub use score::{Score, Scored, score};
pub use scores::ScoreBlock;
pub use search::{
    self, Cancel, Errors, Intervals, Likelihood, Metric, Objective, Optimizer, Parameter,
};
pub use select::{Candidate, FTest, Method, SelectTask, Selection, select};
pub use table::{self, Dialect, Table};
pub use text::printable;
