//! Estimates how the noise's variance runs over bands, and how sure that estimate is.
//!
//! Each of many smooth shapes is weighed by its restricted likelihood, and they are averaged: the
//! best one alone would be too sure of what the fit has taken up. A band's true variance may stray
//! from the shape, so one with many values speaks for itself.

use std::f64::consts::FRAC_1_SQRT_2;

use nalgebra::{DMatrix, DVector};
use statrs::function::erf::erfc;
use statrs::function::gamma::ln_gamma;

use super::bands::{Bands, Power};

/// How many values a shape is worth in each band, and what it costs in deviance to trust it so
/// little. The first is for noise that follows a shape, and the last for a rough spectrum.
const FIRMNESS: [(f64, f64); 4] = [(300.0, 0.0), (40.0, 2.0), (12.0, 3.0), (4.0, 4.0)];
/// Refits with the variances found. Under unequal variances, plain residuals hold the error of the
/// fit in the quiet bands.
const ROUNDS: usize = 2;
/// A first look that falls this far short of the deviance that is needed is not pursued.
pub(super) const HOPELESS: f64 = 3.0;
/// Shapes this much worse in deviance than the best have no say.
const NEGLIGIBLE: f64 = 14.0;
/// A band that the fit takes up has at most this many times the largest variance of those in sight. That
/// leaves room for a random walk's mean beside a trend, and for little more.
const FURTHEST: f64 = 50.0;
/// No band's variance is taken to be less than this share of the residuals'.
const LEAST: f64 = 1e-12;

/// One way in which the variance may run, up to a factor.
pub(super) struct Shape {
    /// Its prior weight.
    pub prior: f64,
    /// A figure that tells it from the others, for the report.
    pub mark: f64,
    pub variances: Vec<f64>,
}

/// A shape at its best scale, and moved towards what each band shows.
struct Candidate {
    weight: f64,
    mark: f64,
    variances: Vec<f64>,
}

pub(super) struct Variances {
    /// Each band's, from the mean of its deviations under the shapes.
    pub of_band: Vec<f64>,
    /// How much lower the deviance is than with one variance for all.
    pub gain: f64,
    /// See [`Split::correction`](super::bands::Split::correction).
    pub correction: DVector<f64>,
    pub powers: Vec<Power>,
    /// Whether the differences between the shapes count as doubt.
    pub is_averaged: bool,
    /// How many bands follow the shapes.
    shaped: usize,
    firmness: f64,
    deviance: f64,
    candidates: Vec<Candidate>,
}

impl Shape {
    pub fn new(prior: f64, mark: f64, places: &[f64], variance: impl Fn(f64) -> f64) -> Self {
        Self { prior, mark, variances: places.iter().map(|&place| variance(place)).collect() }
    }

    pub fn flat(prior: f64, places: &[f64]) -> Self {
        Self::new(prior, 0.0, places, |_| 1.0)
    }

    /// The best scale, and the deviance there less [`constant`].
    fn fit(&self, powers: &[Power], firmness: f64) -> (f64, f64) {
        let bands = || powers.iter().zip(&self.variances);
        let update = |weight: &dyn Fn(&Power, f64) -> f64| {
            let (seen, expected) = bands().fold((0.0, 0.0), |(seen, expected), (power, &shape)| {
                let weight = weight(power, shape);
                (seen + weight * power.squares, expected + weight * power.freedom * shape)
            });
            (seen / expected).max(f64::MIN_POSITIVE)
        };
        let mut scale = update(&|power, shape| (shape * (firmness + power.freedom)).recip());
        for _ in 0..6 {
            let before = scale;
            scale = update(&|power, shape| (power.squares + firmness * before * shape).recip());
            if (scale / before - 1.0).abs() < 0.02 {
                break;
            }
        }
        let deviance = bands().map(|(&Power { squares, freedom }, shape)| {
            let variance = scale * shape;
            freedom * variance.ln()
                + (freedom + firmness) * (1.0 + squares / (firmness * variance)).ln()
        });
        (scale, deviance.sum())
    }
}

