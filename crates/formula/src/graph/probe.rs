//! The values of nodes on one row, at parameter values that stand for any.

use super::{Graph, Id, Node};

/// A value of order one that is unlikely to cancel against another, or against a formula's numbers.
pub(crate) fn generic(index: usize) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    0.3 + 0.6 * ((index + 1) as f64 * GOLDEN).fract()
}

/// Each node's value, worked out as far as it is asked for. The graph may grow meanwhile.
pub(crate) struct Probe {
    /// The value of each column that has one given.
    columns: Vec<(usize, f64)>,
    values: Vec<f64>,
}

impl Probe {
    pub fn new(columns: Vec<(usize, f64)>) -> Self {
        Self { columns, values: Vec::new() }
    }

    pub fn column(&self, column: usize) -> Option<f64> {
        self.columns.iter().find(|(index, _)| *index == column).map(|&(_, value)| value)
    }

    pub fn value(&mut self, graph: &Graph, id: Id) -> f64 {
        while self.values.len() <= id {
            let node = &graph.nodes[self.values.len()];
            self.values.push(match *node {
                Node::Column(index) => self.column(index).unwrap_or(generic(index).exp()),
                _ if node.runs_along_rows() => generic(self.values.len()),
                _ => node.scalar(generic, |operand| self.values[operand]),
            });
        }
        self.values[id]
    }
}
