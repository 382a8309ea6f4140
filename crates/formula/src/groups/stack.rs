//! A model of all groups, made of one model for each.

use std::collections::HashMap;
use std::ops::Range;

use search::{Instance, Model, ModelError, Parameter, Rng, Sharing, Structure};

use super::{Block, FormulaGroups};
use crate::lower::for_level;
use crate::syntax::at_level;
use crate::{Binding, Error, FormulaModel};

pub(crate) struct Stack {
    /// The whole model's parameters and structure.
    pub parameters: Vec<Parameter>,
    pub structure: Structure,
    pub sharing: Sharing,
    /// The name of the groups' column, and each group's level, rows and model.
    name: String,
    pub levels: Vec<String>,
    pub rows: Vec<Range<usize>>,
    cells: Vec<FormulaModel>,
    /// The observations on the rows that are fitted.
    visible: Vec<f64>,
}

impl Stack {
    /// The `curve` as the model of the `block`'s groups, which have these `cells` and `own` parameters.
    pub(super) fn onto(
        mut curve: FormulaModel,
        cells: Vec<FormulaModel>,
        own: &[usize],
        binding: &Binding,
        block: Block,
    ) -> FormulaModel {
        let (column, common) = (&binding.indexes[block.index], &curve.analysed.parameters);
        let levels = Vec::from_iter(block.codes.iter().map(|&code| column.levels[code].clone()));
        let given =
            HashMap::<_, _>::from_iter(binding.given.iter().map(|given| (given.name(), given)));
        let mut parameters = Vec::new();
        for (index, parameter) in common.iter().enumerate() {
            if !own.contains(&index) {
                parameters.push(parameter.clone());
                continue;
            }
            // The curve's own is free if only some groups' are fixed.
            let all = given
                .get(parameter.name())
                .copied()
                .filter(|all| all.is_fixed())
                .unwrap_or(parameter);
            let names = levels.iter().map(|level| at_level(parameter.name(), level));
            parameters.extend(names.map(|name| for_level(all, &name, given.get(&*name).copied())));
        }
        let sharing = Sharing::new(
            (0..common.len()).map(|index| own.contains(&index)).collect(),
            levels.len(),
        );

        let rows = &mut curve.rows;
        let mut has_value = vec![false; rows.observed.len()];
        rows.observed.fill(f64::NAN);
        let mut fitted = Vec::new();
        for (cell, range) in cells.iter().zip(&block.rows) {
            rows.observed[range.clone()].copy_from_slice(cell.observed());
            fitted.extend(cell.rows.fitted.iter().map(|row| range.start + row));
            range.clone().for_each(|row| has_value[row] = !cell.lacks_input(row - range.start));
        }
        rows.fitted = fitted.into_iter().collect();
        rows.undefined = (0..has_value.len()).filter(|&row| !has_value[row]).collect();
        let (structure, visible) =
            (sharing.structure(&curve.structure, &parameters), curve.visible());
        let stack = Self {
            parameters,
            structure,
            sharing,
            name: column.name.into(),
            levels,
            rows: block.rows,
            cells,
            visible,
        };
        FormulaModel { stack: Some(Box::new(stack)), ..curve }
    }

    /// `curve` is the model that it belongs to.
    pub fn groups<'a>(&'a self, curve: &'a FormulaModel) -> FormulaGroups<'a> {
        FormulaGroups {
            curve,
            inputs: curve.rows.inputs.iter().map(|input| &input[..]).collect(),
            observed: self.visible[..].into(),
            rows: &self.rows,
            records: curve.rows.has_order.then_some(&self.cells),
        }
    }

    pub fn grouping(&self) -> (&str, impl Iterator<Item = (&str, Range<usize>)>) {
        (&self.name, self.levels.iter().map(String::as_str).zip(self.rows.iter().cloned()))
    }

