//! What a search optimizes.

use std::any::Any;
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
    Custom { name: Arc<str>, needs: MetricSet, function: Arc<dyn Function> },
}

type Evaluate<D> = fn(&D, &Scores) -> Result<f64, Undefined>;

trait Function: Any + Send + Sync {
    fn value(&self, scores: &Scores) -> Result<f64, Undefined>;
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<D: PartialEq + Send + Sync + 'static> Function for (D, Evaluate<D>) {
    fn value(&self, scores: &Scores) -> Result<f64, Undefined> {
        self.1(&self.0, scores)
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref::<Self>().is_some_and(|other| self.0 == other.0)
    }
}

/// A closure, which is equal only to itself.
struct Opaque<F>(F);

impl<F> PartialEq for Opaque<F> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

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
        Ok(Self::defined(name, needs, terms, |terms, scores| {
            terms.iter().map(|term| term.value(scores)).sum()
        }))
    }

    /// Any function of the metrics in `needs`, to be minimized.
    pub fn custom(
        name: impl Into<String>,
        needs: MetricSet,
        function: impl Fn(&Scores) -> Result<f64, Undefined> + Send + Sync + 'static,
    ) -> Self {
        Self::defined(name, needs, Opaque(function), |function, scores| function.0(scores))
    }

    /// The same, for a function that `evaluate` works out from a `definition`. Objectives with equal
    /// definitions are equal, whatever their names.
    pub fn defined<D: PartialEq + Send + Sync + 'static>(
        name: impl Into<String>,
        needs: MetricSet,
        definition: D,
        evaluate: fn(&D, &Scores) -> Result<f64, Undefined>,
    ) -> Self {
        Self(Kind::Custom {
            name: name.into().into(),
            needs,
            function: Arc::new((definition, evaluate)),
        })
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
            Kind::Custom { function, .. } => function.value(scores)?,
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

impl PartialEq for Objective {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Kind::Custom { function, .. }, Kind::Custom { function: other, .. }) => {
                function.equals(&**other)
            }
            _ => self.metric() == other.metric(),
        }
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
