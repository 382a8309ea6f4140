//! Weighs what a fit leaves against what its terms explain.

use serde::{Deserialize, Serialize};

use super::residual::{Depth, Lead, Leftover, PLAIN, Pattern, Residual, SUSPECT, surprise};
use super::spectrum::Scanner;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Solver, TermSize};
use crate::problem::Problem;

/// A term that explains less than this many times what is left may not be the strongest wave.
pub(crate) const WEAK: f64 = 2.0;
/// A term that explains this share of what is left is outweighed by nothing that a glance would miss.
const STRONG: f64 = 0.01;
/// A term that spans less than this share of the rows was placed by the search, and could be elsewhere.
const LOCAL: f64 = 0.2;
/// Each parameter of a shape after its place or rate multiplies the tries by this, up to three times.
const TRIALS_PER_PARAMETER: f64 = 3.0;
/// A pattern must hold this many times what a term explains, since the term's shape will not match it.
const STRONGER: f64 = 2.0;
/// A modulated term is in doubt if the residuals' pattern holds this share of what it explains.
const MUCH_LEFT: f64 = 0.25;
/// The standard deviations by which χ² may exceed what known errors allow.
const OVERDISPERSED: f64 = 4.0;

/// What the residuals say about a fit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Verdict {
    /// Whether the residuals could be noise.
    pub is_quiet: bool,
    /// Whether they are rounding error.
    pub is_exact: bool,
    /// Whether some shape explains no more than white noise could, so that more searches are needed.
    pub is_faint: bool,
    pub leftover: Option<Leftover>,
    pub doubts: Vec<Doubt>,
}

/// A reason to think that a term, known by one of its parameters, is in the wrong place.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Doubt {
    /// The residuals hold something of its own kind, and stronger.
    Outweighed(usize, Pattern),
    /// It is a chirp or a sine of other waves, which has too many minima to search, and it leaves much.
    Rugged(usize),
}

/// A part of the model whose shape was searched for.
struct Part<'p> {
    parameter: usize,
    shape: &'p [usize],
    size: TermSize,
    coefficients: usize,
}

impl Verdict {
    /// Examines the fit at `values`, which takes at most one evaluation.
    pub fn at(
        values: &[f64],
        evaluator: &mut Evaluator,
        solver: &mut Solver,
        scanner: &mut Scanner,
    ) -> Result<Self, Halt> {
        let (problem, mut values) = (evaluator.problem, values.to_vec());
        let all = problem.all_terms();
        if !solver.project(evaluator, &mut values, &all, true)?.is_finite() {
            return Ok(Self::default());
        }
        let residual = solver.residual(problem);
        let residual = Residual::new(problem, &residual);
        Ok(Self::new(&residual, &values, &solver.term_sizes(problem, &values), scanner))
    }

    fn new(residual: &Residual, values: &[f64], sizes: &[TermSize], scanner: &mut Scanner) -> Self {
        let (problem, data) = (residual.problem, residual.problem.data());
        if residual.squares <= data.noise_floor() {
            return Self { is_quiet: true, is_exact: true, ..Self::default() };
        }
        let (mut leads, spare) = (Vec::new(), problem.spare_rows());
        let explained = (data.variation - residual.squares).max(0.0);
        let is_weak = explained < WEAK * residual.squares;
        // What a fast wave leaves lies near its own rate.
        let mut rates = problem.structure.frequencies.iter().zip(&problem.samplings);
        let is_fast =
            rates.any(|(frequency, sampling)| frequency.rate(values).abs() > sampling.top);
        let parts = Part::all(problem, sizes, explained);
        let is_strong = |part: &Part| part.size.squares.min(explained) > STRONG * residual.squares;
        let may_hide = is_weak && problem.samplings.iter().any(|own| own.deepest() > own.top);
        let depth = match parts.iter().all(is_strong) {
            _ if is_fast || may_hide => Depth::Deep,
            true => Depth::Glance,
            false => Depth::Usual,
        };
        let (leftover, is_suspect) = residual.test(scanner, depth, &mut leads);
        let allowed = data.unit.powi(2) * (spare + OVERDISPERSED * (2.0 * spare).sqrt());
        let is_quiet = !(is_suspect || data.known_errors && residual.squares > allowed);
        let mut verdict = Self { is_quiet, leftover, ..Self::default() };

        let patterned = leftover.map_or(0.0, |leftover| {
            let smooth = residual.squares * (1.0 - leftover.scatter.powi(-2));
            leads.iter().map(|lead| lead.gain).fold(smooth, f64::max)
        });
        for part in parts {
            let bands = part.bands(problem, values);
            let is_local = part.size.rows < LOCAL * data.len() as f64;
            let squares = part.size.squares.min(explained);
            let directions = part.coefficients as f64;
            let share = squares / (squares + residual.squares);
            let trials = part.trials(problem, &bands);
            verdict.is_faint |= surprise(share, directions, spare + directions, trials) < SUSPECT;
            let is_free =
                part.shape.iter().all(|&at| problem.space.ranges[at].width().is_infinite());
            let could_take = |lead: &&Lead| match lead.pattern {
                Pattern::Bump { rows, .. } => {
                    is_local
                        && is_free
                        && bands.is_empty()
                        && (rows as f64) < LOCAL * data.len() as f64
                }
                Pattern::Wave { period } | Pattern::Burst { period, .. } => {
                    (is_local || matches!(lead.pattern, Pattern::Wave { .. }))
                        && bands.iter().any(|(low, high, span)| {
                            (low.max(span.recip())..*high).contains(&period.recip())
                        })
                }
            };
            let stronger = |lead: &&Lead| lead.surprise > PLAIN && lead.gain > STRONGER * squares;
            let rival = leads.iter().filter(stronger).find(could_take);
            let outweighed = rival.map(|lead| Doubt::Outweighed(part.parameter, lead.pattern));
            let is_rugged = part.is_modulated(problem) && patterned > MUCH_LEFT * squares;
            verdict
                .doubts
                .extend(outweighed.or(is_rugged.then_some(Doubt::Rugged(part.parameter))));
        }
        verdict
    }

