//! Finds the rates at which a residual oscillates most, by FFT on a grid of its axis.
//!
//! Plainly put: fit a sinusoid at each rate, and keep the rates that explain most. With each row
//! added to its nearest cell of an even grid, one FFT gives the sums for all rates at once.

use std::f64::consts::TAU;

use rustfft::num_complex::{Complex32, Complex64};

use crate::problem::{CELLS_PER_CYCLE, Problem, Sampling};

/// A grid with more cells than this is not padded: its FFT costs more than checking extra peaks.
const PADDED_UP_TO: f64 = 200_000.0;
/// Bins for each independent rate, so that no peak falls between them. Few rows get more, because
/// their peaks are close in height.
const PADDING: f64 = 2.0;
const PADDING_OF_FEW: (usize, f64) = (100, 6.0);
/// Runs of rows far apart give peaks that are as narrow as can be.
const PADDING_OF_RUNS: f64 = 4.0;
/// The length of a grid that the rows are wrapped around.
const WRAPPED: usize = 1 << 18;
/// A shorter FFT saves nothing.
const SHORTEST: usize = 64;
/// From this many rows a sine, a cosine and a constant are nearly orthogonal: on any rows, and on
/// rows that fill an even grid.
const ORTHOGONAL_FROM: [usize; 2] = [2000, 200];
/// Keeps the periodogram finite at rates whose sine or cosine the rows cannot see.
const RIDGE: f32 = 1e-4;
/// A peak between bins has more power than its bin, which holds at least this share of it.
const LEAST_IN_BIN: f64 = 0.8;
/// How far a peak is moved off zero and off half the grid's rate, in bins. Those rates leave only a
/// cosine, and no gradient.
const OFF_ENDS: (f64, f64) = (0.5, 0.3);

#[derive(Clone, Copy)]
pub(crate) struct Peak {
    pub rate: f64,
    /// The root of half the share of the residual that a sinusoid would explain.
    pub height: f64,
}

/// One thread's buffers. Single precision is enough to rank peaks.
#[derive(Default)]
pub(crate) struct Scanner {
    spectrum: Vec<Complex32>,
    /// The transform of the rows' weights alone.
    window: Vec<Complex32>,
    scratch: Vec<Complex32>,
    powers: Vec<f32>,
}

/// The grid for one band of rates.
pub(crate) struct Grid<'s> {
    pub sampling: &'s Sampling,
    pub band: (f64, f64),
    spacing: f64,
    pub len: usize,
    /// Whether a peak's place and height are only rough.
    pub coarse: bool,
}

impl<'s> Grid<'s> {
    /// The grid for the band of the frequency `at`.
    pub fn usual(problem: &'s Problem, at: usize, values: &[f64]) -> Self {
        Self::new(&problem.samplings[at], problem.band(at, values))
    }

    pub fn new(sampling: &'s Sampling, band: (f64, f64)) -> Self {
        let spacing = sampling.spacing(band.1);
        let is_long = sampling.span / spacing + 1.0 > PADDED_UP_TO;
        let padding = match sampling.positions.len() {
            _ if is_long => 1.0,
            rows if rows < PADDING_OF_FEW.0 => PADDING_OF_FEW.1,
            _ => PADDING,
        };
        let coarse = is_long || sampling.grid_step(band.1).is_none();
        Self { coarse, ..Self::padded(sampling, band, spacing, padding) }
    }

    /// A grid that is padded however long it is, for a scan that must miss nothing.
    pub fn deep(sampling: &'s Sampling, band: (f64, f64)) -> Self {
        Self::padded(sampling, band, sampling.spacing(band.1), PADDING)
    }

    /// A grid far shorter than the record, with the rows wrapped around it. Its bins skip most peaks,
    /// but the highest still lie where the separate runs of rows put the wave.
    pub fn wrapped(sampling: &'s Sampling, band: (f64, f64)) -> Self {
        let spacing = (CELLS_PER_CYCLE * band.1).recip();
        Self { sampling, band, spacing, len: WRAPPED, coarse: true }
    }

    fn padded(sampling: &'s Sampling, band: (f64, f64), spacing: f64, padding: f64) -> Self {
        let wanted = padding * (sampling.span / spacing + 1.0) + 1.0;
        let power = (wanted as usize).max(SHORTEST).next_power_of_two();
        let len = if (3 * power / 4) as f64 >= wanted { 3 * power / 4 } else { power };
        Self { sampling, band, spacing, len, coarse: true }
    }

