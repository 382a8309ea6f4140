//! Saved fits of groups, which are applied to one group's rows at a time.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use formula::{Formula, FormulaModel};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use table::{Column, Dialect, Table};

use super::{Band, History, Prediction, SavedColumn, SavedFit, VERSIONS, damaged};
use crate::advice::{Note, Remarks};
use crate::error::{Error, Result, ensure};
use crate::problem::{Index, Partition, Problem, Rows};
use crate::text::group_name;

/// A group that was fitted apart.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedGroup {
    group: Vec<String>,
    /// `None` if it failed.
    fit: Option<SavedFit>,
}

/// A column that gives parameters their groups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedIndex {
    column: SavedColumn,
    levels: Vec<String>,
    /// Those that had no row to fit, and so have no values.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    unfitted: BTreeSet<String>,
    /// If its groups were kept apart, where each one's rows begin and end among the fitted rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rows: Vec<(usize, usize)>,
}

/// What is done with a fit that has no groups left to keep apart.
type Apply<'w> = &'w (dyn for<'t> Fn(&SavedFit, &'t Table) -> Result<Prediction<'t>> + Sync);

impl SavedIndex {
    pub fn all(
        problem: &Problem,
        model: &FormulaModel,
        fitted_rows: &[usize],
    ) -> BTreeMap<String, Self> {
        let saved = |Index { name, column, levels, codes }: &Index| {
            let mut is_fitted = vec![false; levels.len()];
            let fitted = fitted_rows.iter().map(|&row| codes[row]).filter(|code| !code.is_nan());
            fitted.for_each(|code| is_fitted[code as usize] = true);
            let unfitted = levels
                .iter()
                .zip(is_fitted)
                .filter(|own| !own.1)
                .map(|own| own.0.clone())
                .collect();
            let apart =
                model.grouping().filter(|own| own.0 == name).into_iter().flat_map(|own| own.1);
            let rows = apart.map(|(_, rows)| (rows.start, rows.end)).collect();
            (
                name.clone(),
                Self { column: (*column).into(), levels: levels.clone(), unfitted, rows },
            )
        };
        problem.indexes.iter().map(saved).collect()
    }

    /// The column on some `rows` of a `table`, along inputs of this `len`.
    pub fn read<'a>(
        &self,
        name: &str,
        table: &'a Table,
        rows: &Rows,
        len: usize,
    ) -> Result<Index<'a>> {
        let mut index = Index::new(name, self.column.as_label(table)?, rows)?;
        let known = HashSet::<&String>::from_iter(&self.levels);
        if let Some(code) = index.levels.iter().position(|level| !known.contains(level)) {
            let place =
                rows.place(index.codes.iter().position(|&own| own == code as f64).unwrap_or(0));
            return Err(Error::UnknownGroup {
                group: group_name([&index.column.name()], &index.levels[code..]),
                place,
            });
        }
        let is_unfitted = |code: &&mut f64| {
            !code.is_nan() && self.unfitted.contains(&index.levels[**code as usize])
        };
        index.codes.iter_mut().filter(is_unfitted).for_each(|code| *code = f64::NAN);
        // Only one record's rows have fitted rows around them, and those are of its own groups.
        index.codes.resize(len, index.codes[0]);
        Ok(index)
    }
}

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
            let Prediction {
                values,
                interval,
                prediction_interval,
                solved,
                notes,
                table,
                columns,
                labels,
            } = self.in_groups(&long, apply)?;
            let table = Cow::Owned(table.into_owned());
            return Ok(Prediction {
                values,
                interval,
                prediction_interval,
                solved,
                notes,
                table,
                columns,
                labels,
            });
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

        let (mut whole, mut notes) = (Part::missing(table.rows()), Vec::new());
        for part in parts {
            match part? {
                (rows, Some(part)) => whole.add(&rows, part, &mut notes),
                (rows, None) => Note::GroupFailed { rows: rows.len(), first: table.place(rows[0]) }
                    .join(&mut notes),
            }
        }
        let grouped = rows.groups().last().map_or(0, |last| last.end);
        if grouped < rows.len() {
            Note::NoPrediction { rows: rows.len() - grouped, first: rows.place(grouped) }
                .join(&mut notes);
        }
        let Part {
            values,
            bands: [interval, prediction_interval],
            solved,
            columns: mut shown,
            mut labels,
            ..
        } = whole;
        labels.extend(columns.iter().map(|own| own.number()));
        shown.extend(&labels);
        shown.sort_unstable();
        shown.dedup();
        let notes = Remarks::notes(notes, Dialect::PLAIN);
        Ok(Prediction {
            values,
            interval,
            prediction_interval,
            solved,
            notes,
            table,
            columns: shown,
            labels,
        })
    }
}

/// Finds the fit of each group.
struct Members<'f> {
    fit: &'f SavedFit,
    numbers: HashMap<Vec<&'f str>, usize>,
    sharing: Option<Sharing<'f>>,
}

/// How groups share parameters.
struct Sharing<'f> {
    /// Their column's name in the formula.
    apart: &'f String,
    index: &'f SavedIndex,
    /// The names of the parameters that each has its own of, up to the bracket, and of the others.
    own: Vec<String>,
    shared: Vec<String>,
}

