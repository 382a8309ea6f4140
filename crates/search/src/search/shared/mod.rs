//! Fits a model whose groups share some parameters, by its block structure.
//!
//! The block solver finds the fit. With few parameters it is then assessed as any other is. With many,
//! its errors come from the blocks too.

mod errors;
mod starts;

use metrics_core::Metric;

use super::Search;
use super::groups::first_weights;
use crate::blocks::{Blocks, Ending, Joint};
use crate::driver::{Account, Beginning};
use crate::error::{Error, Failure, MAX_PARAMETERS};
use crate::evaluation::Monitor;
use crate::inference::{Fit, Intervals, Minimum, Warning};
use crate::model::{Groups, Parameter, RowList, Scale, Sharing};
use crate::noise::{Likelihood, RowLoss};
use crate::plan::Plan;
use crate::problem::Series;
use crate::stop::Stop;

/// Up to this many parameters, dense algebra takes no longer than the search did.
const FEW_PARAMETERS: usize = 64;
/// The most rounds of weights that a likelihood takes from its own fit, and the change in the
/// weighted squares at which they have settled.
const REWEIGHINGS: (usize, f64) = (50, 1e-10);

struct Shared<'s> {
    search: &'s Search<'s>,
    groups: Box<dyn Groups + 's>,
    sharing: &'s Sharing,
    monitor: Monitor<'s>,
    /// The observations, with NaN on the rows that are held out.
    observed: Vec<f64>,
}

/// What the block solver found.
struct Solved {
    /// The whole model's values, and each group's.
    values: Vec<f64>,
    by_group: Vec<Vec<f64>>,
    /// The weights under which least squares stands for the likelihood there.
    weights: Option<Vec<f64>>,
    ending: Ending,
}

impl Search<'_> {
    /// `None` if the model has no groups, or the block solver is of no use to this search.
    pub(super) fn run_shared(&self) -> Result<Option<Fit>, Error> {
        let Some(shared) = Shared::new(self)? else { return Ok(None) };
        let Some(solved) = shared.solve()? else { return Ok(None) };
        if !shared.ends_densely(solved.ending) {
            return shared.assess(&solved).map(Some);
        }
        let mut fit = shared.onwards(&solved.values).run_whole()?;
        if shared.is_least_squares() {
            fit.warnings.retain(|warning| *warning != Warning::Unchecked);
            fit.warnings.splice(
                ..0,
                solved.ending.shortfall().filter(|_| solved.ending.stop == Stop::Disagreed),
            );
            shared.allow_for_sizes(&mut fit);
        }
        fit.account = shared.after(solved.ending, fit.account);
        Ok(Some(fit))
    }

    /// The same, for the values alone.
    pub(super) fn solve_shared(&self) -> Result<Option<Minimum>, Error> {
        let Some(shared) = Shared::new(self)? else { return Ok(None) };
        let Some(Solved { values, ending, .. }) = shared.solve()? else { return Ok(None) };
        if shared.ends_densely(ending) {
            let search = shared.onwards(&values);
            let found = Minimum::from(search.find(&search.problem()?.0, &shared.monitor, 0)?.0);
            return Ok(Some(Minimum { account: shared.after(ending, found.account), ..found }));
        }
        let scores = self
            .data
            .split(&self.data.segments)?
            .0
            .all_scores(&shared.predict(&values)?, self.backend)?;
        let rmse = scores.get(Metric::Rmse).ok();
        Ok(Some(Minimum {
            values,
            value: rmse.unwrap_or(f64::NAN),
            account: ending.account(rmse, self.backend),
        }))
    }
}

impl<'s> Shared<'s> {
    fn new(search: &'s Search<'s>) -> Result<Option<Self>, Error> {
        let Some((groups, sharing)) = search.model.groups() else { return Ok(None) };
        let Series { observed, held_out, .. } = &search.data;
        if let Some(found) = search.model.rows().filter(|&rows| rows != observed.len()) {
            return Err(Error::Length { what: "the model", found, expected: observed.len() });
        }
        search.model.parameters().iter().try_for_each(|parameter| parameter.check())?;
        search.data.split(&search.data.segments)?;
        let mut observed = observed.to_vec();
        held_out.iter().flatten().for_each(|&row| observed[row] = f64::NAN);
        let shared = Self { search, groups, sharing, monitor: search.monitor(), observed };
        let is_default = search.limits.evaluations.is_none() && search.limits.target.is_none();
        Ok(match search.beginning {
            Beginning::Fresh => is_default && search.plan.is_none(),
            Beginning::From(_) => is_default && !shared.is_small(),
            Beginning::Resume(_) => false,
        }
        .then_some(shared))
    }

