//! Fits one curve to each of many groups, far sooner than a search of each would.

use std::borrow::Cow;

use metrics_core::Backend;

use super::Search;
use super::run::confidence;
use crate::blocks::{Blocks, GroupFits, Outcome};
use crate::cancel::Cancel;
use crate::error::Error;
use crate::inference::{Errors, Fit, Intervals};
use crate::model::{Groups, Model};
use crate::noise::{Likelihood, Noise, RowLoss};
use crate::problem::Series;

/// A longer group gains little from lanes, and can hide from their tests what a search of its own finds.
const MOST_ROWS: usize = 4096;
/// A study finds more than plain noise in about the first of these shares of plain series. The second
/// is the share that a sample of the groups must tell from it.
const NOISIER: (f64, f64) = (0.06, 0.25);
/// The log of the odds at which the noise is taken to be plain, and not to be. A wrong call of the second
/// kind makes every group a hundred times as slow.
const ODDS: (f64, f64) = (-3.0, 7.0);
/// The most groups that are studied.
const MOST_STUDIED: usize = 128;

/// Separate least-squares fits of one curve to many groups, from no starting values.
///
/// The groups share their starting shapes, and are fitted side by side in SIMD lanes, on rayon's
/// current pool. The number of threads changes no result. A group whose residuals leave doubt is left
/// for a [`Search`] of its own.
#[derive(Clone)]
pub struct GroupSearch<'a> {
    groups: &'a dyn Groups,
    data: Series<'a>,
    errors: Errors,
    level: f64,
    seed: u64,
    cancel: Option<Cancel>,
    observer: &'a (dyn Fn(usize) + Sync),
}

impl<'a> GroupSearch<'a> {
    /// `observed` has a value for every row of the `groups`, with NaN on those that are not fitted.
    pub fn new(groups: &'a dyn Groups, observed: &'a [f64]) -> Self {
        let data = Series::new(observed);
        Self {
            groups,
            data,
            errors: Errors::Auto,
            level: 0.95,
            seed: 0,
            cancel: None,
            observer: &|_| (),
        }
    }

    /// As [`Search::noise`]. Under another likelihood than the normal, a group's values are only a start.
    pub fn noise(mut self, noise: Noise<'a>) -> Self {
        self.data.noise = noise;
        self
    }

    /// As [`Search::times`], within each group.
    pub fn times(mut self, times: &'a [f64]) -> Self {
        self.data.times = Some(times);
        self
    }

    /// What the standard errors take the noise to be. By default some groups' noise is studied, and if
    /// that is not plain, no group is [fitted](Outcome::Fitted) with classical errors.
    pub fn errors(self, errors: Errors) -> Self {
        Self { errors, ..self }
    }

    /// The share of intervals that should hold the truth. The default is 0.95.
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// Seeds every random choice. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stops when `cancel` is raised, and returns the groups that are done.
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self }
    }

    /// Tells `observer` how many groups are done, from any thread.
    pub fn observer(self, observer: &'a (dyn Fn(usize) + Sync)) -> Self {
        Self { observer, ..self }
    }

    /// Fits the groups. `None` if each needs a search of its own: for a frequency, a step, a whole
    /// number or a very rich shape, against outliers, or if they are long.
    pub fn run(&self) -> Result<Option<GroupFits>, Error> {
        let (Series { observed, noise, times, .. }, rows) = (&self.data, self.groups.rows());
        let (confidence, expected) =
            (confidence(self.level)?, rows.last().map_or(0, |last| last.end));
        self.groups.parameters().iter().try_for_each(|parameter| parameter.check())?;
        let series = [
            ("observed", Some(*observed)),
            ("weights", noise.weights),
            ("sigma", noise.sigma),
            ("times", *times),
        ];
        if let Some((what, Some(short))) =
            series.into_iter().find(|own| own.1.is_some_and(|own| own.len() < expected))
        {
            return Err(Error::Length { what, found: short.len(), expected });
        }
        let long = rows.iter().filter(|own| own.len() > MOST_ROWS).count();
        let is_suited = noise.likelihood != Likelihood::Robust
            && noise.weights.zip(noise.sigma).is_none()
            && 2 * long < rows.len()
            && rows.iter().all(|own| !own.is_empty());
        let blocks =
            Blocks::new(self.groups, None, observed, Backend::detect()).filter(|_| is_suited);
        let (Some(blocks), weights) = (blocks, first_weights(observed, noise)) else {
            return Ok(None);
        };
        let blocks = Blocks {
            weights: weights.as_deref(),
            known_errors: noise.sigma.is_some(),
            most_rows: MOST_ROWS,
            ..blocks
        };
        let mut fits =
            GroupFits::new(&blocks, self.seed, confidence, self.cancel.as_ref(), self.observer);
        if let Some(fits) = fits.as_mut().filter(|fits| !self.is_plain(&blocks, fits)) {
            fits.doubt_errors();
        }
        Ok(fits)
    }

    fn is_plain(&self, blocks: &Blocks, fits: &GroupFits) -> bool {
        if self.errors == Errors::Independent || self.data.noise.likelihood != Likelihood::Normal {
            return self.data.noise.likelihood == Likelihood::Normal;
        }
        has_plain_noise(blocks, |group| {
            let (values, _) =
                fits.values(group).filter(|_| fits.outcomes()[group] != Outcome::Doubtful)?;
            study(blocks, &self.data, group, values)
        })
    }
}

