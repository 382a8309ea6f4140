//! The model linearized at a fit, and what the data determine of it.

use nalgebra::DMatrix;

use super::covariance::{Covariance, Loadings, StandardError};
use super::fit::Estimate;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Factor, Solver, UNSEEN, orthogonal_factor};
use crate::model::Scale;
use crate::problem::Problem;

/// With this many parameters and fewer rows, it would take seconds to find that none is determined.
const MANY: usize = 200;

pub(super) struct Linear<'s> {
    pub problem: &'s Problem<'s>,
    /// The parameters that have a slope, each with its column and what that was divided by.
    pub free: Vec<usize>,
    pub columns: Vec<&'s [f64]>,
    pub scales: &'s [f64],
    pub norms: Vec<f64>,
    /// See [`directions`].
    pub directions: DMatrix<f64>,
    pub undetermined: Vec<bool>,
    /// For each step that other parameters make up for, how far they move over half its gap.
    pub drifts: Vec<Vec<f64>>,
}

impl<'s> Linear<'s> {
    /// `None` if the derivatives are not usable.
    pub fn at<'e: 's>(
        evaluator: &mut Evaluator<'e, '_>,
        solver: &'s mut Solver,
        estimates: &[Estimate],
        residual: &[f64],
    ) -> Result<Option<Self>, Halt> {
        let problem = evaluator.problem;
        let values = Vec::from_iter(estimates.iter().map(|estimate| estimate.value));
        let mut free = problem.space.free.clone();
        free.retain(|&index| {
            problem.space.ranges[index].scale != Scale::Integer && estimates[index].gap.is_none()
        });
        if free.len() > problem.rows().max(MANY) {
            return Ok(None);
        }
        let (columns, scales) = solver.derivatives(evaluator, &values, residual, &free)?;
        let norm = |column: &&[f64]| problem.backend.dot(column, column).sqrt();
        let mut norms = Vec::from_iter(columns.iter().map(norm));
        // Where the rows see only half of a wave, its phase's column is rounding error, which would
        // spoil the other parameters' errors.
        for term in problem.structure.terms.iter().filter(|term| term.shape.is_empty()) {
            if let [Ok(size), Ok(phase)] =
                Vec::from_iter(term.coefficients().map(|index| free.binary_search(&index)))[..]
            {
                let expected = norms[size]
                    * scales[size]
                    * values[term.size()]
                    * problem.space.radians(free[phase]);
                if norms[phase] * scales[phase] < UNSEEN.sqrt() * expected {
                    norms[phase] = 0.0;
                }
            }
        }
        let noise = if problem.model.has_derivatives() { 1e-13 } else { 1e-8 };
        Ok(directions(problem, &columns, &norms, noise).map(|(directions, undetermined)| Self {
            problem,
            free,
            columns,
            scales,
            norms,
            directions,
            undetermined,
            drifts: Vec::new(),
        }))
    }

    pub fn rank(&self) -> usize {
        self.directions.ncols()
    }

    /// Orthonormal columns that span what the parameters can move.
    pub fn orthonormal(&self) -> Vec<Vec<f64>> {
        let combination = |direction: nalgebra::DVectorView<f64>| {
            let mut column = vec![0.0; self.problem.rows()];
            let factors = (direction.iter().zip(&self.norms))
                .map(|(weight, norm)| if *norm > 0.0 { weight / norm } else { 0.0 });
            self.problem.backend.combine(
                0.0,
                factors.zip(self.columns.iter().copied()),
                &mut column,
            );
            column
        };
        self.directions.column_iter().map(combination).collect()
    }

    /// How much of the residual's sum of squares a full step would take away.
    pub fn promise(&self, residual: &[f64]) -> f64 {
        let pull = |at: usize, _| {
            self.problem.backend.dot(self.columns[at], residual)
                / self.norms[at].max(f64::MIN_POSITIVE)
        };
        self.directions.tr_mul(&DMatrix::from_fn(self.free.len(), 1, pull)).norm_squared()
    }

    /// The covariance whose root is `size` times `root`, which has a row for each free parameter in the
    /// units of the directions.
    pub fn covariance(
        &self,
        root: &DMatrix<f64>,
        size: f64,
        freedom: impl Fn(usize) -> f64,
    ) -> Covariance {
        let mut parameters = vec![None; self.problem.space.ranges.len()];
        for (at, &index) in self.free.iter().enumerate().filter(|&(at, _)| !self.undetermined[at]) {
            let length = root.row(at).norm();
            let size = size * length / self.norms[at] / self.scales[at];
            // A step is as likely anywhere in its gap.
            let drifts = self.drifts.iter().map(|drift| drift[index] / 3f64.sqrt());
            let total = drifts.clone().fold(size, f64::hypot);
            let share = if total > 0.0 { size / total } else { 1.0 };
            let row = root.row(at);
            let parts = row.iter().map(|part| share * part / length);
            parameters[index] = total.is_finite().then(|| Loadings {
                error: StandardError { size: total, freedom: freedom(at) },
                parts: parts
                    .chain(drifts.map(|drift| drift / total.max(f64::MIN_POSITIVE)))
                    .collect(),
                own: None,
            });
        }
        Covariance { parameters }
    }
}

/// Combinations of the columns, each of unit norm, that are orthonormal and span all that the data
/// determine; and for each column, whether it takes part in a combination that they do not.
fn directions(
    problem: &Problem,
    columns: &[&[f64]],
    norms: &[f64],
    noise: f64,
) -> Option<(DMatrix<f64>, Vec<bool>)> {
    let Some(&first) = columns.first() else { return Some((DMatrix::zeros(0, 0), Vec::new())) };
    let quick = Factor::by_cholesky(problem.backend, &[columns, &[first]].concat());
    if let Some(inverse) = quick
        .filter(|factor| factor.weakest > 1e-6 && !norms.contains(&0.0))
        .and_then(|factor| factor.inverse())
    {
        return Some((
            inverse.map_with_location(|row, _, value| value * norms[row]),
            vec![false; columns.len()],
        ));
    }
    let r = orthogonal_factor(problem.backend, columns).map_with_location(|_, column, value| {
        if norms[column] > 0.0 { value / norms[column] } else { 0.0 }
    });
    // Sorting would panic on the NaN that entries near underflow can give.
    let mut svd = r
        .iter()
        .all(|value| value.is_finite())
        .then(|| r.try_svd_unordered(false, true, f64::EPSILON, 100 * columns.len()))??;
    svd.singular_values
        .iter()
        .all(|value| value.is_finite())
        .then(|| svd.sort_by_singular_values())?;
    let (singular, v) = (svd.singular_values, svd.v_t?.transpose());
    let rank = singular.iter().take_while(|&&value| value > noise).count();
    let undetermined =
        v.row_iter().map(|row| row.iter().skip(rank).any(|weight| weight.abs() > 1e-4)).collect();
    Some((
        v.columns(0, rank).map_with_location(|_, column, value| value / singular[column]),
        undetermined,
    ))
}
