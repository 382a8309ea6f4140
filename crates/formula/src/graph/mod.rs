//! A formula as a graph in which equal subexpressions are one node.
//!
//! A node is *varying* if it has a value per row, and *scalar* otherwise. It is *constant* if no
//! free parameter reaches it. Products keep their scalar factors in front, as `Mul(scalar, rest)`,
//! so that what is constant in `rest` is computed once, and so that the analysis sees one form.

mod build;
mod conditions;
mod derive;
mod functions;
mod node;
mod probe;

use std::collections::HashMap;

pub(crate) use conditions::Comparison;
use fixedbitset::FixedBitSet;
pub(crate) use functions::{Bessel, Function, Role};
pub(crate) use node::{Binary, Node};
pub(crate) use probe::{Probe, generic};

use crate::Error;

/// The most nodes that a formula and its derivatives may have.
const MAX_NODES: usize = 200_000;
/// The longest chain of operations. Evaluation recurses along it.
const MAX_DEPTH: usize = 400;

/// A node's index. Operands come before the nodes that use them.
pub(crate) type Id = usize;
pub(crate) const ZERO: Id = 0;
pub(crate) const ONE: Id = 1;

#[derive(Clone)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub facts: Vec<Facts>,
    known: HashMap<Node, Id>,
    overflowed: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Facts {
    /// The free parameters that reach the node.
    pub parameters: FixedBitSet,
    pub varying: bool,
    /// Whether a sine, a cosine or a row operator reaches the node.
    pub wavy: bool,
    /// The node's size as a tree, in which shared nodes count each time.
    pub size: u32,
    depth: usize,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph =
            Self { nodes: Vec::new(), facts: Vec::new(), known: HashMap::new(), overflowed: false };
        graph.number(0.0);
        graph.number(1.0);
        graph
    }

    /// Adds a node as it is. Past a limit this gives zero, and [`check`](Self::check) fails.
    pub fn insert(&mut self, node: Node) -> Id {
        if let Some(&id) = self.known.get(&node) {
            return id;
        }
        let along_rows = node.runs_along_rows();
        let mut facts = Facts {
            varying: along_rows || matches!(node, Node::Column(_)),
            wavy: along_rows || matches!(node, Node::Call(Function::Sin | Function::Cos, _)),
            size: 1,
            ..Facts::default()
        };
        if let Node::Parameter(index) = node {
            facts.parameters.grow_and_insert(index);
        }
        for operand in node.operands().map(|operand| &self.facts[operand]) {
            facts.parameters.union_with(&operand.parameters);
            facts.varying |= operand.varying;
            facts.wavy |= operand.wavy;
            facts.size = facts.size.saturating_add(operand.size);
            facts.depth = facts.depth.max(operand.depth + 1);
        }
        self.overflowed |= facts.depth > MAX_DEPTH || self.nodes.len() >= MAX_NODES;
        if self.overflowed {
            return ZERO;
        }
        self.known.insert(node.clone(), self.nodes.len());
        self.nodes.push(node);
        self.facts.push(facts);
        self.nodes.len() - 1
    }

    pub fn check(&self) -> Result<(), Error> {
        let problem = || {
            format!(
                "with its derivatives it has over {MAX_NODES} operations, or over {MAX_DEPTH} in a chain"
            )
        };
        if self.overflowed { Err(Error::TooLarge(problem())) } else { Ok(()) }
    }

    pub fn is_varying(&self, id: Id) -> bool {
        self.facts[id].varying
    }

    pub fn is_constant(&self, id: Id) -> bool {
        self.facts[id].parameters.is_empty()
    }

    pub fn depends_on(&self, id: Id, parameter: usize) -> bool {
        self.facts[id].parameters.contains(parameter)
    }

    pub fn as_number(&self, id: Id) -> Option<f64> {
        if let Node::Number(bits) = self.nodes[id] { Some(f64::from_bits(bits)) } else { None }
    }

    /// A node as a scalar factor times a varying rest, which is `ONE` for a scalar.
    pub fn split(&self, id: Id) -> (Id, Id) {
        match self.nodes[id] {
            _ if !self.is_varying(id) => (id, ONE),
            Node::Mul([factor, rest]) if !self.is_varying(factor) => (factor, rest),
            _ => (ONE, id),
        }
    }

    /// The nodes that `roots` need, in ascending order.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut reached = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| reached[root] = true);
        for id in (0..self.nodes.len()).rev() {
            if reached[id] {
                self.nodes[id].operands().for_each(|operand| reached[operand] = true);
            }
        }
        (0..reached.len()).filter(|&id| reached[id]).collect()
    }

    /// For each node, the nodes under `root` that use it, once per use.
    pub fn parents(&self, root: Id) -> Vec<Vec<Id>> {
        let mut parents = vec![Vec::new(); root + 1];
        for id in self.reachable([root]) {
            self.nodes[id].operands().for_each(|operand| parents[operand].push(id));
        }
        parents
    }
}
