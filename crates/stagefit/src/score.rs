//! Scores one column against another.

use std::fmt;

use metrics_core::Error::{AllSkipped, NegativeWeight};
use metrics_core::{Metric, MetricSet, Objective, Pairs};
use serde::Serialize;
use table::{Column, Dialect, Table};

use crate::advice::{Note, Remarks};
use crate::error::{Error, Result};
use crate::scores::ScoreBlock;

/// Scores a column of predictions against one of observations. Rows with a missing value are
/// skipped and counted.
pub fn score<'a>(table: &'a Table, observed: &'a str, predicted: &'a str) -> Score<'a> {
    Score { table, observed, predicted, weights: None, metrics: Vec::new(), objective: None }
}

/// A [`score()`], ready to run.
#[must_use = "a job does nothing until it is run"]
#[derive(Clone, Debug)]
pub struct Score<'a> {
    table: &'a Table,
    observed: &'a str,
    predicted: &'a str,
    weights: Option<&'a str>,
    metrics: Vec<Metric>,
    objective: Option<Objective>,
}

/// The result of a [`score()`]. Its fields are the keys of its JSON.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scored {
    /// The column of observations.
    pub observed: String,
    /// The column of predictions.
    pub predicted: String,
    /// The column of weights.
    pub weights: Option<String>,
    /// The scores.
    #[serde(flatten)]
    pub scores: ScoreBlock,
    /// What to know about the data.
    pub notes: Remarks<Note>,
}

impl<'a> Score<'a> {
    /// A column of weights. A weight of 0 leaves its row out.
    pub fn weights(self, column: impl Into<Option<&'a str>>) -> Self {
        Self { weights: column.into(), ..self }
    }

    /// The metrics to report. With none, all are.
    pub fn metrics(self, metrics: impl IntoIterator<Item = Metric>) -> Self {
        Self { metrics: metrics.into_iter().collect(), ..self }
    }

    /// An expression of metrics to report as well.
    pub fn objective(self, objective: impl Into<Option<Objective>>) -> Self {
        Self { objective: objective.into(), ..self }
    }

    /// Works out the scores.
    pub fn run(&self) -> Result<Scored> {
        let (table, objective) = (self.table, self.objective.as_ref());
        let (observed, predicted) = (table.column(self.observed)?, table.column(self.predicted)?);
        let weights = self.weights.map(|name| table.column(name)).transpose()?;
        let columns = Vec::from_iter([observed, predicted].into_iter().chain(weights));

        let factors = weights.map(Column::values).transpose()?;
        let pairs = Pairs::new(predicted.values()?, observed.values()?).skip_missing().parallel();
        let pairs = factors.into_iter().fold(pairs, Pairs::weights);
        let metrics =
            if self.metrics.is_empty() { MetricSet::ALL } else { MetricSet::of(&self.metrics) };
        let metrics = objective.map_or(metrics, |objective| metrics | objective.needs());
        let empty = columns.iter().find(|column| column.missing() == table.rows());
        let scores = pairs.scores(metrics).map_err(|error| match (error, empty) {
            (_, Some(column)) => Error::EmptyColumn(column.name()),
            (NegativeWeight { row }, _) => Error::NegativeWeight(table.place(row)),
            (AllSkipped { .. }, _) => Error::AllMissing,
            (error, _) => search::Error::from(error).into(),
        })?;
        Ok(Scored {
            observed: observed.name(),
            predicted: predicted.name(),
            weights: weights.map(Column::name),
            scores: ScoreBlock::new(&scores, objective, |row| table.place(row)),
            notes: Remarks::notes(table.notes(&columns), Dialect::PLAIN),
        })
    }
}

impl fmt::Display for Scored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Predicted `{}` against observed `{}`", self.predicted, self.observed)?;
        if let Some(weights) = &self.weights {
            write!(f, ", weighted by `{weights}`")?;
        }
        write!(f, "\n{}\n\n{}", self.scores.counts(false), self.scores)?;
        self.notes.write(f, "Notes")
    }
}
