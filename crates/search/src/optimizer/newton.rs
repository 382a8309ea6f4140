//! Newton's method for any goal on a long series.
//!
//! Over a few standard errors, the kinks of so many rows blend into a parabola. So a few dozen evaluations
//! find the optimum to a tenth of those errors, where CMA-ES takes thousands.

use std::ops::ControlFlow;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::guess::Entry;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Factor, Short};
use crate::model::Scale;

/// Differences span this many standard errors, which is the unit of the frame.
const REACH: f64 = 4.0;
/// A step that promises less than a move of so many standard errors is the last. One that fails is lost
/// among the kinks if it promised less than the second.
const SETTLED: (f64, f64) = (0.2, 1.0);
/// The first damping, as a share of the greatest curvature. It holds the directions that a goal ignores.
const DAMPING: f64 = 1e-4;
/// A step that gains less than this share of what was expected is shortened, to this share at least, and
/// the curvatures are measured again.
const TRUSTED: f64 = 0.5;
const LEAST_SHARE: f64 = 0.1;
/// Outliers inflate the errors that set the frame. So each time the steps settle it shrinks by this factor,
/// until a finer one finds no more than one of its own standard errors.
const FINER: f64 = 0.25;
/// A goal that takes more steps than this is no parabola. A step that fails so many times is at a kink.
const MOST_STEPS: usize = 30;
const MOST_TRIES: usize = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Newton {
    pub values: Vec<f64>,
    cost: f64,
    /// Moves of the free parameters that each change the prediction alike, and independently.
    frame: DMatrix<f64>,
    curvatures: Option<DMatrix<f64>>,
    damping: f64,
    steps: usize,
    /// The cost at which the steps last settled.
    settled: Option<f64>,
}

/// A goal's slopes and curvatures in the frame.
type Parabola = (DVector<f64>, DMatrix<f64>);

impl Newton {
    /// `None` unless the entry is a fit of a long series that determines every parameter.
    pub fn new(entry: &Entry, evaluator: &mut Evaluator) -> Result<Option<Self>, Halt> {
        let (problem, Entry::From(values)) = (evaluator.problem, entry) else { return Ok(None) };
        let (free, cost) = (&problem.space.free, evaluator.cost(values)?);
        let is_whole = |&index: &usize| problem.space.ranges[index].scale == Scale::Integer;
        if free.is_empty() || free.iter().any(is_whole) || !cost.is_finite() {
            return Ok(None);
        }
        let frame = Short::at(evaluator, values, free)?.and_then(|Short { columns, .. }| {
            let columns = Vec::from_iter(columns.iter().map(Vec::as_slice));
            let squares = problem.backend.dot(columns[free.len()], columns[free.len()]);
            let inverse = Factor::by_cholesky(problem.backend, &columns)?.inverse()?;
            Some(inverse * REACH * (squares / problem.spare_rows()).sqrt())
        });
        let values = values.clone();
        Ok(frame.map(|frame| Self {
            values,
            cost,
            frame,
            curvatures: None,
            damping: DAMPING,
            steps: 0,
            settled: None,
        }))
    }

