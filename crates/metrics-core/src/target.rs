//! Scoring many candidates against one series.

use std::ops::Range;

use crate::error::same_length;
use crate::kernel::{Rows, sum, terms};
use crate::number::Float;
use crate::scores::Totals;
use crate::sums::rescue::rescue;
use crate::sums::{Moments, Spread, Sums, tally, tree, uses};
use crate::{AlignedVec, Backend, Error, Metric, MetricSet, Pairs, Scores, Series};

/// A run of zero weights this long is quicker to step over than to sum.
const GAP: usize = 128;

/// Candidates of a batch that visit each block of the data while it is in cache.
const GROUP: usize = 8;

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

#[derive(Clone, Debug)]
struct Prepared<T> {
    /// The data less its mean, and zero where the weight is zero.
    centred: AlignedVec<T>,
    spread: Spread<f64>,
    deviation: f64,
    blocks: Vec<Block>,
}

/// Rows that are summed together, of which at least one counts.
#[derive(Clone, Debug)]
struct Block {
    range: Range<usize>,
    /// False if all its weights are 1.
    weighted: bool,
    rows: usize,
    weight: f64,
    per_weight: f64,
    pivot_row: usize,
    centred_mean: f64,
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
            let sums = self.first_pass(prepared, block, predicted, metric.into());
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
            let sums = self.first_pass(prepared, block, predicted, metrics);
            return self.finish(prepared, sums, predicted, metrics);
        }
        let sums = prepared.reduce(
            Sums::EMPTY,
            #[inline(always)]
            move |sums, block| {
                sums.merge(&self.first_pass(prepared, block, predicted, metrics), metrics);
            },
            move |sums, more| sums.merge(more, metrics),
        );
        self.finish(prepared, sums, predicted, metrics)
    }

    /// The scores of each candidate in turn, with the same bits as [`Self::scores`] gives.
    ///
    /// Several candidates share each read of the data. That gains on series of about ten thousand
    /// to a few hundred thousand rows; on shorter or longer ones, separate calls are quicker.
    pub fn batch<'a, C: AsRef<[T]> + Sync>(
        &'a self,
        candidates: &'a [C],
        metrics: impl Into<MetricSet>,
    ) -> impl Iterator<Item = Result<Scores, Error>> + 'a {
        let metrics = metrics.into();
        candidates.chunks(GROUP).flat_map(move |group| {
            let group_sums = self.first_pass_of_group(group, metrics);
            group.iter().enumerate().map(move |(i, candidate)| match &self.prepared {
                Some(prepared) if group_sums[i].rows > 0 => {
                    self.finish(prepared, group_sums[i], candidate.as_ref(), metrics)
                }
                _ => self.scores(candidate.as_ref(), metrics),
            })
        })
    }

    /// The sums stay empty for a candidate that cannot be scored this way.
    fn first_pass_of_group(
        &self,
        group: &[impl AsRef<[T]> + Sync],
        metrics: MetricSet,
    ) -> [Sums<f64>; GROUP] {
        let Some(prepared) = &self.prepared else { return [Sums::EMPTY; GROUP] };
        let add_block = |all: &mut [Sums<f64>; GROUP], block: &Block| {
            for (sums, predicted) in all.iter_mut().zip(group.iter().map(AsRef::as_ref)) {
                if predicted.len() == self.observed.len() {
                    sums.merge(&self.first_pass(prepared, block, predicted, metrics), metrics);
                }
            }
        };
        prepared.reduce([Sums::EMPTY; GROUP], add_block, |all, more| {
            all.iter_mut().zip(more).for_each(|(sums, more)| sums.merge(more, metrics));
        })
    }

    #[inline(always)]
    fn first_pass(
        &self,
        prepared: &Prepared<T>,
        block: &Block,
        predicted: &[T],
        metrics: MetricSet,
    ) -> Sums<f64> {
        let mut sums = Sums { rows: block.rows, weight: block.weight, ..Sums::EMPTY };
        sums.add_uncentred(self.backend, self.rows(block, predicted, &self.observed), metrics);
        if metrics.intersects(uses::MOMENTS) {
            let rows = self.rows(block, predicted, &prepared.centred);
            let Block { pivot_row, per_weight, centred_mean, .. } = *block;
            sums.moments =
                Moments::against_centred(self.backend, rows, pivot_row, per_weight, centred_mean);
        }
        sums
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
                let rows = self.rows(block, predicted, &prepared.centred);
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
    fn rows<'a>(&'a self, block: &Block, x: &'a [T], y: &'a [T]) -> Rows<'a, T> {
        let weights = if block.weighted { self.weights() } else { None };
        Rows { x, y, weights }.slice(block.range.clone())
    }

    #[inline(always)]
    fn pairs<'a>(&'a self, predicted: &'a [T]) -> Pairs<'a, T> {
        let pairs = Pairs::new(predicted, &self.observed).backend(self.backend);
        self.weights().map_or(pairs, |weights| pairs.weights(weights))
    }

    fn prepare(observed: &[T], weights: Option<&[T]>) -> Result<Self, Error> {
        let (weights, backend) = (weights.map(AlignedVec::from), Backend::detect());
        let mut target = Self { observed: observed.into(), weights, backend, prepared: None };
        // Against a model of zeros, any fault is the data's. The scalar backend makes what is
        // prepared the same whichever backend is chosen later.
        let zeros = vec![T::default(); observed.len()];
        let pairs = target.pairs(&zeros).backend(Backend::SCALAR);
        if let Totals::Plain(_) = pairs.scores(Metric::Nse)?.totals {
            target.prepared = Some(Prepared::new(pairs.rows, &pairs.sums(Metric::Hybrid.into())));
        }
        Ok(target)
    }
}

impl<T: Float> Prepared<T> {
    fn new(rows: Rows<T>, sums: &Sums<f64>) -> Self {
        let counts = |row: usize| rows.weights.is_none_or(|weights| weights[row] > T::default());
        let [mean, rest] = sums.moments.y.split_mean::<f64>();
        let centre = |row: usize| if counts(row) { rows.y[row].into() - mean - rest } else { 0.0 };
        let centred: AlignedVec<T> = (0..rows.len()).map(|row| T::nearest(centre(row))).collect();

        let mut ranges: Vec<Range<usize>> = Vec::new();
        for row in (0..rows.len()).filter(|&row| counts(row)) {
            match ranges.last_mut() {
                Some(last) if row - last.end < GAP && row - last.start < T::BLOCK => {
                    last.end = row + 1;
                }
                _ => ranges.push(row..row + 1),
            }
        }
        let rows = Rows { y: &centred, ..rows };
        let blocks = ranges.into_iter().map(|range| Block::new(rows, range)).collect();
        Self { centred, spread: sums.moments.y, deviation: sums.deviation, blocks }
    }

    #[inline(always)]
    fn reduce<S: Copy + Send + Sync>(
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

impl Block {
    /// `all` pairs a model of zeros with the centred data.
    fn new<T: Float>(all: Rows<T>, range: Range<usize>) -> Self {
        let rows = all.slice(range.clone());
        let (count, weight) = tally::<T, f64>(Backend::SCALAR, rows);
        let [minus_centred, ..]: [f64; 3] = sum(terms::Errors, Backend::SCALAR, rows, []);
        Self {
            range,
            weighted: rows.weights.is_some_and(|weights| weights.iter().any(|&w| w.into() != 1.0)),
            rows: count,
            weight,
            per_weight: 1.0 / weight,
            pivot_row: rows.pivot_row(),
            centred_mean: -minus_centred / weight,
        }
    }
}
