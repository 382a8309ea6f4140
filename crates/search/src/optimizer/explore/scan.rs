//! Finds the rates at which a residual oscillates most, from one FFT.

use std::sync::{Mutex, PoisonError};

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use crate::engine::Problem;

#[derive(Clone, Copy)]
pub(super) struct Peak {
    pub rate: f64,
    /// Relative to the scan's other peaks.
    pub height: f64,
}

/// The `count` highest peaks in a frequency's band, highest first.
///
/// `carrier` holds the sine and cosine columns of the frequency's term at a rate of zero. They carry
/// its envelope and any other phase, such as a chirp's, so the scan matches the whole term.
pub(super) fn peaks(
    problem: &Problem,
    frequency: usize,
    values: &[f64],
    residual: &[f64],
    carrier: Option<[&[f64]; 2]>,
    count: usize,
) -> Vec<Peak> {
    let (sampling, (lo, hi)) = (&problem.samplings[frequency], problem.band(frequency, values));
    let spacing = sampling.spacing(hi);
    let len = padded(2.0 * (sampling.span / spacing + 1.0));
    let factors = problem.data().factors.as_deref();
    let weighed = |row: usize| match carrier {
        Some([sin, cos]) => [residual[row] * cos[row], -residual[row] * sin[row]],
        None => [residual[row] * factors.map_or(1.0, |factors| factors[row]), 0.0],
    };
    // Single precision is enough to rank peaks, once the values are near one.
    let norm = |column: &[f64]| problem.backend.dot(column, column).sqrt();
    let weights = carrier.map_or(factors.map_or(1.0, norm), |[sin, cos]| norm(sin) + norm(cos));
    let (unit, per_cell) = ((norm(residual) * weights).recip(), spacing.recip());
    let mut grid = vec![Complex32::ZERO; len];
    for (row, position) in sampling.positions.iter().enumerate() {
        let [re, im] = weighed(row).map(|part| (part * unit) as f32);
        grid[(((position - sampling.origin) * per_cell + 0.5) as usize).min(len - 1)] +=
            Complex32::new(re, im);
    }
    let planner = sampling.planner.get_or_init(|| Mutex::new(FftPlanner::new()));
    let fft = planner.lock().unwrap_or_else(PoisonError::into_inner).plan_fft_forward(len);
    fft.process(&mut grid);

    // Bins repeat past the grid's own rate, and mirror about half of it unless there is a carrier.
    let per_rate = len as f64 * spacing;
    let (first, half) = ((lo * per_rate).min(1e15) as i64, len as i64 / 2);
    let last = ((hi * per_rate).ceil() as i64)
        .min(first + if first < half / 8 { half - first } else { 2 * half })
        .max(first);
    let mut found: Vec<Peak> = Vec::with_capacity(count + 1);
    for sign in [1, -1].into_iter().take(if carrier.is_some() { 2 } else { 1 }) {
        let mut cell = (sign * (first - 1)).rem_euclid(len as i64) as usize;
        let mut next = || {
            let power = grid[cell].norm_sqr();
            cell = if sign > 0 {
                if cell + 1 == len { 0 } else { cell + 1 }
            } else {
                cell.checked_sub(1).unwrap_or(len - 1)
            };
            power
        };
        let (mut before, mut here, mut least) = (next(), next(), 0.0);
        for bin in first..=last {
            let after = next();
            if here > least && (here >= before || bin == first) && (here > after || bin == last) {
                let [a, b, c] = [before, here, after].map(|power| f64::from(power).sqrt());
                let shift = if 2.0 * b > a + c {
                    (0.5 * (a - c) / (a - 2.0 * b + c)).clamp(-0.5, 0.5)
                } else {
                    0.0
                };
                // A rate of zero or of exactly half the grid's leaves only a cosine, and no gradient.
                let rate = ((bin as f64 + shift).max(0.5) - if bin == half { 0.3 } else { 0.0 })
                    / per_rate;
                let peak = Peak {
                    rate: sign as f64 * rate.clamp(lo, hi),
                    height: b - 0.25 * (a - c) * shift,
                };
                found.insert(found.partition_point(|other| other.height >= peak.height), peak);
                found.truncate(count);
                least = found
                    .get(count - 1)
                    .map_or(0.0, |peak| (0.8 * peak.height * peak.height) as f32);
            }
            (before, here) = (here, after);
        }
    }
    found
}

/// The least quick FFT length that is at least `len`.
fn padded(len: f64) -> usize {
    let power = (len as usize).max(64).next_power_of_two();
    if (3 * power / 4) as f64 >= len { 3 * power / 4 } else { power }
}
