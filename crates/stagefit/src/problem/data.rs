//! A table with its rows in order, and the columns that have a role.

use std::borrow::Cow;

use formula::Formula;
use search::Noise;
use table::{Column, Table};

use super::expression::Computed;
use super::rows::{Rows, find_clock};
use crate::error::{Error, Result, ensure};

/// What puts the rows in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Order {
    /// The column that seems to tell the time, if there is one.
    #[default]
    Time,
    /// This column.
    By(String),
    /// Nothing: the rows stay as they are in the table.
    AsGiven,
}

/// The columns that were given a role, by name or number, and the expressions that were.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub x: Option<String>,
    pub y: Option<String>,
    pub weights: Option<String>,
    pub sigma: Option<String>,
    pub filter: Option<String>,
    pub order: Order,
}

/// A column, with its values in the order that they are fitted.
pub struct Series<'a> {
    /// Where the values come from.
    pub column: &'a Column,
    /// One value a row, which for text is a code.
    pub values: Cow<'a, [f64]>,
}

/// What every formula on one table shares.
pub struct Data<'a> {
    /// The table as read.
    pub table: &'a Table,
    /// The order of its rows.
    pub rows: Rows<'a>,
    /// When each was observed, if their order means anything.
    pub times: Option<Cow<'a, [f64]>>,
    /// The column that `x` stands for, if there is one.
    pub x: Option<&'a Column>,
    /// Relative weights.
    pub weights: Option<Computed<'a>>,
    /// Known standard deviations.
    pub sigma: Option<Computed<'a>>,
    /// The condition that chose the rows.
    pub filter: Option<Computed<'a>>,
    /// The column that `y` was said to stand for.
    pub(super) given_y: Option<&'a Column>,
}

impl<'a> Data<'a> {
    /// `formulas` say which columns are the response, since those never set the order.
    pub fn new(table: &'a Table, roles: &Roles, formulas: &[Formula]) -> Result<Self> {
        let given =
            |name: &Option<String>| name.as_deref().map(|name| table.column(name)).transpose();
        let x = given(&roles.x)?.or_else(|| table.x(None).ok());
        let mut data = Self {
            table,
            rows: Rows::new(table, None)?,
            times: None,
            x,
            weights: None,
            sigma: None,
            filter: None,
            given_y: given(&roles.y)?,
        };
        let clock = match &roles.order {
            Order::AsGiven => None,
            Order::By(name) => Some(table.column(name)?),
            Order::Time => {
                let names = formulas.iter().take(1).flat_map(Formula::response_names);
                let response = names.map(|name| data.response_column(name));
                find_clock(table, x, &response.collect::<Result<Vec<_>>>()?, formulas)
            }
        };
        let computed = |data: &Self, option, text: &Option<String>| {
            text.as_ref().map(|text| data.computed(option, text)).transpose()
        };
        data.filter = computed(&data, "where", &roles.filter)?;
        data.rows = match &data.filter {
            Some(Computed { values, .. }) => {
                let kept = Vec::from_iter((0..values.len()).filter(|&row| values[row].abs() > 0.0));
                ensure!(!kept.is_empty(), Error::option("where", "holds on no row"));
                Rows::among(table, clock, Some(kept))?
            }
            None => Rows::new(table, clock)?,
        };
        data.times = match roles.order {
            Order::AsGiven => Some((0..data.rows.len()).map(|row| row as f64).collect()),
            _ => clock.map(|clock| data.rows.values(clock)).transpose()?,
        };
        data.weights = computed(&data, "weights", &roles.weights)?;
        data.sigma = computed(&data, "sigma", &roles.sigma)?;
        Ok(data)
    }

    /// The weights and measurement errors.
    pub fn noise(&self) -> Noise<'_> {
        let [weights, sigma] =
            [&self.weights, &self.sigma].map(|series| Some(&*series.as_ref()?.values));
        Noise::new(weights, sigma)
    }

    /// A search's error, with any row given by its place.
    pub fn explain(&self, error: search::Error) -> Error {
        Error::of_search(error, |row| self.rows.place(row))
    }

    pub(super) fn series(&self, column: &'a Column) -> Result<Series<'a>> {
        self.filled(column, self.rows.values(column)?)
    }

    /// Refuses a column with no values.
    pub(super) fn filled(&self, column: &'a Column, values: Cow<'a, [f64]>) -> Result<Series<'a>> {
        ensure!(column.missing() < self.table.rows(), Error::EmptyColumn(column.name()));
        Ok(Series { column, values })
    }

    /// The column that a name in a formula stands for, or `None` for a parameter.
    pub(super) fn input_column(&self, name: &str) -> Result<Option<&'a Column>> {
        Ok(match name {
            "x" => Some(self.x.map_or_else(|| self.table.x(None), Ok)?),
            "y" => Some(self.given_y.map_or_else(|| self.default_y(), Ok)?),
            _ => self.table.named(name)?,
        })
    }

    /// A name on the left side cannot be a parameter, so it is looked up as an option's value is.
    pub(super) fn response_column(&self, name: &str) -> Result<&'a Column> {
        Ok(self.input_column(name)?.map_or_else(|| self.table.column(name), Ok)?)
    }

    fn default_y(&self) -> Result<&'a Column, table::Error> {
        self.table.y(None, self.x)
    }
}
