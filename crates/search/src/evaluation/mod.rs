//! The only way in which an optimizer reaches the model. It counts, enforces budgets, and keeps
//! the best point, so that an optimizer can be cut off anywhere and lose nothing.

use std::sync::Arc;
use std::time::Instant;

use metrics_core::AlignedVec;
use serde::{Deserialize, Serialize};

use super::judge::Costs;
use super::{Data, Judge, Monitor, Problem};
use crate::{Instance, ModelError};

/// Why an optimizer must return at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    Evaluations,
    Time,
    Cancelled,
    StageTarget,
    SearchTarget,
    /// The model contradicted the structure that a probe inferred.
    Misled,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub values: Vec<f64>,
    /// Always finite. For least squares it is the RMSE, whichever squared error the stage names.
    pub cost: f64,
}

/// What one start has found in one stage.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub evaluations: u64,
    pub best: Option<Candidate>,
    /// The best point for the next stage's goal, if the judge looks ahead.
    pub ahead: Option<Candidate>,
    /// Why the first candidate with no score had none.
    pub failure: Option<String>,
}

impl Record {
    /// The point that goes on to the next stage.
    pub fn handover(&self) -> Option<&Candidate> {
        self.ahead.as_ref().or(self.best.as_ref())
    }

    pub fn fail(&mut self, reason: &dyn std::fmt::Display) {
        if self.failure.is_none() && self.best.is_none() {
            self.failure = Some(reason.to_string());
        }
    }
}

/// Stores the point if it is better than the one in `slot`, or `regardless`.
fn keep(slot: &mut Option<Candidate>, values: &[f64], cost: f64, regardless: bool) {
    match slot {
        Some(best) if cost < best.cost || regardless => {
            best.values.copy_from_slice(values);
            best.cost = cost;
        }
        None if cost.is_finite() => *slot = Some(Candidate { values: values.to_vec(), cost }),
        _ => {}
    }
}

/// One thread's model instance and buffers.
pub(crate) struct Worker<'a> {
    pub instance: Box<dyn Instance + 'a>,
    /// The model's output on all of its rows, where the fit uses only some.
    unpacked: AlignedVec,
    predicted: AlignedVec,
}

impl<'a> Worker<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self {
            instance: problem.model.instance(),
            unpacked: AlignedVec::default(),
            predicted: AlignedVec::default(),
        }
    }

    /// Runs `write` on the model, and leaves the fitted rows of its output in `out`.
    fn packed(
        &mut self,
        problem: &Problem,
        out: &mut [f64],
        write: impl FnOnce(&mut dyn Instance, &mut [f64]) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        if problem.rows() == problem.outputs {
            return write(&mut *self.instance, out);
        }
        self.unpacked.resize(problem.outputs);
        write(&mut *self.instance, &mut self.unpacked)?;
        problem.data().pack(&self.unpacked, out);
        Ok(())
    }
}

pub(crate) struct Evaluator<'e, 'a> {
    pub problem: &'e Problem<'a>,
    pub judge: &'e Judge,
    pub monitor: &'e Monitor<'e>,
    pub worker: &'e mut Worker<'a>,
    pub record: &'e mut Record,
    /// The count in `record` at which evaluations are refused.
    pub allowance: u64,
    pub deadline: Option<Instant>,
    /// Whether the next evaluation runs even if time is up, so that there is something to return.
    pub grace: bool,
}

