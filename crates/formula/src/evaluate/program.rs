//! A graph made ready for repeated evaluation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use metrics_core::{AlignedVec, Backend};

use super::Tape;
use crate::Error;
use crate::graph::{Function, Graph, Id, Node, ONE, ZERO};

/// The most values that one thread's columns may hold: 12 GB.
const MAX_CELLS: usize = 1_500_000_000;
/// The most pairs of a parameter and a node that it reaches, each of which [`Code`] lists.
const MAX_DEPENDENCIES: usize = 10_000_000;

pub(crate) struct Program {
    pub code: Arc<Code>,
    pub columns: Vec<AlignedVec>,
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
}

impl Program {
    /// Prepares to evaluate `roots` and all the nodes under them. Whatever no parameter reaches is
    /// computed here, once.
    pub fn new(
        graph: &Graph,
        roots: &[Id],
        columns: &[&[f64]],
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
        if stored.saturating_mul(rows) > MAX_CELLS {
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
        let columns = columns.iter().map(|&column| column.into()).collect();
        let plain = Self {
            code: Arc::new(Code::new(graph.clone(), &live, parameters)),
            columns,
            rows,
            backend,
            spare: Mutex::default(),
        };
        let mut tape = Tape::new(&plain);
        let columns = constants.iter().map(|&id| tape.column(id).into()).collect();
        for (index, &id) in constants.iter().enumerate() {
            graph.nodes[id] = Node::Column(index);
        }
        for (id, rotated) in rotations {
            graph.nodes[id] = graph.nodes[rotated].clone();
        }
        Ok(Self {
            code: Arc::new(Code::new(graph, &live, parameters)),
            columns,
            rows,
            backend,
            spare: Mutex::default(),
        })
    }

    /// The same program on some of the rows, unless a row operator needs them all.
    pub fn restrict(&self, rows: &[usize]) -> Option<Self> {
        let Code { graph, dependents, .. } = &*self.code;
        let along_rows = |&id: &Id| graph.nodes[id].runs_along_rows();
        let columns = || {
            self.columns
                .iter()
                .map(|column| rows.iter().map(|&row| column[row]).collect())
                .collect()
        };
        (!dependents.iter().flatten().any(along_rows)).then(|| Self {
            code: self.code.clone(),
            columns: columns(),
            rows: rows.len(),
            backend: self.backend,
            spare: Mutex::default(),
        })
    }
}

impl Code {
    fn new(graph: Graph, live: &[Id], parameters: usize) -> Self {
        let (mut uses, mut partners) = (vec![0; graph.nodes.len()], vec![None; graph.nodes.len()]);
        let (mut dependents, mut by_angle) = (vec![Vec::new(); parameters], HashMap::new());
        for &id in live {
            graph.nodes[id].operands().for_each(|operand| uses[operand] += 1);
            graph.facts[id].parameters.ones().for_each(|parameter| dependents[parameter].push(id));
            if let Node::Call(Function::Sin | Function::Cos, angle) = graph.nodes[id]
                && let Some(other) = by_angle.insert(angle, id)
            {
                (partners[id], partners[other]) = (Some(other), Some(id));
            }
        }
        Self { graph, uses, partners, dependents }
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
