//! The sums that every metric is a function of.
//!
//! Rows are summed a block at a time, and blocks are merged pairwise, so rounding error barely
//! grows with length. The kernels check nothing. Instead the finished sums are checked once, and
//! the rare ones that look wrong go to [`rescue`].

mod formulas;
mod moments;
pub(crate) mod rescue;
pub(crate) mod tree;

pub(crate) use moments::{Moments, Spread};

use crate::Metric::*;
use crate::kernel::{Group, Rows, sum, sum_each, terms};
use crate::number::{Extended, Float, Real};
use crate::{Backend, Metric, MetricSet};

/// The metrics that use each kind of sum.
pub(crate) mod uses {
    use super::*;

    pub const SQUARED: MetricSet = MetricSet::of(&[Mse, Rmse, Nrmse, Nse, Composite, Ncomposite]);
    pub const ABSOLUTE: MetricSet = MetricSet::of(&[Mae, Bias, Hybrid]);
    pub const RELATIVE: MetricSet = MetricSet::of(&[RelativeError, Mape]);
    pub const DATA_SPREAD: MetricSet =
        MetricSet::ALL.without(MetricSet::of(&[Emc, Mse, Rmse, Mae, Bias, RelativeError, Mape]));
    pub const SECOND_PASS: MetricSet = MetricSet::ALL.without(MetricSet::ONE_PASS);
    pub const MOMENTS: MetricSet = DATA_SPREAD.without(MetricSet::of(&[Nrmse, Nse]));

    /// Whether `metrics` take the signed, absolute and squared errors from one kernel.
    #[inline(always)]
    pub fn every_error_sum(metrics: MetricSet) -> bool {
        metrics.contains(Bias) || (metrics.intersects(SQUARED) && metrics.intersects(ABSOLUTE))
    }
}

/// Weighted sums over some rows. Those that no requested metric uses stay zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sums<R> {
    /// Rows with a weight above zero that were not skipped.
    pub rows: usize,
    pub skipped: usize,
    /// Σ w, or NaN if a weight is negative.
    pub weight: R,
    /// Σ (x − y).
    pub signed: R,
    /// Σ |x − y|.
    pub absolute: R,
    /// Σ (x − y)².
    pub squared: R,
    /// Σ |x − y| / |y|.
    pub relative: R,
    /// Σ xy and Σ |xy|.
    pub excursions: [R; 2],
    pub moments: Moments<R>,
    /// The excursions about the means, from a second pass.
    pub centred: [R; 2],
    /// Σ |y − ȳ|, from a second pass.
    pub deviation: R,
}

impl<R: Real> Sums<R> {
    pub const EMPTY: Self = Self {
        rows: 0,
        skipped: 0,
        weight: R::ZERO,
        signed: R::ZERO,
        absolute: R::ZERO,
        squared: R::ZERO,
        relative: R::ZERO,
        excursions: [R::ZERO; 2],
        moments: Moments::EMPTY,
        centred: [R::ZERO; 2],
        deviation: R::ZERO,
    };

    /// The first pass over one block.
    #[inline(always)]
    pub fn of<T: Float>(backend: Backend, rows: Rows<T>, metrics: MetricSet) -> Self {
        let mut sums = Self::EMPTY;
        (sums.rows, sums.weight) = tally(backend, rows);
        if sums.weight > R::ZERO {
            Self::add_uncentred(std::array::from_mut(&mut sums), backend, rows.into(), metrics);
            if metrics.intersects(uses::DATA_SPREAD.without(Cosine.into())) {
                sums.moments = Moments::of(backend, rows, sums.weight);
            } else if metrics.contains(Cosine) {
                sums.moments = Moments::about_zero(backend, rows);
            }
        }
        sums
    }

    /// Fills in the sums that involve no mean, for each model of `group`.
    #[inline(always)]
    pub fn add_uncentred<T: Float, const M: usize>(
        all: &mut [Self; M],
        backend: Backend,
        group: Group<T, M>,
        metrics: MetricSet,
    ) {
        macro_rules! fill {
            ($terms:ident, |$sums:ident| $fields:expr) => {{
                let found = sum_each(terms::$terms, backend, group, [[]; M]);
                for m in 0..M {
                    let $sums = &mut all[m];
                    $fields = found[m];
                }
            }};
        }
        if uses::every_error_sum(metrics) {
            fill!(Errors, |sums| [sums.signed, sums.absolute, sums.squared]);
        } else if metrics.intersects(uses::SQUARED) {
            fill!(SquaredError, |sums| [sums.squared]);
        } else if metrics.intersects(uses::ABSOLUTE) {
            fill!(AbsoluteError, |sums| [sums.absolute]);
        }
        if metrics.contains(Emc) {
            fill!(Excursions, |sums| sums.excursions);
        }
        if metrics.intersects(uses::RELATIVE) {
            fill!(RelativeError, |sums| [sums.relative]);
        }
    }

