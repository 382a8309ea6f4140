//! One least-squares descent.

use super::guess::{self, Entry};
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Effort, Refit, Rescaling, Solver};
use crate::problem::Stream;
use crate::stop::Stop;

/// Guesses to try if the model is undefined at the entry.
const ATTEMPTS: usize = 64;

/// Descends from an entry to the nearest minimum, to the last digit.
pub(super) fn polish(
    entry: &Entry,
    evaluator: &mut Evaluator,
    solver: &mut Solver,
    stream: &mut Stream,
) -> Result<Stop, Halt> {
    let problem = evaluator.problem;
    let all = problem.all_terms();
    // A descent that a budget interrupted goes on from where it had got to.
    let mut values = evaluator
        .record
        .best
        .as_ref()
        .map(|best| best.values.clone())
        .unwrap_or_else(|| entry.point(&problem.space.nonlinear, evaluator, stream));
    if matches!(entry, Entry::From(_))
        && problem.structure.remainder.is_some()
        && evaluator.record.best.is_none()
    {
        match &problem.sample {
            Some(sample) => Evaluator::apart(sample, &mut evaluator.meter, |own| {
                approach_scale(own, &mut Solver::default(), &mut values, &all)
            }),
            None => approach_scale(evaluator, solver, &mut values, &all),
        }?;
    }
    for _ in 0..ATTEMPTS {
        if solver
            .project(evaluator, &mut values, &all, matches!(entry, Entry::From(_)))?
            .is_finite()
        {
            return Ok(solver.descend(evaluator, &mut values, &all, Effort::POLISH)?.stop);
        }
        if problem.space.nonlinear.is_empty() {
            break;
        }
        values = guess::point(evaluator, &problem.space.nonlinear, false, stream);
    }
    Ok(Stop::NotFinite)
}

/// If the prediction has the right shape at the wrong scale, first fits the model to its own
/// rescaled prediction. Against the data, a shape that is far too faint would take wild steps.
fn approach_scale(
    evaluator: &mut Evaluator,
    solver: &mut Solver,
    values: &mut [f64],
    all: &[bool],
) -> Result<(), Halt> {
    let (problem, data) = (evaluator.problem, evaluator.problem.data());
    let squares = solver.project(evaluator, values, all, true)?;
    let mut predicted = vec![0.0; data.len()];
    data.prediction(&solver.residual(problem), &mut predicted);
    if let Some(rescaled) = Rescaling::with_offset(problem, &predicted)
        && squares.is_finite()
        && squares > 1.1 * rescaled.squares + data.noise_floor()
    {
        let mut trial = values.to_vec();
        Refit::run(evaluator, Change::Curve(&rescaled.curve), |refit| {
            refit.descend(&mut trial, Effort::ROUGH)
        })?;
        if solver.project(evaluator, &mut trial, all, true)? < squares {
            values.copy_from_slice(&trial);
        }
    }
    Ok(())
}
