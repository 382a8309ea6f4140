//! Proposes new shapes for some terms, and ranks them with the coefficients solved.
//!
//! Plainly put: guess the shape many times, and keep the best few. Guesses lean towards the rows
//! that the other terms explain worst, and a frequency goes to a peak of what they leave.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Point, Task};
use crate::evaluation::Halt;
use crate::evidence::{Grid, Peak};
use crate::optimizer::guess::{self, decades};

/// Grid cells that one redraw may spend on scans that match an envelope, and that match a chirp.
/// The residual's plain peaks nearly always serve for the first, and never for the second.
const SCAN_CELLS: [usize; 2] = [40_000, 1_500_000];
/// A rival that gives back less than this share of what the old sinusoid explained gets no descent.
const WORTHY_RIVAL: f64 = 0.3;
/// Below this many rows a scan's heights are rough, so all of its peaks are tried.
const FEW_ROWS: usize = 200;
/// Below this many, chance peaks rival the true one, so twice as many are tried and several kept.
const VERY_FEW_ROWS: usize = 50;
/// The peaks that a scan lists for a plain sinusoid, and for a term that has harmonics or sidebands.
const PEAKS: [usize; 2] = [6, 8];
/// A peak this near the highest may overtake it once the other terms are solved again.
const CLOSE_HEIGHT: f64 = 0.95;
/// Heights mislead within this many cycles of zero, where a trend competes.
const TREND_CYCLES: f64 = 2.0;
/// The chance that a rate is drawn near a peak. The rest may find one that has no peak of its own.
const NEAR_PEAK: f64 = 0.85;
/// A rate is drawn within these decades of a cycle from its peak, which other terms may have shifted.
const JITTER: (f64, f64) = (-1.5, 0.0);
/// The last third of the scans vary the best draw so far, by these decades of each value.
const VARIATION: (f64, f64) = (-1.5, 0.3);
/// A sweep passes over this many of its steps on each side of the shape that it would replace.
const KNOWN_STEPS: f64 = 1.5;
/// A telling row is the worst of up to this many, and of at most a quarter of the rows.
const CONTENDERS: usize = 128;

/// What to redraw, and how hard to try.
pub(super) struct Redraw<'a> {
    pub which: &'a [usize],
    pub enabled: &'a [bool],
    pub draws: usize,
    /// A parameter whose draws are spread evenly over its bounds.
    pub swept: Option<usize>,
    pub keep: usize,
    /// The sum of squares to beat. It is infinite if the terms have no fitted shape yet.
    pub rival: f64,
}

impl<'a> Redraw<'a> {
    pub fn new(which: &'a [usize], enabled: &'a [bool], draws: usize, keep: usize) -> Self {
        Self { which, enabled, draws, swept: None, keep, rival: f64::INFINITY }
    }

    fn replacing(&self) -> bool {
        self.rival.is_finite()
    }
}

