//! The gap between rows within which a step can move and change nothing.

use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Effort, Refit};
use crate::model::Scale;

/// Halvings that find an end of a gap, to about a part in ten million of its width.
const HALVINGS: usize = 24;
/// An end is looked for within this many times the distance at which the model expects it.
const MARGIN: f64 = 4.0;

/// The share of a gap at each end within which a row may lie, as the model only estimates its jumps.
const INSET: f64 = 0.01;

/// The values of a step's position that predict the same.
pub(super) struct Gap {
    pub ends: (f64, f64),
    /// How far the parameters move to make up for half its width, as the height of a decay does for its
    /// onset. It is empty if none has to.
    pub drift: Vec<f64>,
}

/// Moves each step to the middle of its gap. No prediction on a fitted row changes.
pub(super) fn centre(evaluator: &mut Evaluator, values: &mut [f64]) -> Result<(), Halt> {
    for position in evaluator.problem.model.step_positions() {
        let Some(Gap { ends, drift }) = gap(evaluator, values, position)? else { continue };
        let middle = ends.0.midpoint(ends.1);
        if drift.is_empty() {
            values[position] = middle;
        } else {
            values.copy_from_slice(&refit_at(evaluator, values, position, middle)?.1);
        }
    }
    Ok(())
}

/// The sum of squares and the fit with the `position` held at `place`.
fn refit_at(
    evaluator: &mut Evaluator,
    values: &[f64],
    position: usize,
    place: f64,
) -> Result<(f64, Vec<f64>), Halt> {
    let mut values = values.to_vec();
    values[position] = place;
    let squares = Refit::run(evaluator, Change::Hold(position), |refit| {
        refit.descend(&mut values, Effort::SEARCH)
    })?;
    Ok((squares, values))
}

/// The gap of a position that has a slope, if other parameters make up for that.
fn absorbed(
    evaluator: &mut Evaluator,
    values: &[f64],
    position: usize,
) -> Result<Option<Gap>, Halt> {
    let (problem, here) = (evaluator.problem, values[position]);
    let (jumps, range) =
        (evaluator.runner.instance.jumps(values, position), &problem.space.ranges[position]);
    let low = jumps.iter().copied().filter(|&jump| jump <= here).fold(range.lo, f64::max);
    let high = jumps.iter().copied().filter(|&jump| jump > here).fold(range.hi, f64::min);
    if !(high - low).is_normal() {
        return Ok(None);
    }
    let least = refit_at(evaluator, values, position, here)?.0;
    let first = refit_at(evaluator, values, position, low + INSET * (high - low))?;
    let last = refit_at(evaluator, values, position, high - INSET * (high - low))?;
    let is_same =
        |squares: f64| (squares - least).abs() <= 1e-9 * least + problem.data().noise_floor();
    let drift = first.1.iter().zip(&last.1).map(|(first, last)| 0.5 * (last - first)).collect();
    Ok((is_same(first.0) && is_same(last.0)).then_some(Gap { ends: (low, high), drift }))
}

/// `None` if the data place the `position` more closely, or if no row limits it on one side.
pub(super) fn gap(
    evaluator: &mut Evaluator,
    values: &[f64],
    position: usize,
) -> Result<Option<Gap>, Halt> {
    let (problem, here) = (evaluator.problem, values[position]);
    let range = &problem.space.ranges[position];
    let [mut fitted, mut moved] = [0, 1].map(|_| vec![0.0; problem.rows()]);
    evaluator.weighed_prediction(values, &mut fitted)?;
    evaluator.derivative(values, position, &mut moved);
    if range.scale == Scale::Integer {
        return Ok(None);
    } else if moved.iter().any(|&slope| slope != 0.0) {
        return absorbed(evaluator, values, position);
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
    Ok((ends[0] < ends[1]).then_some(Gap { ends: ends.into(), drift: Vec::new() }))
}
