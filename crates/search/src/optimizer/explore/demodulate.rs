//! Draws a modulated wave from its sidebands.
//!
//! A descent that begins on a sideband stays there. So take the modulation's rate and depth from the
//! lines, draw its phase, and let a scan find the carrier that goes with them. A chirp has no
//! lines, so its pace is drawn too.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::draws::Redraw;
use super::{Point, Task};
use crate::evaluation::Halt;
use crate::evidence::{Grid, Sidebands};
use crate::optimizer::guess;

/// The draws for each radian of the deepest reading, as the basin in phase narrows with it.
const DRAWS_PER_RADIAN: f64 = 16.0;
/// Rows × draws that may be spent, and the fewest and most draws.
const DRAWS: (usize, [usize; 2]) = (1_000_000, [24, 240]);
/// A depth is drawn within these shares of what the lines suggest.
const DEPTH: (f64, f64) = (0.6, 1.5);
/// The chance that a draw keeps the modulation's present rate, which a fit on a sideband has right.
const KEPT: f64 = 0.25;
/// The cycles over the record on each side of the strongest peak within which a chirp begins.
const SWEEP: f64 = 200.0;

impl Task<'_, '_, '_> {
    /// The best few draws of a `group` whose sinusoid has the frequency `carrier`, and others inside.
    pub(super) fn demodulate(
        &mut self,
        best: &Point,
        group: &[usize],
        carrier: usize,
        grid: &Grid,
        keep: usize,
    ) -> Result<Vec<Point>, Halt> {
        let (problem, all) = (self.evaluator.problem, self.all());
        let (sampling, frequencies) = (grid.sampling, &problem.structure.frequencies);
        let inner = Vec::from_iter(problem.frequencies_among(group).filter(|&at| at != carrier));
        let depths =
            Vec::from_iter(group.iter().filter(|&&at| problem.space.ranges[at].phase.is_some()));
        if inner.is_empty() {
            return Ok(Vec::new());
        }
        let residual = self.residual_without(&best.values, group, &all)?;
        let peaks = self.scanner.plain(problem, grid, &residual, Sidebands::PEAKS);
        let Some(strongest) = peaks.first() else { return Ok(Vec::new()) };
        let readings = if depths.is_empty() { Vec::new() } else { Sidebands::all(&peaks) };
        let deepest = readings.iter().map(|reading| reading.depth).reduce(f64::max);
        let wanted = deepest.map_or(usize::MAX, |depth| (DRAWS_PER_RADIAN * depth) as usize);
        let draws = wanted.min(DRAWS.0 / problem.rows()).clamp(DRAWS.1[0], DRAWS.1[1]);
        let redraw = Redraw::new(group, &all, draws, keep);
        let term = self.modulated_term(carrier, &redraw);

        let mut points = Vec::new();
        for _ in 0..draws {
            let (mut trial, row) =
                (best.values.clone(), self.stream.random_range(0..problem.rows()));
            guess::redraw(self.evaluator, &mut trial, group, row, self.stream);
            let mut reach = SWEEP / sampling.span;
            if let Some(reading) = readings.choose(self.stream) {
                for &at in &inner {
                    trial[frequencies[at].parameter] = best.values[frequencies[at].parameter];
                }
                if !self.stream.random_bool(KEPT) {
                    let at = inner[self.stream.random_range(0..inner.len())];
                    problem.tune(at, reading.spacing, &mut trial);
                }
                // Where the sinusoid inside is no phase, as in a swell, the guess at its size stands.
                if !self.stream.random_bool(KEPT) {
                    let index = *depths[self.stream.random_range(0..depths.len())];
                    let depth = reading.depth * self.stream.random_range(DEPTH.0..DEPTH.1);
                    trial[index] = problem.space.ranges[index].confine(depth);
                }
                reach = 2.0 * (reading.depth + 1.0) * reading.spacing;
            }
            // The carrier lies near the strongest peak, so a short scan about that finds it.
            problem.tune(carrier, strongest.rate, &mut trial);
            if let Some(term) = term
                && let Some(columns) =
                    self.solver.term_columns(self.evaluator, &trial, &all, term)?
            {
                let near = Grid::new(sampling, (0.0, reach.min(grid.band.1)));
                let offset = self.scanner.modulated(problem, &near, &residual, columns);
                let rate = frequencies[carrier].rate(&trial) + offset.map_or(0.0, |peak| peak.rate);
                problem.tune(carrier, rate, &mut trial);
            }
            self.rank(&mut trial, &redraw, &mut points, keep)?;
        }
        Ok(points)
    }
}
