//! Solves the terms' coefficients for a given curve instead of for the data.

use metrics_core::Metric;

use crate::Stage;
use crate::engine::{Data, Evaluator, Halt, Judge};
use crate::optimizer::Solver;

/// Runs `work` on the same problem with `curve` as its observations, and on the same budget.
pub(super) fn imitating<R>(
    outer: &mut Evaluator,
    curve: &[f64],
    work: impl FnOnce(&mut Evaluator) -> R,
) -> R {
    let data = outer.problem.data();
    outer.with_data(Data::new(data.rows.clone(), curve.into(), data.weights.clone()), work)
}

/// Gives the prediction its least-squares scale and offset, or else its scale alone, if the model's
/// coefficients can do that and keep the score of `stage`'s goal. Returns whether they could.
pub(super) fn restore_scale(
    evaluator: &mut Evaluator,
    stage: &Stage,
    values: &mut Vec<f64>,
) -> Result<bool, Halt> {
    let problem = evaluator.problem;
    let (data, all) = (problem.data(), vec![true; problem.structure.terms.len()]);
    let (Ok(judge), Ok(target)) =
        (Judge::new(problem, stage, None, None), data.target(0..data.len(), problem.backend))
    else {
        return Ok(false);
    };
    let predict = |evaluator: &mut Evaluator, values: &[f64]| {
        let mut predicted = vec![0.0; data.len()];
        evaluator.charge()?;
        evaluator.predict(values, &mut predicted);
        Ok((judge.costs(&predicted, |_| ()).own, predicted))
    };
    if all.is_empty() {
        return Ok(false);
    }
    let (cost, predicted) = predict(evaluator, values)?;
    let line = [Metric::Slope, Metric::Intercept]
        .map(|metric| target.score(&predicted, metric).unwrap_or(f64::NAN));
    let mut weighed = predicted.clone();
    evaluator.weigh(&mut weighed);
    let through_zero = [
        problem.backend.dot(&weighed, &data.scaled) / problem.backend.dot(&weighed, &weighed),
        0.0,
    ];
    for [slope, intercept] in
        [line, through_zero].into_iter().filter(|[slope, _]| slope.is_finite())
    {
        let (curve, mut trial) =
            (Vec::from_iter(predicted.iter().map(|x| intercept + slope * x)), values.clone());
        let (squares, spread) = imitating(evaluator, &curve, |evaluator| {
            Ok((
                Solver::default().project(evaluator, &mut trial, &all, false)?,
                evaluator.problem.data().variation,
            ))
        })?;
        if squares <= 1e-12 * spread && predict(evaluator, &trial)?.0 <= cost + 1e-9 {
            *values = trial;
            return Ok(true);
        }
    }
    Ok(false)
}
