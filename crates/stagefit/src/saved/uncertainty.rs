//! The part of a saved fit that bands are made from.

use std::collections::BTreeMap;

use search::{Along, Confidence, Covariance, Loadings, Parameter, Spread, StandardError};
use serde::{Deserialize, Serialize};

use super::{SavedFit, damaged};
use crate::error::{Error, Result, ensure};
use crate::problem::Problem;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedUncertainty {
    pub level: f64,
    /// For each parameter that has a standard error.
    errors: BTreeMap<String, SavedError>,
    pub noise: Option<SavedNoise>,
    /// The least and greatest fitted value of each input.
    pub ranges: BTreeMap<String, (f64, f64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedError {
    freedom: f64,
    /// The dot product of two parameters' parts is their correlation.
    parts: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedNoise {
    model: String,
    /// Whether an observation times its weight is a whole number.
    #[serde(default)]
    whole: bool,
    /// The input that the size runs along. With none, it runs along the weight or else the prediction.
    pub along: Option<String>,
    #[serde(default)]
    along_weight: bool,
    sizes: Vec<(f64, f64)>,
    freedom: f64,
    pub weights: Option<String>,
    pub sigma: Option<String>,
}

/// Student's t at a `level` that the user gave.
pub(crate) fn confidence(level: f64) -> Result<Confidence> {
    let problem = || format!("must be between 0 and 1, such as 0.95, and is {level}");
    Confidence::new(level).ok_or_else(|| Error::option("level", problem()))
}

impl SavedUncertainty {
    pub fn new(problem: &Problem, fit: &search::Fit, fitted_rows: &[usize]) -> Option<Self> {
        let (statistics, data) = (fit.statistics.as_ref()?, problem.data);
        let errors = fit.parameters.iter().zip(&statistics.covariance.as_ref()?.parameters);
        let errors = errors.filter_map(|(estimate, loadings)| {
            let Loadings { error, parts } = loadings.clone()?;
            Some((estimate.name.clone(), SavedError { freedom: error.freedom, parts }))
        });
        let noise = statistics.spread.as_ref().map(|spread| SavedNoise {
            model: spread.likelihood.to_string(),
            whole: spread.is_whole,
            along: match spread.along {
                Along::Input(place) => problem.input_name(place).map(Into::into),
                _ => None,
            },
            along_weight: spread.along == Along::Weight,
            sizes: spread.knots.clone(),
            freedom: spread.freedom,
            weights: data.weights.as_ref().map(|own| own.label.clone()),
            sigma: data.sigma.as_ref().map(|own| own.label.clone()),
        });
        let ranges = problem.inputs().filter_map(|(name, series)| {
            let values = fitted_rows.iter().map(|&row| series.values[row]);
            let (least, most) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
            (least.is_finite() && most.is_finite()).then(|| ((*name).into(), (least, most)))
        });
        Some(Self {
            level: statistics.level,
            errors: errors.collect(),
            noise,
            ranges: ranges.collect(),
        })
    }

    /// The covariance of these `parameters` of the `fit`.
    pub fn covariance(&self, fit: &SavedFit, parameters: &[Parameter]) -> Result<Covariance> {
        let sources = self.errors.values().next().map(|error| error.parts.len());
        let is_whole =
            |error: &SavedError| Some(error.parts.len()) == sources && error.freedom > 0.0;
        ensure!(self.errors.values().all(is_whole), damaged("its covariance is not whole"));
        let loadings = |parameter: &Parameter| {
            let SavedError { freedom, parts } = self.errors.get(parameter.name())?.clone();
            let size = fit.parameters.get(parameter.name())?.stderr?;
            Some(Loadings { error: StandardError { size, freedom }, parts })
        };
        Ok(Covariance { parameters: parameters.iter().map(loadings).collect() })
    }
}

impl SavedNoise {
    pub fn spread(&self) -> Result<Spread> {
        ensure!(self.freedom.is_normal(), damaged("its noise has no degrees of freedom"));
        let likelihood = self.model.parse().map_err(damaged)?;
        let along = match (&self.along, self.along_weight) {
            (Some(_), _) => Along::Input(0),
            (None, true) => Along::Weight,
            (None, false) => Along::Prediction,
        };
        Ok(Spread {
            likelihood,
            is_whole: self.whole,
            along,
            knots: self.sizes.clone(),
            freedom: self.freedom,
        })
    }
}
