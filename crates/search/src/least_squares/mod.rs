//! Local least squares: Levenberg-Marquardt on the nonlinear parameters, with the linear ones
//! solved exactly at every point (variable projection, with Kaufman's Jacobian).

mod basis;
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
