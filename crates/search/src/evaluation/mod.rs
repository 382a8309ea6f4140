//! The only way in which an optimizer reaches the model.
//!
//! Each evaluation is paid for at the [`Meter`], run by the [`Runner`], scored by the [`Scorer`] and
//! offered to the [`Record`]. So an optimizer can be cut off anywhere and lose nothing.

mod meter;
mod monitor;
mod record;
mod runner;
mod scorer;

pub(crate) use meter::{Halt, Meter};
pub use monitor::Progress;
pub(crate) use monitor::{Monitor, Observer};
pub(crate) use record::{Candidate, Record};
pub(crate) use runner::Runner;
pub(crate) use scorer::{Goals, Scorer};

use crate::error::{Failure, Fatal};
use crate::model::ModelError;
use crate::problem::Problem;

pub(crate) struct Evaluator<'e, 'a> {
    pub problem: &'e Problem<'a>,
    pub meter: Meter<'e>,
    pub runner: &'e mut Runner<'a>,
    pub scorer: &'e Scorer,
    pub record: &'e mut Record,
}

impl Evaluator<'_, '_> {
    /// Runs `work` outside any stage, with a record of its own, and counts it on `meter`.
    pub fn apart<R>(
        problem: &Problem,
        meter: &mut Meter,
        work: impl FnOnce(&mut Evaluator) -> R,
    ) -> R {
        let (runner, scorer, record) =
            (&mut Runner::new(problem), &Scorer::default(), &mut Record::default());
        let mut evaluator =
            Evaluator { problem, meter: Meter { grace: false, ..*meter }, runner, scorer, record };
        let result = work(&mut evaluator);
        meter.spent = evaluator.meter.spent;
        result
    }

    /// Predicts the fitted rows, without paying. A model that fails gives NaN.
    pub fn predict(&mut self, values: &[f64], out: &mut [f64]) {
        if self.problem.has_windows() {
            return self.problem.fill(out, |window, out| window.predict(values, out));
        }
        let result = self.runner.packed(self.problem, out, |model, out| model.predict(values, out));
        self.absorb(result, out);
    }

    /// The exact derivative on the fitted rows, without paying. A model that fails gives NaN.
    pub fn derivative(&mut self, values: &[f64], parameter: usize, out: &mut [f64]) {
        if self.problem.has_windows() {
            return self.problem.fill(out, |window, out| window.derivative(values, parameter, out));
        }
        let result = self
            .runner
            .packed(self.problem, out, |model, out| model.derivative(values, parameter, out));
        self.absorb(result, out);
    }

    /// Turns a model's error into NaN, and keeps its cause.
    pub fn absorb(&mut self, result: Result<(), ModelError>, out: &mut [f64]) {
        let Err(error) = result else { return };
        match error.downcast::<Fatal>() {
            Ok(fatal) => drop(self.meter.monitor.fatal.set(*fatal)),
            Err(error) => self.record.fail(|| Some(Failure::Other(error.to_string()))),
        }
        out.fill(f64::NAN);
    }

    /// Pays for a prediction of the fitted rows.
    pub fn prediction(&mut self, values: &[f64]) -> Result<Vec<f64>, Halt> {
        self.meter.charge()?;
        let mut predicted = vec![0.0; self.problem.rows()];
        self.predict(values, &mut predicted);
        Ok(predicted)
    }

    /// Pays for a prediction, scaled as the residuals are.
    pub fn weighed_prediction(&mut self, values: &[f64], out: &mut [f64]) -> Result<(), Halt> {
        self.meter.charge()?;
        self.predict(values, out);
        self.problem.weigh(out);
        Ok(())
    }

    /// Pays for a prediction at each point, in batches as large as the model takes, and hands each
    /// to `take` with its place among `points`.
    pub fn predict_each(
        &mut self,
        points: &[Vec<f64>],
        mut take: impl FnMut(&mut Self, usize, &mut [f64]) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        self.with_buffer(|evaluator, out| {
            let (problem, mut done) = (evaluator.problem, 0);
            while done < points.len() {
                let wanted = problem.model.batch_size().clamp(1, points.len() - done);
                let count = evaluator.meter.charge_up_to(wanted)?;
                if count == 1 {
                    evaluator.predict(&points[done], out);
                    take(evaluator, done, out)?;
                } else {
                    let mut results = evaluator.runner.run_batch(problem, &points[done..][..count]);
                    results.resize_with(count, || Err(Fatal::new("a batch lacks results").into()));
                    for (place, result) in results.into_iter().enumerate() {
                        evaluator.runner.read_batch(problem, place, out);
                        evaluator.absorb(result, out);
                        take(evaluator, done + place, out)?;
                    }
                }
                done += count;
            }
            Ok(())
        })
    }

    /// The stage's cost at a point. Infinity if it has none.
    pub fn cost(&mut self, values: &[f64]) -> Result<f64, Halt> {
        self.meter.charge()?;
        self.with_buffer(|evaluator, predicted| {
            evaluator.predict(values, predicted);
            evaluator.score(values, predicted)
        })
    }

    /// The stage's cost at each point.
    pub fn costs(&mut self, points: &[Vec<f64>]) -> Result<Vec<f64>, Halt> {
        let mut costs = Vec::with_capacity(points.len());
        self.predict_each(points, |evaluator, at, predicted| {
            evaluator.score(&points[at], predicted).map(|cost| costs.push(cost))
        })?;
        Ok(costs)
    }

    fn score(&mut self, values: &[f64], predicted: &[f64]) -> Result<f64, Halt> {
        let costs = self
            .scorer
            .costs(self.problem, predicted, |reason| self.record.fail(|| Some(reason())));
        self.record.offer(values, costs, self.scorer).map(|()| costs.own)
    }

    /// Whether a sum of squared residuals would be this start's best.
    pub fn is_best(&self, squares: f64) -> bool {
        let is_below = |best: &Candidate| self.problem.data().rmse(squares) < best.cost;
        squares.is_finite() && self.record.best.as_ref().is_none_or(is_below)
    }

    /// Makes a least-squares point the start's best. Its `residual` saves a prediction.
    pub fn settle(
        &mut self,
        values: &[f64],
        squares: f64,
        residual: Option<&[f64]>,
    ) -> Result<(), Halt> {
        let (problem, scorer) = (self.problem, self.scorer);
        self.record.replace(values, problem.data().rmse(squares));
        if !scorer.has_target() {
            return Ok(());
        }
        self.with_buffer(|evaluator, predicted| {
            match residual {
                Some(residual) => problem.data().prediction(residual, predicted),
                None => evaluator.predict(values, predicted),
            }
            scorer.check_targets(scorer.costs(problem, predicted, |_| ()))
        })
    }

    fn with_buffer<R>(&mut self, work: impl FnOnce(&mut Self, &mut [f64]) -> R) -> R {
        let mut buffer = std::mem::take(&mut self.runner.predicted);
        buffer.resize(self.problem.rows());
        let result = work(self, &mut buffer);
        self.runner.predicted = buffer;
        result
    }
}
