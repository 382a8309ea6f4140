//! Each group's own fit, out of a saved fit of them all.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use formula::Formula;

use super::SavedIndex;
use crate::error::{Result, ensure};
use crate::saved::{History, SavedFit, damaged};

/// Finds the fit of each group.
pub(super) struct Members<'f> {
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
    pub fn new(fit: &'f SavedFit, apart: Option<(&'f String, &'f SavedIndex)>) -> Result<Self> {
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
    pub fn get(&self, group: &[&str]) -> Option<Option<Cow<'f, SavedFit>>> {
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
