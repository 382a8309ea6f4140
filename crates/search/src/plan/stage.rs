use std::time::Duration;

use crate::error::Error;
use crate::method::Optimizer;
use crate::optimizer::Plateau;
use crate::problem::Goal;

/// The most starts that a stage may have.
pub const MAX_STARTS: usize = 100_000;

/// A goal, an optimizer and the rules that stop it.
///
/// ```
/// use std::time::Duration;
/// use search::{Metric, Optimizer, Stage};
///
/// let scout = Stage::new(Metric::EmcCentred, Optimizer::RandomDescent)
///     .starts(64)
///     .time(Duration::from_secs(2))
///     .race();
/// ```
#[derive(Clone, Debug)]
pub struct Stage {
    pub(crate) goal: Goal,
    pub(crate) optimizer: Optimizer,
    pub(crate) starts: usize,
    pub(crate) agree: Option<usize>,
    /// Whether fewer searches need agree on a fit whose residuals are noise.
    pub(crate) weighs_evidence: bool,
    pub(crate) race: bool,
    pub(crate) plateau: Option<Plateau>,
    pub(crate) target: Option<f64>,
    pub(crate) evaluations: Option<u64>,
    pub(crate) time: Option<Duration>,
    /// Evaluations over all starts after which a stage that waits for agreement gives up.
    pub(crate) give_up: Option<u64>,
    /// The share of the search's remaining budget that this stage may spend.
    pub(crate) share: Option<f64>,
    /// Whether a sample of a long series is enough for this stage.
    pub(crate) sampled: bool,
    /// Whether the stage is a fallback, which runs only if the searches before it disagreed.
    pub(crate) fallback: bool,
}

impl Stage {
    /// A stage with one start, which runs until its optimizer converges or its gains slow.
    pub fn new(goal: impl Into<Goal>, optimizer: Optimizer) -> Self {
        Self {
            goal: goal.into(),
            optimizer,
            starts: 1,
            agree: None,
            weighs_evidence: false,
            race: false,
            plateau: None,
            target: None,
            evaluations: None,
            time: None,
            give_up: None,
            share: None,
            sampled: false,
            fallback: false,
        }
    }

    /// How many starts enter: seeded ones in a plan's first stage, and after that the best from
    /// the stage before.
    pub fn starts(self, starts: usize) -> Self {
        Self { starts, ..self }
    }

    /// Lets the starts enter a few at a time, and ends the stage once `searches` of them have
    /// reached the best value.
    pub fn until_agreed(self, searches: usize) -> Self {
        Self { agree: Some(searches), ..self }
    }

    /// Drops the worse half of the starts each time the work per start doubles, down to the
    /// number that the next stage takes. Under a tight budget it drops them sooner.
    pub fn race(self) -> Self {
        Self { race: true, ..self }
    }

    /// Stops a start once `evaluations` in a row have improved it by less than the fraction `gain`.
    /// If another stage follows, what counts is the gain in that stage's goal.
    pub fn plateau(self, gain: f64, evaluations: u64) -> Self {
        Self { plateau: Some(Plateau { gain, evaluations }), ..self }
    }

    /// Ends the stage as soon as its goal is at least as good as `value`.
    pub fn target(self, value: f64) -> Self {
        Self { target: Some(value), ..self }
    }

    /// Stops each start after this many evaluations.
    pub fn evaluations(self, each: u64) -> Self {
        Self { evaluations: Some(each), ..self }
    }

    /// Stops each start after this long. Results then vary from run to run.
    pub fn time(self, each: Duration) -> Self {
        Self { time: Some(each), ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.goal.check()?;
        let needs_series = self.optimizer == Optimizer::Trimming && self.goal.parts.is_empty();
        if needs_series || (self.optimizer.needs_residuals() && !self.goal.is_squared_error()) {
            return Err(Error::Mismatch {
                optimizer: self.optimizer,
                objective: self.goal.to_string(),
            });
        }
        let problem = if !(1..=MAX_STARTS).contains(&self.starts) {
            format!("needs 1 to {MAX_STARTS} starts, not {}", self.starts)
        } else if self.agree == Some(0) || self.evaluations == Some(0) {
            "needs a count of at least 1".into()
        } else if self.plateau.is_some_and(|plateau| plateau.gain.is_nan() || plateau.gain < 0.0) {
            "needs a plateau gain of 0 or more".into()
        } else if self.target.is_some_and(f64::is_nan) {
            "has a target that is not a number".into()
        } else {
            return Ok(());
        };
        Err(Error::Plan(format!("the stage on {} {problem}", self.goal)))
    }
}
