//! Builds the model of a formula whose parameters have groups.

use std::ops::Range;

use super::Stack;
use crate::lower::Index;
use crate::{Binding, Error, FormulaModel};

/// The column whose groups are kept apart.
pub(crate) struct Block {
    /// Its place among the binding's indexes.
    pub index: usize,
    /// Each group's rows, and its place among the levels.
    pub rows: Vec<Range<usize>>,
    pub codes: Vec<usize>,
}

impl Block {
    /// `None` unless each group of the `column` has its rows together.
    fn of(index: usize, column: &Index) -> Option<Self> {
        let mut block = Self { index, rows: Vec::new(), codes: Vec::new() };
        let (mut is_seen, mut end) = (vec![false; column.levels.len()], 0);
        for run in column.codes.chunk_by(|a, b| a == b) {
            end += run.len();
            if !run[0].is_nan() {
                (!std::mem::replace(is_seen.get_mut(run[0] as usize)?, true)).then_some(())?;
                block.rows.push(end - run.len()..end);
                block.codes.push(run[0] as usize);
            }
        }
        (!block.rows.is_empty()).then_some(block)
    }
}

impl Binding<'_> {
    /// The model, with what `observe` gives for some rows as their observations.
    pub(crate) fn with_groups(
        &self,
        observe: fn(&Binding) -> Result<Vec<f64>, Error>,
    ) -> Result<FormulaModel, Error> {
        let (formula, len) = (self.formula, self.rows()?);
        if let Some(name) = formula
            .group_names()
            .into_iter()
            .find(|&name| self.indexes.iter().all(|own| own.name != name))
        {
            return Err(Error::Groups(format!("the levels of `{name}` are not given")));
        }
        let blocks =
            self.indexes.iter().enumerate().filter_map(|(at, column)| Block::of(at, column));
        let (block, has_order) =
            (blocks.rev().max_by_key(|block| block.rows.len()), formula.depends_on_row_order());
        let Some(block) = block else {
            if has_order && !self.indexes.is_empty() {
                return Err(Error::Groups(
                    "a formula that runs along the rows needs each group's rows together".into(),
                ));
            }
            return Ok(self.model(observe(self)?, None, false)?.0);
        };
        if !has_order {
            let (curve, own) = self.model(observe(self)?, Some(&block), false)?;
            let on_rows = |rows: &Range<usize>| curve.on_rows(&Vec::from_iter(rows.clone()));
            let cells =
                block.rows.iter().map(on_rows).collect::<Option<_>>().filter(|_| !own.is_empty());
            return Ok(match cells {
                Some(cells) => Stack::onto(curve, cells, &own, self, block),
                None => curve,
            });
        }

        // Each group is a record of its own, but shorthand takes its scales and bounds from all.
        let mut observed = vec![f64::NAN; len];
        for rows in &block.rows {
            observed[rows.clone()].copy_from_slice(&observe(&self.on_rows(rows))?);
        }
        let (curve, own) = self.model(observed.clone(), Some(&block), true)?;
        let cell = |rows: &Range<usize>| {
            let (given, standardizations) =
                (curve.analysed.parameters.clone(), curve.standardizations.clone());
            let binding = Binding { given, standardizations, ..self.on_rows(rows) };
            let built = binding.model(observed[rows.clone()].into(), Some(&block), false);
            built.map(|(model, _)| model).map_err(|error| match error {
                Error::LeakyGap { row } => Error::LeakyGap { row: rows.start + row },
                Error::LagGap { row } => Error::LagGap { row: rows.start + row },
                other => other,
            })
        };
        let cells = block.rows.iter().map(cell).collect::<Result<_, _>>()?;
        Ok(Stack::onto(curve, cells, &own, self, block))
    }

    /// The same on a stretch of `rows`, with no bounds or starts.
    fn on_rows(&self, rows: &Range<usize>) -> Self {
        let mut part = self.formula.bind();
        (part.names, part.levels, part.backend) =
            (self.names.clone(), self.levels.clone(), self.backend);
        part.columns = self.columns.iter().map(|column| &column[rows.clone()]).collect();
        part.indexes = self
            .indexes
            .iter()
            .map(|own| Index { codes: &own.codes[rows.clone()], ..*own })
            .collect();
        part.held_out = self.held_out.as_ref().map(|held| {
            let [first, end] =
                [rows.start, rows.end].map(|edge| held.partition_point(|&row| row < edge));
            held[first..end].iter().map(|row| row - rows.start).collect()
        });
        part
    }

    /// Refuses a pick of a level that its column lacks.
    pub(crate) fn check_picks(&self) -> Result<(), Error> {
        const SHOWN: usize = 6;
        for (pick, level) in self.formula.picks() {
            let index = self
                .indexes
                .iter()
                .find(|own| Some(own.name) == self.formula.column_of(&pick.name));
            if let Some(Index { name, levels, .. }) =
                index.filter(|own| own.levels.iter().all(|own| own != level))
            {
                let shown =
                    Vec::from_iter(levels.iter().take(SHOWN).map(|own| format!("\"{own}\"")))
                        .join(", ");
                let more = if levels.len() > SHOWN { " and others" } else { "" };
                let problem = format!("no row has this `{name}`; they have {shown}{more}");
                return Err(Error::at(&self.formula.text, pick.span.clone(), problem));
            }
        }
        Ok(())
    }
}
