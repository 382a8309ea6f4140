//! Finds what repeats, whatever its shape.
//!
//! Plainly put: a narrow shape spreads its power over many harmonics, none of which need stand out.
//! So add up the first 1, 2, 4 and so on of every rate. Folding the rows at that rate then shows
//! where in the cycle the shape lies.

use super::residual::{Lead, Pattern, Residual};
use super::spectrum::{Grid, Scanner};
use crate::problem::Sampling;

/// The most harmonics that are added. They match a shape that lasts a hundredth of its cycle.
const MOST_HARMONICS: usize = 64;
/// Bins times harmonics, which keeps the sums to a few hundredths of a second.
const WORK: usize = 30_000_000;
/// Harmonics may use up at most this share of the rows, at two directions each.
const ROWS_PER_HARMONIC: usize = 8;
/// A shape must recur this often to be more than a bump.
const FEWEST_CYCLES: f64 = 2.0;
/// Between its bins a spectrum has about this many chances of a peak for each cycle.
const TRIALS_PER_CYCLE: f64 = 4.0;
/// The plain waves that are listed. The strongest may be an alias or a sideband.
const WAVES: usize = 3;
/// The parts into which a cycle is folded: two for each of the finest harmonic's halves.
const PHASES: usize = 4 * MOST_HARMONICS;

impl Residual<'_, '_> {
    /// The rates within `band` at which the residuals repeat, likeliest first: as plain waves, and if
    /// `shaped`, with each count of harmonics.
    pub fn repeats(
        &self,
        scanner: &mut Scanner,
        grid: &Grid,
        band: (f64, f64),
        shaped: bool,
    ) -> Vec<Lead> {
        let trials = TRIALS_PER_CYCLE * (grid.band.1 * grid.sampling.span).max(1.0);
        let lead = |rate: f64, power: f64, harmonics: usize| {
            let gain = 2.0 * power * self.squares;
            let surprise = self.surprise(gain, 2 * harmonics, trials);
            Lead { pattern: Pattern::Wave { period: rate.recip() }, gain, surprise }
        };
        scanner.spectrum(self.problem, grid, self.values);
        let peaks = scanner.peaks(grid, band, WAVES);
        let mut leads = Vec::from_iter(peaks.iter().map(|p| lead(p.rate, p.height.powi(2), 1)));

        let powers = scanner.powers();
        let most =
            MOST_HARMONICS.min(WORK / powers.len()).min(self.values.len() / ROWS_PER_HARMONIC);
        // Each sum is kept at the bin of its highest harmonic, so the even ones are in it already.
        let mut sums = if shaped { powers.to_vec() } else { Vec::new() };
        for harmonics in (1..).map(|power| 1 << power).take_while(|&count| shaped && count <= most)
        {
            let shift = usize::ilog2(harmonics);
            for odd in (1..harmonics).step_by(2) {
                for (bin, sum) in sums.iter_mut().enumerate() {
                    *sum += powers[(bin * odd + harmonics / 2) >> shift];
                }
            }
            let per_rate = grid.per_rate() * harmonics as f64;
            let first = (band.0.max(FEWEST_CYCLES / grid.sampling.span) * per_rate) as usize;
            let within = sums.iter().enumerate().take((band.1 * per_rate) as usize).skip(first);
            let best = within.max_by(|a, b| a.1.total_cmp(b.1));
            leads
                .extend(best.map(|(bin, &sum)| lead(bin as f64 / per_rate, sum.into(), harmonics)));
        }
        leads.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
        leads
    }
}

/// Residuals folded at one rate.
pub(crate) struct Fold<'s> {
    sampling: &'s Sampling,
    rate: f64,
    /// Where in the cycle they stand out most, in turns.
    peak: f64,
}

impl<'s> Fold<'s> {
    pub fn new(residual: &Residual, sampling: &'s Sampling, rate: f64) -> Self {
        let mut fold = Self { sampling, rate, peak: 0.0 };
        let mut parts = [(0.0, 0.0); PHASES];
        for (row, value) in residual.values.iter().enumerate() {
            let part = &mut parts[(fold.phase(row) * PHASES as f64) as usize % PHASES];
            *part = (part.0 + residual.factor(row) * value, part.1 + residual.factor(row).powi(2));
        }
        let mut most = 0.0;
        for length in (1..PHASES.ilog2() - 1).map(|power| 1 << power) {
            for start in 0..PHASES {
                let run = (start..start + length).map(|part| parts[part % PHASES]);
                let (sum, weight) = run.fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
                if sum * sum > most * weight {
                    most = sum * sum / weight;
                    fold.peak = (start + length / 2) as f64 / PHASES as f64;
                }
            }
        }
        fold
    }

    fn phase(&self, row: usize) -> f64 {
        let turns = (self.sampling.positions[row] - self.sampling.origin) * self.rate;
        turns - turns.floor()
    }

    /// A packed row that lies these `turns` past the peak. One near the middle of the record is
    /// preferred, since an error in the rate grows with the distance from it.
    pub fn row(&self, turns: f64) -> usize {
        let Sampling { positions, span, .. } = self.sampling;
        let miss = |row: usize| {
            let off = self.phase(row) - self.peak - turns;
            let from_middle = (positions[row] - self.sampling.centre()).abs() / span;
            (off - off.round()).abs() + from_middle / PHASES as f64
        };
        let misses = (0..positions.len()).map(|row| (miss(row), row));
        misses.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, row)| row)
    }
}
