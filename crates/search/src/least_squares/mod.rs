//! Local least squares: Levenberg-Marquardt on the nonlinear parameters, with the linear ones
//! solved exactly at every point (variable projection, with Kaufman's Jacobian).

mod basis;
mod deviance;
mod factor;
mod jacobian;
mod marquardt;
mod orthogonal;
mod projection;
mod refit;

use basis::Basis;
pub(crate) use basis::UNSEEN;
pub(crate) use factor::Factor;
use jacobian::Jacobian;
pub(crate) use marquardt::Effort;
use metrics_core::AlignedVec;
pub(crate) use orthogonal::orthogonal_factor;
pub(crate) use refit::{Change, Refit, Rescaling};

use crate::evaluation::{Evaluator, Halt};
use crate::problem::Problem;

/// A short-lived list that is usually small. Small fits would otherwise spend much of their time
/// allocating.
type List<T> = smallvec::SmallVec<[T; 12]>;

/// One thread's columns for least squares. All of them are scaled as the residuals are.
#[derive(Default)]
pub(crate) struct Solver {
    basis: Basis,
    jacobian: Jacobian,
    /// Data minus model, at the point projected last.
    residual: AlignedVec,
    /// For each frequency, the rate above which a point has no fit. It may be empty.
    pub ceilings: Vec<f64>,
}

/// How much of the prediction a term is.
#[derive(Clone, Copy)]
pub(crate) struct TermSize {
    pub squares: f64,
    /// About how many rows share them.
    pub rows: f64,
}

impl Solver {
    /// Drops everything that was remembered to save work.
    pub fn forget(&mut self) {
        self.basis.forget();
        self.jacobian.forget();
    }

    pub fn residual(&self) -> &[f64] {
        &self.residual
    }

    /// How far a unit change in each parameter moved the prediction, at the last Jacobian.
    pub fn sensitivities(&self) -> &[f64] {
        &self.jacobian.norms
    }

    /// The size of each term at `values`, which were projected last with all terms enabled.
    pub fn term_sizes(&self, problem: &Problem, values: &[f64]) -> Vec<TermSize> {
        let Basis { columns, scales, offsets, .. } = &self.basis;
        let size = |(term, &column): (&crate::model::Term, &usize)| {
            let parts = column..column + term.coefficients().count();
            let squares = |part: usize| {
                (values[term.size()] * scales[part] * self.basis.dot(part, part).sqrt()).powi(2)
            };
            let own = self.basis.dot(column, column);
            let crowding = || columns[column].iter().map(|v| (v * v / own).powi(2)).sum::<f64>();
            TermSize {
                squares: parts.clone().map(squares).sum::<f64>() / parts.len() as f64,
                rows: if term.shape.is_empty() || own == 0.0 { 0.0 } else { crowding().recip() },
            }
        };
        problem.structure.terms.iter().zip(offsets).map(size).collect()
    }

    /// A sinusoidal term's sine and cosine columns at `values`, if they are finite.
    pub fn term_columns(
        &mut self,
        evaluator: &mut Evaluator,
        values: &[f64],
        enabled: &[bool],
        term: usize,
    ) -> Result<Option<[&[f64]; 2]>, Halt> {
        let finite = self.basis.update(evaluator, values, enabled)?;
        Ok(finite
            .then(|| [0, 1].map(|part| &self.basis.columns[self.basis.offsets[term] + part][..])))
    }

    /// The derivatives by `parameters`, each as a column and the factor that it was divided by.
    pub fn derivatives(
        &mut self,
        evaluator: &mut Evaluator,
        values: &[f64],
        residual: &[f64],
        parameters: &[usize],
    ) -> Result<(Vec<&[f64]>, &[f64]), Halt> {
        self.jacobian.update(evaluator, values, residual, parameters, true)?;
        Ok((
            self.jacobian.columns[..parameters.len()].iter().map(|column| &column[..]).collect(),
            &self.jacobian.scales,
        ))
    }
}
