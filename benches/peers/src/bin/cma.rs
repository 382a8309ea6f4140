//! The CMA-ES of `fcmaes-core`, with IPOP restarts, on a sum of sinusoids written as a plain loop.
//! It reads and prints the same JSON as `python/optimizers.py`.

use std::f64::consts::TAU;
use std::time::Instant;

use fcmaes_core::{Cmaes, CmaesParams, Fitness, Rng};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Job {
    inputs: [Vec<f64>; 1],
    observed: Vec<f64>,
    bounds: Vec<(f64, f64)>,
    best: Vec<f64>,
    best_mse: f64,
    target_mse: f64,
    seeds: usize,
    seconds: f64,
}

#[derive(Serialize)]
struct Run {
    reached: bool,
    seconds: f64,
    evaluations: u64,
}

fn main() -> serde_json::Result<()> {
    let job: Job = serde_json::from_reader(std::io::stdin().lock())?;
    assert!((job.mse(&job.best) / job.best_mse - 1.0).abs() < 1e-6, "the model is wrong");
    let mut runs: Vec<Run> = Vec::new();
    while runs.len() < job.seeds && 2 * runs.iter().filter(|run| !run.reached).count() <= job.seeds
    {
        runs.push(job.race(runs.len() as u64));
    }
    serde_json::to_writer(std::io::stdout(), &runs)
}

impl Job {
    fn mse(&self, values: &[f64]) -> f64 {
        let ([x], terms) = (&self.inputs, values.len() / 3);
        let centre = (x[0] + x[x.len() - 1]) / 2.0;
        let mut errors = Vec::from_iter(self.observed.iter().map(|y| values[0] - y));
        for term in 1..=terms {
            let [amplitude, frequency, phase] = [0, 1, 2].map(|group| values[group * terms + term]);
            for (error, x) in errors.iter_mut().zip(x) {
                *error += amplitude * (TAU * frequency * (x - centre) + phase).sin();
            }
        }
        errors.iter().map(|error| error * error).sum::<f64>() / x.len() as f64
    }

    /// Searches the box, scaled to 0..1.
    fn race(&self, seed: u64) -> Run {
        let (began, mut rng, size) = (Instant::now(), Rng::new(seed), self.bounds.len());
        let (mut popsize, mut evaluations) = (4 + (3.0 * (size as f64).ln()) as i32, 0);
        loop {
            let (space, start) = (Fitness::new(size, 1, vec![], vec![]), rng.uniform_vec(size));
            let settings = CmaesParams {
                popsize,
                seed: seed << 32 | popsize as u64,
                max_evaluations: u64::from(u32::MAX),
                ..Default::default()
            };
            let mut strategy = Cmaes::new(space, &start, &[0.25], &settings);
            while strategy.stop() == 0 {
                let mut costs = Vec::new();
                for point in strategy.ask() {
                    let scaled = point.into_iter().map(reflect).zip(&self.bounds);
                    let values = scaled.map(|(share, (low, high))| low + (high - low) * share);
                    let mse = self.mse(&Vec::from_iter(values));
                    evaluations += 1;
                    let (reached, seconds) =
                        (mse <= self.target_mse, began.elapsed().as_secs_f64());
                    if reached || seconds >= self.seconds {
                        return Run { reached, seconds, evaluations };
                    }
                    costs.push(mse);
                }
                strategy.tell(&costs);
            }
            popsize *= 2;
        }
    }
}

/// Folds `x` into 0..1. The crate's own bounds clamp, and it does much worse with them here.
fn reflect(x: f64) -> f64 {
    1.0 - (x.rem_euclid(2.0) - 1.0).abs()
}
