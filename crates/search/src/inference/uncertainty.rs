//! Standard errors, from the Jacobian at the fit.

use nalgebra::DMatrix;

use super::fit::{Estimate, Statistics};
use super::serial;
use super::warning::Warning;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Factor, Solver, UNSEEN, orthogonal_factor};
use crate::model::Scale;
use crate::noise::Loss;
use crate::problem::Problem;
use crate::stop::Stop;

/// With this many parameters and fewer rows, it would take seconds to find that none is determined.
const MANY: usize = 200;

/// A term that holds less χ² than this outside its two largest rows rests on those alone.
const BEYOND_TWO_ROWS: f64 = 25.0;
/// A descent that was stopped while it promised more χ² than this is short of the minimum.
const PROMISING: f64 = 6.0;

/// Fills in the estimates' standard errors. `blocked` is what stopped the last descent, if it was
/// no minimum and the searches agreed there all the same.
pub(super) fn estimate(
    evaluator: &mut Evaluator,
    residual: &[f64],
    loss: Loss,
    blocked: Option<Stop>,
    estimates: &mut [Estimate],
    warnings: &mut Vec<Warning>,
) -> Result<Option<Statistics>, Halt> {
    let problem = evaluator.problem;
    let (data, backend) = (problem.data(), problem.backend);
    let values = Vec::from_iter(estimates.iter().map(|estimate| estimate.value));
    let mut free = problem.space.free.clone();
    free.retain(|&index| {
        problem.space.ranges[index].scale != Scale::Integer && estimates[index].gap.is_none()
    });
    if free.len() > data.len().max(MANY) {
        return Ok(None);
    }
    let mut solver = Solver::default();
    let (columns, scales) = solver.derivatives(evaluator, &values, residual, &free)?;
    let mut norms = Vec::from_iter(columns.iter().map(|column| backend.dot(column, column).sqrt()));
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
    let Some((directions, mut undetermined)) = directions(problem, &columns, &norms, noise) else {
        return Ok(None);
    };

    let (rows, rank, squares) =
        (data.len() as f64, directions.ncols(), backend.dot(residual, residual));
    let degrees_of_freedom = data.len().saturating_sub(rank);
    let influence = &*loss.influence(residual, rank);
    let scatter = backend.dot(influence, influence) / degrees_of_freedom as f64;
    let known_errors = data.known_errors;
    let variance = if known_errors { data.unit.powi(2) * loss.normal_variance() } else { scatter };
    // Five standard deviations of the reduced chi-squared, and at least a doubling.
    if known_errors
        && degrees_of_freedom > 0
        && scatter / variance > 1.0 + (50.0 / degrees_of_freedom as f64).sqrt().max(1.0)
    {
        warnings.push(Warning::Overdispersed((scatter / variance).sqrt()));
    }
    if let Some(stop) = blocked {
        let pull =
            |at: usize, _| backend.dot(columns[at], residual) / norms[at].max(f64::MIN_POSITIVE);
        let promised = directions.tr_mul(&DMatrix::from_fn(free.len(), 1, pull)).norm_squared();
        let is_free = |&index: &usize| !problem.space.ranges[index].at_wall(values[index]);
        if promised > PROMISING * scatter + data.noise_floor() && free.iter().all(is_free) {
            warnings.push(Warning::Unconverged(stop));
        }
    }
    let classical = &directions * directions.transpose() * variance;
    let orthonormal = || {
        let combination = |direction: nalgebra::DVectorView<f64>| {
            let mut column = vec![0.0; data.len()];
            let factors = direction
                .iter()
                .zip(&norms)
                .map(|(weight, norm)| if *norm > 0.0 { weight / norm } else { 0.0 });
            backend.combine(0.0, factors.zip(columns.iter().copied()), &mut column);
            column
        };
        directions.column_iter().map(combination).collect()
    };
    let above_rounding = squares > data.noise_floor() && degrees_of_freedom > 0;
    let serial = above_rounding
        .then(|| serial::covariance(backend, influence, &data.segments, orthonormal))
        .flatten();
    let covariance = serial.as_ref().map_or(classical.clone(), |(_, inner, noise_variance)| {
        &directions
            * inner
            * directions.transpose()
            * if known_errors { variance / noise_variance } else { 1.0 }
    });

    for (at, &index) in free.iter().enumerate() {
        let stderr = |covariance: &DMatrix<f64>| {
            Some(covariance[(at, at)].sqrt() / norms[at] / scales[at])
                .filter(|e| e.is_finite() && !undetermined[at])
        };
        // Correlation can shrink an error too, but only if the noise is as even as its model says.
        let independent = stderr(&classical);
        estimates[index].stderr = stderr(&covariance)
            .zip(independent)
            .map(|(serial, independent)| serial.max(independent));
        estimates[index].stderr_independent = independent;
        // One standard error would carry such a shape far beyond where the linearization holds.
        let range = &problem.space.ranges[index];
        let wild = |stderr: f64| {
            stderr > range.width()
                || stderr > 2.0 * values[index].abs() && classical[(at, at)] > 4.0 * data.variation
        };
        undetermined[at] |=
            problem.space.nonlinear.contains(&index) && independent.is_some_and(wild);
    }
    let names = Vec::from_iter(
        free.iter()
            .zip(&undetermined)
            .filter(|(_, is)| **is)
            .map(|(&index, _)| estimates[index].name.clone()),
    );
    if !names.is_empty() {
        warnings.push(Warning::Undetermined(names));
    }
    warnings.extend(odd_terms(problem, estimates, &free, &columns, scales, scatter));

    let place = Vec::from_iter((0..values.len()).map(|index| {
        free.binary_search(&index).ok().filter(|_| estimates[index].stderr.is_some())
    }));
    // An exact fit has no covariance, but its correlations are still defined.
    let shape = if variance > 0.0 { covariance } else { &directions * directions.transpose() };
    let correlation = |a: Option<usize>, b: Option<usize>| {
        let (a, b) = (a?, b?);
        Some((shape[(a, b)] / (shape[(a, a)].sqrt() * shape[(b, b)].sqrt())).clamp(-1.0, 1.0))
    };
    let misfit = if known_errors { squares / variance } else { data.deviance(squares) };
    let criterion = |penalty: f64| {
        Some(misfit + penalty * problem.space.free.len() as f64).filter(|value| value.is_finite())
    };
    Ok(Some(Statistics {
        correlations: place
            .iter()
            .map(|&a| place.iter().map(|&b| correlation(a, b)).collect())
            .collect(),
        degrees_of_freedom,
        aic: criterion(2.0),
        bic: criterion(rows.ln()),
        serial: serial.map(|(serial, ..)| serial),
    }))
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

/// Warnings for shaped terms that cancel each other, or that sit on a single row.
fn odd_terms(
    problem: &Problem,
    estimates: &[Estimate],
    free: &[usize],
    columns: &[&[f64]],
    scales: &[f64],
    variance: f64,
) -> Vec<Warning> {
    let (data, mut cancelling, mut warnings) = (problem.data(), Vec::new(), Vec::new());
    for term in problem.structure.terms.iter().filter(|term| !term.shape.is_empty()) {
        let (Ok(at), estimate) = (free.binary_search(&term.size()), &estimates[term.size()]) else {
            continue;
        };
        let square = problem.backend.dot(columns[at], columns[at]);
        if (estimate.value * scales[at]).powi(2) * square > 100.0 * data.squares {
            cancelling.push(estimate.name.clone());
        }
        let concentration: f64 =
            columns[at].iter().map(|value| (value * value / square).powi(2)).sum();
        // Beside a pole one row holds nearly all of a term, and the others still hold plenty.
        let beyond_two_rows = || {
            let mut squares = Vec::from_iter(columns[at].iter().map(|value| value * value));
            let rest: f64 = squares.select_nth_unstable_by(1, |a, b| b.total_cmp(a)).2.iter().sum();
            (estimate.value * scales[at]).powi(2) * rest
        };
        if concentration > 0.6
            && data.len() >= 20
            && data.weights.is_none()
            && beyond_two_rows() <= BEYOND_TWO_ROWS * variance + data.noise_floor()
        {
            warnings.push(Warning::Narrow(estimate.name.clone()));
        }
    }
    (!cancelling.is_empty())
        .then_some(Warning::Cancelling(cancelling))
        .into_iter()
        .chain(warnings)
        .collect()
}
