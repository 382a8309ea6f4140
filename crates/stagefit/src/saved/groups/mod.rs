//! Saved fits of groups, which are applied to one group's rows at a time.

mod index;
mod members;
mod part;

use std::borrow::Cow;
use std::collections::HashSet;

use formula::Formula;
pub(super) use index::SavedIndex;
use members::Members;
use part::Part;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use table::{Column, Table};

use super::{Prediction, SavedColumn, SavedFit, VERSIONS, damaged};
use crate::advice::Note;
use crate::error::{Error, Result};
use crate::problem::{Partition, Rows};
use crate::text::group_name;

/// A group that was fitted apart.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedGroup {
    group: Vec<String>,
    /// `None` if it failed.
    fit: Option<SavedFit>,
}

/// What is done with a fit that has no groups left to keep apart.
type Apply<'w> = &'w (dyn for<'t> Fn(&SavedFit, &'t Table) -> Result<Prediction<'t>> + Sync);

impl SavedColumn {
    fn as_label<'a>(&self, table: &'a Table) -> Result<&'a Column> {
        let lacking = |cause| Error::MissingInput {
            name: self.name.clone(),
            is_x: false,
            cause: Box::new(cause),
        };
        self.by_name(table).map_err(lacking)
    }
}

impl SavedFit {
    /// This [blank](Self::blank), for groups `by` these columns.
    pub(crate) fn by(self, by: &[&Column]) -> Self {
        Self { version: VERSIONS[1], by: by.iter().map(|&column| column.into()).collect(), ..self }
    }

    /// The same with the `fits` of those groups.
    pub(crate) fn with_groups(
        &self,
        fits: impl Iterator<Item = (Vec<String>, Option<Self>)>,
    ) -> Self {
        Self {
            groups: fits.map(|(group, fit)| SavedGroup { group, fit }).collect(),
            ..self.clone()
        }
    }

    /// The columns that name its groups.
    pub(super) fn label_columns(&self) -> impl Iterator<Item = &SavedColumn> {
        let inner = self.groups.iter().find_map(|own| own.fit.as_ref()).unwrap_or(self);
        self.by.iter().chain(inner.indexes.values().map(|own| &own.column))
    }

    /// A wide `table` made long, if it lacks a column of groups and has a column for each of them instead.
    fn made_long(&self, table: &Table) -> Result<Option<Table>> {
        let is_lacking = |column: &SavedColumn| column.by_name(table).is_err();
        let (heading, levels) = match self.by.iter().position(is_lacking) {
            Some(at) => (
                &self.by[at],
                Vec::from_iter(self.groups.iter().filter_map(|own| own.group.get(at))),
            ),
            None => match self.indexes.values().find(|own| is_lacking(&own.column)) {
                Some(index) => (&index.column, Vec::from_iter(&index.levels)),
                None => return Ok(None),
            },
        };
        let levels = HashSet::<&String>::from_iter(levels);
        let stacked =
            Vec::from_iter(table.columns().iter().filter(|own| levels.contains(&own.name())));
        let formula = Formula::parse(&self.formula).map_err(damaged)?;
        let response = formula
            .plain_response()
            .and_then(|name| self.columns.get(name))
            .or(self.columns.get("y"));
        let long = (!stacked.is_empty())
            .then(|| table.stack(&stacked, &heading.name, response.map_or("y", |own| &own.name)));
        Ok(long.transpose()?)
    }

    /// Does `apply` to each group of the `table`'s rows with that group's fit, and joins the results.
    pub(super) fn in_groups<'a>(&self, table: &'a Table, apply: Apply) -> Result<Prediction<'a>> {
        if let Some(long) = self.made_long(table)? {
            let found = self.in_groups(&long, apply)?;
            let table = Cow::Owned(Table::clone(&found.table));
            return Ok(Part::from(found).on(table));
        }
        let apart = self.indexes.iter().find(|(_, own)| !own.rows.is_empty());
        let by = if self.has_groups() {
            Vec::from_iter(&self.by)
        } else {
            Vec::from_iter(apart.map(|own| &own.1.column))
        };
        if by.is_empty() {
            return apply(self, table);
        }
        let table = self.on_scale(table)?;
        let columns = by.iter().map(|own| own.as_label(&table)).collect::<Result<Vec<_>>>()?;
        let labels = columns.iter().map(|own| own.categories()).collect::<Result<Vec<_>, _>>()?;
        let (names, members) =
            (Vec::from_iter(columns.iter().map(|own| own.name())), Members::new(self, apart)?);
        let rows = Rows::of(&table, Partition::new(&columns, None, table.rows())?);
        let part = |places: &std::ops::Range<usize>| {
            let rows = rows.sources(places.clone());
            let group = Vec::from_iter(labels.iter().filter_map(|own| own.get(rows[0])));
            let unknown = || Error::UnknownGroup {
                group: group_name(&names, &group),
                place: table.place(rows[0]),
            };
            let part = table.pick(&rows);
            let found = members
                .get(&group)
                .ok_or_else(unknown)?
                .map(|fit| fit.in_groups(&part, apply).map(Part::from));
            Ok((rows, found.transpose()?))
        };
        let parts: Vec<Result<_>> = rows.groups().par_iter().map(part).collect();

        let mut whole = Part::missing(table.rows());
        for part in parts {
            match part? {
                (rows, Some(part)) => whole.add(&rows, part),
                (rows, None) => Note::GroupFailed { rows: rows.len(), first: table.place(rows[0]) }
                    .join(&mut whole.notes),
            }
        }
        let grouped = rows.groups().last().map_or(0, |last| last.end);
        if grouped < rows.len() {
            Note::NoPrediction { rows: rows.len() - grouped, first: rows.place(grouped) }
                .join(&mut whole.notes);
        }
        whole.labels.extend(columns.iter().map(|own| own.number()));
        whole.columns.extend(&whole.labels);
        whole.columns.sort_unstable();
        whole.columns.dedup();
        Ok(whole.on(table))
    }
}
