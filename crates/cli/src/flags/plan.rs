//! The stages of a search, and how many starts run them.

use std::str::FromStr;
use std::time::Duration;

use anyhow::ensure;
use clap::Args;
use stagefit::{Objective, Optimizer, Staging};

use super::search::duration;

/// The value of `--stages`.
#[derive(Debug, Clone)]
pub struct Stages {
    /// The list as typed.
    pub name: String,
    /// Empty for the default plan.
    pub goals: Vec<Objective>,
}

impl FromStr for Stages {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        const MAX_STAGES: usize = 20;
        let name = text.trim().to_owned();
        if name.eq_ignore_ascii_case("default") {
            return Ok(Self { name, goals: Vec::new() });
        }
        let mut depth = 0;
        let goals = text.split(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ',' && depth == 0
        });
        let goals = goals.map(stagefit::formula::objective).collect::<Result<Vec<_>, _>>()?;
        ensure!(goals.len() <= MAX_STAGES, "the limit is {MAX_STAGES} stages");
        Ok(Self { name, goals })
    }
}

/// The flags that shape a list of stages.
#[derive(Debug, Args)]
pub struct PlanFlags {
    /// random-descent, cma-es, least-squares, basin-hopping, redraw, trimming or newton [default with
    /// --stages: random-descent]
    #[arg(long, value_name = "NAME")]
    optimizer: Option<Optimizer>,

    /// Seeded starts that run the first stage [default with --stages: 32]
    #[arg(long, value_name = "N")]
    starts: Option<usize>,

    /// The best starts that go on to later stages [default with --stages: 4]
    #[arg(long, value_name = "K")]
    keep: Option<usize>,

    /// The most time for each start in the first stage, such as 2s
    #[arg(long, value_name = "TIME", value_parser = duration)]
    scout_time: Option<Duration>,
}

impl PlanFlags {
    pub fn staging(&self) -> Staging {
        let Self { optimizer, starts, keep, scout_time } = *self;
        Staging { optimizer, starts, keep, scout_time, unchecked: false }
    }
}
