//! The optimizers that stages use. Each takes one step at a time against an evaluator.

mod cma;
mod coordinates;
mod descent;
mod explore;
mod guess;
mod likeliest;
mod local;
mod probe;
mod resist;
mod trimming;

use std::ops::ControlFlow;
use std::str::FromStr;

pub(crate) use likeliest::likeliest;
pub(crate) use probe::probe;
pub(crate) use resist::{resist, settle_scale};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::evaluation::{Evaluator, Halt};
use crate::evidence::Scanner;
use crate::least_squares::Solver;
use crate::method::Optimizer;
use crate::names::by_name;
use crate::problem::Stream;
use crate::stop::Stop;
pub(crate) use explore::{AGREEMENT, Findings, Precedent, RIVAL};
pub(crate) use guess::{Entry, redraw};

/// One start's optimizer. A step that is halted leaves it valid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum State {
    Descent(descent::Descent),
    Cma(Box<cma::Cma>),
    Local(Entry),
    Explore(Box<explore::Explore>),
    Trimming(trimming::Trimming),
}

/// One thread's buffers, which the starts use in turn.
#[derive(Default)]
pub(crate) struct Workspace {
    pub solver: Solver,
    scanner: Scanner,
}

/// A start stops once `evaluations` in a row have improved it by less than the share `gain`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plateau {
    pub gain: f64,
    pub evaluations: u64,
}

impl State {
    pub fn begin(
        optimizer: Optimizer,
        entry: &Entry,
        precedent: Option<Precedent>,
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<Self, Halt> {
        let problem = evaluator.problem;
        Ok(match optimizer {
            Optimizer::RandomDescent => {
                Self::Descent(descent::Descent::new(entry, evaluator, stream))
            }
            Optimizer::CmaEs => Self::Cma(Box::new(cma::Cma::new(entry, evaluator, stream)?)),
            Optimizer::LeastSquares => Self::Local(entry.clone()),
            Optimizer::Trimming => {
                Self::Trimming(trimming::Trimming::new(entry, evaluator, stream)?)
            }
            Optimizer::BasinHopping => {
                Self::Explore(Box::new(explore::Explore::hopping(entry, problem)))
            }
            Optimizer::Redraw => {
                Self::Explore(Box::new(explore::Explore::redrawing(entry, problem, precedent)))
            }
        })
    }

    /// What a search that has ended found in its residuals.
    pub fn findings(self) -> Option<Findings> {
        if let Self::Explore(explore) = self { explore.findings } else { None }
    }

    pub fn step(
        &mut self,
        evaluator: &mut Evaluator,
        workspace: &mut Workspace,
        stream: &mut Stream,
    ) -> Result<ControlFlow<Stop>, Halt> {
        let Workspace { solver, scanner } = workspace;
        let converged = match self {
            Self::Local(entry) => {
                return local::polish(entry, evaluator, solver, stream).map(ControlFlow::Break);
            }
            Self::Descent(descent) => descent.step(evaluator, stream)?,
            Self::Cma(cma) => cma.step(evaluator, stream)?,
            Self::Explore(explore) => explore.step(evaluator, solver, scanner, stream)?,
            Self::Trimming(trimming) => trimming.step(evaluator, stream)?,
        };
        Ok(converged.map_break(|()| Stop::Converged))
    }
}

impl Optimizer {
    /// The plateau that stops a start if its stage names none. A last stage runs for longer.
    pub(crate) fn plateau(self, parameters: u64, hands_over: bool) -> Option<Plateau> {
        let gain = if hands_over { 1e-3 } else { 1e-7 };
        let applies = self == Self::RandomDescent || self == Self::CmaEs && hands_over;
        applies.then_some(Plateau { gain, evaluations: 300 * (parameters + 1) })
    }

    /// Evaluations per start in one round.
    pub(crate) fn quota(self, parameters: u64) -> u64 {
        if self.needs_residuals() { 500 } else { 40 * (parameters + 1) }
    }
}

impl FromStr for Optimizer {
    type Err = Error;

    /// Ignores letter case, hyphens and underscores.
    fn from_str(text: &str) -> Result<Self, Error> {
        by_name("optimizer", &Self::ALL, text)
    }
}
