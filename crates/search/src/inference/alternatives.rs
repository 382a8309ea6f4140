//! Lists the other fits that the data cannot tell from the best one.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::canonical::canonicalize;
use super::fit::Estimate;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Effort, Solver};
use crate::model::Scale;
use crate::optimizer::RIVAL;
use crate::problem::{Range, Space};

const MOST_LISTED: usize = 5;
/// A fit whose shapes are all within this many standard errors of another's is no news.
const APART: f64 = 4.0;

/// Another fit that the data cannot tell from the one reported.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Alternative {
    /// The parameters' values, in the model's order.
    pub values: Vec<f64>,
    /// Its RMSE on the fitted rows, or `None` if it predicts the same as the fit.
    pub rmse: Option<f64>,
    /// Bounds that would choose it, each with its parameter's index. An end may be infinite.
    pub bounds: Vec<(usize, RangeInclusive<f64>)>,
}

/// A fit that may be worth listing, with its RMSE unless it predicts the same.
pub(crate) type Other = (Vec<f64>, Option<f64>);

/// Takes each rival to its own minimum and canonical form, and adds those that stay close to `others`.
pub(super) fn settle_rivals(
    evaluator: &mut Evaluator,
    best: &[f64],
    rivals: &[Vec<f64>],
    others: &mut Vec<Other>,
) -> Result<(), Halt> {
    let (problem, mut solver) = (evaluator.problem, Solver::default());
    let all = problem.all_terms();
    let least = solver.project(evaluator, &mut best.to_vec(), &all, true)?;
    for mut values in rivals.iter().cloned() {
        let squares = solver.descend(evaluator, &mut values, &all, Effort::SEARCH)?.squares;
        if problem.spare_rows() * (squares / least).ln() < RIVAL {
            canonicalize(evaluator, &mut values)?;
            others.push((values, Some(problem.data().rmse(squares))));
        }
    }
    Ok(())
}

/// Those `others` that differ from the fit, and from each other, by more than its errors.
pub(crate) fn list(space: &Space, estimates: &[Estimate], others: Vec<Other>) -> Vec<Alternative> {
    let best = Vec::from_iter(estimates.iter().map(|estimate| estimate.value));
    let furthest = |a: &[f64], b: &[f64]| {
        let shapes = space.nonlinear.iter().copied();
        let errors = shapes.filter(|&index| space.ranges[index].scale != Scale::Periodic);
        let apart = errors.filter_map(|index| {
            let error = estimates[index].stderr? + 1e-9 * best[index].abs();
            Some(((a[index] - b[index]).abs() / error, index))
        });
        apart.filter(|(errors, _)| *errors > APART).max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let mut fits = vec![(best.clone(), None)];
    for (values, rmse) in others {
        if fits.len() <= MOST_LISTED && fits.iter().all(|(fit, _)| furthest(&values, fit).is_some())
        {
            fits.push((values, rmse));
        }
    }
    let alternative = |(values, rmse): &Other| {
        let mut bounds: Vec<(usize, RangeInclusive<f64>)> = Vec::new();
        for (other, _) in &fits {
            let is_allowed = bounds.iter().all(|(index, range)| range.contains(&other[*index]));
            let Some((_, index)) = furthest(values, other).filter(|_| is_allowed) else { continue };
            let error = APART * estimates[index].stderr.unwrap_or(0.0);
            let rivals = fits.iter().map(|(fit, _)| fit[index]);
            let rivals =
                Vec::from_iter(rivals.filter(|rival| (rival - values[index]).abs() > error));
            bounds.push((index, fence(values[index], &rivals, &space.ranges[index])));
        }
        Alternative { values: values.clone(), rmse: *rmse, bounds }
    };
    fits.iter().skip(1).map(alternative).collect()
}

/// Bounds within `range` that hold `own` and none of the `rivals`.
fn fence(own: f64, rivals: &[f64], range: &Range) -> RangeInclusive<f64> {
    let bound = |side: f64, end: f64| {
        let beyond = rivals.iter().copied().filter(|rival| (rival - own) * side > 0.0);
        let nearest = beyond.min_by(|a, b| (a - own).abs().total_cmp(&(b - own).abs()));
        // The far side of zero often mirrors the near one, so the bounds stop there.
        let bound =
            nearest.map_or(end, |rival| if rival * own < 0.0 { 0.0 } else { between(own, rival) });
        if bound * own < 0.0 { 0.0 } else { bound }
    };
    bound(-1.0, range.lo)..=bound(1.0, range.hi)
}

/// A number with few digits, in the middle half of the way from `a` to `b`.
fn between(a: f64, b: f64) -> f64 {
    let middle = a.midpoint(b);
    let rounded = (0..17).filter_map(|digits| format!("{middle:.digits$e}").parse::<f64>().ok());
    rounded
        .into_iter()
        .find(|short| (short - middle).abs() <= 0.25 * (a - b).abs())
        .unwrap_or(middle)
}
