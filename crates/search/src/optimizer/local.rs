//! One least-squares descent.

use metrics_core::{AlignedVec, Metric, MetricSet};

use super::{Effort, Entry, Solver};
use crate::engine::{Data, Evaluator, Halt, Stream};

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
    if matches!(entry, Entry::From(_))
        && problem.structure.remainder.is_some()
        && evaluator.record.best.is_none()
    {
        rescale(evaluator, solver, &mut values, &all)?;
    }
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

/// If the prediction has the right shape at the wrong scale, first fits the model to its own
/// rescaled prediction. Against the data, a shape that is far too faint would take wild steps.
fn rescale(
    evaluator: &mut Evaluator,
    solver: &mut Solver,
    values: &mut [f64],
    all: &[bool],
) -> Result<(), Halt> {
    let (data, backend) = (evaluator.problem.data(), evaluator.problem.backend);
    let squares = solver.project(evaluator, values, all, true)?;
    let mut predicted = AlignedVec::zeroed(data.len());
    data.prediction(solver.residual(), &mut predicted);
    let metrics = [Metric::Slope, Metric::Intercept, Metric::RSquared];
    let scores = data
        .target(0..data.len(), backend)
        .ok()
        .and_then(|target| target.scores(&predicted, MetricSet::from_iter(metrics)).ok());
    if let Some([Ok(slope), Ok(intercept), Ok(explained)]) =
        scores.map(|scores| metrics.map(|metric| scores.get(metric)))
        && squares.is_finite()
        && squares > 1.1 * (1.0 - explained) * data.variation + data.noise_floor()
    {
        predicted.iter_mut().for_each(|x| *x = intercept + slope * *x);
        let rescaled = Data::new(data.rows.clone(), predicted, data.weights.clone());
        let effort = Effort { steps: 10, tolerance: 1e-3, ..Effort::SEARCH };
        let mut trial = values.to_vec();
        evaluator.with_data(rescaled, |evaluator| {
            Solver::default().descend(evaluator, &mut trial, all, effort)
        })?;
        if solver.project(evaluator, &mut trial, all, true)? < squares {
            values.copy_from_slice(&trial);
        }
    }
    Ok(())
}