    /// The second pass over one block: its centred excursions, then its deviation.
    #[inline(always)]
    pub fn about_means<T: Float>(
        backend: Backend,
        rows: Rows<T>,
        metrics: MetricSet,
        moments: Moments<R>,
    ) -> [R; 3] {
        let ([x, x_rest], [y, y_rest]) = (moments.x.split_mean::<T>(), moments.y.split_mean::<T>());
        let [mut signed, mut absolute, mut deviation] = [R::ZERO; 3];
        if metrics.contains(EmcCentred) {
            [signed, absolute] =
                sum(terms::CentredExcursions, backend, rows, [x, x_rest, y, y_rest]);
        }
        if metrics.contains(Hybrid) {
            [deviation] = sum(terms::Deviation, backend, rows, [y, y_rest]);
        }
        [signed, absolute, deviation]
    }

    /// These sums with the total of the second pass.
    #[inline(always)]
    pub fn with(self, [signed, absolute, deviation]: [R; 3]) -> Self {
        Self { centred: [signed, absolute], deviation, ..self }
    }

    /// Takes in the first pass over other rows.
    #[inline(always)]
    pub fn merge(&mut self, other: &Self, metrics: MetricSet) {
        if self.rows == 0 {
            self.moments = other.moments;
        } else if other.rows > 0 && metrics.intersects(uses::DATA_SPREAD) {
            self.moments.merge(self.weight, &other.moments, other.weight);
        }
        self.rows += other.rows;
        self.skipped += other.skipped;
        self.weight = self.weight + other.weight;
        self.signed = self.signed + other.signed;
        self.absolute = self.absolute + other.absolute;
        self.squared = self.squared + other.squared;
        self.relative = self.relative + other.relative;
        tree::add(&mut self.excursions, &other.excursions);
    }
}

/// How many of a block's rows count, and their total weight.
#[inline(always)]
pub(crate) fn tally<T: Float, R: Real>(backend: Backend, rows: Rows<T>) -> (usize, R) {
    let Some(weights) = rows.weights else {
        return (rows.len(), R::from(rows.len() as i64 as f64));
    };
    let weights = Rows { x: weights, y: weights, weights: None };
    let [total, count, negative] = sum(terms::Tally, backend, weights, [R::from(1.0)]);
    (count.to_f64() as usize, if negative == R::ZERO { total } else { R::from(f64::NAN) })
}

impl Sums<f64> {
    /// Whether the sums that `metrics` use are far from overflow and underflow. A NaN or an
    /// infinity on any row that counts makes this false.
    #[inline(always)]
    pub fn are_sound<T: Float>(&self, metrics: MetricSet) -> bool {
        // The formulas multiply and divide these in pairs, which must not overflow either.
        const HUGE: f64 = 1e120;
        let floor = T::TINY * (1.0 + self.weight);
        let sound = |sum: f64| floor <= sum && sum <= HUGE;
        let sound_spread = |spread: Spread<f64>| {
            sound(spread.squares) && self.weight * spread.pivot * spread.pivot <= HUGE
        };
        sound(self.weight)
            && (!metrics.intersects(uses::SQUARED) || sound(self.squared))
            && (!metrics.intersects(uses::ABSOLUTE) || sound(self.absolute))
            && (!metrics.intersects(uses::RELATIVE) || sound(self.relative))
            && (!metrics.intersects(uses::MOMENTS)
                || (sound_spread(self.moments.x) && self.moments.products.abs() <= HUGE))
            && (!metrics.intersects(uses::DATA_SPREAD) || sound_spread(self.moments.y))
            && (!metrics.contains(Emc) || sound(self.excursions[1]))
            && (!metrics.contains(EmcCentred) || sound(self.centred[1]))
    }

    /// The value of `metric` in the usual case, that the sums are sound and it has one.
    #[inline(always)]
    pub fn sound_value<T: Float>(&self, metric: Metric) -> Option<f64> {
        if !self.are_sound::<T>(metric.into()) {
            return None;
        }
        self.value(metric, &Zeros::default(), T::EPSILON).ok()
    }

    pub fn extended(&self) -> Sums<Extended> {
        Sums {
            rows: self.rows,
            skipped: self.skipped,
            weight: self.weight.into(),
            signed: self.signed.into(),
            absolute: self.absolute.into(),
            squared: self.squared.into(),
            relative: self.relative.into(),
            excursions: self.excursions.map(Extended::from),
            moments: self.moments.extended(),
            centred: self.centred.map(Extended::from),
            deviation: self.deviation.into(),
        }
    }
}

/// The zeros that can leave a metric undefined. They are looked for only when a sum is unsound.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Zeros {
    pub whole_model: bool,
    pub whole_data: bool,
    pub first_observation: Option<usize>,
}
