//! Scoring two series in one call.

use crate::error::same_length;
use crate::kernel::{Rows, SHORT};
use crate::number::{BLOCK_BYTES, Float, Real};
use crate::sums::rescue::rescue;
use crate::sums::{Sums, tree, uses};
use crate::{Backend, Error, Metric, MetricSet, Scores, Series};

/// Predicted and observed values, and the choices of how to score them.
///
/// ```
/// use metrics_core::{Metric, MetricSet, Pairs};
///
/// let (predicted, observed) = ([1.0, f64::NAN, 3.0, 6.0], [2.0, 5.0, 3.0, 4.0]);
/// let scores = Pairs::new(&predicted, &observed)
///     .weights(&[2.0, 1.0, 1.0, 1.0])
///     .skip_missing()
///     .scores(MetricSet::ALL)?;
/// assert_eq!(scores.get(Metric::Mae), Ok(1.0));
/// assert_eq!((scores.rows(), scores.skipped()), (3, 1));
/// # Ok::<(), metrics_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Pairs<'a, T: Float = f64> {
    pub(crate) rows: Rows<'a, T>,
    pub(crate) skip: Skip,
    pub(crate) backend: Backend,
    parallel: bool,
}

/// The kinds of row that the caller chose to leave out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Skip {
    pub missing: bool,
    zero_observations: bool,
}

impl Skip {
    #[inline(always)]
    fn any(self) -> bool {
        self.missing || self.zero_observations
    }

    /// A negative weight is an error wherever it stands, so its row is never skipped.
    #[inline(always)]
    fn applies(self, x: f64, y: f64, weight: f64) -> bool {
        let missing = self.missing & (x.is_nan() | y.is_nan() | weight.is_nan());
        (missing | (self.zero_observations & (y == 0.0))) & ((weight > 0.0) | weight.is_nan())
    }
}

impl<'a, T: Float> Pairs<'a, T> {
    /// Pairs each prediction with the observation on the same row.
    #[inline]
    pub fn new(predicted: &'a [T], observed: &'a [T]) -> Self {
        let rows = Rows { x: predicted, y: observed, weights: None };
        Self { rows, skip: Skip::default(), backend: Backend::detect(), parallel: false }
    }

    /// Weights the rows. A weight of 2 equals repeating the row, and 0 equals deleting it.
    #[inline]
    pub fn weights(mut self, weights: &'a [T]) -> Self {
        self.rows.weights = Some(weights);
        self
    }

    /// Skips rows in which either value or the weight is NaN, instead of refusing them.
    #[inline]
    pub fn skip_missing(mut self) -> Self {
        self.skip.missing = true;
        self
    }

    /// Skips rows whose observation is zero, which gives the relative errors a value.
    #[inline]
    pub fn skip_zero_observations(mut self) -> Self {
        self.skip.zero_observations = true;
        self
    }

    /// Uses `backend` instead of the fastest.
    #[inline]
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Shares a long series among rayon's threads. The bits are the same as on one thread.
    #[cfg(feature = "rayon")]
    pub fn parallel(self) -> Self {
        Self { parallel: true, ..self }
    }

    /// One metric. If it has no value, the error is [`Error::Undefined`].
    #[inline(always)]
    pub fn score(&self, metric: Metric) -> Result<f64, Error> {
        // Inlined with a constant metric, this shrinks to one kernel call and its formula.
        let Self { rows, skip, backend, parallel } = *self;
        if !skip.any() && self.check_lengths().is_ok() {
            // The two arms look alike, but the first compiles to a bare loop with no call.
            #[expect(clippy::if_same_then_else)]
            let value = if rows.len() < SHORT {
                self.score_of_one_block(metric)
            } else if rows.len() <= T::BLOCK {
                self.score_of_one_block(metric)
            } else {
                None
            };
            if let Some(value) = value {
                return Ok(value);
            }
        }
        Self { rows, skip, backend, parallel }.score_in_general(metric)
    }

    #[inline(always)]
    fn score_of_one_block(&self, metric: Metric) -> Option<f64> {
        self.sums_of_one_block(metric.into()).sound_value::<T>(metric)
    }

    #[inline(always)]
    fn sums_of_one_block(&self, metrics: MetricSet) -> Sums<f64> {
        let sums = Sums::of(self.backend, self.rows, metrics);
        sums.with(Sums::about_means(self.backend, self.rows, metrics, sums.moments))
    }