impl<'f> Members<'f> {
    fn new(fit: &'f SavedFit, apart: Option<(&'f String, &'f SavedIndex)>) -> Result<Self> {
        let Some((name, index)) = apart.filter(|_| !fit.has_groups()) else {
            let groups =
                fit.groups.iter().map(|own| own.group.iter().map(String::as_str).collect());
            return Ok(Self { fit, numbers: groups.zip(0..).collect(), sharing: None });
        };
        let fitted = fit.history.iter().flat_map(|own| {
            own.inputs.values().map(Vec::len).chain(own.clock.as_ref().map(|_| own.times.len()))
        });
        let is_within =
            |len: usize| index.rows.iter().all(|rows| rows.0 <= rows.1 && rows.1 <= len);
        ensure!(
            index.rows.len() == index.levels.len() && { fitted }.all(is_within),
            damaged("its groups are not whole")
        );
        let formula = Formula::parse(&fit.formula).map_err(damaged)?;
        let own = Vec::from_iter(
            formula
                .grouped_parameters()
                .into_iter()
                .filter(|own| own.1 == name)
                .map(|own| format!("{}[", own.0)),
        );
        let is_shared = |name: &&String| !own.iter().any(|own| name.starts_with(own));
        let shared = fit
            .parameters
            .keys()
            .filter(is_shared)
            .cloned()
            .chain(formula.picked_names())
            .collect();
        let numbers = index.levels.iter().map(|level| vec![level.as_str()]).zip(0..).collect();
        Ok(Self { fit, numbers, sharing: Some(Sharing { apart: name, index, own, shared }) })
    }

    /// `None` if the fit has not seen the `group`, and `Some(None)` if it failed there.
    fn get(&self, group: &[&str]) -> Option<Option<Cow<'f, SavedFit>>> {
        let (fit, number) = (self.fit, self.numbers.get(group).copied()?);
        let Some(Sharing { apart, index, own, shared }) = &self.sharing else {
            return Some(fit.groups[number].fit.as_ref().map(Cow::Borrowed));
        };
        let (level, (first, end)) = (&index.levels[number], index.rows[number]);
        if index.unfitted.contains(level) {
            return Some(None);
        }
        let names = Vec::from_iter(
            own.iter().map(|own| format!("{own}{level}]")).chain(shared.iter().cloned()),
        );
        let indexes = fit.indexes.iter().map(|(name, own)| {
            let (levels, unfitted) = if name == *apart {
                (vec![level.clone()], BTreeSet::new())
            } else {
                (own.levels.clone(), own.unfitted.clone())
            };
            (
                name.clone(),
                SavedIndex { column: own.column.clone(), levels, unfitted, rows: Vec::new() },
            )
        });
        let history = fit.history.as_ref().map(|all| History {
            clock: all.clock.clone(),
            times: all.times.get(first..end).unwrap_or_default().into(),
            inputs: all
                .inputs
                .iter()
                .map(|(name, values)| (name.clone(), values[first..end].into()))
                .collect(),
        });
        Some(Some(Cow::Owned(SavedFit {
            format: fit.format.clone(),
            version: fit.version,
            formula: fit.formula.clone(),
            columns: fit.columns.clone(),
            parameters: names
                .iter()
                .filter_map(|name| Some((name.clone(), fit.parameters.get(name)?.clone())))
                .collect(),
            time: fit.time.clone(),
            time_of_day: fit.time_of_day.clone(),
            missing: fit.missing.clone(),
            standardizations: fit.standardizations.clone(),
            history,
            uncertainty: fit.uncertainty.as_ref().map(|all| all.of_group(number, names.iter())),
            indexes: indexes.collect(),
            by: Vec::new(),
            groups: Vec::new(),
        })))
    }
}

/// A [`Prediction`] without its table.
struct Part {
    values: Vec<f64>,
    bands: [Option<Band>; 2],
    solved: Option<String>,
    notes: Vec<Note>,
    columns: Vec<usize>,
    labels: Vec<usize>,
}

impl From<Prediction<'_>> for Part {
    fn from(
        Prediction {
            values, interval, prediction_interval, solved, notes, columns, labels, ..
        }: Prediction,
    ) -> Self {
        Self {
            values,
            bands: [interval, prediction_interval],
            solved,
            notes: notes.to_vec(),
            columns,
            labels,
        }
    }
}

impl Part {
    fn missing(rows: usize) -> Self {
        let (bands, solved, notes, columns, labels) = Default::default();
        Self { values: vec![f64::NAN; rows], bands, solved, notes, columns, labels }
    }

    /// Takes in a `part` that is of these `rows`.
    fn add(&mut self, rows: &[usize], part: Self, notes: &mut Vec<Note>) {
        let spread = |all: &mut [f64], own: &[f64]| {
            rows.iter().zip(own).for_each(|(&row, &value)| all[row] = value)
        };
        spread(&mut self.values, &part.values);
        for (all, own) in self
            .bands
            .iter_mut()
            .zip(&part.bands)
            .filter_map(|(all, own)| Some((all, own.as_ref()?)))
        {
            let all = all.get_or_insert_with(|| Band::missing(self.values.len()));
            spread(&mut all.lower, &own.lower);
            spread(&mut all.upper, &own.upper);
        }
        (self.solved, self.columns, self.labels) = (part.solved, part.columns, part.labels);
        part.notes.into_iter().for_each(|note| note.join(notes));
    }
}