/// The part of the deviance that is the same for all shapes.
fn constant(powers: &[Power], firmness: f64) -> f64 {
    let (half, base) = (0.5 * firmness, ln_gamma(0.5 * firmness));
    let each = |power: &Power| {
        power.freedom * half.ln() - 2.0 * (ln_gamma(half + 0.5 * power.freedom) - base)
    };
    powers.iter().map(each).sum()
}

/// One over the degrees of freedom of the t whose 95% interval is that of a mixture of normals, each
/// given by its weight and size.
fn doubt_of_mixture(parts: &[(f64, f64)]) -> f64 {
    // From 1 degree up, t's quantile is within 2% of `NORMAL·exp(A/ν + B/ν²)`.
    const NORMAL: f64 = 1.96;
    const A: f64 = 1.2;
    const B: f64 = 0.67;
    const HALVINGS: usize = 9;
    let (mut low, mut high) = (0.0f64, 1.0);
    for _ in 0..HALVINGS {
        let doubt = low.midpoint(high);
        let reach = NORMAL * (doubt * (A + B * doubt)).exp() * FRAC_1_SQRT_2;
        let beyond: f64 = parts.iter().map(|(weight, size)| weight * erfc(reach / size)).sum();
        *if beyond > 0.05 { &mut low } else { &mut high } = doubt;
    }
    low
}

impl Variances {
    /// One variance for all the bands, but for one that stands apart.
    pub fn even(bands: &Bands, grams: &[DMatrix<f64>]) -> Option<Self> {
        let flat = [Shape::flat(1.0, &bands.places)];
        let fit = |from: &[f64]| Self::weigh(bands, grams, from, &flat, &FIRMNESS[..1]);
        let first = fit(&vec![1.0; grams.len()])?;
        if first.shaped < grams.len() { fit(&first.of_band) } else { Some(first) }
    }

    /// The average of the `shapes`, if its deviance is lower than that of `even` by `needed`.
    pub fn shaped(
        bands: &Bands,
        grams: &[DMatrix<f64>],
        shapes: &[Shape],
        even: &Self,
        needed: f64,
    ) -> Option<Self> {
        let fit = |from: &Self| {
            let found = Self::weigh(bands, grams, &from.of_band, shapes, &FIRMNESS)?;
            Some(Self { gain: even.deviance - found.deviance, ..found })
        };
        let mut found = fit(even).filter(|found| found.gain > needed - HOPELESS)?;
        for _ in 0..if found.correction.is_empty() { 0 } else { ROUNDS } {
            found = fit(&found).unwrap_or(found);
        }
        (found.gain > needed).then_some(found)
    }

