//! Joins a formula to a table: which names are columns, and in what order the rows go.

mod data;
mod expression;
mod holdout;
mod partition;
mod pooled;
mod rows;
mod slips;
mod text;

use std::collections::HashSet;

use formula::{Binding, Formula, FormulaModel};
use search::{MAX_PARAMETERS, Model, Parameter};

pub use data::{Data, Order, Roles, Series, range_of};
pub use holdout::Holdout;
pub use partition::{Index, Partition};
pub use rows::{Rows, STEP_TOLERANCE};
pub use text::Tested;

use crate::advice::Note;
use crate::error::{Error, Result, ensure};

use table::{Column, DayScale, TimeScale};

/// A formula whose names have been looked up in a table.
pub struct Problem<'a> {
    /// The table and its order.
    pub data: &'a Data<'a>,
    /// The formula as parsed.
    pub formula: &'a Formula,
    /// Each name that stands for a column, those of the left side first.
    pub columns: Vec<(&'a str, Series<'a>)>,
    /// The columns that give its parameters their groups.
    pub indexes: Vec<Index<'a>>,
    /// The bounds and starts that the user gave.
    pub given: Vec<Parameter>,
    /// The names of the table's other columns, which may not be defined or bounded either.
    reserved: Vec<String>,
    tested: Tested<'a>,
}

impl<'a> Problem<'a> {
    /// Refuses a formula that seems to mistype a column, or that runs along uneven rows.
    pub fn new(data: &'a Data, formula: &'a Formula, given: Vec<Parameter>) -> Result<Self> {
        let mut problem = Self::named(data, formula, given)?;
        let index =
            |name: &str| Result::<_>::Ok(Index::new(name, data.table.column(name)?, &data.rows)?);
        problem.indexes = formula.group_names().into_iter().map(index).collect::<Result<_>>()?;
        if let Some(empty) = problem.indexes.iter().find(|own| own.levels.is_empty()) {
            return Err(Error::EmptyColumn(empty.column.name()));
        } else if formula.depends_on_row_order() {
            problem.keep_records_apart()?;
        }
        Ok(problem)
    }

    /// Readies the rows for operators that run along them.
    fn keep_records_apart(&mut self) -> Result<()> {
        let rows = &self.data.rows;
        if let Err(cause) = rows.check_even_steps(None) {
            return Err(Error::UnevenRows { cause, by: self.pooled().map(|(_, by)| by) });
        }
        let Some(column) = self.data.grouping else { return Ok(()) };
        let is_steady = |own: &&Index| {
            rows.groups()
                .iter()
                .all(|rows| own.codes[rows.clone()].windows(2).all(|pair| pair[0] == pair[1]))
        };
        if let Some(changing) = self.indexes.iter().find(|own| !is_steady(own)) {
            let problem = format!(
                "changes within a group of `{}`, which a formula that runs along the rows takes as one record",
                column.name()
            );
            return Err(Error::Text { column: changing.column.name(), problem });
        }
        // A rival formula's groups are this one's records too.
        if self.indexes.iter().all(|own| own.column.number() != column.number()) {
            self.indexes.push(Index::new(&column.name(), column, rows)?);
        }
        Ok(())
    }

    /// The same, with its names looked up and nothing more.
    pub fn named(data: &'a Data, formula: &'a Formula, given: Vec<Parameter>) -> Result<Self> {
        let given = Vec::from_iter(given.into_iter().map(|own| plainly_named(own, formula)));
        let (response, inputs) = (formula.response_names(), formula.input_names());
        let (mut columns, mut parameters) = (Vec::new(), Vec::new());
        let tested = Tested::of(formula);
        let series = |name, column| data.named_series(&tested, name, column);
        for &name in &response {
            columns.push((name, series(name, data.response_column(name)?)?));
        }
        for &name in inputs.iter().filter(|name| !response.contains(name)) {
            match data.input_column(name)? {
                Some(column) => columns.push((name, series(name, column)?)),
                // No parameter is compared with text.
                None if tested.texts(name).is_some() => {
                    columns.push((name, series(name, data.table.column(name)?)?));
                }
                None if formula.may_be_euler(name) => {}
                None if given.iter().any(|given| given.name() == name) => {}
                None => parameters.push(name),
            }
            // Each name is compared with every column, so a wide table would delay the refusal.
            ensure!(
                parameters.len() <= MAX_PARAMETERS,
                formula::Error::TooLarge(format!(
                    "`{name}` takes it past its limit of {MAX_PARAMETERS} parameters"
                ))
                .into()
            );
        }
        for name in std::mem::take(&mut parameters) {
            let is_free = |column: &&Column| {
                columns.iter().all(|(_, used)| used.column.number() != column.number())
            };
            match slips::in_other_case(name, data.table).filter(is_free) {
                Some(column) => columns.push((name, series(name, column)?)),
                None => parameters.push(name),
            }
        }
        let names = data.table.columns().iter().map(Column::name);
        let reserved = names.filter(|name| columns.iter().all(|(used, _)| used != name)).collect();
        let problem = Self { data, formula, columns, indexes: Vec::new(), given, reserved, tested };
        problem.check_names(&parameters).map(|()| problem)
    }