    /// Adds each row's value to its nearest cell, and transforms the cells.
    fn transform(
        &self,
        value: impl Fn(usize) -> [f64; 2],
        out: &mut Vec<Complex32>,
        scratch: &mut Vec<Complex32>,
    ) {
        let (sampling, per_cell) = (self.sampling, self.spacing.recip());
        out.clear();
        out.resize(self.len, Complex32::ZERO);
        for (row, position) in sampling.positions.iter().enumerate() {
            let ([re, im], cell) =
                (value(row), ((position - sampling.origin) * per_cell + 0.5) as i64 as usize);
            let cell = if cell < self.len { cell } else { cell % self.len };
            out[cell] += Complex32::new(re as f32, im as f32);
        }
        let fft = sampling.fft(self.len);
        scratch.resize(fft.get_inplace_scratch_len(), Complex32::ZERO);
        fft.process_with_scratch(out, scratch);
    }

    /// The first and last bin of the band. Bins repeat past the grid's own rate, so it ends there.
    fn bins(&self) -> (usize, usize) {
        let [first, last] =
            [self.band.0, self.band.1].map(|rate| (rate * self.per_rate()).min(1e15));
        let first = first as usize;
        (first, (last.ceil() as usize).clamp(first, first + self.len))
    }

    pub(super) fn per_rate(&self) -> f64 {
        self.len as f64 * self.spacing
    }

    /// Calls `power` with the cell of each bin in the band, and of one more on each side.
    fn fill(&self, powers: &mut Vec<f32>, power: impl Fn(usize) -> f32) {
        let (first, last) = self.bins();
        let (mut cell, count) = ((first + self.len - 1) % self.len, last - first + 3);
        powers.clear();
        while powers.len() < count {
            powers.extend((cell..self.len.min(cell + count - powers.len())).map(&power));
            cell = 0;
        }
    }

    /// Merges the highest peaks among `powers` into `found`, which keeps `count`.
    fn pick(&self, powers: &[f32], sign: f64, count: usize, found: &mut Vec<Peak>) {
        let ((first, last), half) = (self.bins(), self.len / 2);
        let is_wrapped = self.per_rate() < self.sampling.span;
        let mut least = 0.0;
        for (bin, near) in (first..=last).zip(powers.windows(3)) {
            if near[1] <= least
                || near[1].is_nan()
                || (near[1] < near[0] && bin > first)
                || (near[1] <= near[2] && bin < last)
            {
                continue;
            }
            // Bins mirror about multiples of half the grid's rate, and the lowest alias stands for all.
            if bin > half && 2 * half * ((bin - 1) / half) >= bin + first {
                continue;
            }
            let [a, b, c] = [0, 1, 2].map(|at| f64::from(near[at].max(0.0)).sqrt());
            let shift = if 2.0 * b > a + c && !is_wrapped {
                (0.5 * (a - c) / (a - 2.0 * b + c)).clamp(-0.5, 0.5)
            } else {
                0.0
            };

            let rate = ((bin as f64 + shift).max(OFF_ENDS.0)
                - if bin == half { OFF_ENDS.1 } else { 0.0 })
                / self.per_rate();
            let peak = Peak {
                rate: sign * rate.clamp(self.band.0, self.band.1),
                height: b - 0.25 * (a - c) * shift,
            };
            found.insert(found.partition_point(|other| other.height >= peak.height), peak);
            found.truncate(count);
            least = found
                .get(count - 1)
                .map_or(0.0, |peak| (LEAST_IN_BIN * peak.height * peak.height) as f32);
        }
    }
}

impl Scanner {
    /// The `count` rates at which a plain sinusoid explains most of `residual`, best first.
    pub fn plain(
        &mut self,
        problem: &Problem,
        grid: &Grid,
        residual: &[f64],
        count: usize,
    ) -> Vec<Peak> {
        self.spectrum(problem, grid, residual);
        self.peaks(grid, grid.band, count)
    }

    /// The last spectrum's highest peaks within `band`.
    pub(super) fn peaks(&self, grid: &Grid, band: (f64, f64), count: usize) -> Vec<Peak> {
        let high = band.1.min(grid.band.1);
        let part = Grid { band: (band.0.max(grid.band.0).min(high), high), ..*grid };
        let mut found = Vec::with_capacity(count + 1);
        let powers = self.powers.get(part.bins().0 - grid.bins().0..).unwrap_or_default();
        part.pick(powers, 1.0, count, &mut found);
        found
    }

