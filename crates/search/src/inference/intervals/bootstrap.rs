//! Refits to the fitted curve plus fresh noise of the kind that the residuals show.

use rand::{RngExt, SeedableRng};

use super::profile::differences;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Effort, Refit};
use crate::problem::Stream;

/// This many leave an end of a 95% interval uncertain by under a tenth of a standard error.
const REFITS: usize = 1000;

/// For each parameter, how far each refit moved it, in ascending order. `colour` turns white noise of
/// unit variance, which is drawn from the `pulls`, into scaled residuals.
pub(super) fn moves(
    evaluator: &mut Evaluator,
    values: &[f64],
    pulls: &[f64],
    colour: impl Fn(Vec<f64>) -> Vec<f64>,
    seed: u64,
) -> Result<Vec<Vec<f64>>, Halt> {
    let (problem, rows) = (evaluator.problem, pulls.len());
    let mean = pulls.iter().sum::<f64>() / rows as f64;
    let size = (pulls.iter().map(|pull| (pull - mean).powi(2)).sum::<f64>() / rows as f64).sqrt();
    let (fitted, mut stream) = (evaluator.prediction(values)?, Stream::seed_from_u64(seed));
    // Neither the draws nor the rows that get them may rest on the order that the rows came in.
    let (mut pulls, mut order) = (pulls.to_vec(), Vec::from_iter(0..rows));
    let observed = &problem.data().observed;
    pulls.sort_unstable_by(f64::total_cmp);
    order.sort_by(|&a, &b| {
        fitted[a].total_cmp(&fitted[b]).then(observed[a].total_cmp(&observed[b]))
    });
    let mut moves = vec![Vec::new(); values.len()];
    for _ in 0..REFITS {
        let mut white = vec![0.0; rows];
        for &row in &order {
            white[row] = (pulls[stream.random_range(0..rows)] - mean) / size;
        }
        let mut curve = colour(white);
        for (row, (y, fitted)) in curve.iter_mut().zip(&fitted).enumerate() {
            *y = fitted + *y / problem.data().factors.as_ref().map_or(1.0, |factors| factors[row]);
        }
        let mut found = values.to_vec();
        Refit::run(evaluator, Change::Curve(&curve), |refit| {
            refit.descend(&mut found, Effort::SEARCH)
        })?;
        let moved = differences(&problem.space, values, &found);
        moves.iter_mut().zip(moved).for_each(|(moves, moved)| moves.push(moved));
    }
    moves.iter_mut().for_each(|moves| moves.sort_unstable_by(f64::total_cmp));
    Ok(moves)
}
