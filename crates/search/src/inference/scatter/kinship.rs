//! Finds noise that rows have in common: shared among repeats, or correlated between neighbours.
//!
//! The means of repeats go through a cosine transform. Its waves are independent of each other under
//! a random walk, and nearly so under any stationary noise. So what is left to find is their variances.

use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::sync::Arc;

use metrics_core::Backend;
use nalgebra::DMatrix;
use rustdct::{DctPlanner, TransformType2And3};
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::Frame;
use super::bands::{Bands, Power};
use super::layout::Layout;
use super::spectra::spectra;
use super::variances::Variances;

/// The deviance to gain over white noise, which gains it about once in thirty.
const NEEDED: f64 = 1.5;
/// Repeats share an error if their means would lie so far from the fit by chance less often than this.
const CHANCE: f64 = 0.03;
/// Fewer spare means cannot show serial correlation.
const LEAST_FREEDOM: f64 = 8.0;
const BANDS_PER_OCTAVE: f64 = 4.0;
/// The mean of a record counts as a wave of this many half cycles. That gives a line its true error at
/// the far end of a random walk, where it is largest.
const RATE_OF_MEAN: f64 = 0.35;

pub(super) struct Kinship<'l> {
    waves: Waves<'l>,
    bands: Bands,
    grams: Vec<DMatrix<f64>>,
    /// A shape's mark is 1 if it wanders.
    pub variances: Variances,
    /// The correlation of neighbouring means, if they are correlated.
    pub lag_one: Option<f64>,
    /// The deviance that was gained beyond what was needed.
    pub margin: f64,
}

/// The transform from rows to waves.
struct Waves<'l> {
    layout: &'l Layout,
    /// The size of each group's part, which is larger where more rows share its error.
    sizes: Vec<f64>,
    plans: Vec<Arc<dyn TransformType2And3<f64>>>,
}

impl<'l> Kinship<'l> {
    /// The strongest among the `layouts`. `lenience` lowers the deviance that is needed.
    pub fn find(
        backend: Backend,
        layouts: &'l [Layout],
        frame: &Frame,
        lenience: f64,
    ) -> Option<Self> {
        let (mut planner, tries) = (DctPlanner::new(), layouts.len() as f64);
        let found = layouts.iter().filter_map(|layout| {
            let waves = Waves::new(layout, &frame.residual, frame.design.len(), &mut planner);
            Self::within(backend, waves, frame, 2.0 * tries.ln() - lenience)
        });
        found.max_by(|a, b| a.margin.total_cmp(&b.margin))
    }

    fn within(backend: Backend, waves: Waves<'l>, frame: &Frame, extra: f64) -> Option<Self> {
        let (layout, rows) = (waves.layout, frame.residual.len());
        let longest = layout.records.iter().map(|record| record.len()).max();
        let mut bands = match longest {
            None => Bands::new(std::iter::repeat_n((0, 0.0), layout.groups())),
            Some(longest) => Bands::new(layout.records.iter().flat_map(|record| {
                (0..record.len()).map(move |wave| {
                    let rate = (wave as f64).max(RATE_OF_MEAN) / record.len() as f64;
                    let octaves = (rate * longest as f64 / RATE_OF_MEAN).log2();
                    ((BANDS_PER_OCTAVE * octaves + 0.01) as u8, PI * rate)
                })
            })),
        };
        if layout.has_repeats() {
            bands.add_apart(rows, rows - layout.groups());
        }
        let grams = waves.grams(backend, &bands, &frame.columns(), |size| size.recip());
        let even = Variances::even(&bands, &grams)?;
        let (of_means, of_repeats) = even.powers.split_at(bands.places.len());
        let means = Power {
            squares: of_means.iter().map(|power| power.squares).sum(),
            freedom: of_means.iter().map(|power| power.freedom).sum(),
        };
        let shared = of_repeats.first().and_then(|&repeats| sharing(means, repeats));
        let shared = shared.map(|margin| margin - extra).filter(|&margin| margin > 0.0);
        let serial = longest.filter(|_| means.freedom >= LEAST_FREEDOM).and_then(|longest| {
            let shapes = spectra(&bands.places, PI / longest as f64);
            Variances::shaped(&bands, &grams, &shapes, &even, NEEDED + extra)
        });
        let margins = serial.iter().map(|serial| serial.gain - NEEDED - extra).chain(shared);
        let margin = margins.reduce(|a, b| a + b)?;
        let lag_one = serial.is_some().then(|| waves.lag_one(backend, &frame.residual));
        Some(Self { waves, bands, grams, variances: serial.unwrap_or(even), lag_one, margin })
    }

    /// The variance of one row.
    pub fn variance(&self) -> f64 {
        self.variances.mean(&self.bands, |variance| variance)
    }

    /// Its degrees of freedom.
    pub fn freedom(&self) -> f64 {
        self.variances.freedom(self.bands.counts.iter().copied())
    }

