use std::fmt;
use std::ops::{Add, Range};

use metrics_core::{Backend, Direction, Metric, MetricSet, Objective};

use super::data::Data;
use crate::error::{Error, Failure};
use crate::noise::Loss;

/// What a stage optimizes: a metric, an objective, or a sum of them over different rows.
///
/// A model with several output series lays them end to end, and a goal picks each by its rows.
///
/// ```
/// use search::{Goal, Metric};
///
/// let flow = Goal::from(Metric::Nse).rows(0..365);
/// let level = Goal::from(Metric::Cc).rows(365..730).weight(0.5);
/// assert_eq!((flow + level).to_string(), "-nse[0..365] - 0.5*cc[365..730]");
/// ```
///
/// A bare metric is optimized in its own direction. A sum is minimized, with maximized metrics
/// negated.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Part {
    /// A metric with no direction is refused when the search runs, so that plans build without `?`.
    pub objective: Result<Objective, metrics_core::Error>,
    pub rows: Option<Range<usize>>,
    pub weight: f64,
}

impl Goal {
    /// The output of a plain cost function.
    pub fn cost() -> Self {
        Self { parts: Vec::new() }
    }

    /// Scores only these rows.
    pub fn rows(mut self, rows: Range<usize>) -> Self {
        self.parts.iter_mut().for_each(|part| part.rows = Some(rows.clone()));
        self
    }

    /// Multiplies this goal's share of a sum by a positive `weight`.
    pub fn weight(mut self, weight: f64) -> Self {
        self.parts.iter_mut().for_each(|part| part.weight *= weight);
        self
    }

    /// The objective, if the goal is a single one over all rows.
    fn alone(&self) -> Option<&Objective> {
        match &self.parts[..] {
            [Part { objective: Ok(objective), rows: None, weight: 1.0 }] => Some(objective),
            _ => None,
        }
    }

    /// The metric, if the goal is a bare one over all rows.
    pub fn metric(&self) -> Option<Metric> {
        self.alone()?.metric()
    }

    pub(crate) fn needs(&self) -> MetricSet {
        let objectives = self.parts.iter().filter_map(|part| part.objective.as_ref().ok());
        objectives.fold(MetricSet::EMPTY, |needs, objective| needs | objective.needs())
    }

    /// How the goal counts a row's error, if its optimum is that of a plain sum over the rows.
    pub fn loss(&self) -> Option<Loss> {
        match self.metric()? {
            Metric::Mse | Metric::Rmse | Metric::Nrmse | Metric::Nse => Some(Loss::Squared),
            Metric::Mae => Some(Loss::Absolute),
            _ => None,
        }
    }

    /// Whether least squares finds this goal's optimum.
    pub(crate) fn is_squared_error(&self) -> bool {
        self.loss() == Some(Loss::Squared)
    }

    /// The rows at which the outputs that it scores apart begin and end.
    pub(crate) fn cuts(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().flat_map(|part| &part.rows).flat_map(|rows| [rows.start, rows.end])
    }

    /// Whether the goal counts errors by their size, and not by their squares.
    pub(crate) fn has_absolute_errors(&self) -> bool {
        self.needs().iter().any(|metric| {
            matches!(metric, Metric::Mae | Metric::RelativeError | Metric::Mape | Metric::Hybrid)
        })
    }

    /// Whether multiplying the prediction by a positive number leaves the score as it is.
    pub(crate) fn ignores_scale(&self) -> bool {
        use Metric::*;
        let ignores = |metric| matches!(metric, Emc | EmcCentred | Cc | Cosine | RSquared);
        !self.parts.is_empty() && self.needs().iter().all(ignores)
    }

    /// Turns a cost into the value that users read, and back.
    pub(crate) fn sign(&self) -> f64 {
        if self.alone().is_some_and(|objective| objective.direction() == Direction::Maximize) {
            -1.0
        } else {
            1.0
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.parts.iter().try_for_each(|part| match &part.objective {
            Err(error) => Err(error.clone().into()),
            Ok(_) if part.weight > 0.0 && part.weight.is_finite() => Ok(()),
            Ok(objective) => {
                Err(Error::Plan(format!("the weight of {objective} must be positive")))
            }
        })
    }

    /// Refuses a goal that no prediction could give a meaningful value on this
    pub(crate) fn check_on(
        &self,
        data: Option<&Data>,
        outputs: usize,
        backend: Backend,
    ) -> Result<(), Error> {
        self.check()?;
        let Some(data) = data else {
            let refusal =
                || Error::Plan(format!("a plain cost function has no series to score with {self}"));
            return if self.parts.is_empty() { Ok(()) } else { Err(refusal()) };
        };
        if self.parts.is_empty() {
            return Err(Error::Plan(
                "a fit to a series needs a metric or an objective, not a plain cost".into(),
            ));
        }
        for part in &self.parts {
            let range = part.rows.clone().unwrap_or(0..outputs);
            let rows = data.packed(&range);
            if range.end > outputs || rows.is_empty() {
                return Err(Error::Plan(format!(
                    "the rows {range:?} of {self} hold nothing to fit, or end past the data"
                )));
            }
            let (objective, observed) =
                (part.objective.as_ref().map_err(Clone::clone)?, &data.observed[rows.clone()]);
            if objective.needs().contains(Metric::Emc)
                && !(observed.iter().any(|&y| y < 0.0) && observed.iter().any(|&y| y > 0.0))
            {
                return Err(Error::OneSign);
            }
            for metric in objective
                .needs()
                .iter()
                .filter(|metric| !matches!(metric, Metric::Mse | Metric::Rmse))
            {
                if let Err(reason) =
                    data.target(rows.clone(), backend)?.scores(observed, metric)?.get(metric)
                {
                    return Err(Error::Undefined {
                        objective: metric.to_string(),
                        reason: Failure::of_scoring(reason, &data.rows[rows]),
                    });
                }
            }
        }
        Ok(())
    }
}

impl From<Metric> for Goal {
    fn from(metric: Metric) -> Self {
        Self { parts: vec![Part { objective: Objective::new(metric), rows: None, weight: 1.0 }] }
    }
}

impl From<Objective> for Goal {
    fn from(objective: Objective) -> Self {
        Self { parts: vec![Part { objective: Ok(objective), rows: None, weight: 1.0 }] }
    }
}

impl Add for Goal {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.parts.extend(other.parts);
        self
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(objective) = self.alone() {
            return objective.fmt(f);
        }
        if self.parts.is_empty() {
            return f.write_str("cost");
        }
        for (index, part) in self.parts.iter().enumerate() {
            let Ok(objective) = &part.objective else { continue };
            f.write_str(match (index, objective.direction()) {
                (0, Direction::Minimize) => "",
                (0, Direction::Maximize) => "-",
                (_, Direction::Minimize) => " + ",
                (_, Direction::Maximize) => " - ",
            })?;
            if part.weight != 1.0 {
                write!(f, "{}*", part.weight)?;
            }
            match objective.metric() {
                Some(metric) => write!(f, "{metric}")?,
                None => write!(f, "({objective})")?,
            }
            if let Some(rows) = &part.rows {
                write!(f, "[{rows:?}]")?;
            }
        }
        Ok(())
    }
}
