//! Intervals for a saved fit's curve, and for a new observation.

use formula::FormulaModel;
use search::{Confidence, Model, Parameter, Spread, StandardError};

use super::reading::{Inputs, Reading};
use super::uncertainty::{SavedNoise, SavedUncertainty, confidence};
use super::{Band, SavedColumn, SavedFit, damaged};
use crate::advice::Note;
use crate::error::Result;

pub(super) struct Bands<'f> {
    fit: &'f SavedFit,
    uncertainty: &'f SavedUncertainty,
    confidence: Confidence,
    spread: Option<Spread>,
    /// Each row's weight, along the inputs. It is NaN where the table does not give it.
    weights: Vec<f64>,
    /// The noise, if its weights rest on a column that is sought.
    moving: Option<&'f SavedNoise>,
}

impl<'f> Bands<'f> {
    /// `None`, with a note, if the `fit` holds no covariance. Weights that rest on a `sought` column
    /// wait for [`Self::follow`].
    pub fn new(
        fit: &'f SavedFit,
        reading: &mut Reading,
        level: Option<f64>,
        sought: Option<&SavedColumn>,
    ) -> Result<Option<Self>> {
        let asked = level.map(confidence).transpose()?;
        let Some(uncertainty) = &fit.uncertainty else {
            reading.notes.push(Note::NoCovariance);
            return Ok(None);
        };
        let confidence = asked.or(Confidence::new(uncertainty.level));
        let confidence = confidence.ok_or_else(|| damaged("its level is not between 0 and 1"))?;
        let (noise, rows) = (uncertainty.noise.as_ref(), reading.before + reading.rows.len());
        let spread = noise.map(|noise| noise.spread()).transpose()?;
        let moving = noise.filter(|noise| sought.is_some_and(|own| fit.is_weighted_by(noise, own)));
        let mut bands =
            Self { fit, uncertainty, confidence, spread, weights: vec![1.0; rows], moving };
        let expression = noise.and_then(|noise| noise.sigma.as_ref().or(noise.weights.as_ref()));
        if let Some((noise, expression)) = noise.zip(expression) {
            match sought.filter(|_| moving.is_some()) {
                Some(sought) => bands.follow(reading, (sought, &vec![1.0; rows])),
                None => bands.weigh(reading.before, fit.weights(noise, reading)),
            }
            let lacks = bands.weights.iter().any(|weight| weight.is_nan());
            reading.notes.extend(lacks.then(|| Note::NoWeights { expression: expression.clone() }));
        }
        Ok(Some(bands))
    }

    /// Moves the weights with the column that is sought, if they rest on it.
    pub fn follow(&mut self, reading: &Reading, sought: (&SavedColumn, &[f64])) {
        if let Some(noise) = self.moving {
            self.weigh(0, self.fit.weights_at(noise, reading, sought));
        }
    }

    fn weigh(&mut self, before: usize, weights: Option<Vec<f64>>) {
        for (row, weight) in self.weights[before..].iter_mut().enumerate() {
            *weight =
                weights.as_ref().map(|own| own[row]).filter(|&own| own > 0.0).unwrap_or(f64::NAN);
        }
    }

    /// Both bands about what the `model` of these `inputs` has `predicted` at its `values`.
    pub fn on(
        &mut self,
        model: &FormulaModel,
        values: &[f64],
        predicted: &[f64],
        inputs: &Inputs,
    ) -> Result<[Band; 2]> {
        let (rows, mut instance) = (self.weights.len(), model.instance());
        let covariance = self.uncertainty.covariance(self.fit, model.parameters())?;
        let mut slopes = Vec::new();
        let is_free =
            |own: &Parameter| self.fit.parameters.get(own.name()).is_some_and(|own| !own.fixed);
        for (index, _) in model.parameters().iter().enumerate().filter(|(_, own)| is_free(own)) {
            let mut slope = vec![0.0; predicted.len()];
            instance.derivative(values, index, &mut slope).map_err(damaged)?;
            // Where the model is finite and its slope is not, as for 0·ln 0, the limit is zero.
            slope.iter_mut().filter(|own| own.is_nan()).for_each(|own| *own = 0.0);
            slopes.push((index, slope));
        }
        let along = self.uncertainty.noise.as_ref().and_then(|noise| noise.along.as_deref());
        let along = inputs.iter().find(|(name, _)| Some(*name) == along);
        let likelihood = self.spread.as_ref().map(|own| own.likelihood).unwrap_or_default();
        let limits = likelihood.limits();
        let mut bands = [Band::missing(rows), Band::missing(rows)];
        for (row, &value) in predicted[..rows].iter().enumerate().filter(|(_, own)| own.is_finite())
        {
            let curve =
                covariance.error_of(slopes.iter().map(|(index, slope)| (*index, slope[row])));
            let Some(curve) = curve else { continue };
            let (lower, upper) =
                likelihood.interval(value, self.confidence.quantile(curve.freedom) * curve.size);
            bands[0].lower[row] = lower.max(limits.0.min(value));
            bands[0].upper[row] = upper.min(limits.1.max(value));
            let Some(spread) = &self.spread else { continue };
            let (weight, place) = (self.weights[row], along.map_or(f64::NAN, |(_, own)| own[row]));
            let new = StandardError::of_sum(&[curve, spread.at(value, weight, place)]);
            if new.size.is_finite() {
                let reach = self.confidence.quantile(new.freedom) * new.size;
                (bands[1].lower[row], bands[1].upper[row]) = spread.interval(value, reach, weight);
            }
        }
        Ok(bands)
    }
}
