//! A bound formula, as a model that a search can fit.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use search::{
    Backend, Fit, Groups, Instance, Model, ModelError, Parameter, Quantity, Rng, RowList, Search,
    Sharing, Structure,
};

use crate::analysis::{Findings, Guide, Step, analyse, cleared, quantities, steps};
use crate::derived::Definitions;
use crate::evaluate::{Column, Program, Tape};
use crate::graph::{Graph, Id, Node};
use crate::groups::Stack;
use crate::mend::{fault, mended};
use crate::{Derived, Error, Standardization};

/// A formula bound to its columns, by [`Formula::bind`](crate::Formula::bind).
///
/// It offers a search exact derivatives, linear terms, frequencies and likely values.
pub struct FormulaModel {
    pub(crate) analysed: Arc<Analysed>,
    pub(crate) program: Program,
    pub(crate) structure: Structure,
    pub(crate) rows: Rows,
    pub(crate) held_out: Option<Vec<usize>>,
    pub(crate) standardizations: Vec<Standardization>,
    pub(crate) definitions: Definitions,
    /// Present if the rows are groups. All else is then of the curve that they have in common.
    pub(crate) stack: Option<Box<Stack>>,
}

/// The data that a model is bound to.
#[derive(Clone)]
pub(crate) struct Rows {
    /// The columns of the right side.
    pub inputs: Vec<Column>,
    /// Those among them that only say which group a row is in.
    pub codes: Range<usize>,
    /// Whether the formula runs along the rows, so that they are neighbours in their own order.
    pub has_order: bool,
    pub observed: Vec<f64>,
    /// The rows that have an observation and are not held out. Guesses see no others.
    pub fitted: RowList,
    /// The rows on which an input is missing.
    pub undefined: Vec<usize>,
}

/// What holds for any rows.
pub(crate) struct Analysed {
    pub parameters: Vec<Parameter>,
    /// The formula as written, which shows its parameters' roles, and as it is evaluated.
    pub written: Id,
    pub root: Id,
    pub derivatives: Vec<Id>,
    pub steps: Vec<Step>,
    pub guide: Guide,
}

impl FormulaModel {
    /// Analyses the graph under `written`, and prepares it for evaluation.
    pub(crate) fn new(
        mut graph: Graph,
        written: Id,
        mut parameters: Vec<Parameter>,
        rows: Rows,
        backend: Backend,
    ) -> Result<Self, Error> {
        let columns = Vec::from_iter(rows.inputs.iter().map(|input| &input[..]));
        let root = mended(&mut graph, written, &columns, rows.observed.len(), parameters.len());
        let Findings { derivatives, structure, oscillations } =
            analyse(&mut graph, root, &mut parameters);
        let steps = steps(&mut graph, root);
        graph.check()?;
        let roots = Vec::from_iter(
            derivatives
                .iter()
                .copied()
                .chain([root, written])
                .chain(steps.iter().flat_map(|step| [step.level, step.slope]))
                .chain(oscillations.iter().map(|o| o.axis)),
        );
        let (inputs, len) = (rows.inputs.clone(), rows.observed.len());
        let program = Program::sharing(&graph, &roots, inputs, len, parameters.len(), backend)?;
        let graph = Arc::new(graph);
        let (mut tape, mut axes) = (Tape::new(&program), Vec::<((Id, f64), Arc<[f64]>)>::new());
        let frequencies = oscillations.iter().map(|oscillation| {
            let key = (oscillation.axis, oscillation.axis_sign);
            let at = axes.iter().position(|(known, _)| *known == key).unwrap_or(axes.len());
            if at == axes.len() {
                let mut axis = Arc::from_iter(std::iter::repeat_n(0.0, len));
                tape.write(key.0, Arc::make_mut(&mut axis));
                Arc::make_mut(&mut axis).iter_mut().for_each(|x| *x *= key.1);
                axes.push((key, axis));
            }
            oscillation.frequency(&graph, axes[at].1.clone())
        });
        let structure = Structure { frequencies: frequencies.collect(), ..structure };
        drop(tape);
        let guide = Guide::new(graph, written, parameters.len());
        let analysed = Arc::new(Analysed { guide, parameters, written, root, derivatives, steps });
        Ok(Self {
            analysed,
            program,
            structure,
            rows,
            held_out: None,
            standardizations: Vec::new(),
            definitions: Definitions::default(),
            stack: None,
        })
    }

