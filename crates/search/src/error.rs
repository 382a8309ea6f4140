use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::method::Optimizer;

/// The most parameters that a model may have.
pub const MAX_PARAMETERS: usize = 1024;
/// The most threads that a search may ask for.
pub(crate) const MAX_THREADS: usize = 1024;

/// A request that makes no sense, or a search that found nothing to return.
///
/// A search that ran and merely stopped early is not an error: see [`Stop`](crate::Stop).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter's bounds, start or scale contradict each other.
    #[error("parameter `{name}`: {problem}")]
    Parameter {
        /// The parameter's name.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The model has more parameters than [`MAX_PARAMETERS`].
    #[error("the model has {0} parameters, and the limit is {MAX_PARAMETERS}")]
    TooManyParameters(usize),
    /// The model's [`Structure`](crate::Structure) does not match its parameters.
    #[error("the model's structure is invalid: {0}")]
    Structure(String),
    /// A series is not as long as the observations.
    #[error("{what} has {found} rows, but there are {expected} observations")]
    Length {
        /// The series at fault.
        what: &'static str,
        /// Its length.
        found: usize,
        /// The number of observations.
        expected: usize,
    },
    /// An observation, weight or measurement error cannot be used.
    #[error("{what}[{row}] is {value}, but must be {rule}")]
    Value {
        /// The series at fault.
        what: &'static str,
        /// The row, from 0.
        row: usize,
        /// The value there.
        value: f64,
        /// What the values must be.
        rule: &'static str,
    },
    /// Every row is missing, held out or of weight zero.
    #[error("no rows are left to fit")]
    NoRows,
    /// No held-out row has an observation.
    #[error("no held-out row has an observation")]
    EmptyHoldout,
    /// The plan or a limit is malformed.
    #[error("{0}")]
    Plan(String),
    /// The optimizer needs residuals, and the objective is not a sum of their squares.
    #[error("{optimizer} minimizes squared error, so it cannot optimize {objective}")]
    Mismatch {
        /// The stage's optimizer.
        optimizer: Optimizer,
        /// The stage's objective.
        objective: String,
    },
    /// EMC is 1 for any two series of one sign, so it would accept any model.
    #[error(
        "the data never change sign, so any model of that sign scores emc = 1; use emc_centred"
    )]
    OneSign,
    /// The objective has no value on these data, whatever the model predicts.
    #[error("{objective} is undefined on these data: {reason}")]
    Undefined {
        /// The objective's name.
        objective: String,
        /// Why it has no value.
        reason: Failure,
    },
    /// No candidate could be scored.
    #[error(
        "no finite objective value found in {evaluations} evaluations{}",
        reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
    )]
    NoFiniteCost {
        /// How many times the model ran.
        evaluations: u64,
        /// Why a candidate failed.
        reason: Option<Failure>,
    },
    /// The model failed for good.
    #[error(transparent)]
    Model(#[from] Fatal),
    /// The checkpoint comes from another search.
    #[error("the checkpoint was made with another model, data, plan, limit, seed or release")]
    Checkpoint,
    /// The series does not suit a test against surrogates.
    #[error("surrogates do not suit this fit: {0}")]
    Surrogates(String),
    /// The worker threads could not start.
    #[error("cannot start threads: {0}")]
    Threads(String),
    /// The observations cannot be scored against.
    #[error(transparent)]
    Metrics(#[from] metrics_core::Error),
}

/// Why a candidate has no score. Rows are the model's own, from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum Failure {
    #[error("model[{row}] is not a finite number")]
    NotFinite { row: usize },
    #[error("data[{row}] is zero")]
    ZeroObservation { row: usize },
    #[error("{0}")]
    Other(String),
}

impl Failure {
    /// The failure to score a series that holds the model's `rows`.
    pub(crate) fn of_scoring(error: impl Into<metrics_core::Error>, rows: &[usize]) -> Self {
        use metrics_core::{Error, Undefined};
        match error.into() {
            Error::NotFinite { row, .. } => Self::NotFinite { row: rows[row] },
            Error::Undefined(Undefined::ZeroObservation { row }) => {
                Self::ZeroObservation { row: rows[row] }
            }
            other => Self::Other(other.to_string()),
        }
    }
}

/// A model's error that ends the search, where any other costs one candidate.
///
/// ```
/// use search::{Error, Fatal, Parameter, Search};
///
/// let model = search::from_fn([Parameter::free("k")], |_, _| Err(Fatal::new("the licence ran out")));
/// let Err(Error::Model(fatal)) = Search::new(&model, &[1.0, 2.0]).run() else { panic!() };
/// assert_eq!(fatal.cause().to_string(), "the licence ran out");
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[error("the model failed: {0}")]
pub struct Fatal(Arc<dyn std::error::Error + Send + Sync>);

impl Fatal {
    /// Marks `cause` as one that no other candidate would escape.
    pub fn new(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self(cause.into().into())
    }

    /// The model's own error, which can be downcast.
    pub fn cause(&self) -> &(dyn std::error::Error + Send + Sync + 'static) {
        &*self.0
    }
}

impl PartialEq for Fatal {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