impl Evaluator<'_, '_> {
    /// Whether another evaluation may run.
    pub fn check(&self) -> Result<(), Halt> {
        if self.record.evaluations >= self.allowance {
            Err(Halt::Evaluations)
        } else if !self.grace && self.monitor.is_cancelled() {
            Err(Halt::Cancelled)
        } else if !self.grace && self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Halt::Time)
        } else {
            Ok(())
        }
    }

    /// Pays for one evaluation: one prediction, or one set of exact derivatives.
    pub fn charge(&mut self) -> Result<(), Halt> {
        self.check()?;
        self.grace = false;
        self.record.evaluations += 1;
        self.monitor.tick();
        Ok(())
    }

    /// Runs `work` on the same rows with other observations or weights. It spends this evaluator's
    /// budget, and keeps a record of its own.
    pub fn with_data<R>(&mut self, data: Data, work: impl FnOnce(&mut Evaluator) -> R) -> R {
        let (problem, judge) = (self.problem.with_data(Some(Arc::new(data))), Judge::idle());
        let mut record = Record { evaluations: self.record.evaluations, ..Record::default() };
        let Self { monitor, allowance, deadline, .. } = *self;
        let worker = &mut Worker::new(&problem);
        let result = work(&mut Evaluator {
            problem: &problem,
            judge: &judge,
            monitor,
            worker,
            record: &mut record,
            allowance,
            deadline,
            grace: false,
        });
        self.record.evaluations = record.evaluations;
        result
    }

    /// Predicts the fitted rows, without paying. A model that fails gives NaN.
    pub fn predict(&mut self, values: &[f64], out: &mut [f64]) {
        let outcome =
            self.worker.packed(self.problem, out, |model, out| model.predict(values, out));
        self.absorb(outcome, out);
    }

    /// The exact derivative on the fitted rows, without paying. A model that fails gives NaN.
    pub fn derivative(&mut self, values: &[f64], parameter: usize, out: &mut [f64]) {
        let outcome = self
            .worker
            .packed(self.problem, out, |model, out| model.derivative(values, parameter, out));
        self.absorb(outcome, out);
    }

    fn absorb(&mut self, outcome: Result<(), ModelError>, out: &mut [f64]) {
        if let Err(error) = outcome {
            self.record.fail(&error);
            out.fill(f64::NAN);
        }
    }

    /// Scales a column as least squares scales the residuals.
    pub fn weigh(&self, column: &mut [f64]) {
        if let Some(factors) = &self.problem.data().factors {
            self.problem.backend.vectorize(
                #[inline(always)]
                || {
                    column
                        .iter_mut()
                        .zip(factors.iter())
                        .for_each(|(value, factor)| *value *= factor)
                },
            );
        }
    }

    /// Pays for a prediction, scaled as the residuals are.
    pub fn weighed_prediction(&mut self, values: &[f64], out: &mut [f64]) -> Result<(), Halt> {
        self.charge()?;
        self.predict(values, out);
        self.weigh(out);
        Ok(())
    }

    /// The stage's cost at a point. Infinity if it has none.
    pub fn cost(&mut self, values: &[f64]) -> Result<f64, Halt> {
        self.charge()?;
        let costs = self.judged(|evaluator, out| evaluator.predict(values, out));
        keep(&mut self.record.best, values, costs.own, false);
        if self.judge.looks_ahead && costs.own.is_finite() {
            keep(&mut self.record.ahead, values, costs.next, false);
        }
        self.check_targets(values, costs, costs.own)?;
        Ok(costs.own)
    }

    /// Whether a sum of squared residuals would be this start's best.
    pub fn is_best(&self, squares: f64) -> bool {
        squares.is_finite()
            && self
                .record
                .best
                .as_ref()
                .is_none_or(|best| self.problem.data().rmse(squares) < best.cost)
    }

    /// Makes a least-squares point the start's best.
    pub fn settle(&mut self, values: &[f64], squares: f64, residual: &[f64]) -> Result<(), Halt> {
        let data = self.problem.data();
        keep(&mut self.record.best, values, data.rmse(squares), true);
        if !self.judge.has_target() {
            return Ok(());
        }
        let costs = self.judged(|_, out| data.prediction(residual, out));
        self.check_targets(values, costs, data.rmse(squares))
    }

    /// The costs of the prediction that `write` gives.
    fn judged(&mut self, write: impl FnOnce(&mut Self, &mut [f64])) -> Costs {
        let mut predicted = std::mem::take(&mut self.worker.predicted);
        predicted.resize(self.problem.rows());
        write(self, &mut predicted);
        let costs = if self.problem.data.is_some() {
            self.judge.costs(&predicted, |reason| self.record.fail(reason))
        } else {
            let cost = if predicted[0].is_finite() { predicted[0] } else { f64::INFINITY };
            Costs { own: cost, next: cost, target: cost }
        };
        self.worker.predicted = predicted;
        costs
    }

    fn check_targets(&mut self, values: &[f64], costs: Costs, recorded: f64) -> Result<(), Halt> {
        if recorded.is_finite()
            && self.judge.search_target.is_some_and(|target| costs.target <= target)
        {
            keep(&mut self.record.best, values, recorded, true);
            return Err(Halt::SearchTarget);
        }
        if self.judge.stage_target.is_some_and(|target| costs.own <= target) {
            Err(Halt::StageTarget)
        } else {
            Ok(())
        }
    }
}
