//! Restores the scale of a fit whose goal ignored it.

use crate::evaluation::{Evaluator, Goals, Halt, Scorer};
use crate::least_squares::{Change, Refit, Rescaling};
use crate::problem::Goal;

/// Gives the prediction its least-squares scale and offset, or else its scale alone, if the model's
/// coefficients can do that and keep the score of `goal`. Returns whether they could.
pub(super) fn restore_scale(
    evaluator: &mut Evaluator,
    goal: &Goal,
    values: &mut Vec<f64>,
) -> Result<bool, Halt> {
    let problem = evaluator.problem;
    let scorer = Scorer::new(problem, Goals { own: Some(goal), ..Goals::default() });
    let (Ok(scorer), false) = (scorer, problem.structure.terms.is_empty()) else {
        return Ok(false);
    };
    let predict = |evaluator: &mut Evaluator, values: &[f64]| {
        let predicted = evaluator.prediction(values)?;
        Ok((scorer.costs(problem, &predicted, |_| ()).own, predicted))
    };
    let (cost, predicted) = predict(evaluator, values)?;
    let rescalings = [Rescaling::with_offset, Rescaling::through_zero];
    for rescaled in rescalings.iter().filter_map(|rescale| rescale(problem, &predicted)) {
        let mut trial = values.clone();
        let is_matched = Refit::run(evaluator, Change::Curve(&rescaled.curve), |refit| {
            Ok(refit.solve(&mut trial)? <= 1e-12 * refit.evaluator.problem.data().variation)
        })?;
        if is_matched && predict(evaluator, &trial)?.0 <= cost + 1e-9 {
            *values = trial;
            return Ok(true);
        }
    }
    Ok(false)
}
