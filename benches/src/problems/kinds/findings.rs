//! Waves, peaks and steps fitted to noise, with and without a real one planted in it.

use std::f64::consts::{LN_2, TAU};

use anyhow::Result;
use stagefit::{Fit, Table};

use super::{Colour, Dice, even};

/// The true standard errors in the size of a planted term.
const STRENGTH: f64 = 8.0;

/// What is planted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Of 3 cycles over the record, to one in every 4 rows.
    Wave,
    /// With a full width from 3 rows to a sixth of the record.
    Gaussian,
    /// The same.
    Lorentzian,
    /// In the middle three fifths of the record, as the peaks are.
    Step,
}

/// The formulas that tuning saw.
pub const TUNED: [(&str, Shape); 6] = [
    ("c + sines(x, 1)", Shape::Wave),
    ("c + a*sin(w*x + p)", Shape::Wave),
    ("c + sines(x, 3)", Shape::Wave),
    ("c + a*exp(-((x - m)/w)^2)", Shape::Gaussian),
    ("c + gaussians(x, 1)", Shape::Gaussian),
    ("c + lorentzians(x, 2)", Shape::Lorentzian),
];

/// Formulas that were set aside until the tuning was over.
pub const ASIDE: [(&str, Shape); 4] = [
    ("c + a*sin(2*pi*x/T) + b*cos(2*pi*x/T)", Shape::Wave),
    ("c + a/(1 + ((x - m)/w)^2)", Shape::Lorentzian),
    ("c*(1 + a*exp(-((x - m)/w)^2))", Shape::Gaussian),
    ("c + gaussians(x, 3)", Shape::Gaussian),
];

/// A step, which tuning also saw.
pub const STEP: (&str, Shape) = ("c + a*(x > m)", Shape::Step);

/// One way to draw and fit a series.
#[derive(Clone, Copy, Debug)]
pub struct Design {
    /// What is fitted, and what is planted for it.
    pub formula: (&'static str, Shape),
    /// The length of the series.
    pub rows: usize,
    /// Whether the rows are even, or fall at random.
    pub is_even: bool,
    /// Whether the noise's size varies threefold from row to row, as the weights then say.
    pub is_weighted: bool,
    /// The noise.
    pub colour: Colour,
}

impl Design {
    /// The false-alarm chance of each term that is fitted to noise alone. One with none counts as 0.
    pub fn in_noise(&self, seed: u64) -> Result<Vec<f64>> {
        let (Some(fit), _) = self.fit(seed, 0.0)? else { return Ok(Vec::new()) };
        let mut chances = Vec::from_iter(self.terms(&fit).map(|(_, chance)| chance));
        chances.resize(self.places(&fit).count(), 0.0);
        Ok(chances)
    }

    /// The false-alarm chance of a planted term, unless the best fit lies elsewhere.
    pub fn planted(&self, seed: u64) -> Result<Option<f64>> {
        let (Some(fit), (place, reach)) = self.fit(seed, STRENGTH)? else { return Ok(None) };
        let near = self.terms(&fit).filter(|(found, _)| (found - place).abs() < reach);
        Ok(near.map(|(_, chance)| chance).reduce(f64::min))
    }

    /// The rate or centre of each term.
    fn places(&self, fit: &Fit) -> impl Iterator<Item = f64> {
        fit.parameters.iter().filter_map(|(name, estimate)| match self.formula.1 {
            Shape::Wave => {
                estimate.periods_searched.map(|_| estimate.period.map_or(0.0, f64::recip))
            }
            _ => (name == "m" || name.starts_with("centre")).then_some(estimate.value),
        })
    }

    fn terms(&self, fit: &Fit) -> impl Iterator<Item = (f64, f64)> {
        self.places(fit).zip(fit.parameters.iter().filter_map(|(_, own)| own.false_alarm))
    }

