//! Residuals, and how surprising a pattern in them is.

use std::f64::consts::PI;

use metrics_core::{Metric, Pairs};
use serde::{Deserialize, Serialize};

use super::spectrum::{Grid, Scanner};
use crate::problem::{Order, Problem};

/// A pattern that noise gives less often than once in 50 is worth a search.
pub(crate) const SUSPECT: f64 = 3.9;
/// One that it gives less often than once in 100,000 is reported.
pub(crate) const PLAIN: f64 = 11.5;
/// A spectrum of fewer rows says nothing that their neighbours do not.
const SPECTRUM_FROM: usize = 32;
/// Bursts and trains of pulses are told from plain waves and bumps from this many rows.
const SHAPES_FROM: usize = 128;

/// What a fit leaves in its residuals, beyond noise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Leftover {
    /// The pattern that noise is least likely to give, if there is one besides their size.
    pub pattern: Option<Pattern>,
    /// The residuals' size over that of the noise between neighbouring rows.
    pub scatter: f64,
}

/// A shape in a fit's residuals.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pattern {
    /// Something that repeats all along the record.
    Wave {
        /// Its period, in the units of its axis.
        period: f64,
    },
    /// Neighbouring rows that lie to one side of the fit.
    Bump {
        /// The middle one.
        row: usize,
        /// How many there are.
        rows: usize,
    },
    /// A wave in one part of the record.
    Burst {
        /// A row in the middle of it.
        row: usize,
        /// Its period.
        period: f64,
    },
}

/// A pattern, and what taking it up would gain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lead {
    pub pattern: Pattern,
    /// The sum of squares that it holds.
    pub gain: f64,
    /// Minus the logarithm of the chance that noise gives one as strong, anywhere.
    pub surprise: f64,
}

/// How hard the tests look for waves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// Faint ones could change nothing, so a long series is scanned only if a glance shows one.
    Glance,
    Usual,
    /// As far as a scan can go, for what a shaped wave may have left.
    Deep,
}

/// Data minus model, scaled as least squares scales them.
pub(crate) struct Residual<'r, 'a> {
    pub problem: &'r Problem<'a>,
    pub values: &'r [f64],
    pub squares: f64,
}

impl<'r, 'a> Residual<'r, 'a> {
    pub fn new(problem: &'r Problem<'a>, values: &'r [f64]) -> Self {
        Self { problem, values, squares: problem.backend.dot(values, values) }
    }

    pub(super) fn factor(&self, row: usize) -> f64 {
        self.problem.data().factors.as_ref().map_or(1.0, |factors| factors[row])
    }

    /// What is left beyond noise, and whether anything is even suspect. `leads` gets the best of
    /// each test.
    pub fn test(
        &self,
        scanner: &mut Scanner,
        depth: Depth,
        leads: &mut Vec<Lead>,
    ) -> (Option<Leftover>, bool) {
        let problem = self.problem;
        if self.squares <= problem.data().noise_floor() || !self.squares.is_finite() {
            return (None, false);
        }
        let likeness =
            problem.orders().iter().map(|order| self.likeness(order)).fold(0.0, f64::max);
        leads.extend(self.bumps(1));
        let has_shapes = !problem.space.nonlinear.is_empty();
        let is_calm = has_shapes && depth == Depth::Glance && self.is_calm_at_a_glance(scanner);
        if self.values.len() >= SPECTRUM_FROM && has_shapes && !is_calm {
            self.waves(scanner, depth == Depth::Deep, leads);
        }
        let strongest = leads.iter().max_by(|a, b| a.surprise.total_cmp(&b.surprise));
        let smoothness = self.surprise(likeness * likeness * self.squares, 1, 0.5);
        let surprise = strongest.map_or(smoothness, |lead| lead.surprise.max(smoothness));
        let leftover = Leftover {
            pattern: strongest.filter(|lead| lead.surprise > PLAIN).map(|lead| lead.pattern),
            scatter: (1.0 - likeness).max(f64::EPSILON).sqrt().recip(),
        };
        ((surprise > PLAIN).then_some(leftover), surprise > if is_calm { PLAIN } else { SUSPECT })
    }