    #[inline(never)]
    fn score_in_general(self, metric: Metric) -> Result<f64, Error> {
        Ok(self.scores(metric)?.get(metric)?)
    }

    /// Several metrics at once, from only the sums that they need.
    #[inline]
    pub fn scores(&self, metrics: impl Into<MetricSet>) -> Result<Scores, Error> {
        self.scores_of(metrics.into(), false)
    }

    /// One chunk of many may have no rows, and then `may_be_empty`.
    #[inline(never)]
    pub(crate) fn scores_of(
        &self,
        metrics: MetricSet,
        may_be_empty: bool,
    ) -> Result<Scores, Error> {
        self.check_lengths()?;
        let one_block = !self.skip.any() && self.rows.len() <= T::BLOCK;
        let sums = if one_block { self.sums_of_one_block(metrics) } else { self.sums(metrics) };
        if sums.are_sound::<T>(metrics) {
            return Ok(Scores::of_sound::<T>(sums, metrics));
        }
        let scores = rescue(self, metrics, sums)?;
        if may_be_empty { Ok(scores) } else { scores.non_empty(self.rows.len()) }
    }

    #[inline(always)]
    fn check_lengths(&self) -> Result<(), Error> {
        let Rows { x, y, weights } = self.rows;
        same_length(Series::Weights, weights.unwrap_or(y).len(), y.len())?;
        same_length(Series::Model, x.len(), y.len())
    }

    #[inline(always)]
    pub(crate) fn sums<R: Real>(&self, metrics: MetricSet) -> Sums<R> {
        let backend = self.backend;
        let sums = self.reduce(
            Sums::EMPTY,
            #[inline(always)]
            move |rows, skipped| Sums { skipped, ..Sums::of(backend, rows, metrics) },
            #[inline(always)]
            move |sums, more| sums.merge(more, metrics),
        );
        if !metrics.intersects(uses::SECOND_PASS) {
            return sums;
        }
        let moments = sums.moments;
        let block = move |rows: Rows<T>, _| Sums::about_means(backend, rows, metrics, moments);
        sums.with(self.reduce([R::ZERO; 3], block, tree::add))
    }

    /// Merges a result from each block. `visit` is given rows in which the skipped ones weigh
    /// nothing, and how many those are.
    #[inline(always)]
    pub(crate) fn reduce<S: Copy + Send + Sync>(
        &self,
        empty: S,
        visit: impl Fn(Rows<T>, usize) -> S + Copy + Sync,
        merge: impl Fn(&mut S, &S) + Copy + Sync,
    ) -> S {
        tree::reduce(
            self.rows.len().div_ceil(T::BLOCK),
            self.parallel,
            empty,
            #[inline(always)]
            move |sums, index| {
                let rows = self.block(index);
                let more =
                    if self.skip.any() { self.with_skips(rows, visit) } else { visit(rows, 0) };
                merge(sums, &more);
            },
            merge,
        )
    }

    #[inline(always)]
    fn block(&self, index: usize) -> Rows<'a, T> {
        self.rows.slice(index * T::BLOCK..self.rows.len().min((index + 1) * T::BLOCK))
    }

    /// Out of line, so that only callers who skip pay for the buffer.
    #[inline(never)]
    fn with_skips<S>(&self, rows: Rows<T>, visit: impl Fn(Rows<T>, usize) -> S) -> S {
        let mut buffer = [0u64; BLOCK_BYTES / size_of::<u64>()];
        let weights = &mut bytemuck::cast_slice_mut(&mut buffer)[..rows.len()];
        match rows.weights {
            Some(given) => weights.copy_from_slice(given),
            None => weights.fill(T::nearest(1.0)),
        }
        let (skip, mut skipped) = (self.skip, 0);
        for ((weight, &x), &y) in weights.iter_mut().zip(rows.x).zip(rows.y) {
            let skips = skip.applies(x.into(), y.into(), (*weight).into());
            skipped += usize::from(skips);
            *weight = if skips { T::default() } else { *weight };
        }
        visit(if skipped == 0 { rows } else { Rows { weights: Some(weights), ..rows } }, skipped)
    }

    /// Whether `row` is scored.
    pub(crate) fn counts(&self, row: usize) -> bool {
        let Rows { x, y, weights } = self.rows;
        let weight = weights.map_or(1.0, |weights| weights[row].into());
        weight > 0.0 && !self.skip.applies(x[row].into(), y[row].into(), weight)
    }
}
