//! Finds the most likely fit under noise that is not normal, by weighted least squares.
//!
//! A first search takes its weights from the observations. Its fit descends on the true deviance, and
//! gives better weights to a second search, whose fit descends likewise. The better of the two stands.
//! On a long series the weights need no such care: a sample's fit gives them, and only the second descends.

use std::sync::Arc;

use rand::SeedableRng;

use super::Search;
use crate::driver::{Beginning, Found};
use crate::error::Error;
use crate::evaluation::{Evaluator, Halt, Meter, Monitor};
use crate::inference::examine;
use crate::least_squares::{Change, Effort, Refit};
use crate::noise::{Growth, Likelihood, RowLoss};
use crate::optimizer::{Findings, likeliest, settle_scale};
use crate::plan::Limits;
use crate::problem::{Data, Problem, Stream};
use crate::stop::Stop;

/// The share of a budget that is spent by the end of the first search, the hunt for outliers, and the
/// second search.
const SHARES: [f64; 3] = [0.25, 0.6, 0.9];

/// A fit with less than this share of another's deviance is not the same one.
const OTHER_BASIN: f64 = 0.99;

/// A likelihood, and the rows under the weights that stand for it at the fit.
pub(super) struct Weighing {
    pub loss: RowLoss,
    pub data: Arc<Data>,
    /// How the noise under a robust fit grows, if it does, and the rows weighted for that.
    pub growth: Option<(Growth, Arc<Data>)>,
}

impl Weighing {
    /// Takes the weights at `values`, if the `meter` allows.
    pub fn follow(&mut self, plain: &Problem, values: &[f64], meter: &mut Meter) {
        let predicted = Evaluator::apart(plain, meter, |evaluator| evaluator.prediction(values));
        if let Ok(predicted) = predicted {
            self.data = reweighed(plain.data(), self.loss, &predicted, RowLoss::weight);
        }
    }
}

