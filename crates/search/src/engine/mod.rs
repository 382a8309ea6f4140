//! The one driver that runs every plan, and what it hands to optimizers.

mod checkpoint;
mod crew;
mod data;
mod driver;
mod evaluator;
mod guess;
mod judge;
mod monitor;
mod probe;
mod problem;
mod sampling;
mod space;
mod standings;
mod start;

pub use checkpoint::Checkpoint;
pub(crate) use data::Data;
pub use data::Series;
pub(crate) use driver::{Driver, Limits, Outcome};
pub(crate) use evaluator::{Evaluator, Halt, Record, Worker};
pub(crate) use judge::Judge;
use judge::check_goal;
pub use monitor::Progress;
pub(crate) use monitor::{Monitor, Observer};
use probe::probe;
pub(crate) use problem::Problem;
pub(crate) use sampling::Sampling;
pub(crate) use space::{Space, decades, is_plain};

/// Every random stream. Its state is small and serializable.
pub(crate) type Stream = rand_xoshiro::Xoshiro256PlusPlus;
