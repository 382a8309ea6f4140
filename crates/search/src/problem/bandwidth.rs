//! Finds how fast a long series oscillates at all, so that its sample need be scanned no further.
//!
//! A scan's length follows its fastest rate, and not its rows. A wave that this misses is one that the
//! sample could hardly show, and is left to the tests on all rows.

use std::f64::consts::{LN_2, PI};

use rustfft::num_complex::Complex32;

use super::{Data, Sampling};

/// The rows of a stretch, and how many stretches are spread over the record. Each sees a wave twice as
/// faint as a sample can.
const STRETCH: (usize, usize) = (16_384, 4);
/// Rows that need more cells than this each are too clumped to tell.
const MOST_CELLS_PER_ROW: usize = 32;
/// Noise passes for a wave in one record of so many.
const ODDS: f64 = 100.0;
/// A scan goes this many times as far as the fastest wave, and over this many cycles at least.
const MARGIN: f64 = 2.0;
const FEWEST_CYCLES: f64 = 2048.0;

/// The most cycles over the record that are worth a scan. `None` unless many rows ascend along the axis.
pub(super) fn cycles(data: &Data, axis: &Sampling) -> Option<f64> {
    let (rows, count) = STRETCH;
    (data.len() >= count * rows && axis.positions.is_sorted()).then_some(())?;
    let firsts = (0..count).map(|stretch| stretch * (data.len() - rows) / (count - 1));
    let rates = firsts.map(|first| fastest(data, axis, first..first + rows));
    let rate = rates.into_iter().try_fold(0.0, |most: f64, rate| Some(most.max(rate?)))?;
    Some((MARGIN * rate * axis.span).max(FEWEST_CYCLES))
}

/// The highest rate that stands out from the noise on these packed `rows`.
fn fastest(data: &Data, axis: &Sampling, rows: std::ops::Range<usize>) -> Option<f64> {
    let (positions, observed) = (&axis.positions[rows.clone()], &data.observed[rows]);
    let (span, spacing) = (positions[positions.len() - 1] - positions[0], axis.spacing(axis.top));
    let len = Some(span / spacing + 1.5)
        .filter(|&len| len < (MOST_CELLS_PER_ROW * positions.len()) as f64)?;
    let mut cells = vec![Complex32::ZERO; (len as usize).next_power_of_two()];
    let (mean, spread) =
        (observed.iter().sum::<f64>() / observed.len() as f64, data.variation.sqrt());
    for (position, y) in positions.iter().zip(observed) {
        // Without a taper, the ends of a slow wave would leak into every bin.
        let taper = (PI * (position - positions[0]) / span).sin().powi(2);
        let cell = ((position - positions[0]) / spacing + 0.5) as usize;
        cells.get_mut(cell)?.re += (taper * data.unit * (y - mean) / spread) as f32;
    }
    axis.fft(cells.len()).process(&mut cells);
    let powers = Vec::from_iter(cells[..=cells.len() / 2].iter().map(Complex32::norm_sqr));
    let median = *powers.clone().select_nth_unstable_by(powers.len() / 2, f32::total_cmp).1;
    let limit = median * ((ODDS * (STRETCH.1 * powers.len()) as f64).ln() / LN_2) as f32;
    let bin = powers.iter().rposition(|&power| power > limit).unwrap_or(0);
    Some(bin as f64 / (cells.len() as f64 * spacing))
}
