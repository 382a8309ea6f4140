//! What is worked out from the data once, ahead of every candidate.

use std::ops::Range;

use crate::kernel::{Group, Rows, sum, terms};
use crate::number::Float;
use crate::sums::{Moments, Spread, tally, tree};
use crate::{AlignedVec, Backend};

/// Adds in `f64`, and makes what is prepared the same whichever backend is chosen later.
pub(super) const BACKEND: Backend = Backend::SCALAR;

/// A run of zero weights this long is quicker to step over than to sum.
const GAP: usize = 128;

#[derive(Clone, Debug)]
pub(super) struct Prepared<T> {
    /// The data less its mean, and zero where the weight is zero.
    pub centred: AlignedVec<T>,
    pub spread: Spread<f64>,
    pub deviation: f64,
    pub blocks: Vec<Block>,
    /// Whether the rows that count overflow the first-level cache, so that kernels wait on memory.
    /// Never in `f32`, which cannot afford the rounding of the long kernel's longer chains.
    pub long: bool,
}

/// Rows that are summed together, of which at least one counts.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub range: Range<usize>,
    /// False if all its weights are 1.
    pub weighted: bool,
    pub rows: usize,
    pub weight: f64,
    per_weight: f64,
    pivot_row: usize,
    centred_mean: f64,
}

impl<T: Float> Prepared<T> {
    pub fn new(y: &[T], weights: Option<&[T]>, spread: Spread<f64>) -> Self {
        let [mean, rest] = spread.split_mean::<f64>();
        let mut centred: AlignedVec<T> =
            y.iter().map(|&y| T::nearest(y.into() - mean - rest)).collect();
        for (value, &weight) in centred.iter_mut().zip(weights.unwrap_or_default()) {
            *value = if weight > T::default() { *value } else { T::default() };
        }

        let rows = Rows { x: &centred, y: &centred, weights };
        let (blocks, deviations): (Vec<_>, Vec<_>) =
            ranges(rows).into_iter().map(|range| Block::new(rows, range)).unzip();
        let add = |sum: &mut f64, more: &f64| *sum += more;
        let add_block = |sum: &mut f64, block: usize| *sum += deviations[block];
        let deviation = tree::reduce(blocks.len(), false, 0.0, add_block, add);
        let rows: usize = blocks.iter().map(|block| block.range.len()).sum();
        let long = rows >= 2 * T::BLOCK && size_of::<T>() == size_of::<f64>();
        Self { centred, spread, deviation, blocks, long }
    }

    #[inline(always)]
    pub fn reduce<S: Copy + Send + Sync>(
        &self,
        empty: S,
        add_block: impl Fn(&mut S, &Block) + Sync,
        merge: impl Fn(&mut S, &S) + Sync,
    ) -> S {
        tree::reduce(
            self.blocks.len(),
            false,
            empty,
            #[inline(always)]
            move |sums, index| add_block(sums, &self.blocks[index]),
            merge,
        )
    }
}

/// Cuts the rows that count into blocks.
fn ranges<T: Float>(rows: Rows<T>) -> Vec<Range<usize>> {
    let Some(weights) = rows.weights else {
        let starts = (0..rows.len()).step_by(T::BLOCK);
        return starts.map(|start| start..rows.len().min(start + T::BLOCK)).collect();
    };
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for row in (0..rows.len()).filter(|&row| weights[row] > T::default()) {
        match ranges.last_mut() {
            Some(last) if row - last.end < GAP && row - last.start < T::BLOCK => last.end = row + 1,
            _ => ranges.push(row..row + 1),
        }
    }
    ranges
}

impl Block {
    /// A block of the `centred` data, and its share of the deviation.
    fn new<T: Float>(centred: Rows<T>, range: Range<usize>) -> (Self, f64) {
        let rows = centred.slice(range.clone());
        let (count, weight) = tally::<T, f64>(BACKEND, rows);
        let [signed, absolute]: [f64; 2] = sum(terms::Values, BACKEND, rows, []);
        let block = Self {
            range,
            weighted: rows.weights.is_some_and(|weights| weights.iter().any(|&w| w.into() != 1.0)),
            rows: count,
            weight,
            per_weight: 1.0 / weight,
            pivot_row: rows.pivot_row(),
            centred_mean: signed / weight,
        };
        (block, absolute)
    }

    /// The moments of each model in `group`, whose data is this block's, centred.
    #[inline(always)]
    pub fn moments<T: Float, const M: usize>(
        &self,
        terms: impl crate::kernel::Terms<3, 1>,
        backend: Backend,
        group: Group<T, M>,
    ) -> [Moments<f64>; M] {
        let Self { pivot_row, per_weight, centred_mean, .. } = *self;
        Moments::against_centred(terms, backend, group, pivot_row, per_weight, centred_mean)
    }
}
