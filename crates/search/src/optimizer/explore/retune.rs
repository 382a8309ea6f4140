//! Tries a frequency at every rate that may beat or rival its own.
//!
//! Where rows are uneven or far apart, many aliases come within a scan's own error of each other. So
//! the scan only lists them, and a descent from each decides.

use std::f64::consts::TAU;

use super::Task;
use super::follow::{Pass, RIVAL};
use crate::evaluation::Halt;
use crate::evidence::{Grid, Peak};
use crate::model::Scale;
use crate::problem::Problem;

/// A rough scan may put the best rate's peak this far below the highest.
const CONTENDER: f64 = 0.75;
/// Rows × parameters × peaks to try, for a few hundredths of a second, and the fewest and most peaks.
const PEAKS: (usize, [usize; 2]) = (10_000_000, [4, 1024]);
/// Runs of rows that cover a share of the record leave a doubt of about its inverse in the count of
/// cycles. A scan reaches this many times as far, within these cycles.
const MISCOUNT: (f64, [f64; 2]) = (4.0, [8.0, 50_000.0]);
/// Rates less than this many cycles over the record apart are one minimum.
const SAME_RATE: f64 = 0.3;
/// The rivals that are kept.
const MOST_RIVALS: usize = 4;

impl Task<'_, '_, '_> {
    pub(super) fn retune(&mut self, at: usize, deep: bool, pass: &mut Pass) -> Result<(), Halt> {
        let problem = self.evaluator.problem;
        let (frequency, sampling) = (&problem.structure.frequencies[at], &*problem.samplings[at]);
        if deep {
            pass.reach[at] = sampling.deepest();
        }
        // A sample's noise may have hidden a plain wave from the moves that scan for them.
        let was_sampled = pass.leads && problem.sample.is_some();
        if sampling.is_full() && !(was_sampled && frequency.outermost) {
            return Ok(());
        }
        let count =
            (PEAKS.0 / (problem.rows() * problem.space.free.len())).clamp(PEAKS.1[0], PEAKS.1[1]);
        let residual =
            self.residual_without(&pass.best.values, &[frequency.parameter], &self.all())?;
        let band = problem.band_to(at, &pass.best.values, pass.reach[at]);
        let grid = if deep { Grid::deep(sampling, band) } else { Grid::new(sampling, band) };
        // The peaks of any other shape may be its harmonics, and it has been aimed at them already.
        if frequency.outermost {
            let peaks = self.scanner.plain(problem, &grid, &residual, count);
            self.try_peaks(at, &peaks, pass)?;
        }

        let within_runs = problem.band_to(at, &pass.best.values, sampling.top_within_runs());
        if deep && within_runs.1 > band.1 {
            pass.reach[at] = sampling.top_within_runs();
            let grid = Grid::wrapped(sampling, within_runs);
            let peaks = self.scanner.plain(problem, &grid, &residual, PEAKS.1[0]);
            self.try_peaks(at, &peaks, pass)?;
        }
        if sampling.is_clumped() {
            let cycles = (MISCOUNT.0 / sampling.coverage).clamp(MISCOUNT.1[0], MISCOUNT.1[1]);
            // A squared sine shows only at twice its rate.
            for harmonic in [1.0, 2.0].into_iter().take(if frequency.outermost { 1 } else { 2 }) {
                let rate = harmonic * frequency.rate(&pass.best.values).abs();
                let around = (rate, cycles / sampling.span);
                let mut peaks = self.scanner.near(problem, sampling, &residual, around, count);
                peaks.iter_mut().for_each(|peak| peak.rate /= harmonic);
                self.try_peaks(at, &peaks, pass)?;
            }
        }
        Ok(())
    }

    fn try_peaks(&mut self, at: usize, peaks: &[Peak], pass: &mut Pass) -> Result<(), Halt> {
        let problem = self.evaluator.problem;
        let (frequency, span) = (&problem.structure.frequencies[at], problem.samplings[at].span);
        let is_at = |rate: f64, values: &[f64]| {
            (rate.abs() - frequency.rate(values).abs()).abs() * span < SAME_RATE
        };
        for peak in peaks.iter().filter(|peak| peak.height >= CONTENDER * peaks[0].height) {
            let mut values = pass.best.values.clone();
            let rate = peak.rate.copysign(frequency.rate(&values));
            if is_at(rate, &values) || !problem.tune(at, rate, &mut values) {
                continue;
            }
            self.keep_phase(at, rate - frequency.rate(&pass.best.values), &mut values)?;
            let Some(found) = self.attempt(values, pass)? else { continue };
            let (score, rate) = (found.score(problem), frequency.rate(&found.values));
            let known = pass.rivals.iter().map(|(_, rival)| rival).chain([&pass.best]);
            let is_new = |other: &super::Point| !is_at(rate, &other.values);
            if score < pass.best.score(problem) + RIVAL && known.into_iter().all(is_new) {
                let place = pass.rivals.partition_point(|(other, _)| *other <= score);
                pass.rivals.insert(place, (score, found));
                pass.rivals.truncate(MOST_RIVALS);
            }
        }
        Ok(())
    }

    /// Turns a phase that is not solved for, so that a `change` of rate leaves the wave where it was
    /// on the middle row. Which way it enters the angle is found by trying.
    fn keep_phase(&mut self, at: usize, change: f64, values: &mut Vec<f64>) -> Result<(), Halt> {
        let Problem { structure, space, samplings, .. } = self.evaluator.problem;
        let parameter = structure.frequencies[at].parameter;
        let shapes = structure.terms.iter().map(|term| &term.shape).chain(&structure.remainder);
        let mut beside = shapes.filter(|shape| shape.contains(&parameter)).flatten();
        let Some(&phase) = beside.find(|&&index| space.ranges[index].scale == Scale::Periodic)
        else {
            return Ok(());
        };
        let middle = samplings[at].positions[samplings[at].positions.len() / 2];
        let (before, mut least) = (values.clone(), f64::INFINITY);
        for sense in [0.0, -1.0, 1.0] {
            let mut trial = before.clone();
            let turned = before[phase] + sense * TAU * change * middle / space.radians(phase);
            trial[phase] = space.ranges[phase].confine(turned);
            let squares = self.solver.project(self.evaluator, &mut trial, &self.all(), false)?;
            if squares < least {
                (*values, least) = (trial, squares);
            }
        }
        Ok(())
    }
}