    pub fn instance(&self) -> Box<dyn Instance + '_> {
        Box::new(Stacked { stack: self, instances: self.cells.iter().map(|_| None).collect() })
    }

    pub fn predict(&self, values: &[f64], out: &mut [f64]) -> Result<(), Error> {
        self.check(values, out)?;
        out.fill(f64::NAN);
        for (group, (cell, rows)) in self.cells.iter().zip(&self.rows).enumerate() {
            out[rows.clone()]
                .copy_from_slice(&cell.predict(&self.sharing.values_of(group, values))?);
        }
        Ok(())
    }

    fn check(&self, values: &[f64], out: &[f64]) -> Result<(), Error> {
        match (self.parameters.len(), self.visible.len()) {
            (expected, _) if values.len() != expected => {
                Err(Error::Values { found: values.len(), expected })
            }
            (_, expected) if out.len() != expected => {
                Err(Error::Length { name: "out".into(), found: out.len(), expected })
            }
            _ => Ok(()),
        }
    }
}

struct Stacked<'a> {
    stack: &'a Stack,
    instances: Vec<Option<Box<dyn Instance + 'a>>>,
}

impl Stacked<'_> {
    /// A group's instance, and its own among all `values`.
    fn of(&mut self, group: usize, values: &[f64]) -> (&mut dyn Instance, Vec<f64>) {
        let instance =
            self.instances[group].get_or_insert_with(|| self.stack.cells[group].instance());
        (&mut **instance, self.stack.sharing.values_of(group, values))
    }
}

impl Instance for Stacked<'_> {
    fn predict(&mut self, values: &[f64], out: &mut [f64]) -> Result<(), ModelError> {
        self.stack.check(values, out)?;
        out.fill(f64::NAN);
        self.stack.rows.iter().enumerate().try_for_each(|(group, rows)| {
            let (instance, values) = self.of(group, values);
            instance.predict(&values, &mut out[rows.clone()])
        })
    }

    fn derivative(
        &mut self,
        values: &[f64],
        place: usize,
        out: &mut [f64],
    ) -> Result<(), ModelError> {
        let stack = self.stack;
        stack.check(values, out)?;
        stack.parameters.get(place).ok_or("there is no such parameter")?;
        out.fill(0.0);
        let (parameter, mut groups) = stack.sharing.origin(place);
        groups.try_for_each(|group| {
            let (instance, values) = self.of(group, values);
            instance.derivative(&values, parameter, &mut out[stack.rows[group].clone()])
        })
    }

    fn jumps(&mut self, values: &[f64], place: usize) -> Vec<f64> {
        let (parameter, groups) = self.stack.sharing.origin(place);
        let jumps = groups.flat_map(|group| {
            let (instance, values) = self.of(group, values);
            instance.jumps(&values, parameter)
        });
        jumps.collect()
    }

    /// The group of the `row` guesses first, and is the one that guesses the shared parameters.
    fn suggest(
        &mut self,
        values: &mut [f64],
        places: &[usize],
        row: usize,
        rng: &mut dyn Rng,
    ) -> bool {
        let Stack { sharing, rows, .. } = self.stack;
        let first = rows.partition_point(|own| own.end <= row).min(rows.len() - 1);
        let mut wanted = Vec::from_iter(places.iter().map(|&place| {
            let (parameter, groups) = sharing.origin(place);
            let group = if sharing.is_own(parameter) { groups.start } else { first };
            (group != first, group, parameter)
        }));
        wanted.sort_unstable();
        wanted.chunk_by(|a, b| a.1 == b.1).fold(false, |any, own| {
            let (group, parameters) = (own[0].1, Vec::from_iter(own.iter().map(|own| own.2)));
            let (instance, mut guess) = self.of(group, values);
            let row = row.abs_diff(rows[first].start) * rows[group].len() / rows[first].len();
            let has_guessed = instance.suggest(&mut guess, &parameters, row, rng);
            parameters.iter().for_each(|&at| values[sharing.place(at, group)] = guess[at]);
            any | has_guessed
        })
    }
}
