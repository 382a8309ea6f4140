//! Joins a formula to a table: which names are columns, and in what order the rows go.

mod data;
mod messages;
mod rows;
mod slips;

use anyhow::{Context, bail, ensure};
use formula::{Binding, Formula, FormulaModel};
use search::{MAX_PARAMETERS, Parameter};

pub use data::{ColumnFlags, Data, Series};
pub use rows::{Rows, STEP_TOLERANCE};

use crate::table::{Column, DayScale, TimeScale};

/// A formula whose names have been looked up in a table.
pub struct Problem<'a> {
    /// The table and its order.
    pub data: &'a Data<'a>,
    /// The formula as parsed.
    pub formula: &'a Formula,
    /// Each name that stands for a column, those of the left side first.
    pub columns: Vec<(&'a str, Series<'a>)>,
    /// The bounds and starts that the user gave.
    pub given: Vec<Parameter>,
    /// The names of the table's other columns, which may not be defined or bounded either.
    reserved: Vec<String>,
}

impl<'a> Problem<'a> {
    /// Refuses a formula that seems to mistype a column, or that runs along uneven rows.
    pub fn new(
        data: &'a Data,
        formula: &'a Formula,
        given: Vec<Parameter>,
    ) -> anyhow::Result<Self> {
        let (response, inputs) = (formula.response_names(), formula.input_names());
        let (mut columns, mut parameters) = (Vec::new(), Vec::new());
        for &name in &response {
            columns.push((name, data.series(data.response_column(name)?)?));
        }
        for &name in inputs.iter().filter(|name| !response.contains(name)) {
            match data.input_column(name)? {
                Some(column) => columns.push((name, data.series(column)?)),
                None if given.iter().any(|given| given.name() == name) => {}
                None => parameters.push(name),
            }
            // Each name is compared with every column, so a wide table would delay the refusal.
            ensure!(
                parameters.len() <= MAX_PARAMETERS,
                "`{name}` takes the formula past its limit of {MAX_PARAMETERS} parameters"
            );
        }
        for name in std::mem::take(&mut parameters) {
            let is_free = |column: &&Column| {
                columns.iter().all(|(_, used)| used.column.number() != column.number())
            };
            match slips::in_other_case(name, data.table).filter(is_free) {
                Some(column) => columns.push((name, data.series(column)?)),
                None => parameters.push(name),
            }
        }
        let names = data.table.columns().iter().map(Column::name);
        let reserved = names.filter(|name| columns.iter().all(|(used, _)| used != name)).collect();
        let problem = Self { data, formula, columns, given, reserved };
        problem.check_names(&parameters)?;
        if formula.depends_on_row_order() {
            data.rows.check_even_steps(None).context(
                "`leaky`, `lag` and `smooth` need evenly spaced rows (--order none takes the \
                 rows as they stand)",
            )?;
        }
        Ok(problem)
    }

    /// The model, with the observations of the `held_out` rows hidden from it.
    pub fn model(&self, held_out: Option<&[usize]>) -> Result<FormulaModel, formula::Error> {
        let Some(held_out) = held_out else { return self.bind().build() };
        // The formula crate hides the response by its name, but one column can have two names.
        let response = self.formula.response_names();
        let aliases = self
            .inputs()
            .filter(|(name, series)| !response.contains(name) && self.is_response(series.column));
        let hidden = Vec::from_iter(aliases.map(|(name, series)| {
            let mut values = series.values.to_vec();
            held_out.iter().for_each(|&row| values[row] = f64::NAN);
            (*name, values)
        }));
        self.bind_with(&hidden).holdout(held_out.iter().copied()).build()
    }