    /// The share of a row's variance that its repeats have in common, if it has any.
    pub fn shared(&self) -> Option<f64> {
        let own = self.variances.of_band.get(self.bands.places.len())?;
        Some((1.0 - own / self.variance()).max(0.0))
    }

    /// For each band, the dot products of the columns by which the noise moves the fit: `influence`,
    /// or else those of the design.
    pub fn loads(
        &self,
        backend: Backend,
        influence: Option<&[Vec<f64>]>,
        design: &[Vec<f64>],
    ) -> Vec<DMatrix<f64>> {
        if influence.is_none() && self.waves.sizes.is_empty() {
            return self.grams.clone();
        }
        let columns = Vec::from_iter(influence.unwrap_or(design).iter().map(Vec::as_slice));
        self.waves.grams(backend, &self.bands, &columns, |size| size)
    }

    /// Gives `white` noise of unit variance this kinship.
    pub fn colour(&self, white: &[f64]) -> Vec<f64> {
        let mut waves = self.waves.forward(white, |_| 1.0);
        let variances = self.bands.spread(&self.variances.of_band);
        waves.iter_mut().zip(variances).for_each(|(wave, variance)| *wave *= variance.sqrt());
        self.waves.backward(waves)
    }
}

/// By how much deviance the means are further from the fit than the repeats allow, beyond [`CHANCE`].
fn sharing(means: Power, repeats: Power) -> Option<f64> {
    (means.freedom > 0.5 && repeats.freedom > 0.5).then_some(())?;
    let ratio = (means.squares / means.freedom) / (repeats.squares / repeats.freedom);
    let test = FisherSnedecor::new(means.freedom, repeats.freedom).ok().filter(|_| ratio > 1.0)?;
    let chance = test.sf(ratio.min(1e12)).max(f64::MIN_POSITIVE);
    Some(2.0 * (CHANCE / chance).ln())
}

impl<'l> Waves<'l> {
    fn new(
        layout: &'l Layout,
        residual: &[f64],
        rank: usize,
        planner: &mut DctPlanner<f64>,
    ) -> Self {
        let plans = layout.records.iter().map(|record| planner.plan_dct2(record.len())).collect();
        let (rows, groups) = (residual.len() as f64, layout.groups() as f64);
        let mut sizes = Vec::new();
        if layout.members().any(|members| members.len() as f64 != rows / groups) {
            let parts = layout.part(residual);
            let squares = |parts: &[f64]| parts.iter().map(|part| part * part).sum::<f64>();
            let (means, rests) = parts.split_at(layout.groups());
            let total = squares(means) / (groups - rank as f64).max(1.0);
            let own = (squares(rests) / (rows - groups) / total).min(1.0);
            let size = |count: usize| (own + (1.0 - own) * count as f64 * groups / rows).sqrt();
            sizes.extend(layout.members().map(|members| size(members.len())));
        }
        Self { layout, sizes, plans }
    }

    /// Multiplies each group's part by a `factor` of its size, and transforms each record.
    fn forward(&self, series: &[f64], factor: fn(f64) -> f64) -> Vec<f64> {
        let mut parts = self.layout.part(series);
        parts.iter_mut().zip(&self.sizes).for_each(|(part, &size)| *part *= factor(size));
        for (record, plan) in self.layout.records.iter().zip(&self.plans) {
            let waves = &mut parts[record.clone()];
            plan.process_dct2(waves);
            normalize(waves, FRAC_1_SQRT_2);
        }
        parts
    }

    fn backward(&self, mut parts: Vec<f64>) -> Vec<f64> {
        for (record, plan) in self.layout.records.iter().zip(&self.plans) {
            let waves = &mut parts[record.clone()];
            normalize(waves, FRAC_1_SQRT_2.recip());
            plan.process_dct3(waves);
        }
        parts.iter_mut().zip(&self.sizes).for_each(|(part, size)| *part *= size);
        self.layout.join(&parts)
    }

    fn grams(
        &self,
        backend: Backend,
        bands: &Bands,
        columns: &[&[f64]],
        factor: fn(f64) -> f64,
    ) -> Vec<DMatrix<f64>> {
        let waves = Vec::from_iter(columns.iter().map(|column| self.forward(column, factor)));
        bands.grams(backend, &Vec::from_iter(waves.iter().map(Vec::as_slice)))
    }

    fn lag_one(&self, backend: Backend, residual: &[f64]) -> f64 {
        let means = &self.layout.part(residual)[..self.layout.groups()];
        let records = self.layout.records.iter().map(|record| &means[record.clone()]);
        let overlap = records.map(|own| backend.dot(&own[1..], &own[..own.len() - 1]));
        overlap.sum::<f64>() / backend.dot(means, means)
    }
}

/// Makes a cosine transform keep lengths. The first wave takes a further factor.
fn normalize(waves: &mut [f64], first: f64) {
    let factor = (2.0 / waves.len() as f64).sqrt();
    waves.iter_mut().for_each(|wave| *wave *= factor);
    waves[0] *= first;
}
