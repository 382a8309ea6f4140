//! Known curves under known noise, to count how often an interval holds the truth.

use anyhow::{Context, Result};
use rand::RngExt;
use rand_distr::{Binomial, Poisson, StudentT};
use stagefit::{Fit, Intervals, Likelihood, Table};

use super::{Colour, Dice, bell, even};

/// A formula with a derived value, the truth of all its values, and the curve that they make.
#[derive(Clone, Copy)]
pub struct Curve {
    formula: &'static str,
    truth: &'static [(&'static str, f64)],
    at: fn(f64) -> f64,
}

const LINE: Curve = Curve {
    formula: "end = a + 10*b; a + b*x",
    truth: &[("a", 0.5), ("b", 10.0), ("end", 100.5)],
    at: |x| 0.5 + 10.0 * x,
};
const DECAY: Curve = Curve {
    formula: "half = ln(2)/k; area = a/k; a*exp(-k*x) + c",
    truth: &[
        ("a", 100.0),
        ("k", 0.5),
        ("c", 2.0),
        ("half", 2.0 * std::f64::consts::LN_2),
        ("area", 200.0),
    ],
    at: |x| 100.0 * (-0.5 * x).exp() + 2.0,
};
const FADING: Curve = Curve {
    formula: "area = a/k; a*exp(-k*x)",
    truth: &[("a", 20.0), ("k", 1.0), ("area", 20.0)],
    at: |x| 20.0 * (-x).exp(),
};
const SATURATION: Curve = Curve {
    formula: "slope = v/m; v*x/(m + x)",
    truth: &[("v", 100.0), ("m", 2.0), ("slope", 50.0)],
    at: |x| 100.0 * x / (2.0 + x),
};
const PEAK: Curve = Curve {
    formula: "area = a*w*sqrt(pi); c + a*exp(-((x - m)/w)^2)",
    truth: &[("c", 3.0), ("a", 80.0), ("m", 4.0), ("w", 1.0), ("area", 141.796_308_072_441_3)],
    at: |x| 3.0 + 80.0 * bell(x, 4.0, 1.0),
};
const SEASONS: Curve = Curve {
    formula: "rise = 10*b; c + b*x + a*sin(2*pi*x)",
    truth: &[("c", 20.0), ("b", 1.5), ("a", 8.0), ("rise", 15.0)],
    at: |x| 20.0 + 1.5 * x + 8.0 * (std::f64::consts::TAU * x).sin(),
};
const SIGMOID: Curve = Curve {
    formula: "tenth = m - s*ln(9); 1/(1 + exp((m - x)/s))",
    truth: &[("m", 5.0), ("s", 1.0), ("tenth", 2.802_775_422_663_781)],
    at: |x| 1.0 / (1.0 + (5.0 - x).exp()),
};

/// Where the rows lie, from about 0 to 10.
#[derive(Clone, Copy)]
pub enum Rows {
    /// So many, evenly.
    Even(usize),
    /// By a steady factor from 0.05.
    Dilutions(usize),
    /// At so many places, each about so many times.
    Repeats(usize, usize),
    /// So many of twice as many even places, in no order.
    Shuffled(usize),
    /// At random.
    Scattered(usize),
}

/// What is added to the curve.
#[derive(Clone, Copy)]
pub enum Noise {
    /// Of this colour and size.
    Of(Colour, f64),
    /// Student's t with 4 degrees of freedom.
    Heavy,
    /// That of counts, of so many times their variance.
    Counts(f64),
    /// That of shares of so many trials.
    Trials(u64),
    /// Of this colour, and this share of the curve.
    Proportional(Colour, f64),
    /// Growing sixfold along x.
    Growing,
    /// Of unit size, and of this size shared by each place.
    Shared(f64),
    /// A random walk of this step under white noise.
    Drift(f64),
    /// An autoregression with a period of 12 rows.
    Ringing,
    /// Normal, with this share of the rows far off to one side.
    Outliers(f64),
}

/// One kind of experiment.
#[derive(Clone, Copy)]
pub struct Design {
    /// Its name in a table.
    pub name: &'static str,
    curve: Curve,
    rows: Rows,
    noise: Noise,
    likelihood: Likelihood,
}

const fn design(name: &'static str, curve: Curve, rows: Rows, noise: Noise) -> Design {
    Design { name, curve, rows, noise, likelihood: Likelihood::Normal }
}

const fn under(likelihood: Likelihood, design: Design) -> Design {
    Design { likelihood, ..design }
}

const WHITE: Noise = Noise::Of(Colour::White, 2.0);
const TENTH: Noise = Noise::Proportional(Colour::White, 0.1);

