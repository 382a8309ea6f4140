//! The spectra that the noise may have, each weighed by how well it explains the residuals.
//!
//! A wide band shows its own level. The narrow ones at the slow end cannot, and there a term takes
//! up much of the evidence. So a family of smooth spectra is tried on them, from white to a random
//! walk. A spectrum counts by its prior share times its likelihood, with its size left free.

use std::f64::consts::{FRAC_PI_2, PI};
use std::iter::successors;

use super::bands::{Bands, LinearFit, Share};
use super::trials::Trials;
use crate::problem::Data;

/// The prior shares of the kinds of spectrum. Most noise is white, a walk or nearly an autoregression.
const WHITE: f64 = 0.45;
const WALK: f64 = 0.15;
const AUTOREGRESSIVE: f64 = 0.2;
const FLICKER: f64 = 0.08;
const DRIFT_AND_WHITE: f64 = 0.08;
const SMOOTHED: f64 = 0.04;
/// The cosine at which the reddest spectrum levels off, which is beyond the record.
const LOWEST_KNEE: f64 = 0.5;
/// The same for smoothed noise. With a lower knee it would pass for any curve.
const LOWEST_SMOOTH_KNEE: f64 = 8.0;
/// White noise under smoothed noise, as shares of its highest level.
const FLOORS: [f64; 2] = [1e-2, 1e-4];
/// Known errors count as this many degrees of freedom. More would trust them over the residuals.
const KNOWN_FREEDOM: f64 = 30.0;
/// A search is drawn to where the noise is strong. It could as well have chosen any cosine whose
/// level is at least this share of that at the term.
const RIVAL_LEVEL: f64 = 0.5;

/// One spectrum, scaled to the residuals.
struct Spectrum {
    weight: f64,
    /// The variance of a cosine in each band.
    levels: Vec<f64>,
    /// The degrees of freedom behind its size.
    freedom: f64,
}

pub(super) struct Spectra<'a> {
    bands: &'a Bands,
    fit: &'a LinearFit<'a>,
    all: Vec<Spectrum>,
}

impl<'a> Spectra<'a> {
    pub fn new(data: &Data, bands: &'a Bands, fit: &'a LinearFit, may_be_red: bool) -> Self {
        let (narrow, rounding) = (bands.narrow, data.noise_floor() / data.len() as f64);
        let squares = |band: usize| fit.squares[band] + rounding * fit.freedom[band];
        let freedom: f64 = fit.freedom[..narrow].iter().sum();
        let scaled = |(prior, mut levels): (f64, Vec<f64>)| {
            let sum: f64 = (0..narrow).map(|band| squares(band) / levels[band]).sum();
            let volume: f64 =
                levels.iter().zip(&fit.freedom).map(|(level, own)| own * level.ln()).sum();
            levels.iter_mut().for_each(|level| *level *= sum / freedom);
            levels
                .extend((narrow..bands.ranges.len()).map(|band| squares(band) / fit.freedom[band]));
            Spectrum { weight: prior.ln() - 0.5 * (volume + freedom * sum.ln()), levels, freedom }
        };
        let mut all = Vec::from_iter(shapes(bands, may_be_red).into_iter().map(scaled));
        let best = all.iter().map(|spectrum| spectrum.weight).fold(f64::MIN, f64::max);
        all.iter_mut().for_each(|spectrum| spectrum.weight = (spectrum.weight - best).exp());
        if data.known_errors {
            let white = &mut all[0];
            white.freedom += KNOWN_FREEDOM;
            let sum = white.levels[0] * freedom + data.unit.powi(2) * KNOWN_FREEDOM;
            // Errors that are stated too small must not make a finding.
            let level = white.levels[0].max(sum / white.freedom);
            white.levels[..narrow].fill(level);
        }
        Self { bands, fit, all }
    }

