//! `stagefit score`: one column against another.

use std::fmt;

use anyhow::{Context, anyhow};
use clap::Args;
use metrics_core::{Error, Metric, MetricSet, Pairs};
use serde::Serialize;

use super::input::Input;
use crate::output::{self, ScoreBlock};

const EXAMPLES: &str = "\
Examples:
  stagefit score flows.csv --observed gauge --predicted model
  stagefit score flows.csv --observed 2 --predicted 3 --metric nse --metric kge --json
  simulate | stagefit score - --observed 'Level (m)' --predicted sim --missing -1

COL is a column's name, or its number from 1. Rows with a missing value are skipped and counted.";

/// Score a column of predictions against a column of observations
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Score {
    /// The column of observations
    #[arg(long, value_name = "COL")]
    observed: String,

    /// The column of predictions
    #[arg(long, value_name = "COL")]
    predicted: String,

    /// A column of weights; a weight of 0 leaves its row out
    #[arg(long, value_name = "COL")]
    weights: Option<String>,

    /// A metric to report, such as cc, rmse, nse or kge; may be repeated [default: all]
    #[arg(long = "metric", value_name = "NAME", value_delimiter = ',')]
    metrics: Vec<Metric>,

    /// An expression of metrics to report as well, such as '100*rmse + (slope-1)^2'
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    objective: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: Input,
}

#[derive(Serialize)]
struct Report {
    observed: String,
    predicted: String,
    weights: Option<String>,
    #[serde(flatten)]
    scores: ScoreBlock,
    notes: Vec<String>,
}

impl Score {
    pub fn run(self) -> anyhow::Result<()> {
        let objective = self
            .objective
            .as_deref()
            .map(formula::objective)
            .transpose()
            .context("cannot read --objective")?;
        let table = self.input.read()?;
        let observed = table.column(&self.observed)?;
        let predicted = table.column(&self.predicted)?;
        let weights = self.weights.as_deref().map(|name| table.column(name)).transpose()?;
        let columns: Vec<_> = [observed, predicted].into_iter().chain(weights).collect();

        let mut pairs =
            Pairs::new(predicted.values()?, observed.values()?).skip_missing().parallel();
        if let Some(weights) = weights {
            pairs = pairs.weights(weights.values()?);
        }
        let metrics = match &self.metrics[..] {
            [] => MetricSet::ALL,
            chosen => MetricSet::of(chosen),
        };
        let metrics = objective.as_ref().map_or(metrics, |objective| metrics | objective.needs());
        let empty = columns.iter().find(|column| column.missing() == table.rows());
        let scores = pairs.scores(metrics).map_err(|error| match (error, empty) {
            (_, Some(column)) => anyhow!("column `{}` has no values", column.name()),
            (Error::NegativeWeight { row }, _) => {
                anyhow!("the weight on line {} is negative", table.line(row))
            }
            (Error::AllSkipped { .. }, _) => anyhow!("every row has a missing value"),
            (error, _) => error.into(),
        })?;

        let mut block = ScoreBlock::new(&scores, |row| table.line(row));
        if let Some(objective) = objective {
            block.set_objective(objective.value(&scores), |row| table.line(row));
        }
        let report = Report {
            observed: observed.name(),
            predicted: predicted.name(),
            weights: weights.map(|column| column.name()),
            scores: block,
            notes: table.notes(&columns).iter().map(ToString::to_string).collect(),
        };
        output::print(&report, self.json)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Predicted `{}` against observed `{}`", self.predicted, self.observed)?;
        if let Some(weights) = &self.weights {
            write!(f, ", weighted by `{weights}`")?;
        }
        write!(f, "\n{}\n\n{}", self.scores.counts(), self.scores)?;
        output::write_list(f, "Notes", &self.notes)
    }
}
