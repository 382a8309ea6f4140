//! The formula crate, and the fits that it makes with the search crate.

mod canonical;
mod edge_cases;
mod functions;
mod fuzzed;
mod honesty;
mod invented;
mod language;
mod limits;
mod long;
mod nist;
mod notation;
mod planted;
mod staged;

use formula::{Formula, FormulaModel};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use search::{Fit, Parameter};

fn data(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn bounded(
    text: &str,
    x: &[f64],
    y: &[f64],
    parameters: impl IntoIterator<Item = Parameter>,
) -> FormulaModel {
    let formula = Formula::parse(text).unwrap();
    parameters
        .into_iter()
        .fold(formula.bind().column("x", x).column("y", y), |bound, p| bound.parameter(p))
        .build()
        .unwrap()
}

fn model(text: &str, x: &[f64], y: &[f64]) -> FormulaModel {
    bounded(text, x, y, [])
}

fn fit(text: &str, x: &[f64], y: &[f64]) -> Fit {
    model(text, x, y).search().run().unwrap()
}

fn value(fit: &Fit, name: &str) -> f64 {
    fit.parameter(name).unwrap().value
}

fn steps(first: f64, step: f64, rows: u32) -> Vec<f64> {
    (0..rows).map(|row| first + step * f64::from(row)).collect()
}

/// `curve` at each `x`, plus Gaussian noise.
fn noisy(x: &[f64], noise: f64, seed: u64, curve: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    x.iter().map(|&x| curve(x) + noise * rng.sample::<f64, _>(StandardNormal)).collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
