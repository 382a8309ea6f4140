//! Lanes for a formula that runs along the rows, each filled by its group's own model.

use std::ops::Range;

use search::{Instance, LANES, Lanes, Model};

use crate::FormulaModel;

pub(super) struct Records<'a> {
    models: &'a [FormulaModel],
    ranges: &'a [Range<usize>],
    /// Each lane's group, its means of evaluating that, and its values.
    lanes: Vec<(usize, Box<dyn Instance + 'a>)>,
    values: [Vec<f64>; LANES],
    rows: Vec<[usize; LANES]>,
    record: Vec<f64>,
    column: Vec<[f64; LANES]>,
}

impl<'a> Records<'a> {
    pub fn new(models: &'a [FormulaModel], ranges: &'a [Range<usize>]) -> Self {
        let values = std::array::from_fn(|_| vec![f64::NAN; models[0].parameters().len()]);
        let (lanes, rows, record, column) = Default::default();
        Self { models, ranges, lanes, values, rows, record, column }
    }
}

impl Lanes for Records<'_> {
    fn load(&mut self, groups: &[usize; LANES], rows: &[[usize; LANES]]) {
        self.lanes = groups.iter().map(|&group| (group, self.models[group].instance())).collect();
        self.rows = rows.into();
        self.column.resize(rows.len(), [0.0; LANES]);
    }

    fn set(&mut self, parameter: usize, values: &[f64; LANES]) {
        self.values.iter_mut().zip(values).for_each(|(own, &value)| own[parameter] = value);
    }

    fn column(&mut self, by: Option<usize>) -> &[[f64; LANES]] {
        for (lane, ((group, instance), values)) in
            self.lanes.iter_mut().zip(&self.values).enumerate()
        {
            let range = &self.ranges[*group];
            self.record.resize(range.len(), 0.0);
            let result = match by {
                Some(parameter) => instance.derivative(values, parameter, &mut self.record),
                None => instance.predict(values, &mut self.record),
            };
            for (own, rows) in self.column.iter_mut().zip(&self.rows) {
                own[lane] =
                    if result.is_ok() { self.record[rows[lane] - range.start] } else { f64::NAN };
            }
        }
        &self.column
    }
}
