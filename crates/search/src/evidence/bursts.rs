//! Finds a wave that lasts for only part of the record, by spectra of windows of every length.

use std::f32::consts::PI;

use rustfft::num_complex::Complex32;

use super::residual::{Lead, Pattern, Residual};
use crate::problem::Sampling;

/// The shortest window, in cells, and the ratio to the next. A burst between two lengths still shows
/// four fifths of its power.
const LENGTHS: (usize, usize) = (16, 4);
/// A window must hold this many cycles, or what it shows is a bump.
const FEWEST_CYCLES: usize = 2;
/// Windows of every length, place and rate amount to about this many tries for each cell.
const TRIALS_PER_CELL: f64 = 16.0;
/// A window with less weight than this many mean rows cannot tell a wave from an outlier.
const FEWEST_ROWS: f32 = 3.0;

impl Residual<'_, '_> {
    pub fn burst(&self, sampling: &Sampling) -> Option<Lead> {
        // A burst that is quicker than uneven rows is not worth a grid many times their number.
        let usual = if sampling.lattice.is_some() { sampling.top } else { 0.5 / sampling.gap };
        let top = sampling.top.min(usual);
        let spacing = sampling.spacing(top);
        let count = (sampling.span / spacing + 1.5) as usize;
        let total: f64 = (0..self.values.len()).map(|row| self.factor(row).powi(2)).sum();
        let unit = (self.squares * total).sqrt().recip();
        // Each cell's sum and weight, as shares of the whole.
        let mut cells = vec![(0.0f32, 0.0f32); count];
        for (row, position) in sampling.positions.iter().enumerate() {
            let cell = &mut cells
                [(((position - sampling.origin) / spacing + 0.5) as usize).min(count - 1)];
            cell.0 += (self.values[row] * self.factor(row) * unit) as f32;
            cell.1 += (self.factor(row).powi(2) / total) as f32;
        }

        let (mut share, mut best) = (0.0, None);
        let lengths = std::iter::successors(Some(LENGTHS.0), |length| Some(length * LENGTHS.1));
        for length in lengths.take_while(|&length| length <= count) {
            let taper = Vec::from_iter(
                (0..length).map(|at| (PI * (at as f32 + 0.5) / length as f32).sin()),
            );
            let fft = sampling.fft(2 * length);
            let mut scratch = vec![Complex32::ZERO; fft.get_inplace_scratch_len()];
            let mut window = vec![Complex32::ZERO; 2 * length];
            let last_bin = ((2 * length) as f64 * spacing * top) as usize;
            let starts = (0..count - length).step_by(length / 2).chain([count - length]);
            for start in starts {
                let tapered = || cells[start..].iter().zip(&taper);
                let weight: f32 = tapered().map(|(cell, taper)| cell.1 * taper * taper).sum();
                if weight * (self.values.len() as f32) < FEWEST_ROWS {
                    continue;
                }
                window.fill(Complex32::ZERO);
                window.iter_mut().zip(tapered()).for_each(|(out, (c, taper))| out.re = c.0 * taper);
                fft.process_with_scratch(&mut window, &mut scratch);
                for (bin, sum) in window.iter().enumerate().take(last_bin).skip(2 * FEWEST_CYCLES) {
                    if 2.0 * sum.norm_sqr() > share * weight {
                        share = 2.0 * sum.norm_sqr() / weight;
                        best = Some((start + length / 2, (2 * length) as f64 / bin as f64));
                    }
                }
            }
        }
        let (middle, period) = best?;
        let middle = sampling.origin + middle as f64 * spacing;
        let distance = |row: &usize| (sampling.positions[*row] - middle).abs();
        let row = (0..self.values.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let gain = f64::from(share) * self.squares;
        Some(Lead {
            pattern: Pattern::Burst {
                row: self.problem.data().rows.at(row),
                period: period * spacing,
            },
            gain,
            surprise: self.surprise(gain, 2, TRIALS_PER_CELL * count as f64),
        })
    }
}
