//! Finds noise that rows have in common: shared among repeats, or correlated between neighbours.
//!
//! Among the [`Waves`] of the residuals, that is a matter of each one's variance.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use metrics_core::Backend;
use nalgebra::DMatrix;
use rustdct::DctPlanner;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::Frame;
use super::bands::{Bands, Power};
use super::layout::Layout;
use super::spectra::spectra;
use super::variances::Variances;
use super::waves::Waves;

/// The deviance to gain over white noise, which gains it about once in thirty.
const NEEDED: f64 = 1.5;
/// Repeats share an error if their means would lie so far from the fit by chance less often than this.
const CHANCE: f64 = 0.03;
/// Fewer spare means cannot show serial correlation.
const LEAST_FREEDOM: f64 = 8.0;
/// From this many rows a look at blocks comes first. It passes on what is off by so many standard errors,
/// and by this share.
const MANY_ROWS: usize = 4096;
const UNUSUAL: (f64, f64) = (3.0, 0.03);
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

/// Looks for kinship along some layouts. It keeps its transforms' plans.
pub(super) struct Finder<'l> {
    backend: Backend,
    layouts: &'l [Layout],
    planner: DctPlanner<f64>,
}

impl<'l> Finder<'l> {
    pub fn new(backend: Backend, layouts: &'l [Layout]) -> Self {
        Self { backend, layouts, planner: DctPlanner::new() }
    }

    /// The strongest kinship. `lenience` lowers the deviance that is needed.
    pub fn find(&mut self, frame: &Frame, lenience: f64) -> Option<Kinship<'l>> {
        let extra = 2.0 * (self.layouts.len() as f64).ln() - lenience;
        let promising = self
            .layouts
            .iter()
            .filter(|layout| !is_plainly_white(self.backend, layout, &frame.residual));
        let found = promising.filter_map(|layout| {
            let waves = Waves::new(layout, &frame.residual, frame.design.len(), &mut self.planner);
            Kinship::within(self.backend, waves, frame, extra)
        });
        found.max_by(|a, b| a.margin.total_cmp(&b.margin))
    }
}

/// Whether a long series varies alike between blocks of every length, which spares it the transform.
pub(super) fn is_plainly_white(backend: Backend, layout: &Layout, residual: &[f64]) -> bool {
    if residual.len() < MANY_ROWS {
        return false;
    }
    let variance = backend.dot(residual, residual) / residual.len() as f64;
    let is_usual = |&(squares, count): &(f64, f64)| {
        (squares / count / variance - 1.0).abs() < (UNUSUAL.0 * (2.0 / count).sqrt()).max(UNUSUAL.1)
    };
    // For each length of block, the squares of the differences within pairs, and their number.
    let mut levels = vec![(0.0, 0.0); layout.groups().ilog2() as usize];
    let halve = |sums: &[f64], level: &mut (f64, f64)| {
        let pairs = sums.as_chunks().0;
        let joined = Vec::from_iter(pairs.iter().map(|[a, b]| FRAC_1_SQRT_2 * (a + b)));
        // What the pairs' sums do not hold, their differences do.
        let paired = pairs.as_flattened();
        level.0 += backend.dot(paired, paired) - backend.dot(&joined, &joined);
        level.1 += joined.len() as f64;
        joined
    };
    let climb = |sums: &[f64], levels: &mut [(f64, f64)]| {
        levels.iter_mut().fold(sums.to_vec(), |sums, level| halve(&sums, level))
    };
    // The first levels are climbed in cache.
    let (short, long) = levels.split_at_mut(layout.groups().min(MANY_ROWS).ilog2() as usize);
    let tops =
        Vec::from_iter(layout.sums(residual).chunks(MANY_ROWS).flat_map(|own| climb(own, short)));
    let whole = climb(&tops, long)[0];
    levels.iter().chain([&(whole * whole, 1.0)]).all(is_usual)
}

impl<'l> Kinship<'l> {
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
        let mut waves = self.waves.forward(white, |_| 1.0, &mut Vec::new());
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
