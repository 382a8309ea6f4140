//! The model linearized at a fit, and what the data determine of it.

use std::borrow::Cow;

use metrics_core::AlignedVec;
use nalgebra::DMatrix;

use super::covariance::{Covariance, Loadings, StandardError};
use super::fit::Estimate;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Factor, Short, Solver, UNSEEN, mend, orthogonal_factor, rows_sharing};
use crate::model::Scale;
use crate::problem::Problem;

/// With this many parameters and fewer rows, it would take seconds to find that none is determined.
const MANY: usize = 200;

pub(super) struct Linear<'s> {
    pub problem: &'s Problem<'s>,
    /// The parameters that have a slope, each with its column and what that was divided by.
    pub free: Vec<usize>,
    columns: Vec<&'s [f64]>,
    pub scales: Vec<f64>,
    values: Vec<f64>,
    /// On a long series, the condensed columns that stand in for whole ones.
    short: Option<Short>,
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
        let short = Short::at(evaluator, &values, &free)?;
        let (whole, scales) = match short {
            Some(_) => (Vec::new(), vec![1.0; free.len()]),
            None => {
                let (columns, scales) = solver.derivatives(evaluator, &values, residual, &free)?;
                (columns, scales.to_vec())
            }
        };
        let condensed = short.iter().flat_map(|short| &short.columns[..free.len()]);
        let columns = Vec::from_iter(whole.iter().copied().chain(condensed.map(Vec::as_slice)));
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
        let found = directions(problem, &columns, &norms, noise);
        Ok(found.map(|(directions, undetermined)| Self {
            problem,
            free,
            columns: whole,
            scales,
            values,
            short,
            norms,
            directions,
            undetermined,
            drifts: Vec::new(),
        }))
    }

    pub fn rank(&self) -> usize {
        self.directions.ncols()
    }

    /// The derivatives on every row, unless the series is too long to keep them.
    pub fn whole_columns(&self) -> Option<&[&'s [f64]]> {
        self.short.is_none().then_some(&self.columns)
    }

    /// One of them, in either case.
    pub fn column(&self, at: usize) -> Cow<'s, [f64]> {
        if let Some(columns) = self.whole_columns() {
            return columns[at].into();
        }
        let mut column = vec![0.0; self.problem.rows()];
        self.problem
            .fill(&mut column, |window, out| window.slope(&self.values, self.free[at], out));
        mend(&mut column);
        column.into()
    }

    /// About how many rows share the squares of a shaped term's column.
    pub fn rows_sharing(&self, at: usize) -> f64 {
        match &self.short {
            Some(short) => short.rows[at],
            None => rows_sharing(self.columns[at], self.norms[at].powi(2)),
        }
    }

    /// Orthonormal columns that span what the parameters can move.
    pub fn orthonormal(&self) -> Vec<Vec<f64>> {
        let problem = self.problem;
        let mut spanning = Vec::from_iter((0..self.rank()).map(|_| vec![0.0; problem.rows()]));
        let mut combine = |columns: &[&[f64]], rows: std::ops::Range<usize>| {
            for (direction, out) in self.directions.column_iter().zip(&mut spanning) {
                let factors = (direction.iter().zip(&self.norms))
                    .map(|(weight, norm)| if *norm > 0.0 { weight / norm } else { 0.0 });
                let parts = factors.zip(columns.iter().copied()).filter(|part| part.0 != 0.0);
                problem.backend.combine(0.0, parts, &mut out[rows.clone()]);
            }
        };
        if let Some(columns) = self.whole_columns() {
            combine(columns, 0..problem.rows());
            return spanning;
        }
        let mut window = problem.window(0..problem.rows());
        let mut columns = vec![AlignedVec::default(); self.free.len()];
        while window.advance() {
            for (&parameter, column) in self.free.iter().zip(&mut columns) {
                column.resize(window.packed.len());
                window.slope(&self.values, parameter, column);
                mend(column);
            }
            combine(&Vec::from_iter(columns.iter().map(|own| &own[..])), window.packed.clone());
        }
        spanning
    }

    /// How much of the sum of squares a full step would take away: of the `pulls` if they differ from the
    /// `residual`.
    pub fn promise(&self, residual: &[f64], pulls: Option<&[f64]>) -> f64 {
        let backend = self.problem.backend;
        let pull = |at: usize, _| {
            let overlap = match (&self.short, pulls) {
                (Some(Short { columns, .. }), None) => {
                    backend.dot(&columns[at], &columns[self.free.len()])
                }
                _ => backend.dot(&self.column(at), pulls.unwrap_or(residual)),
            };
            overlap / self.norms[at].max(f64::MIN_POSITIVE)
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
