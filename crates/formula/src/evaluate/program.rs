//! A graph made ready for repeated evaluation.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use metrics_core::{AlignedVec, Backend};
use search::WINDOW;

use super::Tape;
use crate::Error;
use crate::graph::{Function, Graph, Id, Node, ONE, ZERO};

/// The most values that one thread's columns may hold: 12 GB.
const MAX_CELLS: usize = 1_500_000_000;
/// The most pairs of a parameter and a node that it reaches, each of which [`Code`] lists.
const MAX_DEPENDENCIES: usize = 10_000_000;
/// From this many rows, whole columns fall out of cache, and computing one again costs no more than
/// reading it back.
const LONG: usize = 32_768;

/// Values for every row, which a model and its programs share.
pub(crate) type Column = Arc<AlignedVec>;

pub(crate) struct Program {
    pub code: Arc<Code>,
    pub columns: Vec<Column>,
    pub rows: usize,
    pub backend: Backend,
    /// Columns that finished tapes gave back. On a long series, fresh memory costs more than
    /// filling it.
    pub spare: Mutex<Vec<AlignedVec>>,
}

pub(crate) struct Code {
    /// The graph with cheaper forms in place. Its nodes keep their ids and values, but not their order.
    pub graph: Graph,
    /// How many operations read each node.
    pub uses: Vec<u32>,
    /// For a sine, the cosine of the same angle, and the reverse: they cost little more together.
    pub partners: Vec<Option<Id>>,
    /// For each parameter, the nodes that it reaches.
    pub dependents: Vec<Vec<Id>>,
    /// The nodes that differ between rows.
    pub varying: Vec<Id>,
    live: Vec<Id>,
    /// Columns that no parameter reaches, and that have not been computed ahead.
    constants: Vec<Id>,
    /// Whether a parameter reaches a row operator, which needs all rows.
    needs_all_rows: bool,
}

impl Program {
    /// Prepares to evaluate `roots` and all the nodes under them. Whatever no parameter reaches is
    /// computed here, once, unless the series is long.
    pub fn new(
        graph: &Graph,
        roots: &[Id],
        columns: &[&[f64]],
        rows: usize,
        parameters: usize,
        backend: Backend,
    ) -> Result<Self, Error> {
        let columns = columns.iter().map(|&column| Arc::new(column.into())).collect();
        Self::sharing(graph, roots, columns, rows, parameters, backend)
    }

    /// The same, without copying the columns.
    pub fn sharing(
        graph: &Graph,
        roots: &[Id],
        columns: Vec<Column>,
        rows: usize,
        parameters: usize,
        backend: Backend,
    ) -> Result<Self, Error> {
        let mut graph = graph.clone();
        let written = graph.reachable(roots.iter().copied());
        let rotations = Vec::from_iter(
            written.into_iter().filter_map(|id| Some((id, rotate(&mut graph, id)?))),
        );
        graph.check()?;
        let live = graph
            .reachable(roots.iter().copied().chain(rotations.iter().map(|&(_, rotated)| rotated)));
        let stored =
            live.iter().filter(|&&id| graph.is_varying(id) && graph.split(id).0 == ONE).count();
        let is_windowed = rows >= LONG && !live.iter().any(|&id| graph.nodes[id].runs_along_rows());
        if !is_windowed && stored.saturating_mul(rows) > MAX_CELLS {
            return Err(Error::TooLarge(format!(
                "its {stored} intermediate columns of {rows} rows would take over 12 GB"
            )));
        }
        let dependencies = live.iter().map(|&id| graph.facts[id].parameters.count_ones(..));
        if dependencies.sum::<usize>() > MAX_DEPENDENCIES {
            return Err(Error::TooLarge(format!(
                "its operations depend on its parameters in over {MAX_DEPENDENCIES} ways"
            )));
        }

        let inputs = live
            .iter()
            .filter(|&&id| !graph.is_constant(id))
            .flat_map(|&id| graph.nodes[id].operands());
        let mut constants = Vec::from_iter(
            inputs
                .chain(roots.iter().copied())
                .filter(|&id| graph.is_varying(id) && graph.is_constant(id)),
        );
        constants.sort_unstable();
        constants.dedup();
        for (id, rotated) in rotations {
            graph.nodes[id] = graph.nodes[rotated].clone();
        }
        let code = Arc::new(Code::new(graph, live, constants, parameters));
        let program = Self { code, columns, rows, backend, spare: Mutex::default() };
        Ok(if is_windowed { program } else { program.with_constants() })
    }

