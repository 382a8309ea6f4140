//! Finds how far a parameter can move, with the others refitted, before the fit is clearly worse.

use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Effort, Refit};
use crate::model::Scale;
use crate::problem::Space;

/// Refits for one end of an interval.
const MOST_POINTS: usize = 40;
/// An end is found when the rise is within this share of the one wanted. A last straight step
/// then leaves well under a hundredth of a standard error.
const CLOSE: f64 = 0.007;
/// The most by which a step multiplies the distance.
const GROWTH: f64 = 6.0;
/// An end is open if it lies beyond this many times the first step and the value itself.
const OPEN_BEYOND: f64 = 1e4;
/// A step towards zero leaves this share of the way. Beyond zero a width or a rate often has its
/// mirror image, and a leap would miss the ridge between.
const SHORT_OF_ZERO: f64 = 0.2;
/// A point that is lower by this much, in χ², is a better fit.
const BETTER: f64 = 0.01;

/// The profile of one parameter.
pub(super) struct Profile<'p> {
    pub parameter: usize,
    /// The fit, and its sum of squares.
    pub values: &'p [f64],
    pub least: f64,
    /// The rise in that sum for one unit of χ².
    pub unit: f64,
    /// The root of the χ² at the ends.
    pub wanted: f64,
    /// Where a linear model puts the ends, and how it moves each parameter with this one.
    pub reach: f64,
    pub slopes: Vec<f64>,
    /// Whether a better fit ends the profile.
    pub heeds_better: bool,
}

/// Why a profile has no ends.
pub(super) enum Broken {
    Halted,
    /// It met this point, which is better than the fit.
    Better(Vec<f64>),
}

impl From<Halt> for Broken {
    fn from(_: Halt) -> Self {
        Self::Halted
    }
}

/// A distance from the fit, and the root of the χ² there.
#[derive(Clone, Copy)]
struct Point {
    distance: f64,
    rise: f64,
}

impl Profile<'_> {
    pub fn interval(&self, evaluator: &mut Evaluator) -> Result<(f64, f64), Broken> {
        let is_shape = evaluator.problem.space.nonlinear.contains(&self.parameter);
        Refit::run(evaluator, Change::Hold(self.parameter), |refit| {
            Ok((self.end(refit, -1.0, is_shape)?, self.end(refit, 1.0, is_shape)?))
        })
    }

    fn end(&self, refit: &mut Refit, side: f64, is_shape: bool) -> Result<f64, Broken> {
        let (space, value) = (&refit.evaluator.problem.space, self.values[self.parameter]);
        let range = &space.ranges[self.parameter];
        let (room, limit) = match if side < 0.0 { range.lo } else { range.hi } {
            _ if range.scale == Scale::Periodic => (0.5 * range.width(), side * f64::INFINITY),
            bound => ((bound - value).abs().min(OPEN_BEYOND * self.reach.max(value.abs())), bound),
        };
        let to_zero = if is_shape && value * side < 0.0 { value.abs() } else { f64::INFINITY };
        let (mut inside, mut slopes) = (self.values.to_vec(), self.slopes.clone());
        let mut inner = Point { distance: 0.0, rise: 0.0 };
        let (mut outer, mut last, mut distance) = (None::<Point>, inner, self.reach);
        for _ in 0..MOST_POINTS {
            let left = to_zero - inner.distance;
            if distance > to_zero && left > SHORT_OF_ZERO.powf(1.5) * to_zero {
                distance = to_zero - SHORT_OF_ZERO * left;
            }
            distance = distance.min(room);
            let step = side * (distance - inner.distance);
            let (rise, found) = self.refit(refit, &inside, &slopes, step)?;
            let here = Point { distance, rise };
            let secant = (self.wanted - rise) * (distance - last.distance) / (rise - last.rise);
            if (rise - self.wanted).abs() < CLOSE * self.wanted && secant.abs() < CLOSE * distance {
                return Ok(value + side * (distance + secant).min(room));
            }
            if rise >= self.wanted {
                outer = Some(here);
            } else if distance >= room {
                return Ok(limit);
            } else {
                slopes = differences(space, &inside, &found).map(|moved| moved / step).collect();
                (inner, inside) = (here, found);
            }
            distance = match outer.map(|outer| outer.distance) {
                // A jump, or the edge of where the model has a value.
                Some(outer) if outer - inner.distance < 0.1 * CLOSE * outer => break,
                Some(outer) => {
                    let margin = 0.01 * (outer - inner.distance);
                    let is_between =
                        |next: &f64| (inner.distance + margin..outer - margin).contains(next);
                    Some(distance + secant)
                        .filter(is_between)
                        .unwrap_or(inner.distance.midpoint(outer))
                }
                None if secant > 0.0 => (distance + secant).min(GROWTH * distance),
                None => GROWTH * distance,
            };
            last = here;
        }
        Ok(outer.map_or(limit, |outer| value + side * outer.distance))
    }

    /// The root of the χ² a `step` on from `from`, and the values there.
    fn refit(
        &self,
        refit: &mut Refit,
        from: &[f64],
        slopes: &[f64],
        step: f64,
    ) -> Result<(f64, Vec<f64>), Broken> {
        let rise = self.unit * self.wanted.powi(2);
        let effort = Effort {
            steps: 50,
            tolerance: 0.1 * CLOSE * rise / (self.least + rise),
            ..Effort::SEARCH
        };
        let mut best = (f64::INFINITY, from.to_vec());
        // Going on in a line is quicker, but may leave a curved valley.
        for share in [1.0, 0.0] {
            let moved = from.iter().zip(slopes).map(|(value, slope)| value + share * slope * step);
            let mut values = Vec::from_iter(moved);
            values[self.parameter] = from[self.parameter] + step;
            refit.evaluator.problem.space.confine(&mut values);
            let squares = refit.descend(&mut values, effort)?;
            if squares < best.0 {
                best = (squares, values);
            }
            if best.0 < self.least + 2.0 * rise {
                break;
            }
        }
        match (best.0 - self.least) / self.unit {
            chi_square if chi_square < -BETTER && self.heeds_better => Err(Broken::Better(best.1)),
            chi_square => Ok((chi_square.max(0.0).sqrt(), best.1)),
        }
    }
}

/// How far each parameter is from `from` at `to`, where a phase takes the shorter way.
pub(super) fn differences<'d>(
    space: &'d Space,
    from: &'d [f64],
    to: &'d [f64],
) -> impl Iterator<Item = f64> + 'd {
    space.ranges.iter().zip(from.iter().zip(to)).map(|(range, (from, to))| match range.scale {
        Scale::Periodic if range.width() > 0.0 => {
            to - from - range.width() * ((to - from) / range.width()).round()
        }
        _ => to - from,
    })
}