/// The designs that the rules for errors were tuned on.
pub const TUNED: [Design; 28] = [
    design("6 rows, saturation", SATURATION, Rows::Dilutions(6), WHITE),
    design("12 rows, decay", DECAY, Rows::Even(12), WHITE),
    design("white, decay", DECAY, Rows::Even(50), WHITE),
    design("white, seasons", SEASONS, Rows::Even(600), WHITE),
    design("white, repeats", SATURATION, Rows::Repeats(8, 4), WHITE),
    design("heavy tails, line", LINE, Rows::Even(60), Noise::Heavy),
    design("counts, decay", DECAY, Rows::Even(50), Noise::Counts(1.0)),
    design("counts, peak", PEAK, Rows::Even(100), Noise::Counts(1.0)),
    design("proportional, decay", DECAY, Rows::Even(40), TENTH),
    design("proportional, line", LINE, Rows::Dilutions(24), TENTH),
    design("growing, seasons", SEASONS, Rows::Even(120), Noise::Growing),
    design("shared by repeats, line", LINE, Rows::Repeats(8, 5), Noise::Shared(1.2)),
    design("shared by repeats, decay", DECAY, Rows::Repeats(12, 6), Noise::Shared(1.0)),
    design("AR(1) 0.5, decay", DECAY, Rows::Even(100), Noise::Of(Colour::Rows(0.5), 2.0)),
    design("AR(1) 0.9, seasons", SEASONS, Rows::Even(200), Noise::Of(Colour::Rows(0.9), 2.0)),
    design(
        "shuffled with gaps, line",
        LINE,
        Rows::Shuffled(150),
        Noise::Of(Colour::Time(0.75), 2.0),
    ),
    design("random walk, seasons", SEASONS, Rows::Even(200), Noise::Of(Colour::Walk, 0.3)),
    design("random walk, line", LINE, Rows::Even(100), Noise::Of(Colour::Walk, 1.0)),
    design("1/f, seasons", SEASONS, Rows::Even(500), Noise::Of(Colour::Flicker, 1.0)),
    design("1/f, line", LINE, Rows::Even(200), Noise::Of(Colour::Flicker, 1.0)),
    under(
        Likelihood::Poisson,
        design("counts, as Poisson", DECAY, Rows::Even(50), Noise::Counts(1.0)),
    ),
    under(Likelihood::Proportional, design("proportional, as such", DECAY, Rows::Even(30), TENTH)),
    under(
        Likelihood::Binomial,
        design("shares, as binomial", SIGMOID, Rows::Even(12), Noise::Trials(20)),
    ),
    under(
        Likelihood::Robust,
        design("a third outliers, robust", DECAY, Rows::Even(60), Noise::Outliers(1.0 / 3.0)),
    ),
    under(Likelihood::Robust, design("proportional, robust", DECAY, Rows::Even(60), TENTH)),
    under(
        Likelihood::Robust,
        design("10 clean rows, robust", LINE, Rows::Even(10), Noise::Outliers(0.0)),
    ),
    under(
        Likelihood::Poisson,
        design("a tail of zeros, as Poisson", FADING, Rows::Even(60), Noise::Counts(1.0)),
    ),
    under(
        Likelihood::Binomial,
        design("0 or 1, as binomial", SIGMOID, Rows::Even(150), Noise::Trials(1)),
    ),
];

/// Designs that were first run when the tuning was over.
pub const ASIDE: [Design; 14] = [
    design("8 rows, line", LINE, Rows::Scattered(8), WHITE),
    design("white, peak", PEAK, Rows::Scattered(200), WHITE),
    design("counts, saturation", SATURATION, Rows::Dilutions(40), Noise::Counts(1.0)),
    design("proportional, peak", PEAK, Rows::Even(80), TENTH),
    design("proportional, repeats", SATURATION, Rows::Repeats(7, 3), TENTH),
    design(
        "proportional AR(1), decay",
        DECAY,
        Rows::Even(200),
        Noise::Proportional(Colour::Rows(0.6), 0.1),
    ),
    design("shared by repeats, peak", PEAK, Rows::Repeats(25, 3), Noise::Shared(2.0)),
    design("running mean, peak", PEAK, Rows::Even(300), Noise::Of(Colour::Smoothed, 2.0)),
    design("ringing, seasons", SEASONS, Rows::Even(300), Noise::Ringing),
    design("random walk, scattered", LINE, Rows::Scattered(80), Noise::Of(Colour::Walk, 1.0)),
    design("random walk and white", SEASONS, Rows::Even(1000), Noise::Drift(0.1)),
    design("1/f, decay", DECAY, Rows::Even(500), Noise::Of(Colour::Flicker, 1.0)),
    under(
        Likelihood::Poisson,
        design("clumped counts, as Poisson", PEAK, Rows::Even(80), Noise::Counts(3.0)),
    ),
    under(
        Likelihood::Robust,
        design("a fifth outliers, robust", PEAK, Rows::Even(100), Noise::Outliers(0.2)),
    ),
];

