//! Finds where a formula jumps, and the values of a parameter that carry a row across a jump.

use std::collections::HashMap;

use crate::evaluate::Tape;
use crate::graph::{Binary, Function, Graph, Id, Node, ZERO};

/// A quantity at whose edges the formula jumps, as one parameter moves it.
pub(crate) struct Step {
    pub parameter: usize,
    pub level: Id,
    /// The level's derivative by the parameter.
    pub slope: Id,
    /// The edges are this far past each whole number. `None` if the only edge is zero.
    offset: Option<f64>,
}

pub(crate) fn steps(graph: &mut Graph, root: Id) -> Vec<Step> {
    let mut levels = Vec::new();
    for id in graph.reachable([root]) {
        levels.extend(match graph.nodes[id] {
            Node::Call(Function::Positive | Function::Sign, level) => Some((level, None)),
            Node::Call(Function::Floor | Function::Ceil, level) => Some((level, Some(0.0))),
            Node::Call(Function::Round, level) => Some((level, Some(0.5))),
            Node::Binary(Binary::Mod, [a, b]) => Some((graph.div(a, b), Some(0.0))),
            _ => None,
        });
    }
    let nodes = graph.reachable(levels.iter().map(|&(level, _)| level));
    let (mut steps, mut slopes) = (Vec::new(), HashMap::new());
    for (level, offset) in levels {
        for parameter in graph.facts[level].parameters.clone().ones() {
            let by =
                slopes.entry(parameter).or_insert_with(|| graph.derivatives(&nodes, parameter));
            let slope = by.get(&level).copied().filter(|&slope| slope != ZERO);
            steps.extend(slope.map(|slope| Step { parameter, level, slope, offset }));
        }
    }
    steps
}

impl Step {
    /// The changes of the parameter that bring `row` to its nearest edges. They are exact where the
    /// level is linear in the parameter, and otherwise Newton's estimates.
    pub fn reaches(&self, tape: &mut Tape, row: usize) -> [f64; 2] {
        let (level, slope) = (tape.at(self.level, row), tape.at(self.slope, row));
        let edges = self.offset.map_or([0.0; 2], |offset| {
            let below = (level - offset).floor() + offset;
            [below, below + 1.0]
        });
        edges.map(|edge| (edge - level) / slope)
    }
}
