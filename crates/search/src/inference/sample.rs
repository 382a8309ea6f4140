//! Tells when a long series' sample may stand for it in describing a fit.

use crate::evaluation::Evaluator;
use crate::least_squares::{Solver, rows_sharing};
use crate::problem::Problem;

/// A sample shows a term's shape if this many of its rows share it, and if the term holds this share of
/// what the fit leaves.
const SHOWN: (f64, f64) = (30.0, 0.01);

/// The sample, if there is one and it shows every shape in the fit at `values`.
pub(super) fn standing_sample<'e, 'a>(
    evaluator: &mut Evaluator<'e, 'a>,
    values: &[f64],
) -> Option<&'e Problem<'a>> {
    let sample =
        evaluator.problem.sample.as_deref().filter(|own| !own.space.nonlinear.is_empty())?;
    let is_shown = Evaluator::apart(sample, &mut evaluator.meter, |evaluator| {
        let (solver, solved) = (&mut Solver::default(), &mut values.to_vec());
        let left = solver.project(evaluator, solved, &sample.all_terms(), true).ok()?;
        left.is_finite().then_some(())?;
        let sizes = sample.structure.terms.iter().zip(solver.term_sizes(sample, values));
        let are_terms_shown = sizes
            .filter(|(term, _)| !term.shape.is_empty())
            .all(|(_, size)| size.rows >= SHOWN.0 && size.squares > SHOWN.1 * left);
        // A feature may also lie within a term or the remainder, as a narrow dip does.
        let shapes = &sample.space.nonlinear;
        let residual = solver.residual(sample).into_owned();
        let (slopes, _) = solver.derivatives(evaluator, values, &residual, shapes).ok()?;
        let is_spread =
            |slope: &[f64]| rows_sharing(slope, sample.backend.dot(slope, slope)) >= SHOWN.0;
        Some(are_terms_shown && slopes.into_iter().all(is_spread))
    });
    is_shown?.then_some(sample)
}
