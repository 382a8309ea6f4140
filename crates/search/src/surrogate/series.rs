//! Draws series with the data's values in another order, and nearly a given spectrum.
//!
//! Random phases alone give normal noise, beside which any outlier looks like a finding. So a series
//! is given the data's values and the spectrum in turn, by the method known as IAAFT.

use std::f64::consts::TAU;
use std::sync::Arc;

use rand::RngExt;
use rand_distr::{Exp1, Gamma};
use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlannerScalar};

use crate::problem::Stream;

/// The most rounds of values and spectrum. Later ones change little.
const ROUNDS: usize = 30;
/// The frequencies on each side of one that give the level of the noise there: the fewest that can,
/// and the most that are used. There are as many on each side, so that a slope does not bias it.
pub(super) const NEIGHBOURS: (usize, usize) = (2, 8);

pub(super) struct Generator {
    /// The data's values, ascending.
    values: Vec<f64>,
    /// The data's amplitude at each frequency.
    amplitudes: Vec<f64>,
    /// The residuals' amplitudes, if the data's cycles are to be left out.
    background: Option<Vec<f64>>,
    forward: Arc<dyn Fft<f64>>,
    inverse: Arc<dyn Fft<f64>>,
}

impl Generator {
    /// With `residuals`, the series have their smoothed spectrum in place of the data's own.
    pub fn new(series: &[f64], residuals: Option<&[f64]>) -> Self {
        let (mut planner, mut values) = (FftPlannerScalar::new(), series.to_vec());
        let forward = planner.plan_fft_forward(series.len());
        values.sort_unstable_by(f64::total_cmp);
        // Only ranks are taken from a spectrum, so any unit that keeps its squares in range will do.
        let unit = (values[values.len() - 1] - values[0]).max(f64::MIN_POSITIVE);
        let amplitudes = |series: &[f64]| {
            let mut cells = Vec::from_iter(series.iter().map(|y| Complex64::from(y / unit)));
            forward.process(&mut cells);
            Vec::from_iter(cells.iter().map(|cell| cell.norm()))
        };
        Self {
            values,
            amplitudes: amplitudes(series),
            background: residuals.map(amplitudes),
            inverse: planner.plan_fft_inverse(series.len()),
            forward,
        }
    }

    pub fn draw(&self, stream: &mut Stream, out: &mut [f64]) {
        let len = out.len();
        let (mut wanted, mut cells) = (vec![0.0; len], vec![Complex64::ZERO; len]);
        for bin in 1..=len / 2 {
            wanted[bin] = self.amplitude(bin, stream);
            wanted[len - bin] = wanted[bin];
            cells[bin] = Complex64::cis(TAU * stream.random::<f64>());
            cells[len - bin] = cells[bin].conj();
        }
        let mut ranked = Vec::from_iter(0..len);
        for round in 0..ROUNDS {
            for (cell, amplitude) in cells.iter_mut().zip(&wanted) {
                *cell = *cell / cell.norm().max(f64::MIN_POSITIVE) * amplitude;
            }
            self.inverse.process(&mut cells);
            let by_value = |a: &usize, b: &usize| cells[*a].re.total_cmp(&cells[*b].re);
            if round > 0 && ranked.is_sorted_by(|a, b| by_value(a, b).is_le()) {
                break;
            }
            ranked.sort_by(by_value);
            ranked.iter().zip(&self.values).for_each(|(&row, &value)| out[row] = value);
            cells.iter_mut().zip(&*out).for_each(|(cell, value)| *cell = value.into());
            self.forward.process(&mut cells);
        }
    }

    /// The data's own amplitude, or one that noise like its neighbours' might have.
    fn amplitude(&self, bin: usize, stream: &mut Stream) -> f64 {
        let reach = (bin - 1).min(NEIGHBOURS.1);
        match (&self.background, Gamma::new(2.0 * reach as f64, 1.0)) {
            (Some(background), Ok(sum)) if reach >= NEIGHBOURS.0 => {
                let pair =
                    |far: usize| background[bin - far].powi(2) + background[bin + far].powi(2);
                // So few neighbours leave the level in doubt, and it is drawn too.
                let level = (1..=reach).map(pair).sum::<f64>() / stream.sample(sum);
                (level * stream.sample::<f64, _>(Exp1)).sqrt()
            }
            _ => self.amplitudes[bin],
        }
    }
}
