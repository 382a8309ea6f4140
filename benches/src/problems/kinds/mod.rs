//! Kinds of planted problem on which independent searches tend to agree on a wrong fit.
//!
//! Each kind draws its rows and its truth from a seed. A fit is right if its sum of squares is at
//! most that of the truth plus ten noise variances.

mod aside;
pub mod choices;
mod colours;
pub mod coverage;
pub mod findings;
mod known;
mod varied;

use std::time::Instant;

use anyhow::Result;
pub use aside::ASIDE;
pub use colours::Colour;
pub use known::KNOWN;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use stagefit::{Fit, Table};
pub use varied::VARIED;

/// The noise variances by which a right fit's sum of squares may exceed the truth's.
const SLACK: f64 = 10.0;

/// A name, and what draws one problem.
pub type Kind = (&'static str, fn(&mut Dice) -> Planted);

/// Seeded random numbers.
pub struct Dice(Xoshiro256PlusPlus);

/// One problem: a formula in `x`, and data made from it in plain Rust.
pub struct Planted {
    /// What is fitted.
    pub formula: String,
    /// The input.
    pub x: Vec<f64>,
    /// The observations.
    pub y: Vec<f64>,
    /// The most that a right fit's sum of squares can be.
    pub limit: f64,
}

/// How a default fit went.
pub struct Trial {
    /// Whether its sum of squares is within the limit.
    pub is_right: bool,
    /// The time from the formula's text to the report, on one thread.
    pub seconds: f64,
    /// The report.
    pub fit: Fit,
}

impl Dice {
    /// The numbers of this seed.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    fn uniform(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    fn normal(&mut self, deviation: f64) -> f64 {
        deviation * self.0.sample::<f64, _>(StandardNormal)
    }

    /// `count` times at random, ascending.
    fn scattered(&mut self, low: f64, high: f64, count: usize) -> Vec<f64> {
        let mut times = Vec::from_iter((0..count).map(|_| self.uniform(low, high)));
        times.sort_by(f64::total_cmp);
        times
    }

    /// `count` different whole numbers below `among`, ascending, each moved by `jitter`.
    fn some_of(&mut self, among: usize, count: usize, jitter: fn(&mut Self) -> f64) -> Vec<f64> {
        let mut chosen = rand::seq::index::sample(&mut self.0, among, count).into_vec();
        chosen.sort_unstable();
        chosen.into_iter().map(|whole| whole as f64 + jitter(self)).collect()
    }

    /// The `truth` at each `x`, plus normal noise of this `deviation`.
    fn plant(
        &mut self,
        formula: impl Into<String>,
        x: Vec<f64>,
        deviation: f64,
        truth: impl Fn(f64) -> f64,
    ) -> Planted {
        let noise = Vec::from_iter(x.iter().map(|_| self.normal(deviation)));
        let y = x.iter().zip(&noise).map(|(&x, noise)| truth(x) + noise).collect();
        let limit = noise.iter().map(|e| e * e).sum::<f64>() + SLACK * deviation * deviation;
        Planted { formula: formula.into(), x, y, limit }
    }
}

/// `count` even values from `first` to `last`.
fn even(first: f64, last: f64, count: usize) -> Vec<f64> {
    (0..count).map(|row| first + (last - first) * row as f64 / (count - 1) as f64).collect()
}

/// `exp(-((x - centre)/width)^2)`.
fn bell(x: f64, centre: f64, width: f64) -> f64 {
    (-((x - centre) / width).powi(2)).exp()
}

impl Planted {
    /// Fits the formula with default settings, and marks the fit by its own predictions.
    pub fn attempt(&self, seed: u64) -> Result<Trial> {
        let table = Table::from_columns([("x", self.x.clone()), ("y", self.y.clone())])?;
        let began = Instant::now();
        let fit = stagefit::fit(&table, &self.formula).seed(seed).threads(1).run()?;
        let seconds = began.elapsed().as_secs_f64();
        let squares = super::plain_mse(&fit.predict(&table)?.values, &self.y) * self.y.len() as f64;
        Ok(Trial { is_right: squares <= self.limit, seconds, fit })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These seeds are not those of the benchmark.
    fn assert_right(kinds: &[Kind], seeds: std::ops::Range<u64>) {
        for ((name, draw), seed) in
            kinds.iter().flat_map(|kind| seeds.clone().map(move |s| (kind, s)))
        {
            let Trial { is_right, fit, .. } = draw(&mut Dice::new(seed)).attempt(seed).unwrap();
            assert!(is_right && fit.warnings.is_empty(), "{name}, seed {seed}:\n{fit}");
        }
    }

    #[test]
    fn the_known_kinds_are_fitted_rightly_and_without_doubt() {
        assert_right(&KNOWN, 100..103);
    }

    #[test]
    fn so_are_their_variations() {
        assert_right(&VARIED, 100..101);
    }
}
