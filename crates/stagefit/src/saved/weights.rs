//! The weights of new rows, by the expressions that the fit was given.

use formula::Formula;

use super::reading::Reading;
use super::uncertainty::SavedNoise;
use super::{SavedColumn, SavedFit};
use crate::problem::{Data, Order, Roles};

impl SavedFit {
    /// The weight of each of the table's rows, in the reading's order. `None` if the table lacks a
    /// column that it takes.
    pub(super) fn weights(&self, noise: &SavedNoise, reading: &Reading) -> Option<Vec<f64>> {
        let name = |key: &str| {
            let name = self.columns.get(key).map(|own| own.name.clone());
            name.filter(|name| reading.table.column(name).is_ok())
        };
        let (weights, sigma) = (noise.weights.clone(), noise.sigma.clone());
        let roles = Roles {
            x: name("x"),
            y: name("y").into_iter().collect(),
            by: Vec::new(),
            weights,
            sigma,
            filter: None,
            order: Order::AsGiven,
        };
        let data = Data::new(reading.table, &roles, &[]).ok()?;
        Some(
            (0..reading.rows.len())
                .map(|row| data.noise().weight(reading.rows.source(row)))
                .collect(),
        )
    }

    /// Whether the weights rest on this column.
    pub(super) fn is_weighted_by(&self, noise: &SavedNoise, column: &SavedColumn) -> bool {
        let reads = |text: &String| {
            let is_read = |formula: Formula| {
                formula.input_names().iter().any(|name| self.column_name(name) == column.name)
            };
            *text == column.name || Formula::parse(text).is_ok_and(is_read)
        };
        noise.weights.iter().chain(&noise.sigma).any(reads)
    }

    /// The weights that the rows would have with these `places` in the `sought` column.
    pub(super) fn weights_at(
        &self,
        noise: &SavedNoise,
        reading: &Reading,
        (sought, places): (&SavedColumn, &[f64]),
    ) -> Option<Vec<f64>> {
        let column = |name: &str| match self.column_name(name) {
            name if name == sought.name => Some(places),
            name => reading.table.column(name).ok()?.values().ok(),
        };
        let evaluate = |text: &Option<String>| {
            let Some(text) = text else { return Some(vec![1.0; places.len()]) };
            column(text).map(Into::into).or_else(|| {
                let formula = Formula::parse(text).ok()?;
                let mut names = formula.input_names().into_iter();
                let binding = names
                    .try_fold(formula.bind(), |all, name| Some(all.column(name, column(name)?)));
                binding?.build_without_response().ok()?.predict(&[]).ok()
            })
        };
        let (weights, sigma) = (evaluate(&noise.weights)?, evaluate(&noise.sigma)?);
        Some(weights.iter().zip(sigma).map(|(weight, sigma)| weight / (sigma * sigma)).collect())
    }

    /// The table's name for a name in the formula.
    fn column_name<'n>(&'n self, name: &'n str) -> &'n str {
        self.columns.get(name).map_or(name, |own| &own.name)
    }
}
