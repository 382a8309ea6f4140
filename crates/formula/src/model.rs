//! A bound formula, as a model that a search can fit.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use search::{Backend, Instance, Model, ModelError, Parameter, Quantity, Rng, Search, Structure};

use crate::analysis::{Findings, Guide, analyse, cleared, quantities};
use crate::evaluate::{Program, Tape};
use crate::graph::{Graph, Id, Node};
use crate::{Error, Standardization};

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
}

/// The data that a model is bound to.
#[derive(Clone)]
pub(crate) struct Rows {
    /// The columns of the right side.
    pub inputs: Vec<Vec<f64>>,
    /// Whether the formula runs along the rows, so that they are neighbours in their own order.
    pub has_order: bool,
    pub observed: Vec<f64>,
    /// The rows that have an observation and are not held out. Guesses see no others.
    pub fitted: Vec<usize>,
    /// The rows on which an input is missing.
    pub undefined: Vec<usize>,
}

/// What holds for any rows.
pub(crate) struct Analysed {
    pub parameters: Vec<Parameter>,
    pub root: Id,
    pub derivatives: Vec<Id>,
    pub guide: Guide,
}

impl FormulaModel {
    /// Analyses the graph under `root`, and prepares it for evaluation.
    pub(crate) fn new(
        mut graph: Graph,
        root: Id,
        mut parameters: Vec<Parameter>,
        rows: Rows,
        backend: Backend,
    ) -> Result<Self, Error> {
        let Findings { derivatives, structure, oscillations } =
            analyse(&mut graph, root, &mut parameters);
        graph.check()?;
        let roots = Vec::from_iter(
            derivatives.iter().copied().chain([root]).chain(oscillations.iter().map(|o| o.axis)),
        );
        let columns = Vec::from_iter(rows.inputs.iter().map(Vec::as_slice));
        let program =
            Program::new(&graph, &roots, &columns, rows.observed.len(), parameters.len(), backend)?;
        let graph = Arc::new(graph);
        let (mut tape, mut axes) = (Tape::new(&program), Vec::<((Id, f64), Arc<[f64]>)>::new());
        let frequencies = oscillations.iter().map(|oscillation| {
            let key = (oscillation.axis, oscillation.axis_sign);
            let at = axes.iter().position(|(known, _)| *known == key).unwrap_or(axes.len());
            if at == axes.len() {
                axes.push((key, tape.column(key.0).iter().map(|x| key.1 * x).collect()));
            }
            oscillation.frequency(&graph, axes[at].1.clone())
        });
        let structure = Structure { frequencies: frequencies.collect(), ..structure };
        drop(tape);
        let guide = Guide::new(graph, root, parameters.len());
        let analysed = Arc::new(Analysed { guide, parameters, root, derivatives });
        Ok(Self {
            analysed,
            program,
            structure,
            rows,
            held_out: None,
            standardizations: Vec::new(),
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
        self.evaluator().write(values, self.analysed.root, &mut out).map(|()| out)
    }

    /// How each input of each `net` was standardized, in the order written.
    pub fn standardizations(&self) -> &[Standardization] {
        &self.standardizations
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { model: self, tape: Tape::new(&self.program) }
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
        &self.analysed.parameters
    }

    fn instance(&self) -> Box<dyn Instance + '_> {
        Box::new(self.evaluator())
    }

    fn rows(&self) -> Option<usize> {
        Some(self.program.rows)
    }

    fn has_derivatives(&self) -> bool {
        true
    }

    fn structure(&self) -> Option<&Structure> {
        Some(&self.structure)
    }

    fn inputs(&self) -> Vec<&[f64]> {
        self.rows.inputs.iter().filter(|_| !self.rows.has_order).map(Vec::as_slice).collect()
    }

    fn relaxed(&self) -> Option<Box<dyn Model + '_>> {
        let Analysed { parameters, root, guide, .. } = &*self.analysed;
        let mut graph = Graph::clone(&guide.graph);
        let root = cleared(&mut graph, *root, Node::Column(self.rows.inputs.len()))?;
        let mut rows = self.rows.clone();
        rows.inputs.push(self.visible());
        Some(Box::new(Self::new(graph, root, parameters.clone(), rows, self.program.backend).ok()?))
    }

    fn quantities(&self) -> Vec<Quantity> {
        quantities(&self.analysed.guide.graph, self.analysed.root, &self.structure)
    }

    fn identity(&self) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        (&self.program.code.graph.nodes, self.analysed.root).hash(&mut hasher);
        let inputs = self.program.columns.iter().flat_map(|column| column.iter());
        inputs.for_each(|value| hasher.write_u64(value.to_bits()));
        Some(hasher.finish())
    }

    fn restrict(&self, rows: &[usize]) -> Option<Box<dyn Model + '_>> {
        let among = |sorted: &[usize]| {
            (0..rows.len()).filter(|&at| sorted.binary_search(&rows[at]).is_ok()).collect()
        };
        let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect();
        Some(Box::new(Self {
            analysed: self.analysed.clone(),
            program: self.program.restrict(rows)?,
            structure: self.structure.clone(),
            rows: Rows {
                inputs: self.rows.inputs.iter().map(|input| pick(input)).collect(),
                has_order: self.rows.has_order,
                observed: pick(&self.rows.observed),
                fitted: among(&self.rows.fitted),
                undefined: among(&self.rows.undefined),
            },
            held_out: None,
            standardizations: Vec::new(),
        }))
    }
}

struct Evaluator<'a> {
    model: &'a FormulaModel,
    tape: Tape<'a>,
}

impl Evaluator<'_> {
    fn write(&mut self, values: &[f64], id: Id, out: &mut [f64]) -> Result<(), Error> {
        let (parameters, rows) = (self.model.parameters().len(), self.model.program.rows);
        if values.len() != parameters {
            return Err(Error::Values { found: values.len(), expected: parameters });
        }
        if out.len() != rows {
            return Err(Error::Length { name: "out".into(), found: out.len(), expected: rows });
        }
        self.tape.set_all(values);
        self.tape.write(id, out);
        self.model.rows.undefined.iter().for_each(|&row| out[row] = f64::NAN);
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