impl Task<'_, '_, '_> {
    /// The best few of many redraws of `values`, best first.
    pub fn draws(&mut self, values: &[f64], redraw: &Redraw) -> Result<Vec<Point>, Halt> {
        let problem = self.evaluator.problem;
        let frequencies = &problem.structure.frequencies;
        let scannable = Vec::from_iter(problem.frequencies_among(redraw.which));
        let residual = self.residual_without(values, redraw.which, redraw.enabled)?;
        let mut best = Vec::with_capacity(redraw.keep + 1);
        let mut trial = values.to_vec();
        if let ([at], [index]) = (&scannable[..], redraw.which)
            && problem.structure.is_plain(*index)
        {
            self.scan_plain(*at, &residual, redraw, &mut trial, &mut best)?;
            let without = problem.backend.dot(&residual, &residual);
            best.retain(|point| {
                !redraw.replacing()
                    || without - point.squares > WORTHY_RIVAL * (without - redraw.rival)
            });
            if !best.is_empty() || redraw.replacing() {
                return Ok(best);
            }
        }

        // A scan can find one rate of a sinusoid for any guess at the rest, and is quickest on a lattice.
        let mut modulated = Vec::from_iter(
            scannable.iter().filter_map(|&at| Some((at, self.modulated_term(at, redraw)?))),
        );
        if modulated.iter().any(|&(at, _)| problem.samplings[at].lattice.is_some()) {
            modulated.retain(|&(at, _)| problem.samplings[at].lattice.is_some());
        }
        let scans = modulated.first().map_or(0, |&(at, _)| {
            let chirps = frequencies
                .iter()
                .filter(|f| problem.structure.terms[modulated[0].1].shape.contains(&f.parameter))
                .count()
                > 1;
            (SCAN_CELLS[usize::from(chirps)] / Grid::usual(problem, at, values).len).max(2)
        });
        let stride = redraw.draws.div_ceil(scans.max(1));
        let mut spectra = Vec::new();
        for &at in &scannable {
            let scanned = modulated.iter().any(|&(other, _)| other == at);
            if (scanned && stride > 1) || self.modulated_term(at, redraw).is_none() {
                spectra.push((
                    at,
                    self.scanner.plain(
                        problem,
                        &Grid::usual(problem, at, values),
                        &residual,
                        PEAKS[1],
                    ),
                ));
            }
        }
        let offset = self.stream.random::<f64>();
        for draw in 0..redraw.draws {
            let row = self.telling_row(&residual);
            trial.copy_from_slice(values);
            guess::redraw(self.evaluator, &mut trial, redraw.which, row, self.stream);
            if let Some(index) = redraw.swept.filter(|_| redraw.which.len() == 1 || draw % 2 == 0) {
                let range = &problem.space.ranges[index];
                trial[index] = range.confine(
                    range.lo + range.width() * (draw as f64 + offset) / redraw.draws as f64,
                );
            }
            for (at, spectrum) in &spectra {
                if self.stream.random_bool(NEAR_PEAK) {
                    self.tune_near_peak(*at, spectrum, &mut trial);
                }
            }
            if let Some(&(at, term)) = modulated
                .choose(self.stream)
                .filter(|_| (redraw.draws - 1 - draw).is_multiple_of(stride))
            {
                if let Some(leader) = best.first().filter(|_| 3 * draw > 2 * redraw.draws) {
                    self.vary(&leader.values, redraw.which, &mut trial);
                }
                self.tune_modulated(at, term, &residual, redraw, &mut trial)?;
            }
            // The shape that is being replaced would outrank every rival, and lead nowhere new.
            let known = |index: usize| {
                (trial[index] - values[index]).abs() * redraw.draws as f64
                    <= KNOWN_STEPS * problem.space.ranges[index].width()
            };
            if !redraw.swept.is_some_and(known) {
                self.rank(&mut trial, redraw, &mut best, redraw.keep)?;
            }
        }
        Ok(best)
    }

    /// Ranks the residual's peaks as rates for a plain sinusoid.
    fn scan_plain(
        &mut self,
        frequency: usize,
        residual: &[f64],
        redraw: &Redraw,
        trial: &mut [f64],
        best: &mut Vec<Point>,
    ) -> Result<(), Halt> {
        let problem = self.evaluator.problem;
        let sampling = &problem.samplings[frequency];
        let (present, cell) =
            (problem.structure.frequencies[frequency].rate(trial).abs(), sampling.span.recip());
        let grid = Grid::usual(problem, frequency, trial);
        let very_few = problem.rows() < VERY_FEW_ROWS;
        let doubtful = grid.coarse || problem.rows() < FEW_ROWS;
        let mut found = self.scanner.plain(
            problem,
            &grid,
            residual,
            if very_few { 2 * PEAKS[0] } else { PEAKS[0] },
        );
        found.retain(|peak| !redraw.replacing() || (peak.rate - present).abs() > 0.5 * cell);
        // Searches should not all take the same path, so near ties fall at random.
        found
            .iter_mut()
            .for_each(|peak| peak.height *= 1.0 - self.daring * self.stream.random::<f64>());
        let highest = found.iter().map(|peak| peak.height).fold(0.0, f64::max);

        for peak in found.iter().filter(|peak| {
            doubtful || peak.height >= CLOSE_HEIGHT * highest || peak.rate < TREND_CYCLES * cell
        }) {
            if problem.tune(frequency, peak.rate, trial) {
                self.rank(trial, redraw, best, if very_few { redraw.keep } else { 1 })?;
            }
        }
        Ok(())
    }

    pub(super) fn rank(
        &mut self,
        trial: &mut [f64],
        redraw: &Redraw,
        best: &mut Vec<Point>,
        keep: usize,
    ) -> Result<(), Halt> {
        let squares = self.solver.project(self.evaluator, trial, redraw.enabled, false)?;
        let place = best.partition_point(|point| point.squares <= squares);
        if squares.is_finite() && place < keep {
            best.insert(place, Point { values: trial.to_vec(), squares });
            best.truncate(keep);
        }
        Ok(())
    }

    /// What is left to explain once the terms being redrawn are taken out.
    pub(super) fn residual_without(
        &mut self,
        values: &[f64],
        which: &[usize],
        enabled: &[bool],
    ) -> Result<Vec<f64>, Halt> {
        let problem = self.evaluator.problem;
        let redrawn = |shape: &[usize]| shape.iter().any(|index| which.contains(index));
        let others = problem
            .structure
            .terms
            .iter()
            .zip(enabled)
            .map(|(term, &enabled)| enabled && !redrawn(&term.shape));
        let separable = !redrawn(problem.structure.remainder.as_deref().unwrap_or_default());
        if separable
            && !problem.probed
            && self
                .solver
                .project(self.evaluator, &mut values.to_vec(), &Vec::from_iter(others), false)?
                .is_finite()
        {
            return Ok(self.solver.residual(problem).into_owned());
        }
        let data = problem.data();
        let mut centred = Vec::from_iter(data.observed.iter().map(|y| y - data.mean));
        self.evaluator.problem.weigh(&mut centred);
        Ok(centred)
    }

    /// A random row, with a leaning towards large residuals.
    fn telling_row(&mut self, residual: &[f64]) -> usize {
        let contenders =
            1 << self.stream.random_range(0..=(residual.len() / 4).clamp(1, CONTENDERS).ilog2());
        let rows = (0..contenders).map(|_| self.stream.random_range(0..residual.len()));
        rows.max_by(|&a, &b| residual[a].abs().total_cmp(&residual[b].abs())).unwrap_or(0)
    }

    /// The term of a frequency that belongs to a single sinusoid with more to its shape.
    pub(super) fn modulated_term(&self, frequency: usize, redraw: &Redraw) -> Option<usize> {
        let structure = &self.evaluator.problem.structure;
        let index = structure.frequencies[frequency].parameter;
        let mut terms = structure
            .terms
            .iter()
            .enumerate()
            .filter(|(at, term)| redraw.enabled[*at] && term.shape.contains(&index));
        let (at, term) = terms.next().filter(|_| terms.next().is_none())?;
        (term.phase().is_some() && structure.frequencies[frequency].outermost).then_some(at)
    }

    /// Tunes a frequency to the best rate for the rest of its term's shape.
    fn tune_modulated(
        &mut self,
        frequency: usize,
        term: usize,
        residual: &[f64],
        redraw: &Redraw,
        trial: &mut [f64],
    ) -> Result<(), Halt> {
        let problem = self.evaluator.problem;
        let (mut still, about) = (trial.to_vec(), &problem.structure.frequencies[frequency]);
        // A period cannot be infinite, so the rate only comes near zero.
        still[about.parameter] = about.value_for(1e-6 / problem.samplings[frequency].span, trial);

        let carrier = self.solver.term_columns(self.evaluator, &still, redraw.enabled, term)?;
        let peak = carrier.and_then(|carrier| {
            self.scanner.modulated(
                problem,
                &Grid::usual(problem, frequency, trial),
                residual,
                carrier,
            )
        });

        if let Some(peak) = peak {
            problem.tune(frequency, peak.rate, trial);
        }
        Ok(())
    }

    /// Tunes a frequency whose term is no plain sinusoid. The residual's peaks may then be its
    /// harmonics, or the sidebands that it gives another frequency.
    fn tune_near_peak(&mut self, frequency: usize, spectrum: &[Peak], trial: &mut [f64]) {
        let problem = self.evaluator.problem;
        let mut pick = || {
            spectrum.choose_weighted(self.stream, |peak| peak.height.powi(2)).map(|peak| peak.rate)
        };
        let (Ok(rate), Ok(other)) = (pick(), pick()) else { return };
        let apart = if other == rate { rate } else { (rate - other).abs() };
        let relatives =
            [rate, rate, rate, rate, rate / 2.0, rate / 2.0, rate / 3.0, apart, apart, apart / 2.0];
        let jitter = (self.stream.random::<f64>() - 0.5) * decades(self.stream, JITTER.0, JITTER.1)
            / problem.samplings[frequency].span;
        problem.tune(
            frequency,
            relatives[self.stream.random_range(0..relatives.len())] + jitter,
            trial,
        );
    }

    /// Sets `which` in `trial` to the leader's values, each scaled a little.
    fn vary(&mut self, leader: &[f64], which: &[usize], trial: &mut [f64]) {
        let space = &self.evaluator.problem.space;
        for &index in which {
            let change = (self.stream.random::<f64>() - 0.5)
                * decades(self.stream, VARIATION.0, VARIATION.1);
            trial[index] = space.ranges[index].confine(leader[index] * (1.0 + change));
        }
    }
}