    /// The same, with a start from `values` for each parameter that is free and has none.
    pub fn started(
        data: &'a Data,
        formula: &'a Formula,
        mut given: Vec<Parameter>,
        values: &[(String, f64)],
    ) -> Result<Self> {
        if values.is_empty() {
            return Self::new(data, formula, given);
        }
        let is_given = |given: &[Parameter], name: &str| given.iter().any(|own| own.name() == name);
        // What was a parameter in the earlier fit is no slip in this one.
        for (name, _) in values {
            let is_open = formula.input_names().contains(&name.as_str()) && !is_given(&given, name);
            if is_open && data.input_column(name)?.is_none() {
                given.push(Parameter::free(name));
            }
        }
        let model = Self::new(data, formula, given.clone())?.model(None)?;
        let known = HashSet::<&str>::from_iter(model.parameters().iter().map(Parameter::name));
        let shared = Vec::from_iter(values.iter().filter(|(name, _)| known.contains(&**name)));
        ensure!(
            !shared.is_empty(),
            Error::option("start", "gives a fit with none of the formula's parameters")
        );
        let mut started = Vec::new();
        for (name, value) in shared {
            let at = given.iter().position(|own| own.name() == name);
            let own = at.map_or_else(|| Parameter::free(name), |at| given.remove(at));
            let (low, high) = own.bounds().into_inner();
            let start = own.start_value().unwrap_or(value.max(low).min(high));
            started.push(own.start(start));
        }
        Self::new(data, formula, [given, started].concat())
    }

