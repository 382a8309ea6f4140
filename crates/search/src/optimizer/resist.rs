//! Finds the fit that most rows agree on, whatever the others do.
//!
//! Searches that leave rows out give candidates, and the least trimmed squares among them give the
//! size of the noise. The candidates are then ranked, and refined, by Tukey's bisquare at that size.

use statrs::distribution::{ContinuousCDF, Normal};

use super::trimming::Trimming;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Effort, Refit};
use crate::noise::{Likelihood, RowLoss};
use crate::problem::Stream;

/// The share of the rows that a trimmed fit keeps, which leaves room for over a third of outliers.
const KEPT: f64 = 0.6;
/// Places along the rows at which the rest are left out as one run, since outliers come in runs.
const RUNS: usize = 5;
/// Searches in a row that may fail to lower the trimmed squares by this share.
const PATIENCE: (usize, f64) = (6, 0.05);
/// Refits to the rows that a candidate fits best.
const CONCENTRATIONS: usize = 3;
/// The candidates that are refined.
const FINALISTS: usize = 4;
/// The noise's size is that of the rows within so many times it, which hold this share of a normal
/// variance. The first keeps near outliers out, and the second loses less on few rows.
const CLIPS: [(f64, f64); 2] = [(2.5, 0.9113), (3.0, 0.9733)];

/// With this many spare rows, the clip is twice as wide.
const FEW_ROWS: f64 = 5.0;
/// The size settles within a few turns, unless a row at the clip keeps going in and out.
const MOST_TURNS: usize = 12;

/// Moves `values` from a least-squares fit to the robust one, and `loss` to what that minimizes.
/// They are the best so far if it is halted.
pub(crate) fn resist(
    evaluator: &mut Evaluator,
    values: &mut Vec<f64>,
    loss: &mut RowLoss,
    stream: &mut Stream,
) -> Result<(), Halt> {
    let problem = evaluator.problem;
    let (data, order) = (problem.data(), &problem.orders()[0]);
    let (rows, free) = (data.len(), problem.space.free.len());
    let kept = ((KEPT * rows as f64).ceil() as usize).max((rows + free).div_ceil(2) + 1).min(rows);
    let (mut candidates, mut trimming) = (Vec::new(), Trimming::default());
    let (mut least, mut failures) = (f64::INFINITY, 0);
    for turn in 0.. {
        let found = match turn {
            0 => Some(values.clone()),
            1..=RUNS => {
                let first = kept * (turn - 1) / (RUNS - 1);
                let mut weights = Vec::from_iter((0..rows).map(|row| data.weight(row)));
                (first..first + rows - kept).for_each(|place| weights[order.row(place)] = 0.0);
                trimming.search(evaluator, weights, stream)?
            }
            _ if failures == PATIENCE.0 => break,
            _ => {
                failures += 1;
                let weights = trimming.weights(evaluator, Some(values), stream)?;
                trimming.search(evaluator, weights, stream)?
            }
        };
        let Some(mut found) = found else { continue };
        candidates.push(found.clone());
        let sizes = concentrate(evaluator, &mut found, kept)?;
        let squares: f64 = sizes[..kept].iter().map(|size| size * size).sum();
        if squares < least {
            failures *= usize::from(squares > (1.0 - PATIENCE.1) * least);
            let quantile =
                Normal::standard().inverse_cdf(0.5 + 0.5 * kept as f64 / (rows + 1) as f64);
            // Trimmed squares follow the noise on few rows, and so make it look small.
            let rough = sizes[kept - 1] / quantile
                * (1.0 + 2.0 * free as f64 / problem.spare_rows().max(1.0));
            *loss = robust(evaluator, &sizes, rough, CLIPS[0]);
            (least, *values) = (squares, found.clone());
        }
        candidates.push(found);
    }

    let finalists = Refit::run(evaluator, Change::Loss(*loss), |refit| {
        let mut ranked = Vec::new();
        for mut candidate in candidates {
            ranked.push((refit.solve(&mut candidate)?, candidate));
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.dedup_by(|a, b| a.0 <= b.0 * (1.0 + 1e-4));
        ranked.truncate(FINALISTS);
        for (deviance, candidate) in &mut ranked {
            *deviance = refit.descend(candidate, Effort::SEARCH)?;
        }
        Ok(ranked)
    })?;
    if let Some((_, best)) = finalists.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        *values = best;
    }
    settle_scale(evaluator, values, loss)
}

