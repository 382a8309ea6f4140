//! The orders in which rows are neighbours.

use std::ops::Range;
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
            let values = data.among(values);
            let rows = (!values.is_sorted()).then(|| {
                let mut rows = Vec::from_iter(0..data.len());
                rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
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

    /// A series' values at some `places` in this order. They are copied to `buffer` if need be.
    pub fn read<'s>(
        &self,
        series: &'s [f64],
        places: Range<usize>,
        buffer: &'s mut Vec<f64>,
    ) -> &'s [f64] {
        let Some(rows) = &self.rows else { return &series[places] };
        buffer.clear();
        buffer.extend(rows[places].iter().map(|&row| series[row]));
        buffer
    }

    pub fn sampling(&self, model: &dyn Model, data: &Data) -> &Sampling {
        self.sampling.get_or_init(|| {
            let values = self.input.map(|input| model.inputs()[input]);
            let position = |&row: &usize| values.map_or(row as f64, |values| values[row]);
            Sampling::shallow(data.rows.iter().map(position).collect())
        })
    }
}
