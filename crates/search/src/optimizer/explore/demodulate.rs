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
use crate::optimizer::guess::{self, decades};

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
/// The decades of cycles over the record by which a chirp's pace is changed.
const SLIP: f64 = 1.5;

impl Task<'_, '_, '_> {
    /// The best few draws of a `group` whose sinusoid has other frequencies inside. `carrier` is its
    /// own, or one of those if it has none.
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
        let has_carrier = frequencies[carrier].outermost;
        let inner = Vec::from_iter(
            problem.frequencies_among(group).filter(|&at| at != carrier || !has_carrier),
        );
        let depths =
            Vec::from_iter(group.iter().filter(|&&at| problem.space.ranges[at].phase.is_some()));
        if inner.is_empty() || !has_carrier && depths.is_empty() {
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
            let (mut centre, mut reach) = (strongest.rate, SWEEP / sampling.span);
            if let Some(reading) = readings.choose(self.stream) {
                for &at in &inner {
                    trial[frequencies[at].parameter] = best.values[frequencies[at].parameter];
                }
                if !self.stream.random_bool(KEPT) {
                    let at = inner[self.stream.random_range(0..inner.len())];
                    // With no carrier the lines are mirrored about zero, and every other one may vanish.
                    let is_halved = !has_carrier && self.stream.random_bool(KEPT);
                    problem.tune(
                        at,
                        reading.spacing / if is_halved { 2.0 } else { 1.0 },
                        &mut trial,
                    );
                }
                // Where the sinusoid inside is no phase, as in a swell, the guess at its size stands.
                if !self.stream.random_bool(KEPT) {
                    let index = *depths[self.stream.random_range(0..depths.len())];
                    let sides = if has_carrier { 1.0 } else { 2.0 };
                    let depth = sides * reading.depth * self.stream.random_range(DEPTH.0..DEPTH.1);
                    trial[index] = problem.space.ranges[index].confine(depth);
                }
                reach = 2.0 * (reading.depth + 1.0) * reading.spacing;
            } else if self.stream.random() {
                // Across gaps, a pace that is a few cycles out fits nearly as well as the true one.
                trial.copy_from_slice(&best.values);
                let at = inner[self.stream.random_range(0..inner.len())];
                let cycles = self.stream.random_range(-1.0..1.0) * decades(self.stream, 0.0, SLIP);
                problem.tune(
                    at,
                    frequencies[at].rate(&trial) + cycles / problem.samplings[at].span,
                    &mut trial,
                );
                centre = frequencies[carrier].rate(&trial);
            }
            // The carrier lies near the strongest peak, so a short scan about that finds it.
            if has_carrier {
                problem.tune(carrier, centre, &mut trial);
            }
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
