//! Finds a saved fit's inputs in a table.

use std::borrow::Cow;

use formula::Formula;
use table::{Column, DayScale, Kind, Options, Place, Table};

use super::{Holds, SavedColumn, SavedFit, damaged};
use crate::advice::Note;
use crate::error::{Error, Result, ensure};
use crate::problem::{Index, Rows, Tested};

/// Each input's name and values.
pub(super) type Inputs<'a> = Vec<(&'a str, Cow<'a, [f64]>)>;

/// A table, as a saved fit reads it.
pub(super) struct Reading<'a> {
    pub table: &'a Table,
    pub formula: Formula,
    pub rows: Rows<'a>,
    /// With a history, they hold so many fitted rows `before` the table's, and perhaps some after.
    pub inputs: Inputs<'a>,
    pub before: usize,
    /// The columns that give the parameters their groups, along the inputs.
    pub indexes: Vec<Index<'a>>,
    /// The numbers of the columns that the formula names, and of the time axis, ascending.
    pub columns: Vec<usize>,
    pub notes: Vec<Note>,
}

impl Reading<'_> {
    /// A series along the inputs, on the table's rows in their own order.
    pub fn in_table_order(&self, series: &[f64]) -> Vec<f64> {
        let mut values = vec![f64::NAN; self.rows.len()];
        for (row, &value) in series[self.before..][..self.rows.len()].iter().enumerate() {
            values[self.rows.source(row)] = value;
        }
        values
    }

    /// The numbers of the columns that name groups.
    pub fn labels(&self) -> Vec<usize> {
        self.indexes.iter().map(|own| own.column.number()).collect()
    }

    /// Adds a `note` on the table's rows that pass a `test`, if any do.
    pub fn note(&mut self, test: impl Fn(usize) -> bool, note: fn(usize, Place) -> Note) {
        let mut rows = (0..self.rows.len()).filter(|&row| test(row));
        self.notes.extend(rows.next().map(|first| note(1 + rows.count(), self.table.place(first))));
    }
}

impl SavedFit {
    /// `table`, with its dates on the fit's scale.
    pub(super) fn on_scale<'a>(&self, table: &'a Table) -> Result<Cow<'a, Table>> {
        let scale = self.reading(&Options::default())?.time_scale;
        Ok(scale.map_or(Cow::Borrowed(table), |scale| table.on_time_scale(scale)))
    }

    /// `x` may name the column that `x` stands for. The input that is `sought` is not looked for.
    pub(super) fn read_rows<'a>(
        &'a self,
        table: &'a Table,
        x: Option<&str>,
        sought: Option<&SavedColumn>,
    ) -> Result<Reading<'a>> {
        let options = self.reading(&Options::default())?;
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
            let is_sought = sought.is_some_and(|sought| sought.number == saved.number);
            let column = if is_sought {
                None
            } else if is_optional {
                saved.by_name(table).ok()
            } else {
                Some(locate(saved)?)
            };
            columns.extend(column);
            if is_input {
                let values = column.map(|column| tested.values(name, column, &rows)).transpose()?;
                inputs.push((
                    name.as_str(),
                    values.unwrap_or_else(|| vec![f64::NAN; rows.len()].into()),
                ));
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
        let len = inputs.first().map_or(before + rows.len(), |(_, values)| values.len());
        let indexes = self.indexes.iter().map(|(name, own)| own.read(name, table, &rows, len));
        let indexes = indexes.collect::<Result<Vec<_>>>()?;
        let mut columns = Vec::from_iter(
            columns.into_iter().chain(indexes.iter().map(|own| own.column)).map(Column::number),
        );
        columns.sort_unstable();
        columns.dedup();
        Ok(Reading { table, formula, rows, inputs, before, indexes, columns, notes })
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

    pub(super) fn by_name<'a>(&self, table: &'a Table) -> Result<&'a Column, table::Error> {
        let in_place = table.columns().get(self.number.wrapping_sub(1));
        in_place
            .filter(|column| column.name() == self.name)
            .map_or_else(|| table.column(&self.name), Ok)
    }
}