    /// Looks along the axis of each frequency, or with none, along the first input.
    pub(super) fn waves(&self, scanner: &mut Scanner, deep: bool, leads: &mut Vec<Lead>) {
        let Problem { structure, samplings, model, .. } = self.problem;
        let groups = self.problem.groups();
        let leading =
            Vec::from_iter(groups.iter().filter_map(|g| self.problem.leading_frequency(g)));
        for (place, sampling) in leading.iter().map(|&at| &samplings[at]).enumerate() {
            let on_axis = |other: &&usize| std::sync::Arc::ptr_eq(&samplings[**other], sampling);
            if leading[..place].iter().any(|earlier| on_axis(&earlier)) {
                continue;
            }
            let is_shaped = |&at: &usize| !structure.is_plain(structure.frequencies[at].parameter);
            let shaped =
                leading.iter().filter(on_axis).any(is_shaped) && self.values.len() >= SHAPES_FROM;
            let grid = if deep && shaped && sampling.deepest() > sampling.top {
                Grid::deep(sampling, (0.0, sampling.deepest()))
            } else {
                Grid::new(sampling, (0.0, sampling.top))
            };
            leads.extend(self.repeats(scanner, &grid, grid.band, shaped).first());
            leads.extend(shaped.then(|| self.burst(sampling)).flatten());
        }
        if leading.is_empty() {
            let sampling = self.problem.orders()[0].sampling(&**model, self.problem.data());
            let grid = Grid::new(sampling, (0.0, sampling.top));
            leads.extend(self.repeats(scanner, &grid, grid.band, false).first());
        }
    }

    /// One less the share of the squares that differences between neighbours account for.
    fn likeness(&self, order: &Order) -> f64 {
        let (rows, buffer) = (self.values.len(), &mut Vec::new());
        let values = order.read(self.values, 0..rows, buffer);
        let pairs = Pairs::new(&values[1..], &values[..rows - 1]).backend(self.problem.backend);
        let steps = pairs.score(Metric::Mse).unwrap_or(f64::NAN) * (rows - 1) as f64;
        1.0 - 0.5 * steps / self.squares * rows as f64 / (rows as f64 - 1.0)
    }

    pub(super) fn surprise(&self, gain: f64, directions: usize, trials: f64) -> f64 {
        let share = gain / self.squares / self.problem.data().inflation;
        surprise(share, directions as f64, self.problem.spare_rows(), trials)
    }
}

/// Minus the logarithm of the chance that, in any of `trials`, so many `directions` among those of
/// normal noise in `rows` hold this `share` of it. It is the saddle-point tail of a beta variable.
pub(crate) fn surprise(share: f64, directions: f64, rows: f64, trials: f64) -> f64 {
    let (share, expected) = (share.min(1.0 - 1e-12), directions / rows);
    if share <= expected || share.is_nan() {
        return f64::NEG_INFINITY;
    }
    let divergence = expected * (expected / share).ln()
        + (1.0 - expected) * ((1.0 - expected) / (1.0 - share)).ln();
    let tail = (directions / PI).sqrt() / (share * rows - directions + 2.0);
    0.5 * rows * divergence - tail.min(1.0).ln() - trials.ln()
}

#[cfg(test)]
mod tests {
    /// With two directions the tail is `(1 - share)^(rows/2 - 1)` exactly.
    #[test]
    fn surprise_is_near_the_exact_tail() {
        for (share, rows) in [(0.6, 20.0), (0.2, 100.0), (0.001, 50_000.0)] {
            let exact = -(0.5 * rows - 1.0) * f64::ln(1.0 - share);
            assert!((super::surprise(share, 2.0, rows, 1.0) - exact).abs() < 0.2, "{rows}");
        }
    }
}
