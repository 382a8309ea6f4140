//! The metrics' names, and sets of them.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};
use std::str::FromStr;

/// Which way a metric improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// Lower is better.
    Minimize,
    /// Higher is better.
    Maximize,
}

/// Lists each metric once, for its variant, its name and its function.
macro_rules! metrics {
    ($($(#[$doc:meta])* $variant:ident $name:ident,)*) => {
        /// A measure of how well a model `x` matches data `y`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Metric {
            $($(#[$doc])* $variant,)*
        }

        impl Metric {
            /// Every metric, in the order that reports use.
            pub const ALL: [Self; [$(Self::$variant),*].len()] = [$(Self::$variant),*];

            /// The name used in flags, objectives and JSON.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name),)*
                }
            }
        }

        /// One function for each metric.
        pub(crate) mod functions {
            use crate::{Error, Float, Metric, Pairs};

            $(
                $(#[$doc])*
                #[inline]
                pub fn $name<T: Float>(predicted: &[T], observed: &[T]) -> Result<f64, Error> {
                    Pairs::new(predicted, observed).score(Metric::$variant)
                }
            )*
        }
    };
}

metrics! {
    /// The excursion matching criterion, `Σxy / Σ|x||y|`, from −1 to 1.
    Emc emc,
    /// The excursion matching criterion, with each series measured from its own mean.
    EmcCentred emc_centred,
    /// Pearson's correlation, from −1 to 1.
    Cc cc,
    /// The cosine similarity, `Σxy / √(Σx² Σy²)`, from −1 to 1.
    Cosine cosine,
    /// The mean of `(x − y)²`.
    Mse mse,
    /// The root of the mean of `(x − y)²`.
    Rmse rmse,
    /// The mean of `|x − y|`.
    Mae mae,
    /// The mean of `x − y`.
    Bias bias,
    /// The root mean squared error over the data's population standard deviation.
    Nrmse nrmse,
    /// The slope of the least-squares line of observed on predicted.
    Slope slope,
    /// The intercept of the least-squares line of observed on predicted.
    Intercept intercept,
    /// The square of Pearson's correlation.
    RSquared r_squared,
    /// The Nash-Sutcliffe efficiency, `1 − SSE/SST`.
    Nse nse,
    /// The Kling-Gupta efficiency, in its 2009 form.
    Kge kge,
    /// The sum of `|x − y| / |y|`.
    RelativeError relative_error,
    /// The mean of `|x − y| / |y|`, as a fraction.
    Mape mape,
    /// `rmse + (slope − 1)² + (r_squared − 1)²`.
    Composite composite,
    /// `nrmse + (slope − 1)² + (r_squared − 1)²`, whose balance does not depend on units.
    Ncomposite ncomposite,
    /// `(1 − cc) + mae / mean|y − ȳ|`.
    Hybrid hybrid,
}

impl Metric {
    /// Which way is better. Bias, slope and intercept have a best value but no direction.
    pub const fn direction(self) -> Option<Direction> {
        use Metric::*;
        match self {
            Emc | EmcCentred | Cc | Cosine | RSquared | Nse | Kge => Some(Direction::Maximize),
            Mse | Rmse | Mae | Nrmse | RelativeError | Mape | Composite | Ncomposite | Hybrid => {
                Some(Direction::Minimize)
            }
            Bias | Slope | Intercept => None,
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Metric {
    type Err = UnknownMetric;

    /// Reads a metric's name in any letter case.
    fn from_str(name: &str) -> Result<Self, UnknownMetric> {
        let is = |other: &str| name.trim().eq_ignore_ascii_case(other);
        if ["r2", "r^2", "r²"].into_iter().any(is) {
            return Err(UnknownMetric::AmbiguousR2);
        }
        let metric = Self::ALL.into_iter().find(|metric| is(metric.name()));
        metric.ok_or_else(|| UnknownMetric::Name(name.to_owned()))
    }
}

/// A name that is not a metric's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnknownMetric {
    /// Other libraries give the name R2 to two different metrics.
    #[error(
        "`r2` is ambiguous: use `r_squared` for the squared correlation, or `nse` for 1 - SSE/SST"
    )]
    AmbiguousR2,
    /// Any other name.
    #[error("unknown metric `{0}`; the metrics are {all}", all = Metric::ALL.map(Metric::name).join(", "))]
    Name(String),
}

/// A set of metrics, such as `Metric::Cc | Metric::Mse`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct MetricSet(u32);

impl MetricSet {
    /// No metric.
    pub const EMPTY: Self = Self(0);

    /// Every metric.
    pub const ALL: Self = Self::of(&Metric::ALL);

    /// The metrics that need no mean in advance: all but `emc_centred` and `hybrid`.
    pub const ONE_PASS: Self = Self::ALL.without(Self::of(&[Metric::EmcCentred, Metric::Hybrid]));

    /// The set of the listed metrics.
    #[inline]
    pub const fn of(metrics: &[Metric]) -> Self {
        let (mut bits, mut i) = (0, 0);
        while i < metrics.len() {
            bits |= 1 << metrics[i] as u32;
            i += 1;
        }
        Self(bits)
    }

    /// This set less the members of `other`.
    #[inline]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether `metric` is a member.
    #[inline]
    pub const fn contains(self, metric: Metric) -> bool {
        self.intersects(Self::of(&[metric]))
    }

    /// Whether the two sets share a member.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The members, in the order of [`Metric::ALL`].
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Metric> + Clone {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let metric = Metric::ALL.get(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(*metric)
        })
    }
}

impl From<Metric> for MetricSet {
    #[inline]
    fn from(metric: Metric) -> Self {
        Self::of(&[metric])
    }
}

impl FromIterator<Metric> for MetricSet {
    fn from_iter<I: IntoIterator<Item = Metric>>(metrics: I) -> Self {
        metrics.into_iter().fold(Self::EMPTY, BitOr::bitor)
    }
}

impl<Other: Into<MetricSet>> BitOr<Other> for MetricSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Other) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<Other: Into<MetricSet>> BitOr<Other> for Metric {
    type Output = MetricSet;

    #[inline]
    fn bitor(self, other: Other) -> MetricSet {
        MetricSet::from(self) | other
    }
}

impl<Other: Into<MetricSet>> BitOrAssign<Other> for MetricSet {
    fn bitor_assign(&mut self, other: Other) {
        *self = *self | other;
    }
}

impl fmt::Debug for MetricSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
