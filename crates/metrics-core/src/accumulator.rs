//! Scoring a series that arrives in chunks.

use crate::number::{Extended, Float};
use crate::scores::Totals;
use crate::sums::{Sums, Zeros};
use crate::{Error, MetricSet, Pairs, Scores};

/// Running sums that take in chunks of rows, or other accumulators, as accurately as one call.
///
/// ```
/// use metrics_core::{Accumulator, Metric, Pairs};
///
/// let mut first = Accumulator::new(Metric::Mae)?;
/// let mut second = first.clone();
/// first.add(Pairs::new(&[1.0, 2.0], &[1.0, 4.0]))?;
/// second.add(Pairs::new(&[7.0], &[3.0]))?;
/// first.merge(&second);
/// assert_eq!(first.scores()?.get(Metric::Mae), Ok(2.0));
/// # Ok::<(), metrics_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Accumulator {
    metrics: MetricSet,
    /// Each part has under half the rows of the one before, so that like is added to like.
    parts: Vec<Sums<Extended>>,
    zeros: Zeros,
    /// Rows given so far, whether they counted or not.
    length: usize,
    epsilon: f64,
}

impl Accumulator {
    /// An empty accumulator for `metrics`, which must be among [`MetricSet::ONE_PASS`].
    pub fn new(metrics: impl Into<MetricSet>) -> Result<Self, Error> {
        let metrics = metrics.into();
        if let Some(metric) = metrics.without(MetricSet::ONE_PASS).iter().next() {
            return Err(Error::TwoPass(metric));
        }
        let parts = Vec::with_capacity(usize::BITS as usize);
        let zeros = Zeros { whole_model: true, whole_data: true, first_observation: None };
        Ok(Self { metrics, parts, zeros, length: 0, epsilon: f64::EPSILON })
    }

    /// Takes in a chunk. An error leaves the accumulator as it was, and names a row of the chunk.
    pub fn add<T: Float>(&mut self, chunk: Pairs<T>) -> Result<(), Error> {
        let scores = chunk.scores_of(self.metrics, true)?;
        if scores.rows() > 0 {
            self.note(scores.zeros, scores.epsilon);
        }
        self.length += chunk.rows.len();
        self.push(match scores.totals {
            Totals::Plain(sums) => sums.extended(),
            Totals::Extended(sums) => sums,
        });
        Ok(())
    }

    /// Takes in the rows of `other`, as if they followed. Only the metrics of both remain.
    pub fn merge(&mut self, other: &Self) {
        self.metrics =
            self.metrics.iter().filter(|&metric| other.metrics.contains(metric)).collect();
        self.note(other.zeros, other.epsilon);
        self.length += other.length;
        self.push(other.total());
    }

    /// The scores of all the rows so far.
    pub fn scores(&self) -> Result<Scores, Error> {
        let Self { metrics, zeros, epsilon, .. } = *self;
        let totals = Totals::Extended(self.total());
        Scores { metrics, totals, zeros, epsilon }.non_empty(self.length)
    }

    fn note(&mut self, zeros: Zeros, epsilon: f64) {
        self.zeros.whole_model &= zeros.whole_model;
        self.zeros.whole_data &= zeros.whole_data;
        let later = zeros.first_observation.map(|row| self.length + row);
        self.zeros.first_observation = self.zeros.first_observation.or(later);
        self.epsilon = self.epsilon.max(epsilon);
    }

    fn push(&mut self, mut part: Sums<Extended>) {
        while let Some(last) = self.parts.pop_if(|last| last.rows <= 2 * part.rows) {
            part.merge(&last, self.metrics);
        }
        self.parts.push(part);
    }

    fn total(&self) -> Sums<Extended> {
        let mut total = Sums::EMPTY;
        self.parts.iter().rev().for_each(|part| total.merge(part, self.metrics));
        total
    }
}
