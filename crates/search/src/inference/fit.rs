//! A search's results.

use std::fmt;

use metrics_core::{Metric, Scores};
use serde::Serialize;

use super::alternatives::Alternative;
use super::case::Intervals;
use super::covariance::Covariance;
use super::spread::Spread;
use super::warning::Warning;
use crate::driver::Account;
use crate::evidence::Leftover;
use crate::noise::Likelihood;
use crate::output;

/// A model fitted to a series.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fit {
    /// One estimate per parameter, in the model's order.
    pub parameters: Vec<Estimate>,
    /// The model's own output at the estimates, for every row.
    pub predicted: Vec<f64>,
    /// Every metric on the rows that were fitted. These scores are in-sample.
    #[serde(serialize_with = "output::as_scores")]
    pub train: Scores,
    /// Scores on the rows that were kept out of the fit.
    pub holdout: Option<Holdout>,
    /// The covariance, the noise and information criteria. `None` if the budget left no room for the
    /// derivatives, or if they are not usable.
    pub statistics: Option<Statistics>,
    /// What the residuals of a least-squares fit hold beyond noise. Without a warning, it is what the
    /// model lacks, since the search found no term that could take it up.
    pub leftover: Option<Leftover>,
    /// The kind of noise that was fitted.
    pub likelihood: Likelihood,
    /// The rows that a robust fit takes for outliers, ascending.
    pub outliers: Vec<usize>,
    /// Whether a profile met a better fit than the stages ended on, which is this one.
    pub is_from_profile: bool,
    /// Other fits that the data cannot tell from this one.
    pub alternatives: Vec<Alternative>,
    /// Reasons for doubt, gravest first.
    pub warnings: Vec<Warning>,
    /// What the search spent, and why it stopped.
    pub account: Account,
}

impl Fit {
    /// The parameters' values, in the model's order.
    pub fn values(&self) -> Vec<f64> {
        self.parameters.iter().map(|estimate| estimate.value).collect()
    }

    /// The estimate of the parameter with this name.
    pub fn parameter(&self, name: &str) -> Option<&Estimate> {
        self.parameters.iter().find(|estimate| estimate.name == name)
    }
}

/// One fitted parameter.
///
/// Standard errors are linearized at the fit. They are `None` for a parameter that is fixed, an
/// integer, a step's position or not determined by the data. After a goal other than a squared error or
/// `mae` they are all `None`, unless it ends on the least-squares fit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The parameter's name.
    pub name: String,
    /// Its fitted value.
    pub value: f64,
    /// The standard error, allowing for the noise that the [`Statistics`] describe.
    pub stderr: Option<f64>,
    /// The classical standard error, which takes the noise to be independent and as the likelihood says.
    pub stderr_independent: Option<f64>,
    /// The confidence interval, within any bounds. An end that the data do not limit is infinite.
    pub interval: Option<(f64, f64)>,
    /// For the size of a term whose frequency or place was searched for, the chance that noise
    /// alone gives one as strong.
    pub false_alarm: Option<f64>,
    /// For the position of a step, the values that predict the same with the other parameters held.
    pub gap: Option<(f64, f64)>,
    /// For a frequency, the period in the units of its axis.
    pub period: Option<f64>,
    /// For a frequency that was scanned, the shortest and longest period tried. The longest is
    /// infinite unless bounds set it.
    pub periods_searched: Option<(f64, f64)>,
}

/// How the fit does on rows that it never saw.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Holdout {
    /// Every metric, for the model.
    #[serde(serialize_with = "output::as_scores")]
    pub scores: Scores,
    /// Every metric, for predicting the mean of the fitted rows. A useful model beats this.
    #[serde(serialize_with = "output::as_scores")]
    pub baseline: Scores,
}

/// Figures that come from linearizing the model at the fit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The parameters' correlations, by index. `None` where either has no standard error. There are
    /// none for a model with hundreds of parameters for its groups.
    pub correlations: Vec<Vec<Option<f64>>>,
    /// The parameters' covariance, unless the goal has no errors.
    pub covariance: Option<Covariance>,
    /// The noise on a new row, unless there are no rows to spare.
    pub spread: Option<Spread>,
    /// The share of intervals that should hold the truth.
    pub level: f64,
    /// How the intervals were found, if there are any.
    pub intervals: Option<Intervals>,
    /// Fitted rows minus the parameters that the data determine.
    pub degrees_of_freedom: usize,
    /// The sum of squared residuals over their known variances, which for counts is Pearson's χ².
    pub chi_square: Option<f64>,
    /// The deviance under proportional, Poisson or binomial noise.
    pub deviance: Option<f64>,
    /// Akaike's criterion for independent noise, less a constant: `n·ln(SSE/n) + 2k`, or `χ² + 2k` with
    /// known errors, or the deviance plus `2k` for counts. `None` for an exact or a robust fit.
    pub aic: Option<f64>,
    /// The same, corrected for few rows by adding `2k(k + 1)/(n − k − 1)`.
    pub aicc: Option<f64>,
    /// The Bayesian criterion, with `k·ln n` in place of `2k`.
    pub bic: Option<f64>,
    /// How the noise's size varies, if the errors allow for that.
    pub uneven: Option<Uneven>,
    /// The share of the noise's variance that repeats have in common, if the errors allow for that and
    /// for no serial correlation.
    pub shared: Option<f64>,
    /// The serial correlation that the errors allow for, if any.
    pub serial: Option<Serial>,
    /// How many times their likelihood's variance counts show, if the errors allow for that alone.
    pub dispersion: Option<f64>,
    /// A likelihood that would suit these residuals better.
    pub better_noise: Option<Likelihood>,
}

/// Noise whose size changes from row to row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Uneven {
    /// Its largest size over its smallest.
    pub ratio: f64,
    /// What it changes along.
    pub along: Along,
    /// The power of the prediction that its variance goes as, or 0 along anything else.
    pub power: f64,
}

/// What the size of noise may change along.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Along {
    /// The size of the prediction.
    #[default]
    Prediction,
    /// The input at this place among the model's.
    Input(usize),
    /// The rows' weights, which are then not those of the noise.
    Weight,
    /// The [groups](crate::Model::groups), by their places.
    Group,
}

/// Noise that is correlated between neighbouring rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Serial {
    /// The correlation between neighbouring residuals.
    pub lag_one: f64,
    /// Whether it is still stronger at the slowest rates in the record, as a random walk is.
    pub wanders: bool,
}

/// The best point that a search found, without scores or standard errors.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Minimum {
    /// The parameters' values, in the model's order.
    pub values: Vec<f64>,
    /// The value of the last stage's goal there.
    pub value: f64,
    /// What the search spent, and why it stopped.
    pub account: Account,
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Estimate { name, value, stderr, .. } in &self.parameters {
            let error = stderr.map_or(String::new(), |error| format!(" ± {error:.2e}"));
            writeln!(f, "{name} = {value:?}{error}")?;
        }
        let rmse = self.train.get(Metric::Rmse).unwrap_or(f64::NAN);
        writeln!(f, "rmse {rmse:?} after {} evaluations", self.account.evaluations)?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))
    }
}

impl fmt::Display for Minimum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { values, value, account } = self;
        write!(f, "{value:?} at {values:?} after {} evaluations", account.evaluations)
    }
}