    /// The same data and bounds, with another formula.
    pub fn of<'f>(&self, formula: &'f Formula) -> Result<Problem<'f>>
    where
        'a: 'f,
    {
        Problem::new(self.data, formula, self.given.clone())
    }

    /// The model, with the observations of the `held_out` rows hidden from it.
    pub fn model(&self, held_out: Option<&[usize]>) -> Result<FormulaModel> {
        let binding = held_out
            .into_iter()
            .fold(self.bind(), |binding, rows| binding.holdout(rows.iter().copied()));
        binding.build().map_err(|error| match error {
            formula::Error::Response { row } => {
                let shown = |(_, Series { column, values }): &(_, Series)| {
                    let text = column.labels().and_then(|all| all.get(self.data.rows.source(row)));
                    (column.name(), text.map_or_else(|| column.display(values[row]), Into::into))
                };
                Error::Response {
                    place: self.data.rows.place(row),
                    values: self.response().iter().map(shown).collect(),
                }
            }
            formula::Error::LeakyGap { row } => Error::LeakyGap(self.data.rows.place(row)),
            formula::Error::LagGap { row } => Error::LagGap(self.data.rows.place(row)),
            other => other.into(),
        })
    }

    /// The formula with its columns and bounds, and no rows held out.
    pub fn bind(&self) -> Binding<'_> {
        let mut binding = self.formula.bind();
        for (name, own) in &self.columns {
            // A column's names share one slice, by which a holdout knows them for the same.
            let mut all = self.columns.iter().map(|(_, series)| series);
            let first = all.find(|series| series.column.number() == own.column.number());
            // Each name for a column of text has codes of its own.
            let first = first.filter(|_| self.tested.texts(name).is_none());
            binding = self.tested.bind(binding, name, &first.unwrap_or(own).values);
        }
        // Only these columns' names matter, so any values of the right length will do.
        if let Some((_, any)) = self.columns.first() {
            binding = self
                .reserved
                .iter()
                .fold(binding, |binding, name| binding.column(name, &any.values));
        }
        let binding = self
            .indexes
            .iter()
            .fold(binding, |all, own| all.levels(&own.name, &own.codes, &own.levels));
        self.given.iter().cloned().fold(binding, Binding::parameter)
    }

    /// A search's error, with the operation at fault if the `model` has no value on a row.
    pub fn explain(&self, model: &FormulaModel, error: search::Error) -> Error {
        use search::{Error::NoFiniteCost, Failure::NotFinite};
        if let NoFiniteCost { reason: Some(NotFinite { row }), .. } = error
            && let Some(fault) = model.fault(row)
        {
            return Error::NoValue { place: self.data.rows.place(row), fault };
        }
        self.data.explain(error)
    }

    /// The columns of the right side that hold numbers.
    pub fn inputs(&self) -> impl Iterator<Item = &(&'a str, Series<'a>)> {
        self.all_inputs().filter(|(name, _)| self.tested.texts(name).is_none())
    }

    /// Those, and the columns of text.
    pub fn all_inputs(&self) -> impl Iterator<Item = &(&'a str, Series<'a>)> {
        let names = self.formula.input_names();
        self.columns.iter().filter(move |(name, _)| names.contains(name))
    }

    /// The name of the input at this place among the model's.
    pub fn input_name(&self, place: usize) -> Option<&'a str> {
        let is_column = |name: &&str| self.columns.iter().any(|(known, _)| known == name);
        self.formula.input_names().into_iter().filter(is_column).nth(place)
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
            match self.model(Some(&[row])) {
                // A fitted lag of the observations would go to 0, unless its bounds keep it away.
                Err(Error::LagGap(_)) => Some(!self.lags_are_whole_rows()),
                model => Some(model.ok()?.observed()[row].is_nan()),
            }
        };
        self.reads_response() && self.formula.response_names().len() == 1 && sees() == Some(true)
    }

    /// Whether each parameter of a `lag` is bounded to a row or more.
    fn lags_are_whole_rows(&self) -> bool {
        let is_whole = |given: &Parameter| *given.bounds().start() >= 1.0;
        let mut names = self.formula.lag_names().into_iter();
        names.all(|name| self.given.iter().any(|given| given.name() == name && is_whole(given)))
    }

    /// The left side, or its column's own name if it is just a column.
    pub fn response_label(&self) -> String {
        match self.formula.plain_response().and(self.columns.first()) {
            Some((_, series)) => series.column.name(),
            None => self.formula.response_text().into(),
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
    pub fn notes(&self) -> Vec<Note> {
        let Data { table, rows, weights, sigma, filter, .. } = self.data;
        let options = [weights, sigma, filter].into_iter().flatten().flat_map(|own| &own.columns);
        let mut used = Vec::from_iter(self.columns.iter().map(|(_, series)| series.column));
        used.extend(options.chain(&self.data.labels));
        used.sort_by_key(|column| column.number());
        used.dedup_by_key(|column| column.number());
        let mut notes = Vec::from_iter(table.notes(&used).into_iter().map(Note::Reading));
        // The report's line on time is taken by the dates.
        if let (Some(_), Some((column, scale))) = (self.time_scale(), self.day_scale()) {
            notes.push(Note::TimesOfDay { column: column.name(), scale });
        }
        notes.extend(match rows.clock() {
            Some(clock) => rows.were_sorted().then(|| Note::Sorted { by: clock.name() }),
            None => self.formula.depends_on_row_order().then_some(Note::NoClock),
        });
        notes
    }

    fn response(&self) -> &[(&'a str, Series<'a>)] {
        &self.columns[..self.formula.response_names().len()]
    }

    fn is_response(&self, column: &Column) -> bool {
        self.response().iter().any(|(_, series)| series.column.number() == column.number())
    }

    /// `undeclared` are the parameters that were given no bounds or start.
    fn check_names(&self, undeclared: &[&str]) -> Result<()> {
        let Self { data, formula, .. } = self;
        let used = Vec::from_iter(self.columns.iter().map(|(_, series)| series.column));
        let is_input = |name: &str| {
            let column = data.input_column(name).ok().flatten();
            column.is_some_and(|column| !self.is_response(column))
        };
        if let Some((name, meant)) = formula.run_together(undeclared, is_input) {
            return Err(Error::RunTogether { name: name.into(), meant });
        }
        undeclared.iter().try_for_each(|name| slips::check(name, data.table, &used))?;
        // One letter alone, as in `y ~ c`, is a mean.
        let is_mean = formula.plain_prediction().is_some_and(|name| name.chars().count() == 1);
        let is_mean = is_mean || !formula.grouped_parameters().is_empty();
        if self.all_inputs().next().is_none() && !undeclared.is_empty() && !is_mean {
            let parameters = undeclared.iter().map(|&name| name.into()).collect();
            return Err(Error::NoColumnUsed { parameters, columns: data.table.listing() });
        }
        if let Some(y) =
            data.given_y.filter(|y| used.iter().all(|used| used.number() != y.number()))
        {
            let problem =
                format!("names `{}`, but the formula fits `{}`", y.name(), formula.response_text());
            return Err(Error::option("y", problem));
        }
        let x = self.inputs().find(|(name, _)| *name == "x").map(|(_, series)| series.column);
        let x = x.filter(|x| self.is_response(x) && !formula.response_names().contains(&"x"));
        x.map_or(Ok(()), |x| Err(Error::XIsResponse(x.name())))
    }
}

/// A `parameter` that was named as in the `formula`, by `k[well]` or `k["A1"]`, under the name that a
/// report gives it: `k` or `k[A1]`.
fn plainly_named(parameter: Parameter, formula: &Formula) -> Parameter {
    let Some((name, inside)) =
        parameter.name().strip_suffix(']').and_then(|own| own.split_once('['))
    else {
        return parameter;
    };
    match inside.strip_prefix('"').and_then(|own| own.strip_suffix('"')) {
        Some(level) => parameter.renamed(format!("{name}[{level}]")),
        None if formula.grouped_parameters().contains(&(name, inside)) => parameter.renamed(name),
        None => parameter,
    }
}
