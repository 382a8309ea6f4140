//! Finds runs of neighbouring rows, of any length, whose residuals lie to one side.

use std::ops::Range;

use super::residual::{Lead, Pattern, Residual};
use crate::problem::Order;

/// Runs of one length start this many times within it, so that one of them nearly covers any bump.
const OVERLAP: usize = 4;
/// The rows whose short runs are tried together, in cache, and the blocks into which they are summed.
const CHUNK: usize = 2048;
const BLOCK: usize = 64;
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
        for _ in 0..count {
            let Fullest { gain, run: Some(run), .. } = self.fullest(order, &taken) else { break };
            let row = self.problem.data().rows.at(order.row(run.start.midpoint(run.end)));
            let pattern = Pattern::Bump { row, rows: run.len() };
            leads.push(Lead { pattern, gain, surprise: self.surprise(gain, 1, trials) });
            taken.push(run);
        }
        leads
    }

    /// The best run that the `taken` ones leave.
    fn fullest(&self, order: &Order, taken: &[Range<usize>]) -> Fullest {
        let (rows, data) = (self.values.len(), self.problem.data());
        let mut fullest = Fullest { gain: 0.0, run: None, longest: (rows / 2).max(1) };
        let (mut short, mut long, buffer) = (Blocks::default(), Blocks::default(), &mut Vec::new());
        for first in (0..rows).step_by(CHUNK) {
            // Runs that begin in this chunk reach into the next.
            let places = first..rows.min(first + CHUNK + OVERLAP * BLOCK / 2);
            let Blocks { sums, weights } = &mut short;
            order.read(self.values, places.clone(), buffer).clone_into(sums);
            weights.clear();
            if let Some(factors) = &data.factors {
                let factors = order.read(factors, places.clone(), buffer);
                sums.iter_mut().zip(factors).for_each(|(sum, factor)| *sum *= factor);
                weights.extend(factors.iter().map(|factor| factor * factor));
            }
            weights.resize(places.len(), 1.0);
            for run in taken {
                let [start, end] =
                    [run.start, run.end].map(|at| at.clamp(first, places.end) - first);
                sums[start..end].fill(0.0);
            }
            self.problem.backend.vectorize(
                #[inline(always)]
                || {
                    fullest.try_runs::<1>(&short, first, 1);
                    fullest.try_runs::<2>(&short, first, 1);
                    fullest.climb(&mut short, first, 1..BLOCK);
                },
            );
            long.sums.extend(short.sums.iter().take(CHUNK / BLOCK));
            long.weights.extend(short.weights.iter().take(CHUNK / BLOCK));
        }
        fullest.climb(&mut long, 0, BLOCK..rows);
        fullest
    }
}

/// The weighted sum of the residuals in each of some blocks of rows, and its weight.
#[derive(Default)]
struct Blocks {
    sums: Vec<f64>,
    weights: Vec<f64>,
}

/// So far, the run whose mean holds the greatest sum of squares, and that sum.
struct Fullest {
    gain: f64,
    run: Option<Range<usize>>,
    longest: usize,
}

impl Fullest {
    /// Tries the runs of `blocks` that begin at the place `first`, joining pairs to go through the `sizes`.
    #[inline(always)]
    fn climb(&mut self, blocks: &mut Blocks, first: usize, sizes: Range<usize>) {
        let (mut size, mut joined) = (sizes.start, Vec::new());
        while size < sizes.end && !blocks.sums.is_empty() {
            self.try_runs::<OVERLAP>(blocks, first, size);
            for values in [&mut blocks.sums, &mut blocks.weights] {
                joined.resize(values.len() / 2, 0.0);
                joined.iter_mut().zip(values.as_chunks().0).for_each(|(sum, [a, b])| *sum = a + b);
                std::mem::swap(values, &mut joined);
            }
            size *= 2;
        }
    }

    /// Tries every run of `N` blocks of this `size`.
    #[inline(always)]
    fn try_runs<const N: usize>(&mut self, blocks: &Blocks, first: usize, size: usize) {
        let Some(count) = (blocks.sums.len() + 1).checked_sub(N) else { return };
        let sums: [&[f64]; N] = std::array::from_fn(|at| &blocks.sums[at..][..count]);
        let weights: [&[f64]; N] = std::array::from_fn(|at| &blocks.weights[at..][..count]);
        // Nearly always none is better, and counting them runs in vectors.
        let mut better = 0;
        for at in 0..count {
            better += u64::from(total(sums, at).powi(2) > self.gain * total(weights, at));
        }
        if better == 0 || N * size > self.longest {
            return;
        }
        for at in 0..count {
            let (square, weight) = (total(sums, at).powi(2), total(weights, at));
            if square > self.gain * weight {
                let start = first + at * size;
                (self.gain, self.run) = (square / weight, Some(start..start + N * size));
            }
        }
    }
}

#[inline(always)]
fn total<const N: usize>(shifted: [&[f64]; N], at: usize) -> f64 {
    let mut total = shifted[0][at];
    for values in &shifted[1..] {
        total += values[at];
    }
    total
}
