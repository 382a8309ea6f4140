//! The optimizers that stages use. Each takes one step at a time against an evaluator.

mod chart;
mod cma;
mod descent;
mod explore;
mod least_squares;
mod local;
mod trimming;

use std::fmt;
use std::str::FromStr;

pub(crate) use explore::groups;
pub(crate) use least_squares::{Effort, Solver, Triangle, UNSEEN, orthogonal_factor};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::engine::{Evaluator, Halt, Stream};
use crate::plan::Plateau;

/// How a stage improves its starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Optimizer {
    /// Changes one parameter at a time, by steps that span several decades, and keeps what helps.
    /// Works on any goal.
    RandomDescent,
    /// The covariance matrix adaptation evolution strategy, restarted with a growing population.
    /// Works on any goal.
    CmaEs,
    /// Bounded Levenberg-Marquardt, with linear terms solved exactly, and finite differences if the
    /// model has no derivatives. It finds the nearest minimum of a squared error.
    LeastSquares,
    /// Least squares that hops between basins, by kicking its best point and descending again.
    BasinHopping,
    /// Least squares that builds the model up, and then redraws it, one term at a time. It scans
    /// for frequencies, and hops where a term has many parameters.
    Redraw,
    /// Global least-squares searches on subsets of the rows, ranked by the stage's goal. It finds the
    /// basin of a goal that resists outliers, such as `mae`, for another optimizer to refine.
    Trimming,
}

/// Where a start begins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// From random guesses, as the start of this index. Start 0 takes the parameters' own starts.
    Fresh(usize),
    /// From the point that an earlier stage handed over.
    From(Vec<f64>),
}

impl Entry {
    /// The point to begin at. A fresh one has guesses for `which`.
    fn point(&self, which: &[usize], evaluator: &mut Evaluator, stream: &mut Stream) -> Vec<f64> {
        match self {
            Self::Fresh(index) => evaluator.first_guess(which, *index == 0, stream),
            Self::From(values) => values.clone(),
        }
    }
}

/// One start's optimizer. A step that is halted leaves it valid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum State {
    Descent(descent::Descent),
    Cma(Box<cma::Cma>),
    Local(Entry),
    Explore(explore::Explore),
    Trimming(trimming::Trimming),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Continue,
    Converged,
}

impl State {
    pub fn step(
        &mut self,
        evaluator: &mut Evaluator,
        solver: &mut Solver,
        stream: &mut Stream,
    ) -> Result<Flow, Halt> {
        match self {
            Self::Descent(descent) => descent.step(evaluator, stream),
            Self::Cma(cma) => cma.step(evaluator, stream),
            Self::Local(entry) => {
                local::polish(entry, evaluator, solver, stream).map(|()| Flow::Converged)
            }
            Self::Explore(explore) => explore.step(evaluator, solver, stream),
            Self::Trimming(trimming) => trimming.step(evaluator, stream),
        }
    }
}

impl Optimizer {
    /// Every optimizer.
    pub const ALL: [Self; 6] = [
        Self::RandomDescent,
        Self::CmaEs,
        Self::LeastSquares,
        Self::BasinHopping,
        Self::Redraw,
        Self::Trimming,
    ];

    /// The name used in flags and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::RandomDescent => "random-descent",
            Self::CmaEs => "cma-es",
            Self::LeastSquares => "least-squares",
            Self::BasinHopping => "basin-hopping",
            Self::Redraw => "redraw",
            Self::Trimming => "trimming",
        }
    }

    pub(crate) fn needs_residuals(self) -> bool {
        matches!(self, Self::LeastSquares | Self::BasinHopping | Self::Redraw)
    }

    pub(crate) fn begin(
        self,
        entry: &Entry,
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<State, Halt> {
        Ok(match self {
            Self::RandomDescent => State::Descent(descent::Descent::new(entry, evaluator, stream)),
            Self::CmaEs => State::Cma(Box::new(cma::Cma::new(entry, evaluator, stream)?)),
            Self::LeastSquares => State::Local(entry.clone()),
            Self::Trimming => State::Trimming(trimming::Trimming::new(entry, evaluator, stream)?),
            Self::BasinHopping => {
                State::Explore(explore::Explore::hopping(entry, evaluator.problem))
            }
            Self::Redraw => State::Explore(explore::Explore::redrawing(entry, evaluator.problem)),
        })
    }

    /// The plateau that stops a start if its stage names none. A last stage runs for longer.
    pub(crate) fn plateau(self, parameters: u64, hands_over: bool) -> Option<Plateau> {
        let gain = if hands_over { 1e-3 } else { 1e-7 };
        match self {
            Self::RandomDescent => Some(Plateau { gain, evaluations: 300 * (parameters + 1) }),
            Self::CmaEs if hands_over => {
                Some(Plateau { gain, evaluations: 300 * (parameters + 1) })
            }
            _ => None,
        }
    }

    /// Evaluations per start in one round.
    pub(crate) fn quota(self, parameters: u64) -> u64 {
        if self.needs_residuals() { 500 } else { 40 * (parameters + 1) }
    }
}

impl fmt::Display for Optimizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Optimizer {
    type Err = Error;

    /// Ignores letter case, hyphens and underscores.
    fn from_str(text: &str) -> Result<Self, Error> {
        let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        Self::ALL
            .into_iter()
            .find(|optimizer| letters(optimizer.name()) == letters(text))
            .ok_or_else(|| {
                Error::Plan(format!(
                    "there is no optimizer `{text}`; choose from {}",
                    Self::ALL.map(Self::name).join(", ")
                ))
            })
    }
}
