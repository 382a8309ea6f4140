//! Searches on a deviance itself, whose best basin or step need not be that of weighted squares.

use super::explore::Explore;
use super::guess::Entry;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Refit};
use crate::noise::RowLoss;
use crate::problem::Stream;

/// Fresh searches beside the one from the fit.
const SEARCHES: usize = 4;
/// With no terms to solve for, they are worth their time only on so few parameters and rows. On more
/// rows, the weighted squares rank basins as the deviance does.
const FEW: (usize, usize) = (6, 5000);

/// Moves `values` to the least deviance that some short searches find.
pub(crate) fn likeliest(
    evaluator: &mut Evaluator,
    values: &mut Vec<f64>,
    loss: RowLoss,
    is_global: bool,
    stream: &mut Stream,
) -> Result<(), Halt> {
    let problem = evaluator.problem;
    let is_small = problem.space.free.len() <= FEW.0 && problem.rows() <= FEW.1;
    let has_basins =
        !problem.space.nonlinear.is_empty() && problem.structure.frequencies.is_empty();
    let fresh = if is_global && is_small && has_basins && problem.model.has_derivatives() {
        SEARCHES
    } else {
        0
    };
    Refit::run(evaluator, Change::Loss(loss), |Refit { evaluator, solver, .. }| {
        let mut least = f64::INFINITY;
        for entry in [Entry::From(values.clone())].into_iter().chain((1..=fresh).map(Entry::Fresh))
        {
            let found = Explore::once_from(&entry).finish(evaluator, solver, stream)?;
            // The fit's own basin wins ties.
            if let Some(best) = found.filter(|own| own.cost < least * (1.0 - 1e-6)) {
                (least, *values) = (best.cost, best.values);
            }
        }
        Ok(())
    })
}
