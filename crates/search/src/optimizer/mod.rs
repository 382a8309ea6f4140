//! The optimizers that stages use. Each takes one step at a time against an evaluator.

mod cma;
mod coordinates;
mod descent;
mod explore;
mod guess;
mod likeliest;
mod local;
mod newton;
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
use crate::problem::{Problem, Stream};
use crate::stop::Stop;
pub(crate) use explore::{AGREEMENT, Findings, Precedent, RIVAL};
pub(crate) use guess::{Entry, redraw};

/// Nearly all of a random descent's evaluations go to finding basins: all but one in about this many.
const SAVED_BY_SCANS: u64 = 20;

/// One start's optimizer. A step that is halted leaves it valid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum State {
    Descent(descent::Descent),
    Cma(Box<cma::Cma>),
    Newton(newton::Newton),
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
                Self::Descent(descent::Descent::new(entry, evaluator, stream)?)
            }
            Optimizer::CmaEs => Self::Cma(Box::new(cma::Cma::new(entry, evaluator, stream)?)),
            Optimizer::Newton => match newton::Newton::new(entry, evaluator)? {
                Some(newton) => Self::Newton(newton),
                None => Self::begin(Optimizer::CmaEs, entry, precedent, evaluator, stream)?,
            },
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
            Self::Newton(newton) => match newton.step(evaluator)? {
                Some(flow) => flow,
                None => {
                    let entry = Entry::From(newton.values.clone());
                    *self = Self::begin(Optimizer::CmaEs, &entry, None, evaluator, stream)?;
                    ControlFlow::Continue(())
                }
            },
            Self::Explore(explore) => explore.step(evaluator, solver, scanner, stream)?,
            Self::Trimming(trimming) => trimming.step(evaluator, stream)?,
        };
        Ok(converged.map_break(|()| Stop::Converged))
    }
}

impl Optimizer {
    /// The plateau that stops a start if its stage names none. A last stage runs for longer.
    pub(crate) fn plateau(self, problem: &Problem, hands_over: bool) -> Option<Plateau> {
        let gain = if hands_over { 1e-3 } else { 1e-7 };
        let applies =
            self == Self::RandomDescent || matches!(self, Self::CmaEs | Self::Newton) && hands_over;
        applies.then(|| Plateau { gain, evaluations: self.scaled(300, problem, hands_over) })
    }

    /// Evaluations per start in one round.
    pub(crate) fn quota(self, problem: &Problem, hands_over: bool) -> u64 {
        if self.needs_residuals() { 500 } else { self.scaled(40, problem, hands_over) }
    }

    /// So many evaluations for `each` parameter, or fewer for a scout that a scan has put in its basin.
    fn scaled(self, each: u64, problem: &Problem, hands_over: bool) -> u64 {
        let is_placed = self == Self::RandomDescent && hands_over && problem.is_scannable();
        let evaluations = each * (problem.space.free.len() as u64 + 1);
        if is_placed { evaluations / SAVED_BY_SCANS } else { evaluations }
    }
}

impl FromStr for Optimizer {
    type Err = Error;

    /// Ignores letter case, hyphens and underscores.
    fn from_str(text: &str) -> Result<Self, Error> {
        by_name("optimizer", &Self::ALL, text)
    }
}
