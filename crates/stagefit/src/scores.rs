//! A set of scores, as `score` and `fit` report it.

use std::fmt;

use metrics_core::{Metric, Objective, Scores, Undefined};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::{Map, Value};

use table::Place;

use crate::text::{Align, Grid, count, number};

/// Scores with the reason for each that has no value.
///
/// Its JSON has the keys `rows`, `skipped`, `scores` and `undefined`.
#[derive(Debug, Clone)]
pub struct ScoreBlock {
    /// The rows that were scored.
    pub rows: usize,
    /// The rows that were not, for a missing value or no weight.
    pub skipped: usize,
    scores: Vec<(Metric, Result<f64, String>)>,
    objective: Option<Result<f64, String>>,
}

impl ScoreBlock {
    /// `place` finds a row of the scored series.
    pub(crate) fn new(
        scores: &Scores,
        objective: Option<&Objective>,
        place: impl Fn(usize) -> Place,
    ) -> Self {
        let reason = |undefined| match undefined {
            Undefined::ZeroObservation { row } => format!("data is zero on {}", place(row)),
            other => other.to_string(),
        };
        Self {
            rows: scores.rows(),
            skipped: scores.skipped(),
            scores: scores.iter().map(|(metric, score)| (metric, score.map_err(reason))).collect(),
            objective: objective.map(|objective| objective.value(scores).map_err(reason)),
        }
    }

    /// A metric's value, if it has one.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.scores.iter().find(|(known, _)| *known == metric)?.1.as_ref().ok().copied()
    }

    /// The value of the job's objective, if there is one.
    pub fn objective(&self) -> Option<f64> {
        self.objective.as_ref()?.as_ref().ok().copied()
    }

    /// Such as `730 rows, 1 skipped for a missing value`.
    pub(crate) fn counts(&self, is_weighted: bool) -> String {
        let (rows, or) = (count(self.rows, "row"), if is_weighted { " or no weight" } else { "" });
        match self.skipped {
            0 => rows,
            skipped => format!("{rows}, {skipped} skipped for a missing value{or}"),
        }
    }

    fn named(&self) -> impl Iterator<Item = (&'static str, &Result<f64, String>)> {
        let metrics = self.scores.iter().map(|(metric, score)| (metric.name(), score));
        metrics.chain(self.objective.iter().map(|value| ("objective", value)))
    }
}

fn cell(score: &Result<f64, String>) -> String {
    match score {
        Ok(value) => number(*value),
        Err(reason) => format!("undefined: {reason}"),
    }
}

impl fmt::Display for ScoreBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut grid = Grid::new([Align::Left; 2]);
        self.named().for_each(|(name, score)| grid.row([name, &cell(score)]));
        grid.fmt(f)
    }
}

impl Serialize for ScoreBlock {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut scores, mut undefined) = (Map::new(), Map::new());
        for (name, score) in self.named() {
            scores.insert(name.into(), Value::from(score.as_ref().ok().copied()));
            if let Err(reason) = score {
                undefined.insert(name.into(), reason.as_str().into());
            }
        }
        let mut block = serializer.serialize_struct("ScoreBlock", 4)?;
        block.serialize_field("rows", &self.rows)?;
        block.serialize_field("skipped", &self.skipped)?;
        block.serialize_field("scores", &scores)?;
        block.serialize_field("undefined", &undefined)?;
        block.end()
    }
}