    /// The fit, and the planted rate or centre with how far from it a term may be found. There is
    /// no fit if the far tail of a peak fits an end row best, with a height that no number holds.
    fn fit(&self, seed: u64, strength: f64) -> Result<(Option<Fit>, (f64, f64))> {
        let (dice, span) = (&mut Dice::new(seed), self.rows as f64);
        let x = if self.is_even {
            even(0.0, span - 1.0, self.rows)
        } else {
            dice.scattered(0.0, span, self.rows)
        };
        let spread = if self.is_weighted { 3.0 } else { 1.0 };
        let sigma = Vec::from_iter(x.iter().map(|_| f64::powf(spread, dice.uniform(0.0, 1.0))));
        let mut between = |low: f64, high: f64| dice.uniform(low.ln(), high.ln()).exp();
        let (rate, width) = (between(3.0 / span, 0.25), between(3.0, span / 6.0));
        let (centre, phase) = (dice.uniform(0.2, 0.8) * span, dice.uniform(0.0, TAU));
        // The shape, and then its derivatives up to constant factors.
        let columns = |x: f64| {
            let (u, (sin, cos)) = (2.0 * (x - centre) / width, (TAU * rate * x + phase).sin_cos());
            let (bell, hump) = ((-LN_2 * u * u).exp(), (1.0 + u * u).recip());
            match self.formula.1 {
                Shape::Wave => [sin, cos, x * cos, 1.0],
                Shape::Gaussian => [bell, u * bell, u * u * bell, 1.0],
                Shape::Lorentzian => [hump, u * hump * hump, (u * hump).powi(2), 1.0],
                Shape::Step => [f64::from(u8::from(u > 0.0)), 0.0, 0.0, 1.0],
            }
        };
        let weighed =
            [0, 1, 2, 3].map(|at| x.iter().zip(&sigma).map(|(&x, s)| columns(x)[at] / s).collect());
        let size = strength * self.colour.deviation(&x, &estimator(weighed));
        let noise = self.colour.draw(&x, dice);
        let y = (0..self.rows)
            .map(|row| 50.0 + size * columns(x[row])[0] + sigma[row] * noise[row])
            .collect();
        let weights = sigma.iter().map(|sigma| sigma.powi(-2)).collect();
        let table = Table::from_columns([("x", x), ("y", y), ("weight", weights)])?;
        let job = stagefit::fit(&table, format!("y ~ {}", self.formula.0)).seed(seed).threads(1);
        let fit = if self.is_weighted { job.weights("weight") } else { job }.run().ok();
        Ok((
            fit,
            if self.formula.1 == Shape::Wave { (rate, 0.5 / span) } else { (centre, 0.5 * width) },
        ))
    }
}

/// The weights of the rows in the least-squares coefficient of the first column.
fn estimator(mut columns: [Vec<f64>; 4]) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for last in (1..columns.len()).rev() {
        let (earlier, [taken, ..]) = columns.split_at_mut(last) else { continue };
        for column in earlier {
            let multiple = dot(column, taken) / dot(taken, taken).max(f64::MIN_POSITIVE);
            column.iter_mut().zip(&*taken).for_each(|(value, taken)| *value -= multiple * taken);
        }
    }
    let squares = dot(&columns[0], &columns[0]);
    columns[0].iter().map(|value| value / squares).collect()
}

/// A formula in `x` and a red driver `u`, and the shape that it looks for.
pub type Probe = (&'static str, fn(f64, f64) -> f64);

/// What the test against surrogates is tried on, with shapes that noise of unit size hardly hides.
pub const PROBES: [Probe; 3] = [
    ("c + waves(x, 12.4)", |x, _| 0.8 * (TAU * x / 12.4).sin()),
    ("c + a*u", |_, u| 0.5 * u),
    ("c + a*exp(-((x - m)/3)^2)", |x, _| 6.0 * (-((x - 83.0) / 3.0).powi(2)).exp()),
];

/// The p-value among 19 surrogates of a fit to 200 rows of noise, if there is a test.
/// Skewed noise is the exponential of normal noise, scaled back to unit size.
pub fn against_surrogates(
    (formula, shape): Probe,
    (colour, is_skewed): (Colour, bool),
    is_planted: bool,
    seed: u64,
) -> Result<Option<f64>> {
    let (dice, x) = (&mut Dice::new(seed), even(0.0, 199.0, 200));
    let (u, noise) = (Colour::Rows(0.7).draw(&x, dice), colour.draw(&x, dice));
    let y = (0..x.len()).map(|row| {
        let noise = if is_skewed { noise[row].exp() / 2.16 } else { noise[row] };
        noise + if is_planted { shape(x[row], u[row]) } else { 0.0 }
    });
    let table = Table::from_columns([("y", y.collect()), ("x", x), ("u", u)])?;
    let job = stagefit::fit(&table, format!("y ~ {formula}")).seed(seed).threads(1);
    let test = job.surrogates(19).run().ok().and_then(|fit| fit.surrogates);
    Ok(test.map(|test| test.p_value))
}
