//! The stages of a search, and how many starts run them.

use std::str::FromStr;
use std::time::Duration;

use anyhow::ensure;
use clap::Args;
use search::{Metric, Objective, Optimizer, Plan, Stage};

use super::budget::duration;

/// The value of `--stages`.
#[derive(Debug, Clone)]
pub struct Stages {
    /// The list as typed.
    pub name: String,
    /// Empty for the default plan.
    goals: Vec<Objective>,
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
        let goals = goals.map(formula::objective).collect::<Result<Vec<_>, _>>()?;
        ensure!(goals.len() <= MAX_STAGES, "the limit is {MAX_STAGES} stages");
        Ok(Self { name, goals })
    }
}

/// The flags that shape a list of stages.
#[derive(Debug, Args)]
pub struct PlanFlags {
    /// random-descent, cma-es, least-squares, basin-hopping, redraw or trimming [default with
    /// --stages: random-descent]
    #[arg(long, value_name = "NAME")]
    optimizer: Option<Optimizer>,

    /// Seeded starts that run the first stage [default with --stages: 32]
    #[arg(long, value_name = "N")]
    starts: Option<usize>,

    /// The best starts that go on to later stages [default with --stages: 4]
    #[arg(long, value_name = "K")]
    pub keep: Option<usize>,

    /// The most time for each start in the first stage, such as 2s
    #[arg(long, value_name = "TIME", value_parser = duration)]
    scout_time: Option<Duration>,
}

impl PlanFlags {
    /// The plan for a list of stages, or `None` for `default`.
    pub fn staged(&self, stages: &Stages) -> Option<Plan> {
        let optimizer = self.optimizer.unwrap_or(Optimizer::RandomDescent);
        let plan = || self.shape(Plan::staged(stages.goals.iter().cloned(), optimizer));
        (!stages.goals.is_empty()).then(plan)
    }

    /// The plan that these flags ask for with no list of stages, or `None` if none is given.
    pub fn alone(&self, objective: Option<&Objective>) -> Option<Plan> {
        if !self.is_given() {
            return None;
        }
        Some(self.shape(match (self.optimizer, objective) {
            (Some(optimizer), Some(goal)) => Plan::staged([goal.clone(), goal.clone()], optimizer),
            (optimizer, _) => Plan::new([
                Stage::new(Metric::Rmse, optimizer.unwrap_or(Optimizer::Redraw)).starts(32),
                Stage::new(Metric::Rmse, Optimizer::LeastSquares).starts(4),
            ]),
        }))
    }

    /// Whether any of these flags was typed.
    pub fn is_given(&self) -> bool {
        self.optimizer.is_some() || self.starts.or(self.keep).is_some() || self.scout_time.is_some()
    }

    fn shape(&self, mut plan: Plan) -> Plan {
        if let Some(starts) = self.starts {
            plan = plan.starts(starts);
        }
        if let Some(keep) = self.keep {
            plan = plan.keep(keep);
        }
        if let Some(time) = self.scout_time {
            plan = plan.scout_time(time);
        }
        plan
    }
}
