//! Choices among formulas, one of which made the data.

use std::f64::consts::TAU;

use anyhow::Result;
use stagefit::Table;

use super::{Colour, Dice, bell, even};

const DECAYS: [&str; 2] = ["a*exp(-k*x)", "a*exp(-k*x) + b*exp(-l*x)"];

/// A name, and what draws one choice with noise of a colour.
pub type Kind = (&'static str, fn(&mut Dice, Colour) -> Choice);

/// Formulas in `x`, and data from one of them.
pub struct Choice {
    formulas: Vec<String>,
    /// The values of `{k}`, if the formulas have it.
    grid: Option<std::ops::RangeInclusive<u32>>,
    truth: String,
    x: Vec<f64>,
    y: Vec<f64>,
}

/// The kinds that the folds were designed on.
pub const TUNED: [Kind; 4] = [
    ("two decays", |dice, colour| {
        let truth = |x: f64| 10.0 * (-3.0 * x).exp() + 3.0 * (-0.2 * x).exp();
        Choice::among(&DECAYS, 1, (even(0.0, 20.0, 60), 0.05), truth, dice, colour)
    }),
    ("one decay", |dice, colour| {
        let rate = dice.uniform(0.1, 1.0);
        let truth = |x: f64| 10.0 * (-rate * x).exp();
        Choice::among(&DECAYS, 0, (even(0.0, 20.0, 60), 0.05), truth, dice, colour)
    }),
    ("1 to 4 sinusoids", sinusoids),
    ("a decay or its rivals", |dice, colour| {
        let formulas = ["a*exp(-k*x) + c", "a/(1 + k*x) + c", "a + b*x + c*x^2"];
        let truth = |x: f64| 3.0 * (-0.5 * x).exp() + 1.0;
        Choice::among(&formulas, 0, (even(0.0, 10.0, 40), 0.08), truth, dice, colour)
    }),
];

/// Kinds that were set aside until the tuning was over.
pub const ASIDE: [Kind; 3] = [
    ("two decays, varied", |dice, colour| {
        let (rows, fast) = (dice.uniform(20.0, 200.0) as usize, dice.uniform(1.0, 4.0));
        let truth = |x: f64| 6.0 * (-fast * x).exp() + 4.0 * (-0.15 * x).exp();
        Choice::among(&DECAYS, 1, (even(0.0, 15.0, rows), 0.1), truth, dice, colour)
    }),
    ("a cubic among polynomials", |dice, colour| {
        let formulas = [
            "a + b*x",
            "a + b*x + c*x^2",
            "a + b*x + c*x^2 + d*x^3",
            "a + b*x + c*x^2 + d*x^3 + f*x^4",
            "a + b*x + c*x^2 + d*x^3 + f*x^4 + g*x^5",
        ];
        let (x, truth) = (dice.scattered(-1.0, 1.0, 50), |x: f64| x * x * (1.0 + 1.5 * x));
        Choice::among(&formulas, 2, (x, 0.1), truth, dice, colour)
    }),
    ("a rise at the end", |dice, colour| {
        let formulas = ["a + b*x", "a + b*x + c*exp(k*(x - 10))"];
        let truth = |x: f64| 0.3 * x + 2.0 * bell(x.min(10.0), 11.0, 1.2);
        Choice::among(&formulas, 1, (even(0.0, 10.0, 80), 0.1), truth, dice, colour)
    }),
];

/// Sinusoids that the record is long enough to tell apart.
fn sinusoids(dice: &mut Dice, colour: Colour) -> Choice {
    let (rows, count) = (dice.uniform(150.0, 600.0).floor(), dice.uniform(1.0, 5.0) as usize);
    let mut waves: Vec<[f64; 3]> = Vec::new();
    while waves.len() < count {
        let cycles = dice.uniform(3f64.ln(), (rows / 4.0).ln()).exp();
        if waves.iter().all(|[other, ..]| (other - cycles).abs() > 2.0) {
            waves.push([cycles, dice.uniform(0.6, 1.5), dice.uniform(0.0, TAU)]);
        }
    }
    let truth = |x: f64| {
        waves
            .iter()
            .map(|[cycles, size, phase]| size * (TAU * cycles * x / rows + phase).sin())
            .sum()
    };
    let design = (even(0.0, rows - 1.0, rows as usize), dice.uniform(0.2, 0.8));
    Choice {
        grid: Some(0..=6),
        truth: format!("c + sines(x, {count})"),
        ..Choice::among(&["c + sines(x, {k})"], 0, design, truth, dice, colour)
    }
}

impl Choice {
    fn among(
        formulas: &[&str],
        right: usize,
        (x, deviation): (Vec<f64>, f64),
        truth: impl Fn(f64) -> f64,
        dice: &mut Dice,
        colour: Colour,
    ) -> Self {
        let y =
            x.iter().zip(colour.draw(&x, dice)).map(|(&x, e)| truth(x) + deviation * e).collect();
        let formulas = Vec::from_iter(formulas.iter().map(|&formula| formula.to_owned()));
        Self { truth: formulas[right].clone(), formulas, grid: None, x, y }
    }

    /// Whether `select` picks the formula that made the data.
    pub fn is_made_rightly(&self, seed: u64) -> Result<bool> {
        let table = Table::from_columns([("x", self.x.clone()), ("y", self.y.clone())])?;
        let job = stagefit::select(&table, &self.formulas).seed(seed).threads(1);
        let job = self.grid.iter().fold(job, |job, values| job.grid("k", values.clone()));
        Ok(job.run()?.best.model == self.truth)
    }
}
