//! Races our default plan and other optimizers to a problem's target, over several seeds.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use search::{Metric, Model, Search};
use serde::Deserialize;
use serde_json::json;

use crate::problems::Problem;
use crate::{Flags, duration, peers};

/// The time that any optimizer gets for one seed, unless the command line says otherwise.
const SECONDS: f64 = 10.0;

/// The flags of a suite that holds contests.
#[derive(Clone, Debug, clap::Args)]
pub struct Rules {
    /// The flags of every suite.
    #[command(flatten)]
    pub flags: Flags,

    /// Run only the problems whose names contain this.
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,

    /// Give stagefit this many seeds, instead of each part's own number.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,

    /// Give each peer at most this many seeds, instead of each part's own number.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    peer_seeds: Option<u64>,

    /// Stop a peer's timed run after this long.
    #[arg(long, value_name = "SECONDS", default_value_t = SECONDS)]
    peer_seconds: f64,

    /// Stop any run that is judged on evaluations after this many.
    #[arg(long, value_name = "N", default_value_t = 60_000)]
    pub budget: u64,
}

/// What a contest is judged on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    /// Wall-clock time.
    Seconds,
    /// Runs of the model.
    Evaluations,
}

/// Another library's optimizer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peer {
    /// Its name in tables.
    pub name: &'static str,
    key: &'static str,
}

#[allow(missing_docs)]
impl Peer {
    pub const LEAST_SQUARES: Self = Self { name: "SciPy multi-start", key: "least_squares" };
    pub const ANNEALING: Self = Self { name: "SciPy annealing", key: "dual_annealing" };
    pub const EVOLUTION: Self = Self { name: "SciPy evolution", key: "differential_evolution" };
    pub const PYCMA: Self = Self { name: "pycma", key: "pycma" };
    pub const RUST_CMA: Self = Self { name: "fcmaes-core CMA-ES", key: "cma" };
    pub const MARQUARDT: Self = Self { name: "SciPy LM, exact Jacobian", key: "marquardt" };
    pub const PREWHITENING: Self = Self { name: "NumPy prewhitening", key: "prewhitening" };

    /// The optimizers of SciPy and pycma that need nothing but a model and a box.
    pub const GENERAL: [Self; 4] =
        [Self::LEAST_SQUARES, Self::ANNEALING, Self::PYCMA, Self::EVOLUTION];
}

/// One optimizer's runs on one problem.
#[derive(Clone, Debug)]
pub struct Runs {
    cost: Cost,
    /// What each seed spent to reach the target, if it did.
    spent: Vec<Option<f64>>,
    /// What a miss counts as: a peer's limit, or infinity for us.
    miss: f64,
}

/// The peers' runs on one problem. It is empty without `--peers`.
#[derive(Clone, Debug)]
pub struct Field(pub Vec<Runs>);

#[derive(Deserialize)]
struct Reply {
    reached: bool,
    seconds: f64,
    evaluations: f64,
}

impl Rules {
    /// Whether `--only` lets this problem run.
    pub fn includes(&self, name: &str) -> bool {
        name.contains(&self.only)
    }

    /// Reads those of the named problems that are to run.
    pub fn problems(&self, names: &[&str]) -> Result<Vec<Problem>> {
        let names = names.iter().filter(|name| self.includes(name));
        names.map(|name| Problem::read(&self.flags, name)).collect()
    }

    /// How many seeds stagefit gets in a part that asks for `usual`.
    pub fn seeds(&self, usual: u64) -> u64 {
        self.seeds.unwrap_or(usual)
    }

    /// Times the default plan from the formula's text to the target, on one thread.
    pub fn time_formula(&self, problem: &Problem, seeds: u64) -> Result<Runs> {
        let run = |seed| {
            let began = Instant::now();
            let model = problem.model()?;
            let search = model.search().time(Duration::from_secs_f64(SECONDS));
            let minimum = aim(search, problem, seed).solve()?;
            let seconds = began.elapsed().as_secs_f64();
            Ok(confirm(problem, &model, &minimum)?.then_some(seconds))
        };
        let spent = (0..self.seeds(seeds)).map(run).collect::<Result<_>>()?;
        Ok(Runs { cost: Cost::Seconds, spent, miss: f64::INFINITY })
    }

    /// Counts the default plan's evaluations to the target, with the model as an opaque closure.
    pub fn count_closure(&self, problem: &Problem, looseness: f64, seeds: u64) -> Result<Runs> {
        problem.with_closure(looseness, |model| {
            let run = |seed| {
                let search = Search::new(model, &problem.observed).evaluations(self.budget);
                let minimum = aim(search, problem, seed).solve()?;
                Ok(confirm(problem, model, &minimum)?.then_some(minimum.account.evaluations as f64))
            };
            let spent = (0..self.seeds(seeds)).map(run).collect::<Result<_>>()?;
            Ok(Runs { cost: Cost::Evaluations, spent, miss: f64::INFINITY })
        })
    }

