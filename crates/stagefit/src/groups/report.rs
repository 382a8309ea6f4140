//! The fits of a table's groups.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::together::Together;
use crate::advice::{Note, Remarks, Warning};
use crate::error::Result;
use crate::fit::Fit;
use crate::plot::{self, MOST_PANELS};
use crate::saved::SavedFit;

/// The groups whose reports are made at a time, on all threads. More would only take memory.
pub(super) const AT_A_TIME: usize = 2048;

/// The result of [`Job::run_by`](crate::Job::run_by): a fit for each group, in the order of their
/// first rows. It displays as a table with a row for each, and borrows nothing.
#[derive(Debug)]
pub struct Groups {
    /// The formula.
    pub model: String,
    /// The names of the columns that make the groups.
    pub by: Vec<String>,
    /// The wall-clock time for all groups.
    pub seconds: f64,
    /// What to know about the table.
    pub notes: Remarks<Note>,
    /// Whether groups failed or were left out. Each fit has its own warnings.
    pub warnings: Remarks<Warning>,
    /// Each group's value in each of those columns.
    pub(super) labels: Vec<String>,
    /// The groups that were fitted alone, or failed, and the others.
    pub(super) alone: BTreeMap<usize, Result<Box<Fit>, String>>,
    pub(super) together: Option<Together>,
    pub(super) saved: SavedFit,
}

/// One of the [`Groups`].
#[derive(Clone, Copy, Debug)]
pub struct Group<'g> {
    all: &'g Groups,
    number: usize,
}

impl Groups {
    /// The groups, of which there is at least one.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Group<'_>> + Clone {
        (0..self.labels.len() / self.by.len()).map(|number| Group { all: self, number })
    }

    /// The group that has these values in the columns.
    pub fn get(&self, labels: &[&str]) -> Option<Group<'_>> {
        self.iter().find(|group| group.labels() == labels)
    }

    /// All that it takes to predict, in the form that is written to a file.
    pub fn saved(&self) -> SavedFit {
        let saved =
            |group: Group| (group.labels().into(), group.fit().ok().map(|fit| fit.saved().clone()));
        self.saved.with_groups(self.each(saved))
    }

    /// The data and model of each group, or of a sample of many, as SVG.
    pub fn plot(&self) -> Result<String> {
        let fitted = Vec::from_iter(
            self.iter().filter(|group| !matches!(self.alone.get(&group.number), Some(Err(_)))),
        );
        let shown = fitted.len().min(MOST_PANELS);
        let curve = |at: usize| {
            let group = fitted[at * fitted.len() / shown];
            Some((group.labels().join(", "), group.fit().ok()?.curve.clone()))
        };
        let part = if shown < self.iter().len() {
            format!("{shown} of {} groups: ", self.iter().len())
        } else {
            String::new()
        };
        plot::groups(&(part + &self.model), &Vec::from_iter((0..shown).filter_map(curve)))
    }

    /// What `make` gives for each group, in their order.
    pub(super) fn each<'g, T: Send>(
        &'g self,
        make: impl Fn(Group<'g>) -> T + Sync,
    ) -> impl Iterator<Item = T> {
        let count = self.iter().len();
        (0..count).step_by(AT_A_TIME).flat_map(move |first| {
            let numbers = (first..count.min(first + AT_A_TIME)).into_par_iter();
            numbers.map(|number| make(Group { all: self, number })).collect::<Vec<_>>()
        })
    }
}

impl<'g> Group<'g> {
    /// Its value in each of the columns that make the groups.
    pub fn labels(self) -> &'g [String] {
        &self.all.labels[self.number * self.all.by.len()..][..self.all.by.len()]
    }

    /// Its whole report, or why it has none. Among many groups, that is made when it is asked for.
    pub fn fit(self) -> Result<Cow<'g, Fit>, Cow<'g, str>> {
        match (self.all.alone.get(&self.number), &self.all.together) {
            (Some(Ok(fit)), _) => Ok(Cow::Borrowed(fit)),
            (Some(Err(failure)), _) => Err(failure.into()),
            (None, Some(all)) => {
                all.fit(self.number).map(Cow::Owned).map_err(|error| error.to_string().into())
            }
            (None, None) => unreachable!("a group is fitted alone unless it is fitted with others"),
        }
    }

    /// The value and any standard error of the parameter with this `name`. It is far quicker than the
    /// whole [`fit`](Self::fit), which has the warnings.
    pub fn estimate(self, name: &str) -> Option<(f64, Option<f64>)> {
        match self.all.alone.get(&self.number) {
            Some(fit) => fit.as_ref().ok()?.parameter(name).ok().map(|own| (own.value, own.stderr)),
            None => self.all.together.as_ref()?.estimate(self.number, name),
        }
    }
}

impl Serialize for Groups {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut keys = out.serialize_map(None)?;
        keys.serialize_entry("model", &self.model)?;
        keys.serialize_entry("by", &self.by)?;
        keys.serialize_entry("groups", &Listed(self))?;
        keys.serialize_entry("seconds", &self.seconds)?;
        keys.serialize_entry("notes", &self.notes)?;
        keys.serialize_entry("warnings", &self.warnings)?;
        keys.end()
    }
}

struct Listed<'g>(&'g Groups);

#[derive(Serialize)]
struct Entry<'g> {
    group: &'g [String],
    #[serde(flatten)]
    fit: Option<Cow<'g, Fit>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Cow<'g, str>>,
}

impl Serialize for Listed<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(|group| match group.fit() {
            Ok(fit) => Entry { group: group.labels(), fit: Some(fit), failure: None },
            Err(failure) => Entry { group: group.labels(), fit: None, failure: Some(failure) },
        }))
    }
}
