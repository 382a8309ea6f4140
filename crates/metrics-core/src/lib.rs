//! Scores a model against data, accurately and at about the speed of a dot product.
//!
//! ```
//! let (predicted, observed) = ([12.0, 16.0, 14.0, 22.0], [1.0, 3.0, 2.0, 6.0]);
//! assert_eq!(metrics_core::cc(&predicted, &observed)?, 1.0);
//!
//! // Where there is no answer, the error says why.
//! let error = metrics_core::cc(&[0.7; 4], &observed).unwrap_err();
//! assert_eq!(error.to_string(), "model is constant");
//! # Ok::<(), metrics_core::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | compute one [`Metric`] | the function of its name, such as [`cc`] |
//! | compute several, weight rows or skip missing ones | [`Pairs`] |
//! | score many candidates against one series | [`Target`] |
//! | score a series that arrives in chunks | [`Accumulator`] |
//! | turn [`Scores`] into a cost | [`Objective`] |
//! | choose the instruction set, or form dot products | [`Backend`] |
//!
//! Series are `f64` or `f32`. Scoring never allocates. The package is `stagefit-metrics-core`.

mod accumulator;
mod aligned;
mod backend;
mod columns;
mod error;
mod kernel;
mod metric;
mod number;
mod objective;
mod pairs;
mod scores;
mod sums;
mod target;

pub use accumulator::Accumulator;
pub use aligned::AlignedVec;
pub use backend::{Backend, UnknownBackend, Vectorized};
pub use error::{Error, Series, Undefined};
pub use metric::functions::*;
pub use metric::{Direction, Metric, MetricSet, UnknownMetric};
pub use number::Float;
pub use objective::{Objective, Term};
pub use pairs::Pairs;
pub use scores::Scores;
pub use target::Target;
