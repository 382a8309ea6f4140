//! Hops to a neighbouring basin.
//!
//! Plainly put: add noise to the best point, and descend. Parameters differ in scale, so each moves
//! by as much as changes the prediction by a given amount. Half of the kicks redraw one or two
//! parameters instead, which reaches basins that no small move does.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::{Point, Task};
use crate::evaluation::Halt;
use crate::least_squares::Effort;
use crate::model::Scale;
use crate::optimizer::guess::{self, decades};

/// A kick changes the prediction by this many decades of the explained spread. A smaller one falls
/// back into its basin, and a larger one is a fresh start.
const SIZES: (f64, f64) = (-0.7, 0.3);
/// The explained share of the variance counts as at least this, so that a poor fit still moves.
const LEAST_EXPLAINED: f64 = 0.25;
/// The chance of a longer kick, out of a wide basin, and its factor.
const LEAP: (f64, f64) = (0.15, 4.0);
/// Each parameter moves with at least this chance. Those that stay keep part of the fit.
const LEAST_MOVED: f64 = 0.5;
/// A parameter with little effect moves by at most this share of its range, or with no bounds by
/// this many times its value.
const FURTHEST: (f64, f64) = (0.3, 3.0);
/// A kick lands further from its minimum than a chosen draw, so its descent is longer.
const EFFORT: Effort = Effort { steps: 30, tolerance: 1e-4, ..Effort::SEARCH };

impl Task<'_, '_, '_> {
    /// Disturbs the best point and descends from there.
    pub fn kick(
        &mut self,
        best: &Point,
        sensitivities: &[f64],
        all: &[bool],
    ) -> Result<Option<Point>, Halt> {
        let problem = self.evaluator.problem;
        let space = &problem.space;
        let mut values = best.values.clone();
        if self.stream.random_bool(0.5) {
            let count = self.stream.random_range(1..=2);
            let mut which = Vec::from_iter(space.nonlinear.sample(self.stream, count).copied());
            which.extend(
                which.clone().iter().filter_map(|&index| {
                    space.ranges[index].phase.or(space.ranges[index].amplitude)
                }),
            );
            let row = self.stream.random_range(0..problem.rows());
            guess::redraw(self.evaluator, &mut values, &which, row, self.stream);
        } else {
            // Each parameter moves far enough to change the prediction by a share of its spread.
            let explained = (problem.data().variation - best.squares)
                .max(LEAST_EXPLAINED * problem.data().variation)
                .sqrt();
            let size = explained * decades(self.stream, SIZES.0, SIZES.1);
            let size = if self.stream.random_bool(LEAP.0) { LEAP.1 * size } else { size };
            let share = (space.nonlinear.len() as f64).recip().clamp(LEAST_MOVED, 1.0);
            for &index in
                space.nonlinear.iter().filter(|&&index| space.ranges[index].amplitude.is_none())
            {
                if !self.stream.random_bool(share) {
                    continue;
                }
                let range = &space.ranges[index];
                let reach = size / sensitivities.get(index).copied().unwrap_or(0.0);
                let reach = reach.min(if range.width().is_finite() {
                    FURTHEST.0 * range.width()
                } else {
                    FURTHEST.1 * values[index].abs() + 1.0
                });
                let mut normal = || reach * self.stream.sample::<f64, _>(StandardNormal);
                let (along, across) = (values[index] + normal(), normal());
                values[index] = match range.phase {
                    Some(phase) => {
                        values[phase] += across.atan2(along) / space.radians(phase);
                        along.hypot(across)
                    }
                    None if range.scale == Scale::Integer => values[index] + 1f64.copysign(across),
                    None => along,
                };
            }
            space.confine(&mut values);
        }
        self.solver.project(self.evaluator, &mut values, all, false)?;
        let effort = Effort { rival: best.squares, ..EFFORT };
        let squares = self.solver.descend(self.evaluator, &mut values, all, effort)?.squares;
        Ok(Some(Point { values, squares }))
    }
}
