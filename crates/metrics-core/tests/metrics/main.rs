//! The metrics against outside truth, and the backends against each other.

mod accuracy;
mod api;
mod backends;
mod edge_cases;
mod exact;
mod products;

use metrics_core::{Backend, Error, Float, MetricSet, Pairs, Scores, Target};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// `len` seeded values between −1 and 1.
fn noise(seed: u64, len: usize) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn narrowed(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

fn pairs<'a, T: Float>(x: &'a [T], y: &'a [T], weights: Option<&'a [T]>) -> Pairs<'a, T> {
    weights.into_iter().fold(Pairs::new(x, y), Pairs::weights)
}

fn target<T: Float>(y: &[T], weights: Option<&[T]>) -> Result<Target<T>, Error> {
    weights.map_or_else(|| Target::new(y), |weights| Target::weighted(y, weights))
}

/// The scores from one call and from a prepared target, on every backend, each with a label.
fn every_way<T: Float>(
    x: &[T],
    y: &[T],
    weights: Option<&[T]>,
    metrics: MetricSet,
) -> Vec<(String, Result<Scores, Error>)> {
    let target = target(y, weights);
    let ways = |backend: Backend| {
        let prepared = target.clone().and_then(|target| target.backend(backend).scores(x, metrics));
        [
            (format!("pairs on {backend}"), pairs(x, y, weights).backend(backend).scores(metrics)),
            (format!("target on {backend}"), prepared),
        ]
    };
    Backend::available().into_iter().flat_map(ways).collect()
}
