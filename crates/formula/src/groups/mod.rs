//! One formula on many groups of rows.

mod block;
mod records;
mod stack;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use block::Block;
use records::Records;
use search::{Groups, Lanes, Model, Parameter, Quantity, Structure};
pub(crate) use stack::Stack;

use crate::evaluate::LaneTape;
use crate::graph::{Binary, Function, Graph, Id, Node};
use crate::model::Rows;
use crate::{Binding, Error, FormulaModel};

/// A formula on groups of rows, for a [`search::GroupSearch`]. Made by [`Binding::groups`].
#[derive(Debug)]
pub struct FormulaGroups<'a> {
    /// The curve, on any rows.
    curve: &'a FormulaModel,
    inputs: Vec<&'a [f64]>,
    observed: Cow<'a, [f64]>,
    rows: &'a [Range<usize>],
    /// Each group's own model, if the formula runs along the rows.
    records: Option<&'a [FormulaModel]>,
}

impl<'a> Binding<'a> {
    /// The formula on each of some stretches of `rows`, which ascend. `curve` is its model on any one of
    /// them. `None` if it has row operators or parameters with groups, so that each needs its own model.
    ///
    /// ```
    /// use formula::search::GroupSearch;
    ///
    /// let x = Vec::from_iter((0..3000).map(|row| f64::from(row % 10)));
    /// let y = Vec::from_iter((0..3000).map(|row| f64::from(1 + row / 10) * (-0.3 * x[row as usize]).exp()));
    /// let rows = Vec::from_iter((0..300).map(|group| 10 * group..10 * group + 10));
    ///
    /// let formula = formula::Formula::parse("y ~ a*exp(-k*x)")?;
    /// let curve = formula.bind().column("x", &x[..10]).column("y", &y[..10]).build()?;
    /// let groups = formula.bind().column("x", &x).column("y", &y).groups(&curve, &rows)?.unwrap();
    /// let fits = GroupSearch::new(&groups, groups.observed()).run()?.unwrap();
    /// assert!((fits.fit(299)?.values()[0] - 300.0).abs() < 1e-6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn groups(
        &self,
        curve: &'a FormulaModel,
        rows: &'a [Range<usize>],
    ) -> Result<Option<FormulaGroups<'a>>, Error> {
        let (formula, len) = (self.formula, self.rows()?);
        if let Some(last) = rows.last().filter(|last| last.end > len) {
            return Err(Error::Length { name: "rows".into(), found: last.end, expected: len });
        }
        let inputs = self.used(&formula.input_names()).1;
        if formula.depends_on_row_order()
            || !self.indexes.is_empty()
            || inputs.len() != curve.rows.inputs.len()
        {
            return Ok(None);
        }
        let plain = formula.plain_response().and_then(|name| self.used(&[name]).1.pop());
        let mut observed =
            plain.map_or_else(|| self.observed().map(Cow::from), |own| Ok(own.into()))?;
        for input in
            inputs.iter().filter(|input| input.iter().fold(false, |any, own| any | own.is_nan()))
        {
            let missing = observed.to_mut().iter_mut().zip(*input).filter(|(_, own)| own.is_nan());
            missing.for_each(|(observed, _)| *observed = f64::NAN);
        }
        Ok(Some(FormulaGroups { curve, inputs, observed, rows, records: None }))
    }
}

impl FormulaGroups<'_> {
    /// The left side's value on each row. It is NaN where it or an input is missing, and infinite
    /// where it has no value, as for the logarithm of zero.
    pub fn observed(&self) -> &[f64] {
        &self.observed
    }

    fn rows_of(&self, rows: Range<usize>) -> Rows {
        let inputs = Vec::from_iter(self.inputs.iter().map(|input| &input[rows.clone()]));
        let observed = self.observed[rows.clone()].to_vec();
        Rows {
            fitted: (0..rows.len()).filter(|&row| !observed[row].is_nan()).collect(),
            undefined: (0..rows.len())
                .filter(|&row| inputs.iter().any(|own| own[row].is_nan()))
                .collect(),
            codes: self.curve.rows.codes.clone(),
            has_order: false,
            inputs: inputs.into_iter().map(|input| std::sync::Arc::new(input.into())).collect(),
            observed,
        }
    }
}

impl Groups for FormulaGroups<'_> {
    fn parameters(&self) -> &[Parameter] {
        &self.curve.analysed.parameters
    }

    fn structure(&self) -> &Structure {
        &self.curve.structure
    }

    fn quantities(&self) -> Vec<Quantity> {
        self.curve.curve_quantities()
    }

    fn step_positions(&self) -> Vec<usize> {
        self.curve.curve_steps()
    }

    fn has_kinks(&self) -> bool {
        let graph = &self.curve.analysed.guide.graph;
        let moves = |id: Id| graph.is_varying(id) && !graph.is_constant(id);
        graph.reachable([self.curve.analysed.root]).into_iter().any(|id| match graph.nodes[id] {
            Node::Binary(Binary::Min | Binary::Max, _) | Node::Call(Function::Abs, _) => moves(id),
            Node::Binary(Binary::Gate, [test, _]) => moves(test),
            Node::Delay { .. } => true,
            _ => false,
        })
    }

    fn rows(&self) -> &[Range<usize>] {
        self.rows
    }

    fn inputs(&self) -> Vec<&[f64]> {
        let (graph, codes) = (&self.curve.analysed.guide.graph, &self.curve.rows.codes);
        let is_read = |at: usize| {
            graph
                .reachable([self.curve.analysed.root])
                .iter()
                .any(|&id| graph.nodes[id] == Node::Column(at))
        };
        let shown = (0..self.inputs.len())
            .filter(|&at| self.records.is_none() && (!codes.contains(&at) || is_read(at)));
        shown.map(|at| self.inputs[at]).collect()
    }

    fn lanes(&self) -> Box<dyn Lanes + '_> {
        match self.records {
            Some(models) => Box::new(Records::new(models, self.rows)),
            None => Box::new(LaneTape::new(
                &self.curve.analysed,
                &self.inputs,
                self.curve.program.backend,
            )),
        }
    }

    fn model(&self, groups: Range<usize>, held: &[(usize, f64)]) -> Option<Box<dyn Model + '_>> {
        let (source, rows) = match self.records {
            Some(_) if groups.len() > 1 => return None,
            Some(models) => (&models[groups.start], models[groups.start].rows.clone()),
            None => (
                self.curve,
                self.rows_of(self.rows[groups.start].start..self.rows[groups.end - 1].end),
            ),
        };
        let (mut graph, mut parameters) =
            (Graph::clone(&source.analysed.guide.graph), self.parameters().to_vec());
        for &(index, value) in held {
            parameters[index] = Parameter::fixed(parameters[index].name(), value);
        }
        let written =
            graph.rewrite(source.analysed.written, |graph, _, id| match graph.nodes[id] {
                Node::Parameter(index) if parameters[index].is_fixed() => {
                    graph.number(*parameters[index].bounds().start())
                }
                _ => id,
            });
        Some(Box::new(
            FormulaModel::new(graph, written, parameters, rows, source.program.backend).ok()?,
        ))
    }
}
