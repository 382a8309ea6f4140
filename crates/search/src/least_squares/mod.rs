//! Local least squares: Levenberg-Marquardt on the nonlinear parameters, with the linear ones
//! solved exactly at every point (variable projection, with Kaufman's Jacobian).

mod basis;
mod condensed;
mod deviance;
mod factor;
mod jacobian;
mod marquardt;
mod orthogonal;
mod projection;
mod refit;
mod ties;

use std::borrow::Cow;

use basis::Basis;
pub(crate) use basis::UNSEEN;
use condensed::Wanted;
pub(crate) use factor::Factor;
use jacobian::Jacobian;
pub(crate) use jacobian::mend;
pub(crate) use marquardt::Effort;
use metrics_core::AlignedVec;
pub(crate) use orthogonal::orthogonal_factor;
pub(crate) use refit::{Change, Refit, Rescaling};
pub(crate) use ties::Ties;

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
    /// Data minus model, at the point projected last. It is condensed if the basis is.
    residual: AlignedVec,
    /// That point, if so.
    projected: Vec<f64>,
    /// For each frequency, the rate above which a point has no fit. It may be empty.
    pub ceilings: Vec<f64>,
    /// Whether nearly dependent columns get a ridge, and not a QR decomposition that costs four times as much.
    pub is_rough: bool,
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

    /// Data minus model on every fitted row, at the point projected last.
    pub fn residual(&self, problem: &Problem) -> Cow<'_, [f64]> {
        if self.basis.pass.is_none() {
            return self.residual[..].into();
        }
        let mut residual = vec![0.0; problem.rows()];
        problem.fill(&mut residual, |window, out| window.residual(&self.projected, out));
        residual.into()
    }

    /// Makes the point projected last the start's best.
    pub fn settle(
        &self,
        evaluator: &mut Evaluator,
        values: &[f64],
        squares: f64,
    ) -> Result<(), Halt> {
        evaluator.settle(values, squares, self.basis.pass.is_none().then_some(&self.residual))
    }

    /// How far a unit change in each parameter moved the prediction, at the last Jacobian.
    pub fn sensitivities(&self) -> &[f64] {
        &self.jacobian.norms
    }

    /// The size of each term at `values`, which were projected last with all terms enabled.
    pub fn term_sizes(&self, problem: &Problem, values: &[f64]) -> Vec<TermSize> {
        let Basis { scales, offsets, .. } = &self.basis;
        let size = |(term, &column): (&crate::model::Term, &usize)| {
            let parts = column..column + term.coefficients().count();
            let squares = |part: usize| {
                (values[term.size()] * scales[part] * self.basis.dot(part, part).sqrt()).powi(2)
            };
            let own = self.basis.dot(column, column);
            TermSize {
                squares: parts.clone().map(squares).sum::<f64>() / parts.len() as f64,
                rows: if term.shape.is_empty() || own == 0.0 {
                    0.0
                } else {
                    self.basis.rows_sharing(column)
                },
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
        let finite = self.basis.update(evaluator, values, enabled, None)?;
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

/// The derivatives by some parameters and then the residual, as short columns with the same dot products.
pub(crate) struct Short {
    pub columns: Vec<Vec<f64>>,
    /// About how many rows share each one's squares.
    pub rows: Vec<f64>,
}

impl Short {
    /// `None` unless the series is long, and its columns can be condensed.
    pub fn at(
        evaluator: &mut Evaluator,
        values: &[f64],
        parameters: &[usize],
    ) -> Result<Option<Self>, Halt> {
        let problem = evaluator.problem;
        if !problem.has_windows() {
            return Ok(None);
        }
        evaluator.meter.charge()?;
        let shaped = problem.structure.terms.iter().filter(|term| !term.shape.is_empty());
        let sizes = shaped.filter_map(|term| parameters.iter().position(|&own| own == term.size()));
        let crowded = &Vec::from_iter(sizes);
        let wanted = Wanted { coefficients: &[], probe: values, parameters, values, crowded };
        Ok(wanted.condense(problem).map(|condensed| {
            let columns = condensed.factor.column_iter();
            let rows = columns.zip(&condensed.fourths).map(|(own, sum)| own.norm().powi(4) / sum);
            Self {
                rows: rows.collect(),
                columns: (0..=parameters.len()).map(|at| condensed.column(at).to_vec()).collect(),
            }
        }))
    }
}

/// About how many rows share a column's sum of `squares`.
pub(crate) fn rows_sharing(column: &[f64], squares: f64) -> f64 {
    column.iter().map(|value| (value * value / squares).powi(2)).sum::<f64>().recip()
}