    /// Whether the residuals give a search nothing more to look for.
    pub fn is_clear(&self) -> bool {
        self.is_quiet && !self.is_faint
    }
}

impl<'p> Part<'p> {
    /// Terms of one shape, such as a sine and a cosine, are one part. The remainder has no size of its
    /// own, and is credited with all that is `explained`.
    fn all(problem: &'p Problem, sizes: &[TermSize], explained: f64) -> Vec<Self> {
        let mut parts: Vec<Self> = Vec::new();
        for (term, &size) in problem.structure.terms.iter().zip(sizes) {
            let (shape, coefficients) = (&term.shape[..], term.coefficients().count());
            match parts.iter_mut().find(|part| part.shape == shape) {
                Some(Part { size: total, coefficients: count, .. }) => {
                    *total = TermSize {
                        squares: total.squares + size.squares,
                        rows: total.rows.max(size.rows),
                    };
                    *count += coefficients;
                }
                None => parts.push(Self { parameter: term.size(), shape, size, coefficients }),
            }
        }
        let size = TermSize { squares: explained, rows: problem.rows() as f64 };
        let rest = problem.structure.remainder.iter();
        parts.extend(rest.filter_map(|shape| {
            Some(Self { parameter: *shape.first()?, shape, size, coefficients: 1 })
        }));
        parts.retain(|part| !part.shape.is_empty());
        parts
    }

    fn is_modulated(&self, problem: &Problem) -> bool {
        let structure = &problem.structure;
        problem.space.ranges[self.parameter].phase.is_some()
            && (structure
                .inner_sinusoids
                .iter()
                .any(|(amplitude, _)| self.shape.contains(amplitude))
                || problem.frequencies_among(self.shape).count() > 1)
    }

    /// The least and greatest rate of each of its frequencies, and the span of that axis.
    fn bands(&self, problem: &Problem, values: &[f64]) -> Vec<(f64, f64, f64)> {
        let band = |at: usize| {
            let ((low, high), span) = (problem.band(at, values), problem.samplings[at].span);
            (low, high.max(problem.structure.frequencies[at].rate(values).abs()), span)
        };
        problem.frequencies_among(self.shape).map(band).collect()
    }

    /// About how many unrelated shapes the search chose it from.
    fn trials(&self, problem: &Problem, bands: &[(f64, f64, f64)]) -> f64 {
        let cycles =
            bands.iter().map(|(low, high, span)| TRIALS_PER_PARAMETER * (high - low) * span);
        let places = cycles.reduce(f64::max).unwrap_or(problem.rows() as f64).max(1.0);
        trials(places, self.shape.len())
    }
}

/// About how many unrelated shapes of so many `parameters` there are, at so many `places` or rates.
pub(crate) fn trials(places: f64, parameters: usize) -> f64 {
    places * TRIALS_PER_PARAMETER.powi(parameters.min(4) as i32 - 1)
}