    /// `None` if the goal is no parabola here, or a bound is in the way.
    pub fn step(&mut self, evaluator: &mut Evaluator) -> Result<Option<ControlFlow<()>>, Halt> {
        let Some((slopes, curvatures)) = self.differences(evaluator)? else { return Ok(None) };
        let eigen = curvatures.clone().try_symmetric_eigen(f64::EPSILON, 100 * slopes.len());
        let Some(eigen) = eigen.filter(|_| self.steps < MOST_STEPS) else { return Ok(None) };
        let (sizes, pulls) = (eigen.eigenvalues.abs(), eigen.eigenvectors.tr_mul(&slopes));
        let mut ranked = Vec::from_iter(sizes.iter().copied());
        let typical = *ranked.select_nth_unstable_by(sizes.len() / 2, f64::total_cmp).1;
        for _ in 0..MOST_TRIES {
            let damped = sizes.add_scalar(self.damping * sizes.max());
            let step = -&eigen.eigenvectors * pulls.component_div(&damped);
            // The slope along the step, which is twice the gain that a parabola gives.
            let promise = -slopes.dot(&step);
            let is_within = |errors: f64| promise <= typical * (errors / REACH).powi(2);
            let Some(mut best) = self.tried(evaluator, &step)? else { return Ok(None) };
            let is_trusted = self.cost - best.1 > TRUSTED * 0.5 * promise;
            if !is_trusted && !is_within(SETTLED.1) {
                // The parabola through what is now known along the step.
                let share = (0.5 * promise / (best.1 - self.cost + promise)).max(LEAST_SHARE);
                let shorter = self.tried(evaluator, &(&step * share))?;
                best = shorter.filter(|shorter| shorter.1 < best.1).unwrap_or(best);
            }
            let has_gained = best.1 < self.cost;
            if has_gained {
                ((self.values, self.cost), self.steps) = (best, self.steps + 1);
            }
            // A spike can take EMC to 1, and nothing is left to gain there.
            if (self.cost - evaluator.scorer.perfect).abs() <= typical * (SETTLED.1 / REACH).powi(2)
            {
                return Ok(Some(ControlFlow::Break(())));
            }
            if is_within(if is_trusted { SETTLED.0 } else { SETTLED.1 }) {
                return Ok(Some(self.settle(curvatures, typical)));
            }
            self.damping *= if is_trusted { 0.1 } else { 10.0 };
            if has_gained {
                self.curvatures = is_trusted.then_some(curvatures);
                return Ok(Some(ControlFlow::Continue(())));
            }
        }
        Ok(Some(self.settle(curvatures, typical)))
    }

    /// Ends the search if this frame found little, and else goes on in a finer one.
    fn settle(&mut self, curvatures: DMatrix<f64>, typical: f64) -> ControlFlow<()> {
        let before = self.settled.replace(self.cost);
        if before.is_some_and(|before| 2.0 * (before - self.cost) <= typical / (REACH * REACH)) {
            return ControlFlow::Break(());
        }
        (self.curvatures, self.damping) = (Some(curvatures * FINER * FINER), DAMPING);
        self.frame *= FINER;
        ControlFlow::Continue(())
    }

    /// The parabola about the best point, if all the points for it have a cost.
    fn differences(&self, evaluator: &mut Evaluator) -> Result<Option<Parabola>, Halt> {
        let count = self.frame.ncols();
        let mut rise = |moves: &[(usize, f64)]| {
            let mut step = DVector::zeros(count);
            moves.iter().for_each(|&(axis, length)| step[axis] = length);
            Ok::<_, Halt>(
                self.tried(evaluator, &step)?.map_or(f64::NAN, |(_, cost)| cost - self.cost),
            )
        };
        let (mut ahead, mut behind) = (DVector::zeros(count), DVector::zeros(count));
        for axis in 0..count {
            (ahead[axis], behind[axis]) = (rise(&[(axis, 1.0)])?, rise(&[(axis, -1.0)])?);
        }
        let mut curvatures =
            self.curvatures.clone().unwrap_or_else(|| DMatrix::from_diagonal(&(&ahead + &behind)));
        for a in (0..count).filter(|_| self.curvatures.is_none()) {
            for b in 0..a {
                let twist = rise(&[(a, 1.0), (b, 1.0)])? - ahead[a] - ahead[b];
                (curvatures[(a, b)], curvatures[(b, a)]) = (twist, twist);
            }
        }
        let slopes = (ahead - behind) * 0.5;
        let is_finite = slopes.iter().chain(&curvatures).all(|value| value.is_finite());
        Ok(is_finite.then_some((slopes, curvatures)))
    }

    /// The values after a `step` in the frame and their cost, unless it crosses a bound.
    fn tried(
        &self,
        evaluator: &mut Evaluator,
        step: &DVector<f64>,
    ) -> Result<Option<(Vec<f64>, f64)>, Halt> {
        let (space, mut values) = (&evaluator.problem.space, self.values.clone());
        for (&index, change) in space.free.iter().zip(&(&self.frame * step)) {
            let (lo, hi) = space.ranges[index].walls();
            values[index] += change;
            if !(lo..=hi).contains(&values[index]) {
                return Ok(None);
            }
        }
        space.confine(&mut values);
        evaluator.cost(&values).map(|cost| Some((values, cost)))
    }
}
