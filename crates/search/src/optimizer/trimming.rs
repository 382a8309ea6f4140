//! Finds the basins of goals that resist outliers, by least-squares searches that leave rows out.
//!
//! Squared error chases an outlier, so its optimum can lie far from that of an absolute error. A
//! fit to rows without outliers lies close to it, and the goal itself then tells which fit that is.

use std::ops::ControlFlow;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::explore::Explore;
use super::guess::{Entry, decades};
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Refit};
use crate::problem::Stream;

/// Searches in a row that may fail to improve the goal.
const PATIENCE: usize = 12;
/// Rows on each side among which a row is judged to stand out.
const NEIGHBOURS: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Trimming {
    searches: usize,
    failures: usize,
}

impl Trimming {
    pub fn new(
        entry: &Entry,
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<Self, Halt> {
        let values = entry.point(&evaluator.problem.space.free, evaluator, stream);
        evaluator.cost(&values).map(|_| Self::default())
    }

    pub fn step(
        &mut self,
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<ControlFlow<()>, Halt> {
        let best = evaluator.record.best.as_ref().map(|best| best.values.clone());
        let weights = self.weights(evaluator, best.as_deref(), stream)?;
        let found = self.search(evaluator, weights, stream)?;
        let before = evaluator.record.best.as_ref().map_or(f64::MAX, |best| best.cost);
        let cost = found.map_or(Ok(f64::INFINITY), |found| evaluator.cost(&found))?;
        self.failures = if cost < before - 1e-2 * before.abs() { 0 } else { self.failures + 1 };
        Ok(if self.failures < PATIENCE {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    }

    /// One global least-squares search under these `weights`.
    pub(super) fn search(
        &mut self,
        evaluator: &mut Evaluator,
        weights: Vec<f64>,
        stream: &mut Stream,
    ) -> Result<Option<Vec<f64>>, Halt> {
        let found = Refit::run(
            evaluator,
            Change::Weights(weights),
            |Refit { evaluator, solver, .. }| {
                let best = Explore::once(self.searches).finish(evaluator, solver, stream)?;
                Ok(best.map(|best| best.values))
            },
        )?;
        self.searches += 1;
        Ok(found)
    }

    /// The next search's weights. In turn it drops the rows that stand out from their neighbours,
    /// those that the best fit misses most, and rows at random. Every other turn counts errors
    /// relative to the data.
    pub(super) fn weights(
        &self,
        evaluator: &mut Evaluator,
        best: Option<&[f64]>,
        stream: &mut Stream,
    ) -> Result<Vec<f64>, Halt> {
        let (data, free) = (evaluator.problem.data(), evaluator.problem.space.free.len());
        let (observed, rows) = (&data.observed, data.len());
        let mut expected = vec![0.0; rows];
        let mut kept = stream.random_range(0.6..0.95);
        match (self.searches % 3, best) {
            (0, _) => (0..rows).for_each(|place| {
                let order = &evaluator.problem.orders()[0];
                let reach = NEIGHBOURS.min(place.max(1)).min((rows - 1 - place).max(1));
                let near = place.saturating_sub(reach)..rows.min(place + reach + 1);
                let mut near = Vec::from_iter(near.map(|place| observed[order.row(place)]));
                let middle = near.len() / 2;
                expected[order.row(place)] = *near.select_nth_unstable_by(middle, f64::total_cmp).1;
            }),
            (1, Some(best)) => expected = evaluator.prediction(best)?,
            _ => (expected, kept) = (observed.to_vec(), decades(stream, -1.3, -0.3)),
        }
        let relative = self.searches % 2 == 1 && observed.iter().all(|y| (y * y).is_normal());
        let size = |row: usize| if relative { observed[row].abs() } else { 1.0 };
        let mut order = Vec::from_iter((0..rows).map(|row| {
            ((observed[row] - expected[row]).abs() / size(row), stream.random::<u32>(), row)
        }));
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut weights = vec![0.0; rows];
        for &(.., row) in order.iter().take(((kept * rows as f64) as usize).max(2 * free + 1)) {
            weights[row] = data.weight(row) / size(row).powi(2);
        }
        Ok(weights)
    }
}