    fn is_small(&self) -> bool {
        self.search.model.parameters().len() <= FEW_PARAMETERS
    }

    /// Whether the blocks' least squares give the fit itself, and not only a start for the general search.
    fn is_least_squares(&self) -> bool {
        let Search { objective, data, .. } = self.search;
        let parameters = self.groups.parameters().iter().enumerate();
        let whole =
            parameters.filter(|(_, own)| own.scale == Scale::Integer).map(|(index, _)| index);
        objective.as_ref().is_none_or(|goal| goal.is_squared_error())
            && data.noise.likelihood != Likelihood::Robust
            && whole.chain(self.groups.step_positions()).all(|index| self.sharing.is_own(index))
    }

    /// Whether the general search takes over from the block solver's fit.
    fn ends_densely(&self, ending: Ending) -> bool {
        let is_asked = self.search.intervals.is_some_and(|own| own != Intervals::Linear)
            && self.search.model.parameters().len() <= MAX_PARAMETERS;
        (self.is_small() || is_asked || !self.is_least_squares())
            && !matches!(ending.stop, Stop::Time | Stop::Cancelled)
    }

    /// The general search, from the block solver's `values`.
    fn onwards<'v>(&'v self, values: &'v [f64]) -> Search<'v> {
        let plan = self.is_least_squares().then(Plan::local);
        let mut search =
            Search { beginning: Beginning::From(values), ..self.search.with_plan(plan) };
        search.limits.time =
            search.limits.time.map(|limit| limit.saturating_sub(self.monitor.began.elapsed()));
        search
    }

    /// The `account` of the general search, with the block solver's stage before it.
    fn after(&self, ending: Ending, mut account: Account) -> Account {
        let is_same =
            self.is_least_squares() && self.search.data.noise.likelihood == Likelihood::Normal;
        let best = account.stages.last().and_then(|stage| stage.best).filter(|_| is_same);
        account.stages.splice(..0, ending.account(best, account.backend).stages);
        account.agreement = account.agreement.or(ending.agreement);
        account.evaluations += ending.evaluations;
        Account { seconds: self.monitor.began.elapsed().as_secs_f64(), ..account }
    }

    fn halt(&self) -> Option<Stop> {
        let is_late =
            self.search.limits.time.is_some_and(|limit| self.monitor.began.elapsed() >= limit);
        self.monitor.is_cancelled().then_some(Stop::Cancelled).or(is_late.then_some(Stop::Time))
    }