    /// A search that fits this model to its response, with its holdout and backend.
    pub fn search(&self) -> Search<'_> {
        let search = Search::new(self, &self.rows.observed).backend(self.program.backend);
        match &self.held_out {
            Some(rows) => search.holdout(rows.iter().copied()),
            None => search,
        }
    }

    /// The left side's value on each row. It is NaN where it or one of the model's inputs is missing.
    pub fn observed(&self) -> &[f64] {
        &self.rows.observed
    }

    /// The same, with NaN on the held-out rows too.
    pub fn visible(&self) -> Vec<f64> {
        let mut visible = vec![f64::NAN; self.rows.observed.len()];
        self.rows.fitted.iter().for_each(|&row| visible[row] = self.rows.observed[row]);
        visible
    }

    /// The right side's value on each row. It is NaN where an input is missing.
    ///
    /// `values` follow [`Model::parameters`], as those of [`Fit::values`](search::Fit::values) do.
    pub fn predict(&self, values: &[f64]) -> Result<Vec<f64>, Error> {
        let mut out = vec![0.0; self.program.rows];
        match &self.stack {
            Some(stack) => stack.predict(values, &mut out)?,
            None => self.evaluator().write(values, self.analysed.root, &mut out)?,
        }
        Ok(out)
    }

    /// How each input of each `net` was standardized, in the order written.
    pub fn standardizations(&self) -> &[Standardization] {
        &self.standardizations
    }

    /// The areas of its peaks, and the definitions that are made of parameters alone, at `fit`.
    ///
    /// # Panics
    ///
    /// If `fit` is of another model, and lacks their parameters.
    pub fn derived(&self, fit: &Fit) -> Vec<Derived> {
        self.definitions.at(fit, self.stack.as_deref())
    }

    /// The definitions and own functions that serve neither the model nor a derived value.
    pub fn unused(&self) -> &[String] {
        &self.definitions.unused
    }

    /// Whether an input that the model needs on `row` is missing.
    pub fn lacks_input(&self, row: usize) -> bool {
        self.rows.undefined.binary_search(&row).is_ok()
    }

    /// What the formula does on `row` that leaves it without a value at ordinary parameter values,
    /// such as "divides by zero".
    pub fn fault(&self, row: usize) -> Option<String> {
        let values = self.rows.inputs.iter().filter_map(|input| input.get(row).copied());
        fault(&self.analysed.guide.graph, self.analysed.root, values)
    }

    /// The name of the column whose groups it keeps apart, with each one's level and rows.
    pub fn grouping(&self) -> Option<(&str, impl Iterator<Item = (&str, Range<usize>)>)> {
        self.stack.as_deref().map(Stack::grouping)
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { model: self, tape: Tape::new(&self.program), window: None }
    }

    pub(crate) fn curve_quantities(&self) -> Vec<Quantity> {
        quantities(&self.analysed.guide.graph, self.analysed.written, &self.structure)
    }

    pub(crate) fn curve_steps(&self) -> Vec<usize> {
        Vec::from_iter(BTreeSet::from_iter(self.analysed.steps.iter().map(|step| step.parameter)))
    }

    /// The same curve on some of the rows, unless a row operator needs them all.
    pub(crate) fn on_rows(&self, rows: &[usize]) -> Option<Self> {
        let Rows { fitted, undefined, .. } = &self.rows;
        let pick_column = |input: &Column| Arc::new(rows.iter().map(|&row| input[row]).collect());
        Some(Self {
            analysed: self.analysed.clone(),
            program: self.program.restrict(rows)?,
            structure: self.structure.clone(),
            rows: Rows {
                inputs: self.rows.inputs.iter().map(pick_column).collect(),
                codes: self.rows.codes.clone(),
                has_order: self.rows.has_order,
                observed: rows.iter().map(|&row| self.rows.observed[row]).collect(),
                fitted: (0..rows.len()).filter(|&at| fitted.has(rows[at])).collect(),
                undefined: (0..rows.len())
                    .filter(|&at| undefined.binary_search(&rows[at]).is_ok())
                    .collect(),
            },
            held_out: None,
            standardizations: Vec::new(),
            definitions: Definitions::default(),
            stack: None,
        })
    }
}

impl std::fmt::Debug for FormulaModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FormulaModel")
            .field("parameters", &self.parameters())
            .field("structure", &self.structure)
            .finish_non_exhaustive()
    }
}

impl Model for FormulaModel {
    fn parameters(&self) -> &[Parameter] {
        self.stack.as_ref().map_or(&self.analysed.parameters, |stack| &stack.parameters)
    }

