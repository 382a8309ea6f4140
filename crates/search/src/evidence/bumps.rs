//! Finds runs of neighbouring rows, of any length, whose residuals lie to one side.

use std::ops::Range;

use super::residual::{Lead, Pattern, Residual};
use crate::problem::Order;

/// Runs of one length start this many times within it, so that one of them nearly covers any bump.
const OVERLAP: usize = 4;
/// Runs of every length and start amount to about this many independent tries for each row.
const TRIALS_PER_ROW: f64 = 2.0;

impl Residual<'_, '_> {
    /// The `count` bumps that hold most and do not overlap, best first.
    pub fn bumps(&self, count: usize) -> Vec<Lead> {
        let orders = self.problem.orders();
        let mut leads = Vec::from_iter(orders.iter().flat_map(|order| self.along(order, count)));
        leads.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        leads.truncate(count);
        leads
    }

    fn along(&self, order: &Order, count: usize) -> Vec<Lead> {
        let rows = self.values.len();
        let trials = TRIALS_PER_ROW * (rows * self.problem.orders().len()) as f64;
        let (mut taken, mut leads) = (Vec::<Range<usize>>::new(), Vec::new());
        let mut totals = Vec::with_capacity(rows + 1);
        for _ in 0..count {
            // Running totals give the sum and the weight of any run in one step.
            totals.clear();
            totals.push((0.0, 0.0));
            totals.extend((0..rows).scan((0.0, 0.0), |(sum, weight), place| {
                let (row, is_free) = (order.row(place), !taken.iter().any(|t| t.contains(&place)));
                *sum += if is_free { self.factor(row) * self.values[row] } else { 0.0 };
                *weight += self.factor(row).powi(2);
                Some((*sum, *weight))
            }));
            let Some((gain, run)) = fullest(&totals) else { break };
            let row = self.problem.data().rows[order.row(run.start.midpoint(run.end))];
            let pattern = Pattern::Bump { row, rows: run.len() };
            leads.push(Lead { pattern, gain, surprise: self.surprise(gain, 1, trials) });
            taken.push(run);
        }
        leads
    }
}

/// The run whose mean holds the greatest sum of squares, and that sum.
fn fullest(totals: &[(f64, f64)]) -> Option<(f64, Range<usize>)> {
    let (rows, mut most, mut best) = (totals.len() - 1, 0.0, None);
    // A run's weight is a difference of totals, which rounding spoils if it is too small a share.
    let least_weight = 1e-12 * totals[rows].1;
    for length in (0..=(rows / 2).max(1).ilog2()).map(|power| 1 << power) {
        for start in (0..=rows - length).step_by((length / OVERLAP).max(1)) {
            let (before, after) = (totals[start], totals[start + length]);
            let (square, weight) = ((after.0 - before.0).powi(2), after.1 - before.1);
            if square > most * weight && weight > least_weight {
                (most, best) = (square / weight, Some(start..start + length));
            }
        }
    }
    Some((most, best?))
}
