//! How many chances a search had to find a term in noise.
//!
//! As a rate or a place varies, what a term explains of noise rises and falls. Rice's formula
//! counts the rises above `z` standard errors: the chance at one shape, times `1 + extent·z`.

use super::finding::{Finding, Sought};
use crate::evidence::surprise;
use crate::problem::Problem;

/// The extent of each cycle in the band of a sine and cosine, `√(π/6)`.
const PER_CYCLE: f64 = 0.72;
/// The extent of each radian that a shape of one width turns as it slides, `1/√(2π)`.
const PER_RADIAN: f64 = 0.4;
/// The extent of each row for a peak of any width, which fits of white noise gave.
const PER_ROW: f64 = 0.9;
/// The extent of a step, over the logarithm of the rows. Most of it lies near the ends.
const PER_LOG_ROW: f64 = 3.5;
/// Each further parameter of the shape multiplies the extent by this, up to three times.
const PER_PARAMETER: f64 = 3.0;
/// A deep scan handicaps its rates, and so adds only this much to the usual one.
const WITH_DEEP_SCAN: f64 = 1.6;
/// The odds of the handicap that a rate just beyond the usual scan has overcome, `e²`.
const HANDICAP: f64 = 7.4;
/// Red noise leaves a search few real rivals. They count this many times, since the fainter
/// cosines still win now and then.
const PER_RIVAL: f64 = 3.0;

pub(super) struct Trials {
    /// The coefficients that are solved at each shape.
    directions: f64,
    /// The extent of the search for its rate or place, under white noise.
    extent: f64,
    /// The extent of each rival under red noise.
    per_rival: f64,
    /// What its other parameters multiply that by.
    variety: f64,
    /// Whether it is a wave too fast for its rows, which meets noise of every frequency.
    is_scattered: bool,
    /// The share of what stands out that its bounds allow.
    signs: f64,
}

impl Trials {
    /// `angle` is how far the finding's curve turns from one row to the next.
    pub fn new(problem: &Problem, finding: &Finding, values: &[f64], angle: f64) -> Self {
        let (ranges, rows) = (&problem.space.ranges, problem.rows() as f64);
        let size = &ranges[finding.sizes[0]];
        let directions = finding.directions as f64;
        let (mut is_scattered, mut others) = (false, finding.shape.saturating_sub(1));
        let extent = match finding.sought {
            Sought::Rate(at) => {
                let rate = problem.structure.frequencies[at].rate(values).abs();
                is_scattered = rate * problem.samplings[at].span > 0.25 * rows
                    && !problem.samplings[at].is_full();
                // A wave of fixed phase, or one with harmonics, changes sooner with its rate.
                PER_CYCLE * cycles(problem, at, values) * (2.0 / directions).max(0.5 * directions)
            }
            Sought::Step => PER_LOG_ROW * rows.ln(),
            Sought::Place { rows } if others == 0 => PER_RADIAN * angle.min(1.0) * rows,
            Sought::Place { rows } => {
                others -= 1;
                PER_ROW * rows
            }
        };
        let is_one_sided = finding.directions == 1 && (size.lo >= 0.0 || size.hi <= 0.0);
        Self {
            directions,
            extent,
            per_rival: if matches!(finding.sought, Sought::Rate(_)) { PER_RADIAN } else { PER_ROW },
            variety: PER_PARAMETER.powi(others.min(3) as i32),
            is_scattered,
            signs: if is_one_sided { 0.5 } else { 1.0 },
        }
    }

    /// How many shapes are expected to explain `ratio` times the level of the noise, where that is
    /// known to so many degrees of `freedom`, and is about as strong at `rivals` of all `cosines`.
    pub fn as_strong(&self, ratio: f64, freedom: f64, rivals: usize, cosines: usize) -> f64 {
        let share = (1.0 + freedom / ratio).recip();
        let once =
            (-surprise(share, self.directions, freedom + self.directions, 1.0)).exp().min(1.0);
        let rivals = PER_RIVAL * rivals as f64;
        let extent = if rivals < cosines as f64 && !self.is_scattered {
            self.extent.min(self.per_rival * rivals)
        } else {
            self.extent
        };
        // Rice's count is for the tail. Below one standard error nearly every shape does as well.
        let height = (freedom * share).sqrt().max(1.0);
        self.signs * once * (1.0 + self.variety * extent * height)
    }
}

/// The cycles over the record that the band of a frequency spans.
fn cycles(problem: &Problem, at: usize, values: &[f64]) -> f64 {
    let (sampling, (low, high)) = (&problem.samplings[at], problem.band(at, values));
    let rate = problem.structure.frequencies[at].rate(values).abs();
    let is_open = high == sampling.top && sampling.deepest() > high;
    let width = match (is_open, rate > high) {
        (true, true) => WITH_DEEP_SCAN * HANDICAP * rate,
        (true, false) => WITH_DEEP_SCAN * (high - low),
        (false, _) => high.max(rate) - low,
    };
    width * sampling.span
}
