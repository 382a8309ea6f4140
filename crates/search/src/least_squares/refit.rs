//! Fits again from a known point, after a change to the data.

use std::sync::Arc;

use metrics_core::{Metric, MetricSet};

use super::{Effort, Solver};
use crate::evaluation::{Evaluator, Halt};
use crate::problem::{Data, Problem};

/// How the data of a refit differ from the fit's.
pub(crate) enum Change<'c> {
    /// These observations, one for each fitted row.
    Curve(&'c [f64]),
    /// These weights. A weight of zero leaves its row out.
    Weights(Vec<f64>),
}

/// The same model on changed data. It spends the fit's budget, and leaves the fit's record alone.
pub(crate) struct Refit<'r, 'e, 'a> {
    pub evaluator: &'r mut Evaluator<'e, 'a>,
    pub solver: Solver,
    all: Vec<bool>,
}

impl Refit<'_, '_, '_> {
    pub fn run<R>(outer: &mut Evaluator, change: Change, work: impl FnOnce(&mut Refit) -> R) -> R {
        let data = outer.problem.data();
        let (observed, weights) = match change {
            Change::Curve(curve) => (curve.into(), data.weights.clone()),
            Change::Weights(weights) => (data.observed.clone(), Some(weights)),
        };
        let problem = outer.problem.with_data(Some(Arc::new(Data::new(
            data.rows.clone(),
            observed,
            weights,
        ))));
        let all = vec![true; problem.structure.terms.len()];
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
        let target = data.target(0..data.len(), problem.backend).ok()?;
        let scores = target.scores(predicted, MetricSet::from_iter(metrics)).ok()?;
        let [slope, intercept, explained] = metrics.map(|metric| scores.get(metric).ok());
        Some(Self::new(predicted, slope?, intercept?, (1.0 - explained?) * data.variation))
    }

    /// With no offset.
    pub fn through_zero(problem: &Problem, predicted: &[f64]) -> Option<Self> {
        let (data, mut weighed) = (problem.data(), predicted.to_vec());
        problem.weigh(&mut weighed);
        let overlap = problem.backend.dot(&weighed, &data.scaled);
        let slope = overlap / problem.backend.dot(&weighed, &weighed);
        slope.is_finite().then(|| Self::new(predicted, slope, 0.0, data.squares - slope * overlap))
    }

    fn new(predicted: &[f64], slope: f64, intercept: f64, squares: f64) -> Self {
        Self { curve: predicted.iter().map(|x| intercept + slope * x).collect(), squares }
    }
}
