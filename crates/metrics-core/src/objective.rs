//! What a search optimizes.

use std::fmt;
use std::sync::Arc;

use crate::{Direction, Error, Metric, MetricSet, Scores, Undefined};

/// One number made from the scores. A bare metric is optimized in its own direction, and anything
/// else is minimized as written.
///
/// ```
/// use metrics_core::{Metric, Objective, Target, Term};
///
/// let objective = Objective::sum([
///     Term::new(Metric::Rmse).times(100.0),
///     Term::squared_distance(Metric::Slope, 1.0),
/// ])?;
/// assert_eq!(objective.to_string(), "100*rmse + (slope-1)^2");
///
/// let scores = Target::new(&[-2.0, 2.0])?.scores(&[-1.0, 1.0], objective.needs())?;
/// assert_eq!(objective.cost(&scores), Ok(101.0));
/// # Ok::<(), metrics_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Objective(Kind);

#[derive(Clone)]
enum Kind {
    Metric(Metric, Direction),
    Custom { name: Arc<str>, needs: MetricSet, function: Arc<Function> },
}

type Function = dyn Fn(&Scores) -> Result<f64, Undefined> + Send + Sync;

impl Objective {
    /// A bare metric, which must have a direction.
    pub fn new(metric: Metric) -> Result<Self, Error> {
        let direction = metric.direction().ok_or(Error::NoDirection(metric))?;
        Ok(Self(Kind::Metric(metric, direction)))
    }

    /// The sum of `terms`, to be minimized.
    pub fn sum(terms: impl IntoIterator<Item = Term>) -> Result<Self, Error> {
        let terms: Vec<Term> = terms.into_iter().collect();
        let finite =
            |term: &Term| term.weight.is_finite() && term.target.is_none_or(f64::is_finite);
        if terms.is_empty() || !terms.iter().all(finite) {
            return Err(Error::BadTerms);
        }
        let name = terms.iter().map(Term::to_string).collect::<Vec<_>>().join(" + ");
        let needs = terms.iter().map(|term| term.metric).collect();
        Ok(Self::custom(name, needs, move |scores| {
            terms.iter().map(|term| term.value(scores)).sum()
        }))
    }

    /// Any function of the metrics in `needs`, to be minimized.
    pub fn custom(
        name: impl Into<String>,
        needs: MetricSet,
        function: impl Fn(&Scores) -> Result<f64, Undefined> + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::Custom { name: name.into().into(), needs, function: Arc::new(function) })
    }

    /// The metrics that must be scored.
    #[inline]
    pub fn needs(&self) -> MetricSet {
        match self.0 {
            Kind::Metric(metric, _) => metric.into(),
            Kind::Custom { needs, .. } => needs,
        }
    }

    /// The metric, if the objective is a bare one.
    #[inline]
    pub fn metric(&self) -> Option<Metric> {
        match self.0 {
            Kind::Metric(metric, _) => Some(metric),
            Kind::Custom { .. } => None,
        }
    }

    /// Which way [`Self::value`] improves.
    #[inline]
    pub fn direction(&self) -> Direction {
        match self.0 {
            Kind::Metric(_, direction) => direction,
            Kind::Custom { .. } => Direction::Minimize,
        }
    }

    /// The objective as a user reads it. It is always finite.
    #[inline]
    pub fn value(&self, scores: &Scores) -> Result<f64, Undefined> {
        let value = match &self.0 {
            Kind::Metric(metric, _) => scores.get(*metric)?,
            Kind::Custom { function, .. } => function(scores)?,
        };
        if value.is_finite() { Ok(value) } else { Err(Undefined::NotFinite) }
    }

    /// The value, negated if it is maximized, so that lower is always better.
    #[inline]
    pub fn cost(&self, scores: &Scores) -> Result<f64, Undefined> {
        let value = self.value(scores)?;
        Ok(if self.direction() == Direction::Maximize { -value } else { value })
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match &self.0 {
            Kind::Metric(metric, _) => metric.name(),
            Kind::Custom { name, .. } => name,
        })
    }
}

impl fmt::Debug for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Objective({self})")
    }
}

/// One part of [`Objective::sum`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    metric: Metric,
    target: Option<f64>,
    weight: f64,
}

impl Term {
    /// The metric's value.
    pub fn new(metric: Metric) -> Self {
        Self { metric, target: None, weight: 1.0 }
    }

    /// `(metric − target)²`.
    pub fn squared_distance(metric: Metric, target: f64) -> Self {
        Self { target: Some(target), ..Self::new(metric) }
    }

    /// The term multiplied by `weight`.
    #[must_use]
    pub fn times(self, weight: f64) -> Self {
        Self { weight: self.weight * weight, ..self }
    }

    fn value(&self, scores: &Scores) -> Result<f64, Undefined> {
        let value = scores.get(self.metric)?;
        Ok(self.weight * self.target.map_or(value, |target| (value - target) * (value - target)))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { metric, target, weight } = *self;
        if weight != 1.0 {
            write!(f, "{weight}*")?;
        }
        match target {
            None => write!(f, "{metric}"),
            Some(0.0) => write!(f, "{metric}^2"),
            Some(target) => write!(f, "({metric}{:+})^2", -target),
        }
    }
}
