use std::ops::RangeInclusive;

use crate::error::Error;

/// A named unknown of a model, with its bounds.
///
/// ```
/// use search::Parameter;
///
/// let rate = Parameter::new("rate", 1e-6..=10.0).log();
/// let phase = Parameter::new("phase", 0.0..=std::f64::consts::TAU).periodic();
/// let offset = Parameter::free("offset").start(20.0);
/// let gravity = Parameter::fixed("g", 9.81);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub(crate) name: String,
    pub(crate) lo: f64,
    pub(crate) hi: f64,
    pub(crate) scale: Scale,
    pub(crate) start: Option<f64>,
    pub(crate) likely: Option<(f64, f64)>,
}

/// How a search moves through a parameter's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// By adding.
    Linear,
    /// By multiplying. The bounds must be positive.
    Log,
    /// By adding, and wrapping around. The bounds are one period apart.
    Periodic,
    /// Through whole numbers only.
    Integer,
}

impl Parameter {
    /// A parameter that stays within `bounds`. Either end may be infinite.
    pub fn new(name: impl Into<String>, bounds: RangeInclusive<f64>) -> Self {
        let (lo, hi) = bounds.into_inner();
        Self { name: name.into(), lo, hi, scale: Scale::Linear, start: None, likely: None }
    }

    /// A parameter with no bounds.
    pub fn free(name: impl Into<String>) -> Self {
        Self::new(name, f64::NEG_INFINITY..=f64::INFINITY)
    }

    /// A parameter that keeps one value.
    pub fn fixed(name: impl Into<String>, value: f64) -> Self {
        Self::new(name, value..=value)
    }

    /// Begins the first start at `value`. The other starts still search the whole range.
    pub fn start(self, value: f64) -> Self {
        Self { start: Some(value), ..self }
    }

    /// The same under another name.
    pub fn renamed(&self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..*self }
    }

    /// Replaces the bounds.
    pub fn within(self, bounds: RangeInclusive<f64>) -> Self {
        Self { lo: *bounds.start(), hi: *bounds.end(), ..self }
    }

    /// Draws guesses from `range`, without confining the fit to it.
    pub fn likely(self, range: RangeInclusive<f64>) -> Self {
        Self { likely: Some(range.into_inner()), ..self }
    }

    /// Searches on [`Scale::Log`].
    pub fn log(self) -> Self {
        Self { scale: Scale::Log, ..self }
    }

    /// Searches on [`Scale::Periodic`].
    pub fn periodic(self) -> Self {
        Self { scale: Scale::Periodic, ..self }
    }

    /// Searches on [`Scale::Integer`].
    pub fn integer(self) -> Self {
        Self { scale: Scale::Integer, ..self }
    }

    /// The parameter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The least and greatest value.
    pub fn bounds(&self) -> RangeInclusive<f64> {
        self.lo..=self.hi
    }

    /// The value given to [`start`](Self::start).
    pub fn start_value(&self) -> Option<f64> {
        self.start
    }

    /// How a search moves through the range.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// Whether the bounds leave only one value.
    pub fn is_fixed(&self) -> bool {
        self.lo == self.hi
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let Self { lo, hi, scale, .. } = *self;
        let outside = |start: &f64| {
            !start.is_finite() || (scale != Scale::Periodic && !self.bounds().contains(start))
        };
        let problem =
            if lo.is_nan() || hi.is_nan() || lo == f64::INFINITY || hi == f64::NEG_INFINITY {
                format!("the bounds {lo}..{hi} hold no finite number")
            } else if lo > hi {
                format!("the bounds {lo}..{hi} are reversed")
            } else if scale == Scale::Log && lo <= 0.0 {
                format!("a log scale needs positive bounds, not {lo}..{hi}")
            } else if scale == Scale::Periodic && !(hi - lo).is_finite() {
                "a periodic parameter needs finite bounds, one period apart".into()
            } else if scale == Scale::Integer && lo.ceil() > hi {
                format!("the bounds {lo}..{hi} hold no whole number")
            } else if let Some(start) = self.start.filter(outside) {
                format!("the start {start} is outside the bounds {lo}..{hi}")
            } else if self.likely.is_some_and(|(from, to)| !((to - from).is_finite() && from <= to))
            {
                "the likely range must be finite and ascending".into()
            } else {
                return Ok(());
            };
        Err(Error::Parameter { name: self.name.clone(), problem })
    }
}
