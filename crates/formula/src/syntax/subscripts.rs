//! Parameters with groups: `ec50[compound]`, and `ec50["Bentazone"]` for one of them.
//!
//! In the tree the first is the name `ec50` and the second the name `ec50[Bentazone]`, which is how a
//! fit reports it. The formula lists what they stand for.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Formula;
use crate::Error;

/// What stands in square brackets.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subscript {
    Column(String),
    Level(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Subscripted {
    pub name: String,
    pub subscript: Subscript,
    pub span: Range<usize>,
}

/// The name of a parameter's value for one level.
pub(crate) fn at_level(name: &str, level: &str) -> String {
    format!("{name}[{level}]")
}

impl Subscripted {
    /// Its name in the tree.
    pub fn written(&self) -> String {
        match &self.subscript {
            Subscript::Column(_) => self.name.clone(),
            Subscript::Level(level) => at_level(&self.name, level),
        }
    }
}

/// Refuses a name that has groups in one place, and none or others in another. `plain` are the names
/// that stand without brackets.
pub(super) fn check(text: &str, all: &[Subscripted], plain: &HashSet<String>) -> Result<(), Error> {
    let mut columns = HashMap::new();
    for Subscripted { name, subscript, span } in all {
        let refuse = |problem: String| Err(Error::at(text, span.clone(), problem));
        if plain.contains(name) {
            return refuse(format!(
                "`{name}` has groups here and none elsewhere; write it one way, or use two names"
            ));
        }
        let Subscript::Column(column) = subscript else { continue };
        let first = *columns.entry(name).or_insert(column);
        if first != column {
            return refuse(format!(
                "`{name}` has a value for each `{first}` already; to pick one of them, write {name}[\"{column}\"]"
            ));
        }
    }
    match all.iter().find(|own| !columns.contains_key(&own.name)) {
        Some(Subscripted { name, span, .. }) => Err(Error::at(
            text,
            span.clone(),
            format!("this picks one group's `{name}`, but no parameter is written {name}[COLUMN]"),
        )),
        None => Ok(()),
    }
}

impl Formula {
    /// Each parameter of the model that has a value for each group, with the name of the groups' column.
    pub fn grouped_parameters(&self) -> Vec<(&str, &str)> {
        if self.subscripted.is_empty() {
            return Vec::new();
        }
        let names = self.reach(self.response.iter().chain([&self.prediction]));
        names.into_iter().filter_map(|name| Some((name, self.column_of(name)?))).collect()
    }

    /// The names of those columns, each once.
    pub fn group_names(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.grouped_parameters()
            .into_iter()
            .map(|own| own.1)
            .filter(|name| seen.insert(*name))
            .collect()
    }

    /// The names, such as `ec50[Bentazone]`, of the single groups' parameters that it picks.
    pub fn picked_names(&self) -> Vec<String> {
        self.picks().map(|(pick, _)| pick.written()).collect()
    }

    /// The column that gives the parameter `name` its groups.
    pub(crate) fn column_of(&self, name: &str) -> Option<&str> {
        self.subscripted.iter().find_map(|own| match &own.subscript {
            Subscript::Column(column) if own.name == name => Some(column.as_str()),
            _ => None,
        })
    }

    /// Each pick, with its level.
    pub(crate) fn picks(&self) -> impl Iterator<Item = (&Subscripted, &str)> {
        self.subscripted.iter().filter_map(|own| match &own.subscript {
            Subscript::Level(level) => Some((own, level.as_str())),
            Subscript::Column(_) => None,
        })
    }
}