impl Search<'_> {
    /// Runs the plan under the search's likelihood, leaving `reserve` evaluations unspent.
    pub(super) fn find(
        &self,
        plain: &Problem,
        monitor: &Monitor,
        reserve: u64,
    ) -> Result<(Found, Option<Weighing>), Error> {
        let (likelihood, data) = (self.data.noise.likelihood, plain.data());
        if likelihood == Likelihood::Normal {
            return Ok((self.drive(plain, monitor, reserve)?, None));
        }
        self.check_goals()?;
        let limits = |share: f64| Limits {
            evaluations: (self.limits.evaluations)
                .map(|limit| (limit.saturating_sub(reserve) as f64 * share) as u64),
            time: self.limits.time.map(|limit| limit.mul_f64(share)),
            target: None,
        };
        let meter = |share: f64, spent: u64| {
            let Limits { evaluations, time, .. } = limits(share);
            let deadline = time.and_then(|limit| monitor.began.checked_add(limit));
            Meter { spent, ..Meter::new(monitor, evaluations.unwrap_or(u64::MAX), deadline) }
        };
        let is_long = plain.has_windows() && self.plan.is_none() && self.objective.is_none();
        // A robust fit would take whatever its sample missed for outliers.
        let begins_on_sample = is_long && likelihood != Likelihood::Robust;
        let search = |data: &Arc<Data>, share: f64, spent: u64, beginning| {
            let Limits { evaluations, time, target } = limits(share);
            let evaluations = evaluations.map(|limit| limit.saturating_sub(spent).max(1));
            let search =
                Search { limits: Limits { evaluations, time, target }, beginning, ..self.clone() };
            let problem = self.problem_on(data.clone())?;
            let is_sampled = begins_on_sample && spent == 0;
            search.drive(if is_sampled { problem.shortest() } else { &problem }, monitor, 0)
        };

        let mut loss = RowLoss::new(likelihood, data.len());
        let weighed = reweighed(data, loss, &data.observed, RowLoss::search_weight);
        // A checkpoint is of one of the two searches.
        let (mut first, beginning) = match search(&weighed, SHARES[0], 0, self.beginning) {
            Err(Error::Checkpoint) => {
                (search(&weighed, SHARES[0], 0, Beginning::Fresh)?, self.beginning)
            }
            first if matches!(self.beginning, Beginning::Resume(_)) => (first?, Beginning::Fresh),
            first => (first?, self.beginning),
        };
        let mut spent = meter(SHARES[1], first.account.evaluations);
        let mut growth = None;
        if likelihood == Likelihood::Robust {
            growth = self.resist_outliers(plain, &mut first.values, &mut loss, &mut spent);
        } else if !is_long {
            let (is_global, stream) = (self.plan.is_none(), &mut Stream::seed_from_u64(self.seed));
            // What it has found by the end of its budget is still the best there is.
            let _ = Evaluator::apart(plain, &mut spent, |evaluator| {
                likeliest(evaluator, &mut first.values, loss, is_global, stream)
            });
        }
        // The second search cannot make up for outliers that there was no budget to find.
        let mut unsifted = spent.check().err().filter(|_| likelihood == Likelihood::Robust);
        let evened = growth.as_ref().map(|(_, data)| plain.with_some_rows(data.clone()));
        let plain = evened.as_ref().unwrap_or(plain);
        let data = plain.data();
        let descend = |values: &mut Vec<f64>, loss: RowLoss, meter: &mut Meter| {
            Evaluator::apart(plain, meter, |evaluator| {
                let polish = |refit: &mut Refit| refit.descend(values, Effort::POLISH);
                let deviance = Refit::run(evaluator, Change::Loss(loss), polish)?;
                Ok::<_, Halt>((deviance, evaluator.prediction(values)?))
            })
        };
        let mut spent = meter(SHARES[2], spent.spent);
        let descended = if is_long {
            Evaluator::apart(plain, &mut spent, |own| {
                Ok((f64::MAX, own.prediction(&first.values)?))
            })
        } else {
            descend(&mut first.values, loss, &mut spent)
        };
        let (deviance, predicted) = match descended {
            Ok(descended) => descended,
            Err(halt) => {
                return Ok((
                    cut_short(first, halt, &spent),
                    Some(Weighing { loss, data: weighed, growth }),
                ));
            }
        };

        let weighed = reweighed(data, loss, &predicted, RowLoss::search_weight);
        let mut found = match search(&weighed, SHARES[2], spent.spent, beginning) {
            // It may be stopped before it has any point.
            Err(Error::NoFiniteCost { evaluations, .. }) => {
                spent.spent += evaluations;
                let halt = spent.check().err().unwrap_or(Halt::Evaluations);
                let data = reweighed(data, loss, &predicted, RowLoss::weight);
                return Ok((cut_short(first, halt, &spent), Some(Weighing { loss, data, growth })));
            }
            found => found?,
        };
        let mut spent = meter(1.0, spent.spent + found.account.evaluations);
        if is_long && likelihood == Likelihood::Robust {
            let settle = |own: &mut Evaluator| settle_scale(own, &mut found.values, &mut loss);
            let _ = Evaluator::apart(plain, &mut spent, settle);
        }
        let predicted = match descend(&mut found.values, loss, &mut spent) {
            // A robust fit in another basin has another size of noise.
            Ok((second, predicted))
                if likelihood == Likelihood::Robust
                    && !is_long
                    && second < OTHER_BASIN * deviance =>
            {
                let settle = |own: &mut Evaluator| {
                    settle_scale(own, &mut found.values, &mut loss)
                        .and_then(|()| own.prediction(&found.values))
                };
                Evaluator::apart(plain, &mut spent, settle).unwrap_or(predicted)
            }
            Ok((second, predicted)) if second / (1.0 + 1e-9) <= deviance => predicted,
            Err(halt) if is_long => {
                unsifted = Some(halt);
                predicted
            }
            _ => {
                found.values = first.values;
                found.findings.iter_mut().for_each(|findings| findings.verdict.doubts.clear());
                predicted
            }
        };
        let data = reweighed(data, loss, &predicted, RowLoss::weight);
        // Weights from a sample that missed a feature make its noise look like a pattern.
        let is_suspect = |own: &&mut Findings| begins_on_sample && own.verdict.leftover.is_some();
        if let Some(findings) = found.findings.as_mut().filter(is_suspect) {
            examine(&plain.with_some_rows(data.clone()), &mut found.values, findings, &mut spent);
        }
        found.account.evaluations = spent.spent;
        if let Some(halt) = unsifted {
            found = cut_short(found, halt, &spent);
        }
        Ok((found, Some(Weighing { loss, data, growth })))
    }

    /// Refuses the goals that a likelihood would override.
    fn check_goals(&self) -> Result<(), Error> {
        let last = self.plan.iter().filter_map(|plan| Some(&plan.stages.last()?.goal));
        let other =
            self.objective.iter().chain(last).next().filter(|goal| !goal.is_squared_error());
        let Some(goal) = other.or(self.limits.target.as_ref().map(|(goal, _)| goal)) else {
            return Ok(());
        };
        let likelihood = self.data.noise.likelihood;
        Err(Error::Plan(format!(
            "{likelihood} noise is fitted by its own likelihood, and so cannot end on {goal}"
        )))
    }
}

/// The rows under the weights that a `rule` gives at these predictions.
fn reweighed(
    data: &Data,
    loss: RowLoss,
    predicted: &[f64],
    rule: fn(RowLoss, f64, f64, f64) -> f64,
) -> Arc<Data> {
    let weight = |at: usize| rule(loss, data.observed[at], predicted[at], data.weight(at));
    Arc::new(
        data.reweighed(Vec::from_iter((0..data.len()).map(weight)), loss.likelihood.is_of_counts()),
    )
}

/// A search's result, marked as ended by `halt`.
fn cut_short(mut found: Found, halt: Halt, meter: &Meter) -> Found {
    let stop = match halt {
        Halt::Evaluations => Stop::Evaluations,
        Halt::Time => Stop::Time,
        _ => Stop::Cancelled,
    };
    found.account.stages.last_mut().into_iter().for_each(|stage| stage.stop = stop);
    found.account.evaluations = meter.spent;
    found
}
