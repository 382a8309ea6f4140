//! The orders in which rows are neighbours.

use std::sync::OnceLock;

use super::data::Data;
use super::sampling::Sampling;
use crate::model::Model;

/// Residuals are ordered by at most this many inputs, since each takes a sort.
const MOST_INPUTS: usize = 4;

/// The rows along one input, or as they come.
pub(crate) struct Order {
    /// The input's place among the model's.
    pub input: Option<usize>,
    /// The packed rows in this order, unless that is their own.
    rows: Option<Vec<usize>>,
    sampling: OnceLock<Sampling>,
}

impl Order {
    /// With a single input the rows' own order is left out, so that shuffling them changes nothing.
    pub fn all(model: &dyn Model, data: &Data) -> Vec<Self> {
        let inputs = model.inputs();
        let along = |(input, values): (usize, &&[f64])| {
            let at = |packed: usize| values[data.rows[packed]];
            let rows = (!(0..data.len()).map(at).is_sorted()).then(|| {
                let mut rows = Vec::from_iter(0..data.len());
                rows.sort_by(|&a, &b| at(a).total_cmp(&at(b)));
                rows
            });
            Self { input: Some(input), rows, sampling: OnceLock::new() }
        };
        let mut orders = Vec::from_iter(inputs.iter().enumerate().take(MOST_INPUTS).map(along));
        if inputs.len() != 1 && orders.iter().all(|order| order.rows.is_some()) {
            orders.push(Self { input: None, rows: None, sampling: OnceLock::new() });
        }
        orders
    }

    /// The packed row at a place in this order.
    pub fn row(&self, place: usize) -> usize {
        self.rows.as_ref().map_or(place, |rows| rows[place])
    }

    pub fn sampling(&self, model: &dyn Model, data: &Data) -> &Sampling {
        self.sampling.get_or_init(|| {
            let values = self.input.map(|input| model.inputs()[input]);
            let position = |&row: &usize| values.map_or(row as f64, |values| values[row]);
            Sampling::shallow(data.rows.iter().map(position).collect())
        })
    }
}
