//! The coordinates in which optimizers without derivatives move.
//!
//! There is one per free parameter. Log-scaled ones are logarithms, and a sinusoid's phase is taken
//! at the middle of its axis, so that a change of frequency does not also spin the phase.

use rand::RngExt;

use super::guess;
use crate::evaluation::Evaluator;
use crate::model::Scale;
use crate::problem::{Problem, Stream};

/// Guesses from which the spread of an unbounded parameter is judged.
const SPREAD_GUESSES: usize = 9;

pub(super) fn encode(problem: &Problem, values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    pivot(problem, &mut values, 1.0);
    problem.space.free.iter().map(|&index| coordinate(problem, index, values[index])).collect()
}

/// Writes the nearest allowed point into `values`, whose fixed parameters must be set.
pub(super) fn decode(problem: &Problem, point: &[f64], values: &mut [f64]) {
    for (&index, &at) in problem.space.free.iter().zip(point) {
        let range = &problem.space.ranges[index];
        let (lo, hi) = range.walls();
        values[index] = if range.scale == Scale::Log { at.exp() } else { at }.clamp(lo, hi);
    }
    pivot(problem, values, -1.0);
    problem.space.confine(values);
}

pub(super) fn coordinate(problem: &Problem, index: usize, value: f64) -> f64 {
    if problem.space.ranges[index].scale == Scale::Log { value.ln() } else { value }
}

/// The bounds of one parameter's coordinate.
pub(super) fn walls(problem: &Problem, index: usize) -> (f64, f64) {
    let (lo, hi) = problem.space.ranges[index].walls();
    (coordinate(problem, index, lo), coordinate(problem, index, hi))
}

fn pivot(problem: &Problem, values: &mut [f64], direction: f64) {
    for (frequency, sampling) in problem
        .structure
        .frequencies
        .iter()
        .zip(&problem.samplings)
        .filter(|(frequency, _)| frequency.outermost)
    {
        let mut terms =
            problem.structure.terms.iter().filter(|term| term.shape.contains(&frequency.parameter));
        if let (Some(phase), None) = (terms.next().and_then(|term| term.phase()), terms.next()) {
            let turns = (frequency.rate(values) * sampling.centre()).fract();
            if turns.is_finite() {
                values[phase] += direction * turns * problem.space.ranges[phase].width();
            }
        }
    }
}

/// How far each coordinate may need to move from `values`: its range, or the spread of guesses.
pub(super) fn widths(evaluator: &mut Evaluator, values: &[f64], stream: &mut Stream) -> Vec<f64> {
    let problem = evaluator.problem;
    let mut guesses: Vec<Vec<f64>> = Vec::new();
    let width = |&index: &usize| {
        let range = &problem.space.ranges[index];
        let width = coordinate(problem, index, range.hi) - coordinate(problem, index, range.lo);
        if width.is_finite() {
            return width;
        }
        while guesses.len() < SPREAD_GUESSES {
            let (mut guess, row) = (values.to_vec(), stream.random_range(0..problem.rows()));
            guess::redraw(evaluator, &mut guess, &problem.space.free, row, stream);
            guesses.push(guess);
        }
        let distance = |guess: &Vec<f64>| {
            (coordinate(problem, index, guess[index]) - coordinate(problem, index, values[index]))
                .abs()
        };
        let mut distances: Vec<f64> = guesses.iter().map(distance).collect();
        distances.sort_by(f64::total_cmp);
        Some(2.0 * distances[SPREAD_GUESSES / 2]).filter(|width| width.is_normal()).unwrap_or(1.0)
    };
    problem.space.free.iter().map(width).collect()
}
