//! Applies a saved fit to a table.

use std::borrow::Cow;

use formula::{Formula, Standardization};
use search::{Model, Parameter};

use super::{Holds, Prediction, SavedColumn, SavedFit, damaged};
use crate::advice::{Note, Remarks};
use crate::error::{Error, Result, ensure};
use crate::problem::{Rows, Tested};
use table::{Column, DayScale, Dialect, Kind, Options, Table};

/// Each input's name and values.
pub(super) type Inputs<'a> = Vec<(&'a str, Cow<'a, [f64]>)>;

impl SavedFit {
    /// The model's values on `table`, where `x` may name the column that `x` stands for.
    ///
    /// Dates are put on the fit's scale. A table with times of day must have been read with the
    /// options that [`reading`](Self::reading) gives.
    pub fn predict<'a>(&self, table: &'a Table, x: Option<&str>) -> Result<Prediction<'a>> {
        let options = self.reading(&Options::default())?;
        let on_scale =
            options.time_scale.map_or(Cow::Borrowed(table), |scale| table.on_time_scale(scale));
        let table = &*on_scale;
        let formula = Formula::parse(&self.formula).map_err(damaged)?;
        let (response, input_names) = (formula.response_names(), formula.input_names());
        let x = x.map(|name| table.column(name)).transpose()?;
        let locate = |saved: &SavedColumn| {
            let is_x = self.columns.get("x").is_some_and(|x| x.number == saved.number);
            let found = x.filter(|_| is_x).map_or_else(|| saved.by_name(table), Ok);
            let found =
                found.or_else(|error| self.stand_in(saved, table, &input_names).ok_or(error));
            let lacking = |cause| Error::MissingInput {
                name: saved.name.clone(),
                is_x,
                cause: Box::new(cause),
            };
            let is_clock = options.clock.as_ref() == Some(&saved.name);
            let days = options
                .day_scale
                .map(|days| DayScale { span: days.span.filter(|_| is_clock), ..days });
            saved.check(found.map_err(lacking)?, days)
        };
        ensure!(
            x.is_none() || self.columns.contains_key("x"),
            Error::option("x", "is given, but the formula has no `x`")
        );
        let clock = self.history.as_ref().and_then(|history| history.clock.as_ref());
        let rows = Rows::new(table, clock.map(locate).transpose()?)?;

        let tested = Tested::of(&formula);
        let observed = Vec::from_iter(response.iter().filter_map(|&name| self.columns.get(name)));
        let (mut columns, mut inputs) =
            (Vec::from_iter(rows.clock().or(table.time())), Inputs::new());
        for (name, saved) in &self.columns {
            let is_observed = observed.iter().any(|observed| observed.number == saved.number);
            let is_input = input_names.contains(&name.as_str());
            // Future rows have no observations, though `lag` may read those of the fitted rows.
            let is_optional = is_observed && (!is_input || self.history.is_some());
            let column = if is_optional { saved.by_name(table).ok() } else { Some(locate(saved)?) };
            columns.extend(column);
            if is_input {
                let values = column.map(|column| tested.values(name, column, &rows)).transpose()?;
                inputs.push((name, values.unwrap_or_else(|| vec![f64::NAN; rows.len()].into())));
            }
        }
        columns.retain(|column| column.fault().is_none() || column.kind() == Kind::Text);
        columns.sort_by_key(|column| column.number());
        columns.dedup_by_key(|column| column.number());

        let mut notes = Vec::from_iter(table.notes(&columns).into_iter().map(Note::Reading));
        let before = match &self.history {
            Some(history) => history.surround(&mut inputs, &rows, &formula, &mut notes)?,
            None => 0,
        };
        ensure!(
            self.history.is_some() || !formula.depends_on_row_order(),
            damaged("it lacks its history")
        );
        let ordered = self.evaluate(&formula, &inputs, before + rows.len())?;
        let mut values = vec![f64::NAN; rows.len()];
        for (row, &value) in ordered[before..][..rows.len()].iter().enumerate() {
            values[rows.source(row)] = if value.is_finite() { value } else { f64::NAN };
        }
        if let Some(row) = values.iter().position(|value| value.is_nan()) {
            let rows = values.iter().filter(|value| value.is_nan()).count();
            notes.push(Note::NoPrediction { rows, first: table.place(row) });
        }
        if formula.plain_response().is_none() {
            notes.push(Note::PredictsLeftSide(formula.response_text().into()));
        }
        let columns = columns.into_iter().map(Column::number).collect();
        Ok(Prediction {
            values,
            notes: Remarks::notes(notes, Dialect::PLAIN),
            table: on_scale,
            columns,
        })
    }

    /// What may take the place of a column that the table lacks: one with its name in the formula,
    /// the time axis for the fit's only time, or a lone unnamed column for its only input.
    fn stand_in<'a>(
        &self,
        saved: &SavedColumn,
        table: &'a Table,
        inputs: &[&str],
    ) -> Option<&'a Column> {
        let is_saved = |column: &SavedColumn| column.number == saved.number;
        let mut names = self.columns.iter().filter(|(_, column)| is_saved(column));
        let inputs = || inputs.iter().filter_map(|&name| self.columns.get(name));
        let is_only_time = saved.holds.is_time()
            && inputs().all(|column| is_saved(column) || !column.holds.is_time());
        let is_lone = table.columns().len() == 1 && !table.has_header();
        (names.find_map(|(name, _)| table.named(name).ok()?))
            .or(table.time().filter(|_| is_only_time))
            .or(table.columns().first().filter(|_| is_lone && inputs().all(is_saved)))
    }

    /// Builds the model as the fit did, so that it does the same arithmetic.
    fn evaluate(&self, formula: &Formula, inputs: &Inputs, least_rows: usize) -> Result<Vec<f64>> {
        let standardizations = self.standardizations.iter();
        let standardizations = Vec::from_iter(
            standardizations.map(|&(mean, deviation)| Standardization { mean, deviation }),
        );
        let tested = Tested::of(formula);
        let mut binding = formula.bind().standardizations(&standardizations);
        for (name, values) in inputs {
            binding = tested.bind(binding, name, values);
        }
        // A model with no inputs still has to know how many rows there are.
        let blank = vec![0.0; if inputs.is_empty() { least_rows } else { 0 }];
        if inputs.is_empty() {
            binding = binding.column("", &blank);
        }
        for (name, parameter) in &self.parameters {
            if parameter.fixed {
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
        Ok(model.predict(&values.collect::<Result<Vec<_>>>()?)?)
    }
}

impl SavedColumn {
    /// Refuses a column whose values would be on another scale than the fitted ones.
    fn check<'a>(&self, column: &'a Column, days: Option<DayScale>) -> Result<&'a Column> {
        let problem = match (self.holds, column.time_scale().filter(|_| column.holds_dates())) {
            (Holds::Numbers, Some(_)) => "holds dates, but the fit was made on plain numbers".into(),
            (Holds::Dates, Some(scale)) if column.is_decimal_years() => {
                format!("could hold years or {scale}; write its times as dates")
            }
            _ if column.day_scale().is_some_and(|own| Some(own) != days) => {
                "has its times of day on another scale than the fit; read it with `SavedFit::reading`".into()
            }
            _ => return Ok(column),
        };
        Err(Error::Scale { column: column.name(), problem })
    }

    fn by_name<'a>(&self, table: &'a Table) -> Result<&'a Column, table::Error> {
        let in_place = table.columns().get(self.number.wrapping_sub(1));
        in_place
            .filter(|column| column.name() == self.name)
            .map_or_else(|| table.column(&self.name), Ok)
    }
}
