//! Finds a black box's linear terms from a few evaluations, so that they can be solved exactly.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};

use super::guess;
use crate::evaluation::{Evaluator, Halt, Meter};
use crate::model::{Coefficient, Scale, Term};
use crate::problem::{Problem, Stream};

/// Changes that differ by less than this fraction are the same change.
const TOLERANCE: f64 = 1e-8;

/// Guesses to try for a point at which the model is defined.
const ATTEMPTS: usize = 10;

type Found = (Vec<Term>, Vec<usize>);

/// The terms and the parameters of the remainder, and the evaluations spent. Nothing is found if the
/// probe was interrupted or the allowance is too small for it.
pub(crate) fn probe(problem: &Problem, mut meter: Meter, seed: u64) -> (Option<Found>, u64) {
    // Solving for a coefficient sets the others to zero, which must be within their bounds.
    let mut candidates = problem.space.free.clone();
    candidates.retain(|&index| {
        problem.space.ranges[index].scale == Scale::Linear
            && problem.space.ranges[index].contains(0.0)
    });
    if candidates.is_empty() || meter.allowance < 4 * problem.space.free.len() as u64 + 4 {
        return (None, 0);
    }
    let stream = &mut Stream::seed_from_u64(seed);
    let found = Evaluator::apart(problem, &mut meter, |evaluator| {
        find_terms(evaluator, &candidates, stream)
    })
    .ok();
    // An interrupted probe runs again on resuming, and is counted then.
    let spent = if meter.monitor.is_cancelled() && found.is_none() { 0 } else { meter.spent };
    (found, spent)
}

fn find_terms(
    evaluator: &mut Evaluator,
    candidates: &[usize],
    stream: &mut Stream,
) -> Result<Found, Halt> {
    let space = &evaluator.problem.space;
    let (mut base, mut at_base) = (Vec::new(), vec![0.0; evaluator.problem.rows()]);
    for attempt in 0..ATTEMPTS {
        base = guess::point(evaluator, &space.free, attempt == 0, stream);
        evaluator.weighed_prediction(&base, &mut at_base)?;
        if at_base.iter().all(|value| value.is_finite()) {
            break;
        }
    }
    let mut predict = |values: &[f64], (index, value): (usize, f64)| {
        let (mut values, mut out) = (values.to_vec(), vec![0.0; evaluator.problem.rows()]);
        values[index] = value;
        evaluator.weighed_prediction(&values, &mut out).map(|()| out)
    };

    let mut nudged = |index: usize| {
        let (range, value) = (&space.ranges[index], base[index]);
        let size = if value == 0.0 { 0.25 * range.width().min(1.0) } else { value.abs() }
            * stream.random_range(0.4..0.8);
        let size = if range.scale == Scale::Integer { 1.0 } else { size.min(0.4 * range.width()) };
        range.confine(
            [-size, size]
                .map(|step| value + step.copysign(step * value))
                .into_iter()
                .find(|&v| range.contains(v))
                .unwrap_or(value),
        )
    };

    // A coefficient moves the prediction in proportion, whatever the other coefficients are.
    let (mut moved, mut at_moved) = (base.clone(), at_base.clone());
    let (mut linear, mut others) = (Vec::new(), Vec::new());
    for &index in &space.free {
        let value = nudged(index);
        let change = difference(&predict(&base, (index, value))?, &at_base);
        if candidates.contains(&index) {
            let second = 0.5 * (nudged(index) + base[index]);
            let at_second = predict(&moved, (index, second))?;
            let expected = (second - base[index]) / (value - base[index]);
            if ratio(&difference(&at_second, &at_moved), &change, &at_base)
                .is_some_and(|r| (r - expected).abs() < 1e-6)
            {
                (moved[index], at_moved) = (second, at_second);
                let per_unit = base[index] / (value - base[index]);
                linear.push((index, Vec::from_iter(change.iter().map(|change| change * per_unit))));
                continue;
            }
        }
        others.push((index, value, change));
    }
    if linear.is_empty() {
        return Ok(Found::default());
    }

    // A parameter of one term's shape has an effect that grew as that term's coefficient did.
    let mut terms: Vec<Term> = linear.iter().map(|&(index, _)| Term::linear(index, [])).collect();
    let mut remainder = Vec::new();
    for (index, value, change) in others {
        let growth =
            ratio(&difference(&predict(&moved, (index, value))?, &at_moved), &change, &at_base);
        let grew_by = |factor: f64| growth.is_some_and(|growth| (growth - factor).abs() < 1e-6);
        if let Some(at) =
            terms.iter().position(|term| grew_by(moved[term.size()] / base[term.size()]))
        {
            // It is the term's phase if a shift mixes the term with one other shape, as it does a sine.
            let (range, size, term) = (&space.ranges[index], terms[at].size(), &linear[at].1);
            let turn = if range.scale == Scale::Periodic { range.width() } else { TAU };
            let may_turn =
                matches!(range.scale, Scale::Linear | Scale::Periodic) && range.width() >= turn;
            if may_turn
                && terms[at].phase().is_none()
                && space.ranges[size].hi >= -space.ranges[size].lo
            {
                let quarter = if range.contains(base[index] + 0.25 * turn) { 0.25 } else { -0.25 };
                let at_quarter =
                    predict(&base, (index, range.confine(base[index] + quarter * turn)))?;
                let (sin, cos) = ((value - base[index]) * TAU / turn).sin_cos();
                let mixed = (0..term.len()).map(|row| {
                    let other = 4.0 * quarter * (at_quarter[row] - at_base[row] + term[row]);
                    (cos - 1.0) * term[row] + sin * other
                });
                if ratio(&Vec::from_iter(mixed), &change, &at_base)
                    .is_some_and(|r| (r - 1.0).abs() < 1e-6)
                {
                    terms[at].coefficient = Coefficient::Sinusoid { amplitude: size, phase: index };
                    continue;
                }
            }
            terms[at].shape.push(index);
            continue;
        }
        remainder.push(index);
        if !grew_by(1.0) {
            terms.iter_mut().for_each(|term| term.shape.push(index));
        }
    }
    Ok((terms, remainder))
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The factor by which `a` is a multiple of `b`, if it is one and `b` stands clear of the rounding
/// in `level`.
fn ratio(a: &[f64], b: &[f64], level: &[f64]) -> Option<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (size, rounding) = (dot(b, b), 1e-30 * dot(level, level));
    let factor = dot(a, b) / size;
    let misfit: f64 = a.iter().zip(b).map(|(a, b)| (a - factor * b).powi(2)).sum();
    (size > 1e14 * rounding && misfit <= TOLERANCE.powi(2) * size + rounding).then_some(factor)
}
