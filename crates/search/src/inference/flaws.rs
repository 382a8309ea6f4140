//! What the linearized model shows to be amiss with a fit.

use super::fit::Estimate;
use super::linear::Linear;
use super::warning::Warning;
use crate::problem::Range;

/// A term with this many times the data's sum of squares is cancelled by others.
pub(crate) const CANCELLING: f64 = 100.0;
/// A term that holds less χ² than this outside its two largest rows rests on those alone.
const BEYOND_TWO_ROWS: f64 = 25.0;

/// A warning for the parameters that the data do not determine, under noise of this `variance`.
pub(super) fn undetermined(
    linear: &Linear,
    estimates: &[Estimate],
    variance: f64,
) -> Option<Warning> {
    let Linear { problem, free, directions, .. } = linear;
    let is_undetermined = |&(at, &index): &(usize, &usize)| {
        let is_wild = |stderr: f64| {
            let sway = directions.row(at).norm_squared() * variance / problem.data().variation;
            is_wild(&problem.space.ranges[index], estimates[index].value, stderr, sway)
        };
        linear.undetermined[at]
            || problem.space.nonlinear.contains(&index)
                && estimates[index].stderr_independent.is_some_and(is_wild)
    };
    let found = free.iter().enumerate().filter(is_undetermined);
    let names = Vec::from_iter(found.map(|(_, &index)| estimates[index].name.clone()));
    (!names.is_empty()).then_some(Warning::Undetermined(names))
}

/// Whether one standard error would carry a shape far beyond where the linearization holds. `sway` is
/// the sum of squares by which that alone would move the curve, over the data's variation.
pub(crate) fn is_wild(range: &Range, value: f64, stderr: f64, sway: f64) -> bool {
    stderr > range.width() || stderr > 2.0 * value.abs() && sway > 4.0
}

/// Warnings for shaped terms that cancel each other, or that sit on a single row.
pub(super) fn odd_terms(linear: &Linear, estimates: &[Estimate], variance: f64) -> Vec<Warning> {
    let Linear { problem, free, norms, scales, .. } = linear;
    let (data, mut cancelling, mut warnings) = (problem.data(), Vec::new(), Vec::new());
    for term in problem.structure.terms.iter().filter(|term| !term.shape.is_empty()) {
        let (Ok(at), estimate) = (free.binary_search(&term.size()), &estimates[term.size()]) else {
            continue;
        };
        let square = norms[at].powi(2);
        if (estimate.value * scales[at]).powi(2) * square > CANCELLING * data.squares {
            cancelling.push(estimate.name.clone());
        }
        let concentration = linear.rows_sharing(at).recip();
        // Beside a pole one row holds nearly all of a term, and the others still hold plenty.
        let beyond_two_rows = || {
            let mut squares = Vec::from_iter(linear.column(at).iter().map(|value| value * value));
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
