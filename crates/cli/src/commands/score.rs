//! `stagefit score`: one column against another.

use anyhow::Context;
use clap::Args;
use stagefit::Metric;

use crate::flags::Input;
use crate::output;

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

impl Score {
    pub fn run(self) -> anyhow::Result<()> {
        let objective = self.objective.as_deref().map(stagefit::objective).transpose();
        let objective = objective.context("cannot read --objective")?;
        let table = self.input.read()?;
        let score = stagefit::score(&table, &self.observed, &self.predicted)
            .weights(self.weights.as_deref());
        output::print(&score.metrics(self.metrics).objective(objective).run()?, self.json)
    }
}
