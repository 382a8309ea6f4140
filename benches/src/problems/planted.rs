//! Problems of any size with a known answer: a curve computed in plain Rust, plus seeded noise.

use std::f64::consts::TAU;
use std::time::{Duration, Instant};

use anyhow::Result;
use formula::Formula;
use metrics_core::{Backend, Metric, Target};
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use search::{Fit, Likelihood, Model, Stop};
use serde::{Deserialize, Serialize};

use crate::isolated::peak_memory;

/// The noise, as a share of the curve's standard deviation.
pub const NOISE: f64 = 0.05;
/// Counts are out of this many trials, and outliers are this share of the rows.
const TRIALS: u64 = 50;
const OUTLIERS: f64 = 0.1;

/// Short fits are repeated for this many seconds, and the best time is kept.
const REPEAT_FOR: f64 = 0.05;

/// A formula, and the curve at its true parameters.
pub struct Curve {
    /// Its name in tables.
    pub name: String,
    /// How many parameters the formula has.
    pub parameters: usize,
    /// The formula, in `x`.
    pub formula: String,
    /// The first and last `x`.
    pub range: [f64; 2],
    truth: Box<dyn Fn(f64) -> f64>,
}

/// What makes a fit differ from plain least squares on even rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Twist {
    /// Nothing.
    Plain,
    /// Noise that varies from row to row, and weights to match.
    Weights,
    /// A tenth of the rows missing in one block, and a tenth at random.
    Gaps,
    /// Times drawn at random.
    Uneven,
    /// The last fifth held out.
    Holdout,
    /// A forced backend.
    Backend(Backend),
    /// Another objective.
    Objective(Metric),
    /// Noise of another kind, and its likelihood. The curve must be positive.
    Noise(Likelihood),
    /// So many threads, in place of one.
    Threads(usize),
}

/// How one fit went.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Outcome {
    /// The time from the formula's text to the assessed fit, on one thread.
    pub seconds: f64,
    /// Runs of the model.
    pub evaluations: u64,
    /// Whether the fit scores as well as the truth does, to 0.1% of the truth's shortfall.
    pub is_right: bool,
    /// Whether the time limit cut any stage short, or was passed.
    pub is_late: bool,
    /// The most bytes that the fit added to those of the data.
    pub memory: Option<f64>,
}

struct Sample {
    x: Vec<f64>,
    y: Vec<f64>,
    truth: Vec<f64>,
    weights: Vec<f64>,
}

