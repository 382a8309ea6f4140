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
//! | Measure which plan works best | [`Compare`] |
//! | Guard against overfitting | [`Search::holdout`], [`Search::surrogates`] |
//! | Tune a learner | [`select`] |

mod cancel;
mod compare;
mod engine;
mod error;
mod fit;
mod model;
mod optimizer;
mod plan;
mod search;
pub mod select;
mod surrogate;

pub use cancel::Cancel;
pub use compare::{Compare, Comparison, PlanRuns, Quartiles, Run};
pub use engine::{Checkpoint, Progress, Series};
pub use error::Error;
pub use fit::{
    Account, Agreement, Estimate, Fit, Holdout, Minimum, Serial, StageSummary, Statistics, Warning,
};
pub use metrics_core::{self, Backend, Metric, Objective, Scores};
pub use model::{
    Coefficient, CostModel, FnModel, Frequency, Instance, MAX_PARAMETERS, Model, ModelError,
    Outcome, Parameter, Scale, Structure, Term, from_cost, from_fn, from_simulator,
};
pub use optimizer::Optimizer;
pub use plan::{Goal, MAX_STARTS, Plan, Stage, Stop};
pub use rand::Rng;
pub use search::{Cost, Search};
pub use select::{LossFloor, Select};
pub use surrogate::Surrogates;
