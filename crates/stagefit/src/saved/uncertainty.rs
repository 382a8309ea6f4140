//! The part of a saved fit that bands are made from.

use std::collections::BTreeMap;

use search::{Along, Confidence, Covariance, Loadings, Parameter, Spread, StandardError};
use serde::{Deserialize, Serialize};

use super::{SavedFit, damaged};
use crate::error::{Error, Result, ensure};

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
    /// A group's number, and more parts, which count only between the parameters of that group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    own: Option<(usize, Vec<f64>)>,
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
    /// Whether it has a size for each group, by the group's number.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    along_groups: bool,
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
    /// `labels` are those of the weights and the sigma, and `ranges` those of the fitted inputs.
    pub fn new<'n>(
        fit: &search::Fit,
        [weights, sigma]: [Option<&str>; 2],
        ranges: impl Iterator<Item = (&'n str, Option<(f64, f64)>)>,
        input_name: impl Fn(usize) -> Option<&'n str>,
    ) -> Option<Self> {
        let statistics = fit.statistics.as_ref()?;
        let errors = fit.parameters.iter().zip(&statistics.covariance.as_ref()?.parameters);
        let errors = errors.filter_map(|(estimate, loadings)| {
            let Loadings { error, parts, own } = loadings.clone()?;
            Some((estimate.name.clone(), SavedError { freedom: error.freedom, parts, own }))
        });
        let noise = statistics.spread.as_ref().map(|spread| SavedNoise {
            model: spread.likelihood.to_string(),
            whole: spread.is_whole,
            along: match spread.along {
                Along::Input(place) => input_name(place).map(Into::into),
                _ => None,
            },
            along_weight: spread.along == Along::Weight,
            along_groups: spread.along == Along::Group,
            sizes: spread.knots.clone(),
            freedom: spread.freedom,
            weights: weights.map(Into::into),
            sigma: sigma.map(Into::into),
        });
        let ranges = ranges.filter_map(|(name, range)| Some((name.into(), range?)));
        Some(Self {
            level: statistics.level,
            errors: errors.collect(),
            noise,
            ranges: ranges.collect(),
        })
    }

    /// What concerns these `parameters` alone, on the rows of the group of this `number`.
    pub fn of_group<'n>(
        &self,
        number: usize,
        parameters: impl Iterator<Item = &'n String>,
    ) -> Self {
        let errors =
            parameters.filter_map(|name| Some((name.clone(), self.errors.get(name)?.clone())));
        let noise = self.noise.as_ref().map(|noise| {
            let sizes = if noise.along_groups {
                noise.sizes.get(number..=number).unwrap_or_default()
            } else {
                &noise.sizes
            };
            let SavedNoise { model, along, weights, sigma, .. } = noise;
            let (model, along, weights, sigma) =
                (model.clone(), along.clone(), weights.clone(), sigma.clone());
            SavedNoise {
                model,
                along,
                weights,
                sigma,
                along_groups: false,
                sizes: sizes.into(),
                ..*noise
            }
        });
        Self { level: self.level, errors: errors.collect(), noise, ranges: self.ranges.clone() }
    }

    /// The covariance of these `parameters` of the `fit`.
    pub fn covariance(&self, fit: &SavedFit, parameters: &[Parameter]) -> Result<Covariance> {
        let sources = self.errors.values().next().map(|error| error.parts.len());
        let is_whole =
            |error: &SavedError| Some(error.parts.len()) == sources && error.freedom > 0.0;
        ensure!(self.errors.values().all(is_whole), damaged("its covariance is not whole"));
        let loadings = |parameter: &Parameter| {
            let SavedError { freedom, parts, own } = self.errors.get(parameter.name())?.clone();
            let size = fit.parameters.get(parameter.name())?.stderr?;
            Some(Loadings { error: StandardError { size, freedom }, parts, own })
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
