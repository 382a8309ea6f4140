//! Finds the most likely fit under noise that is not normal, by weighted least squares.
//!
//! A first search takes its weights from the observations. Its fit descends on the true deviance, and
//! gives better weights to a second search, whose fit descends likewise. The better of the two stands.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use rand::SeedableRng;

use super::Search;
use crate::driver::{Beginning, Found};
use crate::error::Error;
use crate::evaluation::{Evaluator, Halt, Meter, Monitor};
use crate::least_squares::{Change, Effort, Refit};
use crate::noise::{Growth, Likelihood, RowLoss};
use crate::optimizer::{likeliest, resist, settle_scale};
use crate::plan::Limits;
use crate::problem::{Data, Problem, Stream};
use crate::stop::Stop;

/// The share of a budget that is spent by the end of the first search, the hunt for outliers, and the
/// second search.
const SHARES: [f64; 3] = [0.25, 0.6, 0.9];
/// Outliers in a longer series are looked for among about this many evenly spaced rows.
const ROWS_TO_SIFT: usize = 2000;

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
        let predicted = Evaluator::apart(plain, meter, |evaluator| predict(evaluator, values));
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
        let last = self.plan.iter().filter_map(|plan| Some(&plan.stages.last()?.goal));
        if let Some(goal) =
            self.objective.iter().chain(last).next().filter(|goal| !goal.is_squared_error())
        {
            return Err(Error::Plan(format!(
                "{likelihood} noise is fitted by its own likelihood, and so cannot end on {goal}"
            )));
        }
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
        let search = |data: &Arc<Data>, share: f64, spent: u64, beginning| {
            let Limits { evaluations, time, target } = limits(share);
            let evaluations = evaluations.map(|limit| limit.saturating_sub(spent).max(1));
            let search =
                Search { limits: Limits { evaluations, time, target }, beginning, ..self.clone() };
            let problem =
                Problem::new(self.model, plain.outputs, Some(data.clone()), self.backend)?;
            search.drive(&problem, monitor, 0)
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
            self.sift(plain, &mut first.values, &mut loss, &mut spent)?;
            growth = self::growth(plain, &first.values, &mut spent);
        } else {
            let (is_global, stream) = (self.plan.is_none(), &mut Stream::seed_from_u64(self.seed));
            // What it has found by the end of its budget is still the best there is.
            let _ = Evaluator::apart(plain, &mut spent, |evaluator| {
                likeliest(evaluator, &mut first.values, loss, is_global, stream)
            });
        }
        let evened = growth.as_ref().map(|(_, data)| plain.with_some_rows(data.clone()));
        if let Some(evened) = &evened {
            self.sift(evened, &mut first.values, &mut loss, &mut spent)?;
        }
        let plain = evened.as_ref().unwrap_or(plain);
        let data = plain.data();
        let descend = |values: &mut Vec<f64>, loss: RowLoss, meter: &mut Meter| {
            Evaluator::apart(plain, meter, |evaluator| {
                let polish = |refit: &mut Refit| refit.descend(values, Effort::POLISH);
                let deviance = Refit::run(evaluator, Change::Loss(loss), polish)?;
                Ok::<_, Halt>((deviance, predict(evaluator, values)?))
            })
        };
        let mut spent = meter(SHARES[2], spent.spent);
        let (deviance, predicted) = match descend(&mut first.values, loss, &mut spent) {
            Ok(descended) => descended,
            Err(halt) => {
                return Ok((
                    cut_short(first, halt, &spent),
                    Some(Weighing { loss, data: weighed, growth }),
                ));
            }
        };

        let weighed = reweighed(data, loss, &predicted, RowLoss::search_weight);
        let mut found = search(&weighed, SHARES[2], spent.spent, beginning)?;
        let mut spent = meter(1.0, spent.spent + found.account.evaluations);
        let predicted = match descend(&mut found.values, loss, &mut spent) {
            Ok((second, predicted)) if second <= deviance * (1.0 + 1e-9) => predicted,
            _ => {
                found.values = first.values;
                found.findings.iter_mut().for_each(|findings| findings.verdict.doubts.clear());
                predicted
            }
        };
        found.account.evaluations = spent.spent;
        Ok((
            found,
            Some(Weighing {
                loss,
                data: reweighed(data, loss, &predicted, RowLoss::weight),
                growth,
            }),
        ))
    }

    /// Moves a least-squares fit to the one that most rows agree on, as far as the `meter` allows.
    fn sift(
        &self,
        plain: &Problem,
        values: &mut Vec<f64>,
        loss: &mut RowLoss,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let (data, mut stream) = (plain.data(), Stream::seed_from_u64(self.seed));
        loss.scale =
            ((data.variation / data.len() as f64).sqrt() / data.unit).max(f64::MIN_POSITIVE);
        let packed = Vec::from_iter((0..data.len()).step_by(data.len().div_ceil(ROWS_TO_SIFT)));
        let rows = Vec::from_iter(packed.iter().map(|&at| data.rows[at]));
        let Some(model) = (rows.len() < data.len()).then(|| self.model.restrict(&rows)).flatten()
        else {
            let _ = Evaluator::apart(plain, meter, |own| resist(own, values, loss, &mut stream));
            return Ok(());
        };
        let observed = packed.iter().map(|&at| data.observed[at]).collect();
        let weights = packed.iter().map(|&at| data.weight(at)).collect();
        let some = Data::new((0..rows.len()).collect(), observed, Some(weights));
        let some = Problem::new(&*model, rows.len(), Some(Arc::new(some)), self.backend)?;
        let sifted = Evaluator::apart(&some, meter, |own| resist(own, values, loss, &mut stream));
        let _ = sifted
            .and_then(|()| Evaluator::apart(plain, meter, |own| settle_scale(own, values, loss)));
        Ok(())
    }
}

/// How the noise about the fit at `values` grows, if it does, and the rows weighted for that.
fn growth(plain: &Problem, values: &[f64], meter: &mut Meter) -> Option<(Growth, Arc<Data>)> {
    let predicted = Evaluator::apart(plain, meter, |evaluator| predict(evaluator, values)).ok()?;
    let (data, inputs) = (plain.data(), plain.model.inputs());
    let place = |at: usize| inputs.first().map_or(at as f64, |input| input[data.rows[at]]);
    // Repeats go in an order that owes nothing to their size, or to the order that they came in.
    let jumbled = |at: usize| {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(data.observed[at].to_bits())
    };
    let mut order = Vec::from_iter(0..data.len());
    order.sort_by(|&a, &b| place(a).total_cmp(&place(b)).then_with(|| jumbled(a).cmp(&jumbled(b))));
    let row =
        |at: usize| (predicted[at], (data.observed[at] - predicted[at]) * data.weight(at).sqrt());
    let rows = Vec::from_iter(order.into_iter().map(row));
    let growth = Growth::find(&rows)?;
    let weight = |at: usize| data.weight(at) / growth.at(predicted[at]).powi(2);
    Some((growth, Arc::new(data.reweighed(&Vec::from_iter((0..data.len()).map(weight)), false))))
}

fn predict(evaluator: &mut Evaluator, values: &[f64]) -> Result<Vec<f64>, Halt> {
    let mut predicted = vec![0.0; evaluator.problem.rows()];
    evaluator.meter.charge()?;
    evaluator.predict(values, &mut predicted);
    Ok(predicted)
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
        data.reweighed(
            &Vec::from_iter((0..data.len()).map(weight)),
            loss.likelihood.is_of_counts(),
        ),
    )
}

/// A first search's result, marked as ended by `halt`.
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
