//! `stagefit compare`: which list of stages reaches a target soonest.

use clap::{Args, value_parser};
use stagefit::Metric;

use crate::flags::{ModelText, PlanFlags, SearchFlags, Stages, assignment, constant};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  stagefit compare nino34.csv --model 'c + sines(x, 3)' --stages rmse --stages emc,cc
  stagefit compare plant.csv --model 'PE ~ c + net(3, AT, V)' --stages default --stages composite \\
      --optimizer cma-es --target rmse=4.6 --seeds 20 --plot compare.svg

Every list of stages gets the same optimizer, starts, seeds and limits. `default` is the default
plan, which chooses its own optimizers and starts.";

/// Measure which list of stages reaches a target soonest, over many seeds
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// The formula, such as 'y ~ a*exp(-k*x) + c', or @FILE to read it from a file
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    model: ModelText,

    /// A list of objectives such as emc,cc, or `default`; give one for each plan
    #[arg(long, value_name = "LIST", required = true, allow_hyphen_values = true)]
    stages: Vec<Stages>,

    /// Run each plan with this many seeds
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u16).range(1..=10_000))]
    seeds: u16,

    /// What every run must reach, such as rmse=0.5 [default: a CC that explains 95% as much
    /// variance as the default plan's fit]
    #[arg(long, value_name = "METRIC=VALUE", value_parser = target)]
    target: Option<(Metric, f64)>,

    #[command(flatten)]
    plan: PlanFlags,

    #[command(flatten)]
    search: SearchFlags,
}

impl Compare {
    pub fn run(self) -> anyhow::Result<()> {
        let files = self.search.files(self.model.path(), None, None)?;
        let formula = self.model.checked()?;
        let table = self.search.table(std::slice::from_ref(&formula), &[])?;
        let job = stagefit::compare(&table, formula)
            .staging(self.plan.staging())
            .seeds(self.seeds.into())
            .target(self.target);
        let job =
            self.stages.into_iter().fold(job, |job, stages| job.stages(stages.name, stages.goals));
        let comparison = self.search.run(job, |job| job.run())?;
        files.write(None, || comparison.plot()).and(output::print(&comparison, self.search.json))
    }
}

fn target(text: &str) -> anyhow::Result<(Metric, f64)> {
    let (metric, value) = assignment(text, "METRIC=VALUE, such as cc=0.9")?;
    Ok((metric.trim_end_matches(['<', '>', ' ']).parse()?, constant(value)?))
}
