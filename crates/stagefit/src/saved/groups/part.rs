//! Joins the predictions for several groups' rows.

use std::borrow::Cow;

use table::{Dialect, Table};

use crate::advice::{Note, Remarks};
use crate::saved::{Band, Prediction};

/// A [`Prediction`] without its table.
pub(super) struct Part {
    values: Vec<f64>,
    bands: [Option<Band>; 2],
    solved: Option<String>,
    pub notes: Vec<Note>,
    pub columns: Vec<usize>,
    pub labels: Vec<usize>,
}

impl From<Prediction<'_>> for Part {
    fn from(
        Prediction {
            values, interval, prediction_interval, solved, notes, columns, labels, ..
        }: Prediction,
    ) -> Self {
        Self {
            values,
            bands: [interval, prediction_interval],
            solved,
            notes: notes.to_vec(),
            columns,
            labels,
        }
    }
}

impl Part {
    pub fn missing(rows: usize) -> Self {
        let (bands, solved, notes, columns, labels) = Default::default();
        Self { values: vec![f64::NAN; rows], bands, solved, notes, columns, labels }
    }

    /// The prediction that it is for the rows of a `table`.
    pub fn on(self, table: Cow<'_, Table>) -> Prediction<'_> {
        let Self { values, bands: [interval, prediction_interval], solved, notes, columns, labels } =
            self;
        let notes = Remarks::notes(notes, Dialect::PLAIN);
        Prediction { values, interval, prediction_interval, solved, notes, table, columns, labels }
    }

    /// Takes in a `part` that is of these `rows`.
    pub fn add(&mut self, rows: &[usize], part: Self) {
        let spread = |all: &mut [f64], own: &[f64]| {
            rows.iter().zip(own).for_each(|(&row, &value)| all[row] = value)
        };
        spread(&mut self.values, &part.values);
        for (all, own) in self
            .bands
            .iter_mut()
            .zip(&part.bands)
            .filter_map(|(all, own)| Some((all, own.as_ref()?)))
        {
            let all = all.get_or_insert_with(|| Band::missing(self.values.len()));
            spread(&mut all.lower, &own.lower);
            spread(&mut all.upper, &own.upper);
        }
        (self.solved, self.columns, self.labels) = (part.solved, part.columns, part.labels);
        part.notes.into_iter().for_each(|note| note.join(&mut self.notes));
    }
}
