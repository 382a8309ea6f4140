use crate::Optimizer;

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
    /// The model has more parameters than [`MAX_PARAMETERS`](crate::MAX_PARAMETERS).
    #[error("the model has {0} parameters, and the limit is {limit}", limit = crate::MAX_PARAMETERS)]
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
        reason: String,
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
        reason: Option<String>,
    },
    /// The checkpoint comes from another search.
    #[error("the checkpoint was made with other data, parameters, plan, seed or format")]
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
