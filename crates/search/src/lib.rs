//! Fits models to data with staged, multi-start searches, and chooses among settings by
//! cross-validation that exits early. The package is `stagefit-search`.
//!
//! ```
//! use search::{Metric, Parameter, Search};
//!
//! let times: Vec<f64> = (0..40).map(|i| 0.25 * f64::from(i)).collect();
//! let observed: Vec<f64> = times.iter().map(|t| 3.0 * (-0.4 * t).exp()).collect();
//!
//! let parameters = [Parameter::new("a", 0.0..=5.0), Parameter::new("k", 0.0..=2.0)];
//! let model = search::from_fn(parameters, |p, out| {
//!     for (out, t) in out.iter_mut().zip(&times) {
//!         *out = p[0] * (-p[1] * t).exp();
//!     }
//! });
//! let fit = Search::new(&model, &observed).seed(7).run()?;
//!
//! assert!((fit.values()[1] - 0.4).abs() < 1e-9);
//! assert!(fit.train.get(Metric::Rmse)? < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Describe a model | [`from_fn`], [`from_simulator`], [`from_cost`], or the [`Model`] trait |
//! | Fit it | [`Search`], which returns a [`Fit`] |
//! | Choose the stages, such as EMC and then CC | [`Plan`], [`Stage`], [`Goal`], [`Optimizer`] |
//! | Let the search solve linear terms and scan frequencies | [`Structure`] |
//! | Fit counts, shares, proportional noise or outliers | [`Search::likelihood`] |
//! | Get errors, intervals and bands | [`Estimate`], [`Covariance`], [`Spread`] |
//! | Fit thousands of groups, apart or with shared parameters | [`GroupSearch`], [`Groups`], [`Sharing`] |
//! | Measure which plan works best | [`Compare`] |
//! | Guard against overfitting | [`Search::holdout`], [`Search::surrogates`] |
//! | Tune a learner | [`select`] |

// The layers, from the lowest up. Each imports only from those before it, and a test checks that.
mod cancel;
mod method;
mod output;
mod stop;

mod error;
mod names;

mod model;
mod noise;

mod problem;

mod evaluation;

mod least_squares;

mod evidence;

mod optimizer;

mod plan;

mod driver;

mod inference;

mod blocks;

mod search;

mod compare;
pub mod select;
mod surrogate;

pub use blocks::{GroupFits, Outcome};
pub use cancel::Cancel;
pub use compare::{Compare, Comparison, PlanRuns, Quartiles, Run};
pub use driver::{Account, Agreement, Check, Checkpoint, StageSummary};
pub use error::{Error, Failure, Fatal, MAX_PARAMETERS};
pub use evaluation::Progress;
pub use evidence::{Leftover, Pattern};
pub use inference::{
    Along, Alternative, Confidence, Covariance, Errors, Estimate, Fit, Holdout, Intervals,
    Loadings, Minimum, Serial, Spread, StandardError, Statistics, Uneven, Warning,
};
pub use method::Optimizer;
pub use metrics_core::{self, Backend, Metric, Objective, Scores};
pub use model::{
    Coefficient, CostModel, FnModel, Frequency, Groups, Instance, IntoModelResult, LANES, Lanes,
    Model, ModelError, Parameter, Quantity, RowList, Scale, Sharing, Structure, Term, WINDOW,
    from_cost, from_fn, from_simulator, row_by_row,
};
pub use noise::{Likelihood, Loss, Noise};
pub use plan::{MAX_STARTS, Plan, Stage};
pub use problem::{Goal, Segments, Series};
pub use rand::Rng;
pub use search::{Cost, GroupSearch, Search, on_threads};
pub use select::{LossFloor, Select};
pub use stop::Stop;
pub use surrogate::Surrogates;