    fn instance(&self) -> Box<dyn Instance + '_> {
        match &self.stack {
            Some(stack) => stack.instance(),
            None => Box::new(self.evaluator()),
        }
    }

    fn rows(&self) -> Option<usize> {
        Some(self.program.rows)
    }

    fn has_derivatives(&self) -> bool {
        true
    }

    fn has_windows(&self) -> bool {
        self.stack.is_none() && self.program.has_windows()
    }

    fn structure(&self) -> Option<&Structure> {
        Some(self.stack.as_ref().map_or(&self.structure, |stack| &stack.structure))
    }

    fn groups(&self) -> Option<(Box<dyn Groups + '_>, &Sharing)> {
        self.stack.as_ref().map(|stack| (Box::new(stack.groups(self)) as _, &stack.sharing))
    }

    fn inputs(&self) -> Vec<&[f64]> {
        let Rows { inputs, codes, has_order, .. } = &self.rows;
        let shown = (0..inputs.len()).filter(|at| !has_order && !codes.contains(at));
        shown.map(|at| &inputs[at][..]).collect()
    }

    fn relaxed(&self) -> Option<Box<dyn Model + '_>> {
        self.stack.is_none().then_some(())?;
        let Analysed { parameters, written, guide, .. } = &*self.analysed;
        let mut graph = Graph::clone(&guide.graph);
        let root = cleared(&mut graph, *written, Node::Column(self.rows.inputs.len()))?;
        let mut rows = self.rows.clone();
        rows.inputs.push(Arc::new(self.visible()[..].into()));
        Some(Box::new(Self::new(graph, root, parameters.clone(), rows, self.program.backend).ok()?))
    }

    fn quantities(&self) -> Vec<Quantity> {
        if self.stack.is_some() { Vec::new() } else { self.curve_quantities() }
    }

    fn step_positions(&self) -> Vec<usize> {
        let places =
            |at: usize| self.stack.as_ref().map_or(at..at + 1, |own| own.sharing.places(at));
        self.curve_steps().into_iter().flat_map(places).collect()
    }

    fn identity(&self) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        self.stack.iter().for_each(|stack| stack.rows.hash(&mut hasher));
        (&self.program.code.graph.nodes, self.analysed.root).hash(&mut hasher);
        let inputs = self.program.columns.iter().flat_map(|column| column.iter());
        inputs.for_each(|value| hasher.write_u64(value.to_bits()));
        Some(hasher.finish())
    }

    fn restrict(&self, rows: &[usize]) -> Option<Box<dyn Model + '_>> {
        self.stack.is_none().then_some(())?;
        Some(Box::new(self.on_rows(rows)?))
    }
}

struct Evaluator<'a> {
    model: &'a FormulaModel,
    tape: Tape<'a>,
    window: Option<Range<usize>>,
}

impl Evaluator<'_> {
    fn write(&mut self, values: &[f64], id: Id, out: &mut [f64]) -> Result<(), Error> {
        let window = self.window.clone().unwrap_or(0..self.model.program.rows);
        let (parameters, rows) = (self.model.parameters().len(), window.len());
        if values.len() != parameters {
            return Err(Error::Values { found: values.len(), expected: parameters });
        }
        if out.len() != rows {
            return Err(Error::Length { name: "out".into(), found: out.len(), expected: rows });
        }
        self.tape.set_all(values);
        match self.window {
            Some(_) => self.tape.write_rows(id, window.clone(), out),
            None => self.tape.write(id, out),
        }
        let undefined = &self.model.rows.undefined;
        let later = &undefined[undefined.partition_point(|&row| row < window.start)..];
        let within = later.iter().take_while(|&&row| row < window.end);
        within.for_each(|&row| out[row - window.start] = f64::NAN);
        Ok(())
    }
}

impl Instance for Evaluator<'_> {
    fn predict(&mut self, values: &[f64], out: &mut [f64]) -> Result<(), ModelError> {
        Ok(self.write(values, self.model.analysed.root, out)?)
    }

    fn derivative(
        &mut self,
        values: &[f64],
        parameter: usize,
        out: &mut [f64],
    ) -> Result<(), ModelError> {
        let id =
            self.model.analysed.derivatives.get(parameter).ok_or("there is no such parameter")?;
        Ok(self.write(values, *id, out)?)
    }

    fn window(&mut self, rows: Range<usize>) {
        self.window = Some(rows);
    }

    fn jumps(&mut self, values: &[f64], parameter: usize) -> Vec<f64> {
        self.tape.set_all(values);
        let mut jumps = Vec::new();
        for step in self.model.analysed.steps.iter().filter(|step| step.parameter == parameter) {
            let rows = self.model.rows.fitted.iter();
            let reaches = rows.flat_map(|&row| step.reaches(&mut self.tape, row));
            jumps.extend(reaches.map(|reach| values[parameter] + reach));
        }
        jumps
    }

    fn suggest(
        &mut self,
        values: &mut [f64],
        parameters: &[usize],
        row: usize,
        rng: &mut dyn Rng,
    ) -> bool {
        let FormulaModel { analysed, rows: Rows { fitted, observed, .. }, .. } = self.model;
        if !fitted.is_empty() {
            analysed.guide.guess(&mut self.tape, (fitted, observed), values, parameters, row, rng);
        }
        !fitted.is_empty()
    }
}
