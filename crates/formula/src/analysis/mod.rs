//! Reads a formula's structure from its graph, so that the search can solve instead of guess.

mod frequencies;
mod guess;
mod linear;
mod poles;
mod quantities;
mod scalar;
mod sinusoids;
mod steps;

use std::collections::HashMap;

pub(crate) use frequencies::Oscillation;
pub(crate) use guess::Guide;
pub(crate) use poles::cleared;
pub(crate) use quantities::quantities;
use search::{Parameter, Structure};
pub(crate) use steps::{Step, steps};

use crate::graph::{Function, Graph, Id, Node, ZERO};

/// Some nodes are walked as trees, so only small expressions count.
pub(crate) const LARGEST: u32 = 200;

/// What the analysis of one formula works with.
struct Analysis<'a> {
    graph: &'a mut Graph,
    root: Id,
    /// The nodes under the root, ascending.
    nodes: Vec<Id>,
    parents: Vec<Vec<Id>>,
    /// For each parameter, the derivative of each node that depends on it.
    derivatives: Vec<HashMap<Id, Id>>,
}

pub(crate) struct Findings {
    /// The root's derivative by each parameter.
    pub derivatives: Vec<Id>,
    /// Everything but the frequencies, whose axes have yet to be evaluated.
    pub structure: Structure,
    pub oscillations: Vec<Oscillation>,
}

/// Analyses the formula under `root`, and marks the `parameters` that are phases as periodic.
pub(crate) fn analyse(graph: &mut Graph, root: Id, parameters: &mut [Parameter]) -> Findings {
    let (nodes, parents) = (graph.reachable([root]), graph.parents(root));
    let derivatives =
        (0..parameters.len()).map(|parameter| graph.derivatives(&nodes, parameter)).collect();
    let mut analysis = Analysis { graph, root, nodes, parents, derivatives };
    let sinusoids = analysis.sinusoids(parameters);
    let structure = analysis.terms(parameters, &sinusoids);
    let oscillations = analysis.oscillations(&structure, &sinusoids);
    Findings {
        derivatives: (0..parameters.len())
            .map(|parameter| analysis.derivative(root, parameter))
            .collect(),
        structure,
        oscillations,
    }
}

impl Analysis<'_> {
    fn derivative(&self, id: Id, parameter: usize) -> Id {
        self.derivatives[parameter].get(&id).copied().unwrap_or(ZERO)
    }

    /// The angle of a sine or cosine.
    fn angle(&self, id: Id) -> Option<Id> {
        if let Node::Call(Function::Sin | Function::Cos, angle) = self.graph.nodes[id] {
            Some(angle)
        } else {
            None
        }
    }
}

/// Whether `parent` is proportional to its operand `child`.
fn is_proportional(parent: &Node, child: Id) -> bool {
    match *parent {
        Node::Mul(_) | Node::Lag(..) | Node::Smooth(..) => true,
        Node::Binary(crate::graph::Binary::Div, [first, second])
        | Node::Binary(crate::graph::Binary::Gate, [second, first])
        | Node::Delay { operands: [first, second], .. }
        | Node::Leaky { operands: [first, second], .. } => first == child && second != child,
        _ => false,
    }
}