/// For each thing that has an interval, in how many runs that held the truth.
#[derive(Clone, Default)]
pub struct Coverage {
    /// The runs.
    pub runs: usize,
    /// By each parameter.
    pub parameters: Vec<usize>,
    /// By each derived value.
    pub derived: Vec<usize>,
    /// By the curve at its start, middle and end.
    pub curve: Vec<usize>,
    /// The mean share of fresh observations within their band.
    pub observations: f64,
    /// By ±1.96 classical errors, for each parameter.
    pub classical: Vec<usize>,
    /// The runs whose errors were the classical ones.
    pub plain: usize,
}

impl Design {
    /// Whether its noise has no level to return to.
    pub fn wanders(&self) -> bool {
        matches!(self.noise, Noise::Of(Colour::Walk | Colour::Flicker, _) | Noise::Drift(_))
    }

    /// Whether its band for new rows is of whole counts, which must hold more than its level.
    pub fn is_discrete(&self) -> bool {
        matches!(self.likelihood, Likelihood::Poisson | Likelihood::Binomial)
    }

    /// Whether its noise is independent and of one size.
    pub fn is_plain(&self) -> bool {
        matches!(self.noise, Noise::Of(Colour::White, _) | Noise::Heavy)
    }

    /// Fits a fresh draw for each seed, with default settings but for the `intervals`.
    pub fn cover(
        &self,
        seeds: std::ops::Range<u64>,
        intervals: Option<Intervals>,
    ) -> Result<Coverage> {
        let mut coverage = Coverage::default();
        for seed in seeds {
            let mut dice = Dice::new(seed);
            let x = self.rows.draw(&mut dice);
            let (y, fresh) =
                (self.observe(&x, true, &mut dice), self.observe(&x, false, &mut dice));
            let mut order = Vec::from_iter(0..x.len());
            if matches!(self.rows, Rows::Shuffled(_)) {
                order = rand::seq::index::sample(&mut dice.0, x.len(), x.len()).into_vec();
            }
            let trials = if let Noise::Trials(trials) = self.noise { trials as f64 } else { 1.0 };
            let table = |order: &[usize]| {
                let pick = |values: &[f64]| Vec::from_iter(order.iter().map(|&row| values[row]));
                Table::from_columns([
                    ("x", pick(&x)),
                    ("y", pick(&y)),
                    ("n", vec![trials; x.len()]),
                ])
            };
            let (fitted, sorted) = (table(&order)?, table(&Vec::from_iter(0..x.len()))?);
            let job = stagefit::fit(&fitted, self.curve.formula)
                .noise(self.likelihood)
                .intervals(intervals);
            let fit = job.weights((trials > 1.0).then_some("n")).seed(seed).threads(1).run()?;
            self.count(&fit, &sorted, (&x, &fresh), &mut coverage)?;
        }
        coverage.observations /= coverage.runs as f64;
        Ok(coverage)
    }

    fn count(
        &self,
        fit: &Fit,
        table: &Table,
        (x, fresh): (&[f64], &[f64]),
        coverage: &mut Coverage,
    ) -> Result<()> {
        let truth = |name: &str| {
            self.curve.truth.iter().find(|own| own.0 == name).map_or(f64::NAN, |own| own.1)
        };
        let holds = |ends: Option<(f64, f64)>, truth| {
            ends.is_some_and(|(low, high)| low <= truth && truth <= high)
        };
        let add = |counts: &mut Vec<usize>, hits: Vec<bool>| {
            counts.resize(hits.len(), 0);
            counts.iter_mut().zip(hits).for_each(|(count, hit)| *count += usize::from(hit));
        };
        let each = || fit.parameters.iter().map(|(name, own)| (own, truth(name)));
        add(
            &mut coverage.parameters,
            each().map(|(own, truth)| holds(own.interval, truth)).collect(),
        );
        let classical = each()
            .map(|(own, truth)| Some((own.value - truth).abs() / 1.96) <= own.stderr_independent);
        add(&mut coverage.classical, classical.collect());
        let derived = fit.derived.iter().map(|(name, own)| holds(own.interval, truth(name)));
        add(&mut coverage.derived, derived.collect());
        let bands = fit.saved().bands(table, None, None)?;
        let (curve, new) = bands.interval.zip(bands.prediction_interval).context("no bands")?;
        let on_curve =
            |row: usize| holds(Some((curve.lower[row], curve.upper[row])), (self.curve.at)(x[row]));
        add(&mut coverage.curve, [0, x.len() / 2, x.len() - 1].map(on_curve).into());
        let within =
            (0..x.len()).filter(|&row| holds(Some((new.lower[row], new.upper[row])), fresh[row]));
        coverage.observations += within.count() as f64 / x.len() as f64;
        coverage.plain += usize::from(each().all(|(own, _)| own.stderr == own.stderr_independent));
        coverage.runs += 1;
        Ok(())
    }