    /// Weighs the `shapes` on the residuals of a fit with the variances `from`.
    fn weigh(
        bands: &Bands,
        grams: &[DMatrix<f64>],
        from: &[f64],
        shapes: &[Shape],
        ladder: &[(f64, f64)],
    ) -> Option<Self> {
        let split = bands.split(grams, from)?;
        let (powers, apart) = split.powers.split_at(bands.places.len());
        let fit_all = |firmness| Vec::from_iter(shapes.iter().map(|own| own.fit(powers, firmness)));
        let cost = |at: usize, fits: &[(f64, f64)]| fits[at].1 - 2.0 * shapes[at].prior.ln();
        let best = |fits: &[(f64, f64)]| {
            (0..shapes.len()).min_by(|&a, &b| cost(a, fits).total_cmp(&cost(b, fits)))
        };
        let mut fits = fit_all(ladder[0].0);
        let leader = &shapes[best(&fits)?];
        let rungs = ladder.iter().map(|&(firmness, price)| {
            let fixed = constant(powers, firmness) + price;
            (leader.fit(powers, firmness).1 + fixed, firmness, fixed)
        });
        let (_, firmness, fixed) = rungs.min_by(|a, b| a.0.total_cmp(&b.0))?;
        if firmness != ladder[0].0 {
            fits = fit_all(firmness);
        }

        let own = |power: &Power| (power.squares / power.freedom).max(LEAST);
        let least = cost(best(&fits)?, &fits);
        let candidate = |at: usize| {
            let blend = |(power, shape): (&Power, &f64)| {
                (firmness * fits[at].0 * shape + power.squares) / (firmness + power.freedom)
            };
            let variances = powers.iter().zip(&shapes[at].variances).map(blend);
            let shown =
                powers.iter().zip(&bands.counts).map(|(own, count)| own.freedom > 0.5 * count);
            let seen = variances.clone().zip(shown).filter_map(|(own, is)| is.then_some(own));
            let most = FURTHEST * seen.reduce(f64::max).unwrap_or(f64::INFINITY);
            let variances = variances.map(|variance| variance.min(most));
            let variances = variances.chain(apart.iter().map(own)).map(|v| v.max(LEAST)).collect();
            Candidate {
                weight: (0.5 * (least - cost(at, &fits))).exp(),
                mark: shapes[at].mark,
                variances,
            }
        };
        let likely = (0..shapes.len()).filter(|&at| cost(at, &fits) < least + NEGLIGIBLE);
        let mut candidates = Vec::from_iter(likely.map(candidate));
        let total: f64 = candidates.iter().map(|candidate| candidate.weight).sum();
        candidates.iter_mut().for_each(|candidate| candidate.weight /= total);
        let priors: f64 = shapes.iter().map(|shape| shape.prior).sum();
        let alone: f64 = apart.iter().map(|power| power.freedom * own(power).ln()).sum();
        let deviance = least - 2.0 * (total / priors).ln() + fixed + alone + split.offset;
        let mean = |band: usize| {
            candidates.iter().map(|own| own.weight * own.variances[band].sqrt()).sum::<f64>()
        };
        deviance.is_finite().then_some(())?;
        Some(Self {
            of_band: (0..grams.len()).map(|band| mean(band).powi(2)).collect(),
            gain: 0.0,
            correction: split.correction,
            shaped: powers.len(),
            is_averaged: true,
            powers: split.powers,
            firmness,
            deviance,
            candidates,
        })
    }

    /// The mean of the shapes' marks.
    pub fn mark(&self) -> f64 {
        self.candidates.iter().map(|candidate| candidate.weight * candidate.mark).sum()
    }

    /// The mean over all values of a function of their variance.
    pub fn mean(&self, bands: &Bands, function: impl Fn(f64) -> f64) -> f64 {
        let each =
            self.of_band.iter().zip(&bands.counts).map(|(&own, count)| count * function(own));
        each.sum::<f64>() / bands.counts.iter().sum::<f64>()
    }

    /// The degrees of freedom of a sum of the bands' variances, each with its `load`.
    pub fn freedom(&self, loads: impl Iterator<Item = f64>) -> f64 {
        let mut shares = Vec::from_iter(loads.zip(&self.of_band).map(|(load, own)| load * own));
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        let size = |own: &Candidate| {
            let ratios =
                own.variances.iter().zip(&self.of_band).map(|(own, mean): (&f64, _)| own / mean);
            ratios.zip(&shares).map(|(ratio, share)| ratio * share).sum::<f64>().sqrt()
        };
        let sizes = self.candidates.iter().map(|own| (own.weight, size(own)));
        let between = if self.is_averaged { doubt_of_mixture(&Vec::from_iter(sizes)) } else { 0.0 };
        let (mut within, mut on_shape, mut evidence) = (0.0, 0.0, 0.0);
        for (band, (share, power)) in shares.iter().zip(&self.powers).enumerate() {
            let firmness = if band < self.shaped { self.firmness } else { 0.0 };
            let trust = firmness / (firmness + power.freedom);
            within += share * share / (firmness + power.freedom);
            on_shape += share * trust;
            evidence += power.freedom * trust;
        }
        (between + within + on_shape.powi(2) / evidence).recip().max(1.0)
    }

    /// The same for each row of `directions`, which combines the columns whose `grams` these are.
    pub fn freedoms(&self, grams: &[DMatrix<f64>], directions: &DMatrix<f64>) -> Vec<f64> {
        let rank = directions.ncols();
        let loads = Vec::from_iter(grams.iter().map(|gram| {
            (directions * gram.view((0, 0), (rank, rank))).component_mul(directions).column_sum()
        }));
        (0..directions.nrows()).map(|at| self.freedom(loads.iter().map(|load| load[at]))).collect()
    }
}