    /// The formula with its columns and bounds, and no rows held out.
    pub fn bind(&self) -> Binding<'_> {
        self.bind_with(&[])
    }

    /// The columns of the right side.
    pub fn inputs(&self) -> impl Iterator<Item = &(&'a str, Series<'a>)> {
        let names = self.formula.input_names();
        self.columns.iter().filter(move |(name, _)| names.contains(name))
    }

    /// Whether the right side reads a column of the left side.
    pub fn reads_response(&self) -> bool {
        self.inputs().any(|(_, series)| self.is_response(series.column))
    }

    /// Whether the model's value on a row can rest on that row's own observation.
    pub fn sees_response(&self) -> bool {
        // With one row's observation taken away, only such a model loses its value on that row.
        let sees = || {
            let whole = self.model(None).ok()?;
            let scored = Vec::from_iter(
                (0..self.data.rows.len()).filter(|&row| !whole.observed()[row].is_nan()),
            );
            let row = *scored.get(scored.len() / 2)?;
            Some(self.model(Some(&[row])).ok()?.observed()[row].is_nan())
        };
        self.reads_response() && self.formula.response_names().len() == 1 && sees() == Some(true)
    }

    /// The left side, or its column's own name if it is just a column.
    pub fn response_label(&self) -> String {
        match self.columns.first() {
            Some((name, series)) if *name == self.formula.response_text().trim_matches('`') => {
                series.column.name()
            }
            _ => self.formula.response_text().into(),
        }
    }

    /// The scale of any dates that the formula or the order of the rows rests on.
    pub fn time_scale(&self) -> Option<TimeScale> {
        let columns = self.columns.iter().map(|(_, series)| series.column);
        columns.chain(self.data.rows.clock()).find_map(Column::time_scale)
    }

    /// A column of times of day that the formula or the order of the rows rests on, with its
    /// scale. One that runs as a clock comes first.
    pub fn day_scale(&self) -> Option<(&'a Column, DayScale)> {
        let columns = self.columns.iter().map(|(_, series)| series.column);
        let scaled = |column: &'a Column| Some((column, column.day_scale()?));
        let scales = columns.chain(self.data.rows.clock()).filter_map(scaled);
        scales.min_by_key(|(_, scale)| scale.span.is_none())
    }

    /// The judgements made in reading and ordering the rows.
    pub fn notes(&self) -> Vec<String> {
        let Data { table, rows, weights, sigma, .. } = self.data;
        let series = self.columns.iter().map(|(_, series)| series).chain(weights).chain(sigma);
        let mut used = Vec::from_iter(series.map(|series| series.column));
        used.sort_by_key(|column| column.number());
        used.dedup_by_key(|column| column.number());
        let mut notes = Vec::from_iter(table.notes(&used).iter().map(ToString::to_string));
        // The report's line on time is taken by the dates.
        if let (Some(_), Some((column, scale))) = (self.time_scale(), self.day_scale()) {
            notes.push(format!("`{}` is in {scale}", column.name()));
        }
        match rows.clock() {
            Some(clock) if rows.were_sorted() => {
                notes.push(format!("the rows were put in order of `{}`", clock.name()))
            }
            None if self.formula.depends_on_row_order() => notes.push(
                "no column gives the time, so the rows were taken as evenly spaced, in the \
                 file's order"
                    .into(),
            ),
            _ => {}
        }
        notes
    }

    fn bind_with<'b>(&'b self, replaced: &'b [(&str, Vec<f64>)]) -> Binding<'b> {
        let mut binding = self.formula.bind();
        for (name, series) in &self.columns {
            let replacement = replaced.iter().find(|(other, _)| other == name);
            binding =
                binding.column(name, replacement.map_or(&series.values, |(_, values)| values));
        }
        // Only these columns' names matter, so any values of the right length will do.
        if let Some((_, any)) = self.columns.first() {
            binding = self
                .reserved
                .iter()
                .fold(binding, |binding, name| binding.column(name, &any.values));
        }
        self.given.iter().cloned().fold(binding, Binding::parameter)
    }

    fn is_response(&self, column: &Column) -> bool {
        let response = &self.columns[..self.formula.response_names().len()];
        response.iter().any(|(_, series)| series.column.number() == column.number())
    }

    /// `undeclared` are the parameters that no flag names.
    fn check_names(&self, undeclared: &[&str]) -> anyhow::Result<()> {
        let Self { data, formula, .. } = self;
        let used = Vec::from_iter(self.columns.iter().map(|(_, series)| series.column));
        undeclared.iter().try_for_each(|name| slips::check(name, data.table, &used))?;
        if self.inputs().next().is_none() && !undeclared.is_empty() && !self.is_mean() {
            bail!(
                "the model uses no column, so all of `{}` would be parameters; the columns are {}",
                undeclared.join("`, `"),
                data.table.listing()
            );
        }
        if let Some(y) =
            data.given_y.filter(|y| used.iter().all(|used| used.number() != y.number()))
        {
            bail!("--y names `{}`, but the formula fits `{}`", y.name(), formula.response_text());
        }
        let x = self.inputs().find(|(name, _)| *name == "x").map(|(_, series)| series.column);
        if let Some(x) =
            x.filter(|x| self.is_response(x) && !formula.response_names().contains(&"x"))
        {
            bail!("`x` and the left side are both the column `{}`; give --x COL", x.name());
        }
        Ok(())
    }

    /// Whether the right side is one letter, as in `y ~ c`.
    fn is_mean(&self) -> bool {
        self.formula.to_string().rsplit('~').next().is_some_and(|right| right.trim().len() == 1)
    }
}
