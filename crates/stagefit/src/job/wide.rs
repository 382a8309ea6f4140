//! Wide tables, whose responses stand side by side in several columns.

use formula::Formula;
use table::{Column, Table};

use super::Job;
use crate::error::{Error, Result, ensure};
use crate::problem::{Order, Roles};

/// The name of the column that their headings make, unless the job calls it something else.
const HEADINGS: &str = "column";

impl<Task: Clone> Job<'_, Task> {
    /// Runs `work` on this job, or if `y` is several columns, on the same job with its table made long.
    pub(crate) fn on_long_table<R>(
        &self,
        formulas: &[Formula],
        work: impl FnOnce(&Job<Task>) -> Result<R>,
    ) -> Result<R> {
        let (table, mut roles) = (self.table, self.roles.clone());
        let stacked =
            roles.y.iter().map(|text| listed(table, text)).collect::<Result<Vec<_>>>()?.concat();
        if let [] | [_] = stacked[..] {
            roles.y = stacked.iter().map(|column| name_of(table, column)).collect();
            return work(&Job { roles, ..self.clone() });
        }
        let is_stacked =
            |column: &Column| stacked.iter().any(|own| own.number() == column.number());
        for (at, column) in stacked.iter().enumerate() {
            let is_repeated = stacked[..at].iter().any(|own| own.name() == column.name());
            ensure!(
                !is_repeated,
                Error::option("y", format!("has two columns called `{}`", column.name()))
            );
        }
        let mut names =
            formulas.iter().flat_map(|own| [own.response_names(), own.input_names()].concat());
        if let Some(name) = names
            .find(|name| *name != "y" && table.named(name).ok().flatten().is_some_and(is_stacked))
        {
            return Err(Error::option(
                "y",
                format!(
                    "has `{name}` among several columns, so the formula must call them all `y`"
                ),
            ));
        }

        // The columns that stay move up, so their numbers no longer hold.
        let order = if let Order::By(name) = &mut roles.order { Some(name) } else { None };
        let named = roles
            .x
            .iter_mut()
            .chain(&mut roles.weights)
            .chain(&mut roles.sigma)
            .chain(&mut roles.by)
            .chain(order);
        for (column, name) in named.filter_map(|name| Some((table.column(name).ok()?, name))) {
            *name = column.name();
            ensure!(
                !is_stacked(column),
                Error::option("y", format!("has `{name}`, which has another role too"))
            );
        }
        let heading = headings_name(table, &mut roles, formulas);
        let mut others =
            table.variables().iter().filter(|own| !is_stacked(own) && own.labels().is_none());
        if roles.x.is_none() && table.x(None).ok().is_none_or(is_stacked) {
            roles.x = others.next().filter(|_| others.next().is_none()).map(Column::name);
        }
        let own_name = formulas
            .first()
            .and_then(Formula::plain_response)
            .filter(|name| table.column(name).is_err());
        let long = table.stack(&stacked, &heading, own_name.unwrap_or("y"))?;
        roles.y = long.columns().last().iter().map(|column| name_of(&long, column)).collect();
        work(&Job { table: &long, roles, ..self.clone() })
    }
}

/// What finds a `column` again: its name, or its number if another has that name too.
fn name_of(table: &Table, column: &Column) -> String {
    if table.named(&column.name()).is_ok() { column.name() } else { column.number().to_string() }
}

/// The columns in a list such as `A,C..F`. One column's own name comes before any other reading.
fn listed<'a>(table: &'a Table, text: &str) -> Result<Vec<&'a Column>> {
    match (table.column(text), text.split_once(".."), text.contains(',')) {
        (Ok(column), ..)
            if column.name().contains(',') == text.contains(',')
                && column.name().contains("..") == text.contains("..") =>
        {
            Ok(vec![column])
        }
        (_, _, true) => Ok(text
            .split(',')
            .map(|part| listed(table, part))
            .collect::<Result<Vec<_>>>()?
            .concat()),
        (_, Some((first, last)), _) => {
            let end = |name: &str, open: usize| {
                if name.trim().is_empty() {
                    Ok(open)
                } else {
                    table.column(name).map(Column::number)
                }
            };
            let (first, last) = (end(first, 1)?, end(last, table.columns().len())?);
            ensure!(
                first <= last,
                Error::option("y", format!("has {text}, whose ends are the wrong way round"))
            );
            Ok(table.columns()[first - 1..last].iter().collect())
        }
        (found, ..) => Ok(vec![found?]),
    }
}

/// What the job calls the column of headings: a name for groups that is like no column's. `y`, or no
/// name at all, means them too.
fn headings_name(table: &Table, roles: &mut Roles, formulas: &[Formula]) -> String {
    let is_new = |name: &&str| {
        !["", "y"].contains(name)
            && table.column(name).is_err()
            && table.near_miss(name).is_none()
            && name.parse::<usize>().is_err()
    };
    let mut names =
        roles.by.iter().map(String::as_str).chain(formulas.iter().flat_map(Formula::group_names));
    let usual = if matches!(table.named(HEADINGS), Ok(None)) { HEADINGS } else { "y column" };
    let name = names.find(is_new).unwrap_or(usual).to_owned();
    roles
        .by
        .iter_mut()
        .filter(|own| ["", "y"].contains(&own.as_str()))
        .for_each(|own| own.clone_from(&name));
    name
}