    /// The same program, with its constant columns computed ahead.
    fn with_constants(self) -> Self {
        let Code { graph, live, constants, dependents, .. } = &*self.code;
        if constants.is_empty() {
            return self;
        }
        let (mut graph, mut tape) = (graph.clone(), Tape::new(&self));
        let column = |&id: &Id| match graph.nodes[id] {
            Node::Column(index) => self.columns[index].clone(),
            _ => Arc::new(tape.column(id).into()),
        };
        let columns = constants.iter().map(column).collect();
        for (index, &id) in constants.iter().enumerate() {
            graph.nodes[id] = Node::Column(index);
        }
        let code = Arc::new(Code::new(graph, live.clone(), Vec::new(), dependents.len()));
        Self { code, columns, spare: Mutex::default(), ..self }
    }

    /// Whether it is evaluated a few rows at a time.
    pub fn has_windows(&self) -> bool {
        self.rows >= LONG && !self.code.needs_all_rows
    }

    /// The stretches in which to evaluate all the rows.
    pub fn windows(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (rows, len) = (self.rows, if self.has_windows() { WINDOW } else { self.rows.max(1) });
        (0..rows).step_by(len).map(move |first| first..rows.min(first + len))
    }

    /// The same program on some of the rows, unless a row operator needs them all.
    pub fn restrict(&self, rows: &[usize]) -> Option<Self> {
        let pick = |column: &Column| Arc::new(rows.iter().map(|&row| column[row]).collect());
        let some = (!self.code.needs_all_rows).then(|| Self {
            code: self.code.clone(),
            columns: self.columns.iter().map(pick).collect(),
            rows: rows.len(),
            backend: self.backend,
            spare: Mutex::default(),
        })?;
        Some(if some.has_windows() { some } else { some.with_constants() })
    }
}

impl Code {
    fn new(graph: Graph, live: Vec<Id>, constants: Vec<Id>, parameters: usize) -> Self {
        let (mut uses, mut partners) = (vec![0; graph.nodes.len()], vec![None; graph.nodes.len()]);
        let (mut dependents, mut by_angle) = (vec![Vec::new(); parameters], HashMap::new());
        for &id in &live {
            graph.nodes[id].operands().for_each(|operand| uses[operand] += 1);
            graph.facts[id].parameters.ones().for_each(|parameter| dependents[parameter].push(id));
            if let Node::Call(Function::Sin | Function::Cos, angle) = graph.nodes[id]
                && let Some(other) = by_angle.insert(angle, id)
            {
                (partners[id], partners[other]) = (Some(other), Some(id));
            }
        }
        let varying = live.iter().copied().filter(|&id| graph.is_varying(id)).collect();
        let needs_all_rows =
            dependents.iter().flatten().any(|&id: &Id| graph.nodes[id].runs_along_rows());
        Self { graph, uses, partners, dependents, varying, live, constants, needs_all_rows }
    }
}

/// `sin(u + φ)` as `cos φ·sin u + sin φ·cos u`, and likewise a cosine, if `φ` is a free scalar.
/// A change of phase then needs no trigonometry along the rows.
fn rotate(graph: &mut Graph, id: Id) -> Option<Id> {
    let Node::Call(function @ (Function::Sin | Function::Cos), angle) = graph.nodes[id] else {
        return None;
    };
    let (factor, sum) = graph.split(angle);
    let Node::Sum(terms) = &graph.nodes[sum] else { return None };
    let (phase, rest): (Vec<Id>, Vec<Id>) =
        terms.iter().partition(|&&term| !graph.is_varying(term) && !graph.is_constant(term));
    if phase.is_empty() || !graph.is_constant(factor) {
        return None;
    }
    let [phase, rest] = [phase, rest].map(|terms| {
        let sum = graph.sum(terms);
        graph.mul(factor, sum)
    });
    let [[sin_phase, cos_phase], [sin, cos]] =
        [phase, rest].map(|angle| [Function::Sin, Function::Cos].map(|f| graph.call(f, angle)));
    let products = match function {
        Function::Sin => [(cos_phase, sin), (sin_phase, cos)],
        _ => [(cos_phase, cos), (graph.sub(ZERO, sin_phase), sin)],
    };
    let products = products.map(|(a, b)| graph.mul(a, b));
    Some(graph.sum(products))
}
