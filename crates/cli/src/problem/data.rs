//! A table with its rows in order, and the columns that flags give a role.

use std::borrow::Cow;

use clap::Args;
use formula::Formula;
use search::Search;

use super::Rows;
use super::rows::find_clock;
use crate::table::{Column, Table};

/// The flags that give columns their roles.
#[derive(Debug, Args)]
pub struct ColumnFlags {
    /// The column that `x` stands for [default: the time axis, or the first of two columns]
    #[arg(long, value_name = "COL")]
    x: Option<String>,

    /// The column that `y` stands for [default: the only other column]
    #[arg(long, value_name = "COL")]
    y: Option<String>,

    /// A column of weights; a weight of 0 leaves its row out
    #[arg(long, value_name = "COL")]
    weights: Option<String>,

    /// A column of known measurement errors, as standard deviations
    #[arg(long, value_name = "COL")]
    sigma: Option<String>,

    /// The column that puts rows in order, or `none` for the file's order [default: time]
    #[arg(long, value_name = "COL")]
    order: Option<String>,
}

/// A column, with its values in the order that they are fitted.
pub struct Series<'a> {
    /// Where the values come from.
    pub column: &'a Column,
    /// One value a row.
    pub values: Cow<'a, [f64]>,
}

/// What every formula on one table shares.
pub struct Data<'a> {
    /// The table as read.
    pub table: &'a Table,
    /// The order of its rows.
    pub rows: Rows<'a>,
    /// The column that `x` stands for, if there is one.
    pub x: Option<&'a Column>,
    /// The column of `--weights`.
    pub weights: Option<Series<'a>>,
    /// The column of `--sigma`.
    pub sigma: Option<Series<'a>>,
    /// The column of `--y`.
    pub(super) given_y: Option<&'a Column>,
}

impl<'a> Data<'a> {
    /// `formulas` say which columns are the response, since those never set the order.
    pub fn new(
        table: &'a Table,
        flags: &ColumnFlags,
        formulas: &[Formula],
    ) -> anyhow::Result<Self> {
        let given =
            |name: &Option<String>| name.as_deref().map(|name| table.column(name)).transpose();
        let x = given(&flags.x)?.or_else(|| table.x(None).ok());
        let mut data = Self {
            table,
            rows: Rows::new(table, None)?,
            x,
            weights: None,
            sigma: None,
            given_y: given(&flags.y)?,
        };
        let clock = match flags.order.as_deref() {
            Some(name) if name.eq_ignore_ascii_case("none") => None,
            Some(name) => Some(table.column(name)?),
            None => {
                let names = formulas.iter().take(1).flat_map(Formula::response_names);
                let response = names.map(|name| data.response_column(name));
                find_clock(table, x, &response.collect::<anyhow::Result<Vec<_>>>()?, formulas)
            }
        };
        data.rows = Rows::new(table, clock)?;
        data.weights = given(&flags.weights)?.map(|column| data.series(column)).transpose()?;
        data.sigma = given(&flags.sigma)?.map(|column| data.series(column)).transpose()?;
        Ok(data)
    }

    /// Gives `search` the weights and measurement errors.
    pub fn weigh<'s>(&'s self, mut search: Search<'s>) -> Search<'s> {
        if let Some(weights) = &self.weights {
            search = search.weights(&weights.values);
        }
        if let Some(sigma) = &self.sigma {
            search = search.sigma(&sigma.values);
        }
        search
    }

    /// A row's weight in a fit. Unless it is above zero, the row is left out.
    pub fn weight(&self, row: usize) -> f64 {
        let value =
            |series: &Option<Series>| series.as_ref().map_or(1.0, |series| series.values[row]);
        value(&self.weights) / value(&self.sigma).powi(2)
    }

    pub(super) fn series(&self, column: &'a Column) -> anyhow::Result<Series<'a>> {
        let values = self.rows.values(column)?;
        anyhow::ensure!(
            column.missing() < self.rows.len(),
            "column `{}` has no values",
            column.name()
        );
        Ok(Series { column, values })
    }

    /// The column that a name in a formula stands for, or `None` for a parameter.
    pub(super) fn input_column(&self, name: &str) -> anyhow::Result<Option<&'a Column>> {
        Ok(match name {
            "x" => Some(self.x.map_or_else(|| self.table.x(None), Ok)?),
            "y" => Some(self.given_y.map_or_else(|| self.default_y(), Ok)?),
            _ => self.table.named(name)?,
        })
    }

    /// A name on the left side cannot be a parameter, so it is looked up as a flag's value is.
    pub(super) fn response_column(&self, name: &str) -> anyhow::Result<&'a Column> {
        Ok(self.input_column(name)?.map_or_else(|| self.table.column(name), Ok)?)
    }

    fn default_y(&self) -> Result<&'a Column, crate::table::Error> {
        self.table.y(None, self.x)
    }
}
