//! Random descent: change one parameter, and keep the change if it helps.
//!
//! Steps take thousands of tries to meet a frequency's narrow basin. So where scans can show the basins,
//! they propose the point to begin at, and the stage's own goal judges it.

use std::ops::ControlFlow;

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::coordinates;
use super::explore::Explore;
use super::guess::{self, Entry, decades};
use crate::evaluation::{Evaluator, Halt};
use crate::model::Scale;
use crate::problem::Stream;

/// The share of moves that redraw a parameter, and of those that redraw it or leap by any of several
/// decades. The rest stay near the parameter's last successful step.
const REDRAW: f64 = 0.35;
const LEAP: f64 = 0.55;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Descent {
    values: Vec<f64>,
    point: Vec<f64>,
    /// `None` until a point with a finite cost is found.
    cost: Option<f64>,
    widths: Vec<f64>,
    /// Each coordinate's last successful step.
    steps: Vec<f64>,
}

impl Descent {
    pub fn new(
        entry: &Entry,
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<Self, Halt> {
        let mut values = entry.point(&evaluator.problem.space.free, evaluator, stream);
        if evaluator.problem.is_scannable() {
            let cost = evaluator.cost(&values)?;
            let search = Explore::scanning(entry, evaluator.problem);
            if let Some(scanned) = search.finish_apart(evaluator, stream)?
                && evaluator.cost(&scanned)? < cost
            {
                values = scanned;
            }
        }
        let widths = coordinates::widths(evaluator, &values, stream);
        let steps = widths.iter().map(|width| 0.1 * width).collect();
        Ok(Self {
            point: coordinates::encode(evaluator.problem, &values),
            values,
            cost: None,
            widths,
            steps,
        })
    }

    pub fn step(
        &mut self,
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<ControlFlow<()>, Halt> {
        let problem = evaluator.problem;
        let free = &problem.space.free;
        let Some(cost) = self.cost else {
            self.cost = Some(evaluator.cost(&self.values)?).filter(|cost| cost.is_finite());
            if self.cost.is_none() {
                self.values = guess::point(evaluator, free, false, stream);
                self.point = coordinates::encode(problem, &self.values);
            }
            return Ok(if free.is_empty() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            });
        };
        let kind = stream.random::<f64>();
        // A coefficient has one best value, which steps find, so only the others are redrawn.
        let redrawn = problem.space.nonlinear.choose(stream).filter(|_| kind < REDRAW);
        let at = redrawn
            .and_then(|index| free.binary_search(index).ok())
            .unwrap_or_else(|| stream.random_range(0..free.len()));
        let (index, from) = (free[at], self.point[at]);
        let to = if redrawn.is_some() {
            let row = stream.random_range(0..problem.rows());
            guess::redraw(evaluator, &mut self.values, &[index], row, stream);
            coordinates::coordinate(problem, index, self.values[index])
        } else {
            let size = if kind < LEAP {
                self.widths[at] * decades(stream, -4.0, 0.0)
            } else {
                self.steps[at] * decades(stream, -1.0, 0.7)
            };
            let size = if problem.space.ranges[index].scale == Scale::Integer {
                size.ceil()
            } else {
                size
            };
            let (lo, hi) = coordinates::walls(problem, index);
            (from + if stream.random() { size } else { -size }).clamp(lo, hi)
        };
        self.point[at] = to;
        coordinates::decode(problem, &self.point, &mut self.values);
        self.point[at] = from;
        let trial = evaluator.cost(&self.values)?;
        if trial < cost && to.is_finite() {
            (self.point[at], self.cost, self.steps[at]) =
                (to, Some(trial), (to - from).abs().min(self.widths[at].max(to.abs())));
        } else if kind >= LEAP {
            self.steps[at] *= 0.9;
        }
        Ok(ControlFlow::Continue(()))
    }
}
