//! Takes the sightings one by one, branches on the angle of each, and keeps the likeliest branches.
//!
//! Each branch is a Kalman filter, and all share one covariance. Once there are more sightings than
//! unknowns, only the true branch goes on predicting them.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};

use super::angles::{Angles, DEPTH, Sighting, nearest};

/// The branches that are kept while the true one may be behind, which takes about a tenth of a
/// second, and after that.
const WIDTH: [usize; 2] = [40_000, 200];
/// The sightings for each unknown: until the true branch leads, and in all.
const SIGHTINGS: [usize; 2] = [4, 12];
/// Turns are tried this many standard deviations out.
const REACH: f64 = 2.5;

pub(super) fn rows_needed(unknowns: usize) -> usize {
    SIGHTINGS[0] * unknowns
}

/// The columns' factors on the likeliest branch, unless there are too few sightings to tell.
pub(super) fn likeliest(angles: &Angles, sightings: &[Sighting]) -> Option<DVector<f64>> {
    let mut left = Vec::from_iter(sightings.iter().map(|sighting| (angles.at(sighting), sighting)));
    let unknowns =
        Some(left.first()?.0.0.len()).filter(|&count| left.len() >= rows_needed(count))?;
    let mut covariance = DMatrix::identity(unknowns, unknowns) * DEPTH * DEPTH;
    let (mut means, mut costs) = (DMatrix::<f32>::zeros(unknowns, 1), vec![0.0]);
    for step in 0..left.len().min(SIGHTINGS[1] * unknowns) {
        // The sighting that is best predicted already opens the fewest branches.
        let spreads = left.iter().map(|((row, _), _)| row.dot(&(&covariance * row)));
        let (next, spread) = spreads.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let ((row, known), sighting) = left.swap_remove(next);
        let (total, pull) = (spread + sighting.variance, &covariance * &row);
        covariance -= &pull * pull.transpose() / total;

        let turns = (REACH * total.sqrt() / TAU).round() as i32;
        let mut branches = Vec::new();
        for (parent, &expected) in means.tr_mul(&row.cast::<f32>()).iter().enumerate() {
            for angle in sighting.angles {
                let closest = nearest(angle - known - f64::from(expected));
                for miss in (-turns..=turns).map(|turn| closest + TAU * f64::from(turn)) {
                    branches.push((
                        costs[parent] + (miss * miss / total) as f32,
                        parent as u32,
                        miss as f32,
                    ));
                }
            }
        }
        let width = WIDTH[usize::from(step >= rows_needed(unknowns))];
        if branches.len() > width {
            branches.select_nth_unstable_by(width, |a, b| a.0.total_cmp(&b.0));
            branches.truncate(width);
        }
        let gain = (pull / total).cast::<f32>();
        means = DMatrix::from_fn(unknowns, branches.len(), |unknown, branch| {
            let (_, parent, miss) = branches[branch];
            means[(unknown, parent as usize)] + miss * gain[unknown]
        });
        costs = branches.iter().map(|branch| branch.0).collect();
    }
    let likeliest = (0..costs.len()).min_by(|&a, &b| costs[a].total_cmp(&costs[b]))?;
    Some(means.column(likeliest).into_owned().cast())
}
