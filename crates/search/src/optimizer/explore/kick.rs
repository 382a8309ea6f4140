//! Hops to a neighbouring basin.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::{Point, Task};
use crate::Scale;
use crate::engine::{Halt, decades};
use crate::optimizer::Effort;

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
            self.evaluator.guess(&mut values, &which, row, self.stream);
        } else {
            // Each parameter moves far enough to change the prediction by a share of its spread.
            let explained = (problem.data().variation - best.squares)
                .max(0.25 * problem.data().variation)
                .sqrt();
            let size = explained * decades(self.stream, -0.7, 0.3);
            let size = if self.stream.random_bool(0.15) { 4.0 * size } else { size };
            let share = (space.nonlinear.len() as f64).recip().clamp(0.5, 1.0);
            for &index in
                space.nonlinear.iter().filter(|&&index| space.ranges[index].amplitude.is_none())
            {
                if !self.stream.random_bool(share) {
                    continue;
                }
                let range = &space.ranges[index];
                let reach = size / sensitivities.get(index).copied().unwrap_or(0.0);
                let reach = reach.min(if range.width().is_finite() {
                    0.3 * range.width()
                } else {
                    3.0 * values[index].abs() + 1.0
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
        let effort = Effort { steps: 30, tolerance: 1e-4, rival: best.squares, ..Effort::SEARCH };
        let squares = self.solver.descend(self.evaluator, &mut values, all, effort)?;
        Ok(Some(Point { values, squares }))
    }
}