/// Takes turns at the noise's size and the fit, from `values` and `loss`.
pub(crate) fn settle_scale(
    evaluator: &mut Evaluator,
    values: &mut [f64],
    loss: &mut RowLoss,
) -> Result<(), Halt> {
    for _ in 0..MOST_TURNS {
        let (before, mut sizes) = (loss.scale, misses(evaluator, values)?);
        sizes.sort_unstable_by(f64::total_cmp);
        *loss = robust(evaluator, &sizes, before, CLIPS[1]);
        Refit::run(evaluator, Change::Loss(*loss), |refit| refit.descend(values, Effort::SEARCH))?;
        if (loss.scale / before - 1.0).abs() < 1e-3 {
            break;
        }
    }
    Ok(())
}

/// How far each row is from the prediction, as a row of unit weight would be.
fn misses(evaluator: &mut Evaluator, values: &[f64]) -> Result<Vec<f64>, Halt> {
    let data = evaluator.problem.data();
    let mut sizes = vec![0.0; data.len()];
    evaluator.weighed_prediction(values, &mut sizes)?;
    for (size, y) in sizes.iter_mut().zip(data.scaled()) {
        *size = ((y - *size).abs() / data.unit).min(f64::INFINITY);
    }
    Ok(sizes)
}

/// Refits to the `kept` rows that are fitted best, and returns the misses in ascending order.
fn concentrate(
    evaluator: &mut Evaluator,
    values: &mut [f64],
    kept: usize,
) -> Result<Vec<f64>, Halt> {
    let data = evaluator.problem.data();
    for _ in 0..CONCENTRATIONS {
        let sizes = misses(evaluator, values)?;
        let limit = *sizes.clone().select_nth_unstable_by(kept - 1, f64::total_cmp).1;
        let weight =
            |(row, &size): (usize, &f64)| if size <= limit { data.weight(row) } else { 0.0 };
        let weights = Change::Weights(sizes.iter().enumerate().map(weight).collect());
        Refit::run(evaluator, weights, |refit| refit.descend(values, Effort::ROUGH))?;
    }
    let mut sizes = misses(evaluator, values)?;
    sizes.sort_unstable_by(f64::total_cmp);
    Ok(sizes)
}

/// The loss at the size of the misses that are within the `clip` of that size. `sizes` ascend.
fn robust(evaluator: &Evaluator, sizes: &[f64], mut scale: f64, clip: (f64, f64)) -> RowLoss {
    let (problem, mut counted) = (evaluator.problem, 0);
    let (data, free) = (problem.data(), problem.space.free.len());
    // Where most rows fit exactly, their rounding errors are no outliers.
    let floor =
        ((data.noise_floor() / data.len() as f64).sqrt() / data.unit).max(f64::MIN_POSITIVE);
    // Nor are the neighbours of a value that rounding gives to most rows.
    let rounding = data
        .resolution()
        .map_or(0.0, |step| 0.5 * step * (data.total_weight / data.len() as f64).sqrt());
    // Few rows leave the size in doubt, and a narrow clip would shrink it further at each turn.
    let doubt = 1.0 + FEW_ROWS / problem.spare_rows().max(1.0);
    for _ in 0..MOST_TURNS {
        let least = ((sizes.len() + free) / 2 + 1).min(sizes.len());
        let count = sizes.partition_point(|&size| size <= clip.0 * doubt * scale).max(least);
        if std::mem::replace(&mut counted, count) == count {
            break;
        }
        let unit = sizes[count - 1].max(f64::MIN_POSITIVE);
        let squares: f64 = sizes[..count].iter().map(|size| (size / unit).powi(2)).sum();
        scale = unit * (squares / count.saturating_sub(free).max(1) as f64 / clip.1).sqrt();
    }
    RowLoss {
        scale: scale.max(floor).max(rounding),
        ..RowLoss::new(Likelihood::Robust, data.len())
    }
}
