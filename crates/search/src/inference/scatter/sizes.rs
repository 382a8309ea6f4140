//! Finds noise whose size changes with the prediction, along an input, or with the weights.

use metrics_core::Backend;
use nalgebra::DMatrix;

use super::bands::Bands;
use super::variances::{Shape, Variances};
use super::{Frame, Study, robust_deviation};
use crate::inference::fit::Along;

/// The deviance to gain along the prediction. Even noise gains it about once in fifty.
const NEEDED: f64 = 2.5;
/// Along an input it takes this much more, as such noise is rarer.
const NEEDED_ALONG_INPUT: f64 = 3.0;
/// The residuals' sizes must rise or fall by the first of these many standard errors, or follow the
/// variances that were fitted to them by the second. One outlier would otherwise pass for uneven noise.
const AGREEING: [f64; 2] = [2.2, 4.5];
/// A residual of this many deviations counts half as much as any can.
const SATURATION: f64 = 1.35;
/// Fewer spare rows cannot show it.
const LEAST_FREEDOM: usize = 6;
/// Bands over the range, and more for each halving of a prediction, down to this share of the largest.
const EVEN_BANDS: f64 = 12.0;
const HALVINGS: i32 = 14;
/// The variance is `floor + prediction^power`, with the largest prediction as 1. Counts and
/// proportional noise get most of the prior weight.
const POWERS: [(f64, f64); 5] = [(0.5, 1.0), (1.0, 3.0), (1.5, 1.0), (2.0, 3.0), (3.0, 0.5)];
const FLOORS: [(f64, f64); 6] =
    [(1e-9, 3.0), (1e-4, 1.0), (1e-3, 1.0), (1e-2, 1.0), (0.05, 1.0), (0.25, 1.0)];
/// Those two often have no floor at all, which gets this much more weight.
const PURE: f64 = 5.0;
/// By how much the noise may grow from one end of an input to the other.
const RATIOS: [f64; 6] = [1.6, 2.5, 4.0, 7.0, 15.0, 50.0];

/// Adding this leaves a small number, rounded, in the last bits. Unlike a cast, that runs in vectors.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

pub(super) struct Sizes {
    pub along: Along,
    pub bands: Bands,
    pub grams: Vec<DMatrix<f64>>,
    /// A shape's mark is its power of the prediction.
    pub variances: Variances,
    /// The deviance that was gained beyond what was needed.
    pub margin: f64,
}

impl Sizes {
    /// From a frame's `columns`, in this `unit`. `lenience` lowers the deviance that is needed.
    pub fn find(study: &Study, columns: &[&[f64]], unit: f64, lenience: f64) -> Option<Self> {
        let Study { problem, predicted, .. } = *study;
        let (data, inputs, backend) = (problem.data(), problem.model.inputs(), problem.backend);
        (study.may_be_uneven && data.len() >= columns.len() - 1 + LEAST_FREEDOM).then_some(())?;
        let along = Vec::from_iter(problem.orders().iter().filter_map(|order| order.input));
        let examine = |kind: Along| {
            let (bands, shapes, needed) = match kind {
                Along::Weight => {
                    let weights = data.weights.as_ref().filter(|_| study.has_own_weights)?;
                    let bands = bands_of(backend, weights, |weight| weight, true)?;
                    let shapes = misweighings(&bands.places);
                    (bands, shapes, NEEDED)
                }
                Along::Prediction | Along::Group => {
                    let bands = bands_of(backend, predicted, f64::abs, true)?;
                    let shapes = powers(&bands.places);
                    (bands, shapes, NEEDED)
                }
                Along::Input(input) => {
                    let bands = bands_of(backend, &data.among(inputs[input]), |x| x, false)?;
                    let shapes = ramps(&bands.places);
                    (bands, shapes, NEEDED + NEEDED_ALONG_INPUT + 2.0 * (along.len() as f64).ln())
                }
            };
            let mut grams = bands.grams(problem.backend, columns);
            grams.iter_mut().for_each(|gram| *gram /= unit * unit);
            let even = Variances::even(&bands, &grams)?;
            let mut variances =
                Variances::shaped(&bands, &grams, &shapes, &even, needed - lenience)?;
            // An estimate that is far off makes its noisiest rows look noisier, which is doubt enough.
            variances.is_averaged = false;
            let margin = variances.gain - needed;
            Some(Self { along: kind, bands, grams, variances, margin })
        };
        let found = [Along::Weight, Along::Prediction]
            .into_iter()
            .chain(along.iter().copied().map(Along::Input))
            .filter_map(examine);
        found.max_by(|a, b| a.margin.total_cmp(&b.margin))
    }