impl Curve {
    /// A `formula` in `x` with this many `parameters`, which can equal `truth` over `range`.
    pub fn new(
        name: impl Into<String>,
        (formula, parameters): (impl Into<String>, usize),
        range: [f64; 2],
        truth: impl Fn(f64) -> f64 + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            parameters,
            formula: formula.into(),
            range,
            truth: Box::new(truth),
        }
    }

    /// A damped oscillation.
    pub fn ringdown() -> Self {
        Self::ringdown_about(1.65)
    }

    /// The same oscillation, of amplitude 0.4, about another level.
    pub fn ringdown_about(level: f64) -> Self {
        Self::new("ringdown", ("c + a*exp(-x/tau)*sin(w*x + p)", 5), [0.0, 0.02], move |x| {
            level + 0.4 * (-x / 0.011).exp() * (870.0 * x + 0.6).sin()
        })
    }

    /// Sinusoids of falling amplitude, at irregular frequencies.
    pub fn sines(count: usize) -> Self {
        let formula = (format!("c + sines(x, {count})"), 1 + 3 * count);
        Self::new(format!("{count} sines"), formula, [0.0, 500.0], move |x| {
            let term = |k: f64| (TAU * (0.0031 + 0.017 * k + 0.004 * k.sin()) * x + k).sin();
            7.0 + (0..count).map(|k| term(k as f64) / (k as f64 + 1.0).sqrt()).sum::<f64>()
        })
    }

    /// Sinusoids of known periods, so that the whole fit is linear.
    pub fn harmonics(count: usize) -> Self {
        let periods = String::from_iter((1..=count).map(|k| format!(", 360/{k}")));
        let formula = (format!("c + waves(x{periods})"), 1 + 2 * count);
        Self::new(format!("{count} harmonics"), formula, [0.0, 500.0], move |x| {
            (1..=count).map(|k| k as f64).map(|k| (TAU * k * x / 360.0 + k).sin() / k).sum()
        })
    }

    /// Fits `rows` noisy points with no starts or bounds, searching for at most `limit`.
    pub fn fit(&self, rows: usize, twist: Twist, limit: Duration) -> Result<Outcome> {
        let mut sample = self.sample(rows, twist)?;
        let held_out = if twist == Twist::Holdout { rows - rows / 5 } else { rows }..rows;
        let before = peak_memory();
        let timed_fit = || -> Result<(f64, Fit)> {
            let began = Instant::now();
            let formula = Formula::parse(&self.formula)?;
            let binding = formula.bind().column("x", &sample.x).column("y", &sample.y);
            let model = match twist {
                Twist::Holdout => binding.holdout(held_out.clone()).build()?,
                Twist::Backend(backend) => binding.backend(backend).build()?,
                _ => binding.build()?,
            };
            anyhow::ensure!(model.parameters().len() == self.parameters, "miscounted parameters");
            let search = model.search().threads(1).time(limit);
            let fit = match twist {
                Twist::Weights => search.weights(&sample.weights).run()?,
                Twist::Objective(metric) => search.objective(metric).run()?,
                Twist::Noise(Likelihood::Binomial) => {
                    search.weights(&sample.weights).likelihood(Likelihood::Binomial).run()?
                }
                Twist::Noise(likelihood) => search.likelihood(likelihood).run()?,
                Twist::Threads(threads) => search.threads(threads).run()?,
                _ => search.run()?,
            };
            Ok((began.elapsed().as_secs_f64(), fit))
        };
        let (mut seconds, fit) = timed_fit()?;
        let memory = peak_memory().zip(before).map(|(after, before)| after - before);
        for _ in 0..(REPEAT_FOR / seconds) as usize {
            seconds = seconds.min(timed_fit()?.0);
        }
        sample.y[held_out].fill(f64::NAN);
        let metric = if let Twist::Objective(metric) = twist { metric } else { Metric::Mse };
        let is_right = sample.shortfall(&fit.predicted, metric)?
            <= 1.001 * sample.shortfall(&sample.truth, metric)?;
        let is_late = seconds >= limit.as_secs_f64()
            || fit.account.stages.iter().any(|stage| stage.stop == Stop::Time);
        Ok(Outcome { seconds, evaluations: fit.account.evaluations, is_right, is_late, memory })
    }

    fn sample(&self, rows: usize, twist: Twist) -> Result<Sample> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(rows as u64);
        let ([low, high], count) = (self.range, rows as f64);
        let share = |row| if twist == Twist::Uneven { rng.random() } else { row as f64 / count };
        let mut x = Vec::from_iter((0..rows).map(share).map(|share| low + (high - low) * share));
        x.sort_unstable_by(f64::total_cmp);
        let truth = Vec::from_iter(x.iter().map(|&x| (self.truth)(x)));
        let mean = truth.iter().sum::<f64>() / count;
        let spread = (truth.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / count).sqrt();

        let (mut y, mut weights) = (truth.clone(), vec![1.0f64; rows]);
        for (row, (y, weight)) in y.iter_mut().zip(&mut weights).enumerate() {
            if twist == Twist::Weights {
                *weight = rng.random_range(0.1..10.0);
            }
            let normal = NOISE * rng.sample::<f64, _>(StandardNormal);
            *y = match twist {
                Twist::Noise(Likelihood::Poisson) => rng.sample(Poisson::new(*y)?),
                Twist::Noise(Likelihood::Binomial) => {
                    *weight = TRIALS as f64;
                    rng.sample(Binomial::new(TRIALS, *y)?) as f64 / *weight
                }
                Twist::Noise(Likelihood::Proportional) => *y * (1.0 + normal),
                Twist::Noise(_) if rng.random_bool(OUTLIERS) => {
                    *y + spread * rng.random_range(-3.0..3.0)
                }
                _ => *y + normal * spread / weight.sqrt(),
            };
            if twist == Twist::Gaps && (10 * row / rows == 4 || rng.random_bool(0.1)) {
                *y = f64::NAN;
            }
        }
        Ok(Sample { x, y, truth, weights })
    }
}

impl Sample {
    /// How far the score of `predicted` is from that of a perfect prediction.
    fn shortfall(&self, predicted: &[f64], metric: Metric) -> Result<f64> {
        let seen = |column: &[f64]| {
            let rows = column.iter().zip(&self.y).filter(|(_, y)| !y.is_nan());
            Vec::from_iter(rows.map(|(&value, _)| value))
        };
        let observed = seen(&self.y);
        let target = Target::weighted(&observed, &seen(&self.weights))?;
        Ok((target.score(&seen(predicted), metric)? - target.score(&observed, metric)?).abs())
    }
}
