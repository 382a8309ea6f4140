//! One least-squares descent.

use super::{Effort, Entry, Solver};
use crate::engine::{Evaluator, Halt, Stream};

/// Guesses to try if the model is undefined at the entry.
const ATTEMPTS: usize = 64;

/// Descends from an entry to the nearest minimum, to the last digit.
pub(super) fn polish(
    entry: &Entry,
    evaluator: &mut Evaluator,
    solver: &mut Solver,
    stream: &mut Stream,
) -> Result<(), Halt> {
    let problem = evaluator.problem;
    let all = vec![true; problem.structure.terms.len()];
    // A descent that a budget interrupted goes on from where it had got to.
    let mut values = evaluator
        .record
        .best
        .as_ref()
        .map(|best| best.values.clone())
        .unwrap_or_else(|| entry.point(&problem.space.nonlinear, evaluator, stream));
    for _ in 0..ATTEMPTS {
        if solver
            .project(evaluator, &mut values, &all, matches!(entry, Entry::From(_)))?
            .is_finite()
        {
            return solver.descend(evaluator, &mut values, &all, Effort::POLISH).map(drop);
        }
        if problem.space.nonlinear.is_empty() {
            break;
        }
        values = evaluator.first_guess(&problem.space.nonlinear, false, stream);
    }
    Ok(())
}
