//! Scoring several candidates on each read of the data.
//!
//! Beyond the first-level cache a metric waits on memory. Separate calls read two series for each
//! candidate, and a group of four reads five in all.

use super::{Prepared, Target};
use crate::number::Float;
use crate::sums::uses;
use crate::{Error, Metric, MetricSet, Scores};

const GROUP: usize = 4;

impl<T: Float> Target<T> {
    /// Passes `visit` the index and the [`scores`](Self::scores) of each candidate in turn.
    ///
    /// The bits are those of separate calls. With AVX-512, on `f64` series of a few thousand
    /// rows or more, candidates share each read of the data, which is quicker.
    #[inline(always)]
    pub fn batch(
        &self,
        candidates: &[impl AsRef<[T]>],
        metrics: impl Into<MetricSet>,
        mut visit: impl FnMut(usize, Result<&Scores, Error>),
    ) {
        let metrics = metrics.into();
        let done = self.in_groups(candidates, metrics, &mut visit);
        for (index, predicted) in candidates.iter().enumerate().skip(done) {
            visit(index, self.scores(predicted.as_ref(), metrics).as_ref().map_err(Error::clone));
        }
    }

    /// A [`batch`](Self::batch) of one metric, as [`score`](Self::score) gives it.
    ///
    /// ```
    /// use metrics_core::{Metric, Target};
    ///
    /// let mut costs = [0.0; 2];
    /// Target::new(&[1.0, 3.0])?.score_batch(&[[1.0, 5.0], [4.0, 6.0]], Metric::Mae, |i, mae| {
    ///     costs[i] = mae.unwrap_or(f64::INFINITY);
    /// });
    /// assert_eq!(costs, [1.0, 3.0]);
    /// # Ok::<(), metrics_core::Error>(())
    /// ```
    #[inline(always)]
    pub fn score_batch(
        &self,
        candidates: &[impl AsRef<[T]>],
        metric: Metric,
        mut visit: impl FnMut(usize, Result<f64, Error>),
    ) {
        let done = self.in_groups(candidates, metric.into(), |index, scores| {
            visit(index, scores.and_then(|scores| Ok(scores.get(metric)?)));
        });
        for (index, predicted) in candidates.iter().enumerate().skip(done) {
            visit(index, self.score(predicted.as_ref(), metric));
        }
    }

    /// Scores the leading candidates that gain from groups, and returns how many those are.
    #[inline(always)]
    fn in_groups(
        &self,
        candidates: &[impl AsRef<[T]>],
        metrics: MetricSet,
        mut visit: impl FnMut(usize, Result<&Scores, Error>),
    ) -> usize {
        let Some(prepared) = self.prepared.as_ref().filter(|p| self.groups_gain(p, metrics)) else {
            return 0;
        };
        let mut done = 0;
        for group in candidates.as_chunks::<GROUP>().0 {
            let group = group.each_ref().map(AsRef::as_ref);
            if group.iter().any(|predicted| predicted.len() != self.observed.len()) {
                break;
            }
            let sums = self.first_pass_of_all(prepared, group, metrics);
            for (&sums, predicted) in sums.iter().zip(group) {
                let scores = self.finish(prepared, sums, predicted, metrics);
                visit(done, scores.as_ref().map_err(Error::clone));
                done += 1;
            }
        }
        done
    }

    #[inline(always)]
    fn groups_gain(&self, prepared: &Prepared<T>, metrics: MetricSet) -> bool {
        // A group loses if its sums spill from the registers, as the three error sums would, or if
        // it pushes a candidate out of cache before its second pass.
        prepared.long
            && self.backend.has_room_for_groups()
            && !uses::every_error_sum(metrics)
            && !metrics.contains(Metric::EmcCentred)
    }
}