    /// The chance that any of the `trials` does as well in noise alone, by the best of these `shares`.
    pub fn false_alarm(&self, shares: &[Share], trials: &Trials) -> f64 {
        let Bands { ranges, narrow, .. } = self.bands;
        let expected = |spectrum: &Spectrum, share: &Share| {
            let part = |band: usize| share.by_band[band] * spectrum.levels[band];
            let slow: f64 = (0..*narrow).map(part).sum();
            let level = slow + (*narrow..ranges.len()).map(part).sum::<f64>();
            // Satterthwaite's degrees of freedom for a sum of separate estimates.
            let doubt = (*narrow..ranges.len())
                .map(|band| (part(band) / level).powi(2) / self.fit.freedom[band])
                .fold((slow / level).powi(2) / spectrum.freedom, |sum, own| sum + own);
            let rivals =
                ranges.iter().zip(&spectrum.levels).filter(|(_, own)| **own >= RIVAL_LEVEL * level);
            let rivals: usize = rivals.map(|(range, _)| range.len()).sum();
            trials.as_strong(share.squares / level, doubt.recip(), rivals, self.bands.len())
        };
        let (mut count, mut total) = (0.0, 0.0);
        for spectrum in self.all.iter().filter(|spectrum| spectrum.weight > 0.0) {
            let least =
                shares.iter().map(|share| expected(spectrum, share)).fold(f64::INFINITY, f64::min);
            count += spectrum.weight * least;
            total += spectrum.weight;
        }
        if total > 0.0 { -(-count / total).exp_m1() } else { 1.0 }
    }
}

/// The prior share of each spectrum, and its level in the narrow bands. White comes first.
fn shapes(bands: &Bands, may_be_red: bool) -> Vec<(f64, Vec<f64>)> {
    let (narrow, count) = (&bands.ranges[..bands.narrow], bands.len() as f64);
    let mut shapes = vec![(WHITE, vec![1.0; narrow.len()])];
    if !may_be_red {
        return shapes;
    }
    // Near a cosine's number, but levelling off as the spectrum of a series in whole steps does.
    let rates = Vec::from_iter(narrow.iter().map(|range| {
        let middle = (0.5 * (range.start + range.end - 1) as f64).max(LOWEST_KNEE);
        2.0 * count / PI * (FRAC_PI_2 * middle / count).sin()
    }));
    let top = narrow.last().map_or(0.0, |last| 0.5 * last.end as f64);
    let ladder = |from: f64, ratio: f64| {
        successors(Some(from), move |at| Some(at * ratio)).take_while(move |&at| at <= top)
    };
    let levels = |level: &dyn Fn(f64) -> f64| Vec::from_iter(rates.iter().map(|&rate| level(rate)));
    let fall = |rate: f64, knee: f64| (1.0 + (rate / knee).powi(2)).recip();
    let mut add = |prior: f64, kind: Vec<Vec<f64>>| {
        let each = prior / kind.len() as f64;
        shapes.extend(kind.into_iter().map(|levels| (each, levels)));
    };
    add(WALK, vec![levels(&|rate| rate.powi(-2))]);
    add(
        AUTOREGRESSIVE,
        ladder(LOWEST_KNEE, 1.6).map(|knee| levels(&|rate| fall(rate, knee))).collect(),
    );
    // White noise takes over at `crossing`.
    let crossings = ladder(4.0, 4.0).chain([f64::INFINITY]);
    add(
        FLICKER,
        crossings.map(|crossing| levels(&|rate| rate.recip() + crossing.recip())).collect(),
    );
    let drifts = ladder(1.0, 4.0)
        .flat_map(|knee| ladder(3.0 * knee, 2.0).map(move |crossing| (knee, crossing)));
    add(
        DRIFT_AND_WHITE,
        drifts
            .map(|(knee, crossing)| levels(&|rate| fall(rate, knee) + fall(crossing, knee)))
            .collect(),
    );
    let smooth = ladder(LOWEST_SMOOTH_KNEE, 2.0).flat_map(|knee| FLOORS.map(|floor| (knee, floor)));
    add(
        SMOOTHED,
        smooth.map(|(knee, floor)| levels(&|rate| fall(rate, knee).powi(2) + floor)).collect(),
    );
    shapes
}
