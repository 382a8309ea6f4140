//! Scoring many candidates against one series.

mod batch;
mod prepared;

use self::prepared::{Block, Prepared};
use crate::error::same_length;
use crate::kernel::{Group, sum, terms};
use crate::number::Float;
use crate::scores::Totals;
use crate::sums::rescue::rescue;
use crate::sums::{Sums, tree, uses};
use crate::{AlignedVec, Backend, Error, Metric, MetricSet, Pairs, Scores, Series};

/// Observed values, checked and prepared once so that each candidate costs as little as it can.
///
/// ```
/// use metrics_core::{Metric, Target};
///
/// let target = Target::new(&[1.0, 3.0, 2.0, 6.0])?;
/// let scores = target.scores(&[12.0, 16.0, 14.0, 22.0], Metric::Cc | Metric::Bias)?;
/// assert_eq!(scores.get(Metric::Cc), Ok(1.0));
/// assert_eq!(scores.get(Metric::Bias), Ok(13.0));
/// # Ok::<(), metrics_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Target<T: Float = f64> {
    observed: AlignedVec<T>,
    weights: Option<AlignedVec<T>>,
    backend: Backend,
    /// Absent if the data is too large or too small for plain floats.
    prepared: Option<Prepared<T>>,
}

impl<T: Float> Target<T> {
    /// Prepares a copy of `observed`, which must be finite and not empty.
    pub fn new(observed: &[T]) -> Result<Self, Error> {
        Self::prepare(observed, None)
    }

    /// The same with weights. Where a weight is zero, both series may hold anything.
    pub fn weighted(observed: &[T], weights: &[T]) -> Result<Self, Error> {
        Self::prepare(observed, Some(weights))
    }

    /// Uses `backend` instead of the fastest.
    #[must_use]
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The observed values.
    pub fn observed(&self) -> &[T] {
        &self.observed
    }

    /// The weights, if there are any.
    pub fn weights(&self) -> Option<&[T]> {
        self.weights.as_deref()
    }

    /// One metric of `predicted`. If it has no value, the error is [`Error::Undefined`].
    #[inline(always)]
    pub fn score(&self, predicted: &[T], metric: Metric) -> Result<f64, Error> {
        // Inlined with a constant metric, this shrinks to one kernel call and its formula.
        if let Some(prepared) = &self.prepared
            && let [block] = &prepared.blocks[..]
            && predicted.len() == self.observed.len()
        {
            let [sums] = self.first_pass(prepared, block, [predicted], metric.into(), false);
            let sums = self.complete(prepared, sums, predicted, metric.into());
            if let Some(value) = sums.sound_value::<T>(metric) {
                return Ok(value);
            }
        }
        self.score_in_general(predicted, metric)
    }

    #[inline(never)]
    fn score_in_general(&self, predicted: &[T], metric: Metric) -> Result<f64, Error> {
        Ok(self.scores(predicted, metric)?.get(metric)?)
    }

    /// Several metrics of `predicted` at once, from only the sums that they need.
    #[inline]
    pub fn scores(&self, predicted: &[T], metrics: impl Into<MetricSet>) -> Result<Scores, Error> {
        self.scores_of_set(predicted, metrics.into())
    }

    #[inline(never)]
    fn scores_of_set(&self, predicted: &[T], metrics: MetricSet) -> Result<Scores, Error> {
        same_length(Series::Model, predicted.len(), self.observed.len())?;
        let Some(prepared) = &self.prepared else { return self.pairs(predicted).scores(metrics) };
        if let [block] = &prepared.blocks[..] {
            let [sums] = self.first_pass(prepared, block, [predicted], metrics, false);
            return self.finish(prepared, sums, predicted, metrics);
        }
        let [sums] = self.first_pass_of_all(prepared, [predicted], metrics);
        self.finish(prepared, sums, predicted, metrics)
    }

    /// The first pass of each model over every block.
    #[inline(always)]
    fn first_pass_of_all<const M: usize>(
        &self,
        prepared: &Prepared<T>,
        models: [&[T]; M],
        metrics: MetricSet,
    ) -> [Sums<f64>; M] {
        // Only long series are scored in groups.
        let long = M > 1 || prepared.long;
        prepared.reduce(
            [Sums::EMPTY; M],
            #[inline(always)]
            move |all, block| {
                merge(all, &self.first_pass(prepared, block, models, metrics, long), metrics)
            },
            move |all, more| merge(all, more, metrics),
        )
    }

