//! Places steps, whose positions have no slope to descend.
//!
//! Plainly put: try a position in each gap between the rows, and keep the best. Two parameters may
//! share their edges, as a box's centre and width do, so the gaps near each pair are tried together.

use super::{Point, Task};
use crate::evaluation::Halt;

/// The most gaps in one sweep. Among more, it takes a spread, and then sweeps around the best.
const SWEEP: usize = 256;
/// The gaps on each side that are tried in pairs.
const NEAR: usize = 4;
/// Of many positions, each is paired with this many of those that follow it.
const PARTNERS: usize = 3;
/// Steps that still gain after this many rounds are left to the next move.
const ROUNDS: usize = 8;
/// A gain of less than this share is rounding.
const GAIN: f64 = 1e-10;

impl Task<'_, '_, '_> {
    /// Moves the steps until no other gap is better.
    pub(super) fn place_steps(&mut self, best: &mut Point) -> Result<(), Halt> {
        let positions = self.evaluator.problem.model.step_positions();
        for _ in 0..if positions.is_empty() { 0 } else { ROUNDS } {
            let before = best.squares;
            for &position in &positions {
                self.sweep_gaps(best, position)?;
            }
            for (at, &first) in positions.iter().enumerate() {
                for &second in positions.iter().skip(at + 1).take(PARTNERS) {
                    self.pair_gaps(best, first, second)?;
                }
            }
            if best.squares >= before {
                break;
            }
        }
        Ok(())
    }

    fn sweep_gaps(&mut self, best: &mut Point, position: usize) -> Result<(), Halt> {
        let gaps = self.gaps(&best.values, position);
        let mut open = &gaps[..];
        loop {
            let stride = open.len().div_ceil(SWEEP).max(1);
            for &value in open.iter().step_by(stride) {
                self.try_gap(best, best.values.clone(), position, value)?;
            }
            if stride == 1 {
                return Ok(());
            }
            open = around(open, best.values[position], stride);
        }
    }

    fn pair_gaps(&mut self, best: &mut Point, first: usize, second: usize) -> Result<(), Halt> {
        let mut values = best.values.clone();
        for &value in around(&self.gaps(&values, first), values[first], NEAR) {
            values[first] = value;
            for &other in around(&self.gaps(&values, second), values[second], 2 * NEAR) {
                self.try_gap(best, values.clone(), second, other)?;
            }
        }
        Ok(())
    }

    fn try_gap(
        &mut self,
        best: &mut Point,
        mut values: Vec<f64>,
        position: usize,
        value: f64,
    ) -> Result<(), Halt> {
        values[position] = value;
        let squares = self.solver.project(self.evaluator, &mut values, &self.all(), false)?;
        if squares < best.squares * (1.0 - GAIN) {
            *best = Point { values, squares };
        }
        Ok(())
    }

    /// The middle of each gap that the bounds allow, ascending.
    fn gaps(&mut self, values: &[f64], position: usize) -> Vec<f64> {
        let range = &self.evaluator.problem.space.ranges[position];
        let mut jumps = self.evaluator.runner.instance.jumps(values, position);
        jumps.retain(|&jump| range.contains(jump));
        jumps.extend([range.lo, range.hi]);
        jumps.retain(|jump| jump.is_finite());
        jumps.sort_unstable_by(f64::total_cmp);
        jumps.dedup();
        let mut gaps = Vec::from_iter(jumps.windows(2).map(|ends| ends[0].midpoint(ends[1])));
        gaps.iter_mut().for_each(|gap| *gap = range.confine(*gap));
        gaps.sort_unstable_by(f64::total_cmp);
        gaps.dedup();
        gaps
    }
}

/// Up to `count` of the ascending `gaps` on each side of `value`.
fn around(gaps: &[f64], value: f64, count: usize) -> &[f64] {
    let at = gaps.partition_point(|&gap| gap < value);
    &gaps[at.saturating_sub(count)..gaps.len().min(at + count + 1)]
}
