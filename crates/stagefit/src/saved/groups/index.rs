//! The groups of a saved fit's parameters.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use formula::FormulaModel;
use serde::{Deserialize, Serialize};
use table::Table;

use crate::error::{Error, Result};
use crate::problem::{Index, Problem, Rows};
use crate::saved::SavedColumn;
use crate::text::group_name;

/// A column that gives parameters their groups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::saved) struct SavedIndex {
    pub(super) column: SavedColumn,
    pub(super) levels: Vec<String>,
    /// Those that had no row to fit, and so have no values.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) unfitted: BTreeSet<String>,
    /// If its groups were kept apart, where each one's rows begin and end among the fitted rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) rows: Vec<(usize, usize)>,
}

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
