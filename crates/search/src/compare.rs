//! Measures which plan reaches a target soonest, over many seeds.

use std::fmt;

use metrics_core::Metric;
use serde::{Serialize, Serializer};

use crate::error::Error;
use crate::plan::Plan;
use crate::search::Search;
use crate::stop::Stop;

/// Runs several plans on one problem, over the same seeds and to the same target.
///
/// ```
/// use search::{Compare, Metric, Optimizer, Parameter, Plan, Search};
///
/// let observed: Vec<f64> = (0..50).map(|i| 2.0 * (0.3 * f64::from(i)).sin()).collect();
/// let model = search::from_fn([Parameter::new("a", 0.0..=9.0), Parameter::new("w", 0.1..=1.0)], |p, out| {
///     out.iter_mut().zip(0..).for_each(|(out, i)| *out = p[0] * (p[1] * f64::from(i)).sin());
/// });
/// let comparison = Compare::new(Search::new(&model, &observed).evaluations(20_000))
///     .plan("mse", Plan::staged([Metric::Mse], Optimizer::RandomDescent))
///     .plan("emc, cc", Plan::emc_then_cc())
///     .target(Metric::Cc, 0.999)
///     .run()?;
/// assert!(comparison.plans.iter().all(|plan| plan.reached() > 0.5));
/// # Ok::<(), search::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compare<'a> {
    search: Search<'a>,
    plans: Vec<(String, Option<Plan>)>,
    seeds: u64,
    target: Option<(Metric, f64)>,
}

/// The result of a [`Compare`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The metric and value that every run had to reach.
    #[serde(serialize_with = "named_target")]
    pub target: (Metric, f64),
    /// Each plan's runs, in the order given.
    pub plans: Vec<PlanRuns>,
}

/// One plan's runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlanRuns {
    /// The name that the plan was given.
    pub name: String,
    /// One run per seed. A cancelled comparison has fewer.
    pub runs: Vec<Run>,
}

/// One seed's run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// Whether it reached the target before its plan or budget ended.
    pub reached: bool,
    /// Evaluations until then.
    pub evaluations: u64,
    /// Time until then.
    pub seconds: f64,
}

/// The lower quartile, median and upper quartile of what it took to reach the target. A run that
/// missed counts as endless, and a quartile that falls among such runs is `None`.
pub type Quartiles = [Option<f64>; 3];

impl<'a> Compare<'a> {
    /// Compares plans with the model, data, budgets and first seed of `search`.
    pub fn new(search: Search<'a>) -> Self {
        Self { search, plans: Vec::new(), seeds: 10, target: None }
    }

    /// Adds a plan. To compare goals, give every plan the same optimizer.
    pub fn plan(mut self, name: impl Into<String>, plan: Plan) -> Self {
        self.plans.push((name.into(), Some(plan)));
        self
    }

    /// Adds the default plan.
    pub fn default_plan(mut self, name: impl Into<String>) -> Self {
        self.plans.push((name.into(), None));
        self
    }

    /// Runs each plan with this many seeds. The default is 10.
    pub fn seeds(self, seeds: u64) -> Self {
        Self { seeds, ..self }
    }

    /// Sets the target. The default is a CC that explains 95% as much of the variance as the default
    /// plan's fit does. CC is fair to every goal, since it asks none to have restored the scale.
    pub fn target(self, metric: Metric, value: f64) -> Self {
        Self { target: Some((metric, value)), ..self }
    }

    /// Runs every plan with every seed, one run at a time so that their times are comparable.
    pub fn run(&self) -> Result<Comparison, Error> {
        if self.plans.is_empty() || self.seeds == 0 {
            return Err(Error::Plan("a comparison needs at least one plan and one seed".into()));
        }
        let base = self.search.with_observed(self.search.data.observed);
        let target = match self.target {
            Some(target) => target,
            None => (
                Metric::Cc,
                0.95f64.sqrt()
                    * base
                        .with_plan(None)
                        .run()?
                        .train
                        .get(Metric::Cc)
                        .map_err(metrics_core::Error::from)?,
            ),
        };
        let mut plans = Vec::from_iter(
            self.plans.iter().map(|(name, _)| PlanRuns { name: name.clone(), runs: Vec::new() }),
        );
        'seeds: for seed in 0..self.seeds {
            for ((_, plan), PlanRuns { runs, .. }) in self.plans.iter().zip(&mut plans) {
                let search = base
                    .with_plan(plan.clone().map(|plan| plan.checked(false)))
                    .seed(base.seed.wrapping_add(seed))
                    .target(target.0, target.1);
                let account = search.solve()?.account;
                if account.interruption() == Some(Stop::Cancelled) {
                    break 'seeds;
                }
                runs.push(Run {
                    reached: account.reached_target,
                    evaluations: account.evaluations,
                    seconds: account.seconds,
                });
            }
        }
        Ok(Comparison { target, plans })
    }
}

fn named_target<S: Serializer>((metric, value): &(Metric, f64), out: S) -> Result<S::Ok, S::Error> {
    (metric.name(), value).serialize(out)
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Runs that reached {} = {}", self.target.0, self.target.1)?;
        self.plans
            .iter()
            .try_for_each(|plan| writeln!(f, "{}: {:.0}%", plan.name, 100.0 * plan.reached()))
    }
}

impl PlanRuns {
    /// The share of the runs that reached the target.
    pub fn reached(&self) -> f64 {
        self.runs.iter().filter(|run| run.reached).count() as f64 / self.runs.len().max(1) as f64
    }

    /// Evaluations to the target.
    pub fn evaluations(&self) -> Quartiles {
        self.quartiles(|run| run.evaluations as f64)
    }

    /// Seconds to the target.
    pub fn seconds(&self) -> Quartiles {
        self.quartiles(|run| run.seconds)
    }

    fn quartiles(&self, cost: fn(&Run) -> f64) -> Quartiles {
        let mut costs = Vec::from_iter(self.runs.iter().filter(|run| run.reached).map(cost));
        costs.sort_by(f64::total_cmp);
        [0.25, 0.5, 0.75].map(|share| {
            let place = share * self.runs.len().saturating_sub(1) as f64;
            let (below, above) =
                (costs.get(place.floor() as usize)?, costs.get(place.ceil() as usize)?);
            Some(below + place.fract() * (above - below))
        })
    }
}