    fn visible(&self) -> Series<'_> {
        Series { observed: &self.observed, held_out: None, ..self.search.data.clone() }
    }

    fn blocks<'b>(&'b self, weights: Option<&'b [f64]>) -> Option<Blocks<'b>> {
        let Search { model, data, backend, .. } = self.search;
        let mut blocks = Blocks::new(
            &*self.groups,
            Some((self.sharing, model.parameters())),
            &self.observed,
            *backend,
        )?;
        blocks.weights = weights;
        blocks.known_errors = data.noise.sigma.is_some() || data.noise.likelihood.is_of_counts();
        Some(blocks)
    }

    fn predict(&self, values: &[f64]) -> Result<Vec<f64>, Error> {
        let mut predicted = vec![0.0; self.observed.len()];
        let failure = |reason| Error::NoFiniteCost { evaluations: 1, reason: Some(reason) };
        let result = self.search.model.instance().predict(values, &mut predicted);
        result.map_err(|error| failure(Failure::Other(error.to_string())))?;
        let is_fitted =
            |row: usize| !self.observed[row].is_nan() && self.search.data.noise.weight(row) > 0.0;
        match (0..predicted.len()).find(|&row| is_fitted(row) && !predicted[row].is_finite()) {
            Some(row) => Err(failure(Failure::NotFinite { row })),
            None => Ok(predicted),
        }
    }

    /// `None` if the groups have too many parameters of their own.
    fn solve(&self) -> Result<Option<Solved>, Error> {
        let (noise, parameters) = (self.search.data.noise, self.search.model.parameters());
        if !self.is_least_squares() && parameters.len() > MAX_PARAMETERS {
            return Err(Error::Plan(format!(
                "the groups have {} values in all, and a fit with robust noise, an objective, or a shared step or \
                 whole number takes at most {MAX_PARAMETERS}",
                parameters.len()
            )));
        }
        let weights = match noise.likelihood {
            Likelihood::Normal | Likelihood::Robust => self.own_weights(),
            _ => first_weights(&self.observed, &noise).map(Into::into),
        };
        let Some(blocks) = self.blocks(weights.as_deref()) else { return Ok(None) };
        let (by_group, ending) = match self.search.beginning {
            Beginning::From(values) if values.len() == parameters.len() => {
                let by_group =
                    (0..blocks.count()).map(|group| self.sharing.values_of(group, values));
                (
                    by_group.collect(),
                    Ending { agreement: None, stop: Stop::Converged, evaluations: 0, seconds: 0.0 },
                )
            }
            Beginning::From(_) => return Ok(None),
            _ => {
                let (point, ending) = self.search(&blocks);
                (point.values, ending)
            }
        };
        let values = self.flatten(&by_group);
        let mut solved = Solved { values, by_group, weights: weights.clone(), ending };
        if !self.ends_densely(ending) {
            self.polish(&mut solved)?;
        }
        self.predict(&solved.values).map(|_| Some(solved))
    }

    /// The caller's weights, as a single fit takes them.
    fn own_weights(&self) -> Option<Vec<f64>> {
        let noise = self.search.data.noise;
        let rows = RowList::from_iter(
            (0..self.observed.len())
                .filter(|&row| !self.observed[row].is_nan() && noise.weight(row) > 0.0),
        );
        let (packed, mut weights) = (noise.weights_of(&rows)?, vec![0.0; self.observed.len()]);
        rows.iter().zip(packed).for_each(|(&row, weight)| weights[row] = weight);
        Some(weights)
    }

    /// Descends to the last digits on all rows, and under a likelihood, until its weights settle.
    fn polish(&self, solved: &mut Solved) -> Result<(), Error> {
        let (noise, mut before) = (self.search.data.noise, f64::NAN);
        let loss = RowLoss::new(noise.likelihood, self.observed.len());
        let is_normal = matches!(noise.likelihood, Likelihood::Normal | Likelihood::Robust);
        for _ in 0..REWEIGHINGS.0 {
            if !is_normal {
                let rows = self.observed.iter().zip(self.predict(&solved.values)?).enumerate();
                let weight = |(row, (&y, predicted))| match noise.weight(row) {
                    weight if weight > 0.0 => loss.weight(y, predicted, weight),
                    _ => 0.0,
                };
                solved.weights = Some(rows.map(weight).collect());
            }
            let Some(blocks) = self.blocks(solved.weights.as_deref()) else { break };
            let (groups, halt) = ((0..blocks.count()).collect(), &|| self.halt());
            let mut joint =
                Joint { blocks: &blocks, groups, alone: &|_, _| None, halt, evaluations: 0 };
            let point = joint.at(std::mem::take(&mut solved.by_group), true);
            let point = joint.descend(point, true);
            solved.ending.evaluations += joint.evaluations / blocks.count() as u64;
            (solved.values, solved.by_group) = (self.flatten(&point.values), point.values);
            // No step leads down from a minimum on a kink.
            let is_at_rest = point.stop == Stop::Converged
                || point.stop == Stop::Stalled && blocks.groups.has_kinks();
            if !is_at_rest && solved.ending.shortfall().is_none() {
                solved.ending.stop = point.stop;
            }
            if is_normal
                || self.halt().is_some()
                || (point.squares - before).abs() <= REWEIGHINGS.1 * before
            {
                return Ok(());
            }
            before = point.squares;
        }
        solved.ending.stop = Stop::StepLimit;
        Ok(())
    }

    /// The whole model's values, with each phase within its turn.
    fn flatten(&self, by_group: &[Vec<f64>]) -> Vec<f64> {
        let parameters = self.search.model.parameters().iter().enumerate();
        let value = |(place, parameter): (usize, &Parameter)| {
            let ((index, groups), (lo, hi)) =
                (self.sharing.origin(place), (parameter.lo, parameter.hi));
            match by_group[groups.start][index] {
                phase if parameter.scale == Scale::Periodic && lo < hi => {
                    lo + (phase - lo).rem_euclid(hi - lo)
                }
                value => value.max(lo).min(hi),
            }
        };
        parameters.map(value).collect()
    }
}
