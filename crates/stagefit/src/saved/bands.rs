//! Intervals for a saved fit's curve, and for a new observation.

use formula::FormulaModel;
use search::{Confidence, Likelihood, Model, Spread, StandardError};

use super::reading::{Inputs, Reading};
use super::uncertainty::{SavedUncertainty, confidence};
use super::{Band, SavedFit, damaged};
use crate::advice::Note;
use crate::error::Result;
use crate::problem::{Data, Order, Roles};

pub(super) struct Bands<'f> {
    fit: &'f SavedFit,
    uncertainty: &'f SavedUncertainty,
    confidence: Confidence,
    spread: Option<Spread>,
    /// Each row's weight, along the inputs. It is NaN where the table does not give it.
    weights: Vec<f64>,
}

impl<'f> Bands<'f> {
    /// `None`, with a note, if the `fit` holds no covariance.
    pub fn new(
        fit: &'f SavedFit,
        reading: &mut Reading,
        level: Option<f64>,
    ) -> Result<Option<Self>> {
        let asked = level.map(confidence).transpose()?;
        let Some(uncertainty) = &fit.uncertainty else {
            reading.notes.push(Note::NoCovariance);
            return Ok(None);
        };
        let confidence = asked.or(Confidence::new(uncertainty.level));
        let confidence = confidence.ok_or_else(|| damaged("its level is not between 0 and 1"))?;
        let (noise, rows) = (uncertainty.noise.as_ref(), &reading.rows);
        let mut weights = vec![1.0; reading.before + rows.len()];
        if let Some((noise, expression)) =
            noise.and_then(|own| Some((own, own.sigma.as_ref().or(own.weights.as_ref())?)))
        {
            let name = |key: &str| {
                fit.columns
                    .get(key)
                    .map(|own| own.name.clone())
                    .filter(|name| reading.table.column(name).is_ok())
            };
            let (x, y, order) = (name("x"), name("y"), Order::AsGiven);
            let roles = Roles {
                x,
                y,
                weights: noise.weights.clone(),
                sigma: noise.sigma.clone(),
                filter: None,
                order,
            };
            // The table may well lack those columns, and the curve's own interval does not need them.
            let data = Data::new(reading.table, &roles, &[]).ok();
            for (row, weight) in weights[reading.before..].iter_mut().enumerate() {
                let given = data.as_ref().map(|data| data.noise().weight(rows.source(row)));
                *weight = given.filter(|&weight| weight > 0.0).unwrap_or(f64::NAN);
            }
            let lacks = weights.iter().any(|weight| weight.is_nan());
            reading.notes.extend(lacks.then(|| Note::NoWeights { expression: expression.clone() }));
        }
        let spread = noise.map(|noise| noise.spread()).transpose()?;
        Ok(Some(Self { fit, uncertainty, confidence, spread, weights }))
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
        for (index, _) in model.parameters().iter().enumerate().filter(|(_, own)| !own.is_fixed()) {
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
            let place = along.map(|(_, values)| values[row]);
            let noise = self.spread.as_ref().map(|own| own.at(value, place, self.weights[row]));
            let new = curve.zip(noise).map(|(curve, noise)| StandardError::of_sum(&[curve, noise]));
            // The noise of a new observation is already that at the prediction.
            let kinds = [(curve, likelihood), (new, Likelihood::Normal)];
            for (band, (error, kind)) in bands.iter_mut().zip(kinds) {
                let Some(error) = error.filter(|error| error.size.is_finite()) else { continue };
                let (lower, upper) =
                    kind.interval(value, self.confidence.quantile(error.freedom) * error.size);
                band.lower[row] = lower.max(limits.0.min(value));
                band.upper[row] = upper.min(limits.1.max(value));
            }
        }
        Ok(bands)
    }
}
