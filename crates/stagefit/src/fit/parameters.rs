//! A fit's values, with their errors.

use formula::FormulaModel;
use search::Model;
use serde::Serialize;

/// With more parameters than this, the covariance leaves out those of single groups.
const MOST_LISTED: usize = 256;

/// One fitted parameter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Its value.
    pub value: f64,
    /// Its standard error, allowing for the noise that the residuals show, if the data determine it.
    pub stderr: Option<f64>,
    /// The classical standard error.
    pub stderr_independent: Option<f64>,
    /// Its confidence interval. An end that the data do not limit is infinite, and null in JSON.
    pub interval: Option<(f64, f64)>,
    /// For the size of a term that was searched for, the chance that noise gives one as strong.
    pub false_alarm: Option<f64>,
    /// For the position of a step, the values that predict the same with the other parameters held.
    pub gap: Option<(f64, f64)>,
    /// For a frequency, the period in the units of its axis.
    pub period: Option<f64>,
    /// For a frequency, the shortest and longest period that were searched, if they had a limit.
    pub periods_searched: Option<[Option<f64>; 2]>,
    /// Whether the value was given and not fitted.
    pub fixed: bool,
}

/// A value that follows from the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Derived {
    /// Its value.
    pub value: f64,
    /// Its standard error, if the parameters that it rests on have theirs.
    pub stderr: Option<f64>,
    /// Its confidence interval.
    pub interval: Option<(f64, f64)>,
}

/// The covariance of some parameters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Covariance {
    /// Their names.
    pub names: Vec<String>,
    /// A row and a column for each.
    pub matrix: Vec<Vec<f64>>,
}

impl Estimate {
    pub(super) fn all(model: &FormulaModel, fit: &search::Fit) -> Vec<(String, Self)> {
        let each = fit.parameters.iter().zip(model.parameters()).map(|(found, parameter)| {
            let search::Estimate {
                value, stderr, stderr_independent, interval, gap, period, ..
            } = *found;
            let limit = |period: f64| period.is_normal().then_some(period);
            let periods_searched =
                found.periods_searched.map(|ends| <[f64; 2]>::from(ends).map(limit));
            let fixed = parameter.is_fixed();
            let estimate = Self {
                value,
                stderr,
                stderr_independent,
                interval,
                false_alarm: found.false_alarm,
                gap,
                period,
                periods_searched,
                fixed,
            };
            (found.name.clone(), estimate)
        });
        each.collect()
    }
}

impl Derived {
    pub(super) fn all(model: &FormulaModel, fit: &search::Fit) -> Vec<(String, Self)> {
        let named = |formula::Derived { name, value, stderr, interval, .. }| {
            (name, Self { value, stderr, interval })
        };
        model.derived(fit).into_iter().map(named).collect()
    }
}

impl Covariance {
    pub(super) fn of(fit: &search::Fit) -> Option<Self> {
        let covariance = fit.statistics.as_ref()?.covariance.as_ref()?;
        let all = 0..fit.parameters.len();
        // Thousands of groups would make it millions of numbers, so only what they share is listed then.
        let is_listed = |own: &search::Loadings| own.own.is_none() || all.len() <= MOST_LISTED;
        let known = Vec::from_iter(
            all.clone()
                .filter(|&index| covariance.parameters[index].as_ref().is_some_and(is_listed)),
        );
        let row = |&a: &usize| known.iter().map(|&b| covariance.between(a, b)).collect();
        Some(Self {
            names: known.iter().map(|&index| fit.parameters[index].name.clone()).collect(),
            matrix: known.iter().map(row).collect::<Option<_>>()?,
        })
    }
}

pub(super) fn strong_correlations(fit: &search::Fit) -> Vec<(String, String, f64)> {
    const STRONG: f64 = 0.95;
    let name = |index: usize| fit.parameters[index].name.clone();
    let mut pairs = Vec::new();
    for (first, row) in fit.statistics.iter().flat_map(|s| &s.correlations).enumerate() {
        for (second, correlation) in row.iter().enumerate().skip(first + 1) {
            pairs.extend(
                correlation.filter(|r| r.abs() >= STRONG).map(|r| (name(first), name(second), r)),
            );
        }
    }
    pairs.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    pairs
}
