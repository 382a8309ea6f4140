//! What a fit's report says of its problem, whatever was found.

use serde::Serialize;
use table::{Dialect, TimeUnit};

use crate::problem::Problem;

/// See the fields of the same names in a [`Fit`](super::Fit).
#[derive(Clone, Debug)]
pub(crate) struct Heading {
    pub model: String,
    pub columns: Vec<(String, String)>,
    pub weights: Option<String>,
    pub sigma: Option<String>,
    pub filter: Option<String>,
    pub time: Option<Time>,
    pub dialect: Dialect,
}

/// The scale of the dates, or else of the times of day.
#[derive(Clone, Debug, Serialize)]
pub struct Time {
    /// What is counted.
    pub unit: TimeUnit,
    /// The date that the count starts from. Times of day have none but midnight.
    pub origin: Option<String>,
    #[serde(skip)]
    pub(super) text: String,
}

impl Heading {
    pub fn new(problem: &Problem, dialect: Dialect) -> Self {
        let mut columns = Vec::from_iter(
            problem.columns.iter().map(|(name, own)| (name.to_string(), own.column.name())),
        );
        for index in &problem.indexes {
            let is_new = columns.iter().all(|(name, _)| *name != index.name);
            columns.extend(is_new.then(|| (index.name.clone(), index.column.name())));
        }
        let data = problem.data;
        let [weights, sigma, filter] =
            [&data.weights, &data.sigma, &data.filter].map(|own| Some(own.as_ref()?.label.clone()));
        Self {
            model: problem.formula.to_string(),
            columns,
            weights,
            sigma,
            filter,
            time: Time::of(problem),
            dialect,
        }
    }
}

impl Time {
    fn of(problem: &Problem) -> Option<Self> {
        if let Some(scale) = problem.time_scale() {
            let origin = Some(scale.origin.to_string());
            return Some(Self { unit: scale.unit, origin, text: scale.to_string() });
        }
        let (_, scale) = problem.day_scale()?;
        Some(Self { unit: scale.unit, origin: None, text: scale.to_string() })
    }
}
