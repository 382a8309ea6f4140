//! A table with its rows in order, and the columns that have a role.

use std::borrow::Cow;

use formula::Formula;
use search::Noise;
use table::{Column, Table};

use super::expression::Computed;
use super::partition::Partition;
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
    /// Several stand for a wide table, until that is made long.
    pub y: Vec<String>,
    /// The columns whose groups are fitted apart.
    pub by: Vec<String>,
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
    /// The columns that name groups, and so are neither x nor y unless they are said to be.
    pub(super) labels: Vec<&'a Column>,
    /// The one among them by which the rows are in groups that share parameters.
    pub(super) grouping: Option<&'a Column>,
    /// The column that `y` was said to stand for.
    pub(super) given_y: Option<&'a Column>,
}

impl<'a> Data<'a> {
    /// `formulas` say which columns are the response, since those never set the order.
    pub fn new(table: &'a Table, roles: &Roles, formulas: &[Formula]) -> Result<Self> {
        let (data, kept) = Self::chosen(table, roles, formulas)?;
        data.arranged(roles, formulas, kept, &[])?.weighted(roles)
    }

    /// The columns that have roles, with no order or weights yet, and the rows that the filter keeps.
    pub fn chosen(
        table: &'a Table,
        roles: &Roles,
        formulas: &[Formula],
    ) -> Result<(Self, Option<Vec<usize>>)> {
        let given = |name: Option<&String>| name.map(|name| table.column(name)).transpose();
        let names = roles
            .by
            .iter()
            .map(String::as_str)
            .chain(formulas.iter().flat_map(Formula::group_names));
        let labels = names.map(|name| table.column(name)).collect::<Result<Vec<_>, _>>()?;
        let is_label = |column: &Column| labels.iter().any(|own| own.number() == column.number());
        let pair = other_two(table, &labels)
            .map(|[first, second]| if first.keyword() == "y" { second } else { first });
        let x = given(roles.x.as_ref())?
            .or_else(|| table.x(None).ok().filter(|x| !is_label(x)))
            .or(pair);
        let (times, weights, sigma, filter, grouping) = Default::default();
        let (rows, given_y) = (Rows::new(table, None)?, given(roles.y.first())?);
        let mut data =
            Self { table, rows, times, x, weights, sigma, filter, labels, grouping, given_y };
        let Some(text) = &roles.filter else { return Ok((data, None)) };
        let filter = data.computed("where", text)?;
        let kept = Vec::from_iter((0..table.rows()).filter(|&row| filter.values[row].abs() > 0.0));
        ensure!(!kept.is_empty(), Error::option("where", "holds on no row"));
        data.filter = Some(Computed { values: Cow::default(), ..filter });
        Ok((data, Some(kept)))
    }

    /// The same columns on the `kept` rows, which ascend, in order and with no weights. The rows are in
    /// groups `by` those columns, or else by the one that gives the `formulas`' parameters most groups.
    pub fn arranged(
        &self,
        roles: &Roles,
        formulas: &[Formula],
        kept: Option<Vec<usize>>,
        by: &[&'a Column],
    ) -> Result<Self> {
        let (table, mut partitions) = (self.table, Vec::new());
        for name in formulas.iter().filter(|_| by.is_empty()).flat_map(Formula::group_names) {
            let column = table.column(name)?;
            partitions.push((Some(column), Partition::new(&[column], kept.clone(), table.rows())?));
        }
        let (grouping, partition) =
            match partitions.into_iter().rev().max_by_key(|own| own.1.groups.len()) {
                Some(most) => most,
                None => (None, Partition::new(by, kept, table.rows())?),
            };
        let rows = Rows::of(table, partition);
        let clock = match &roles.order {
            Order::AsGiven => None,
            Order::By(name) => Some(table.column(name)?),
            Order::Time => {
                let names = formulas.iter().take(1).flat_map(Formula::response_names);
                let mut others =
                    names.map(|name| self.response_column(name)).collect::<Result<Vec<_>>>()?;
                others.extend(self.labels[..roles.by.len()].iter().copied().chain(grouping));
                find_clock(&rows, self.x, &others, formulas)
            }
        };
        let rows = rows.by_clock(clock)?;
        let times = match roles.order {
            Order::AsGiven => Some((0..rows.len()).map(|row| row as f64).collect()),
            _ => clock.map(|clock| rows.values(clock)).transpose()?,
        };
        let (filter, labels) = (self.filter.clone(), self.labels.clone());
        Ok(Self { rows, times, weights: None, sigma: None, filter, labels, grouping, ..*self })
    }

    /// The same with its weights and measurement errors.
    pub fn weighted(mut self, roles: &Roles) -> Result<Self> {
        self.weigh(roles).map(|()| self)
    }

    /// Works out the weights and measurement errors.
    pub fn weigh(&mut self, roles: &Roles) -> Result<()> {
        let computed = |option, text: &Option<String>| {
            text.as_ref().map(|text| self.computed(option, text)).transpose()
        };
        (self.weights, self.sigma) =
            (computed("weights", &roles.weights)?, computed("sigma", &roles.sigma)?);
        Ok(())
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
        let is_not_x = |own: &&Column| self.x.is_none_or(|x| x.number() != own.number());
        let other = || other_two(self.table, &self.labels)?.into_iter().rfind(is_not_x);
        self.table.y(None, self.x).or_else(|error| other().ok_or(error))
    }
}

/// The two columns that a table has beside some `labels`, if it has just two.
fn other_two<'a>(table: &'a Table, labels: &[&Column]) -> Option<[&'a Column; 2]> {
    let is_other = |column: &&Column| labels.iter().all(|own| own.number() != column.number());
    Vec::from_iter(table.variables().iter().filter(is_other))
        .try_into()
        .ok()
        .filter(|_| !labels.is_empty())
}

/// The least and greatest of some `values`, passing over NaN.
pub fn range_of<'v>(values: impl IntoIterator<Item = &'v f64>) -> Option<(f64, f64)> {
    let (least, most) = values
        .into_iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), &v| (a.min(v), b.max(v)));
    (least <= most).then_some((least, most))
}