    /// Whether the `residual` shows these sizes when no row counts for much.
    pub fn is_borne_out(&self, residual: &[f64]) -> bool {
        let half = SATURATION * robust_deviation(residual).max(f64::MIN_POSITIVE);
        let scores =
            Vec::from_iter(residual.iter().map(|value| value.abs() / (value.abs() + half)));
        let ranks = Vec::from_iter((0..self.bands.places.len()).map(|band| band as f64));
        let logs = Vec::from_iter(self.variances.of_band.iter().map(|variance| variance.ln()));
        [ranks, logs].iter().zip(AGREEING).any(|(figures, needed)| {
            let agreement = metrics_core::cc(&scores, &Vec::from_iter(self.bands.spread(figures)));
            agreement.is_ok_and(|cc| cc.abs() * (scores.len() as f64).sqrt() > needed)
        })
    }

    /// Each band's standard deviation.
    pub fn deviations(&self) -> Vec<f64> {
        self.variances.of_band.iter().map(|variance| variance.sqrt()).collect()
    }

    /// The residual of the fit that allows for the sizes, with each row over its size.
    pub fn standardize(&self, backend: Backend, frame: &Frame) -> Vec<f64> {
        let mut residual = vec![0.0; frame.residual.len()];
        let factors = self.variances.correction.iter().map(|taken| -taken).chain([1.0]);
        backend.combine(0.0, factors.zip(frame.columns()), &mut residual);
        let deviations = self.deviations();
        residual.iter_mut().zip(self.bands.spread(&deviations)).for_each(|(r, size)| *r /= size);
        residual
    }
}

/// Bands by value alone, so that the order of the rows does not matter.
fn bands_of(
    backend: Backend,
    series: &[f64],
    place: impl Fn(f64) -> f64 + Copy,
    by_halvings: bool,
) -> Option<Bands> {
    let (least, most) =
        series.iter().map(|&value| place(value)).fold((f64::MAX, f64::MIN), |(a, b), v| {
            (if v < a { v } else { a }, if v > b { v } else { b })
        });
    (most - least).is_normal().then_some(())?;
    let (per_unit, per_smallest) = (EVEN_BANDS / (most - least), 2f64.powi(HALVINGS) / most);
    let mut keys = vec![0; series.len()];
    backend.vectorize(
        #[inline(always)]
        || {
            for (key, &value) in keys.iter_mut().zip(series) {
                // The odd offsets keep evenly spaced values off the edges, where rounding would decide.
                let even = per_unit * (place(value) - least) + 0.013;
                // The exponent of a square counts half halvings, far sooner than a logarithm does.
                let square = 1.427 * (place(value) * per_smallest).max(1.0).powi(2);
                let steps = if by_halvings { (square.to_bits() >> 52) - 1023 } else { 0 };
                *key = ((even + ROUNDER).to_bits() as u8).wrapping_add(steps as u8);
            }
        },
    );
    Some(Bands::keyed(keys, series.iter().map(|&value| place(value))))
}

fn powers(places: &[f64]) -> Vec<Shape> {
    let (most, mut shapes) = (places[places.len() - 1], vec![Shape::flat(3.0, places)]);
    for (power, weight) in POWERS {
        let raised = Vec::from_iter(places.iter().map(|place| (place / most).powf(power)));
        let shape = |(floor, share)| Shape::new(weight * share, power, &raised, |own| floor + own);
        shapes.extend(FLOORS.map(shape));
        shapes.extend((power == 1.0 || power == 2.0).then(|| shape((FLOORS[0].0, PURE))));
    }
    shapes
}

/// What is left where the weights should have been a lower or higher power of themselves. The likeliest
/// case is that there should have been none.
fn misweighings(places: &[f64]) -> Vec<Shape> {
    let powers =
        [(-1.0, 1.0), (-0.5, 1.0), (0.0, 1.0), (0.25, 1.0), (0.5, 2.0), (1.0, 4.0), (2.0, 1.0)];
    let shape =
        |(power, prior)| Shape::new(prior, 0.0, places, |own| (own / places[0]).powf(power));
    powers.map(shape).into()
}

/// Sizes that rise or fall, in a line or by a steady factor.
fn ramps(places: &[f64]) -> Vec<Shape> {
    let (least, most) = (places[0], places[places.len() - 1]);
    let shares = Vec::from_iter(places.iter().map(|place| (place - least) / (most - least)));
    let mut shapes = vec![Shape::flat(2.0, places)];
    for ratio in RATIOS.into_iter().flat_map(|ratio| [ratio, ratio.recip()]) {
        shapes.push(Shape::new(1.0, 0.0, &shares, |share| (1.0 + (ratio - 1.0) * share).powi(2)));
        shapes.push(Shape::new(0.5, 0.0, &shares, |share| (2.0 * share * ratio.ln()).exp()));
    }
    shapes
}
