//! A set of scores, as `score` and `fit` report it.

use std::fmt;

use metrics_core::{Metric, Scores, Undefined};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::{Map, Value};

use super::{Align, Grid, count, number};

/// Scores with the reason for each that has no value.
///
/// Its JSON has the keys `rows`, `skipped`, `scores` and `undefined`.
#[derive(Debug, Clone)]
pub struct ScoreBlock {
    rows: usize,
    skipped: usize,
    scores: Vec<(Metric, Result<f64, String>)>,
    objective: Option<Result<f64, String>>,
}

impl ScoreBlock {
    /// `line_of` gives the file's line for a row of the scored series.
    pub fn new(scores: &Scores, line_of: impl Fn(usize) -> usize) -> Self {
        let reason = |undefined| reason(undefined, &line_of);
        Self {
            rows: scores.rows(),
            skipped: scores.skipped(),
            scores: scores.iter().map(|(metric, score)| (metric, score.map_err(reason))).collect(),
            objective: None,
        }
    }

    /// Lists `value` after the metrics, under the name `objective`.
    pub fn set_objective(
        &mut self,
        value: Result<f64, Undefined>,
        line_of: impl Fn(usize) -> usize,
    ) {
        self.objective = Some(value.map_err(|undefined| reason(undefined, line_of)));
    }

    /// Such as `730 rows, 1 skipped for a missing value`.
    pub fn counts(&self) -> String {
        match self.skipped {
            0 => count(self.rows, "row"),
            skipped => {
                format!("{}, {skipped} skipped for a missing value", count(self.rows, "row"))
            }
        }
    }

    /// Counts as skipped each of the `offered` rows that was not scored.
    pub fn out_of(self, offered: usize) -> Self {
        Self { skipped: offered - self.rows, ..self }
    }

    /// A score's value, if it has one.
    pub fn get(&self, wanted: &str) -> Option<f64> {
        self.named().find(|(name, _)| *name == wanted)?.1.as_ref().ok().copied()
    }

    fn named(&self) -> impl Iterator<Item = (&'static str, &Result<f64, String>)> {
        let metrics = self.scores.iter().map(|(metric, score)| (metric.name(), score));
        metrics.chain(self.objective.iter().map(|value| ("objective", value)))
    }
}

fn reason(undefined: Undefined, line_of: impl Fn(usize) -> usize) -> String {
    match undefined {
        Undefined::ZeroObservation { row } => format!("data is zero on line {}", line_of(row)),
        other => other.to_string(),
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