    /// Runs `entrants` in turn. Only the best median matters, so a run is cut off at twice the best
    /// so far, and a peer leaves once it has missed on more than half of its seeds.
    pub fn race(
        &self,
        problem: &Problem,
        entrants: &[Peer],
        cost: Cost,
        seeds: u64,
    ) -> Result<Field> {
        let mut field = Field(Vec::new());
        for peer in entrants.iter().filter(|_| self.flags.peers) {
            eprintln!("{}: {}", problem.name, peer.name);
            let (limit, key) = match cost {
                Cost::Seconds => (self.peer_seconds, "seconds"),
                Cost::Evaluations => (self.budget as f64, "evaluations"),
            };
            let miss = field.best().map_or(limit, |best| limit.min(2.0 * best.median()));
            let mut job = problem.for_peer();
            job["optimizer"] = json!(peer.key);
            job["seeds"] = json!(self.peer_seeds.unwrap_or(seeds));
            job[key] = json!(miss);
            let replies: Vec<Reply> = match *peer {
                Peer::RUST_CMA => peers::rust(peer.key, &job)?,
                _ => peers::python("optimizers.py", &job)?,
            };
            let spent = replies.iter().map(|reply| {
                let spent = if cost == Cost::Seconds { reply.seconds } else { reply.evaluations };
                reply.reached.then_some(spent)
            });
            field.0.push(Runs { cost, spent: spent.collect(), miss });
        }
        Ok(field)
    }
}

fn aim<'a>(search: Search<'a>, problem: &Problem, seed: u64) -> Search<'a> {
    search.seed(seed).threads(1).target(Metric::Mse, problem.target_mse)
}

/// Whether the search reached the target. It is an error if it claims so falsely.
fn confirm(problem: &Problem, model: &dyn Model, minimum: &search::Minimum) -> Result<bool> {
    let (mse, claimed) = (problem.mse(model, &minimum.values)?, minimum.account.reached_target);
    let is_true = !claimed || mse <= problem.target_mse * (1.0 + 1e-9);
    ensure!(is_true, "{}: the search claimed its target at an MSE of {mse}", problem.name);
    Ok(claimed)
}

impl Runs {
    /// The median cost. A peer's miss counts as its limit, and ours as endless.
    pub fn median(&self) -> f64 {
        median(self.spent.iter().map(|spent| spent.unwrap_or(self.miss)))
    }

    /// The share of the seeds that reached the target.
    pub fn share(&self) -> f64 {
        self.reached() as f64 / self.spent.len() as f64
    }

    /// Whether misses make the median a lower bound.
    pub fn is_lower_bound(&self) -> bool {
        2 * self.reached() <= self.spent.len()
    }

    fn reached(&self) -> usize {
        self.spent.iter().flatten().count()
    }
}

/// The median, and how many of the seeds reached the target.
impl std::fmt::Display for Runs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (median, bound) = (self.median(), if self.is_lower_bound() { "> " } else { "" });
        match self.cost {
            _ if median.is_infinite() => write!(f, "not reached")?,
            Cost::Seconds => write!(f, "{bound}{}", duration(median))?,
            Cost::Evaluations => write!(f, "{bound}{median:.0}")?,
        }
        write!(f, " ({}/{})", self.reached(), self.spent.len())
    }
}

impl Field {
    /// The runs with the least median.
    pub fn best(&self) -> Option<&Runs> {
        self.0.iter().min_by(|a, b| a.median().total_cmp(&b.median()))
    }

    /// How many times less `ours` cost than the best peer's runs.
    pub fn lead(&self, ours: &Runs) -> Option<f64> {
        Some(self.best()?.median() / ours.median())
    }

    /// A table's cells: our lead, and then each peer's runs.
    pub fn cells(&self, ours: &Runs) -> Vec<String> {
        let bound = if self.best().is_some_and(Runs::is_lower_bound) { "> " } else { "" };
        let lead = self.lead(ours).map(|lead| match lead {
            0.0 => "none".into(),
            10.0.. => format!("{bound}{lead:.0}×"),
            _ => format!("{bound}{lead:.1}×"),
        });
        lead.into_iter().chain(self.0.iter().map(Runs::to_string)).collect()
    }
}

/// A table's headings: `ours`, and then those for [`Field::cells`] if the peers are to run.
pub fn headings<'a>(ours: &[&'a str], entrants: &[Peer], flags: &Flags) -> Vec<&'a str> {
    let peers = ["Lead"].into_iter().chain(entrants.iter().map(|peer| peer.name));
    ours.iter().copied().chain(peers.filter(|_| flags.peers)).collect()
}

/// The median of at least one value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// The geometric mean, which is NaN for no values.
pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
