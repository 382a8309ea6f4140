//! The result of scoring.

use std::fmt;

use crate::number::{Extended, Float};
use crate::sums::{Sums, Zeros};
use crate::{Error, Metric, MetricSet, Undefined};

/// The requested metrics of one model against one series of data.
#[derive(Clone)]
pub struct Scores {
    pub(crate) metrics: MetricSet,
    pub(crate) totals: Totals,
    pub(crate) zeros: Zeros,
    /// The precision of the series' element type.
    pub(crate) epsilon: f64,
}

/// Sums that can be trusted.
#[derive(Clone, Copy)]
pub(crate) enum Totals {
    Plain(Sums<f64>),
    Extended(Sums<Extended>),
}

impl Scores {
    #[inline(always)]
    pub(crate) fn of_sound<T: Float>(sums: Sums<f64>, metrics: MetricSet) -> Self {
        Self { metrics, totals: Totals::Plain(sums), zeros: Zeros::default(), epsilon: T::EPSILON }
    }

    /// The finite value of `metric`, or the reason that it has none.
    #[inline]
    pub fn get(&self, metric: Metric) -> Result<f64, Undefined> {
        if !self.metrics.contains(metric) {
            return Err(Undefined::NotRequested(metric));
        }
        match &self.totals {
            Totals::Plain(sums) => sums.value(metric, &self.zeros, self.epsilon),
            Totals::Extended(sums) => extended_value(sums, metric, &self.zeros, self.epsilon),
        }
    }

    /// Each requested metric with its value, in the order of [`Metric::ALL`].
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Metric, Result<f64, Undefined>)> {
        self.metrics.iter().map(|metric| (metric, self.get(metric)))
    }

    /// How many rows were scored. Rows of weight zero count neither here nor as skipped.
    pub fn rows(&self) -> usize {
        match &self.totals {
            Totals::Plain(sums) => sums.rows,
            Totals::Extended(sums) => sums.rows,
        }
    }

    /// How many rows were skipped at the caller's request.
    pub fn skipped(&self) -> usize {
        match &self.totals {
            Totals::Plain(sums) => sums.skipped,
            Totals::Extended(sums) => sums.skipped,
        }
    }

    /// Refuses scores of no rows, out of an input of `length`.
    pub(crate) fn non_empty(self, length: usize) -> Result<Self, Error> {
        match (self.rows(), self.skipped()) {
            (1.., _) => Ok(self),
            (0, skipped @ 1..) => Err(Error::AllSkipped { skipped }),
            (0, 0) if length > 0 => Err(Error::ZeroWeights),
            (0, 0) => Err(Error::Empty),
        }
    }
}

#[cold]
#[inline(never)]
fn extended_value(
    sums: &Sums<Extended>,
    metric: Metric,
    zeros: &Zeros,
    epsilon: f64,
) -> Result<f64, Undefined> {
    sums.value(metric, zeros, epsilon)
}

impl fmt::Debug for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Scores");
        fields.field("rows", &self.rows()).field("skipped", &self.skipped());
        for (metric, value) in self.iter() {
            fields.field(metric.name(), &value);
        }
        fields.finish()
    }
}