    /// The last spectrum, from its first bin.
    pub(super) fn powers(&self) -> &[f32] {
        &self.powers[1..self.powers.len() - 1]
    }

    /// Finds half the share of `residual` that a sinusoid explains at each bin.
    pub(super) fn spectrum(&mut self, problem: &Problem, grid: &Grid, residual: &[f64]) {
        let Self { spectrum, window, scratch, powers } = self;
        let factors = problem.data().factors.as_deref();
        let total =
            factors.map_or(residual.len() as f64, |factors| problem.backend.dot(factors, factors));
        let factor = |row: usize| factors.map_or(1.0, |factors| factors[row]);
        let unit = (problem.backend.dot(residual, residual) * total).sqrt().recip();
        grid.transform(|row| [residual[row] * factor(row) * unit, 0.0], spectrum, scratch);

        if residual.len() >= ORTHOGONAL_FROM[0]
            || (residual.len() >= ORTHOGONAL_FROM[1] && grid.sampling.is_full() && !grid.coarse)
        {
            grid.fill(powers, |cell| spectrum[cell].norm_sqr());
        } else {
            // On few or scattered rows a sine, a cosine and a constant are far from orthogonal.
            // This is the least-squares periodogram with a floating mean.
            grid.transform(|row| [factor(row).powi(2) / total, 0.0], window, scratch);
            grid.fill(powers, |cell| {
                let (once, twice) = (
                    window[cell],
                    window[if 2 * cell < grid.len { 2 * cell } else { 2 * cell - grid.len }],
                );
                let (sum, norm, skew) = (
                    spectrum[cell] - spectrum[0] * once,
                    1.0 - once.norm_sqr(),
                    twice - once * once,
                );
                (norm * sum.norm_sqr() - (skew.conj() * sum * sum).re)
                    / (norm * norm - skew.norm_sqr() + RIDGE)
            });
        }
    }

    /// The best rate, of either sign, for a term whose sine and cosine columns at a rate of zero are
    /// `carrier`. They hold its envelope and any other phase, such as a chirp's.
    pub fn modulated(
        &mut self,
        problem: &Problem,
        grid: &Grid,
        residual: &[f64],
        [sin, cos]: [&[f64]; 2],
    ) -> Option<Peak> {
        let norm = |column: &[f64]| problem.backend.dot(column, column).sqrt();
        let unit = (norm(residual) * (norm(sin) + norm(cos))).recip();
        let value = |row: usize| [cos[row], -sin[row]].map(|part| part * residual[row] * unit);
        self.either_sign(grid, value, 1).pop()
    }

    /// The `count` highest peaks within `reach` of a rate, finely enough to count the cycles between
    /// runs of rows. Turning that rate down to zero first keeps the grid short.
    pub fn near(
        &mut self,
        problem: &Problem,
        sampling: &Sampling,
        residual: &[f64],
        (rate, reach): (f64, f64),
        count: usize,
    ) -> Vec<Peak> {
        let grid = Grid::padded(
            sampling,
            (0.0, reach),
            (CELLS_PER_CYCLE * reach).recip(),
            PADDING_OF_RUNS,
        );
        let mut weighed = residual.to_vec();
        problem.weigh(&mut weighed);
        let unit = problem.backend.dot(&weighed, &weighed).sqrt().recip();
        let value = |row: usize| {
            let turns = rate * (sampling.positions[row] - sampling.origin);
            let turned = Complex64::from_polar(weighed[row] * unit, -TAU * turns.fract());
            [turned.re, turned.im]
        };
        let offsets = self.either_sign(&grid, value, count);
        offsets.into_iter().map(|peak| Peak { rate: rate + peak.rate, ..peak }).collect()
    }

    fn either_sign(
        &mut self,
        grid: &Grid,
        value: impl Fn(usize) -> [f64; 2],
        count: usize,
    ) -> Vec<Peak> {
        let Self { spectrum, scratch, powers, .. } = self;
        grid.transform(value, spectrum, scratch);
        let mut found = Vec::with_capacity(count + 1);
        grid.fill(powers, |cell| spectrum[cell].norm_sqr());
        grid.pick(powers, 1.0, count, &mut found);
        grid.fill(powers, |cell| spectrum[if cell == 0 { 0 } else { grid.len - cell }].norm_sqr());
        grid.pick(powers, -1.0, count, &mut found);
        found
    }
}