    /// Observations at the ascending `x`, with outliers if it may be `spoiled`.
    fn observe(&self, x: &[f64], spoiled: bool, dice: &mut Dice) -> Vec<f64> {
        let colour = match self.noise {
            Noise::Of(colour, _) | Noise::Proportional(colour, _) => colour,
            Noise::Drift(_) => Colour::Walk,
            _ => Colour::White,
        };
        let (shocks, mut shared, mut past) = (colour.draw(x, dice), 0.0, [0.0; 2]);
        let share = if let Noise::Outliers(share) = self.noise { share } else { 0.0 };
        let outliers = dice.some_of(x.len(), (share * x.len() as f64).round() as usize, |_| 0.0);
        let observe = |row: usize| {
            let (truth, shock) = ((self.curve.at)(x[row]), shocks[row]);
            match self.noise {
                Noise::Of(_, size) => truth + size * shock,
                Noise::Heavy => {
                    truth + StudentT::new(4.0).map_or(f64::NAN, |own| dice.0.sample(own))
                }
                Noise::Counts(clump) => {
                    clump * Poisson::new(truth / clump).map_or(f64::NAN, |own| dice.0.sample(own))
                }
                Noise::Trials(trials) => (Binomial::new(trials, truth))
                    .map_or(f64::NAN, |own| dice.0.sample(own) as f64 / trials as f64),
                Noise::Proportional(_, share) => truth * (1.0 + share * shock),
                Noise::Growing => truth + (0.5 + 0.25 * x[row]) * shock,
                Noise::Shared(size) => {
                    if row == 0 || x[row] != x[row - 1] {
                        shared = dice.normal(size);
                    }
                    truth + shared + shock
                }
                Noise::Drift(step) => truth + step * shock + dice.normal(1.0),
                Noise::Ringing => {
                    past = [1.47 * past[0] - 0.72 * past[1] + shock, past[0]];
                    truth + past[0]
                }
                Noise::Outliers(_) => {
                    let is_off = spoiled && outliers.contains(&(row as f64));
                    truth + shock + if is_off { dice.uniform(10.0, 100.0) } else { 0.0 }
                }
            }
        };
        (0..x.len()).map(observe).collect()
    }
}

impl Rows {
    fn draw(self, dice: &mut Dice) -> Vec<f64> {
        match self {
            Self::Even(count) => even(0.0, 10.0, count),
            Self::Dilutions(count) => even(-3.0, 2.3, count).into_iter().map(f64::exp).collect(),
            Self::Repeats(places, times) => {
                let places = even(0.25, 10.0, places).into_iter().enumerate();
                places.flat_map(|(at, place)| vec![place; times + at % 3 - 1]).collect()
            }
            Self::Shuffled(count) => {
                let places = dice.some_of(2 * count, count, |_| 0.0);
                places.into_iter().map(|place| 5.0 * place / count as f64).collect()
            }
            Self::Scattered(count) => dice.scattered(0.0, 10.0, count),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These seeds are not those of the benchmark. A true 94% falls below 80% of 50 once in 4,000.
    #[test]
    fn default_intervals_hold_the_truth_under_each_noise() {
        let (mut plain, mut plain_runs) = (0, 0);
        for design in TUNED {
            let found = design.cover(1000..1050, None).unwrap();
            let counts = [&found.parameters[..], &found.derived, &found.curve].concat();
            assert!(counts.iter().all(|&count| count >= 40), "{}: {counts:?}", design.name);
            assert!(design.wanders() || found.observations > 0.9, "{}", design.name);
            if design.is_plain() {
                (plain, plain_runs) = (plain + found.plain, plain_runs + found.runs);
            }
        }
        assert!(plain * 10 >= plain_runs * 9, "{plain} of {plain_runs}");
    }
}
