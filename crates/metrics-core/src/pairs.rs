//! Scoring two series in one call.

use crate::error::same_length;
use crate::kernel::Rows;
use crate::number::{BLOCK_BYTES, Float, Real};
use crate::scores::Totals;
use crate::sums::rescue::rescue;
use crate::sums::{Sums, Zeros, tree};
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
        if self.is_one_block() && self.check_lengths().is_ok() {
            let (backend, rows, metrics) = (self.backend, self.rows, metric.into());
            let mut sums = Sums::<f64>::of(backend, rows, metrics);
            [sums.centred[0], sums.centred[1], sums.deviation] =
                Sums::about_means(backend, rows, metrics, sums.moments);
            if sums.are_sound::<T>(metrics) {
                return Ok(sums.value(metric, &Zeros::default(), T::EPSILON)?);
            }
        }
        Self::score_in_general(*self, metric)
    }

    #[inline(never)]
    fn score_in_general(self, metric: Metric) -> Result<f64, Error> {
        Ok(self.scores(metric)?.get(metric)?)
    }

    /// Several metrics at once, from only the sums that they need.
    pub fn scores(&self, metrics: impl Into<MetricSet>) -> Result<Scores, Error> {
        self.scores_of_any_rows(metrics.into())?.non_empty(self.rows.len())
    }

    /// Like [`Self::scores`], but content with no rows, as one chunk of many may have.
    pub(crate) fn scores_of_any_rows(&self, metrics: MetricSet) -> Result<Scores, Error> {
        self.check_lengths()?;
        self.checked(&self.sums(metrics), metrics)
    }

    /// Turns sums over these rows into scores, if need be by summing again.
    #[inline(always)]
    pub(crate) fn checked(&self, sums: &Sums<f64>, metrics: MetricSet) -> Result<Scores, Error> {
        let epsilon = T::EPSILON;
        if sums.are_sound::<T>(metrics) {
            let (totals, zeros) = (Totals::Plain(*sums), Zeros::default());
            return Ok(Scores { metrics, totals, zeros, epsilon });
        }
        let (totals, zeros) = rescue(self, metrics, sums)?;
        Ok(Scores { metrics, totals, zeros, epsilon })
    }

    #[inline(always)]
    fn check_lengths(&self) -> Result<(), Error> {
        let Rows { x, y, weights } = self.rows;
        same_length(Series::Weights, weights.unwrap_or(y).len(), y.len())?;
        same_length(Series::Model, x.len(), y.len())
    }

    #[inline(always)]
    fn is_one_block(&self) -> bool {
        self.rows.len() <= T::BLOCK && !self.skip.any()
    }

    pub(crate) fn sums<R: Real>(&self, metrics: MetricSet) -> Sums<R> {
        let backend = self.backend;
        let mut sums: Sums<R> = self.reduce(
            |rows, skipped| Sums { skipped, ..Sums::of(backend, rows, metrics) },
            |sums, more| sums.merge(more, metrics),
        );
        if metrics.without(MetricSet::ONE_PASS) != MetricSet::EMPTY {
            let moments = sums.moments;
            [sums.centred[0], sums.centred[1], sums.deviation] = self.reduce(
                |rows, _| Sums::about_means(backend, rows, metrics, moments),
                |sums, more| *sums = tree::add(*sums, *more),
            );
        }
        sums
    }

    /// Merges a result from each block. `block` is given rows in which the skipped ones weigh
    /// nothing, and how many those are.
    #[inline(always)]
    pub(crate) fn reduce<S: Send>(
        &self,
        block: impl Fn(Rows<T>, usize) -> S + Sync,
        merge: impl Fn(&mut S, &S) + Sync,
    ) -> S {
        let len = self.rows.len();
        let numbered = |index: usize| {
            let rows = self.rows.slice(index * T::BLOCK..len.min((index + 1) * T::BLOCK));
            if self.skip.any() { self.with_skips(rows, &block) } else { block(rows, 0) }
        };
        tree::reduce(0..len.div_ceil(T::BLOCK).max(1), self.parallel, &numbered, &merge)
    }

    /// Out of line, so that only callers who skip pay for the buffer.
    #[inline(never)]
    fn with_skips<S>(&self, rows: Rows<T>, block: &dyn Fn(Rows<T>, usize) -> S) -> S {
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
        block(if skipped == 0 { rows } else { Rows { weights: Some(weights), ..rows } }, skipped)
    }

    /// Whether `row` is scored.
    pub(crate) fn counts(&self, row: usize) -> bool {
        let Rows { x, y, weights } = self.rows;
        let weight = weights.map_or(1.0, |weights| weights[row].into());
        weight > 0.0 && !self.skip.applies(x[row].into(), y[row].into(), weight)
    }
}
