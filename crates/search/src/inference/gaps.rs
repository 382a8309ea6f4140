//! The gap between rows within which a step can move and change nothing.

use crate::evaluation::{Evaluator, Halt};
use crate::model::Scale;

/// Halvings that find an end of a gap, to about a part in ten million of its width.
const HALVINGS: usize = 24;
/// An end is looked for within this many times the distance at which the model expects it.
const MARGIN: f64 = 4.0;

/// Moves each step to the middle of its gap. No prediction on a fitted row changes.
pub(super) fn centre(evaluator: &mut Evaluator, values: &mut [f64]) -> Result<(), Halt> {
    for position in evaluator.problem.model.step_positions() {
        if let Some((low, high)) = gap(evaluator, values, position)? {
            values[position] = low.midpoint(high);
        }
    }
    Ok(())
}

/// The values of `position` that predict the same, with the others held. `None` if the prediction
/// has a slope by it, or if no row limits it on one side.
pub(super) fn gap(
    evaluator: &mut Evaluator,
    values: &[f64],
    position: usize,
) -> Result<Option<(f64, f64)>, Halt> {
    let (problem, here) = (evaluator.problem, values[position]);
    let range = &problem.space.ranges[position];
    let [mut fitted, mut moved] = [0, 1].map(|_| vec![0.0; problem.rows()]);
    evaluator.weighed_prediction(values, &mut fitted)?;
    evaluator.derivative(values, position, &mut moved);
    if range.scale == Scale::Integer || moved.iter().any(|&slope| slope != 0.0) {
        return Ok(None);
    }
    let (jumps, mut point) = (evaluator.runner.instance.jumps(values, position), values.to_vec());
    let mut is_same = |value: f64| {
        point[position] = value;
        evaluator.weighed_prediction(&point, &mut moved).map(|()| moved == fitted)
    };
    let mut ends = [here; 2];
    for (end, sense) in ends.iter_mut().zip([-1.0, 1.0]) {
        let distances = jumps.iter().map(|jump| sense * (jump - here)).filter(|&far| far > 0.0);
        let nearest = distances.fold(f64::INFINITY, f64::min);
        let mut beyond = (here + sense * MARGIN * nearest).clamp(range.lo, range.hi);
        if !beyond.is_finite() || range.contains(beyond + sense * nearest) && is_same(beyond)? {
            return Ok(None);
        }
        for _ in 0..HALVINGS {
            let middle = end.midpoint(beyond);
            *if is_same(middle)? { &mut *end } else { &mut beyond } = middle;
        }
    }
    Ok((ends[0] < ends[1]).then_some(ends.into()))
}
