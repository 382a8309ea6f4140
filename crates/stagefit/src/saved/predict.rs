//! Applies a saved fit to a table.

use formula::{FormulaModel, Standardization};
use search::{Model, Parameter};
use table::{Dialect, Table};

use super::bands::Bands;
use super::reading::Reading;
use super::{Band, Prediction, SavedFit, damaged};
use crate::advice::{Note, Remarks};
use crate::error::{Result, ensure};
use crate::problem::Tested;

impl SavedFit {
    /// The model's values on `table`, where `x` may name the column that `x` stands for.
    ///
    /// Dates are put on the fit's scale. A table with times of day must have been read with the
    /// options that [`reading`](Self::reading) gives.
    pub fn predict<'a>(&self, table: &'a Table, x: Option<&str>) -> Result<Prediction<'a>> {
        self.in_groups(table, &|fit, table| fit.apply(table, x, None))
    }

    /// The same, with intervals for the curve and for a new observation. The default `level` is the fit's.
    ///
    /// ```
    /// use stagefit::Table;
    ///
    /// let table = Table::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
    /// let fit = stagefit::fit(&table, "a + b*x").run()?;
    /// let bands = fit.saved().bands(&table, None, None)?;
    /// let (curve, new) = (bands.interval.unwrap(), bands.prediction_interval.unwrap());
    /// assert!(new.lower[0] < curve.lower[0] && curve.lower[0] < bands.values[0]);
    /// # Ok::<(), stagefit::Error>(())
    /// ```
    pub fn bands<'a>(
        &self,
        table: &'a Table,
        x: Option<&str>,
        level: Option<f64>,
    ) -> Result<Prediction<'a>> {
        self.in_groups(table, &|fit, table| fit.apply(table, x, Some(level)))
    }

    fn apply<'a>(
        &self,
        table: &'a Table,
        x: Option<&str>,
        bands: Option<Option<f64>>,
    ) -> Result<Prediction<'a>> {
        let table = self.on_scale(table)?;
        let mut reading = self.read_rows(&table, x, None)?;
        let rows = reading.before + reading.rows.len();
        let (model, parameters) = self.model(&reading, rows)?;
        let mut predicted = model.predict(&parameters)?;
        predicted
            .iter_mut()
            .filter(|value| value.is_infinite())
            .for_each(|value| *value = f64::NAN);
        let values = reading.in_table_order(&predicted);
        reading.note(|row| values[row].is_nan(), |rows, first| Note::NoPrediction { rows, first });
        let (mut interval, mut prediction_interval) = (None, None);
        if let Some(level) = bands {
            let both = match Bands::new(self, &mut reading, level, None)? {
                Some(mut bands) => bands.on(&model, &parameters, &predicted, &reading.inputs)?,
                None => [Band::missing(rows), Band::missing(rows)],
            };
            let [curve, new] = both.map(|Band { lower, upper }| Band {
                lower: reading.in_table_order(&lower),
                upper: reading.in_table_order(&upper),
            });
            let lacks = |row: usize| curve.lower[row].is_nan() && !values[row].is_nan();
            if self.uncertainty.is_some() {
                reading.note(lacks, |rows, first| Note::NoBand { rows, first });
            }
            (interval, prediction_interval) = (Some(curve), Some(new));
        }
        let labels = reading.labels();
        let Reading { formula, columns, mut notes, .. } = reading;
        if formula.plain_response().is_none() {
            notes.push(Note::PredictsLeftSide(formula.response_text().into()));
        }
        let notes = Remarks::notes(notes, Dialect::PLAIN);
        Ok(Prediction {
            values,
            interval,
            prediction_interval,
            notes,
            solved: None,
            table,
            columns,
            labels,
        })
    }

    /// Builds the model as the fit did, so that it does the same arithmetic, and lists its values.
    pub(super) fn model(
        &self,
        Reading { formula, inputs, indexes, .. }: &Reading,
        least_rows: usize,
    ) -> Result<(FormulaModel, Vec<f64>)> {
        let standardizations = self.standardizations.iter();
        let standardizations = Vec::from_iter(
            standardizations.map(|&(mean, deviation)| Standardization { mean, deviation }),
        );
        let tested = Tested::of(formula);
        let mut binding = formula.bind().standardizations(&standardizations);
        for (name, values) in inputs {
            binding = tested.bind(binding, name, values);
        }
        binding =
            indexes.iter().fold(binding, |all, own| all.levels(&own.name, &own.codes, &own.levels));
        // A model with no inputs still has to know how many rows there are.
        let blank = vec![0.0; if inputs.is_empty() { least_rows } else { 0 }];
        if inputs.is_empty() {
            binding = binding.column("", &blank);
        }
        let grouped = formula.grouped_parameters();
        for (name, parameter) in &self.parameters {
            // These rows may lack a level, so one that was fixed takes its value as the others do.
            let is_level = name
                .split_once('[')
                .is_some_and(|(name, _)| grouped.iter().any(|own| own.0 == name));
            if parameter.fixed && !is_level {
                binding = binding.parameter(Parameter::fixed(name, parameter.value));
            } else if formula.may_be_euler(name) {
                binding = binding.parameter(Parameter::free(name));
            }
        }
        let model = binding.build_without_response()?;
        ensure!(
            model.standardizations() == standardizations,
            damaged("it lacks the scales of `net`")
        );
        let values = model.parameters().iter().map(|parameter| {
            let saved = self.parameters.get(parameter.name()).map(|saved| saved.value);
            saved.ok_or_else(|| damaged(format!("it has no value for `{}`", parameter.name())))
        });
        let values = values.collect::<Result<_>>()?;
        Ok((model, values))
    }
}
