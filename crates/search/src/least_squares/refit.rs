//! Fits again from a known point, after a change to the data, the loss or what may move.

use std::sync::Arc;

use metrics_core::{Metric, MetricSet};

use super::deviance::Deviance;
use super::{Effort, Solver};
use crate::evaluation::{Evaluator, Halt};
use crate::noise::RowLoss;
use crate::problem::{Data, Problem};

/// How a refit differs from the fit.
pub(crate) enum Change<'c> {
    /// These observations, one for each fitted row.
    Curve(&'c [f64]),
    /// These weights. A weight of zero leaves its row out.
    Weights(Vec<f64>),
    /// This parameter stays at the value that it is given.
    Hold(usize),
    /// The sum of squares is the deviance under this loss.
    Loss(RowLoss),
}

/// The same model after a change. It spends the fit's budget, and leaves the fit's record alone.
pub(crate) struct Refit<'r, 'e, 'a> {
    pub evaluator: &'r mut Evaluator<'e, 'a>,
    pub solver: Solver,
    all: Vec<bool>,
}

impl Refit<'_, '_, '_> {
    pub fn run<R>(outer: &mut Evaluator, change: Change, work: impl FnOnce(&mut Refit) -> R) -> R {
        let (fit, data) = (outer.problem, outer.problem.data());
        let deviance;
        let with = |observed, weights| {
            fit.with_data(Some(Arc::new(Data::new(data.rows.clone(), observed, weights))))
        };
        let problem = match change {
            Change::Curve(curve) => with(curve.into(), data.weights.clone()),
            Change::Weights(weights) => with(data.observed.clone(), Some(weights)),
            Change::Hold(parameter) => fit.holding(parameter),
            Change::Loss(loss) => {
                deviance = Deviance::new(fit, loss);
                fit.without_terms(&deviance, deviance.data())
            }
        };
        let all = problem.all_terms();
        Evaluator::apart(&problem, &mut outer.meter, |evaluator| {
            work(&mut Refit { evaluator, solver: Solver::default(), all })
        })
    }

    /// Holds the terms' shapes and solves for their coefficients. Returns the sum of squares.
    pub fn solve(&mut self, values: &mut [f64]) -> Result<f64, Halt> {
        self.solver.project(self.evaluator, values, &self.all, false)
    }

    /// Descends in every parameter. Returns the sum of squares.
    pub fn descend(&mut self, values: &mut [f64], effort: Effort) -> Result<f64, Halt> {
        Ok(self.solver.descend(self.evaluator, values, &self.all, effort)?.squares)
    }
}

/// A prediction at the scale that brings it closest to the data.
pub(crate) struct Rescaling {
    pub curve: Vec<f64>,
    /// The sum of squares that it leaves.
    pub squares: f64,
}

impl Rescaling {
    /// With the best offset too. `None` if the prediction is constant or not finite.
    pub fn with_offset(problem: &Problem, predicted: &[f64]) -> Option<Self> {
        let data = problem.data();
        let metrics = [Metric::Slope, Metric::Intercept, Metric::RSquared];
        let scores = data.scores(predicted, MetricSet::from_iter(metrics), problem.backend).ok()?;
        let [slope, intercept, explained] = metrics.map(|metric| scores.get(metric).ok());
        Some(Self::new(predicted, slope?, intercept?, (1.0 - explained?) * data.variation))
    }

    /// With no offset.
    pub fn through_zero(problem: &Problem, predicted: &[f64]) -> Option<Self> {
        let (data, mut weighed) = (problem.data(), predicted.to_vec());
        problem.weigh(&mut weighed);
        let overlap = problem.backend.dot(&weighed, data.scaled());
        let slope = overlap / problem.backend.dot(&weighed, &weighed);
        slope.is_finite().then(|| Self::new(predicted, slope, 0.0, data.squares - slope * overlap))
    }

    fn new(predicted: &[f64], slope: f64, intercept: f64, squares: f64) -> Self {
        Self { curve: predicted.iter().map(|x| intercept + slope * x).collect(), squares }
    }
}