impl std::fmt::Debug for GroupSearch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GroupSearch")
            .field("parameters", &self.groups.parameters())
            .finish_non_exhaustive()
    }
}

/// The weights of a first search under this `noise`. A row whose sigma is not positive gets one below zero.
pub(super) fn first_weights<'n>(observed: &[f64], noise: &Noise<'n>) -> Option<Cow<'n, [f64]>> {
    if noise.likelihood == Likelihood::Normal && noise.sigma.is_none() {
        return noise.weights.map(Cow::from);
    }
    let loss = RowLoss::new(noise.likelihood, observed.len());
    let weight = |(row, &y): (usize, &f64)| match noise.weight(row) {
        _ if noise.sigma.is_some_and(|sigma| sigma[row] <= 0.0) => -1.0,
        weight if weight > 0.0 && !y.is_nan() => loss.search_weight(y, y, weight),
        weight => weight,
    };
    Some(observed.iter().enumerate().map(weight).collect())
}

/// A search of `model` on some of the `data`, which takes no more of the machine than this thread.
pub(super) fn alone<'s>(model: &'s dyn Model, data: Series<'s>) -> Search<'s> {
    Search::with(model, data).threads(1).intervals(Intervals::Linear)
}

/// A `group`'s fit at these `values`, with its noise studied and any shared parameters held.
pub(super) fn study(blocks: &Blocks, data: &Series, group: usize, values: &[f64]) -> Option<Fit> {
    let held = Vec::from_iter(blocks.roles.shared.iter().map(|&index| (index, values[index])));
    let model = blocks.groups.model(group..group + 1, &held)?;
    alone(&*model, data.part(blocks.rows(group))).refit(values).ok()
}

/// Whether the groups keep their classical errors as often as plain noise does, by Wald's sequential test.
pub(super) fn has_plain_noise(blocks: &Blocks, study: impl Fn(usize) -> Option<Fit>) -> bool {
    let is_noisier = |fit: &Fit| {
        fit.statistics.as_ref().is_some_and(|own| {
            own.uneven.is_some()
                || own.shared.is_some()
                || own.serial.is_some()
                || own.dispersion.is_some()
        })
    };
    // In this order, the first few are spread over all.
    let (mut sample, mut odds) =
        (Vec::from_iter(blocks.sample(MOST_STUDIED).into_iter().enumerate()), 0.0);
    sample.sort_by_key(|(at, _)| at.reverse_bits());
    for fit in sample.into_iter().filter_map(|(_, group)| study(group)) {
        odds += f64::ln(if is_noisier(&fit) {
            NOISIER.1 / NOISIER.0
        } else {
            (1.0 - NOISIER.1) / (1.0 - NOISIER.0)
        });
        if !(ODDS.0..ODDS.1).contains(&odds) {
            break;
        }
    }
    odds < 0.5 * (ODDS.0 + ODDS.1)
}