    #[inline(always)]
    fn first_pass<const M: usize>(
        &self,
        prepared: &Prepared<T>,
        block: &Block,
        models: [&[T]; M],
        metrics: MetricSet,
        long: bool,
    ) -> [Sums<f64>; M] {
        let mut all = [Sums { rows: block.rows, weight: block.weight, ..Sums::EMPTY }; M];
        // These go first: the long kernel is the slower one only on rows already in cache.
        if metrics.intersects(uses::MOMENTS) {
            let group = self.group(block, models, &prepared.centred);
            let moments = if long {
                block.moments(terms::LongMoments, self.backend, group)
            } else {
                block.moments(terms::PreparedMoments, self.backend, group)
            };
            for m in 0..M {
                all[m].moments = moments[m];
            }
        }
        let group = self.group(block, models, &self.observed);
        Sums::add_uncentred(&mut all, self.backend, group, metrics);
        all
    }

    /// Adds what is known of the data, and the second pass.
    #[inline(always)]
    fn complete(
        &self,
        prepared: &Prepared<T>,
        mut sums: Sums<f64>,
        predicted: &[T],
        metrics: MetricSet,
    ) -> Sums<f64> {
        (sums.moments.y, sums.deviation) = (prepared.spread, prepared.deviation);
        if metrics.contains(Metric::EmcCentred) && sums.moments.x.squares > 0.0 {
            let mean = sums.moments.x.split_mean::<T>();
            let add_block = move |sums: &mut [f64; 2], block: &Block| {
                let rows = self.group(block, [predicted], &prepared.centred).member(0);
                tree::add(sums, &sum(terms::PreparedExcursions, self.backend, rows, mean));
            };
            sums.centred = prepared.reduce([0.0; 2], add_block, tree::add);
        }
        sums
    }

    #[inline(always)]
    fn finish(
        &self,
        prepared: &Prepared<T>,
        sums: Sums<f64>,
        predicted: &[T],
        metrics: MetricSet,
    ) -> Result<Scores, Error> {
        let sums = self.complete(prepared, sums, predicted, metrics);
        if sums.are_sound::<T>(metrics) {
            return Ok(Scores::of_sound::<T>(sums, metrics));
        }
        rescue(&self.pairs(predicted), metrics, sums)
    }

    #[inline(always)]
    fn group<'a, const M: usize>(
        &'a self,
        block: &Block,
        models: [&'a [T]; M],
        y: &'a [T],
    ) -> Group<'a, T, M> {
        let weights = if block.weighted { self.weights() } else { None };
        Group { models, y, weights }.slice(block.range.clone())
    }

    #[inline(always)]
    fn pairs<'a>(&'a self, predicted: &'a [T]) -> Pairs<'a, T> {
        let pairs = Pairs::new(predicted, &self.observed).backend(self.backend);
        self.weights().map_or(pairs, |weights| pairs.weights(weights))
    }

    fn prepare(observed: &[T], weights: Option<&[T]>) -> Result<Self, Error> {
        let (weights, backend) = (weights.map(AlignedVec::from), Backend::detect());
        let mut target = Self { observed: observed.into(), weights, backend, prepared: None };
        // The data stands in for the model too, and takes the blame for its faults.
        let pairs = target.pairs(observed).backend(prepared::BACKEND);
        let scores = pairs.scores(Metric::Slope).map_err(|error| match error {
            Error::NotFinite { series: Series::Model, row } => {
                Error::NotFinite { series: Series::Data, row }
            }
            error => error,
        })?;
        if let Totals::Plain(sums) = scores.totals {
            target.prepared = Some(Prepared::new(observed, target.weights(), sums.moments.y));
        }
        Ok(target)
    }
}

#[inline(always)]
fn merge<const M: usize>(all: &mut [Sums<f64>; M], more: &[Sums<f64>; M], metrics: MetricSet) {
    for m in 0..M {
        all[m].merge(&more[m], metrics);
    }
}
